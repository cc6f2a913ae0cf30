//! `gosight httpcalls`: lists the outbound HTTP requests. `services::requests` finds them.

use clap::Args;
use serde::Serialize;

use crate::commands::shared::{Answer, ListArgs, QueryContext, RowList};
use crate::commands::{Failure, Query};
use crate::render::{ExtraFields, Row, RowLayout};
use crate::services::requests::{self, OutboundRequest};
use crate::services::{HOLE, Service};

/// List the outbound HTTP requests, with their methods and URLs
///
/// A part that is not constant is `{?}`, and credentials are masked.
#[derive(Args)]
pub struct HttpCalls {
    /// Keep the requests whose URL holds this
    term: Option<String>,
    #[command(flatten)]
    list: ListArgs,
}

/// The fields that a row has for an outbound request.
#[derive(Serialize)]
pub struct RequestFields {
    method: String,
    url: String,
    /// Part of the method or URL is not constant, and is written `{?}`.
    dynamic: bool,
    /// The method and URL, as the text output shows them.
    #[serde(skip)]
    display_text: String,
}

impl ExtraFields for RequestFields {
    fn detail(&self) -> &str {
        &self.display_text
    }
}

pub fn request_row(
    service: &Service,
    OutboundRequest { place, url, method, .. }: &OutboundRequest,
) -> Row<RequestFields> {
    let display_text = format!("{method} {url}");
    Row::from(service.locate(*place)).with_extra(RequestFields {
        method: method.clone(),
        url: url.clone(),
        dynamic: display_text.contains(HOLE),
        display_text,
    })
}

impl Query for HttpCalls {
    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        ctx.query_service(|service| {
            let (all, term) = (requests::all(service), self.term.as_deref().unwrap_or_default());
            let rows = all
                .iter()
                .filter(|request| request.url.contains(term))
                .map(|request| request_row(service, request))
                .collect();
            let answer = RowList::sorted(ctx, &self.list, rows)?
                .counted_as("outbound request", "matching")
                .masking_credentials()
                .answer(RowLayout::Declarations)?;
            Ok(answer
                .with_subject(term, term.to_owned())
                .with_blind_spots(service.blind_spots(requests::makes_request)))
        })
    }
}
