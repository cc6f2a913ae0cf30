//! The facts (the stored results of analysis) of one Go file: what it refers to and calls ([`FileUses`]).
//!
//! Facts come from one of two tiers: the type checker (go/types, in the Go helper process), or the syntax tier, which
//! resolves names by heuristics where a package does not type-check.
//!
//! The helper sends the rows of [`FileUses`] as JSON arrays and enums as numbers, so the order of fields and variants
//! is part of the protocol (go-helper/usesprotocol.go). Lines and columns count from 1, and columns are in bytes.

use std::ops::Index;

use serde::{Deserialize, Serialize};
use serde_repr::{Deserialize_repr, Serialize_repr};

use super::{MethodSet, Pos, ResolutionRule, Signature, SiteRef, SymbolId};

macro_rules! string_index {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub struct $name(pub u32);
    };
}

// Each of these types is an index into a file's string table (`FileUses::strings`), where index 0 is the empty string.
string_index! {
    /// The index of a [`SymbolId`] in a file's string table.
    SymbolRef
}

string_index! {
    /// The index of a function's [`Signature`] in a file's string table.
    SignatureRef
}

string_index! {
    /// The index of plain text in a file's string table, such as the value of a constant.
    StrId
}

impl SymbolRef {
    /// Reports whether this is the index of the empty string, which means "no symbol".
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl SignatureRef {
    /// Reports whether this is the index of the empty string, which means "no signature".
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

/// A reference to the method set of an interface: an index into [`FileUses::shapes`] plus one, or 0 for no interface.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct InterfaceRef(pub u32);

/// How a reference uses its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize_repr, Deserialize_repr)]
#[repr(u8)]
pub enum RefRole {
    /// `f()`
    Call,
    /// A function used as a value: `g(f)`.
    Value,
    /// A read of a variable, field or constant.
    Read,
    /// A write of a variable or field. [`Ref::write`] says which kind.
    Write,
    /// A use of a type that has no more specific role: `var x T`.
    Type,
    /// `T` in `struct{ T }` or `interface{ T }`.
    Embed,
    /// `T` or `F` in `T{F: x}`.
    Literal,
    /// A composite literal of the target type, whose type is elided (`[]T{{}}`) or is written as an alias.
    ImpliedLiteral,
    /// An embedded alias of the target type.
    ImpliedEmbed,
    /// The name of a function that returns the target type: `F` in `func F() T`.
    Returned,
    /// The value of the target field in an unkeyed struct literal: `x` in `T{x}`.
    PositionalField,
}

impl RefRole {
    /// Reports whether the source spells the target's name at the reference. This is unrelated to [`Self::Write`].
    pub fn is_spelled(self) -> bool {
        !matches!(self, Self::ImpliedLiteral | Self::ImpliedEmbed | Self::Returned | Self::PositionalField)
    }
}

/// How a reference to `x` modifies `x`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize_repr, Deserialize_repr)]
#[repr(u8)]
pub enum WriteKind {
    /// The reference is not a write.
    None,
    /// `x = y`
    Assign,
    /// `x++` or `x--`
    Increment,
    /// `x += y`
    Compound,
    /// `&x`
    Address,
    /// `x[i] = y`, `*x = y`, or `delete`, `clear` or `copy` on `x`.
    Element,
    /// `x.f = y`
    Field,
    /// A write through sync/atomic or a method of `sync.Map`.
    Atomic,
    /// `x.m()`, where `m` has a pointer receiver. It takes `&x` implicitly, and may or may not write.
    PointerMethod,
}

/// A reference to a symbol.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Ref {
    pub line: u32,
    pub column: u32,
    /// The symbol's id or, if `rule` is [`ResolutionRule::SyntaxName`], only the identifier.
    pub target: SymbolRef,
    pub role: RefRole,
    pub write: WriteKind,
    /// The helper does not send this field, so its rows are [`ResolutionRule::Static`].
    #[serde(default)]
    pub rule: ResolutionRule,
}

/// How a call finds its callee.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize_repr, Deserialize_repr)]
#[repr(u8)]
pub enum CallKind {
    /// A call of a declared function or of a concrete method.
    Static,
    /// A call of a method of an interface or of a type parameter.
    Interface,
    /// A call of a function value, such as a variable or field of function type.
    Value,
}

/// What the caller does with the results of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize_repr, Deserialize_repr)]
#[repr(u8)]
pub enum ResultUsage {
    /// The call is part of any other expression, such as `f() + 1`.
    Used,
    /// `f()`, `go f()`, `defer f()` or `_ = f()`
    Discarded,
    /// `x = f()`
    Assigned,
    /// `x, _ = f()`
    PartiallyIgnored,
    /// `return f()`
    Returned,
    /// `g(f())`
    Passed,
}

/// A call site. Its position is that of the callee's name, if the callee has a name.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Call {
    pub line: u32,
    pub column: u32,
    pub kind: CallKind,
    /// The callee, as in [`Ref::target`]. For [`CallKind::Value`] it is the signature instead (see
    /// [`FileUses::called_signature`]), or empty if the callee can only be a function literal of the enclosing
    /// declaration.
    pub target: SymbolRef,
    /// For an interface call, the method set of the receiver's static type.
    pub shape: InterfaceRef,
    /// The concrete method that an interface call is proved to reach, or empty.
    pub devirtualized: SymbolRef,
    pub usage: ResultUsage,
    /// The index of the call's first argument in [`FileUses::args`].
    pub first_arg: u32,
    pub arg_count: u32,
    /// For a dynamic call in a file that type-checks, its site in the file's flow graph.
    pub site: SiteRef,
    /// The helper does not send this field, so its rows are [`ResolutionRule::Static`].
    #[serde(default)]
    pub rule: ResolutionRule,
}

