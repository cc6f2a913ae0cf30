use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::stamp::Stamp;
use crate::model::{Mode, Settings, Target, codec};

/// The variables that change what `go list` answers, beyond the target.
const GO_VARIABLES: &str = "GOFLAGS GOEXPERIMENT GOTOOLCHAIN GOROOT GOPATH GOMODCACHE GOWORK GOFIPS140 CGO_ENABLED CC \
    CGO_CFLAGS CGO_CPPFLAGS PKG_CONFIG_PATH GO386 GOAMD64 GOARM GOARM64 GOMIPS GOMIPS64 GOPPC64 GORISCV64 GOWASM";

/// The flags that set a build tag of their own name.
pub const SANITIZERS: [&str; 3] = ["race", "msan", "asan"];

/// Go's settings, read without starting it.
#[derive(Clone, Debug)]
pub struct Environment {
    /// From `go env -w`, or else the installation's defaults.
    saved: BTreeMap<String, String>,
    pub go: Option<PathBuf>,
}

impl Environment {
    pub fn read() -> Self {
        let file = match env::var_os("GOENV").filter(|path| !path.is_empty()) {
            Some(path) => (path != "off").then(|| PathBuf::from(path)),
            None => dirs::config_dir().map(|folder| folder.join("go/env")),
        };
        let go = find_program("go");
        let text = [go.as_deref().and_then(defaults_of), file.and_then(|file| fs::read_to_string(file).ok())];
        let text = text.map(Option::unwrap_or_default).join("\n");
        let saved = text
            .lines()
            .filter_map(|line| line.split_once('='))
            .map(|(name, value)| (name.to_owned(), value.to_owned()));
        Self { saved: saved.collect(), go }
    }

    pub fn var(&self, name: &str) -> Option<String> {
        env::var(name)
            .ok()
            .filter(|value| !value.is_empty())
            .or_else(|| self.saved.get(name).cloned())
            .filter(|value| !value.is_empty())
    }

    /// The value of a flag in `GOFLAGS`, which is `true` if it has none.
    pub fn flag(&self, name: &str) -> Option<String> {
        let flags = self.var("GOFLAGS")?;
        quoted_fields(&flags).into_iter().rev().find_map(|flag| {
            let (given, value) = flag.split_once('=').unwrap_or((flag, "true"));
            (given.trim_start_matches('-') == name).then(|| value.to_owned())
        })
    }

    /// The tags of `-tags` in `GOFLAGS`. Go takes a list with commas, or its older form with spaces.
    fn tags(&self) -> Vec<String> {
        let list = self.flag("tags").unwrap_or_default();
        let tags = if list.contains([' ', '\'']) { quoted_fields(&list) } else { list.split(',').collect() };
        tags.into_iter().map(str::to_owned).collect()
    }

    /// The target as `go` would choose it.
    pub fn target(&self, settings: &Settings) -> Target {
        let (host_os, host_arch) = host();
        let goos = self.var("GOOS").unwrap_or_else(|| host_os.to_owned());
        let goarch = self.var("GOARCH").unwrap_or_else(|| host_arch.to_owned());
        let cgo = match self.var("CGO_ENABLED") {
            Some(enabled) => enabled == "1",
            None => {
                let uses_clang = ["darwin", "ios", "freebsd", "openbsd"].contains(&host_os);
                let compiler =
                    || self.var("CC").is_some() || find_program(if uses_clang { "clang" } else { "gcc" }).is_some();
                goos == host_os && goarch == host_arch && compiler()
            }
        };
        let mut tags = settings.tags.clone().unwrap_or_else(|| self.tags());
        for sanitizer in SANITIZERS {
            if self.flag(sanitizer).is_some_and(|value| ["true", "1", "t", "T", "TRUE", "True"].contains(&&*value)) {
                tags.push(sanitizer.to_owned());
            }
        }
        tags.retain(|tag| !tag.is_empty());
        tags.sort();
        tags.dedup();
        Target { goos, goarch, cgo, tags }
    }

    /// A hash of each part of the build context, under the name that `stale` gives it.
    pub fn probe(&self, settings: &Settings) -> BTreeMap<String, u64> {
        let target = self.target(settings);
        let mut parts = BTreeMap::from([
            ("GOOS".to_owned(), codec::quick_hash(&target.goos)),
            ("GOARCH".to_owned(), codec::quick_hash(&target.goarch)),
            ("cgo".to_owned(), codec::quick_hash(&target.cgo)),
            ("build tags".to_owned(), codec::quick_hash(&target.tags)),
        ]);
        if settings.mode == Mode::Precise {
            parts.insert("go command".to_owned(), codec::quick_hash(&self.go.as_deref().map(Stamp::of_path)));
            parts.extend(GO_VARIABLES.split(' ').map(|name| (name.to_owned(), codec::quick_hash(&self.var(name)))));
        }
        parts
    }
}

/// Splits at spaces as Go's `cmd/internal/quoted` does: a field may be in quotes as a whole, and nothing is escaped.
fn quoted_fields(text: &str) -> Vec<&str> {
    let (mut fields, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let (field, after) = match first {
            '"' | '\'' => rest[1..].split_once(first).unwrap_or((&rest[1..], "")),
            _ => rest.split_once(char::is_whitespace).unwrap_or((rest, "")),
        };
        fields.push(field);
        rest = after.trim_start();
    }
    fields
}

/// The settings that a `go` was packaged with, as lines of `NAME=value`.
fn defaults_of(go: &Path) -> Option<String> {
    let go = fs::canonicalize(go).ok()?;
    let goroot = go.parent()?.parent()?;
    let read = |name: &str| fs::read_to_string(goroot.join(name)).unwrap_or_default();
    let lacks_cgo = read("src/internal/buildcfg/zbootstrap.go").contains(r#"DefaultCGO_ENABLED = "0""#);
    Some([if lacks_cgo { "CGO_ENABLED=0\n" } else { "" }, &read("go.env")].concat())
}

/// Looks in the absolute folders of `PATH` only: a relative one could be the repository's.
pub(super) fn find_program(name: &str) -> Option<PathBuf> {
    let folders =
        env::join_paths(env::split_paths(&env::var_os("PATH")?).filter(|folder| folder.is_absolute())).ok()?;
    which::which_in_global(name, Some(folders)).ok()?.next()
}

fn host() -> (&'static str, &'static str) {
    let os = if env::consts::OS == "macos" { "darwin" } else { env::consts::OS };
    let arch = match env::consts::ARCH {
        "x86" => "386",
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        "loongarch64" => "loong64",
        "powerpc64" if cfg!(target_endian = "little") => "ppc64le",
        "powerpc64" => "ppc64",
        other => other,
    };
    (os, arch)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_go_that_was_built_without_cgo_says_so() {
        let goroot = tempfile::tempdir().unwrap();
        for (name, text) in [
            ("bin/go", ""),
            ("go.env", "GOTOOLCHAIN=local\n"),
            ("src/internal/buildcfg/zbootstrap.go", "const DefaultCGO_ENABLED = \"0\"\n"),
        ] {
            let path = goroot.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
        }
        assert_eq!(defaults_of(&goroot.path().join("bin/go")).unwrap(), "CGO_ENABLED=0\nGOTOOLCHAIN=local\n");
    }
}
