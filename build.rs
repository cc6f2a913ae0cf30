//! Embeds the sources of the Go helper (the type checker in `go-helper`) in the binary, with its dependencies vendored
//! so that compiling it needs no network.
//!
//! It writes `helper_sources.rs`, which defines `SOURCES`, the embedded files, and `SOURCES_DIGEST`, a hash of the
//! helper's own files without the vendored ones.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use sha2::{Digest, Sha256};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=go-helper");
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    let module_copy = out_dir.join("go-helper");
    if module_copy.exists() {
        fs::remove_dir_all(&module_copy)?;
    }
    fs::create_dir_all(&module_copy)?;
    let mut digest = Sha256::new();
    for file in embedded_files(Path::new("go-helper"))? {
        let name = file.strip_prefix("go-helper")?;
        if !name.to_string_lossy().ends_with("_test.go") {
            let copy = module_copy.join(name);
            fs::create_dir_all(copy.parent().unwrap_or(&module_copy))?;
            fs::copy(&file, copy)?;
            digest.update(fs::read(&file)?);
        }
    }
    if let Err(cause) = vendor(&module_copy) {
        println!("cargo::warning=the Go helper's dependencies will be downloaded on first use: {cause}");
        let _ = fs::remove_dir_all(module_copy.join("vendor"));
    }

    let mut code = format!("const SOURCES_DIGEST: &str = {:?};\n", hex::encode(digest.finalize()));
    code.push_str("static SOURCES: &[(&str, &[u8])] = &[\n");
    for file in embedded_files(&module_copy)? {
        writeln!(code, "({:?}, include_bytes!({file:?})),", file.strip_prefix(&module_copy)?)?;
    }
    Ok(fs::write(out_dir.join("helper_sources.rs"), code + "];\n")?)
}

/// Runs `go mod vendor` in `module`.
#[expect(clippy::disallowed_methods, reason = "this runs at build time")]
fn vendor(module: &Path) -> Result<(), Box<dyn Error>> {
    let output = Command::new("go")
        .args(["mod", "vendor"])
        .current_dir(module)
        .env("GOWORK", "off")
        .env("GOFLAGS", "")
        .output()?;
    if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).replace('\n', " ").into())
    }
}

/// Returns the Go sources, tables, module files and licences under `folder`, sorted. Skips hidden folders.
fn embedded_files(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if path.is_dir() {
            if !name.starts_with('.') {
                files.extend(embedded_files(&path)?);
            }
        } else if name.ends_with(".go") || name.ends_with(".txt") || ["go.mod", "go.sum", "LICENSE"].contains(&&*name) {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
