//! The command line: parses the arguments, runs one command or starts an MCP server, and prints the response. No other
//! module prints, except that `mcp` speaks its protocol on standard output, and that a command may stream an export to
//! the writer that this module hands it.

mod log; // the `GOSIGHT_LOG` log on standard error
mod progress; // the progress bar

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgMatches, FromArgMatches};

use self::progress::TerminalProgress;
use crate::audit::Transport;
use crate::commands::{
    self, CallContext, CallLogger, CommandEntry, Failure, PrintedText, REASON, Response, SERVE, SERVE_WORKSPACE, TABLE,
};
use crate::index::STACK_BYTES;
use crate::mcp;

/// Runs gosight with the arguments of a process, the program's name first, and returns its exit code.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let arguments: Vec<OsString> = arguments.into_iter().collect();
    // This fails if a program that embeds gosight has already built the global pool, which is then used as it is.
    let _ = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build_global();
    // Run on a thread with a large stack, since the caller's may be as small as 1 MiB.
    std::thread::scope(|threads| {
        match std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(threads, || run_command(&arguments)) {
            Ok(thread) => thread.join().unwrap_or(ExitCode::FAILURE),
            Err(_) => run_command(&arguments),
        }
    })
}

fn run_command(arguments: &[OsString]) -> ExitCode {
    let matches = match commands::cli_parser(TABLE).try_get_matches_from(arguments) {
        Ok(matches) => matches,
        Err(error) if error.use_stderr() && arguments.iter().any(|argument| argument == "--json") => {
            let response = match guess_command(arguments) {
                Some(entry) => entry.refuse(error.into()),
                None => Response::new("", Err(error.into())),
            };
            return respond(&response, true, None);
        }
        Err(error) => {
            let _ = error.print();
            return ExitCode::from(error.exit_code() as u8);
        }
    };
    let Some((entry, command_matches)) = CommandEntry::from_matches(&matches) else {
        return ExitCode::from(2);
    };
    let (json, bar) = (matches.get_flag("json"), TerminalProgress::default());
    if let Err(cause) = log::start() {
        let is_server = [SERVE, SERVE_WORKSPACE].contains(&entry.name);
        return respond(&entry.refuse(Failure::Usage(cause)), json && !is_server, None);
    }
    let emit = |response: &Response| {
        bar.clear();
        print(response, json, None).is_ok()
    };
    let folder = matches.get_one::<PathBuf>("folder").cloned().unwrap_or_else(|| ".".into());
    let server_result = match entry.name {
        SERVE => Some(parse_options(command_matches).and_then(|options| mcp::serve(&options, &folder, announce))),
        SERVE_WORKSPACE => {
            Some(parse_options(command_matches).and_then(|options| mcp::serve_workspace(&options, &folder)))
        }
        _ => None,
    };
    if let Some(server_result) = server_result {
        return match server_result {
            Ok(()) => ExitCode::SUCCESS,
            // A server's standard output belongs to the protocol, so its failure is never printed as JSON.
            Err(failure) => respond(&Response::new(entry.name, Err(failure)), false, None),
        };
    }
    let reason = matches.get_one::<String>(REASON).map(String::as_str);
    let call_logger = CallLogger::start(entry, &folder, Transport::Cli, reason);
    let context = CallContext {
        working_folder: folder,
        wants_json: json,
        reason,
        progress: &bar,
        emit: &emit,
        open_output: Some(open_stdout),
        server: None,
    };
    let response = entry.run(command_matches, &context);
    bar.clear();
    respond(&response, json, call_logger)
}

/// Returns the first command that is named in `arguments`, which clap has rejected, so that a JSON error can name the
/// command. A command's name may be two words, as in `workspace path`.
fn guess_command(arguments: &[OsString]) -> Option<&'static CommandEntry> {
    let words: Vec<_> = arguments.iter().filter_map(|argument| argument.to_str()).collect();
    (0..words.len()).find_map(|start| {
        let two_words = words[start..words.len().min(start + 2)].join(" ");
        CommandEntry::find(&two_words).or_else(|| CommandEntry::find(words[start]))
    })
}

fn parse_options<T: FromArgMatches>(matches: &ArgMatches) -> Result<T, Failure> {
    Ok(T::from_arg_matches(matches)?)
}

/// Prints the response and returns its exit code. An error in printing makes the exit code 1, unless the error is a
/// closed pipe, as with `| head`.
fn respond(response: &Response, json: bool, call_logger: Option<CallLogger>) -> ExitCode {
    match print(response, json, call_logger) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => ExitCode::FAILURE,
        _ => ExitCode::from(response.exit_code()),
    }
}

/// Prints a server's lines to its user.
#[expect(clippy::disallowed_methods, reason = "a server has no answer to print them with")]
fn announce(lines: &str) {
    let _ = writeln!(io::stderr(), "{lines}");
}

/// Returns standard output, for a command that streams its results.
#[expect(clippy::disallowed_methods, reason = "an export is too large to be an answer")]
fn open_stdout() -> Box<dyn Write> {
    Box::new(io::stdout().lock())
}

/// Prints the response, after logging the call in the open audit session if `call_logger` is given.
#[expect(clippy::disallowed_methods, reason = "the one place that prints answers")]
fn print(response: &Response, json: bool, call_logger: Option<CallLogger>) -> io::Result<()> {
    let colour = if response.outcome.is_ok() { console::colors_enabled() } else { console::colors_enabled_stderr() };
    let PrintedText { stdout: stdout_text, stderr: mut stderr_text } = if json {
        PrintedText { stdout: response.json()? + "\n", stderr: String::new() }
    } else {
        response.text(colour)
    };
    if let Some(call_logger) = call_logger
        && let Some(warning) = call_logger.record(response, stdout_text.len() + stderr_text.len())
    {
        stderr_text.push_str(&warning);
    }
    io::stdout().write_all(stdout_text.as_bytes())?;
    io::stderr().write_all(stderr_text.as_bytes())
}
