//! What the commands have in common: answers, rows, paging and their text.

mod answer;
mod changed_files;
mod destination;
mod editable;
mod failure;
mod input;
mod list;
mod mermaid;
mod outside_go;
mod reader;
mod relations;
mod report;
mod response;
mod row;
mod section;
mod selection;
mod text;

pub use answer::{Answer, Checked, Judgement};
pub use destination::{replace_file, unwritable};
pub use editable::Editable;
pub use failure::Failure;
pub use input::read_input;
pub use list::{Filter, List, ListArgs, Paging, filters, totals};
pub use mermaid::{Diagram, DiagramArgs};
pub use reader::{Reader, Subject, Trace};
pub use relations::{GIVEN, Given, left_out_note};
pub use report::{Annotation, FormatArg, Remarked, Report};
pub use response::{Response, state_line};
pub use row::{Extra, Row, name_of, qualified};
pub use section::{Bound, Section};
pub use selection::{Older, Selected, Selection, Since};
pub use text::{Layout, Text, counted, listing};
