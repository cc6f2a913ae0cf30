//! Holds each table to its library's own source, at the version that a module in `testdata` pins.
//!
//! A file in `testdata/libraries` names the module, and for each package the relevant types with their functions that
//! are of no interest. The type `""` stands for package-level functions. Every type that a table names is relevant too.
//! Each exported function of a relevant type must be in the table or in the file, so a new version shows its gaps.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde::Deserialize;

use super::{ALL, Catalogue};
use crate::model::NoProgress;
use crate::platform::child;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PinnedLibrary {
    /// The folder of the module that requires the library.
    module: String,
    /// By import path and then by type, the names that are of no interest, separated by spaces.
    packages: BTreeMap<String, BTreeMap<String, String>>,
}

/// Returns the import path, the type and the name of each exported function of a library's packages.
fn exported_functions(project: &Path, library: &PinnedLibrary) -> BTreeSet<[String; 3]> {
    let mut go = child::command(Path::new("go"), &project.join(&library.module));
    // Without `--`, `go run` takes the package nats.go for a file.
    go.arg("run").arg(project.join("testdata/libraries/api.go")).arg("--").args(library.packages.keys());
    let Ok(output) = child::output(go, Vec::new(), child::timeout(), &NoProgress) else {
        panic!("cannot list the API of {:?} in {}", library.packages.keys(), library.module);
    };
    let parse = |line: &str| Vec::from_iter(line.split('\t').map(str::to_owned)).try_into().unwrap();
    String::from_utf8(output).unwrap().lines().map(parse).collect()
}

fn has_table_for_type(package: &str, ty: &str) -> bool {
    let mut rows = ALL.iter().filter(|library| library.has_package(package)).flat_map(|library| library.rows);
    rows.any(|(types, ..)| types.split(' ').any(|listed| listed == ty))
}

/// Returns a line for each type whose functions the table and the file do not account for exactly once.
fn gaps(project: &Path, library: &PinnedLibrary) -> Vec<String> {
    let (catalogue, exported) = (Catalogue::new(Vec::new(), Vec::new()), exported_functions(project, library));
    let mut faults: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for [package, ty, name] in &exported {
        let of_no_interest = library.packages[package].get(ty);
        if of_no_interest.is_none() && !has_table_for_type(package, ty) {
            continue;
        }
        let is_listed = of_no_interest.is_some_and(|names| names.split_whitespace().any(|listed| listed == name));
        let has_role =
            catalogue.named(name).iter().any(|entry| entry.is_declared_by(ty) && entry.library.has_package(package));
        let fault = match (has_role, is_listed) {
            (false, false) => "neither in the table nor listed as of no interest",
            (true, true) => "both in the table and listed as of no interest",
            _ => continue,
        };
        faults.entry((package, ty, fault)).or_default().push(name);
    }
    for (package, types) in &library.packages {
        for (ty, names) in types {
            for name in names.split_whitespace() {
                if !exported.contains(&[package.clone(), ty.clone(), name.to_owned()]) {
                    faults.entry((package, ty, "listed, but not in the library")).or_default().push(name);
                }
            }
        }
    }
    faults
        .iter()
        .map(|((package, ty, fault), names)| format!("{package} {ty:?}: {fault}: {}", names.join(" ")))
        .collect()
}

#[test]
fn every_exported_function_of_a_relevant_type_has_a_role_or_is_of_no_interest() {
    let project = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut faults = Vec::new();
    for entry in fs::read_dir(project.join("testdata/libraries")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "toml") {
            faults.extend(gaps(project, &toml::from_str(&fs::read_to_string(&path).unwrap()).unwrap()));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_function_that_is_not_accounted_for_is_a_gap() {
    let file = "module = 'testdata/services'\n[packages.'google.golang.org/grpc/status']\n'' = 'New Errorf Gone'";
    let faults = gaps(Path::new(env!("CARGO_MANIFEST_DIR")), &toml::from_str(file).unwrap()).join("\n");
    for expected in ["both in the table and listed as of no interest: Errorf", "not in the library: Gone", " Convert "]
    {
        assert!(faults.replace('\n', " ").contains(expected), "{faults}");
    }
}
