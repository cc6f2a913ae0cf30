//! Computes the fields, methods and method set of a type without the type checker, including the members (fields and
//! methods) promoted from embedded fields.
//!
//! The search is breadth-first by embedding depth, following the rule for selectors in the Go specification.
//!
//! A type tree is a type spelled as `head(child,child)`, so that identical types have equal text.

use super::scope::Universe;
use super::ty::Ty;
use crate::model::type_tree::{escape_head, node};
use crate::model::{self, MethodSet, SymbolId, is_exported};

/// The recursion limit for embedded interfaces, and for the nesting of a type tree.
const MAX_NESTING: usize = 16;
/// The search for members goes no deeper once it has visited this many declared types.
const MAX_VISITED_TYPES: usize = 1000;

/// Whether a member is a field, a concrete method or an interface method.
pub enum MemberKind {
    Field,
    Method {
        /// Whether the method is in the method set of `*T` but not of `T`.
        pointer_only: bool,
    },
    /// An interface method, with the whole interface that it is selected on, which may embed the interface that
    /// declares it.
    Abstract(Ty),
}

/// A field or method that can be selected on a type.
pub struct Member {
    /// The member's name, prefixed with its package's path if it is unexported and has an id.
    pub name: String,
    /// `None` for a field of an unnamed struct that has no symbol of its own.
    pub id: Option<SymbolId>,
    pub kind: MemberKind,
    pub ty: Ty,
}

/// The result of a search for members.
#[derive(Default)]
pub struct Members {
    pub found: Vec<Member>,
    /// Whether the type, or a type that it embeds, is unknown, so that it may have more members.
    pub is_incomplete: bool,
}

/// Returns the name by which members are compared. An unexported name is prefixed with its package's path, because it
/// differs from the same name in another package.
fn member_key(id: &SymbolId) -> String {
    let name = id.identifier();
    if is_exported(name) { name.to_owned() } else { format!("{}.{name}", escape_head(id.package())) }
}

