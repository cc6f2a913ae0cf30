//! Embeds the Go helper's sources in the binary, with its dependencies
//! vendored so that compiling it needs no network.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use sha2::{Digest, Sha256};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=go-helper");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let copy = out.join("go-helper");
    if copy.exists() {
        fs::remove_dir_all(&copy)?;
    }
    fs::create_dir_all(&copy)?;
    let mut own = Sha256::new();
    for file in files(Path::new("go-helper"))? {
        let name = file.strip_prefix("go-helper")?;
        if !name.to_string_lossy().ends_with("_test.go") {
            fs::copy(&file, copy.join(name))?;
            own.update(fs::read(&file)?);
        }
    }
    if let Err(cause) = vendor(&copy) {
        println!("cargo::warning=the Go helper's dependencies will be downloaded on first use: {cause}");
        let _ = fs::remove_dir_all(copy.join("vendor"));
    }

    let mut code = format!("const SOURCES_DIGEST: &str = {:?};\n", hex::encode(own.finalize()));
    code.push_str("static SOURCES: &[(&str, &[u8])] = &[\n");
    for file in files(&copy)? {
        writeln!(code, "({:?}, include_bytes!({file:?})),", file.strip_prefix(&copy)?)?;
    }
    Ok(fs::write(out.join("helper_sources.rs"), code + "];\n")?)
}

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

fn files(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if path.is_dir() {
            found.extend(if name.starts_with('.') { Vec::new() } else { files(&path)? });
        } else if name.ends_with(".go") || ["go.mod", "go.sum", "modules.txt", "LICENSE"].contains(&&*name) {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}
