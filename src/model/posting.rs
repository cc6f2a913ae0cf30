//! Postings: the keys of the inverted index of a repository's files, which lets a query load only the files that can
//! matter to it.
//!
//! What is known about a file is stored in parts. This module lists the keys under which each of [`Outline`],
//! [`FileUses`], [`FileTypes`] and [`Mentions`] is indexed.

use serde::Serialize;

use super::{CallKind, FileTypes, FileUses, Mentions, Outline, ResolutionRule, Signature, codec};

/// A property of a file, by which the inverted index finds the files that have it.
///
/// Only a 32-bit hash of the key is stored, so a lookup may also return files that lack the property. The hash covers
/// the variant's number, so the order of the variants is part of the stored format.
#[derive(Clone, Copy, Debug, Serialize)]
pub enum Posting<'a> {
    /// The file declares this identifier.
    Declares(&'a str),
    /// The file refers to this symbol id, or has an interface call that is proved to reach it.
    Refers(&'a str),
    /// The file selects this identifier (`x.name`) on an interface, or on a value of unknown type. An interface call
    /// that is proved to reach one concrete method gives [`Self::Refers`] instead.
    Selects(&'a str),
    /// The file calls a function value of this signature, which is closed: it has no type parameter or unknown type.
    CallsSignature(Signature<'a>),
    /// The file calls a function value with this many parameters. Every call of a known signature gives the key with
    /// `open: false`. A call whose signature is not closed also gives the key with `open: true`.
    CallsArity { arity: usize, open: bool },
    /// The file uses a function with this many parameters as a value.
    TakesValueOfArity(usize),
    /// The file declares a concrete type whose method set has this [key](super::Method::key).
    HasMethod(&'a str),
    /// The file declares an interface that has a method with this key.
    RequiresMethod(&'a str),
    /// The file declares a concrete type to which the method with this symbol id is promoted from an embedded type.
    Promotes(&'a str),
    /// The file declares a concrete type that gets a method with this key from an embedded interface.
    PromotesFromInterface(&'a str),
    /// The file converts the type with this symbol id to an interface.
    Converts(&'a str),
    /// The file was not fully type-checked, and contains this identifier.
    Mentions(&'a str),
    /// The file has a `//go:linkname` or cgo `//export` directive.
    Directive,
    /// The file compiles only while two members with this name match (see [`Satisfaction`](super::Satisfaction)).
    Satisfies(&'a str),
    /// The file has a type assertion to a type with a method or field of this name.
    Asserts(&'a str),
    /// The file has a string with a template action that selects this name, such as `{{.Name}}`.
    InTemplate(&'a str),
    /// The file declares a variable with a `//go:embed` directive.
    Embeds,
    /// The file has a `go` statement, a channel operation or a call of `panic`.
    HasOperation,
}

impl Posting<'_> {
    /// Returns the hash under which the index stores this key.
    pub fn hash(self) -> u32 {
        codec::quick_hash(&self) as u32
    }

    /// Calls `post` with each key of a file's declarations. As in the functions below, a key may be repeated.
    pub fn of_outline(outline: &Outline, mut post: impl FnMut(Posting)) {
        for decl in &outline.decls {
            post(Posting::Declares(decl.identifier()));
        }
        for (name, _) in &outline.template_names {
            post(Posting::InTemplate(name));
        }
        if !outline.directives.is_empty() {
            post(Posting::Directive);
        }
        if outline.decls.iter().any(|decl| !decl.embed_patterns.is_empty()) {
            post(Posting::Embeds);
        }
    }

    /// Calls `post` with each key of a file's references and calls.
    pub fn of_uses(uses: &FileUses, mut post: impl FnMut(Posting)) {
        let mut is_posted = vec![false; uses.strings.len()];
        for row in &uses.refs {
            if row.rule == ResolutionRule::SyntaxName {
                post(Posting::Selects(&uses[row.target]));
            } else if !is_posted[row.target.0 as usize] {
                is_posted[row.target.0 as usize] = true;
                post(Posting::Refers(&uses[row.target]));
            }
        }
        for call in uses.calls.iter().filter(|call| !call.target.is_empty()) {
            let target = &uses[call.target];
            match call.kind {
                CallKind::Static => {}
                CallKind::Interface if call.devirtualized.is_empty() => post(Posting::Selects(target.identifier())),
                CallKind::Interface => post(Posting::Refers(&uses[call.devirtualized])),
                CallKind::Value => {
                    let Some(signature) = uses.called_signature(call) else { continue };
                    let arity = signature.arity();
                    post(Posting::CallsArity { arity, open: false });
                    post(if signature.is_closed() {
                        Posting::CallsSignature(signature)
                    } else {
                        Posting::CallsArity { arity, open: true }
                    });
                }
            }
        }
        for row in &uses.address_taken {
            post(Posting::TakesValueOfArity(uses.signature(row.signature).arity()));
            if uses.shape(row.shape).is_some() {
                post(Posting::Selects(uses[row.function].identifier()));
            }
        }
        if !uses.operations.is_empty() {
            post(Posting::HasOperation);
        }
        for conversion in &uses.conversions {
            post(Posting::Converts(&uses[conversion.ty]));
        }
        for satisfaction in &uses.satisfactions {
            post(Posting::Satisfies(uses[satisfaction.required].identifier()));
        }
        for assertion in &uses.assertions {
            if let Some(interface) = uses.shape(assertion.shape) {
                for method in &interface.methods {
                    post(Posting::Asserts(method.name()));
                }
            }
            for field in uses[assertion.fields].split_whitespace() {
                post(Posting::Asserts(field));
            }
        }
    }

    /// Calls `post` with each key of a file's method sets.
    pub fn of_types(types: &FileTypes, mut post: impl FnMut(Posting)) {
        for set in &types.sets {
            for method in &set.methods {
                if set.interface {
                    post(Posting::RequiresMethod(&method.key));
                    continue;
                }
                post(Posting::HasMethod(&method.key));
                if method.r#abstract {
                    post(Posting::PromotesFromInterface(&method.key));
                } else if method.declared.receiver().as_ref() != Some(&set.id) {
                    post(Posting::Promotes(&method.declared));
                }
            }
        }
    }

    /// Calls `post` with a key for each identifier of a file that was not fully type-checked.
    pub fn of_mentions(mentions: &Mentions, mut post: impl FnMut(Posting)) {
        for (name, _) in &mentions.0 {
            post(Posting::Mentions(name));
        }
    }
}
