//! The flow graph of one Go file: how interface values and functions move between variables, fields, containers and
//! calls. The solver in `dataflow/type_flow` joins the graphs of all files.
//!
//! The Go helper makes the graph (go-helper/flowgraph.go). It sends rows as JSON arrays and enums as numbers, so the
//! order of fields and variants is part of the protocol (go-helper/flowprotocol.go).
//!
//! The graph has no positions, so most edits of a body leave it equal. A [`Call`](super::Call) or an
//! [`ExternalArg`](super::ExternalArg) names its site by number.

use std::ops::Index;

use serde::{Deserialize, Serialize};
use serde_repr::{Deserialize_repr, Serialize_repr};

use super::{MethodSet, SymbolId, SymbolRef};

/// The index of a site in [`FileFlow::sites`] plus one, or 0 for no site.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SiteRef(pub u32);

impl SiteRef {
    pub fn index(self) -> Option<usize> {
        (self.0 as usize).checked_sub(1)
    }
}

/// The start of a list in [`FileFlow::lists`]. Zeros at the end of a list are left out.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct ListRef(u32);

/// What a [`FlowNode`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize_repr, Deserialize_repr)]
#[repr(u8)]
pub enum FlowKind {
    /// A local variable or a temporary value.
    Local,
    /// A local value that takes only what fits the node's filter, as the result of `x.(I)` does.
    Assertion,
    /// The field or package-level variable `name`.
    Variable,
    /// Parameter `index` of the function `name`, not counting a receiver.
    Parameter,
    /// Result `index` of the function `name`.
    Result,
    /// All values of the type tree `name` that are stored in one way, such as in slices. `index` is that way: one of
    /// [`FlowNode::CELL_NAMES`] or, past those, a field of the unnamed struct whose tree is `name`.
    Cell,
    /// All values of type parameter `index` of the generic function or type `name`.
    TypeParameter,
    /// The values that generic code converts to that type parameter, which go back to the instantiating code.
    Inlet,
    /// All that the package `name` reflects on. `index` has the bits of [`ReflectionUse`].
    Reflection,
    /// The values that are converted or asserted to the interface `name`.
    Interface,
    /// A constant: a value of the concrete type `name`, which is a symbol id or the tree of an unnamed type.
    Type,
    /// A constant: the declared function or method `name`. The filter is its signature.
    Function,
    /// A constant: function `index` of [`FileFlow::functions`]. The filter is its signature.
    Closure,
}

impl FlowKind {
    pub fn is_constant(self) -> bool {
        matches!(self, Self::Type | Self::Function | Self::Closure)
    }
}

/// What a package does with package reflect, beyond reading.
#[derive(Clone, Copy)]
pub enum ReflectionUse {
    Writes = 1,
    CallsFunctions = 2,
    CallsMethods = 4,
    SeesPrivateFields = 8,
    MakesFunctions = 16,
}

impl ReflectionUse {
    /// Reports whether the `index` of a [`FlowKind::Reflection`] node has this use.
    pub fn is_in(self, uses: u32) -> bool {
        uses & self as u32 != 0
    }
}

/// A place that holds interface values or functions, or a constant value.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FlowNode {
    pub kind: FlowKind,
    pub name: SymbolRef,
    pub index: u32,
    /// The static type: a [type tree](super::type_tree), the id of a named interface, or empty if any value fits.
    pub filter: SymbolRef,
}

impl FlowNode {
    /// Where the values of a [`FlowKind::Cell`] are, by the node's `index`.
    pub const CELL_NAMES: [&str; 6] =
        ["generic code", "a pointer or an interface", "a slice", "a map's keys", "a map", "a channel"];
    /// The `index` of the cell for the values that pass through generic code.
    pub const GENERIC_CELL: u32 = 0;
    /// The `index` of the cell for the values behind pointers, and for the functions inside interfaces.
    pub const POINTEE_CELL: u32 = 1;
}

/// Whatever the node `from` holds, the node `to` may hold too.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FlowEdge {
    pub from: u32,
    pub to: u32,
}

/// The start of the edges of one top-level declaration.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FlowSection {
    pub declaration: SymbolRef,
    pub first_edge: u32,
}

/// A function that a dynamic call can run. A declared function has no row if nothing can flow into or out of it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FlowFunction {
    /// Empty for a function literal, and for the body of a range over a function.
    pub id: SymbolRef,
    /// For a function literal, its index in [`FileUses::closures`](super::FileUses::closures) plus one.
    pub literal: u32,
    /// For the wrapper behind an interface's method value or a method expression, the site that calls the method.
    pub inner: SiteRef,
    /// For the body of a range over a function, the site that calls the iterator.
    pub iterator: SiteRef,
    pub parameters: ListRef,
    pub results: ListRef,
    /// The cells and the concrete types inside the parameters and results.
    pub parts: ListRef,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize_repr, Deserialize_repr)]
#[repr(u8)]
pub enum SiteKind {
    /// A call of a function value.
    Call,
    /// A call of an interface's method.
    Invoke,
    /// A value that is passed to another package's function, or stored in its field or variable.
    Handoff,
}

/// A dynamic call or a handoff. Several calls may share one site.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FlowSite {
    pub kind: SiteKind,
    /// The node of the receiver, the function value or the handed value.
    pub value: u32,
    /// The [key](super::Method::key) of the invoked method.
    pub method: SymbolRef,
    /// The static type of `value`, as in [`FlowNode::filter`].
    pub filter: SymbolRef,
    pub arguments: ListRef,
    pub results: ListRef,
    /// As in [`FlowFunction::parts`].
    pub parts: ListRef,
    /// An index into [`FileFlow::scopes`] plus one, or 0 outside generic code.
    pub scope: u32,
}

