//! `gosight refactor`: makes an edit, type-checks it on every platform, and shows or writes it.
//!
//! This is the only command that changes source files. `refactor::make` does the work.

use clap::{Args, ValueEnum};

use crate::commands::shared::Roots;
use crate::commands::shared::{Answer, MAX_WARNING_LINES, QueryContext};
use crate::commands::{CallContext, Failure, Query};
use crate::graph::{Symbol, blind};
use crate::model::BlindSpot;
use crate::refactor::{self, Edit, EditRequest, NewSignature, Outcome};
use crate::render::rows::edit::{EditReport, SummarySize};
use crate::store::transaction::{self, Recovery};

/// The most bytes of a summary over MCP, less room for its first line.
const MCP_SUMMARY_BYTES: usize = 1600;

/// Edit all files, tests and platforms, type-checked first. A dry run unless `apply`
///
/// `rename SYMBOL|PACKAGE NEW`, `signature FUNC --to '(ctx context.Context, id string) error'`, `move SYMBOL|FILE… --to PKG`, `remove SYMBOL|PACKAGE…`, `add-method IFACE --to 'Flush() error'`, or `rewrite --from EXPR --to EXPR`. It prints a summary and the diff, and `todo` lists what a person must still look at. Exits 0 if the edit is verified, 1 if it is refused, and 2 if something that it reaches could not be checked.
#[derive(Args)]
pub struct Refactor {
    /// Helpers move or go too
    kind: Kind,
    /// Symbols, files or packages
    symbol: Vec<String>,
    /// New name; signature `(ctx context.Context) error`; package or new folder; method `Flush() error`; expression
    #[arg(long, value_name = "NEW", allow_hyphen_values = true)]
    to: Option<String>,
    /// signature: callers without the new parameter gain it too
    #[arg(long)]
    thread: bool,
    /// Symbol or package not to gain it
    #[arg(long, value_name = "SYMBOL|PKG", requires = "thread")]
    stop: Vec<String>,
    /// `name=EXPR` for a new parameter
    #[arg(long, value_name = "NAME=EXPR")]
    arg: Vec<String>,
    /// move: leave aliases behind
    #[arg(long)]
    forward: bool,
    /// remove: exported API too
    #[arg(long)]
    roots: Option<Roots>,
    /// rewrite: Go expression to find
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    from: Option<String>,
    /// Its variables: `x, y T`
    #[arg(long, value_name = "x, y TYPE")]
    var: Vec<String>,
    /// Path of a package named
    #[arg(long, value_name = "PATH")]
    import: Vec<String>,
    /// Write all files or none
    #[arg(long, conflicts_with_all = ["emit_patch", "view"])]
    apply: bool,
    /// Even unverified
    #[arg(long, requires = "apply")]
    force: bool,
    /// Only the diff
    #[arg(long)]
    emit_patch: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Kind {
    Rename,
    Signature,
    Move,
    Remove,
    AddMethod,
    Rewrite,
}

impl Kind {
    /// Returns the kind's name, followed by the arguments and flags that it takes.
    fn usage(self) -> &'static str {
        match self {
            Self::Rename => "rename SYMBOL|PACKAGE --to NEW",
            Self::Signature => "signature FUNC --to '(PARAMETERS) RESULTS' [--arg] [--thread] [--stop] [--import]",
            Self::Move => "move SYMBOL|FILE|PACKAGE… --to PKG [--forward]",
            Self::Remove => "remove SYMBOL|PACKAGE… [--roots main]",
            Self::AddMethod => "add-method IFACE --to 'Name(PARAMETERS) RESULTS' [--import]",
            Self::Rewrite => "rewrite --from EXPR [--to EXPR] [--var 'x, y TYPE'] [--import PATH]",
        }
    }

    fn name(self) -> &'static str {
        self.usage().split(' ').next().unwrap_or_default()
    }
}