/// The kind of expression that an argument is, which says what [`Arg::value`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize_repr, Deserialize_repr)]
#[repr(u8)]
pub enum ArgKind {
    Other,
    /// A string or boolean constant. The value is the constant.
    Constant,
    /// A declared function. The value is its symbol id.
    Function,
    /// A parameter of an enclosing function. The value is its name.
    Parameter,
    /// A call with one result. The value is the callee's symbol id.
    Call,
    /// A numeric constant. The value is the constant.
    Number,
    /// A constant that is too long or is not UTF-8. The value is a prefix of it.
    LongConstant,
    /// `x` in the call of a method expression, `T.m(x)`.
    Receiver,
    /// `f()` in `g(f())`, where the several results of `f` are all the arguments.
    Results,
}

/// One argument of a call.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Arg {
    /// The argument's type, as `types.TypeString` prints it.
    pub ty: StrId,
    pub kind: ArgKind,
    /// Text whose meaning depends on `kind`.
    pub value: StrId,
}

/// A function literal.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Closure {
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
    /// Empty if the literal's value cannot escape the enclosing declaration.
    pub signature: SignatureRef,
    /// 1 if the declaration calls the literal through a variable that holds nothing else, and otherwise 0.
    pub called_locally: u8,
    /// 1 if the type checker saw the literal as an argument of a call, and otherwise 0.
    pub passed: u8,
}

impl Closure {
    /// Reports whether the code around the literal only makes it, and leaves any call of it to a dynamic call.
    pub fn is_only_made(&self) -> bool {
        !self.signature.is_empty() && self.called_locally == 0
    }

    pub fn end(&self) -> Pos {
        Pos { line: self.end_line, column: self.end_column }
    }
}

/// A function or method that is used as a value, as in `h := s.Serve`, and so may be the target of a dynamic call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AddressTaken {
    pub function: SymbolRef,
    /// The type of the value.
    pub signature: SignatureRef,
    /// For an interface's method, the method set of the receiver's static type.
    pub shape: InterfaceRef,
}

