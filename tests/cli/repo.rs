//! A Go repository in a temporary folder, and gosight run in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::OnceLock;

use serde_json::Value;
use tempfile::TempDir;

pub const GO_MOD: &str = "module example.com/m\n\ngo 1.24\n";

pub fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The program under test. `GOSIGHT_TEST_BINARY` names another, such as a script that runs the Windows build.
fn binary() -> String {
    std::env::var("GOSIGHT_TEST_BINARY").unwrap_or(env!("CARGO_BIN_EXE_gosight").to_owned())
}

/// The cache that most tests share. Its results are dropped once a run, since
/// they may be of other code, and its helper is compiled before any test needs it.
pub fn shared_cache() -> &'static Path {
    static CACHE: OnceLock<PathBuf> = OnceLock::new();
    CACHE.get_or_init(|| {
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache");
        let _ = fs::remove_dir_all(&cache);
        let repo = Repo { folder: TempDir::new().unwrap(), cache: cache.clone(), _own_cache: None };
        repo.write("go.mod", GO_MOD).write("m.go", "package m\n");
        let output = repo.run(&["build", "--strict"]);
        assert!(
            output.status.success(),
            "the tests need Go 1.25 or later: {}",
            String::from_utf8_lossy(&output.stdout)
        );
        cache
    })
}

/// Those of the property tests.
pub fn seeds() -> std::ops::Range<u64> {
    let seeds = std::env::var("GOSIGHT_TEST_SEEDS").unwrap_or("0..3".to_owned());
    let (first, end) = seeds.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

pub fn helper_in(cache: &Path) -> PathBuf {
    let files = fs::read_dir(cache.join("helper")).unwrap().map(|entry| entry.unwrap().path());
    files.into_iter().find(|path| path.file_name().unwrap().to_string_lossy().starts_with("helper-")).unwrap()
}

pub struct Repo {
    folder: TempDir,
    pub cache: PathBuf,
    _own_cache: Option<TempDir>,
}

impl Repo {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let repo =
            Self { folder: TempDir::with_prefix("repo").unwrap(), cache: shared_cache().to_owned(), _own_cache: None };
        for (name, text) in files {
            repo.write(name, text);
        }
        repo
    }

    /// The repository of a txtar file, and the script before its files.
    pub fn unpack(case: &Path) -> (Self, String) {
        let (mut script, mut files) = (String::new(), Vec::<(&str, String)>::new());
        let text = fs::read_to_string(project().join("testdata/cases").join(case)).unwrap();
        for line in text.split_inclusive('\n') {
            match line.strip_prefix("-- ").and_then(|rest| rest.strip_suffix(" --\n")) {
                Some(name) => files.push((name, String::new())),
                None => files.last_mut().map_or(&mut script, |(_, body)| body).push_str(line),
            }
        }
        (Self::new(&files.iter().map(|(name, body)| (*name, body.as_str())).collect::<Vec<_>>()), script)
    }

    fn copy_of(folder: &str) -> Self {
        let repo = Self::new(&[]);
        repo.shell(&format!("cp -R \"$PROJECT/{folder}\"/. . && rm -rf .gosight */.gosight"));
        repo
    }

    /// The services of a workspace, and their library.
    pub fn market() -> Self {
        for member in ["returns", "stock"] {
            let folder = project().join("testdata/workspace").join(member);
            assert!(Command::new("go").args(["mod", "download"]).current_dir(folder).status().unwrap().success());
        }
        Self::copy_of("testdata/workspace")
    }

    /// The README's example.
    pub fn shop() -> Self {
        Self::copy_of("example")
    }

    /// Gives it a cache that holds nothing but the helper.
    pub fn with_own_cache(self) -> Self {
        let (cache, helper) = (TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap(), helper_in(shared_cache()));
        fs::create_dir(cache.path().join("helper")).unwrap();
        fs::hard_link(&helper, cache.path().join("helper").join(helper.file_name().unwrap())).unwrap();
        Self { cache: cache.path().to_owned(), _own_cache: Some(cache), ..self }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        self
    }

    pub fn edit(&self, name: &str, from: &str, to: &str) {
        let text = fs::read_to_string(self.path(name)).unwrap();
        assert!(text.contains(from), "{name} has no {from}");
        self.write(name, &text.replacen(from, to, 1));
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder.path()).env("GOSIGHT_CACHE", &self.cache).env("GOPROXY", "off");
        command.env_remove("GOFLAGS").env_remove("CLICOLOR_FORCE");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "case").env(format!("GIT_{role}_EMAIL"), "case@example.com");
        }
        command
    }

    /// Runs a command that must succeed, with the binary as `$GOSIGHT` and this project's folder as `$PROJECT`.
    pub fn shell(&self, line: &str) {
        let mut command = self.program("bash");
        command.env("PROJECT", project());
        let output = command.args(["-ec", line]).env("GOSIGHT", binary()).output().unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
    }

    pub fn gosight(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(&binary());
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.gosight(arguments).output().unwrap()
    }

    /// The answer to a question that must have one, so that no test takes an error for an empty result.
    pub fn json(&self, arguments: &[&str]) -> Value {
        let answer = self.json_or_error(arguments);
        assert!(answer["error"].is_null(), "{arguments:?}: {}", answer["error"]);
        answer
    }

    pub fn json_or_error(&self, arguments: &[&str]) -> Value {
        json(&mut self.gosight(arguments))
    }

    /// Both streams, for the platform that the snapshots name.
    pub fn text(&self, line: &str) -> String {
        let mut command = self.gosight(&[]);
        let output =
            command.args(shlex::split(line).unwrap()).env("GOOS", "linux").env("GOARCH", "amd64").output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }
}

pub fn json(command: &mut Command) -> Value {
    let output = command.arg("--json").output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(!said.contains("panicked at"), "{command:?}: {said}");
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("no JSON from {command:?}: {output:?}"))
}

/// The rows of an answer, which must be no error.
pub fn results(answer: &Value) -> &[Value] {
    answer["results"].as_array().unwrap_or_else(|| panic!("no rows in {answer}"))
}

/// Each row as its id and whether it is exact or possible.
pub fn rows(answer: &Value) -> Vec<String> {
    let row =
        |row: &Value| format!("{} {}", row["stable_id"].as_str().unwrap(), row["resolution_status"].as_str().unwrap());
    results(answer).iter().map(row).collect()
}
