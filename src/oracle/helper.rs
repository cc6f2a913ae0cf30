//! Compiles, starts and talks to the helper: the Go program in `go-helper` that runs go/types.
//!
//! The helper's sources are embedded in gosight and compiled with the user's toolchain, so that go/types knows the
//! user's language version. It reads jobs on its standard input and writes replies, one JSON object a line.

use std::env::consts::{ARCH, EXE_SUFFIX};
use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::protocol::{self, Greeting, Reply};
use super::{Gather, Oracle, Toolchain, process, timeout};
use crate::cache::{self, Cache};
use crate::model::{Digest, Progress};
use crate::platform::child::{self, Child, MAX_OUTPUT};
use crate::platform::rename;

// Defines `SOURCES`, the helper's files, and `SOURCES_DIGEST`.
include!(concat!(env!("OUT_DIR"), "/helper_sources.rs"));

const COMPILE_TIMEOUT: Duration = Duration::from_secs(900);
const GREETING_TIMEOUT: Duration = Duration::from_secs(30);
/// The bytes of garbage that the helper may keep, so that a small heap is not collected all the time.
const HEAP_FLOOR: u64 = 128 << 20;
/// How many replies may wait to be handled before the helper's output blocks.
const MAX_UNREAD_REPLIES: usize = 64;
/// How many bytes are read of a line that does not start like a JSON object.
const MAX_GARBAGE_LINE: u64 = 256;

impl Toolchain {
    /// Returns a digest that identifies the helper's sources and the version of go/types that is compiled into it.
    pub(super) fn checker_digest(&self) -> Digest {
        Digest::of(&(SOURCES_DIGEST, &self.version))
    }

    /// Returns the path of the helper's executable for this toolchain, which may not be compiled yet.
    /// `GOSIGHT_HELPER` overrides the path.
    pub fn helper_path(&self, cache: &Cache) -> PathBuf {
        if let Some(path) = std::env::var_os("GOSIGHT_HELPER")
            && !path.is_empty()
        {
            return path.into();
        }
        cache.helpers().join(format!("helper-{:.16}-{ARCH}{EXE_SUFFIX}", self.checker_digest().to_string()))
    }

    /// Compiles the helper to `path`, unless another process does so first.
    fn compile_helper(&self, cache: &Cache, path: &Path, progress: &dyn Progress) -> Result<(), String> {
        let unwritable =
            |error: io::Error| format!("the helper cannot be written to {}: {error}", cache.helpers().display());
        fs::create_dir_all(cache.helpers()).map_err(unwritable)?;
        progress.stage("compiling the Go helper, once for this toolchain", 0);
        let lock = fs::File::create(cache.helpers().join("compile.lock")).map_err(unwritable)?;
        // If the file system has no locks, the worst outcome is that two processes both compile the helper.
        let _ = lock.lock();
        if path.exists() {
            return Ok(());
        }
        cache.sweep_helpers();
        let sources = cache.temporary_folder().map_err(unwritable)?;
        for (name, bytes) in SOURCES {
            let file = sources.path().join(name);
            if let Some(parent) = file.parent() {
                fs::create_dir_all(parent).map_err(unwritable)?;
            }
            fs::write(file, bytes).map_err(unwritable)?;
        }
        let goroot_go = self.goroot.join(format!("bin/go{EXE_SUFFIX}"));
        let go = if goroot_go.exists() { &goroot_go } else { &self.go };
        let mut command = self.command(go, sources.path(), cache);
        command.args(["build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", "compiled", "."]);
        // The helper runs on this machine, so the user's build settings must not apply to it.
        command.envs([
            ("GOENV", "off"),
            ("GOWORK", "off"),
            ("GOTOOLCHAIN", "local"),
            ("CGO_ENABLED", "0"),
            ("GO111MODULE", "on"),
        ]);
        for name in ["GOFLAGS", "GOOS", "GOARCH", "GOAMD64", "GOARM", "GOARM64", "GOEXPERIMENT", "GOFIPS140", "GOROOT"]
        {
            command.env_remove(name);
        }
        process::output(command, "compiling the helper", COMPILE_TIMEOUT, progress)?;
        rename(&sources.path().join("compiled"), path).map_err(unwritable)
    }
}

