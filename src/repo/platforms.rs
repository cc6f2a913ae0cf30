//! The platforms and tag sets under which a repository's files are compiled.

use std::collections::BTreeSet;

use super::constraints::{ARCHITECTURES, SYSTEMS, listed};
use super::{Header, selects};
use crate::model::Target;

/// The ports of Go, the most used first, each with its architectures in the same order.
const PORTS: [(&str, &str); 15] = [
    ("linux", "amd64 arm64 386 arm ppc64le s390x riscv64 loong64 ppc64 mips64le mips64 mipsle mips"),
    ("windows", "amd64 arm64 386"),
    ("darwin", "arm64 amd64"),
    ("freebsd", "amd64 arm64 386 arm"),
    ("openbsd", "amd64 arm64 386 arm ppc64 riscv64"),
    ("netbsd", "amd64 arm64 386 arm"),
    ("solaris", "amd64"),
    ("illumos", "amd64"),
    ("dragonfly", "amd64"),
    ("aix", "ppc64"),
    ("plan9", "amd64 386 arm"),
    ("js", "wasm"),
    ("wasip1", "wasm"),
    ("android", "arm64 amd64 386 arm"),
    ("ios", "arm64 amd64"),
];
const MAIN_SYSTEMS: usize = 3;
/// A constraint with more tags of its own is tried with the first of them only.
const MAX_TAGS: usize = 6;
const MAX_TARGETS: usize = u128::BITS as usize;

/// Some of a [`Platforms`]' targets, a bit each.
pub type Mask = u128;

/// The graph's own target, then as few others as select every file that can be selected.
#[derive(Clone, Debug)]
pub struct Platforms {
    pub targets: Vec<Target>,
}

impl Platforms {
    /// `excluded` holds the name and header of each file that `own` leaves out.
    pub fn covering<'a>(own: &Target, excluded: impl Iterator<Item = (&'a str, &'a Header)>) -> Self {
        let mut wanted: Vec<_> =
            excluded.filter_map(|(name, header)| Some((nearest(own, name, header)?, name, header))).collect();
        // A file for Windows alone needs its platform, which then serves the files for all but Linux too.
        wanted.sort_by_key(|((rank, _), ..)| *rank);
        let mut targets = vec![own.clone()];
        for ((_, target), name, header) in wanted {
            if targets.len() < MAX_TARGETS && !targets.iter().any(|known| selects(known, name, header)) {
                targets.push(target);
            }
        }
        Self { targets }
    }

    /// Whether any build compiles a file.
    pub fn any_selects(own: &Target, name: &str, header: &Header) -> bool {
        nearest(own, name, header).is_some()
    }

    pub fn selecting(&self, name: &str, header: &Header) -> Mask {
        self.mask(|target| selects(target, name, header))
    }

    /// Those among Linux, Windows and macOS that differ from the graph's own target in nothing else.
    pub fn main(&self) -> Mask {
        let own = &self.targets[0];
        let is_port = |target: &Target| {
            PORTS[..MAIN_SYSTEMS]
                .iter()
                .any(|port| port.0 == target.goos && architectures(own, port.1)[0] == target.goarch)
        };
        self.mask(|target| target.goos != own.goos && target.tags == own.tags && !target.cgo && is_port(target))
    }

    pub fn mask(&self, holds: impl Fn(&Target) -> bool) -> Mask {
        self.targets.iter().enumerate().filter(|(_, target)| holds(target)).fold(0, |mask, (at, _)| mask | 1 << at)
    }
}

fn architectures<'a>(own: &Target, list: &'a str) -> Vec<&'a str> {
    let mut all: Vec<_> = list.split(' ').collect();
    all.sort_by_key(|arch| *arch != own.goarch);
    all
}

/// The tags in a file's constraint that `-tags` may set. `ignore` marks a file that belongs to no build.
fn free_tags(header: &Header) -> Vec<&str> {
    let lines = header.constraint.iter().chain(&header.old_constraints);
    let words = lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.'));
    let is_free = |word: &&str| {
        !["", "ignore", "cgo", "gc", "gccgo", "unix"].contains(word)
            && !word.contains('.')
            && !listed(SYSTEMS, word)
            && !listed(ARCHITECTURES, word)
    };
    words.filter(is_free).collect::<BTreeSet<_>>().into_iter().take(MAX_TAGS).collect()
}

/// The target that selects a file and is least unlike `own`, with how unlike it is.
fn nearest(own: &Target, name: &str, header: &Header) -> Option<((u32, bool, usize), Target)> {
    let mut ports = vec![(false, own.goos.as_str(), own.goarch.as_str())];
    for (goos, list) in PORTS {
        ports.extend(architectures(own, list).into_iter().enumerate().map(|(at, goarch)| (at > 0, goos, goarch)));
    }
    ports.sort_by_key(|port| port.0);
    let free = free_tags(header);
    let mut flips: Vec<u32> = (0..1 << free.len()).collect();
    flips.sort_by_key(|flip| flip.count_ones());
    for flip in flips {
        let flipped = |tag: &str| free.iter().position(|other| *other == tag).is_some_and(|at| flip >> at & 1 == 1);
        let all: BTreeSet<_> = own.tags.iter().map(String::as_str).chain(free.iter().copied()).collect();
        let is_set = |tag: &&str| own.tags.iter().any(|own| own == tag) != flipped(tag);
        let tags: Vec<_> = all.into_iter().filter(is_set).map(str::to_owned).collect();
        for other_cgo in [false, true] {
            for (at, &(_, goos, goarch)) in ports.iter().enumerate() {
                let cgo = (at == 0 && own.cgo) != other_cgo;
                let target = Target { goos: goos.to_owned(), goarch: goarch.to_owned(), cgo, tags: tags.clone() };
                if selects(&target, name, header) {
                    return Some(((flip.count_ones(), other_cgo, at), target));
                }
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_targets_select_every_file_that_can_be() {
        let own = Target { goos: "linux".into(), goarch: "amd64".into(), cgo: true, tags: vec!["pro".into()] };
        let files = [
            ("a.go", "!linux"),
            ("a_windows.go", "go1.20"),
            ("a.go", "darwin || freebsd"),
            ("a_arm64.go", "linux"),
            ("a.go", "integration && !pro"),
            ("a.go", "ignore"),
        ];
        let headers = files.map(|(_, line)| Header::parse(format!("//go:build {line}\npackage p").as_bytes()));
        let platforms = Platforms::covering(&own, files.iter().map(|file| file.0).zip(&headers));
        let names: Vec<_> = platforms.targets.iter().map(ToString::to_string).collect();
        assert_eq!(
            names,
            [
                "linux/amd64 +pro",
                "windows/amd64 +pro",
                "darwin/amd64 +pro",
                "linux/arm64 +pro",
                "linux/amd64 +integration"
            ]
        );
        assert_eq!(platforms.main(), 0b110);
        assert_eq!(platforms.selecting("a.go", &headers[5]), 0);
    }
}
