//! How untrusted data passes through the functions of dependencies, whose bodies are not analysed.
//!
//! Unless a table says otherwise, a tainted argument taints the results that are strings, lists or structs, but an
//! argument that is tainted only in a field taints none. A tainted receiver, a function of the standard library's
//! text-processing packages, and a constructor of a reader or decoder also taint pointers, interfaces, maps, channels
//! and functions. A function named `Unmarshal` or `Decode` writes into its destination.

use super::context_values::ContextReads;
use super::program::TaintProgram;
use super::{Sanitizers, labels};
use crate::dataflow::forward::{AccessPath, CallEffect, Extent, FlowPolicy, Labels};
use crate::dataflow::program::NodeId;
use crate::model::{DeclKind, Op, SinkKind, SymbolId, TypeClass, is_exported, relative_to};
use crate::services::Service;
use crate::services::libraries::{DataMove, LibraryRole, Operand};

/// The packages, with those below them, whose functions pass taint on to every result that can hold it.
const TEXT_PACKAGES: &str =
    "archive bufio bytes cmp compress container encoding fmt io maps mime net/url path regexp slices strings text";
/// The packages whose functions return the elements that they are given.
const COLLECTION_PACKAGES: [&str; 3] = ["cmp", "maps", "slices"];
/// The methods of a writer that return nothing of what was written to it.
const WRITER_ATTRIBUTES: [&str; 5] = ["Name", "Stat", "Header", "LocalAddr", "RemoteAddr"];
/// The keys of struct tags by which decoders and binders name a field, or leave it out with `-`.
const DECODER_TAGS: [&str; 10] = ["json", "xml", "yaml", "toml", "form", "query", "uri", "param", "header", "schema"];
/// The methods by which a type decodes itself, and so may fill its unexported fields.
const DECODING_METHODS: [&str; 5] =
    ["UnmarshalJSON", "UnmarshalText", "UnmarshalYAML", "UnmarshalXML", "UnmarshalParam"];

/// Follows untrusted data, up to the sanitizers.
pub struct TaintPolicy<'s, 'g> {
    program: &'s TaintProgram<'s, 'g>,
    service: &'s Service<'g>,
    sanitizers: &'s Sanitizers,
    context_reads: ContextReads<'s>,
}

/// A call, one of whose operands is tainted at `path`.
#[derive(Clone, Copy)]
struct TaintedCall {
    call: NodeId,
    operand: usize,
    path: AccessPath,
}

impl<'s, 'g> TaintPolicy<'s, 'g> {
    pub fn new(program: &'s TaintProgram<'s, 'g>, sanitizers: &'s Sanitizers) -> Self {
        Self { program, service: program.service, sanitizers, context_reads: ContextReads::new(program) }
    }

    fn first_result(&self, call: NodeId) -> Option<NodeId> {
        self.service.results(call).into_iter().find(|&(_, number)| number == 0).map(|(result, _)| result)
    }

    fn is_receiver_tainted(&self, TaintedCall { call, operand, path }: TaintedCall) -> bool {
        let service = self.service;
        operand == 0
            && (service.op(call) == Op::CallValue || path.is_empty() && !service.is_in_repo(service.text(call)))
    }

