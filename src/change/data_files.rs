//! Finds the declarations that may read a changed file, through `//go:embed` or through a path in a string literal.
//!
//! Literals are matched as text, so a path that is computed at run time may be missed. Test selection therefore reports
//! a changed file with no known reader as a blind spot (a warning that tests may be missing). It does not if
//! [`is_irrelevant`] accepts the file, or if the build, a `testdata` folder or gosight.toml accounts for the file.

use globset::GlobMatcher;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::graph::{Symbol, root_relative_path};
use crate::model::{BuildUse, File, FileId, FileRole, Pos, Posting, base_name, folder_of, relative_to};
use crate::repo::go_glob;
use crate::store::{Graph, Result};

/// The extensions of documentation files. This and the following lists are separated by spaces.
const PROSE_EXTENSIONS: &str = "md markdown mdx rst adoc";
/// The names of documentation files, which match in any case and with no extension or `.txt`.
const PROSE_NAMES: &str = "readme changelog changes history license licence copying notice patents dco authors \
    contributors contributing maintainers owners owners_aliases codeowners security";
/// The settings of CI services, git, editors, linters, release tools and gosight, as files or folders.
const TOOL_NAMES: &str = ".github .gitlab .gitlab-ci .circleci .buildkite .travis .cirrus .drone .woodpecker \
    azure-pipelines jenkinsfile .codecov codecov .gitignore .gitattributes .gitmodules .mailmap .git-blame-ignore-revs \
    .editorconfig .vscode .idea .devcontainer .claude .cursor .mcp .golangci .pre-commit-config .yamllint \
    .markdownlint .goreleaser renovate gosight gosight-workspace .gograph";
const DOC_FOLDERS: &str = "doc docs documentation";
const IMAGE_EXTENSIONS: &str = "png jpg jpeg gif svg webp ico";

/// A changed file, seen as a build input or as data rather than as Go declarations.
#[derive(Default)]
pub struct ChangedFile<'g> {
    /// The file's path, followed by its other paths through the checkout's symbolic links. Never empty.
    pub paths: Vec<String>,
    /// The ways in which the go command uses the file in a build.
    pub build_uses: Vec<BuildUse>,
    /// The variables whose `//go:embed` patterns match the file.
    pub embedders: Vec<Symbol<'g>>,
    /// The declarations with a literal that names the file, or a folder around it that has no Go code.
    pub readers: Vec<Symbol<'g>>,
    /// The test code with a literal that may be part of the path: an ancestor folder such as `../..`, or a single word
    /// that is the name of the file or of a folder around it.
    pub possible_readers: Vec<Symbol<'g>>,
    /// The tests that gosight.toml lists for the file. `None` if no `[[affected]]` entry matches.
    pub configured: Option<ConfiguredTests<'g>>,
    /// If true, the file is not reported as a blind spot even if it selects no test. That holds for what
    /// [`is_irrelevant`] accepts, for indexed Go sources, for other Go code outside the root, and for a go.mod or
    /// go.work that was only reformatted.
    pub is_irrelevant: bool,
}

/// The tests that the `[[affected]]` entries of gosight.toml list for a file.
#[derive(Default)]
pub struct ConfiguredTests<'g> {
    /// The folders whose tests all run.
    pub folders: Vec<String>,
    pub tests: Vec<Symbol<'g>>,
}

impl ChangedFile<'_> {
    pub fn path(&self) -> &str {
        &self.paths[0]
    }

    /// Reports whether `symbol` is a reader or a possible reader of the file.
    pub fn is_named_by(&self, symbol: &Symbol) -> bool {
        self.readers.iter().chain(&self.possible_readers).any(|reader| reader.id == symbol.id)
    }
}