/// A concrete named type that is converted to an interface, as `T` is in `var w io.Writer = T{}`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct InterfaceConversion {
    pub line: u32,
    pub column: u32,
    pub ty: SymbolRef,
    /// Empty if the interface is unnamed, or if `ty` is only a part of the converted type, as `T` is of `[]T`.
    pub interface: SymbolRef,
}

/// A value that is passed to a function of another package, or stored in a field or variable of another package, as
/// `less` is in `sort.Slice(s, less)`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ExternalArg {
    pub line: u32,
    pub column: u32,
    /// The function, field or variable that receives the value.
    pub recipient: SymbolRef,
    /// The interface that the recipient declares for the value, if that interface has methods.
    pub shape: InterfaceRef,
    /// The site in the file's flow graph that says what the value may be.
    pub site: SiteRef,
    /// For an argument, the index of its call in [`FileUses::calls`] plus one, and otherwise 0.
    pub call: u32,
}

/// Two methods or fields that must keep the same name and type for the code to compile. For example,
/// `var w io.Writer = T{}` requires `io.Writer.Write` and provides `T.Write`.
///
/// Only the first such place in each declaration has a row.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Satisfaction {
    pub line: u32,
    pub column: u32,
    /// A method of the interface, or a field of the struct type that is converted to.
    pub required: SymbolRef,
    /// The method or field that matches `required`. It is empty if the match is made at run time, as in `x.(I)`, or if
    /// only one of two matching fields has a symbol id.
    pub provided: SymbolRef,
}

/// A type assertion `x.(T)`, or a case of a type switch, whose outcome depends on the names of the members of `T`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct TypeAssertion {
    pub line: u32,
    pub column: u32,
    /// The method set of `T`, if `T` is an interface.
    pub shape: InterfaceRef,
    /// The field names of the unnamed structs in `T`, separated by spaces.
    pub fields: StrId,
}

/// A function literal or function name that is the value of a field in a keyed struct literal, as `f` is in
/// `T{Run: f}`. The position is that of the function.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FuncFieldInit {
    pub line: u32,
    pub column: u32,
    pub field: SymbolRef,
}

impl FuncFieldInit {
    /// Returns the position one column before the function, which is in the enclosing code even if the function is a
    /// literal.
    pub fn enclosing_pos(&self) -> Pos {
        Pos { line: self.line, column: self.column.saturating_sub(1) }
    }
}

/// The kind of a [`ConcurrencySite`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize_repr, Deserialize_repr)]
#[repr(u8)]
pub enum ConcurrencyOp {
    /// `go f()`
    Go,
    /// `make(chan T)`
    MakeChannel,
    /// `c <- x`
    Send,
    /// `<-c`, or a `range` over a channel.
    Receive,
    /// `close(c)`
    Close,
    /// A `select` statement.
    Select,
    /// `panic(x)`
    Panic,
}

/// A `go` statement, a channel operation or a call of `panic`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ConcurrencySite {
    pub line: u32,
    pub column: u32,
    pub op: ConcurrencyOp,
    /// For a panic, its constant argument or format string.
    pub text: StrId,
}

/// Gives each row type a `pos` method, from its `line` and `column` fields.
macro_rules! impl_pos {
    ($($row:ty),*) => {$(
        impl $row {
            pub fn pos(&self) -> Pos {
                Pos { line: self.line, column: self.column }
            }
        }
    )*};
}
impl_pos!(
    Ref,
    Call,
    Closure,
    InterfaceConversion,
    ExternalArg,
    Satisfaction,
    TypeAssertion,
    FuncFieldInit,
    ConcurrencySite
);

