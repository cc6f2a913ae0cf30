//! The package-level names of the repository, read when first asked for.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use tree_sitter::Node;

use super::lower::{Ids, Lower};
use super::ty::{FileRef, Interface, Method, Name, Signature, Ty, TypeDef};
use crate::model::{Alias, Outline, PackageId, SymbolId, base_name};
use crate::syntax::outline::of_parsed;
use crate::syntax::parse::{Depth, Parsed, Walk, parse, specs};
use crate::syntax::source::Source;

const BASIC: &str = "bool string int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 uintptr float32 float64 complex64 complex128";
/// Chains of aliases, definitions and initialisers are followed this far, which ends cycles.
const FUEL: usize = 32;

/// A package of the repository, or a dependency, which has no files.
#[derive(Debug, Default)]
pub struct PackageInput {
    pub id: PackageId,
    pub name: String,
    pub files: Vec<String>,
    pub aliases: Vec<Alias>,
    /// From an import path to an index among the packages.
    pub imports: FxHashMap<String, usize>,
}

#[derive(Clone)]
pub enum Object {
    Type(Arc<TypeDef>),
    Function(SymbolId, Ty),
    Value(SymbolId, Ty),
    /// Anything in a dependency.
    Foreign(SymbolId),
}

#[derive(Default)]
struct Scope {
    objects: FxHashMap<String, Object>,
    methods: FxHashMap<SymbolId, Vec<Method>>,
    /// For each file, the name that it gives each imported package.
    imports: Vec<Vec<(String, usize)>>,
}

pub struct Universe<'a> {
    packages: &'a [PackageInput],
    read: &'a (dyn Fn(&str) -> Option<Vec<u8>> + Sync),
    scopes: Vec<OnceLock<Scope>>,
    error: Arc<TypeDef>,
}

impl<'a> Universe<'a> {
    pub fn new(packages: &'a [PackageInput], read: &'a (dyn Fn(&str) -> Option<Vec<u8>> + Sync)) -> Self {
        let ty = Ty::Func(Arc::new(Signature { results: vec![Ty::Basic("string")], ..Signature::default() }));
        let method = Method { id: "builtin::(error).Error".into(), pointer: false, params: Vec::new(), ty };
        let ty = Ty::Interface(Arc::new(Interface { methods: vec![method], embedded: Vec::new() }));
        let error =
            Arc::new(TypeDef { id: "builtin::error".into(), package: None, params: Vec::new(), alias: false, ty });
        Self { packages, read, scopes: packages.iter().map(|_| OnceLock::new()).collect(), error }
    }

    pub(super) fn package_id(&self, package: usize) -> &PackageId {
        &self.packages[package].id
    }

    fn outline(&self, at: FileRef, source: &Source, parsed: &Parsed) -> (Outline, Ids) {
        let package = &self.packages[at.package];
        let mut outline = of_parsed(base_name(&package.files[at.file]), source, parsed).outline;
        outline.resolve_receivers(&package.aliases);
        let ids = outline.decls.iter().map(|decl| (decl.pos, SymbolId::new(&package.id, &decl.name))).collect();
        (outline, ids)
    }

    pub(super) fn ids(&self, at: FileRef, source: &Source, parsed: &Parsed) -> Ids {
        self.outline(at, source, parsed).1
    }

    fn scope(&self, package: usize) -> &Scope {
        self.scopes[package].get_or_init(|| {
            let input = &self.packages[package];
            let mut scope = Scope::default();
            for (file, path) in input.files.iter().enumerate() {
                let (at, text) = (FileRef { package, file }, (self.read)(path).unwrap_or_default());
                let source = Source::new(&text);
                let parsed = parse(&source, Depth::Declarations);
                let (outline, ids) = self.outline(at, &source, &parsed);
                let named = outline.imports.into_iter().filter_map(|import| {
                    let imported = *input.imports.get(&import.path)?;
                    Some((import.alias.unwrap_or_else(|| self.packages[imported].name.clone()), imported))
                });
                scope.imports.push(named.collect());
                for piece in &parsed.pieces {
                    piece
                        .root()
                        .parts()
                        .into_iter()
                        .for_each(|node| scope.declare(&mut Lower::new(piece, at, &ids), node));
                }
            }
            scope
        })
    }

    fn imports_named(&self, at: FileRef, name: &str) -> impl Iterator<Item = usize> {
        self.scope(at.package).imports[at.file]
            .iter()
            .filter(move |(other, _)| other == name)
            .map(|&(_, package)| package)
    }

    pub(super) fn import(&self, at: FileRef, name: &str) -> Option<usize> {
        self.imports_named(at, name).next()
    }

    /// `package.name`.
    pub(super) fn member(&self, package: usize, name: &str) -> Object {
        let declared = self.scope(package).objects.get(name).cloned();
        declared.unwrap_or_else(|| Object::Foreign(SymbolId::new(&self.packages[package].id, name)))
    }

    /// An unqualified name, and whether it is of the file's own package.
    pub(super) fn lookup(&self, at: FileRef, name: &str) -> Option<(Object, bool)> {
        if let Some(object) = self.scope(at.package).objects.get(name) {
            return Some((object.clone(), true));
        }
        let dotted = self
            .imports_named(at, ".")
            .filter(|_| crate::model::is_exported(name))
            .find_map(|package| self.scope(package).objects.get(name));
        dotted
            .cloned()
            .or_else(|| (name == "error").then(|| Object::Type(self.error.clone())))
            .map(|object| (object, false))
    }

