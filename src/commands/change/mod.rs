//! The commands to run before and after an edit: what the edit requires, what it changed, and what it affects.

mod affected; // the tests that a change can reach
mod api; // changes to the exported API
mod changes; // `changes` and `diff`: the declarations that differ
mod cochange; // files that change in the same commits as a file
mod plan; // what an edit involves, before it is made
mod recent; // the commits that changed a file
mod refactor; // makes an edit, and writes it if asked
mod rehearse; // the compile errors that a patch would add
mod review; // a summary of an edit, after it is made
mod risk; // a change's score from 0 to 100
mod upgrade; // what another version of a dependency would do
mod view; // saves, lists and drops named copies of the sources

pub use affected::Affected;
pub use api::Api;
pub use changes::{Changes, Diff};
pub use cochange::Cochange;
pub use plan::Plan;
pub use recent::Recent;
pub use refactor::Refactor;
pub use rehearse::Rehearse;
pub use review::Review;
pub use risk::Risk;
pub use upgrade::Upgrade;
pub use view::View;

use crate::commands::shared::Answer;

/// Adds a note and exit code 2 to an answer, unless the comparison that it rests on covered every changed file.
fn incomplete_unless(is_complete: bool, answer: Answer) -> Answer {
    if is_complete {
        return answer;
    }
    Answer { exit_code: 2, ..answer.with_note(Some("the comparison is incomplete".to_owned())) }
}
