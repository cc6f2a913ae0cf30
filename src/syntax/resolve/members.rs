//! Fields, methods and method sets, with promotion.

use super::scope::Universe;
use super::ty::Ty;
use crate::model::type_tree::{head, node};
use crate::model::{self, MethodSet, SymbolId, is_exported};

const MAX_EMBEDDING: usize = 16;

pub enum MemberKind {
    Field,
    Method {
        pointer_only: bool,
    },
    /// With the whole interface that it is selected on.
    Abstract(Ty),
}

pub struct Member {
    pub name: String,
    /// A field of an unnamed struct may have none.
    pub id: Option<SymbolId>,
    pub kind: MemberKind,
    pub ty: Ty,
}

#[derive(Default)]
pub struct Members {
    pub found: Vec<Member>,
    /// Part of the type is not known.
    pub open: bool,
}

fn key(id: &SymbolId) -> String {
    let name = id.identifier();
    if is_exported(name) { name.to_owned() } else { format!("{}.{name}", head(id.package())) }
}

impl Universe<'_> {
    /// The members of a type that are called `wanted`, or all of them. The
    /// shallowest of a name wins, and two at one depth hide each other.
    pub(super) fn members(&self, ty: &Ty, wanted: Option<&str>) -> Members {
        let mut members = Members::default();
        let (mut level, mut seen, mut hidden) = (vec![(ty.clone(), false)], Vec::new(), Vec::new());
        while !level.is_empty() && (wanted.is_none() || hidden.is_empty()) && seen.len() < 1000 {
            let (mut found, mut below, above) = (Vec::new(), Vec::new(), seen.len());
            for (ty, indirect) in level {
                let (ty, indirect) = match self.resolve(&ty) {
                    Ty::Pointer(element) => (self.resolve(&element), true),
                    ty => (ty, indirect),
                };
                if let Ty::Defined(def, args) = &ty {
                    if seen[..above].contains(&def.id) {
                        continue;
                    }
                    seen.push(def.id.clone());
                    for method in self
                        .methods(def)
                        .iter()
                        .filter(|method| wanted.is_none_or(|name| method.id.identifier() == name))
                    {
                        let kind = MemberKind::Method { pointer_only: method.pointer && !indirect };
                        let ty = method.ty.substitute(&method.params, args);
                        found.push(Member { name: key(&method.id), id: Some(method.id.clone()), kind, ty });
                    }
                }
                let underlying = match self.underlying(&ty) {
                    Ty::Pointer(element) => self.underlying(&element),
                    underlying => underlying,
                };
                match underlying {
                    Ty::Struct(fields) => {
                        for field in fields.iter().filter(|field| wanted.is_none_or(|name| field.name == name)) {
                            let name = field.id.as_ref().map_or_else(|| field.name.clone(), key);
                            found.push(Member {
                                name,
                                id: field.id.clone(),
                                kind: MemberKind::Field,
                                ty: field.ty.clone(),
                            });
                        }
                        below.extend(
                            fields.iter().filter(|field| field.embedded).map(|field| (field.ty.clone(), indirect)),
                        );
                    }
                    Ty::Interface(_) => {
                        let mut own = Members::default();
                        self.interface_methods(&ty, &ty, wanted, &mut own, 0);
                        members.open |= own.open;
                        found.extend(own.found);
                    }
                    Ty::Unknown => members.open = true,
                    _ => {}
                }
            }
            let names: Vec<_> = found.iter().map(|member| member.name.clone()).collect();
            let unique = |member: &Member| names.iter().filter(|name| **name == member.name).count() == 1;
            members.found.extend(found.into_iter().filter(|member| unique(member) && !hidden.contains(&member.name)));
            hidden.extend(names);
            level = below;
        }
        members
    }

    fn interface_methods(&self, whole: &Ty, part: &Ty, wanted: Option<&str>, into: &mut Members, depth: usize) {
        match self.underlying(part) {
            Ty::Interface(interface) if depth < MAX_EMBEDDING => {
                for method in
                    interface.methods.iter().filter(|method| wanted.is_none_or(|name| method.id.identifier() == name))
                {
                    let name = key(&method.id);
                    if !into.found.iter().any(|member| member.name == name) {
                        let kind = MemberKind::Abstract(whole.clone());
                        into.found.push(Member { name, id: Some(method.id.clone()), kind, ty: method.ty.clone() });
                    }
                }
                interface
                    .embedded
                    .iter()
                    .for_each(|embedded| self.interface_methods(whole, embedded, wanted, into, depth + 1));
            }
            Ty::Unknown => into.open = true,
            _ => {}
        }
    }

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
                signature: self.tree(&member.ty),
                declared: member.id?,
                pointer_only,
                r#abstract,
            })
        };
        let mut methods: Vec<_> = members.found.into_iter().filter_map(method).collect();
        methods.sort_by(|a, b| a.key.cmp(&b.key));
        let def = self.definition(ty);
        let interface = matches!(self.underlying(ty), Ty::Interface(_));
        MethodSet {
            generic: def.as_ref().is_some_and(|def| !def.params.is_empty()),
            id: def.map(|def| def.id.clone()).unwrap_or_default(),
            interface,
            open: members.open,
            unproved: true,
            comparable: !interface,
            underlying: "?".to_owned(),
            methods,
            ..MethodSet::default()
        }
    }

    /// The type tree that the helper would write, with `?` where syntax cannot tell.
    pub(super) fn tree(&self, ty: &Ty) -> String {
        self.tree_at(ty, 0)
    }

    fn tree_at(&self, ty: &Ty, depth: usize) -> String {
        let all = |types: &[&Ty]| types.iter().map(|ty| self.tree_at(ty, depth + 1)).collect::<Vec<_>>();
        let each = |types: &[Ty]| all(&types.iter().collect::<Vec<_>>());
        match self.resolve(ty) {
            _ if depth > MAX_EMBEDDING => "?".to_owned(),
            Ty::Basic(name) => name.to_owned(),
            Ty::Defined(def, args) if args.len() == def.params.len() => node(&head(&def.id), &each(&args)),
            Ty::Param(name, _) => format!("${name}"),
            Ty::Pointer(element) => node("*", &all(&[&element])),
            Ty::Slice(element) => node("[]", &all(&[&element])),
            Ty::Array(element) => node("array", &all(&[&Ty::Unknown, &element])),
            Ty::Map(key, value) => node("map", &all(&[&key, &value])),
            Ty::Chan(direction, element) => node(direction, &all(&[&element])),
            Ty::Func(signature) => {
                let parameters = node(if signature.variadic { "in..." } else { "in" }, &each(&signature.params));
                node("func", &[parameters, node("out", &each(&signature.results))])
            }
            Ty::Struct(fields) if fields.is_empty() => "struct".to_owned(),
            Ty::Interface(interface) if interface.methods.is_empty() && interface.embedded.is_empty() => {
                "interface".to_owned()
            }
            _ => "?".to_owned(),
        }
    }
}
