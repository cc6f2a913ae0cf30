//! `gosight fixtures`: lists the helpers in a package's test files. [`test_code::helpers`] finds them.

use std::cmp::Reverse;

use clap::Args;
use serde::Serialize;

use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList};
use crate::commands::{Failure, Query};
use crate::graph::blind;
use crate::graph::test_code::{self, TestHelper};
use crate::model::count_with_noun;
use crate::render::{ExtraFields, Row, RowLayout};

/// List a package's test helpers, most used first
///
/// Those are the functions, types, variables and constants of its test files that are no tests, and `TestMain`.
#[derive(Args)]
pub struct Fixtures {
    /// A package, with its external tests; with `/...`, those below it too
    package: String,
    #[command(flatten)]
    list: ListArgs,
}

#[derive(Serialize)]
struct HelperFields {
    signature: String,
    /// How many other declarations name the helper.
    users: usize,
}

impl ExtraFields for HelperFields {
    fn notes(&self) -> Vec<String> {
        vec![count_with_noun(self.users, "user")]
    }

    fn detail(&self) -> &str {
        &self.signature
    }
}

impl Query for Fixtures {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let (graph, packages) = (ctx.graph, ctx.resolver.packages_under(&self.package)?);
        let (mut rows, mut spots) = (Vec::new(), Vec::new());
        for package in packages {
            for TestHelper { symbol, user_count } in test_code::helpers(graph, package)? {
                let signature = symbol.decl.map(|decl| decl.signature.clone()).unwrap_or_default();
                rows.push(Row::declaration(graph, &symbol).with_extra(HelperFields { signature, users: user_count }));
            }
            spots.extend(blind::of_package(graph, package).into_iter().filter(|spot| spot.file.ends_with("_test.go")));
        }
        rows.sort_by(|a, b| (Reverse(a.extra.users), a.sort_key()).cmp(&(Reverse(b.extra.users), b.sort_key())));
        let answer =
            RowList::new(ctx, &self.list, rows)?.totalled_as("test helper", "in", "").answer(RowLayout::Ranked)?;
        Ok(answer.with_subject(&self.package, self.package.clone()).with_blind_spots(spots))
    }
}
