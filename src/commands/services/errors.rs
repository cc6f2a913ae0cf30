//! `gosight errors`: lists the places that create an error or panic. `services::errors` finds them.

use clap::Args;
use serde::Serialize;

use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList};
use crate::commands::{Failure, Query};
use crate::model::{SymbolId, json_name};
use crate::render::{ExtraFields, Row, RowLayout};
use crate::services::errors::{self, CreationKind, ErrorCreation};
use crate::services::mask_credentials;

/// List the places where errors and panics are made, with their messages
#[derive(Args)]
pub struct Errors {
    /// Keep those whose message holds these words, or could be part of this line of a log
    term: Vec<String>,
    #[command(flatten)]
    list: ListArgs,
}

/// The fields that a row has for the creation of an error.
#[derive(Serialize)]
struct ErrorFields {
    how: CreationKind,
    /// The message with credentials masked. See `ErrorCreation::message` for when it is empty or `{?}`.
    message: String,
    /// The function that creates the error, such as `fmt.Errorf`, or the type of its literal. `None` for a panic.
    made_by: Option<SymbolId>,
}

impl ExtraFields for ErrorFields {
    fn notes(&self) -> Vec<String> {
        vec![json_name(&self.how)]
    }
}

impl Query for Errors {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        ctx.query_service(|service| {
            let term = self.term.join(" ");
            let row = |ErrorCreation { place, kind: how, message, created_by }| {
                Row::from(service.locate(place)).with_extra(ErrorFields {
                    how,
                    message: mask_credentials(&message),
                    made_by: created_by,
                })
            };
            let rows = errors::all(service).into_iter().filter(|creation| creation.matches(&term)).map(row).collect();
            let answer = RowList::sorted(ctx, &self.list, rows)?
                .counted_as("error message", "matching")
                .masking_credentials()
                .answer(RowLayout::Sites)?;
            Ok(answer.with_subject(&term, term.clone()).with_blind_spots(service.blind_spots(errors::creates_error)))
        })
    }
}
