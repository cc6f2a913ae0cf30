use super::{Content, ModFile, Root, Scan};
use crate::model::{below, join};

#[derive(Debug)]
pub struct GoModule {
    pub folder: String,
    /// Empty if `go.mod` does not say.
    pub path: String,
    pub file: ModFile,
    /// An index into [`Modules::workspaces`].
    pub workspace: Option<usize>,
    /// Why `go` must not be started in it.
    pub refusal: Option<String>,
}

#[derive(Debug)]
pub struct Workspace {
    pub folder: String,
    pub file: ModFile,
}

/// The modules and workspaces of a repository.
#[derive(Debug, Default)]
pub struct Modules {
    pub modules: Vec<GoModule>,
    pub workspaces: Vec<Workspace>,
}

impl Modules {
    pub fn read(root: &Root, scan: &Scan, use_workspaces: bool) -> Self {
        let mut found = Self::default();
        let parse = |path: String| ModFile::parse(&root.read(&path).unwrap_or_default());
        let named =
            |name: &'static str| scan.entries().filter(move |(_, entry)| entry.name == name).map(|(folder, _)| folder);
        if use_workspaces {
            found.workspaces = named("go.work")
                .map(|folder| Workspace { folder: folder.to_owned(), file: parse(join(folder, "go.work")) })
                .collect();
        }
        for folder in named("go.mod") {
            let file = parse(join(folder, "go.mod"));
            let workspace = (0..found.workspaces.len())
                .filter(|&at| found.workspaces[at].members(root).any(|member| member == folder))
                .max_by_key(|&at| found.workspaces[at].folder.len());
            let mut read_by_go = ["go.mod", "go.sum", "vendor/modules.txt"].map(|name| join(folder, name)).to_vec();
            if let Some(at) = workspace {
                read_by_go.extend(["go.work", "go.work.sum"].map(|name| join(&found.workspaces[at].folder, name)));
            }
            let refusal = read_by_go.iter().find_map(|path| match &scan.entry(path)?.content {
                Content::Unread(cause) => Some(format!("{path} {cause}")),
                Content::Read { .. } => None,
            });
            let path = file.values("module").next().unwrap_or_default().to_owned();
            found.modules.push(GoModule { folder: folder.to_owned(), path, file, workspace, refusal });
        }
        found
    }

    /// The innermost module around a folder.
    pub fn around(&self, folder: &str) -> Option<usize> {
        (0..self.modules.len())
            .filter(|&at| below(folder, &self.modules[at].folder).is_some())
            .max_by_key(|&at| self.modules[at].folder.len())
    }

    /// How a folder is imported. One in no module gets `_/folder`.
    pub fn import_path(&self, folder: &str) -> String {
        match self.around(folder).map(|at| &self.modules[at]).filter(|module| !module.path.is_empty()) {
            Some(module) => {
                let prefix = if module.path == "std" { "" } else { &module.path };
                join(prefix, below(folder, &module.folder).unwrap_or_default())
            }
            None => join("_", folder),
        }
    }
}

impl Workspace {
    /// The folders of its modules, from the root.
    pub fn members<'a>(&'a self, root: &'a Root) -> impl Iterator<Item = String> + 'a {
        self.file.values("use").map(|member| root.relative(&self.resolve(root, member)))
    }

    pub fn resolve(&self, root: &Root, path: &str) -> std::path::PathBuf {
        root.absolute(&std::path::Path::new(&self.folder).join(path).to_string_lossy())
    }
}
