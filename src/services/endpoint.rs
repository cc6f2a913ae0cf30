//! Finds what the handlers of some routes may do: the functions that they reach, and the SQL statements, reads of
//! settings and outbound HTTP requests in those functions.

use super::Service;
use super::reach::ReachableCode;
use super::requests::{self, OutboundRequest};
use super::routes::Route;
use super::settings::{self, SettingRead};
use super::sql::{self, SqlStatement};
use crate::dataflow::Occurrence;
use crate::model::ResolutionRule;

/// The code that some handlers may run, and its uses of libraries. Each list starts nearest to the handlers.
pub struct EndpointEffects<'g> {
    pub code: ReachableCode<'g>,
    pub statements: Vec<ReachedEffect<SqlStatement>>,
    pub settings: Vec<ReachedEffect<SettingRead>>,
    pub requests: Vec<ReachedEffect<OutboundRequest>>,
}

/// A SQL statement, a read of a setting or an outbound request, in code that a handler may run.
pub struct ReachedEffect<T> {
    pub effect: T,
    /// The rule by which the effect was found, weakened by the least certain call on the way from the handler.
    pub rule: ResolutionRule,
    /// The enclosing declaration, as an index into [`ReachableCode::declarations`].
    declaration: usize,
}

impl<'g> EndpointEffects<'g> {
    /// Searches from the handlers of `routes`, and from the middleware around them. A function that is unknown, or is
    /// in a dependency, contributes nothing. Calls are followed at most `max_depth` deep.
    pub fn of(service: &Service<'g>, routes: &[&Route], max_depth: Option<u32>) -> Self {
        let mut starts: Vec<_> = routes.iter().flat_map(|route| route.handler.starts_with_certainty(service)).collect();
        starts.sort_by_key(|(_, is_sure)| !is_sure);
        let rule = |is_sure| if is_sure { ResolutionRule::Static } else { ResolutionRule::Reference };
        let starts = starts.into_iter().map(|(start, is_sure)| (start, rule(is_sure))).collect();
        let code = ReachableCode::search_within(service, starts, max_depth);
        Self {
            statements: keep_reached(service, &code, sql::all(service), |statement| statement.place),
            settings: keep_reached(service, &code, settings::all(service), |setting| setting.place),
            requests: keep_reached(service, &code, requests::all(service), |request| request.place),
            code,
        }
    }
}

/// Returns the `effects` that lie in `code`, in the order in which their declarations were reached.
fn keep_reached<T>(
    service: &Service,
    code: &ReachableCode,
    effects: Vec<T>,
    place_of: fn(&T) -> Occurrence,
) -> Vec<ReachedEffect<T>> {
    let mut reached = Vec::new();
    for effect in effects {
        let place = place_of(&effect);
        if let Some(declaration) = code.index_containing(service, place) {
            let rule = place.weakened(code.declarations[declaration].rule).rule;
            reached.push(ReachedEffect { effect, rule, declaration });
        }
    }
    reached.sort_by_key(|effect| effect.declaration);
    reached
}