impl Oracle<'_> {
    /// Starts the helper and stops it again, to see whether it works. Returns `None` if it is yet to be compiled.
    pub fn try_helper(&self) -> Option<Result<(), String>> {
        let path = self.toolchain.helper_path(self.cache);
        if path.starts_with(self.cache.helpers()) && !path.exists() {
            return None;
        }
        Some(Helper::spawn(self, &path, HelperMode::Jobs).map(drop))
    }
}

/// What a helper process is started for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HelperMode {
    /// It runs type-checking jobs, until its input ends.
    Jobs,
    /// It makes one refactoring.
    Refactoring,
}

/// The outcome of waiting for the helper.
pub enum HelperEvent {
    Reply(Box<Reply>),
    /// The helper exited, or wrote a line that is not a reply.
    Failed(String),
    TimedOut,
}

/// A running helper process, which is killed when this value is dropped.
pub struct Helper {
    child: Child,
    /// The lines to write to the helper's standard input.
    jobs: Sender<Vec<u8>>,
    /// The lines read from the helper's standard output.
    lines: Receiver<Vec<u8>>,
    /// How many calls of [`check`](super::check) this process has served.
    pub runs: usize,
}

impl Helper {
    /// Returns the idle helper if there is one that still runs and is for this toolchain. Otherwise it starts a helper,
    /// compiling it first if needed.
    pub fn start(oracle: &Oracle) -> Result<Self, String> {
        match oracle.idle_helper.and_then(|idle_slot| idle_slot.take(&oracle.toolchain.helper_path(oracle.cache))) {
            Some(helper) => Ok(helper),
            None => Self::start_in_mode(oracle, HelperMode::Jobs),
        }
    }

    /// Starts a new helper, compiling it first if needed.
    pub fn start_in_mode(oracle: &Oracle, mode: HelperMode) -> Result<Self, String> {
        let _span = tracing::info_span!("start_helper").entered();
        let path = oracle.toolchain.helper_path(oracle.cache);
        // An executable outside the cache is the user's, and is never deleted or compiled.
        if !path.starts_with(oracle.cache.helpers()) {
            return Self::spawn(oracle, &path, mode);
        }
        if cache::touch(&path) {
            match Self::spawn(oracle, &path, mode) {
                Ok(helper) => return Ok(helper),
                Err(cause) if oracle.progress.is_cancelled() => return Err(cause),
                // The executable may be damaged, so it is deleted and compiled again.
                Err(cause) => fs::remove_file(&path).map_err(|_| cause)?,
            }
        }
        oracle.toolchain.compile_helper(oracle.cache, &path, oracle.progress)?;
        Self::spawn(oracle, &path, mode)
    }

