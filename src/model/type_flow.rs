//! The solution of type flow: which functions each dynamic call of a repository may run.
//!
//! It is plain data, with no positions and no file ids, so it stays valid while edits leave the files' flow graphs
//! equal. `dataflow/type_flow` computes it, and `graph/dispatch` reads it.

use serde::{Deserialize, Serialize};

use super::{PackageId, SiteRef, SymbolId};

/// What must be assumed for a value to get somewhere, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FlowBasis {
    /// Nothing: the value is traced through code that was read.
    Traced,
    /// That reflection, or code that was not read, passes the value on.
    Unread,
    /// That a module which imports this one passes the value on.
    Client,
}

impl FlowBasis {
    pub const ALL: [Self; 3] = [Self::Traced, Self::Unread, Self::Client];
}

/// Something that flows to a site.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum FlowValue {
    /// A declared function or method.
    Function(SymbolId),
    /// A function literal: an index into [`TypeFlow::files`], and one into that file's closures.
    Literal { file: u32, index: u32 },
    /// The body of a range loop over a function: an index into [`TypeFlow::files`], and the site that calls the iterator.
    LoopBody { file: u32, site: SiteRef },
    /// A value of this named type.
    Type(SymbolId),
}

/// An index into [`TypeFlow::sets`]. Equal sets have equal indexes, and 0 is the empty set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ValueSet(pub u32);

/// An index into [`TypeFlow::lists`]. Equal lists have equal indexes, and 0 is the empty list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ValueList(pub u32);

/// What the solver found for one dynamic call, or for one value that is handed to another package.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SolvedSite {
    /// The functions and literals that the call may run.
    pub targets: ValueSet,
    /// The functions, literals and types that a dependency gets at this site, and may call back.
    pub callbacks: ValueSet,
    /// Set if a value that unread code made may get to the call.
    pub unread_value: Option<FlowBasis>,
    /// For the call of a function value in generic code, the signatures that instantiations give it.
    pub signatures: Option<Vec<(String, FlowBasis)>>,
}

/// The sites of one file, in the order of its flow graph.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SolvedFile {
    pub path: String,
    pub sites: Vec<SolvedSite>,
}

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TypeFlow {
    /// Sorted.
    pub values: Vec<FlowValue>,
    /// Each list has indexes into `values`, in ascending order.
    pub lists: Vec<Vec<u32>>,
    /// For each set, the values that it has on each [`FlowBasis`] or a lesser one. Many sites differ only in their few
    /// traced values, and share the long lists of the other bases.
    pub sets: Vec<[ValueList; 3]>,
    /// The files whose flow graphs were read, sorted by path.
    pub files: Vec<SolvedFile>,
    /// The packages of those files, sorted. Every other package is unread.
    pub read_packages: Vec<PackageId>,
    /// Some package of the repository is unread, because it does not type-check.
    pub has_unchecked_code: bool,
    /// The repository's functions, methods and literals that a dependency or reflection may call. Clients do not count.
    pub called_back: ValueSet,
    /// The repository's types that reach each named interface, sorted by the interface.
    pub interfaces: Vec<(SymbolId, ValueSet)>,
}

impl TypeFlow {
    /// Returns the solution for a site, or `None` if the file's flow graph was not read.
    pub fn site(&self, path: &str, site: SiteRef) -> Option<&SolvedSite> {
        self.sites_in(path)?.get(site.index()?)
    }

    /// Returns the sites of a file, or `None` if its flow graph was not read.
    pub fn sites_in(&self, path: &str) -> Option<&[SolvedSite]> {
        let index = self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok()?;
        Some(&self.files[index].sites)
    }

    /// Returns the values that a set has on a basis or a lesser one.
    pub fn list_of(&self, set: ValueSet, basis: FlowBasis) -> ValueList {
        self.sets[set.0 as usize][basis as usize]
    }

    pub fn values_of(&self, list: ValueList) -> impl Iterator<Item = &FlowValue> {
        self.lists[list.0 as usize].iter().map(|&value| &self.values[value as usize])
    }

    /// Returns the values of a set, each with the least basis on which it is there.
    pub fn values_in(&self, set: ValueSet) -> impl Iterator<Item = (&FlowValue, FlowBasis)> {
        self.values_up_to(set, FlowBasis::Client)
    }

    /// Returns those [`Self::values_in`] a set that are there on `basis` or a lesser one.
    pub fn values_up_to(&self, set: ValueSet, basis: FlowBasis) -> impl Iterator<Item = (&FlowValue, FlowBasis)> {
        let all = &self.lists[self.list_of(set, basis).0 as usize];
        all.iter().filter_map(move |&value| Some((&self.values[value as usize], self.least_basis(set, value)?)))
    }

    fn least_basis(&self, set: ValueSet, value: u32) -> Option<FlowBasis> {
        let has_value =
            |&basis: &FlowBasis| self.lists[self.list_of(set, basis).0 as usize].binary_search(&value).is_ok();
        FlowBasis::ALL.into_iter().find(has_value)
    }

    /// Returns the [`FlowValue::LoopBody`] values of a file, given by its index in `files`.
    pub fn loop_bodies_in(&self, file: u32) -> &[FlowValue] {
        let start_of =
            |file| self.values.partition_point(|value| *value < FlowValue::LoopBody { file, site: SiteRef(0) });
        &self.values[start_of(file)..start_of(file + 1)]
    }

    pub fn is_read(&self, package: &str) -> bool {
        self.read_packages.binary_search_by(|read| (**read).cmp(package)).is_ok()
    }

    /// Returns the repository's types that reach a named interface.
    pub fn types_reaching(&self, interface: &SymbolId) -> ValueSet {
        match self.interfaces.binary_search_by(|(id, _)| id.cmp(interface)) {
            Ok(position) => self.interfaces[position].1,
            Err(_) => ValueSet::default(),
        }
    }
}
