//! The rows of the tests that a change affects, and of the changes to an exported API.

use serde::Serialize;

use crate::change::affected::{AffectedTest, SelectionReason};
use crate::change::api::ApiDifference;
use crate::change::diff::ChangeKind;
use crate::change::go_test::TestName;
use crate::model::{BuildTarget, ResolutionRule};
use crate::render::{ExtraFields, Row};
use crate::store::Graph;

/// The extra fields of an affected test's row, which say how the test is connected to the change.
#[derive(Serialize)]
pub struct AffectedTestFields {
    /// Why the test is selected.
    pub tier: SelectionReason,
    /// The number of calls and references from the test to the change. It is 0 if the test itself has changed.
    depth: u32,
    /// The file, package or subprocess that selects the test. `None` if a changed declaration does.
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<String>,
}

impl ExtraFields for AffectedTestFields {
    fn notes(&self) -> Vec<String> {
        match (self.tier, &self.cause) {
            (SelectionReason::Direct, Some(path)) => vec![format!("may read {path}")],
            (SelectionReason::Direct, None) if self.depth == 0 => vec!["changed itself".to_owned()],
            (SelectionReason::Transitive, _) => vec![format!("depth {}", self.depth)],
            (SelectionReason::Setup, _) => vec!["through initialisation".to_owned()],
            (SelectionReason::Package | SelectionReason::Program, Some(cause)) => vec![cause.clone()],
            (SelectionReason::Direct | SelectionReason::Package | SelectionReason::Program, None) => Vec::new(),
        }
    }
}

/// Returns how tests reach a change, as the end of a sentence: `: 2 directly, 3 through other code`. Returns an empty string if
/// there are no tests. The rows must be sorted by their selection reason.
pub fn test_ways(rows: &[Row<AffectedTestFields>]) -> String {
    let way = |tier| match tier {
        SelectionReason::Direct => "directly",
        SelectionReason::Transitive => "through other code",
        SelectionReason::Setup => "only through `init` or `TestMain`",
        SelectionReason::Package => "only through their package's files or imports",
        SelectionReason::Program => "only through a program that they start",
    };
    match Vec::from_iter(rows.chunk_by(|a, b| a.extra.tier == b.extra.tier))[..] {
        [] => String::new(),
        [[only]] => format!(", {}", way(only.extra.tier)),
        [all] => format!(", all {}", way(all[0].extra.tier)),
        ref tiers => {
            format!(
                ": {}",
                Vec::from_iter(tiers.iter().map(|rows| format!("{} {}", rows.len(), way(rows[0].extra.tier))))
                    .join(", ")
            )
        }
    }
}

/// Returns a row for each test, in the given order. A row is exact unless the path from the test to the change has a
/// step that is only possible.
pub fn affected_rows(graph: &Graph, tests: &[AffectedTest]) -> Vec<Row<AffectedTestFields>> {
    let row = |affected: &AffectedTest| {
        let rule = if affected.way.is_inexact { ResolutionRule::Reference } else { ResolutionRule::Static };
        Row::declaration(graph, &affected.test).with_rule(rule).with_extra(AffectedTestFields {
            tier: affected.tier,
            depth: affected.way.depth,
            cause: affected.cause.clone(),
        })
    };
    tests.iter().map(row).collect()
}

/// Returns the file and the id of each test, from which `go test` commands are made.
pub fn test_names(rows: &[Row<AffectedTestFields>]) -> impl Iterator<Item = TestName<'_>> {
    rows.iter().map(|row| TestName { file: &row.file, id: &row.stable_id })
}

/// The extra fields of the row of one change to an exported API.
#[derive(Serialize)]
pub struct ApiChangeFields {
    /// The change can break code that imports the package.
    pub breaking: bool,
    change: ChangeKind,
    pub message: String,
    /// The platform on which the API differs. `None` for the platform of the graph.
    #[serde(skip_serializing_if = "Option::is_none")]
    platform: Option<String>,
}

impl ExtraFields for ApiChangeFields {
    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if self.breaking {
            notes.push("breaking".to_owned());
        }
        notes.extend(self.platform.clone());
        notes
    }

    fn detail(&self) -> &str {
        &self.message
    }
}

/// Returns a row for each difference, in the given order.
pub fn api_rows(differences: Vec<ApiDifference>) -> Vec<Row<ApiChangeFields>> {
    let row = |difference: ApiDifference| {
        Row::from(difference.located).with_extra(ApiChangeFields {
            breaking: difference.is_breaking,
            change: difference.kind,
            message: difference.message,
            platform: difference.platform.as_ref().map(BuildTarget::to_string),
        })
    };
    differences.into_iter().map(row).collect()
}
