//! `gosight summary`: prints the [`Overview`] of a repository (its size, entry points, core packages and hotspots) on
//! one screen.

use clap::Args;

use super::query_sources;
use crate::commands::shared::{Answer, QueryContext};
use crate::commands::{Failure, Query};
use crate::graph::{blind, metrics};
use crate::model::count_with_noun;
use crate::render::overview::Overview;
use crate::render::{Headline, Row, RowLimit, TextWriter, TruncatedRows};

/// The most characters shown of a package's synopsis (the start of its doc comment).
const MAX_SYNOPSIS_CHARS: usize = 56;

/// Brief a newcomer on one screen: size, entry points, core packages, hotspots and state
#[derive(Args)]
pub struct Summary {
    /// Rows of each list; 0 for all
    #[arg(long = "limit", value_name = "N", default_value_t = 5)]
    rows: usize,
}

fn truncate_synopsis(synopsis: &str) -> String {
    match synopsis.char_indices().nth(MAX_SYNOPSIS_CHARS) {
        Some((end, _)) => format!("{}…", &synopsis[..end]),
        None => synopsis.to_owned(),
    }
}

/// Writes a heading and a table of each row's label and `cells`. An empty section is left out.
fn write_section<X>(
    title: &str,
    section: &TruncatedRows<X>,
    text: &mut TextWriter,
    cells: impl Fn(&Row<X>) -> [String; 2],
) {
    if section.total > 0 {
        text.heading(&format!("{title}: {} of {}", section.rows.len(), section.total));
        text.table(section.rows.iter().map(|row| [row.label.clone()].into_iter().chain(cells(row)).collect()));
    }
}

fn write_overview(overview: &Overview, text: &mut TextWriter) {
    if overview.modules.len() > 1 {
        text.line(&count_with_noun(overview.modules.len(), "module"));
    }
    write_section("entry points", &overview.entry_points, text, |row| {
        [count_with_noun(row.extra.packages, "package"), row.file_and_line()]
    });
    write_section("core packages", &overview.packages, text, |row| {
        [count_with_noun(row.extra.incoming as usize, "importer"), truncate_synopsis(&row.extra.synopsis)]
    });
    write_section("most called", &overview.hotspots, text, |row| {
        [count_with_noun(row.extra.callers as usize, "caller"), row.file_and_line()]
    });
    write_section("most complex", &overview.most_complex, text, |row| {
        [row.extra.complexity.to_string(), row.file_and_line()]
    });
    let first_command =
        match (overview.entry_points.rows.iter().find(|row| row.extra.is_built), overview.packages.rows.first()) {
            (Some(main), _) => format!("`gosight callees {}`, ", main.file_and_line()),
            (_, Some(package)) => format!("`gosight focus {}`, ", package.stable_id),
            _ => String::new(),
        };
    text.line(&format!("start with {first_command}`gosight explore WORDS` or `gosight report`"));
}

impl Query for Summary {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        query_sources(ctx, |sources| {
            let overview = Overview::of(ctx.project, sources, &metrics::components(sources), RowLimit(self.rows))?;
            let headline = Headline::about_subject(format!("has {}", overview.totals.to_text()));
            let answer =
                Answer::new(overview, write_overview).headline(headline).with_subject("", Overview::title(ctx.project));
            Ok(answer.with_blind_spots(blind::all_degraded(ctx.graph)))
        })
    }
}
