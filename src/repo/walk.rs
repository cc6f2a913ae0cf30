//! Finds the folders that the go command's wildcards would: those of `./...` in each module of the root.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::gitignore::IgnoreRules;
use super::listing::{self, Listed};
use super::scan::Folder;
use super::stamp::Stamp;
use super::{ModFile, Root, git};
use crate::model::{Gap, base_name, below, join};

/// Why a walk leaves out a folder whose name would let it in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    GitIgnored,
    /// By an `ignore` directive of go.mod.
    ModuleIgnored,
}

pub struct Walk<'a> {
    pub(super) root: &'a Root,
    /// `None` outside a git checkout.
    rules: Option<IgnoreRules>,
    pub(super) walked: FxHashSet<String>,
    /// The folders that `use` directives name, and that are yet to be walked.
    members: Vec<String>,
    pub(super) folders: Vec<Folder>,
    /// Files outside the walk that decided it.
    pub(super) guards: Vec<(PathBuf, Stamp)>,
    pub(super) gaps: Vec<Gap>,
    pub skipped: Vec<(String, Skip)>,
}

/// The module that a folder is in.
#[derive(Clone, Copy, Default)]
struct Enclosing<'a> {
    folder: &'a str,
    ignore_directives: &'a [String],
}

impl<'a> Walk<'a> {
    pub fn run(root: &'a Root) -> Self {
        let (walked, folders, guards, gaps, skipped) = Default::default();
        let members = vec![String::new()];
        let mut walk = Self { root, rules: None, walked, members, folders, guards, gaps, skipped };
        while let Some(member) = walk.members.pop() {
            if !walk.walked.contains(&member) && (member.is_empty() || root.confines(&member)) {
                walk.tree(&member);
            }
        }
        walk.find_gaps();
        walk.folders.sort_by(|a, b| a.path.cmp(&b.path));
        walk
    }

    pub(super) fn guard(&mut self, path: PathBuf) {
        if self.guards.iter().all(|(known, _)| *known != path) {
            let stamp = Stamp::settled_at(&path);
            self.guards.push((path, stamp));
        }
    }

    /// Notes that git failed. Until it works again, every update walks anew.
    pub(super) fn git_failed(&mut self, path: &str, cause: String) {
        self.guards.push((self.root.path().to_owned(), Stamp::UNSETTLED));
        self.gaps.push(Gap::GitFailed { path: path.to_owned(), cause });
    }

    fn tree(&mut self, start: &str) {
        match self.root.git_top() {
            Some(top) => {
                let mut rules = self.enter_checkout(top);
                let absolute = self.root.absolute(start);
                let above: Vec<_> = absolute.ancestors().skip(1).take_while(|folder| folder.starts_with(top)).collect();
                for folder in above.into_iter().rev() {
                    rules.add(folder, &folder.join(".gitignore"));
                    self.guard(folder.join(".gitignore"));
                }
                self.rules = Some(rules);
            }
            None => self.guard(self.root.path().join(".git")),
        }
        self.folder(start, Enclosing::default(), false);
    }

    fn enter_checkout(&mut self, top: &Path) -> IgnoreRules {
        let (mut rules, exclude) = (IgnoreRules::new(top), git::folders(top).1.join("info/exclude"));
        rules.add(top, &exclude);
        self.guard(exclude);
        self.find_absent_submodules(top);
        rules
    }

    /// With `in_ignored`, git ignores the folder, and only what it tracks there counts.
    fn folder(&mut self, path: &str, module: Enclosing, in_ignored: bool) {
        if !self.walked.insert(path.to_owned()) {
            return;
        }
        let Listed { folder, subfolders, has_git } = listing::list(self.root, path);
        let absolute = self.root.absolute(path);
        let has = |name: &str| folder.entries.iter().any(|entry| entry.name == name);

        // The patterns of a checkout do not apply in its submodules.
        let is_nested = has_git && Some(&*absolute) != self.root.git_top();
        let mut outer_rules = None;
        if is_nested {
            let rules = self.enter_checkout(&absolute);
            outer_rules = self.rules.replace(rules);
        }
        let outer_patterns = self.rules.as_ref().map_or(0, |rules| rules.patterns.len());
        if let (true, Some(rules)) = (has(".gitignore"), &mut self.rules) {
            rules.add(&absolute, &absolute.join(".gitignore"));
        }

        if has("go.work") {
            self.add_members(path);
        }
        let mut ignore_directives = None;
        if has("go.mod") {
            let file = ModFile::parse(&self.root.read(&join(path, "go.mod")).unwrap_or_default());
            ignore_directives = Some(file.values("ignore").map(str::to_owned).collect::<Vec<_>>());
        }
        let module = match &ignore_directives {
            Some(ignore_directives) => Enclosing { folder: path, ignore_directives },
            None => module,
        };
        self.folders.push(folder);
        if base_name(path) != "vendor" {
            for name in &subfolders {
                self.subfolder(&absolute.join(name), module, in_ignored && !is_nested);
            }
        }

        if is_nested {
            self.rules = outer_rules;
        } else if let Some(rules) = &mut self.rules {
            rules.patterns.truncate(outer_patterns);
        }
    }

    fn subfolder(&mut self, absolute: &Path, module: Enclosing, in_ignored: bool) {
        let path = self.root.relative(absolute);
        let in_module = below(&path, module.folder).unwrap_or(&path);
        if module.ignore_directives.iter().any(|pattern| module_ignores(pattern, in_module)) {
            self.skipped.push((path, Skip::ModuleIgnored));
            return;
        }
        let is_ignored = in_ignored || self.rules.as_ref().is_some_and(|rules| rules.matches(absolute));
        if !is_ignored || base_name(&path) == "vendor" || self.is_tracked(&path, absolute) {
            self.folder(&path, module, is_ignored);
        } else {
            self.skipped.push((path, Skip::GitIgnored));
        }
    }

    /// Whether an ignored folder holds sources of the index, or of the revision or patch that is laid over the root.
    fn is_tracked(&mut self, path: &str, absolute: &Path) -> bool {
        if self.root.overlay().below(path).any(|(_, exists)| exists) {
            return true;
        }
        let Some(rules) = &mut self.rules else { return false };
        let (answer, index) = (rules.tracks(absolute), git::folders(&rules.top).0.join("index"));
        self.guard(index);
        answer.unwrap_or_else(|cause| {
            if self.root.go_files_below(path).next().is_some() {
                self.git_failed(path, cause);
            }
            false
        })
    }

    /// Queues the modules that the `go.work` of a folder uses.
    fn add_members(&mut self, folder: &str) {
        let file = ModFile::parse(&self.root.read(&join(folder, "go.work")).unwrap_or_default());
        for member in file.values("use").map(|member| self.root.resolve(folder, member)) {
            if self.root.exists(&join(&member, "go.mod")) {
                self.members.push(member);
            } else {
                // It may be hidden, ignored or outside the root, so that no listing shows it come.
                self.guard(self.root.absolute(&member).join("go.mod"));
            }
        }
    }
}

/// Go's rule for an `ignore` directive: `./x` is that folder of the module, and `x` or `/x` is one at any depth.
fn module_ignores(pattern: &str, folder: &str) -> bool {
    let enclosed = |path: &str| format!("/{}/", path.trim_matches('/')).replace("//", "/");
    match pattern.strip_prefix("./") {
        Some(rooted) => enclosed(folder).starts_with(&enclosed(rooted)),
        None => enclosed(folder).contains(&enclosed(pattern)),
    }
}
