//! Finds the folders that `./...` matches in each module of the root, and in each module that a `go.work` uses. A
//! `vendor` folder is listed too, without its subfolders. A folder that git ignores is left out, unless it has tracked
//! sources.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::gitignore::IgnoreRules;
use super::listing::{self, ListedFolder};
use super::scanned_folder::ScannedFolder;
use super::stamp::Stamp;
use super::{ModFile, Root, git};
use crate::model::{Gap, base_name, join_path, relative_to};

/// Why a walk leaves out a folder, other than by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    GitIgnored,
    /// An `ignore` directive of go.mod matches the folder.
    ModuleIgnored,
}

/// The state and the result of one traversal of the root's folders.
pub struct Walk<'a> {
    pub(super) root: &'a Root,
    /// The ignore patterns that apply at the current folder, or `None` outside a git checkout.
    rules: Option<IgnoreRules>,
    /// The paths of the folders visited so far.
    pub(super) walked: FxHashSet<String>,
    /// The folders still to walk from: the root, then those that the `use` directives of a go.work name.
    pending_modules: Vec<String>,
    /// The folders found, with the names of their files. Sorted by path once the walk is done.
    pub(super) folders: Vec<ScannedFolder>,
    /// Other paths that affected the result, each with its stamp (a hash of its `stat` data). The walk must be repeated
    /// if one changes.
    pub(super) guards: Vec<(PathBuf, Stamp)>,
    /// The Go code of the checkout that the walk could not see.
    pub(super) gaps: Vec<Gap>,
    /// The path of each folder that git or go.mod ignores, with the reason. Its subfolders are not listed.
    pub skipped: Vec<(String, Skip)>,
}

/// The module that contains the current folder.
#[derive(Clone, Copy, Default)]
struct EnclosingModule<'a> {
    folder: &'a str,
    /// The patterns of the `ignore` directives in the module's go.mod.
    ignore_directives: &'a [String],
}

impl<'a> Walk<'a> {
    /// Walks the root. The files of the folders are listed, but not read.
    pub fn run(root: &'a Root) -> Self {
        let (walked, folders, guards, gaps, skipped) = Default::default();
        let pending_modules = vec![String::new()];
        let mut walk = Self { root, rules: None, walked, pending_modules, folders, guards, gaps, skipped };
        while let Some(member) = walk.pending_modules.pop() {
            if !walk.walked.contains(&member) && (member.is_empty() || root.confines(&member)) {
                walk.walk_tree(&member);
            }
        }
        walk.find_gaps();
        walk.folders.sort_by(|a, b| a.path.cmp(&b.path));
        walk
    }

    /// Records that the walk must be repeated if `path` is created, changed or deleted.
    pub(super) fn add_guard(&mut self, path: PathBuf) {
        if self.guards.iter().all(|(known, _)| *known != path) {
            let stamp = Stamp::settled_at(&path);
            self.guards.push((path, stamp));
        }
    }

    /// Records a gap for a failure of git, and a guard that never matches, so that every update walks again until git
    /// works.
    pub(super) fn record_git_failure(&mut self, path: &str, cause: String) {
        self.guards.push((self.root.path().to_owned(), Stamp::UNSETTLED));
        self.gaps.push(Gap::GitFailed { path: path.to_owned(), cause });
    }

    /// Walks `start` and its subfolders, under the ignore patterns of the folders above it.
    fn walk_tree(&mut self, start: &str) {
        match self.root.git_top() {
            Some(top) => {
                let mut rules = self.enter_checkout(top);
                let absolute = self.root.absolute(start);
                let ancestors: Vec<_> =
                    absolute.ancestors().skip(1).take_while(|folder| folder.starts_with(top)).collect();
                for folder in ancestors.into_iter().rev() {
                    rules.add(folder, &folder.join(".gitignore"));
                    self.add_guard(folder.join(".gitignore"));
                }
                self.rules = Some(rules);
            }
            None => self.add_guard(self.root.path().join(".git")),
        }
        self.walk_folder(start, EnclosingModule::default(), false);
    }

    /// Returns the rules of a checkout's `info/exclude`, and records its submodules that are not checked out.
    fn enter_checkout(&mut self, top: &Path) -> IgnoreRules {
        let (mut rules, exclude) = (IgnoreRules::new(top), git::git_dirs(top).common.join("info/exclude"));
        rules.add(top, &exclude);
        self.add_guard(exclude);
        self.find_absent_submodules(top);
        rules
    }

