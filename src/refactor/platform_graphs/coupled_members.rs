//! Finds the members (methods and fields) that must keep the same name and type for the code to compile.
//!
//! Assigning or converting a value to an interface couples each method of the interface to the value's method of that
//! name, and converting between struct types couples their fields. The result is the transitive closure of those
//! constraints, computed with a worklist. golang.org/x/tools/refactor/satisfy finds the same kind of constraint.
//!
//! Comparing method sets alone would couple every `Close` in a repository. So the method of a type that satisfies an
//! interface but is never used as that interface is at most a *possible* member of the result. It is one if no
//! constraint couples it to another method, and if its type seems intended for the interface or some code has a type
//! assertion to the interface.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::implementers::Intent;
use super::{PlanLocation, PlatformGraphs, is_same_symbol};
use crate::graph::implements;
use crate::model::{DeclKind, Posting, ResolutionRule, SymbolId};
use crate::store::Result;

/// A set of methods or fields that must change together.
#[derive(Default)]
pub struct CoupledMembers {
    /// The fields and methods that the repository declares. The rule is [`ResolutionRule::Static`] for a proved member,
    /// and [`ResolutionRule::Interface`] for a possible one.
    pub members: BTreeMap<SymbolId, ResolutionRule>,
    /// The couplings to members of dependencies, which cannot be changed.
    pub in_dependencies: Vec<CouplingEdge>,
    /// The methods that match an interface method of the set, but that stay as they are: they seem to match by chance,
    /// are coupled to another interface, or were left out by `exact_only`.
    pub incidental: BTreeSet<SymbolId>,
}

impl CoupledMembers {
    /// Returns the set that holds `id` alone.
    pub fn only(id: &SymbolId) -> Self {
        Self { members: [(id.clone(), ResolutionRule::Static)].into(), ..Self::default() }
    }
}

/// A member that another member is coupled to, with the code that couples them.
pub struct CouplingEdge {
    pub member: SymbolId,
    pub location: PlanLocation,
}

/// An assignment, conversion or type assertion that requires one member to match another.
struct MemberConstraint {
    /// The member of the destination type: an interface method, or a struct field.
    required: SymbolId,
    /// The matching member of the value's type. It is `None` in a type assertion, which is decided at run time.
    provided: Option<SymbolId>,
    location: PlanLocation,
}

/// A concrete method that matches an interface method, judging by method sets alone.
struct MatchingMethod {
    id: SymbolId,
    /// Whether the method's type seems intended to implement the interface.
    seems_intended: bool,
}

/// Returns the members that `constraints` couple directly to each member, in either direction, by the member's id
/// without a pointer receiver.
fn direct_couplings(constraints: &[MemberConstraint]) -> FxHashMap<SymbolId, Vec<CouplingEdge>> {
    let mut edges: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for MemberConstraint { required, provided, location } in constraints {
        let Some(provided) = provided else { continue };
        let mut add = |from: &SymbolId, to: &SymbolId| {
            let edge = CouplingEdge { member: to.clone(), location: location.clone() };
            edges.entry(from.without_pointer()).or_default().push(edge);
        };
        add(provided, required);
        if !is_same_symbol(provided, required) {
            add(required, provided);
        }
    }
    edges
}

