//! Finds the packages in a test binary that is built with other tags than the graph was.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::tagged::TaggedFile;
use crate::model::{BuildTarget, base_name};
use crate::repo::selects;
use crate::store::Graph;

/// The imports of the repository's packages under any tags.
pub struct TaggedImports<'a> {
    pub graph: &'a Graph,
    /// The number of each import path. The graph's packages have their indexes, and then come the packages that only
    /// tagged files are in or import.
    numbers: FxHashMap<String, usize>,
    /// The tagged files, each with its imports, by the number of their folder's package.
    tagged: FxHashMap<usize, Vec<(&'a TaggedFile, Vec<usize>)>>,
}

/// The packages of one test binary.
pub struct LinkedPackages<'a> {
    numbers: &'a FxHashMap<String, usize>,
    is_linked: FixedBitSet,
}

impl LinkedPackages<'_> {
    pub fn contains(&self, import_path: &str) -> bool {
        self.numbers.get(import_path).is_some_and(|&number| self.is_linked[number])
    }
}

impl<'a> TaggedImports<'a> {
    pub fn new(graph: &'a Graph, files: &'a [TaggedFile]) -> Self {
        let ids = graph.catalog.packages.iter().map(|package| package.id.to_string());
        let mut numbers: FxHashMap<_, _> = ids.zip(0..).collect();
        let mut number_of = |path: String| {
            let next = numbers.len();
            *numbers.entry(path).or_insert(next)
        };
        let mut tagged: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for file in files {
            let package = number_of(graph.catalog.import_path(graph.file(file.id).folder()));
            let imports = file.header.imports.iter().cloned().map(&mut number_of).collect();
            tagged.entry(package).or_default().push((file, imports));
        }
        Self { graph, numbers, tagged }
    }

    /// Returns the packages in the test binary of `folder`, built with `tags`. This is an over-approximation, since it
    /// keeps the imports of the files that `tags` exclude.
    pub fn linked(&self, folder: &str, tags: &[String]) -> LinkedPackages<'_> {
        let (graph, tested_path) = (self.graph, self.graph.catalog.import_path(folder));
        let target = BuildTarget { tags: tags.to_vec(), ..graph.catalog.target.clone() };
        let tested_paths = [format!("{tested_path}_test"), tested_path];
        let tested: Vec<_> = tested_paths.iter().filter_map(|path| self.numbers.get(path).copied()).collect();
        let (mut is_linked, mut pending) = (FixedBitSet::with_capacity(self.numbers.len()), tested.clone());
        while let Some(number) = pending.pop() {
            if is_linked.put(number) {
                continue;
            }
            let is_tested = tested.contains(&number);
            if let Some(package) = graph.catalog.packages.get(number) {
                let of_tests = if is_tested { &package.test_imports[..] } else { &[] };
                pending.extend(package.imports.iter().chain(of_tests).map(|index| index.as_usize()));
            }
            for (file, imports) in self.tagged.get(&number).into_iter().flatten() {
                let graph_file = graph.file(file.id);
                if (is_tested || !graph_file.test) && selects(&target, base_name(&graph_file.path), &file.header) {
                    pending.extend(imports);
                }
            }
        }
        LinkedPackages { numbers: &self.numbers, is_linked }
    }
}