    /// Starts the executable at `path`, and waits for a greeting with the right protocol version.
    fn spawn(oracle: &Oracle, path: &Path, mode: HelperMode) -> Result<Self, String> {
        let limits = oracle.limits;
        let scratch = oracle.cache.scratch().map_err(|error| format!("the cache cannot be written: {error}"))?;
        let mut command = child::command(path, oracle.cache.folder());
        command.stdin(Stdio::piped()).arg("-objects").arg(oracle.cache.objects()).env_remove("GODEBUG");
        let gc_percent = match mode {
            _ if limits.low_memory => 30,
            HelperMode::Jobs if !matches!(oracle.gather, Gather::Errors) => 50,
            // A refactoring and a search for errors keep most of what they load, so a collection frees little.
            HelperMode::Jobs | HelperMode::Refactoring => 300,
        };
        command.arg("-scratch").arg(scratch).env("GOGC", gc_percent.to_string());
        if mode == HelperMode::Refactoring {
            command.arg("-refactor");
        }
        if let Some(bytes) = limits.max_memory {
            // The remaining quarter is for gosight itself.
            command.env("GOMEMLIMIT", (bytes / 4 * 3).to_string());
        } else if !limits.low_memory {
            command.arg(format!("-ballast={}", HEAP_FLOOR * 100 / gc_percent.min(100)));
        }
        let mut child = Child::spawn(&mut command).map_err(|error| format!("the helper cannot be started: {error}"))?;

        // Each pipe has its own thread, so that a hung helper cannot block the caller.
        let (jobs, queue) = mpsc::channel::<Vec<u8>>();
        let (sender, lines) = mpsc::sync_channel(MAX_UNREAD_REPLIES);
        if let (Some(mut stdin), Some(stdout)) = (child.process.stdin.take(), child.process.stdout.take()) {
            thread::spawn(move || queue.iter().try_for_each(|line| stdin.write_all(&line)));
            let mut stdout = BufReader::with_capacity(1 << 16, stdout);
            thread::spawn(move || std::iter::from_fn(|| next_line(&mut stdout)).try_for_each(|line| sender.send(line)));
        }
        let mut helper = Self { child, jobs, lines, runs: 0 };
        let time_limit = timeout().min(GREETING_TIMEOUT);
        let first_line = child::receive(&helper.lines, time_limit, oracle.progress);
        match first_line.map(|line| serde_json::from_slice::<Greeting>(&line)) {
            Ok(Ok(Greeting { protocol: protocol::VERSION })) => Ok(helper),
            Ok(_) => Err(format!("the helper does not speak protocol {}", protocol::VERSION)),
            Err(RecvTimeoutError::Timeout) => {
                Err(format!("the helper gave no answer in {} s", time_limit.as_secs_f64()))
            }
            Err(RecvTimeoutError::Disconnected) => Err(helper.crash_message()),
        }
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.child.process.try_wait(), Ok(None))
    }

    /// Queues a job for the helper, without waiting for the reply.
    pub fn send(&self, job: &impl Serialize) -> Result<(), String> {
        let mut line =
            serde_json::to_vec(job).map_err(|error| format!("the job cannot be sent to the helper: {error}"))?;
        line.push(b'\n');
        // If the helper has exited, `next_event` reports that.
        let _ = self.jobs.send(line);
        Ok(())
    }

    /// Waits for the helper's next reply, which may be to any of its unanswered jobs.
    pub fn next_event(&mut self, time_limit: Duration, progress: &dyn Progress) -> HelperEvent {
        match child::receive(&self.lines, time_limit, progress).map(|line| serde_json::from_slice(&line)) {
            Ok(Ok(reply)) => HelperEvent::Reply(reply),
            Ok(Err(error)) => HelperEvent::Failed(format!("the helper's reply cannot be read: {error}")),
            Err(RecvTimeoutError::Timeout) => HelperEvent::TimedOut,
            Err(RecvTimeoutError::Disconnected) => HelperEvent::Failed(self.crash_message()),
        }
    }

    /// Waits for the helper's next line, and decodes it.
    pub fn receive<T: DeserializeOwned>(&mut self, progress: &dyn Progress) -> Result<T, String> {
        match child::receive(&self.lines, timeout(), progress).map(|line| serde_json::from_slice(&line)) {
            Ok(message) => message.map_err(|error| format!("the helper's reply cannot be read: {error}")),
            Err(RecvTimeoutError::Timeout) => {
                Err(format!("the helper gave no answer in {} s", timeout().as_secs_f64()))
            }
            Err(RecvTimeoutError::Disconnected) => Err(self.crash_message()),
        }
    }

    /// Kills the helper, and returns a sentence with its error output or its exit status.
    fn crash_message(&mut self) -> String {
        let (status, stderr) = self.child.kill_and_collect();
        format!("the helper crashed: {}", process::failure_message(status, &stderr))
    }
}

/// Reads one line, or returns `None` at the end of the output. A line that does not start like a JSON object is cut
/// short, since it may never end.
fn next_line(output: &mut impl BufRead) -> Option<Vec<u8>> {
    let first_byte = *output.fill_buf().ok()?.first()?;
    let max_bytes = if first_byte == b'{' { MAX_OUTPUT } else { MAX_GARBAGE_LINE };
    let mut line = Vec::new();
    output.take(max_bytes).read_until(b'\n', &mut line).ok()?;
    Some(line)
}