/// What one file refers to, calls and assigns, as tables of rows.
///
/// A row does not say which declaration it is in. [`Outline::owner_at`](super::Outline::owner_at) finds that from the
/// row's position.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct FileUses {
    /// The string table: symbol ids, signatures and plain text. Index 0 is the empty string.
    pub strings: Vec<SymbolId>,
    /// The method sets of the interfaces that rows refer to by [`InterfaceRef`].
    pub shapes: Vec<MethodSet>,
    pub refs: Vec<Ref>,
    pub calls: Vec<Call>,
    /// The arguments of all calls. [`Self::args_of`] returns those of one call.
    pub args: Vec<Arg>,
    pub closures: Vec<Closure>,
    pub address_taken: Vec<AddressTaken>,
    pub conversions: Vec<InterfaceConversion>,
    pub external_args: Vec<ExternalArg>,
    pub satisfactions: Vec<Satisfaction>,
    pub assertions: Vec<TypeAssertion>,
    pub func_field_inits: Vec<FuncFieldInit>,
    /// The `go` statements, channel operations and calls of `panic`.
    pub operations: Vec<ConcurrencySite>,
}

impl Index<SymbolRef> for FileUses {
    type Output = SymbolId;

    fn index(&self, text: SymbolRef) -> &SymbolId {
        &self.strings[text.0 as usize]
    }
}

impl Index<StrId> for FileUses {
    type Output = str;

    fn index(&self, text: StrId) -> &str {
        &self.strings[text.0 as usize]
    }
}

impl FileUses {
    pub fn signature(&self, signature: SignatureRef) -> Signature<'_> {
        Signature::new(&self.strings[signature.0 as usize])
    }

    /// Returns the signature of the function value that `call` calls. Returns `None` for any other kind of call, and if
    /// the callee can only be a function literal of the enclosing declaration.
    pub fn called_signature(&self, call: &Call) -> Option<Signature<'_>> {
        if call.kind != CallKind::Value || call.target.is_empty() {
            return None;
        }
        Some(self.signature(SignatureRef(call.target.0)))
    }

    /// Returns the index of `text` in the string table, by linear search.
    pub fn find_string(&self, text: &str) -> Option<SymbolRef> {
        self.strings.iter().position(|other| **other == *text).map(|index| SymbolRef(index as u32))
    }

    /// Returns the method set that `number` refers to, or `None` for number 0.
    pub fn shape(&self, number: InterfaceRef) -> Option<&MethodSet> {
        self.shapes.get((number.0 as usize).checked_sub(1)?)
    }

    /// Returns the call whose callee's name is at `pos`.
    pub fn call_at(&self, pos: Pos) -> Option<&Call> {
        self.calls.iter().find(|call| call.pos() == pos)
    }

    pub fn args_of(&self, call: &Call) -> &[Arg] {
        let first = call.first_arg as usize;
        self.args.get(first..first + call.arg_count as usize).unwrap_or_default()
    }

    /// Reports whether every index into `strings` is in range. Code that reads the rows assumes so.
    pub fn is_well_formed(&self) -> bool {
        let is_string = |index: u32| (index as usize) < self.strings.len();
        self.refs.iter().all(|row| is_string(row.target.0))
            && self.calls.iter().all(|row| is_string(row.target.0) && is_string(row.devirtualized.0))
            && self.args.iter().all(|row| is_string(row.ty.0) && is_string(row.value.0))
            && self.closures.iter().all(|row| is_string(row.signature.0))
            && self.address_taken.iter().all(|row| is_string(row.function.0) && is_string(row.signature.0))
            && self.conversions.iter().all(|row| is_string(row.ty.0) && is_string(row.interface.0))
            && self.external_args.iter().all(|row| is_string(row.recipient.0))
            && self.satisfactions.iter().all(|row| is_string(row.required.0) && is_string(row.provided.0))
            && self.assertions.iter().all(|row| is_string(row.fields.0))
            && self.operations.iter().all(|row| is_string(row.text.0))
            && self.func_field_inits.iter().all(|row| is_string(row.field.0))
    }
}
