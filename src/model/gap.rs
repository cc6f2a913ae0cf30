//! The inputs of a build that a graph lacks, and that are no file of its catalog.

use serde::{Deserialize, Serialize};

use super::{BlindKind, BlindSpot};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Gap {
    /// Go files that git tracks and a sparse checkout leaves off the disk.
    Sparse { first: String, count: usize },
    /// git could not say which files it tracks, so the Go files at this path may be missing.
    GitFailed { path: String, cause: String },
    /// The folder of a submodule that is not checked out.
    AbsentSubmodule(String),
    /// The `go.mod` or `go.work` of a module outside the root that is built with a module inside it.
    OutsideImporter(String),
    /// The file that `GOFLAGS=-overlay` names.
    GoOverlay(String),
}

impl Gap {
    /// Whether the repository's own code is missing. A submodule and an importer are code of others.
    pub fn makes_incomplete(&self) -> bool {
        !matches!(self, Self::AbsentSubmodule(_) | Self::OutsideImporter(_))
    }

    pub fn blind_spot(&self) -> BlindSpot {
        let (kind, file, message) = match self {
            Self::Sparse { first, count: 1 } => {
                (BlindKind::MissingFile, first, "is outside the sparse checkout".to_owned())
            }
            Self::Sparse { first, count } => (
                BlindKind::MissingFile,
                first,
                format!("and {} more Go files are outside the sparse checkout", count - 1),
            ),
            Self::GitFailed { path, cause } => {
                (BlindKind::MissingFile, path, format!("may hold Go files that git tracks, but {cause}"))
            }
            Self::AbsentSubmodule(folder) => {
                (BlindKind::MissingFile, folder, "is a submodule that is not checked out".to_owned())
            }
            Self::OutsideImporter(file) => (
                BlindKind::MissingFile,
                file,
                "builds code outside the root with this module; a go.work above both would include it".to_owned(),
            ),
            Self::GoOverlay(file) => {
                (BlindKind::BuildInput, file, "is an overlay in GOFLAGS, which gosight does not apply".to_owned())
            }
        };
        BlindSpot { kind, file: file.clone(), line: 0, message }
    }
}