/// What reflection finds inside the values of a concrete type.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FlowType {
    pub node: u32,
    /// The elements, the exported and embedded fields, and the concrete types of those.
    pub parts: ListRef,
    /// The other fields, and their types.
    pub private_parts: ListRef,
}

/// A method that a struct gets from an interface which it embeds.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FlowForward {
    /// The node of the struct's type.
    pub node: u32,
    pub method: SymbolRef,
    /// The node of the embedded field.
    pub field: u32,
    pub filter: SymbolRef,
}

/// The containers in the type of another package's function, variable or field, which that package can fill and read.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FlowImported {
    pub symbol: SymbolRef,
    pub parts: ListRef,
}

/// The type parameters that are in scope in a declaration.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FlowScope {
    /// The generic function, or the generic type of a method's receiver.
    pub generic: SymbolRef,
    /// The parameters as this declaration names them, such as `$T`.
    pub names: ListRef,
}

/// An instantiation of a generic function or type.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FlowInstance {
    pub generic: SymbolRef,
    /// The type trees of the arguments.
    pub arguments: ListRef,
    /// As in [`FlowSite::scope`].
    pub scope: u32,
}

/// The flow graph of one file. Node 0 stands for a value that is not tracked.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct FileFlow {
    pub strings: Vec<SymbolId>,
    /// Each list as its length and then its elements, which are indexes into `nodes` or `strings`.
    lists: Vec<u32>,
    pub nodes: Vec<FlowNode>,
    pub edges: Vec<FlowEdge>,
    pub sections: Vec<FlowSection>,
    pub functions: Vec<FlowFunction>,
    pub sites: Vec<FlowSite>,
    pub types: Vec<FlowType>,
    pub forwards: Vec<FlowForward>,
    pub imported: Vec<FlowImported>,
    pub scopes: Vec<FlowScope>,
    pub instances: Vec<FlowInstance>,
    /// The functions that have no body in Go.
    pub bodiless: Vec<SymbolRef>,
    /// The nodes that an importer gets by naming the file's exported types, variables, constants and generics.
    pub exports: ListRef,
    /// The method sets of unnamed structs, with their type trees as ids.
    pub sets: Vec<MethodSet>,
}

impl Index<SymbolRef> for FileFlow {
    type Output = SymbolId;

    fn index(&self, text: SymbolRef) -> &SymbolId {
        &self.strings[text.0 as usize]
    }
}

impl Index<ListRef> for FileFlow {
    type Output = [u32];

    fn index(&self, list: ListRef) -> &[u32] {
        self.list(list).unwrap_or_default()
    }
}

impl FileFlow {
    fn list(&self, ListRef(start): ListRef) -> Option<&[u32]> {
        let (&length, rest) = self.lists.get(start as usize..)?.split_first()?;
        rest.get(..length as usize)
    }

    /// Returns the texts in a list of strings.
    pub fn texts(&self, list: ListRef) -> impl Iterator<Item = &str> {
        self[list].iter().map(|&text| &*self[SymbolRef(text)])
    }

    /// Reports whether every index is in range. Code that reads the rows assumes so.
    pub fn is_well_formed(&self) -> bool {
        let is_text = |text: SymbolRef| (text.0 as usize) < self.strings.len();
        let is_node = |node: u32| (node as usize) < self.nodes.len();
        let are_nodes = |lists: &[ListRef]| lists.iter().all(|&list| self[list].iter().copied().all(is_node));
        let are_texts = |list: ListRef| self[list].iter().all(|&text| is_text(SymbolRef(text)));
        let is_scope = |scope: u32| scope as usize <= self.scopes.len();
        let is_valid_node = |node: &FlowNode| {
            let has_function = node.kind != FlowKind::Closure || (node.index as usize) < self.functions.len();
            is_text(node.name) && is_text(node.filter) && has_function
        };
        let is_valid_function = |row: &FlowFunction| {
            is_text(row.id)
                && row.inner.0 as usize <= self.sites.len()
                && are_nodes(&[row.parameters, row.results, row.parts])
        };
        let is_valid_site = |row: &FlowSite| {
            is_node(row.value)
                && is_text(row.method)
                && is_text(row.filter)
                && is_scope(row.scope)
                && are_nodes(&[row.arguments, row.results, row.parts])
        };
        let is_valid_forward =
            |row: &FlowForward| is_node(row.node) && is_node(row.field) && is_text(row.method) && is_text(row.filter);
        self.nodes.iter().all(is_valid_node)
            && self.edges.iter().all(|row| is_node(row.from) && is_node(row.to))
            && self.sections.iter().all(|row| is_text(row.declaration))
            && self.functions.iter().all(is_valid_function)
            && self.sites.iter().all(is_valid_site)
            && self.types.iter().all(|row| is_node(row.node) && are_nodes(&[row.parts, row.private_parts]))
            && self.forwards.iter().all(is_valid_forward)
            && self.imported.iter().all(|row| is_text(row.symbol) && are_nodes(&[row.parts]))
            && self.scopes.iter().all(|row| is_text(row.generic) && are_texts(row.names))
            && self.instances.iter().all(|row| is_text(row.generic) && are_texts(row.arguments) && is_scope(row.scope))
            && self.bodiless.iter().copied().all(is_text)
            && are_nodes(&[self.exports])
    }
}
