//! The report: one HTML page that holds its script, its style and its data.

/// Implements `Serialize` for a struct as a JSON array of the given fields.
macro_rules! serialize_as_array {
    ($name:ident: $($field:ident),+) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
                serde::Serialize::serialize(&($(&self.$field),+), serializer)
            }
        }
    };
}

mod change; // what differs from a baseline, and what that reaches
pub mod data; // collects what the page shows, as JSON
mod layout; // orders the boxes on the map of packages
mod search_index; // the weights of the search's ranking
mod symbols; // numbers the symbols, and lists their calls

/// Embeds a file of web/page as a string.
macro_rules! page_file {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/web/page/", $name))
    };
}

/// The scripts share one scope. Each may use those before it as it loads.
const SCRIPT: &str = concat!(
    page_file!("graph.js"),
    page_file!("stemmer.js"),
    page_file!("keywords.js"),
    page_file!("search-index.js"),
    page_file!("lookup.js"),
    page_file!("search.js"),
    page_file!("map-layout.js"),
    page_file!("map-arrows.js"),
    page_file!("map-camera.js"),
    page_file!("map.js"),
    page_file!("map-input.js"),
    page_file!("address.js"),
    page_file!("widgets.js"),
    page_file!("pages.js"),
    page_file!("change-page.js"),
    page_file!("search-page.js"),
    page_file!("main.js"),
);

/// Returns the page with `json` as its data. All text from the repository is in the JSON, where each `<` is escaped so
/// that it cannot close the script element.
pub fn html(json: &str) -> String {
    let template =
        page_file!("index.html").replacen("/*style*/", page_file!("style.css"), 1).replacen("/*script*/", SCRIPT, 1);
    template.replacen("/*data*/", &json.replace('<', "\\u003c"), 1)
}