    /// Returns the effects that a function has by its role in a table, or `None` if the role leaves its results open.
    fn effects_of_role(&self, role: LibraryRole, tainted: TaintedCall) -> Option<Vec<CallEffect>> {
        let (service, TaintedCall { call, operand, .. }) = (self.service, tainted);
        let argument = |index: u8| Operand::Argument(index).number();
        let effect = match role {
            LibraryRole::WritesInto(_)
            | LibraryRole::BuildsString(_)
            | LibraryRole::Source(_)
            | LibraryRole::Decodes(..) => return None,
            LibraryRole::ReturnsOperand(returned) if returned.number() == operand => {
                self.first_result(call).map(CallEffect::Copies)
            }
            LibraryRole::Carries(DataMove::ScansInto(first)) if operand < argument(first) => {
                let write = |destination: NodeId| match service.is_typed(call.body.file) {
                    true => CallEffect::WritesThroughElements(destination),
                    // Without types, variadic arguments are not packed into a slice.
                    false => CallEffect::Writes(destination, Extent::Whole),
                };
                return Some(service.operands(call).skip(argument(first)).map(write).collect());
            }
            LibraryRole::Carries(DataMove::PutsElement(value)) if operand == argument(value) => {
                Some(CallEffect::PutsElement(service.operand(call, 0)))
            }
            LibraryRole::Carries(DataMove::GetsElement) if operand == 0 => {
                self.first_result(call).map(CallEffect::TakesElement)
            }
            LibraryRole::Carries(DataMove::PutsByKey { key, value }) if operand == argument(value) => {
                Some(CallEffect::Publishes(self.context_reads.of_store(service, call, key)))
            }
            _ => None,
        };
        Some(effect.into_iter().collect())
    }

    /// Returns the operand that a function named like a decoder writes into.
    fn decoded_operand(&self, TaintedCall { call, operand, .. }: TaintedCall) -> Option<NodeId> {
        let (service, name) = (self.service, self.program.name_at(call).identifier());
        let is_unmarshal = name.starts_with("Unmarshal");
        if !is_unmarshal && !matches!(name, "Decode" | "WeakDecode" | "DecodeElement") {
            return None;
        }
        // The destination is the argument after the input, as in `Unmarshal(data, &v)` and `decoder.Decode(&v)`, or
        // else the operand before it, as in `v.UnmarshalText(data)` and `Decode(&v, form)`.
        let count = service.operands(call).len();
        let destination = match operand {
            0 if count == 2 || name == "DecodeElement" => 1,
            1 if count > 2 => 2,
            1 if is_unmarshal => 0,
            2 if count == 3 && !is_unmarshal => 1,
            _ => return None,
        };
        let node = service.operand(call, destination);
        if service.op(node) == Op::Constant { None } else { Some(node) }
    }

    /// Returns the effects on the results of a function that has no role which decides them.
    fn result_effects(&self, tainted: TaintedCall) -> Vec<CallEffect> {
        let (service, TaintedCall { call, path, .. }) = (self.service, tainted);
        let (id, op) = (self.program.name_at(call), service.op(call));
        let (name, is_receiver_tainted) = (id.identifier(), self.is_receiver_tainted(tainted));
        if is_receiver_tainted && path.extent == Extent::Content && WRITER_ATTRIBUTES.contains(&name) {
            return Vec::new();
        }
        let results = service.results(call).into_iter().map(|(result, _)| result);
        if COLLECTION_PACKAGES.contains(&id.package()) && !path.selects_no_field() {
            return results.map(CallEffect::Copies).collect();
        }
        let is_text_package = TEXT_PACKAGES.split(' ').any(|package| relative_to(id.package(), package).is_some());
        let wraps_input = path.selects_no_field()
            && name.starts_with("New")
            && ["Decoder", "Reader", "Scanner"].iter().any(|kind| name.ends_with(kind));
        let is_tainted = |&result: &NodeId| match service.node(result).class {
            _ if is_text_package || is_receiver_tainted || wraps_input => true,
            TypeClass::Pointer | TypeClass::Function => false,
            _ => path.selects_no_field() && (id.is_qualified() || op == Op::CallValue),
        };
        let mut tainted_nodes: Vec<_> = results.filter(is_tainted).collect();
        // `for v := range seq` calls `seq` with the loop's body as a function, so a tainted `seq` taints `v`.
        if is_receiver_tainted && op == Op::CallValue {
            for body in service.operands(call).skip(1).filter_map(|argument| service.body_of_value(argument)) {
                tainted_nodes.extend(service.parameters(body));
            }
        }
        tainted_nodes.into_iter().map(CallEffect::Computes).collect()
    }

