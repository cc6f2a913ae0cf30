//! `gosight file`: summarises one Go file. `Project::file_usage` finds its users and risks, [`imports`] the importers
//! of its package, and [`reach`] its tests.

use std::cmp::Reverse;

use clap::Args;
use serde::Serialize;

use super::contents::DeclFields;
use crate::commands::shared::{Answer, LimitArg, QueryContext};
use crate::commands::{Failure, Query};
use crate::graph::{Symbol, blind, imports, reach};
use crate::model::{DeclKind, count_with_noun};
use crate::project::DeclRisk;
use crate::render::rows::reach::{ReachFields, reach_rows};
use crate::render::{ExtraFields, Headline, Row, TextWriter, TruncatedRows, amount};

/// Show a file's symbols, the files and packages that depend on it, its tests and its risks
#[derive(Args)]
pub struct FileBrief {
    /// A Go file, by its path or the end of it
    path: String,
    #[command(flatten)]
    limit: LimitArg,
}

/// The fields of a row that lists a file which uses the queried file.
#[derive(Serialize)]
struct UsingFileFields {
    /// How many of the queried file's declarations this row's file names.
    symbols: usize,
}

impl ExtraFields for UsingFileFields {
    fn notes(&self) -> Vec<String> {
        vec![count_with_noun(self.symbols, "symbol")]
    }
}

/// The fields of a row that lists a declaration which is risky to change.
#[derive(Serialize)]
struct RiskFields {
    risks: Vec<String>,
}

impl ExtraFields for RiskFields {
    fn notes(&self) -> Vec<String> {
        self.risks.clone()
    }
}

#[derive(Serialize)]
struct FileReport {
    file: String,
    package: String,
    generated: bool,
    /// The import paths that the file names.
    imports: Vec<String>,
    symbols: TruncatedRows<DeclFields>,
    /// The other files that name this file's declarations, each positioned at its most certain use, or at the first of
    /// several equally certain uses.
    users: TruncatedRows<UsingFileFields>,
    /// The packages that import this file's package.
    importers: TruncatedRows,
    tests: TruncatedRows<ReachFields>,
    /// The declarations that are complex, widely used or untested, those with the most of these risks first.
    risks: TruncatedRows<RiskFields>,
}

fn write(report: &FileReport, text: &mut TextWriter) {
    text.line(&format!("package {}{}", report.package, if report.generated { ", generated" } else { "" }));
    if !report.imports.is_empty() {
        text.line(&format!("imports {}", report.imports.join(" ")));
    }
    let rows = report.symbols.write_title("symbols", text);
    DeclFields::write_lines(rows.iter(), text);
    let rows = report.users.write_title("files that use them", text);
    text.table(rows.iter().map(|row| {
        vec![row.file_and_line(), row.extra.notes().concat(), if row.is_exact() { "" } else { "[possible]" }.to_owned()]
    }));
    let rows = report.importers.write_title("importers of the package", text);
    text.table(rows.iter().map(|row| vec![row.stable_id.clone()]));
    report.tests.write("tests", text);
    report.risks.write("risks", text);
}

fn describe_risk(risk: &DeclRisk) -> String {
    match risk {
        DeclRisk::Complex(complexity) => format!("complexity {complexity}"),
        DeclRisk::WidelyUsed(file_count) => format!("used in {file_count} other files"),
        DeclRisk::Untested => "no test reaches it".to_owned(),
    }
}

impl Query for FileBrief {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let (graph, cancel, limit) = (ctx.graph, ctx.project.cancel_token(), self.limit.get());
        let file = ctx.resolver.source_file(&self.path)?;
        let record = graph.file(file);
        let symbols: Vec<_> = Symbol::in_file(graph, file)?.filter(|symbol| !symbol.id.is_local()).collect();
        let usage = ctx.project.file_usage(file, &symbols)?;
        let tests = reach::reaching_tests(ctx.project.reach_graph()?, &symbols, cancel)?.tests;

        let mut users = Vec::new();
        for user in &usage.users {
            let fields = UsingFileFields { symbols: user.symbol_count };
            users.push(Row::of_file(graph, user.file, user.pos).with_rule(user.rule).with_extra(fields));
        }
        users.sort_by_key(|row| (!row.is_exact(), row.test, Reverse(row.extra.symbols)));
        let mut risky = Vec::new();
        for (symbol, risks) in &usage.risky {
            let fields = RiskFields { risks: risks.iter().map(describe_risk).collect() };
            risky.push(Row::declaration(graph, symbol).with_extra(fields));
        }
        risky.sort_by_key(|row| Reverse(row.extra.risks.len()));

        let mut spots = [blind::degraded_among(graph, [file]), blind::of_users(graph, &symbols)?].concat();
        let mut importers = Vec::new();
        if let Some(package) = record.package {
            for importer in imports::importers(graph, package, false, cancel)? {
                let row = Row { test: importer.is_test_only, ..Row::of_package(graph, importer.package) };
                importers.push(row.with_rule(importer.rule));
            }
            spots.extend(blind::of_importers(graph, package)?);
        }
        let shown = symbols.iter().filter(|symbol| !matches!(symbol.kind, DeclKind::Field | DeclKind::InterfaceMethod));
        let report = FileReport {
            file: record.path.clone(),
            package: graph.package_of(file).map(|package| package.id.to_string()).unwrap_or_default(),
            generated: record.generated,
            imports: graph.outline(file)?.imports.iter().map(|import| import.path.clone()).collect(),
            symbols: limit.truncate(shown.map(|symbol| DeclFields::row(graph, symbol, false)).collect()),
            users: limit.truncate(users),
            importers: limit.truncate(importers),
            tests: limit.truncate(reach_rows(graph, tests)),
            risks: limit.truncate(risky),
        };
        let headline = Headline::about_subject(format!(
            "declares {}, used in {} and reached by {}, with {}",
            amount(report.symbols.total, "symbol"),
            amount(report.users.total, "other file"),
            amount(report.tests.total, "test"),
            amount(report.risks.total, "risk")
        ));
        Ok(Answer::new(report, write)
            .headline(headline)
            .with_subject(&self.path, record.path.clone())
            .with_blind_spots(spots))
    }
}
