//! Types as they are written, with names left to be looked up when needed.

use std::sync::Arc;

use crate::model::SymbolId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileRef {
    pub package: usize,
    pub file: usize,
}

#[derive(Clone, Debug, Default)]
pub enum Ty {
    #[default]
    Unknown,
    Basic(&'static str),
    /// A type name with its type arguments.
    Name(Arc<Name>, Vec<Ty>),
    /// The type of a package-level value, or of that result of calling it.
    Of(Arc<Name>, Option<usize>),
    Defined(Arc<TypeDef>, Vec<Ty>),
    /// A type parameter with its constraint.
    Param(Arc<str>, Arc<Ty>),
    Pointer(Arc<Ty>),
    Slice(Arc<Ty>),
    Array(Arc<Ty>),
    Map(Arc<Ty>, Arc<Ty>),
    /// With the head of its type tree.
    Chan(&'static str, Arc<Ty>),
    Func(Arc<Signature>),
    Struct(Arc<[Field]>),
    Interface(Arc<Interface>),
    Tuple(Vec<Ty>),
}

#[derive(Debug)]
pub struct Name {
    pub at: FileRef,
    pub qualifier: Option<String>,
    pub name: String,
}

#[derive(Debug)]
pub struct TypeDef {
    pub id: SymbolId,
    /// The package whose scope has its methods, unless it is local.
    pub package: Option<usize>,
    pub params: Vec<Arc<str>>,
    pub alias: bool,
    pub ty: Ty,
}

#[derive(Debug, Default)]
pub struct Signature {
    pub params: Vec<Ty>,
    pub variadic: bool,
    pub results: Vec<Ty>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub id: Option<SymbolId>,
    pub embedded: bool,
    pub ty: Ty,
}

#[derive(Clone, Debug)]
pub struct Method {
    pub id: SymbolId,
    pub pointer: bool,
    /// What its receiver calls the type's parameters.
    pub params: Vec<Arc<str>>,
    pub ty: Ty,
}

#[derive(Debug, Default)]
pub struct Interface {
    pub methods: Vec<Method>,
    pub embedded: Vec<Ty>,
}

impl Ty {
    pub fn pointer(self) -> Self {
        Self::Pointer(self.into())
    }

    /// Replaces type parameters by the arguments that there are.
    pub fn substitute(&self, params: &[Arc<str>], args: &[Ty]) -> Self {
        if params.is_empty() || args.is_empty() {
            return self.clone();
        }
        let one = |ty: &Ty| ty.substitute(params, args);
        let all = |types: &[Ty]| types.iter().map(one).collect();
        match self {
            Self::Param(name, _) => {
                params.iter().zip(args).find(|(param, _)| *param == name).map_or(self, |(_, arg)| arg).clone()
            }
            Self::Name(name, inner) => Self::Name(name.clone(), all(inner)),
            Self::Defined(def, inner) => Self::Defined(def.clone(), all(inner)),
            Self::Pointer(element) => one(element).pointer(),
            Self::Slice(element) => Self::Slice(one(element).into()),
            Self::Array(element) => Self::Array(one(element).into()),
            Self::Map(key, value) => Self::Map(one(key).into(), one(value).into()),
            Self::Chan(head, element) => Self::Chan(head, one(element).into()),
            Self::Func(signature) => Self::Func(Arc::new(Signature {
                params: all(&signature.params),
                variadic: signature.variadic,
                results: all(&signature.results),
            })),
            Self::Struct(fields) => {
                Self::Struct(fields.iter().map(|field| Field { ty: one(&field.ty), ..field.clone() }).collect())
            }
            Self::Interface(interface) => Self::Interface(Arc::new(Interface {
                methods: interface
                    .methods
                    .iter()
                    .map(|method| Method { ty: one(&method.ty), ..method.clone() })
                    .collect(),
                embedded: all(&interface.embedded),
            })),
            Self::Tuple(types) => Self::Tuple(all(types)),
            Self::Unknown | Self::Basic(_) | Self::Of(..) => self.clone(),
        }
    }
}