/// Reports whether a file is documentation or a tool's settings. Tests are assumed not to read such a file, unless a
/// literal names it.
pub fn is_irrelevant(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let is_among = |list: &str, word: &str| list.split_whitespace().any(|known| known == word);
    let (name, mut folders) = (base_name(&path), folder_of(&path).split('/'));
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    // The first word of `license-mit.txt` is `license`.
    let first_word = name.split(['.', '-']).next().unwrap_or(name);
    if extension == "go" || path.split('/').any(|part| part == "testdata") {
        return false;
    }
    let is_prose =
        is_among(PROSE_EXTENSIONS, extension) || is_among(PROSE_NAMES, first_word) && ["", "txt"].contains(&extension);
    let is_tool_setting = is_among(TOOL_NAMES, stem(name))
        || path.split('/').any(|part| part.starts_with('.') && is_among(TOOL_NAMES, stem(part)));
    let is_doc_asset = (is_among(IMAGE_EXTENSIONS, extension) || extension == "txt")
        && folders.any(|folder| is_among(DOC_FOLDERS, folder));
    is_prose || is_tool_setting || is_doc_asset
}

/// Returns a file name without its extensions. A leading dot is kept, so `.golangci.yml` gives `.golangci`.
fn stem(name: &str) -> &str {
    match name.char_indices().skip(1).find(|&(_, c)| c == '.') {
        Some((dot, _)) => &name[..dot],
        None => name,
    }
}

/// Returns `path` and then each folder around it, ending with the root as the empty string.
fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| if path.is_empty() { None } else { Some(folder_of(path)) })
}

/// Reports whether a `//go:embed` pattern matches `path`, which is relative to the package's folder. A pattern that
/// does not compile is assumed to match.
fn embeds(pattern: &str, path: &str) -> bool {
    go_glob(pattern.trim_start_matches("all:"))
        .is_none_or(|matcher| ancestors(path).any(|path| !path.is_empty() && matcher.is_match(path)))
}

/// Fills in [`ChangedFile::embedders`] for each changed file.
pub fn find_embedders<'g>(graph: &'g Graph, changed: &mut [ChangedFile<'g>]) -> Result<()> {
    for file in graph.lookup([Posting::Embeds])? {
        for symbol in Symbol::in_file(graph, file)? {
            for pattern in symbol.decl.iter().flat_map(|decl| &decl.embed_patterns) {
                for changed in changed.iter_mut() {
                    if relative_to(changed.path(), graph.file(file).folder()).is_some_and(|path| embeds(pattern, path))
                    {
                        changed.embedders.push(symbol.clone());
                    }
                }
            }
        }
    }
    Ok(())
}

/// Access to the files that a graph was built from.
pub trait SourceTree: Sync {
    /// Returns the string literals of a file that could be paths, with their positions.
    fn path_literals(&self, file: FileId) -> Vec<(Pos, String)>;
    /// Reports whether `path`, which is relative to the root, exists.
    fn exists(&self, path: &str) -> bool;
}

/// How strongly a string literal refers to a changed file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum PathMatch {
    /// See [`ChangedFile::possible_readers`].
    PossibleReader,
    /// See [`ChangedFile::readers`].
    Reader,
}

/// A string literal, interpreted as a path.
struct PathLiteral<'a> {
    /// The path from the root, assuming that the literal is relative to its file's folder, where the package's tests
    /// run.
    resolved: String,
    /// The literal without leading `../`, `./` and `/`, for matching a path that is relative to some other folder.
    tail: &'a str,
    /// Whether the literal starts with `..`.
    starts_with_parent: bool,
    /// Whether the literal is in a test file.
    in_test: bool,
    /// The literal as a glob from the root, if it is in a test and matches files by extension, as `*.md` does.
    pattern: Option<GlobMatcher>,
}

impl<'a> PathLiteral<'a> {
    fn new(file: &File, text: &'a str) -> Self {
        let text = text.strip_prefix("file://").unwrap_or(text);
        // Of a glob or a format string, only the folder before the first wildcard or verb is known.
        let fixed = text.find(['*', '%', '?']).map_or(text, |index| folder_of(&text[..index]));
        let mut tail = fixed.trim_end_matches('/');
        while let Some(rest) = ["../", "./", "/"].iter().find_map(|start| tail.strip_prefix(start)) {
            tail = rest;
        }
        let starts_with_parent = fixed == ".." || fixed.starts_with("../");
        let is_pattern = file.test && base_name(text).starts_with("*.");
        let pattern = if is_pattern { go_glob(&root_relative_path(file.folder(), text)) } else { None };
        Self {
            resolved: root_relative_path(file.folder(), fixed),
            tail,
            starts_with_parent,
            in_test: file.test,
            pattern,
        }
    }

