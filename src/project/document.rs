//! YAML, JSON and TOML as one tree that has the line of each key.
//!
//! An error is only a line number: a parser's own message may quote the file, which may hold secrets.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde_saphyr::granit_parser::{Event, Parser};
use toml::de::{DeTable, DeValue};

use crate::syntax::LineStarts;

/// The deepest nesting, and the most nodes with aliases expanded, of a document that is accepted.
const MAX_DEPTH: usize = 100;
const MAX_NODES: usize = 1 << 20;

/// A value. An alias shares the content of its anchor.
#[derive(Clone)]
pub enum Node {
    Scalar { text: Rc<str>, line: u32 },
    List(Rc<[Node]>),
    Map(Rc<[Entry]>),
}

#[derive(Clone)]
pub struct Entry {
    pub key: Rc<str>,
    pub line: u32,
    pub value: Node,
}

impl Node {
    pub fn text(&self) -> Option<&str> {
        if let Self::Scalar { text, .. } = self { Some(text) } else { None }
    }

    pub fn entries(&self) -> &[Entry] {
        if let Self::Map(entries) = self { entries } else { &[] }
    }

    /// Returns the elements of a list, or else the value itself.
    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { std::slice::from_ref(self) }
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| &*entry.key == key)
    }

    /// Returns the value at a path such as `metadata.name`.
    pub fn get(&self, path: &str) -> Option<&Self> {
        path.split('.').try_fold(self, |node, key| Some(&node.entry(key)?.value))
    }

    pub fn text_at(&self, path: &str) -> Option<&str> {
        self.get(path)?.text()
    }

    pub fn items_at(&self, path: &str) -> &[Self] {
        self.get(path).map_or(&[], Self::items)
    }
}

/// A list or a mapping whose end has not been reached.
struct OpenCollection {
    anchor_id: usize,
    line: u32,
    /// For a mapping, keys and values alternate.
    children: Vec<Node>,
    /// The number of nodes before the collection.
    start_count: usize,
    /// The greatest depth of a child.
    depth: usize,
}

/// Returns the mapping of alternating keys and values, with its merge keys (`<<`) applied. Returns `None` if a key is
/// no scalar, which is how `{{ .Value }}` parses.
fn mapping(children: &[Node]) -> Option<Node> {
    let (mut entries, mut merged) = (Vec::new(), Vec::new());
    for pair in children.chunks(2) {
        let [Node::Scalar { text, line }, value] = pair else { return None };
        if &**text == "<<" {
            merged.extend(value.items().iter().flat_map(Node::entries));
        } else {
            entries.push(Entry { key: text.clone(), line: *line, value: value.clone() });
        }
    }
    for entry in merged {
        if entries.iter().all(|other| other.key != entry.key) {
            entries.push(entry.clone());
        }
    }
    Some(Node::Map(entries.into()))
}

/// Returns the documents of a YAML or JSON file, or the line of the first error.
pub fn parse_yaml(text: &str) -> Result<Vec<Node>, u32> {
    let (mut documents, mut open) = (Vec::new(), Vec::<OpenCollection>::new());
    // Each anchor has its node, the number of nodes in that, and its depth.
    let mut anchors: FxHashMap<usize, (Node, usize, usize)> = FxHashMap::default();
    let mut count = 0;
    for next in Parser::new_from_str(text) {
        let (event, span) = next.map_err(|error| error.marker().line() as u32)?;
        let line = span.start.line() as u32;
        let (node, anchor_id, start_count, depth) = match event {
            Event::Scalar { value, anchor_id, .. } => (Node::Scalar { text: value.into(), line }, anchor_id, count, 0),
            Event::Alias { anchor_id, .. } => {
                let (node, size, depth) = anchors.get(&anchor_id).cloned().ok_or(line)?;
                count += size;
                (node, 0, count, depth)
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                open.push(OpenCollection { anchor_id, line, children: Vec::new(), start_count: count, depth: 0 });
                continue;
            }
            Event::SequenceEnd { .. } => {
                let list = open.pop().ok_or(line)?;
                (Node::List(list.children.into()), list.anchor_id, list.start_count, list.depth + 1)
            }
            Event::MappingEnd { .. } => {
                let map = open.pop().ok_or(line)?;
                (mapping(&map.children).ok_or(map.line)?, map.anchor_id, map.start_count, map.depth + 1)
            }
            _ => continue,
        };
        count += 1;
        if count > MAX_NODES || depth > MAX_DEPTH {
            return Err(line);
        }
        if anchor_id != 0 {
            anchors.insert(anchor_id, (node.clone(), count - start_count, depth));
        }
        match open.last_mut() {
            Some(parent) => {
                parent.children.push(node);
                parent.depth = parent.depth.max(depth);
            }
            None => documents.push(node),
        }
    }
    Ok(documents)
}

/// Returns the keys of a TOML file, or the line of the first error. Its scalars and lists are empty.
pub fn parse_toml(text: &str) -> Result<Node, u32> {
    fn convert(table: &DeTable, line_at: &dyn Fn(usize) -> u32) -> Node {
        let mut entries = Vec::new();
        for (key, value) in table {
            let line = line_at(key.span().start);
            let value = match value.get_ref() {
                DeValue::Table(inner) => convert(inner, line_at),
                DeValue::Array(_) => Node::List([].into()),
                _ => Node::Scalar { text: "".into(), line },
            };
            entries.push(Entry { key: key.get_ref().as_ref().into(), line, value });
        }
        Node::Map(entries.into())
    }
    let lines = LineStarts::of(text.as_bytes());
    let line_at = |offset| lines.pos(offset).line;
    match DeTable::parse(text) {
        Ok(table) => Ok(convert(table.get_ref(), &line_at)),
        Err(error) => Err(error.span().map_or(0, |span| line_at(span.start))),
    }
}
