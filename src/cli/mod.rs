//! The command line: the only code that prints.

mod progress;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::FromArgMatches;

use crate::commands::{self, Context, Entry, Failure, Response, SERVE, Serve, TABLE};
use crate::index::STACK_BYTES;
use crate::mcp;
use progress::Bar;

/// Runs gosight with the arguments of a process, the program's name first, and returns its exit code.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let arguments: Vec<OsString> = arguments.into_iter().collect();
    // If a pool exists already, it serves.
    let _ = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build_global();
    let matches = match commands::program(TABLE).try_get_matches_from(&arguments) {
        Ok(matches) => matches,
        Err(error) if error.use_stderr() && arguments.iter().any(|argument| argument == "--json") => {
            let response = match arguments.iter().find_map(|argument| Entry::find(argument.to_str()?)) {
                Some(entry) => entry.refuse(error.into()),
                None => Response { command: "", state: None, outcome: Err(error.into()) },
            };
            return finish(&response, true);
        }
        Err(error) => {
            let _ = error.print();
            return ExitCode::from(error.exit_code() as u8);
        }
    };
    let Some((entry, own)) = matches.subcommand().and_then(|(name, own)| Some((Entry::find(name)?, own))) else {
        return ExitCode::from(2);
    };
    let (json, bar) = (matches.get_flag("json"), Bar::default());
    let emit = |response: &Response| {
        bar.clear();
        print(response, json).is_ok()
    };
    let folder = matches.get_one::<PathBuf>("folder").cloned().unwrap_or_else(|| ".".into());
    if entry.name == SERVE {
        // Its standard output is the protocol's, so a failure is never JSON.
        let served =
            Serve::from_arg_matches(own).map_err(Failure::from).and_then(|options| mcp::serve(&options, &folder));
        let failed = |failure| finish(&Response { command: SERVE, state: None, outcome: Err(failure) }, false);
        return served.map_or_else(failed, |()| ExitCode::SUCCESS);
    }
    let response =
        entry.run(own, &Context { folder, json, progress: &bar, emit: &emit, stream: Some(stream), server: None });
    bar.clear();
    finish(&response, json)
}

fn finish(response: &Response, json: bool) -> ExitCode {
    match print(response, json) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => ExitCode::FAILURE,
        _ => ExitCode::from(response.exit()),
    }
}

#[expect(clippy::disallowed_methods, reason = "an export is too large to be an answer")]
fn stream() -> Box<dyn Write> {
    Box::new(io::stdout().lock())
}

#[expect(clippy::disallowed_methods, reason = "the one place that prints answers")]
fn print(response: &Response, json: bool) -> io::Result<()> {
    let colour = if response.outcome.is_ok() { console::colors_enabled() } else { console::colors_enabled_stderr() };
    let (main, aside) = if json { (response.json()? + "\n", String::new()) } else { response.text(colour) };
    io::stdout().write_all(main.as_bytes())?;
    io::stderr().write_all(aside.as_bytes())
}