    /// Returns how the literal refers to a changed file, if it does. `data_paths` holds the file's path, followed by
    /// the folders around it that have no Go code.
    fn matches(&self, data_paths: &[&str], is_irrelevant: bool, tree: &dyn SourceTree) -> Option<PathMatch> {
        let changed_path = data_paths.first();
        let is_globbed = self.pattern.as_ref().zip(changed_path).is_some_and(|(pattern, path)| pattern.is_match(path));
        if is_globbed || data_paths.contains(&&*self.resolved) {
            return Some(PathMatch::Reader);
        }
        let has_folders = self.tail.contains('/');
        if !has_folders && (is_irrelevant && !self.in_test || self.tail.ends_with(".go")) {
            return None;
        }
        let ends_with_tail =
            |path: &&str| path.strip_suffix(self.tail).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
        // A literal that resolves to an existing file means that file, and not another file of the same name.
        if !self.tail.is_empty()
            && data_paths.iter().any(ends_with_tail)
            && (data_paths.contains(&self.tail) && has_folders || !tree.exists(&self.resolved))
        {
            if has_folders || self.tail.contains('.') {
                return Some(PathMatch::Reader);
            } else if self.in_test && !is_irrelevant && self.tail != "testdata" {
                return Some(PathMatch::PossibleReader);
            }
        }
        let is_ancestor =
            self.starts_with_parent && changed_path.is_some_and(|path| relative_to(path, &self.resolved).is_some());
        if is_ancestor && self.in_test && !is_irrelevant { Some(PathMatch::PossibleReader) } else { None }
    }
}

/// Fills in the readers and possible readers of each changed file, from the source files that `is_searched` accepts. No
/// readers are looked for under a path that is in a `vendor` folder.
pub fn find_readers<'g>(
    graph: &'g Graph,
    changed: &mut [ChangedFile<'g>],
    is_searched: impl Fn(&File) -> bool + Sync,
    tree: &dyn SourceTree,
) -> Result<()> {
    let sources: Vec<_> = graph.files().filter(|(_, file)| file.role == FileRole::Source).collect();
    let code_folders: FxHashSet<_> = sources.iter().flat_map(|(_, file)| ancestors(file.folder())).collect();
    // For each path of each changed file: the file's index, and the path with the code-free folders around it.
    let mut wanted: Vec<(usize, Vec<&str>)> = Vec::new();
    for (index, file) in changed.iter().enumerate() {
        for name in file.paths.iter().filter(|name| !name.split('/').any(|part| part == "vendor")) {
            let is_data = |path: &&str| !code_folders.contains(path) && base_name(path) != "..";
            wanted.push((index, ancestors(name).take_while(is_data).collect()));
        }
    }
    if wanted.is_empty() {
        return Ok(());
    }
    let base_names: FxHashSet<_> =
        wanted.iter().flat_map(|(_, data_paths)| data_paths).map(|path| base_name(path)).collect();
    let matches_in_file = |&(id, file): &(FileId, &File)| {
        let mut found = Vec::new();
        for (pos, text) in tree.path_literals(id) {
            let literal = PathLiteral::new(file, &text);
            if !literal.starts_with_parent && literal.pattern.is_none() && !base_names.contains(base_name(literal.tail))
            {
                continue;
            }
            for (index, data_paths) in &wanted {
                if let Some(strength) = literal.matches(data_paths, changed[*index].is_irrelevant, tree) {
                    found.push((*index, strength, id, pos));
                }
            }
        }
        found
    };
    let found: Vec<_> =
        sources.par_iter().filter(|(_, file)| is_searched(file)).flat_map_iter(matches_in_file).collect();
    for (index, strength, file, pos) in found {
        let symbol = Symbol::enclosing(graph, file, pos)?;
        let list = match strength {
            PathMatch::Reader => &mut changed[index].readers,
            PathMatch::PossibleReader => &mut changed[index].possible_readers,
        };
        if symbol.decl.is_some() && list.last().is_none_or(|last| last.id != symbol.id) {
            list.push(symbol);
        }
    }
    Ok(())
}
