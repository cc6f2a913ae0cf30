//! Runs the Go tests, so that one command runs every test.

use std::process::Command;

use crate::repo::project;

fn go_test(module: &str) {
    let output = Command::new("go")
        .args(["test", "./..."])
        .current_dir(project().join(module))
        .output()
        .expect("the tests need Go");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
}

#[test]
fn helper() {
    go_test("go-helper");
}

#[test]
fn benchmarks() {
    go_test("benches");
}
