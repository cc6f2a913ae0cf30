//! Decides which labels can be in one binary with a call. Type flow merges all programs and test binaries of a
//! repository, so on its own it lets a value of one program get to a call that only another program has.
//!
//! A label is in a binary if a file that mentions it is. Every package counts as the root of a binary, and so do the tests
//! of every folder. A client is one more binary, which links every package that it can import.

use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;

use super::pools::has_clients;
use super::program::{FlowProgram, Label, LabelId, UNREAD_VALUE};
use super::propagation::{LabelSet, Node, Propagation};
use crate::model::{CancelToken, Cancelled, FlowBasis, PackageIndex};
use crate::store::Graph;

/// The nodes of a package without its tests, or of the test files of a folder.
#[derive(Clone, Copy)]
struct Unit {
    /// Has the labels of the unit and of all that it imports.
    imported: Node,
    /// Has the labels of every binary that links the unit.
    linked: Node,
}

pub struct Binaries<'g> {
    graph: &'g Graph,
    flow: Propagation,
    /// By [`PackageIndex`].
    packages: Vec<Unit>,
    /// The unit of each of [`FlowProgram::files`].
    files: Vec<Unit>,
}

impl<'g> Binaries<'g> {
    pub fn new(program: &FlowProgram<'g>) -> Self {
        let graph = program.graph;
        let mut this = Self { graph, flow: Propagation::default(), packages: Vec::new(), files: Vec::new() };
        // No unit may get `NO_NODE`.
        this.flow.add_node(LabelSet::default(), None);
        this.packages = graph.catalog.packages.iter().map(|_| this.add_unit()).collect();
        let mut tests_by_folder: FxHashMap<&str, Unit> = FxHashMap::default();
        for (package, index) in graph.catalog.packages.iter().zip(PackageIndex::all()) {
            this.add_imports(this.packages[index.as_usize()], package.imports.iter().copied());
            if let Some(folder) = &package.folder {
                let tests = *tests_by_folder.entry(folder).or_insert_with(|| this.add_unit());
                this.add_imports(tests, package.test_imports.iter().copied().chain([index]));
            }
        }
        for file in &program.files {
            let entry = graph.file(file.id);
            let unit = match (tests_by_folder.get(entry.folder()), entry.package) {
                (Some(&tests), _) if entry.test => tests,
                (_, Some(package)) => this.packages[package.as_usize()],
                _ => this.add_unit(),
            };
            this.files.push(unit);
            this.add_labels(unit, file.all_nodes().filter_map(|node| program.node(node).label).collect());
        }
        this
    }

    fn add_unit(&mut self) -> Unit {
        let imported = self.flow.add_node(LabelSet::default(), None);
        let linked = self.flow.add_node(LabelSet::new([UNREAD_VALUE].into()), None);
        self.flow.add_edge(imported, linked);
        Unit { imported, linked }
    }

    fn add_imports(&mut self, importer: Unit, packages: impl IntoIterator<Item = PackageIndex>) {
        for package in packages {
            let package = self.packages[package.as_usize()];
            self.flow.add_edge(package.imported, importer.imported);
            self.flow.add_edge(importer.linked, package.linked);
        }
    }

    fn add_labels(&mut self, unit: Unit, labels: RoaringBitmap) {
        let node = self.flow.add_node(labels.into(), None);
        self.flow.add_edge(node, unit.imported);
    }

    /// Adds the functions that no file needs to mention. Unread code can make a value of an exported function wherever
    /// its package is linked, and `reflect.MakeFunc` makes one in the package that calls it.
    fn add_unmentioned_functions(&mut self, program: &FlowProgram) {
        let mut by_package: FxHashMap<PackageIndex, RoaringBitmap> = FxHashMap::default();
        for (label, id) in program.labels.iter().zip(0 as LabelId..) {
            let package = match label {
                Label::Function { id, .. } if id.has_exported_name() || program.linked_symbols.contains(id) => {
                    id.package()
                }
                Label::MadeByReflection(reflection) => program.node(*reflection).name,
                _ => continue,
            };
            if let Some(package) = self.graph.find_package(package) {
                by_package.entry(package).or_default().insert(id);
            }
        }
        for (package, labels) in by_package {
            self.add_labels(self.packages[package.as_usize()], labels);
        }
    }

    /// Adds the binaries that `basis` allows. The bases must come in ascending order.
    pub fn assume(&mut self, program: &FlowProgram, basis: FlowBasis, cancel: CancelToken) -> Result<(), Cancelled> {
        let packages = self.graph.catalog.packages.iter().zip(PackageIndex::all());
        match basis {
            FlowBasis::Traced => {}
            FlowBasis::Unread => {
                self.add_unmentioned_functions(program);
                // `plugin.Open` links a `main` package into a running program.
                if let Some(loader) = self.graph.find_package("plugin") {
                    let plugins = packages.filter(|(package, _)| package.name == "main").map(|(_, index)| index);
                    self.add_imports(self.packages[loader.as_usize()], plugins);
                }
            }
            FlowBasis::Client => {
                let client = self.add_unit();
                let importable = packages.filter(|(package, _)| has_clients(package) || package.is_external());
                self.add_imports(client, importable.map(|(_, index)| index));
            }
        }
        self.flow.propagate(cancel)
    }

    /// Returns the labels that can be in one binary with a file, given by its index in [`FlowProgram::files`].
    pub fn labels_linked_with(&self, file: usize) -> &LabelSet {
        self.flow.labels(self.files[file].linked)
    }
}