    pub(super) fn predeclared(name: &str) -> Option<Ty> {
        match name {
            "any" | "comparable" => Some(Ty::Interface(Arc::default())),
            "byte" => Some(Ty::Basic("uint8")),
            "rune" => Some(Ty::Basic("int32")),
            _ => BASIC.split(' ').find(|basic| *basic == name).map(Ty::Basic),
        }
    }

    fn object(&self, name: &Name) -> Option<Object> {
        match &name.qualifier {
            Some(qualifier) => Some(self.member(self.import(name.at, qualifier)?, &name.name)),
            None => self.lookup(name.at, &name.name).map(|(object, _)| object),
        }
    }

    pub(super) fn methods(&self, def: &TypeDef) -> &[Method] {
        def.package.and_then(|package| self.scope(package).methods.get(&def.id)).map_or(&[], Vec::as_slice)
    }

    /// Looks up the name at the top of a type, and follows aliases.
    pub(super) fn resolve(&self, ty: &Ty) -> Ty {
        self.follow(ty, false, FUEL)
    }

    pub(super) fn underlying(&self, ty: &Ty) -> Ty {
        self.follow(ty, true, FUEL)
    }

    fn follow(&self, ty: &Ty, definitions: bool, fuel: usize) -> Ty {
        let next = match ty {
            _ if fuel == 0 => return Ty::Unknown,
            Ty::Name(name, args) => match self.object(name) {
                Some(Object::Type(def)) => Ty::Defined(def, args.clone()),
                None if name.qualifier.is_none() => Self::predeclared(&name.name).unwrap_or_default(),
                _ => Ty::Unknown,
            },
            Ty::Of(name, result) => match (self.object(name), result) {
                (Some(Object::Type(def)), Some(0)) => Ty::Defined(def, Vec::new()),
                (Some(Object::Function(_, ty) | Object::Value(_, ty)), None) => ty,
                (Some(Object::Function(_, ty) | Object::Value(_, ty)), Some(result)) => {
                    match self.follow(&ty, true, fuel / 2) {
                        Ty::Func(signature) => signature.results.get(*result).cloned().unwrap_or_default(),
                        _ => Ty::Unknown,
                    }
                }
                _ => Ty::Unknown,
            },
            Ty::Defined(def, args) if def.alias || definitions => def.ty.substitute(&def.params, args),
            Ty::Param(_, constraint) if definitions => Ty::clone(constraint),
            _ => return ty.clone(),
        };
        self.follow(&next, definitions, fuel - 1)
    }

    /// The definition of `T` or `*T`.
    pub(super) fn definition(&self, ty: &Ty) -> Option<Arc<TypeDef>> {
        match self.resolve(ty) {
            Ty::Pointer(element) => match self.resolve(&element) {
                Ty::Defined(def, _) => Some(def),
                _ => None,
            },
            Ty::Defined(def, _) => Some(def),
            _ => None,
        }
    }
}

impl Scope {
    fn declare(&mut self, lower: &mut Lower, node: Node) {
        let mut add = |lower: &Lower, name: Node, object| {
            self.objects.entry(lower.piece.text(name).to_owned()).or_insert(object);
        };
        match node.kind() {
            "function_declaration" | "method_declaration" => {
                let Some((name, id)) = node.field("name").and_then(|name| Some((name, lower.id(name)?))) else {
                    return;
                };
                let (params, ty) = (lower.bind_type_parameters(node), lower.signature(node));
                match id.receiver() {
                    Some(receiver) => {
                        let pointer = id.name().starts_with("(*");
                        self.methods.entry(receiver).or_default().push(Method { id, pointer, params, ty });
                    }
                    None if !id.name().contains('@') => add(lower, name, Object::Function(id, ty)),
                    None => {}
                }
            }
            "type_declaration" => {
                for spec in specs(node) {
                    if let (Some(def), Some(name)) = (lower.type_def(spec, Some(lower.at.package)), spec.field("name"))
                    {
                        add(lower, name, Object::Type(def));
                    }
                }
            }
            "var_declaration" | "const_declaration" => {
                // A constant with no expression repeats the one before.
                let mut typed = None;
                for spec in specs(node) {
                    typed = if spec.field("type").or(spec.field("value")).is_some() { Some(spec) } else { typed };
                    let values = typed.map(|spec| spec.list("value")).unwrap_or_default();
                    for (at, name) in spec.fields("name").into_iter().enumerate() {
                        let ty = match (typed.and_then(|spec| spec.field("type")), values.get(at), values.first()) {
                            (None, Some(&value), _) => lower.initialiser(value, 0),
                            (None, None, Some(&call)) => lower.initialiser(call, at),
                            (ty, ..) => lower.optional(ty),
                        };
                        if let Some(id) = lower.id(name).filter(|id| id.identifier() != "_") {
                            add(lower, name, Object::Value(id, ty));
                        }
                    }
                }
            }
            _ => {}
        }
    }
}