impl Universe<'_> {
    /// Returns the members of a type that are called `wanted`, or all its members for `None`. Of several members with
    /// one name, the least deeply embedded wins. Two at the same depth are ambiguous, so neither is returned.
    pub(super) fn members(&self, ty: &Ty, wanted: Option<&str>) -> Members {
        let mut members = Members::default();
        // The types at the current depth, each with whether it was reached through a pointer.
        let mut level = vec![(ty.clone(), false)];
        let mut visited = Vec::new();
        // The names found at shallower depths, which hide deeper members.
        let mut shallower_names = Vec::new();
        let is_wanted = |name: &str| wanted.is_none_or(|wanted| name == wanted);
        while !level.is_empty() && (wanted.is_none() || shallower_names.is_empty()) && visited.len() < MAX_VISITED_TYPES
        {
            let (mut found, mut next_level, visited_above) = (Vec::new(), Vec::new(), visited.len());
            for (ty, indirect) in level {
                let (ty, indirect) = match self.resolve(&ty) {
                    Ty::Pointer(element) => (self.resolve(&element), true),
                    ty => (ty, indirect),
                };
                if let Ty::Defined(def, args) = &ty {
                    if visited[..visited_above].contains(&def.id) {
                        continue;
                    }
                    visited.push(def.id.clone());
                    for method in self.methods(def).iter().filter(|method| is_wanted(method.id.identifier())) {
                        let kind = MemberKind::Method { pointer_only: method.has_pointer_receiver && !indirect };
                        let ty = method.ty.substitute(&method.type_params, args);
                        found.push(Member { name: member_key(&method.id), id: Some(method.id.clone()), kind, ty });
                    }
                }
                let underlying = match self.underlying(&ty) {
                    Ty::Pointer(element) => self.underlying(&element),
                    underlying => underlying,
                };
                match underlying {
                    Ty::Struct(fields) => {
                        for field in fields.iter().filter(|field| is_wanted(&field.name)) {
                            let name = field.id.as_ref().map_or_else(|| field.name.clone(), member_key);
                            found.push(Member {
                                name,
                                id: field.id.clone(),
                                kind: MemberKind::Field,
                                ty: field.ty.clone(),
                            });
                        }
                        next_level.extend(
                            fields.iter().filter(|field| field.embedded).map(|field| (field.ty.clone(), indirect)),
                        );
                    }
                    Ty::Interface(_) => {
                        let mut of_interface = Members::default();
                        self.interface_methods(&ty, &ty, wanted, &mut of_interface, 0);
                        members.is_incomplete |= of_interface.is_incomplete;
                        found.extend(of_interface.found);
                    }
                    Ty::Unknown => members.is_incomplete = true,
                    _ => {}
                }
            }
            let names: Vec<_> = found.iter().map(|member| member.name.clone()).collect();
            let is_unique = |member: &Member| names.iter().filter(|name| **name == member.name).count() == 1;
            members.found.extend(
                found.into_iter().filter(|member| is_unique(member) && !shallower_names.contains(&member.name)),
            );
            shallower_names.extend(names);
            level = next_level;
        }
        members
    }

    /// Adds to `into` the methods of `part` and of the interfaces that it embeds. `part` is the interface `whole`, or
    /// an interface embedded in it.
    fn interface_methods(&self, whole: &Ty, part: &Ty, wanted: Option<&str>, into: &mut Members, depth: usize) {
        match self.underlying(part) {
            Ty::Interface(interface) if depth < MAX_NESTING => {
                for method in
                    interface.methods.iter().filter(|method| wanted.is_none_or(|name| method.id.identifier() == name))
                {
                    let name = member_key(&method.id);
                    if !into.found.iter().any(|member| member.name == name) {
                        let kind = MemberKind::Abstract(whole.clone());
                        into.found.push(Member { name, id: Some(method.id.clone()), kind, ty: method.ty.clone() });
                    }
                }
                for embedded in &interface.embedded {
                    self.interface_methods(whole, embedded, wanted, into, depth + 1);
                }
            }
            Ty::Unknown => into.is_incomplete = true,
            _ => {}
        }
    }

    /// Returns the method set of a type, with the methods that need a pointer receiver marked. The set is flagged as
    /// not proved by the type checker.
    pub(super) fn method_set(&self, ty: &Ty) -> MethodSet {
        let members = self.members(ty, None);
        let method = |member: Member| {
            let (pointer_only, r#abstract) = match member.kind {
                MemberKind::Field => return None,
                MemberKind::Method { pointer_only } => (pointer_only, false),
                MemberKind::Abstract(_) => (false, true),
            };
            Some(model::Method {
                key: member.name,
                signature: self.type_tree(&member.ty),
                declared: member.id?,
                pointer_only,
                r#abstract,
                embedded: SymbolId::default(),
            })
        };
        let mut methods: Vec<_> = members.found.into_iter().filter_map(method).collect();
        methods.sort_by(|a, b| a.key.cmp(&b.key));
        let def = self.definition(ty);
        let interface = matches!(self.underlying(ty), Ty::Interface(_));
        MethodSet {
            generic: def.as_ref().is_some_and(|def| !def.type_params.is_empty()),
            id: def.map(|def| def.id.clone()).unwrap_or_default(),
            interface,
            open: members.is_incomplete,
            unproved: true,
            comparable: !interface,
            underlying: "?".to_owned(),
            methods,
            ..MethodSet::default()
        }
    }

    /// Returns the type tree that the type checker (go-helper) would write for `ty`, with `?` for each part that
    /// syntax cannot determine.
    pub(super) fn type_tree(&self, ty: &Ty) -> String {
        self.type_tree_at_depth(ty, 0)
    }

    fn type_tree_at_depth(&self, ty: &Ty, depth: usize) -> String {
        let trees = |types: &[&Ty]| types.iter().map(|ty| self.type_tree_at_depth(ty, depth + 1)).collect::<Vec<_>>();
        let trees_of_list = |types: &[Ty]| trees(&types.iter().collect::<Vec<_>>());
        match self.resolve(ty) {
            _ if depth > MAX_NESTING => "?".to_owned(),
            Ty::Basic(name) => name.to_owned(),
            Ty::Defined(def, args) if args.len() == def.type_params.len() => {
                node(&escape_head(&def.id), &trees_of_list(&args))
            }
            Ty::Param(name, _) => format!("${name}"),
            Ty::Pointer(element) => node("*", &trees(&[&element])),
            Ty::Slice(element) => node("[]", &trees(&[&element])),
            Ty::Array(element) => node("array", &trees(&[&Ty::Unknown, &element])),
            Ty::Map(key, value) => node("map", &trees(&[&key, &value])),
            Ty::Chan(direction, element) => node(direction, &trees(&[&element])),
            Ty::Func(signature) => {
                let parameters =
                    node(if signature.variadic { "in..." } else { "in" }, &trees_of_list(&signature.params));
                node("func", &[parameters, node("out", &trees_of_list(&signature.results))])
            }
            Ty::Struct(fields) if fields.is_empty() => "struct".to_owned(),
            Ty::Interface(interface) if interface.methods.is_empty() && interface.embedded.is_empty() => {
                "interface".to_owned()
            }
            _ => "?".to_owned(),
        }
    }
}
