//! Finds the types that must gain a method when an interface does.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::PlatformGraphs;
use crate::graph::{Symbol, implements, uses};
use crate::model::{DeclKind, MethodSet, PackageIndex, RefRole, ResolutionRule, SymbolId, is_exported};
use crate::store::{Graph, Result};

/// The types that satisfy an interface, by what adding a method to the interface means for them.
#[derive(Default)]
pub struct AffectedImplementers {
    /// The types that must declare the method. The rule is [`ResolutionRule::Static`] if a conversion proves that, and
    /// [`ResolutionRule::Interface`] if the type only seems intended for the interface.
    pub needing_method: BTreeMap<SymbolId, ResolutionRule>,
    /// The types that get the method by promotion from an embedded field.
    pub inheriting: BTreeSet<SymbolId>,
    /// The types that seem to satisfy the interface by chance, and stay as they are.
    pub incidental: BTreeSet<SymbolId>,
}

/// How well a type's package matches the qualifier in a compiler message. Better matches come first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum QualifierMatch {
    /// The qualifier is the package's path, or there is none and the error is in that package.
    Exact,
    /// The qualifier is the package's name, and the package with the error imports it.
    NameOfImport,
    /// The qualifier is the package's name.
    Name,
}

/// Guesses which of the types that satisfy an interface are meant to implement it.
pub(super) struct Intent<'a> {
    graph: &'a Graph,
    interface: &'a MethodSet,
    /// The declarations that mention the interface as a type.
    mentioning: FxHashSet<SymbolId>,
}

impl<'a> Intent<'a> {
    pub fn new(graph: &'a Graph, interface: &'a MethodSet) -> Result<Self> {
        let symbol = Symbol::undeclared(interface.id.clone());
        let mentions = uses::references_to(graph, &symbol, |reference| reference.role == RefRole::Type)?;
        Ok(Self { graph, interface, mentioning: mentions.into_iter().map(|mention| mention.owner.id).collect() })
    }

    /// Reports whether `ty`, which satisfies the interface but is never converted to it in the repository, seems intended
    /// to implement it. This is a heuristic with three conditions:
    ///
    /// - The interface is exported, so that other modules can do the conversion.
    /// - The type's package declares or imports the interface, or the interface has at least two methods.
    /// - The type's declaration does not mention the interface, as a wrapper with a field of the interface's type would.
    pub fn seems_intended(&self, ty: &SymbolId) -> bool {
        let Self { graph, interface, mentioning } = self;
        let knows_interface = match (graph.find_package(ty.package()), graph.find_package(interface.id.package())) {
            (Some(type_package), Some(interface_package)) => {
                let package = graph.package(type_package);
                type_package == interface_package
                    || package.imports.contains(&interface_package)
                    || package.test_imports.contains(&interface_package)
            }
            _ => false,
        };
        let min_methods = if knows_interface { 1 } else { 2 };
        is_exported(interface.id.identifier()) && interface.methods.len() >= min_methods && !mentioning.contains(ty)
    }
}

/// Returns how the package of `symbol` matches `qualifier` in a message about `error_package`, or `None` if it does
/// not match.
fn match_qualifier(graph: &Graph, symbol: &Symbol, qualifier: &str, error_package: &str) -> Option<QualifierMatch> {
    let is_in_error_package = symbol.id.package() == error_package;
    if qualifier.is_empty() {
        return if is_in_error_package { Some(QualifierMatch::Exact) } else { None };
    }
    if qualifier.trim_matches('"') == symbol.id.package() {
        return Some(QualifierMatch::Exact);
    }
    if is_in_error_package || graph.package_of(symbol.file?)?.name != qualifier {
        return None;
    }
    let imports_symbol = |importer: PackageIndex| {
        let importer = graph.package(importer);
        let mut imports = importer.imports.iter().chain(&importer.test_imports);
        imports.any(|&imported| *graph.package(imported).id == *symbol.id.package())
    };
    let is_imported = graph.find_package(error_package).is_some_and(imports_symbol);
    Some(if is_imported { QualifierMatch::NameOfImport } else { QualifierMatch::Name })
}

