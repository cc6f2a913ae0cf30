//! The state of a walk over one file, and what an expression evaluates to.

use rustc_hash::FxHashMap;
use tree_sitter::Node;

use super::lower::Lower;
use super::scope::Universe;
use super::ty::Ty;
use crate::model::{Does, MethodSet, Operation, Pos, Ref, Role, Rule, ShapeNumber, Taken, Text, Types, Uses, Write};
use crate::syntax::MAX_DEPTH;
use crate::syntax::parse::Walk;

#[derive(Default)]
pub struct Output {
    pub uses: Uses,
    pub types: Types,
    texts: FxHashMap<String, Text>,
    /// What is taken if the reference at that index turns out not to be called.
    pub functions: Vec<(usize, Taken)>,
}

impl Output {
    pub fn text(&mut self, text: &str) -> Text {
        if self.uses.strings.is_empty() {
            self.uses.strings.push("".into());
            self.texts.insert(String::new(), Text(0));
        }
        if let Some(&known) = self.texts.get(text) {
            return known;
        }
        let index = Text(self.uses.strings.len() as u32);
        self.uses.strings.push(text.into());
        self.texts.insert(text.to_owned(), index);
        index
    }

    pub fn shape(&mut self, set: MethodSet) -> ShapeNumber {
        let known = self.uses.shapes.iter().position(|other| *other == set);
        let index = known.unwrap_or_else(|| {
            self.uses.shapes.push(set);
            self.uses.shapes.len() - 1
        });
        ShapeNumber(index as u32 + 1)
    }

    pub fn reference(&mut self, pos: Pos, target: &str, role: Role, rule: Rule) -> usize {
        let target = self.text(target);
        self.uses.refs.push(Ref { line: pos.line, column: pos.column, target, role, write: Write::None, rule });
        self.uses.refs.len() - 1
    }

    pub fn finish(mut self) -> (Uses, Types) {
        self.text("");
        for (reference, taken) in self.functions {
            if self.uses.refs[reference].role == Role::Value && !self.uses.taken.contains(&taken) {
                self.uses.taken.push(taken);
            }
        }
        (self.uses, self.types)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Class {
    #[default]
    Value,
    Type,
    /// A declared function or method, with the interface that it is selected on.
    Function(ShapeNumber),
    /// A dependency's symbol, or a member known by name alone.
    Unsure,
    Package(usize),
    /// A builtin function, or anything of C's.
    Builtin,
    /// A function literal.
    Literal,
}

#[derive(Clone, Default)]
pub struct Operand {
    pub class: Class,
    pub ty: Ty,
    /// Of the identifier that it ends with.
    pub name: Option<Pos>,
    /// The reference made by that identifier.
    pub reference: Option<usize>,
    /// The references to the variables and fields that it is part of.
    pub containers: Vec<(usize, Write)>,
}

impl Operand {
    pub fn value(ty: Ty) -> Self {
        Self { ty, ..Self::default() }
    }

    pub fn of_type(ty: Ty) -> Self {
        Self { class: Class::Type, ty, ..Self::default() }
    }

    /// The containers of a field or element of it.
    pub fn into_containers(self, part: Write) -> Vec<(usize, Write)> {
        self.containers.into_iter().chain(self.reference.map(|reference| (reference, part))).collect()
    }
}

pub struct Walker<'a> {
    pub universe: &'a Universe<'a>,
    pub lower: Lower<'a>,
    pub out: &'a mut Output,
    depth: usize,
}

impl<'a> Walker<'a> {
    pub fn new(universe: &'a Universe<'a>, lower: Lower<'a>, out: &'a mut Output) -> Self {
        Self { universe, lower, out, depth: 0 }
    }

    pub fn file(&mut self) {
        for node in self.lower.piece.root().parts() {
            self.top_level(node);
        }
    }

    pub fn text(&self, node: Node) -> &'a str {
        self.lower.piece.text(node)
    }

    pub fn pos(&self, node: Node) -> Pos {
        self.lower.piece.pos(node)
    }

    /// Runs `walk` one level deeper, unless that is too deep.
    pub fn nested<T: Default>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth > MAX_DEPTH {
            return T::default();
        }
        self.depth += 1;
        let result = walk(self);
        self.depth -= 1;
        result
    }

    /// Runs `walk` in a scope of its own.
    pub fn scoped<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.lower.locals.len();
        let result = walk(self);
        self.lower.locals.truncate(outer);
        result
    }

    pub fn operate(&mut self, node: Node, does: Does) {
        let Pos { line, column } = self.pos(node);
        self.out.uses.operations.push(Operation { line, column, does, text: Text(0) });
    }

    pub fn set_role(&mut self, operand: &Operand, role: Role) {
        if let Some(reference) = operand.reference {
            self.out.uses.refs[reference].role = role;
        }
    }

    pub fn write(&mut self, operand: &Operand, how: Write) {
        let whole = operand.reference.map(|reference| (reference, how));
        let parts = operand
            .containers
            .iter()
            .map(|&(reference, part)| (reference, if how == Write::Address { how } else { part }));
        for (reference, write) in parts.chain(whole) {
            let row = &mut self.out.uses.refs[reference];
            if row.role == Role::Read {
                (row.role, row.write) = (Role::Write, write);
            }
        }
    }
}
