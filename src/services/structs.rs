//! Finds the struct types that are passed to a library which reads them by reflection, and their fields and tags.

use super::Service;
use super::service::BackwardSolver;
use crate::dataflow::backward::{Derivation, FrameNode, SearchOptions};
use crate::dataflow::program::NodeId;
use crate::graph::Symbol;
use crate::model::{DeclKind, FileId, Op, Pos, Posting, Ref, RefRole, SymbolId};

/// Returns the value of one key of a struct tag, as `reflect.StructTag.Lookup` does, but without unescaping it.
pub fn tag_value<'t>(tag: &'t str, wanted: &str) -> Option<&'t str> {
    let mut rest = tag;
    loop {
        let (key, quoted) = rest.split_once(":\"")?;
        let mut quotes = quoted.match_indices('"').map(|(index, _)| index);
        let end = quotes.find(|&index| !quoted[..index].ends_with('\\'))?;
        if key.trim() == wanted {
            return Some(&quoted[..end]);
        }
        rest = &quoted[end + 1..];
    }
}

/// Returns the repository's struct types that a value is, points to or lists, even if it is passed as `any`.
pub fn structs_in(solver: &mut BackwardSolver, value: FrameNode, start: Derivation) -> Vec<(SymbolId, Derivation)> {
    let (service, options) = (solver.libraries, SearchOptions { passes_concrete_types: false, ..SearchOptions::FULL });
    if service.is_struct(service.ty(value.node)) {
        return vec![(service.ty(value.node).clone(), start)];
    }
    let mut found = Vec::new();
    for element in solver.list_elements(value, start.clone(), options).into_iter().flat_map(|(list, _)| list) {
        for origin in solver.origins(element, start.clone(), options) {
            let node = origin.value.node;
            if service.is_struct(service.ty(node)) {
                found.push((service.ty(node).clone(), origin.derivation));
            } else if service.op(node) == Op::Variable && service.ty(node).is_empty() {
                // The fields of `var config struct{…}` are declared under the variable.
                let variable = service.symbol(service.text(node));
                if !service.fields_of(&variable).is_empty() {
                    found.push((variable.id, origin.derivation));
                }
            }
        }
    }
    found
}

impl<'g> Service<'g> {
    /// Reports whether a type is a struct that the repository declares.
    pub(super) fn is_struct(&self, ty: &SymbolId) -> bool {
        self.is_in_repo(ty) && self.symbol(ty).kind == DeclKind::Struct
    }

    /// Returns the fields of a struct type, or of a field or a variable whose type is an unnamed struct.
    pub(super) fn fields_of(&self, owner: &Symbol) -> Vec<Symbol<'g>> {
        let Some((file, decl)) = owner.file.zip(owner.decl) else { return Vec::new() };
        let Some(outline) = self.ok_or_record(self.graph.outline(file)) else { return Vec::new() };
        let fields = outline.decls.iter().filter(|field| {
            field.kind == DeclKind::Field && field.name.rsplit_once('.').is_some_and(|(name, _)| name == decl.name)
        });
        fields.map(|field| Symbol::declared(self.graph, file, field)).collect()
    }

    /// Returns the symbol whose [`Self::fields_of`] are those of a field's type, if that type is `T`, `*T`, `[]T` or
    /// the like for a struct `T` of the repository.
    pub(super) fn struct_of_field(&self, field: &Symbol<'g>) -> Option<Symbol<'g>> {
        let (file, decl) = field.file.zip(field.decl)?;
        let element = decl.signature.trim_start_matches(['*', '[', ']']);
        if ["map[", "func(", "chan ", "<-"].iter().any(|start| element.starts_with(start)) {
            return None;
        }
        if !self.fields_of(field).is_empty() {
            return Some(field.clone());
        }
        let name = element.split('[').next()?.rsplit('.').next()?;
        let uses = self.ok_or_record(self.graph.uses(file))?;
        let mut on_lines = uses.refs.iter().filter(|row| (decl.first_line..=decl.last_line).contains(&row.line));
        let ty = on_lines.find(|row| row.role != RefRole::ImpliedEmbed && uses[row.target].identifier() == name)?;
        self.struct_named(&uses[ty.target])
    }

    /// Returns the struct of the repository that a type or an alias denotes.
    fn struct_named(&self, id: &SymbolId) -> Option<Symbol<'g>> {
        let ty = self.ok_or_record(self.symbol(id).unaliased(self.graph))?;
        if self.is_struct(&ty.id) { Some(ty) } else { None }
    }

    /// Returns the struct `T` of a call `f[T](…)`. Summaries have no type arguments, so this takes the reference that
    /// follows the function's name.
    pub(super) fn type_argument(&self, call: NodeId) -> Option<Symbol<'g>> {
        let (pos, uses) = (self.node(call).pos(), self.ok_or_record(self.graph.uses(call.body.file))?);
        let later = uses.refs.iter().filter(|row| row.line == pos.line && row.column > pos.column);
        let next = later.min_by_key(|row| row.column)?;

        self.struct_named(&uses[next.target])
    }

    /// Returns the references outside tests that set a field of a dependency's struct.
    pub(super) fn settings_of_field(&self, field: &SymbolId) -> Vec<(FileId, &'g Ref)> {
        let mut found = Vec::new();
        for file in self.lookup([Posting::Refers(field)]).into_iter().filter(|&file| !self.graph.file(file).test) {
            let Some(uses) = self.ok_or_record(self.graph.uses(file)) else { continue };
            let rows = uses.refs.iter().filter(|row| row.role != RefRole::Read && uses[row.target] == *field);
            found.extend(rows.map(|row| (file, row)));
        }
        found
    }

    /// Returns the value in `Field: true` or `x.Field = false`, given the position of the field's name. Returns `None`
    /// for any other expression. Summaries have no booleans, so this reads the source.
    pub(super) fn boolean_set_at(&self, file: FileId, pos: Pos) -> Option<bool> {
        let source = (self.read_source)(file)?;
        let line = source.split(|&byte| byte == b'\n').nth(pos.line.checked_sub(1)? as usize)?;
        let rest = std::str::from_utf8(line.get(pos.column.checked_sub(1)? as usize..)?).ok()?;
        let (_, value) = rest.split_once([':', '='])?;
        value.split([',', '}', '/', ';']).next()?.trim().parse().ok()
    }
}