    /// Lists a folder and walks its subfolders. `in_ignored` means that git ignores the folder, so a subfolder is
    /// walked only if it has tracked sources.
    fn walk_folder(&mut self, path: &str, module: EnclosingModule, in_ignored: bool) {
        if !self.walked.insert(path.to_owned()) {
            return;
        }
        let ListedFolder { folder, subfolders, has_git } = listing::list(self.root, path);
        let absolute = self.root.absolute(path);
        let has = |name: &str| folder.entries.iter().any(|entry| entry.name == name);

        // The patterns of a checkout do not apply in its submodules.
        let is_nested = has_git && Some(&*absolute) != self.root.git_top();
        let mut outer_rules = None;
        if is_nested {
            let rules = self.enter_checkout(&absolute);
            outer_rules = self.rules.replace(rules);
        }
        let outer_pattern_count = self.rules.as_ref().map_or(0, |rules| rules.patterns.len());
        if has(".gitignore")
            && let Some(rules) = &mut self.rules
        {
            rules.add(&absolute, &absolute.join(".gitignore"));
        }

        if has("go.work") {
            self.queue_workspace_modules(path);
        }
        let mut ignore_directives = None;
        if has("go.mod") {
            let file = ModFile::parse(&self.root.read(&join_path(path, "go.mod")).unwrap_or_default());
            ignore_directives = Some(file.values("ignore").map(str::to_owned).collect::<Vec<_>>());
        }
        let module = match &ignore_directives {
            Some(ignore_directives) => EnclosingModule { folder: path, ignore_directives },
            None => module,
        };
        self.folders.push(folder);
        if base_name(path) != "vendor" {
            for name in &subfolders {
                self.walk_subfolder(&absolute.join(name), module, in_ignored && !is_nested);
            }
        }

        if is_nested {
            self.rules = outer_rules;
        } else if let Some(rules) = &mut self.rules {
            rules.patterns.truncate(outer_pattern_count);
        }
    }

    /// Walks a subfolder, or records it as skipped if go.mod or git ignores it.
    fn walk_subfolder(&mut self, absolute: &Path, module: EnclosingModule, in_ignored: bool) {
        let path = self.root.relative(absolute);
        let in_module = relative_to(&path, module.folder).unwrap_or(&path);
        if module.ignore_directives.iter().any(|pattern| module_ignores(pattern, in_module)) {
            self.skipped.push((path, Skip::ModuleIgnored));
            return;
        }
        let is_ignored = in_ignored || self.rules.as_ref().is_some_and(|rules| rules.is_ignored(absolute));
        if !is_ignored || base_name(&path) == "vendor" || self.is_tracked(&path, absolute) {
            self.walk_folder(&path, module, is_ignored);
        } else {
            self.skipped.push((path, Skip::GitIgnored));
        }
    }

    /// Reports whether an ignored folder has sources in git's index, or files in the revision or patch that overlays
    /// the root.
    fn is_tracked(&mut self, path: &str, absolute: &Path) -> bool {
        if self.root.overlay().below(path).any(|(_, exists)| exists) {
            return true;
        }
        let Some(rules) = &mut self.rules else { return false };
        let (answer, index) = (rules.has_tracked_sources(absolute), git::git_dirs(&rules.top).worktree.join("index"));
        self.add_guard(index);
        answer.unwrap_or_else(|cause| {
            if self.root.go_files_below(path).next().is_some() {
                self.record_git_failure(path, cause);
            }
            false
        })
    }

    /// Queues the modules that the `go.work` of a folder uses.
    fn queue_workspace_modules(&mut self, folder: &str) {
        let file = ModFile::parse(&self.root.read(&join_path(folder, "go.work")).unwrap_or_default());
        for member in file.values("use").map(|member| self.root.resolve(folder, member)) {
            if self.root.is_file(&join_path(&member, "go.mod")) {
                self.pending_modules.push(member);
            } else {
                // The module may be hidden, ignored or outside the root, where no listing would show its go.mod being
                // created.
                self.add_guard(self.root.absolute(&member).join("go.mod"));
            }
        }
    }
}

/// Reports whether the pattern of an `ignore` directive matches a folder, given relative to its module. `./x` matches
/// only at the top of the module, and `x` or `/x` at any depth.
fn module_ignores(pattern: &str, folder: &str) -> bool {
    let with_slashes = |path: &str| format!("/{}/", path.trim_matches('/')).replace("//", "/");
    match pattern.strip_prefix("./") {
        Some(rooted) => with_slashes(folder).starts_with(&with_slashes(rooted)),
        None => with_slashes(folder).contains(&with_slashes(pattern)),
    }
}
