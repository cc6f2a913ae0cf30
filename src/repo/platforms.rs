//! The platforms and tag sets under which a repository's files are compiled.

use std::collections::BTreeSet;

use super::constraints::{ARCHITECTURES, SYSTEMS, listed};
use super::{Header, selects};
use crate::model::{BlindKind, BlindSpot, Budget, Target};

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

/// Some of a [`Platforms`]' targets, a bit each.
pub type Mask = u128;

/// What keeps a file from being checked, though some build may compile it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// It asks for a GOEXPERIMENT or a CPU level.
    Environment,
    /// It asks for another release of Go.
    Release,
    Limit(Budget),
}

impl Obstacle {
    pub fn blind_spot(self, file: &str) -> BlindSpot {
        let message = match self {
            Self::Environment => "may be affected; to check it, set the GOEXPERIMENT or CPU level that it asks for",
            Self::Release => "may be affected; to check it, use the release of Go that it asks for",
            Self::Limit(budget) => return budget.exhausted(file, 0),
        };
        BlindSpot { kind: BlindKind::ExcludedFile, file: file.to_owned(), line: 0, message: message.to_owned() }
    }
}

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
            if targets.len() < Budget::Targets.limit().min(Mask::BITS as usize)
                && !targets.iter().any(|known| selects(known, name, header))
            {
                targets.push(target);
            }
        }
        Self { targets }
    }

    /// Why some build may compile a file that none of the targets does. `None` if no build does.
    pub fn obstacle(own: &Target, name: &str, header: &Header) -> Option<Obstacle> {
        match nearest(own, name, header) {
            _ if header.needs_environment() => Some(Obstacle::Environment),
            Some(_) if header.names_release() => Some(Obstacle::Release),
            Some(_) => Some(Obstacle::Limit(Budget::Targets)),
            None if free_tags(header).len() > tag_limit() => Some(Obstacle::Limit(Budget::ConstraintTags)),
            None => None,
        }
    }

    /// Whether any build may compile a file.
    pub fn any_selects(own: &Target, name: &str, header: &Header) -> bool {
        Self::obstacle(own, name, header).is_some()
    }

    /// The tags with which `own`'s platform compiles a file that `own` leaves out, if any do.
    pub fn tags_selecting(own: &Target, name: &str, header: &Header) -> Option<Vec<String>> {
        let mut sets = tag_sets(own, header).into_iter().skip(1).map(|(_, tags)| Target { tags, ..own.clone() });
        sets.find(|target| selects(target, name, header) && !selects(own, name, header)).map(|target| target.tags)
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
    let is_free = |word: &&str| {
        !["", "ignore", "cgo", "gc", "gccgo", "unix", "boringcrypto"].contains(word)
            && !word.contains('.')
            && !listed(SYSTEMS, word)
            && !listed(ARCHITECTURES, word)
    };
    header.constraint_words().filter(is_free).collect::<BTreeSet<_>>().into_iter().collect()
}

/// Every combination of this many tags is tried, so it cannot be large.
fn tag_limit() -> usize {
    Budget::ConstraintTags.limit().min(16)
}

/// `own`'s tags with each combination of a file's tags flipped, after the number of flips, the fewest first.
fn tag_sets(own: &Target, header: &Header) -> Vec<(u32, Vec<String>)> {
    let mut free = free_tags(header);
    free.truncate(tag_limit());
    let mut sets = Vec::new();
    for flips in 0..1_u32 << free.len() {
        let mut tags: BTreeSet<_> = own.tags.iter().map(String::as_str).collect();
        for (at, tag) in free.iter().enumerate() {
            if flips >> at & 1 == 1 && !tags.remove(tag) {
                tags.insert(tag);
            }
        }
        sets.push((flips.count_ones(), tags.into_iter().map(str::to_owned).collect()));
    }
    sets.sort_by_key(|(flips, _)| *flips);
    sets
}

/// The target that selects a file and is least unlike `own`, with how unlike it is.
fn nearest(own: &Target, name: &str, header: &Header) -> Option<((u32, bool, usize), Target)> {
    let mut ports = vec![(false, own.goos.as_str(), own.goarch.as_str())];
    for (goos, list) in PORTS {
        ports.extend(architectures(own, list).into_iter().enumerate().map(|(at, goarch)| (at > 0, goos, goarch)));
    }
    ports.sort_by_key(|port| port.0);
    for (flips, tags) in tag_sets(own, header) {
        for other_cgo in [false, true] {
            for (at, &(_, goos, goarch)) in ports.iter().enumerate() {
                let cgo = (at == 0 && own.cgo) != other_cgo;
                let target = Target { goos: goos.to_owned(), goarch: goarch.to_owned(), cgo, tags: tags.clone() };
                if selects(&target, name, header) {
                    return Some(((flips, other_cgo, at), target));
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
