//! Data-flow summaries: for each function of a file, a graph of how its values are made from one another.
//!
//! A summary is a function's SSA form without control flow. The Go helper (the type-checking program) makes it from
//! x/tools' SSA (go-helper/summary.go). For a file that does not type-check, `syntax` makes the same form from the
//! parse tree.
//!
//! The helper sends nodes as JSON arrays and enums as numbers, so the order of fields and variants is part of the
//! protocol (go-helper/summaryprotocol.go).

use std::ops::Index;

use serde::{Deserialize, Serialize};
use serde_repr::{Deserialize_repr, Serialize_repr};

use super::{Pos, SymbolId, SymbolRef};

/// The operation of a [`SummaryNode`], which says what its operands are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize_repr, Deserialize_repr)]
#[repr(u8)]
pub enum Op {
    /// The placeholder for any value that is not tracked. Node 0 of every body has this operation.
    #[default]
    Untracked,
    /// A value of unknown origin.
    Unknown,
    /// The receiver or a parameter. Node 1 is the receiver, even in a function that has none, and the declared
    /// parameters follow.
    Parameter,
    /// A variable that this function literal captures. These nodes follow the parameters.
    FreeVariable,
    /// The constant in [`SummaryNode::text`].
    Constant,
    /// A declared function that is used as a value.
    Function,
    /// A function literal. [`SummaryNode::number`] is its index in [`FileSummary::bodies`], and the operands are the
    /// captured variables.
    Closure,
    /// A method value, `x.M`. The operand is the receiver.
    Method,
    /// A package-level variable or constant.
    Variable,
    /// An allocation: a variable in memory, a composite value, a map or a channel.
    New,
    /// A field, `x.f`. The operand is the struct.
    Field,
    /// An element of a slice, array, map or channel: `x[k]` or `<-x`. The operands are the container and any map key.
    /// [`SummaryNode::number`] is a constant index plus one, or 0.
    Element,
    /// The key of a `range` loop. The operand is the container.
    Key,
    /// Any one of the operands, like a phi node in SSA.
    Merge,
    /// The string concatenation of the operands, `a + b`.
    Concat,
    /// Any other computation on the operands.
    Derive,
    /// A static call. The operands are the receiver (node 0 if there is none) and the arguments, so operand `n` is
    /// passed to node `n + 1` of the callee.
    Call,
    /// A call of an interface's method. The operands are the receiver and the arguments.
    Invoke,
    /// A call of a function value. The operands are the function and the arguments.
    CallValue,
    /// One result of a call that has several. The operand is the call, and [`SummaryNode::number`] is the result's
    /// index.
    Result,
    /// A return statement. The operands are the results.
    Return,
    /// A store to a field, `x.f = v`. The operands are the struct and the value.
    StoreField,
    /// A store to an element or a send: `x[k] = v` or `x <- v`. The operands are the container, the value and any map
    /// key. [`SummaryNode::number`] is as for [`Self::Element`].
    StoreElement,
    /// Any other store. The operands are the variable and the value.
    Assign,
}

impl Op {
    pub fn is_call(self) -> bool {
        matches!(self, Self::Call | Self::Invoke | Self::CallValue)
    }
}

/// A coarse classification of a value's type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize_repr, Deserialize_repr)]
#[repr(u8)]
pub enum TypeClass {
    /// A number, a boolean, or no value.
    #[default]
    None,
    /// A string, a byte or a rune.
    Text,
    /// A pointer, interface, map or channel, through which a callee can write.
    Pointer,
    /// A struct.
    Value,
    /// A slice or an array.
    List,
    Function,
    /// `error`
    Error,
    /// `context.Context`
    Context,
    /// The tuple of results of a call that has several.
    Results,
    /// The type is unknown, because the summary was made without the type checker.
    Untyped,
}

/// A value or an effect in a [`SummaryBody`].
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct SummaryNode {
    pub op: Op,
    pub class: TypeClass,
    /// 0 if the node has no position in the file. A call has the same position as its [`Call`](super::Call) row.
    pub line: u32,
    pub column: u32,
    /// A constant's value, a parameter's name, or the id of the symbol that the node refers to. For a field or method
    /// that has no id, it is the bare name.
    pub text: SymbolRef,
    /// The named type `T`, if the node's type is `T`, `*T`, `[]T` or the like.
    pub ty: SymbolRef,
    /// An index whose meaning depends on `op`: see [`Op::Closure`], [`Op::Element`], [`Op::Result`] and
    /// [`Op::StoreElement`].
    pub number: u32,
    /// The index of the node's first operand in [`SummaryBody::operands`].
    pub first_operand: u32,
    pub operand_count: u32,
}

impl SummaryNode {
    pub fn pos(&self) -> Pos {
        Pos { line: self.line, column: self.column }
    }
}

/// The kind of code that a [`SummaryBody`] is made from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize_repr, Deserialize_repr)]
#[repr(u8)]
pub enum BodyKind {
    /// A function or method declaration.
    #[default]
    Declared,
    /// A function literal.
    Literal,
    /// The initialisers of the file's package-level variables and constants.
    Initializer,
}

/// The data-flow graph of one function.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SummaryBody {
    pub kind: BodyKind,
    /// The function's symbol id. It is empty unless `kind` is [`BodyKind::Declared`].
    pub function: SymbolRef,
    pub line: u32,
    pub column: u32,
    /// The number of [`Op::Parameter`] nodes, which includes the receiver's node.
    pub parameters: u32,
    pub nodes: Vec<SummaryNode>,
    /// The operands of all nodes, as indexes into `nodes`.
    pub operands: Vec<u32>,
}

impl SummaryBody {
    pub fn pos(&self) -> Pos {
        Pos { line: self.line, column: self.column }
    }

    /// Returns the operands of the node with index `node`, as indexes into [`Self::nodes`].
    pub fn operands_of(&self, node: u32) -> &[u32] {
        let node = &self.nodes[node as usize];
        &self.operands[node.first_operand as usize..][..node.operand_count as usize]
    }
}

/// The data-flow graphs of one file's functions.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct FileSummary {
    /// The string table that each [`SymbolRef`] points into. Index 0 is the empty string.
    pub strings: Vec<SymbolId>,
    pub bodies: Vec<SummaryBody>,
}

impl Index<SymbolRef> for FileSummary {
    type Output = SymbolId;

    fn index(&self, text: SymbolRef) -> &SymbolId {
        &self.strings[text.0 as usize]
    }
}

impl FileSummary {
    /// Reports whether every index in the summary is in range. Code that reads a summary assumes so.
    pub fn is_well_formed(&self) -> bool {
        let is_string = |text: SymbolRef| (text.0 as usize) < self.strings.len();
        self.bodies.iter().all(|body| {
            let is_valid_node = |node: &SummaryNode| {
                is_string(node.text)
                    && is_string(node.ty)
                    && node.first_operand as usize + node.operand_count as usize <= body.operands.len()
                    && (node.op != Op::Closure || (node.number as usize) < self.bodies.len())
            };
            is_string(body.function)
                && (body.parameters as usize) < body.nodes.len()
                && body.nodes.iter().all(is_valid_node)
                && body.operands.iter().all(|&operand| (operand as usize) < body.nodes.len())
        })
    }
}

/// A file's summary, and which tier made it: the type checker, or the parser alone.
#[derive(Default)]
pub struct SummaryWithTier {
    pub summary: FileSummary,
    /// The helper made the summary from SSA. Otherwise it was made from syntax alone.
    pub is_typed: bool,
}