impl Refactor {
    /// Returns the refactoring that the arguments describe.
    fn request(&self) -> Result<EditRequest<'_>, Failure> {
        let usage = self.kind.usage();
        let given_flags = [
            ("--to", self.to.is_some()),
            ("--arg", !self.arg.is_empty()),
            ("--thread", self.thread),
            ("--forward", self.forward),
            ("--roots", self.roots.is_some()),
            ("--from", self.from.is_some()),
            ("--var", !self.var.is_empty()),
            ("--import", !self.import.is_empty()),
        ];
        if let Some((flag, _)) = given_flags.iter().find(|(flag, is_given)| *is_given && !usage.contains(flag)) {
            return Err(Failure::Usage(format!("{} takes no {flag}; write `refactor {usage}`", self.kind.name())));
        }
        let (subjects, imports) = (&self.symbol[..], &self.import[..]);
        Ok(match (self.kind, subjects, self.to.as_deref(), self.from.as_deref()) {
            (Kind::Rename, [subject, to], None, _) => EditRequest::Rename { subject, to },
            (Kind::Rename, [subject], Some(to), _) => EditRequest::Rename { subject, to },
            (Kind::Signature, [function], Some(to), _) => {
                let (args, thread, stops) = (&self.arg, self.thread, &self.stop);
                EditRequest::Signature(NewSignature { function, to, args, thread, stops, imports })
            }
            (Kind::Move, [_, ..], Some(to), _) => EditRequest::Move { subjects, to, forward: self.forward },
            (Kind::Remove, [_, ..], ..) => EditRequest::Remove { subjects, main_is_only_root: self.roots.is_some() },
            (Kind::AddMethod, [interface], Some(method), _) => EditRequest::AddMethod { interface, method, imports },
            (Kind::Rewrite, [], to, Some(from)) if to != Some("") && (to.is_some() || !self.apply) => {
                EditRequest::Rewrite { from, to, vars: &self.var, imports }
            }
            _ => return Err(Failure::Usage(format!("an argument is missing or extra; write `refactor {usage}`"))),
        })
    }

    fn answer(&self, ctx: &QueryContext, mut edit: Edit) -> Answer {
        let exit_code = match edit.outcome() {
            Outcome::Verified | Outcome::Applied => 0,
            Outcome::Refused => 1,
            Outcome::Unverified => 2,
        };
        let mut blind_spots = std::mem::take(&mut edit.blind_spots);
        let is_search = self.kind == Kind::Rewrite && self.to.is_none();
        let mut report = EditReport::new(&ctx.project.index.root, edit, is_search);
        if self.emit_patch {
            let notes = report.remarks();
            let answer = Answer::new(report, |report, text| text.verbatim(&report.patch)).verbatim();
            return Answer { exit_code, notes, blind_spots, ..answer };
        }
        let mut size = SummarySize::Full;
        if ctx.is_mcp_call() && !ctx.wants_json && !is_search {
            // The first blind spots of the whole graph are printed after any summary.
            let room = MCP_SUMMARY_BYTES.saturating_sub(printed_bytes(&blind::global_spots(ctx.graph)));
            if report.full_size() + printed_bytes(&blind_spots) > room {
                // The summary takes in the notes and the other blind spots, so that it can bound them too.
                report.mention_blind_spots(&std::mem::take(&mut blind_spots));
                size = SummarySize::Bytes(room);
            }
        }
        let notes = if size == SummarySize::Full { std::mem::take(&mut report.notes) } else { Vec::new() };
        let headline = report.headline();
        let answer = Answer::new(report, move |report, text| report.write(size, text));
        Answer { exit_code, notes, blind_spots, ..answer.headline(headline) }
    }
}

/// Returns about how many bytes a text answer spends on `spots`, of which it lists the first few.
fn printed_bytes(spots: &[BlindSpot]) -> usize {
    let bytes = |spot: &BlindSpot| "not checked: :1000 \n".len() + spot.file.len() + spot.message.len();
    spots.iter().take(MAX_WARNING_LINES).map(bytes).sum()
}

impl Query for Refactor {
    const EXITS_WITH_VERDICT: bool = true;

    /// Deals with an interrupted edit. Over MCP, a call without `apply` must write nothing, and only reports it.
    fn prepare(&self, context: &CallContext) -> Result<Option<String>, Failure> {
        if context.server.is_some() && !self.apply {
            return Ok(None);
        }
        let index = context.index()?;
        Ok(transaction::recover(&index.root, index.folder())?.map(|recovery| {
            let verb = if recovery == Recovery::Undone { "undone" } else { "finished" };
            format!("an earlier edit was interrupted, and has been {verb}")
        }))
    }

    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let mut edit = refactor::make(ctx.project, &ctx.resolver, self.request()?)?;
        let changed: Result<Vec<_>, _> = edit.changed_symbols.iter().map(|id| Symbol::by_id(ctx.graph, id)).collect();
        // An audit session records that these symbols were planned for.
        ctx.record_covered(&changed?, &[])?;
        let may_write = edit.outcome() == Outcome::Verified || (edit.outcome() == Outcome::Unverified && self.force);
        if self.apply && may_write {
            edit = edit.write(ctx.project)?;
        }
        let query = self.symbol.first().or(self.from.as_ref()).map_or("", String::as_str);
        let subject = format!("{} {}", self.kind.name(), console::truncate_str(query, 100, "…"));
        Ok(self.answer(ctx, edit).with_subject(query, subject))
    }
}