impl PlatformGraphs<'_> {
    /// Returns the method set of the interface `id`, or `None` if `graph` has no such interface.
    pub(super) fn interface_method_set(&self, graph: &Graph, id: &SymbolId) -> Result<Option<MethodSet>> {
        let sets = implements::method_sets_of(graph, &Symbol::by_id(graph, id)?)?;
        // An unnamed interface has an id such as `f/interface`. Its method set is stored only with the calls through
        // it, which are looked for in the file of the enclosing declaration `f`.
        if sets.is_empty() && id.name().ends_with("/interface") {
            let enclosing = SymbolId::new(id.package(), id.name().trim_end_matches("/interface"));
            let Some(file) = Symbol::by_id(graph, &enclosing)?.file else { return Ok(None) };
            let has_method_of_interface =
                |set: &&MethodSet| set.methods.iter().any(|method| method.declared.receiver().as_ref() == Some(id));
            let set = graph.uses(file)?.shapes.iter().find(has_method_of_interface);
            return Ok(set.map(|set| MethodSet { id: id.clone(), ..set.clone() }));
        }
        Ok(sets.into_iter().find(|set| set.interface))
    }

    /// Returns the sorted names of the methods that an interface has on any platform.
    pub fn interface_method_names(&self, interface: &SymbolId) -> Result<Vec<String>> {
        let mut names = BTreeSet::new();
        for graph in &self.graphs {
            if let Some(set) = self.interface_method_set(graph, interface)? {
                names.extend(set.methods.iter().map(|method| method.declared.identifier().to_owned()));
            }
        }
        Ok(names.into_iter().collect())
    }

    /// Returns the repository's type that `spelling`, such as `*store.Memory[int]`, most likely means in a compiler
    /// message about the package `error_package`.
    pub fn resolve_type_in_message(&self, spelling: &str, error_package: &str) -> Result<Option<SymbolId>> {
        let qualified_name = spelling.trim_start_matches('*').split('[').next().unwrap_or_default();
        let (qualifier, name) = qualified_name.rsplit_once('.').unwrap_or(("", qualified_name));
        let mut candidates = Vec::new();
        for (graph, symbol) in self.symbols_named(name)? {
            if symbol.kind.is_type()
                && let Some(quality) = match_qualifier(graph, &symbol, qualifier, error_package)
            {
                // A package-level type has a shorter name than a local one, and is preferred.
                candidates.push((quality, symbol.id.name().len(), symbol.id));
            }
        }
        Ok(candidates.into_iter().min().map(|(.., id)| id))
    }

    /// Sorts the types that satisfy `interface` by what they need when it gains a method. `converted_types` are the
    /// types that the type checker reports as no longer implementing it.
    pub fn classify_implementers(
        &self,
        interface: &SymbolId,
        converted_types: &BTreeSet<SymbolId>,
    ) -> Result<AffectedImplementers> {
        // Every type that satisfies the interface, with whether it seems intended to implement the interface.
        let mut implementers: BTreeMap<_, _> = converted_types.iter().map(|id| (id.clone(), true)).collect();
        for &graph in &self.graphs {
            let Some(set) = self.interface_method_set(graph, interface)?.filter(|set| !set.methods.is_empty()) else {
                continue;
            };
            // `ResolutionRule::Reference` marks a type that satisfies a vendored or cached copy of the interface.
            let (pairings, intent) = (implements::implementers(graph, &set)?, Intent::new(graph, &set)?);
            for pairing in pairings.iter().filter(|pairing| pairing.rule != ResolutionRule::Reference) {
                let seems_intended = intent.seems_intended(&pairing.method_set.id);
                *implementers.entry(pairing.method_set.id.clone()).or_default() |= seems_intended;
            }
        }
        let mut affected = AffectedImplementers::default();
        for (ty, &seems_intended) in &implementers {
            let provider = self.method_provider(ty, interface, |id| implementers.contains_key(id))?;
            let inherits = provider != *ty;
            if inherits {
                affected.inheriting.insert(ty.clone());
            }
            if provider != *interface && converted_types.contains(ty) {
                affected.needing_method.insert(provider, ResolutionRule::Static);
            } else if !inherits && seems_intended {
                affected.needing_method.entry(provider).or_insert(ResolutionRule::Interface);
            } else if !inherits {
                affected.incidental.insert(provider);
            }
        }
        affected.incidental.retain(|ty| !affected.needing_method.contains_key(ty));
        Ok(affected)
    }

    /// Returns the type that should provide `ty` with a new method of `interface`. That is `interface` itself if `ty`
    /// embeds it at any depth, otherwise the innermost embedded type that is also an implementer, and otherwise `ty`.
    fn method_provider(
        &self,
        ty: &SymbolId,
        interface: &SymbolId,
        is_implementer: impl Fn(&SymbolId) -> bool,
    ) -> Result<SymbolId> {
        let mut provider = ty.clone();
        let (mut worklist, mut seen) = (vec![ty.clone()], BTreeSet::new());
        while let Some(outer) = worklist.pop() {
            for inner in self.embedded_types(&outer)? {
                if !seen.insert(inner.clone()) {
                    continue;
                }
                // A defined type, as in `type Outer Inner`, does not get the methods of `Inner`.
                let promotes_methods =
                    self.platform_variants(&outer)?.iter().any(|(_, symbol)| symbol.kind != DeclKind::Type);
                if inner == *interface || (promotes_methods && is_implementer(&inner) && provider != *interface) {
                    provider = inner.clone();
                }
                worklist.push(inner);
            }
        }
        Ok(provider)
    }
}
