//! Measures of a repository's shape, over the files of every platform and without tests.

use std::collections::{BTreeMap, BTreeSet};

use super::Symbol;
use super::sources::{ImportSite, Sources};
use crate::model::Kind;

/// The imports among the repository's packages, by the two folders, each with its first site.
pub fn couplings<'s, 'g>(sources: &'s Sources<'g>) -> BTreeMap<(&'g str, &'s str), ImportSite<'g>> {
    let mut edges = BTreeMap::new();
    for site in sources.imports() {
        let file = sources.graph.file(site.file);
        if let Some(to) = sources.folder_of(&site.import.path).filter(|_| !file.test) {
            edges.entry((file.folder(), to)).or_insert(site);
        }
    }
    edges
}

pub struct Coupling<'g> {
    /// Its first import of one of the repository's packages.
    pub site: ImportSite<'g>,
    pub incoming: u32,
    pub outgoing: u32,
}

impl Coupling<'_> {
    pub fn instability(&self) -> f64 {
        f64::from(self.outgoing) / f64::from(self.incoming + self.outgoing)
    }
}

/// Of each package that imports another of the repository's, but for programs, which nothing can import.
pub fn instabilities<'g>(sources: &Sources<'g>) -> Vec<Coupling<'g>> {
    let (edges, mut packages) = (couplings(sources), BTreeMap::new());
    for (&(from, _), &site) in &edges {
        packages.entry(from).or_insert(Coupling { site, incoming: 0, outgoing: 0 }).outgoing += 1;
    }
    for (_, to) in edges.keys() {
        packages.get_mut(*to).into_iter().for_each(|coupling| coupling.incoming += 1);
    }
    let mains = sources.declarations().filter(|symbol| symbol.kind == Kind::Function && symbol.id.name() == "main");
    for file in mains.filter_map(|main| main.file) {
        if sources.graph.package_of(file).is_none_or(|package| package.name == "main") {
            packages.remove(sources.graph.file(file).folder());
        }
    }
    packages.into_values().collect()
}

/// Each type with the number of methods that are written for it. One for several platforms counts once.
pub fn method_counts<'g>(sources: &Sources<'g>) -> Vec<(Symbol<'g>, u32)> {
    let mut methods: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for method in sources.written().filter(|symbol| symbol.kind == Kind::Method) {
        if let Some(receiver) = method.id.receiver() {
            methods.entry(receiver).or_default().insert(method.id.identifier().to_owned());
        }
    }
    let types = sources.declarations().filter(|symbol| symbol.kind.is_type());
    types.filter_map(|ty| methods.remove(&ty.id).map(|names| (ty, names.len() as u32))).collect()
}