impl PlatformGraphs<'_> {
    /// Returns `subject` with the members that must change along with it. With `exact_only`, possible members are left
    /// out. `is_in_repository` reports whether a package may be changed.
    pub fn coupled_members(
        &self,
        subject: &SymbolId,
        exact_only: bool,
        is_in_repository: &dyn Fn(&str) -> bool,
    ) -> Result<CoupledMembers> {
        let constraints = self.member_constraints(subject.identifier())?;
        let (mut coupled, mut couplings) = (CoupledMembers::default(), direct_couplings(&constraints));
        // The members so far, without pointer receivers.
        let mut seen = FxHashSet::default();
        let mut candidates = Vec::new();
        let mut worklist = vec![subject.clone()];
        while let Some(id) = worklist.pop() {
            if !seen.insert(id.without_pointer()) {
                continue;
            }
            coupled.members.insert(id.clone(), ResolutionRule::Static);
            for edge in
                couplings.remove(&id.without_pointer()).into_iter().flatten().chain(self.coupled_across_platforms(&id)?)
            {
                if is_in_repository(edge.member.package()) {
                    worklist.push(edge.member);
                } else {
                    coupled.in_dependencies.push(edge);
                }
            }
            if self.platform_variants(&id)?.iter().any(|(_, symbol)| symbol.kind == DeclKind::InterfaceMethod) {
                // A type assertion can make any matching type a value of the interface, with no conversion.
                let is_asserted =
                    constraints.iter().any(|constraint| constraint.provided.is_none() && constraint.required == id);
                for mut method in self.matching_methods(&id)? {
                    method.seems_intended |= is_asserted;
                    candidates.push(method);
                }
            }
        }
        candidates
            .retain(|method| is_in_repository(method.id.package()) && !seen.contains(&method.id.without_pointer()));
        if !exact_only {
            for method in &candidates {
                if method.seems_intended && !couplings.contains_key(&method.id.without_pointer()) {
                    seen.insert(method.id.without_pointer());
                    coupled.members.insert(method.id.clone(), ResolutionRule::Interface);
                }
            }
        }
        coupled.incidental =
            candidates.into_iter().map(|method| method.id).filter(|id| !seen.contains(&id.without_pointer())).collect();
        Ok(coupled)
    }

    /// Returns the constraints on members called `identifier`, except those that involve a vendored or cached copy of
    /// one of the repository's packages.
    fn member_constraints(&self, identifier: &str) -> Result<Vec<MemberConstraint>> {
        let mut constraints = Vec::new();
        for &graph in &self.graphs {
            for file in graph.lookup([Posting::Satisfies(identifier)])? {
                let uses = graph.uses(file)?;
                for satisfaction in &uses.satisfactions {
                    let required = &uses[satisfaction.required];
                    if required.identifier() != identifier {
                        continue;
                    }
                    let provided =
                        if satisfaction.provided.is_empty() { None } else { Some(&uses[satisfaction.provided]) };
                    let is_in_copy = |id: &SymbolId| self.imports_copy(graph, file, id);
                    if provided.is_some_and(is_in_copy) || is_in_copy(required) {
                        continue;
                    }
                    constraints.push(MemberConstraint {
                        required: required.clone(),
                        provided: provided.cloned(),
                        location: PlanLocation::in_graph(graph, file, satisfaction.pos(), ResolutionRule::Static),
                    });
                }
            }
        }
        Ok(constraints)
    }

    /// Returns the other members that the references to `id` resolve to on other platforms. In a file that several
    /// platforms share, `x.Close` may select a different method on each, and all must keep that one name.
    fn coupled_across_platforms(&self, id: &SymbolId) -> Result<Vec<CouplingEdge>> {
        let mut edges = Vec::new();
        if self.graphs.len() <= 1 {
            return Ok(edges);
        }
        for reference in self.references(id)?.found.iter().filter(|reference| reference.location.rule.is_exact()) {
            let pos = reference.location.pos;
            for (graph, file) in self.graphs_with_file(&reference.location.path) {
                let uses = graph.uses(file)?;
                for other in &uses.refs {
                    if other.pos() == pos
                        && other.role == reference.role
                        && other.rule.is_exact()
                        && !is_same_symbol(&uses[other.target], id)
                    {
                        let location = PlanLocation::in_graph(graph, file, pos, ResolutionRule::Static);
                        edges.push(CouplingEdge { member: uses[other.target].clone(), location });
                    }
                }
            }
        }
        Ok(edges)
    }

    /// Returns the concrete methods that match `interface_method`, in the types that satisfy its interface.
    fn matching_methods(&self, interface_method: &SymbolId) -> Result<Vec<MatchingMethod>> {
        let mut found = Vec::new();
        let Some(interface_id) = interface_method.receiver() else { return Ok(found) };
        for &graph in &self.graphs {
            let Some(interface) = self.interface_method_set(graph, &interface_id)? else { continue };
            let Some(required) = interface.method_declared_as(interface_method) else { continue };
            // `ResolutionRule::Reference` marks a type that satisfies a vendored or cached copy of the interface.
            let (pairings, intent) = (implements::implementers(graph, &interface)?, Intent::new(graph, &interface)?);
            for pairing in pairings.iter().filter(|pairing| pairing.rule != ResolutionRule::Reference) {
                let seems_intended = intent.seems_intended(&pairing.method_set.id);
                if let Some(method) = pairing.method_set.method(&required.key)
                    && !method.r#abstract
                {
                    found.push(MatchingMethod { id: method.declared.clone(), seems_intended });
                }
            }
        }
        Ok(found)
    }
}