    /// Reports whether a decoder that fills a struct can write the field that a node reads.
    fn is_decodable(&self, read: NodeId) -> bool {
        let (service, id) = (self.service, self.service.text(read));
        let is_interface =
            service.is_in_repo(service.ty(read)) && service.symbol(service.ty(read)).kind == DeclKind::Interface;
        if is_interface || service.node(read).class == TypeClass::Function {
            return false;
        }
        let decl = if service.is_in_repo(id) { service.symbol(id).decl } else { None };
        if (is_exported(id.identifier()) || decl.is_some_and(|decl| decl.embedded))
            && !decl.is_some_and(|decl| is_left_out(&decl.tag))
        {
            return true;
        }
        let Some(owner) = id.owner() else { return false };
        let method = |name| SymbolId::new(owner.package(), &format!("(*{}).{name}", owner.name()));
        DECODING_METHODS.iter().any(|name| service.body_of(&method(name)).is_some())
    }
}

/// Reports whether a struct tag names some decoder, and tells each that it names to leave the field out.
fn is_left_out(tag: &str) -> bool {
    let pairs = tag.split_whitespace().filter_map(|pair| pair.split_once(':'));
    let values: Vec<_> = pairs.filter(|(key, _)| DECODER_TAGS.contains(key)).map(|(_, value)| value).collect();
    !values.is_empty() && values.iter().all(|value| *value == "\"-\"")
}

impl FlowPolicy for TaintPolicy<'_, '_> {
    fn can_hold(&self, class: TypeClass) -> bool {
        !matches!(class, TypeClass::None | TypeClass::Error | TypeClass::Context | TypeClass::Results)
    }

    fn all_labels(&self) -> Labels {
        labels::of_kinds(&SinkKind::ALL)
    }

    fn cleared_labels(&self, function: &SymbolId) -> Labels {
        let configured = self.sanitizers.0.get(function).map_or(Labels::NONE, |kinds| labels::of_kinds(kinds));
        configured.union(labels::cleared_by_function(function))
    }

    fn labels_cleared_by_use(&self, user: NodeId, operand: usize) -> Labels {
        labels::cleared_by_use(self.service, user, operand)
    }

    fn is_within(&self, extent: Extent, field_read: NodeId) -> bool {
        match extent {
            Extent::Whole => true,
            Extent::Decoded | Extent::DecodedUntyped => self.is_decodable(field_read),
            // A writer keeps its content in a buffer or in another writer. Its strings are names and the like.
            Extent::Content => self.service.node(field_read).class != TypeClass::Text,
        }
    }

    fn call_effects(&self, call: NodeId, operand: usize, path: AccessPath) -> Option<Vec<CallEffect>> {
        let (service, tainted) = (self.service, TaintedCall { call, operand, path });
        let entries = self.program.entries_at(call);
        // A function value may be a library's function on one run, and the repository's on another.
        let may_run_own_code = entries.is_empty() || service.op(call) == Op::CallValue;
        if may_run_own_code && !self.is_receiver_tainted(tainted) && !service.targets(call).is_empty() {
            return None;
        }
        let mut effects = Vec::new();
        for entry in entries.iter() {
            if let LibraryRole::WritesInto(into) = entry.role
                && into.number() != operand
            {
                let destination = service.operand(call, into.number());
                // What is written to the client never comes back.
                if **service.ty(destination) != *"net/http::ResponseWriter" {
                    effects.push(CallEffect::Writes(destination, Extent::Content));
                }
            }
            if let Some(decided) = self.effects_of_role(entry.role, tainted) {
                effects.extend(decided);
                return Some(effects);
            }
        }
        if path.selects_no_field()
            && let Some(destination) = self.decoded_operand(tainted)
        {
            effects.push(CallEffect::Writes(destination, Extent::Decoded));
        }
        effects.extend(self.result_effects(tainted));
        Some(effects)
    }
}
