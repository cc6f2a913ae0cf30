//! The server over HTTP: what it refuses, by raw requests, and that the official Go SDK's clients can share it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::repo::{Repo, project};

struct Server {
    process: Child,
    /// The first line that the server prints.
    greeting: String,
    address: String,
    token: String,
}

impl Server {
    fn start(repo: &Repo, flags: &[&str]) -> Self {
        let mut command = repo.gosight(&["mcp", "--wait", "600", "--http", "0"]);
        let mut process = command.args(flags).env_remove("GOSIGHT_TOKEN").stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stderr.take().unwrap()).lines().map(Result::unwrap);
        let (greeting, token_line) = (lines.next().unwrap(), lines.next().unwrap());
        let address = greeting.split('/').nth(2).unwrap().to_owned();
        Self { process, greeting, address, token: token_line.rsplit(' ').next().unwrap().to_owned() }
    }

    /// Posts a body, and returns the status and all that follows it. A header in `changed` replaces the usual one, or
    /// leaves it out if its value is empty.
    fn post(&self, changed: &[(&str, &str)], body: &str) -> (u16, String) {
        let authorization = format!("Bearer {}", self.token);
        let mut headers = vec![
            ("Host", self.address.as_str()),
            ("Authorization", &authorization),
            ("Accept", "application/json, text/event-stream"),
            ("Content-Type", "application/json"),
            ("MCP-Protocol-Version", "2025-11-25"),
            ("Connection", "close"),
        ];
        headers.retain(|(name, _)| changed.iter().all(|(other, _)| other != name));
        headers.extend(changed.iter().filter(|(_, value)| !value.is_empty()));
        let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let mut stream = TcpStream::connect(&self.address).unwrap();
        // A server that refuses a request may close the connection before it has read the body.
        let _ = write!(stream, "POST /mcp HTTP/1.1\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
        let mut reply = Vec::new();
        let _ = stream.read_to_end(&mut reply);
        let reply = String::from_utf8(reply).unwrap();
        (reply.split(' ').nth(1).unwrap().parse().unwrap(), reply)
    }

    fn call(&self, tool: &str, arguments: Value) -> String {
        self.post(&[], &call(tool, arguments)).1
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn call(tool: &str, arguments: Value) -> String {
    let params = json!({"name": format!("gosight_{tool}"), "arguments": arguments});
    json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).to_string()
}

#[test]
fn a_request_needs_the_token_a_known_host_and_no_foreign_origin() {
    let repo = Repo::shop();
    let server = Server::start(&repo, &["--allow-host", "box.test", "--allow-origin", "http://page.test:80"]);
    assert!(server.greeting.contains("http://127.0.0.1:"), "{}", server.greeting);
    let question = call("callers", json!({"symbol": "Store.Get"}));
    let (wrong, longer) = ("Bearer 0123456789abcdef", format!("Bearer {}0", server.token));
    for (header, status) in [
        (("Origin", ""), 200),
        (("Authorization", ""), 401),
        (("Authorization", wrong), 401),
        (("Authorization", &longer), 401),
        (("Authorization", &server.token), 401),
        (("Origin", "http://other.test"), 403),
        (("Origin", "null"), 403),
        (("Origin", "http://page.test"), 200),
        (("Host", "other.test"), 403),
        (("Host", "box.test:7878"), 200),
    ] {
        let (found, reply) = server.post(&[header], &question);
        assert_eq!((found, reply.contains("2 calls of")), (status, status == 200), "{header:?}: {reply}");
    }
    assert_eq!(server.post(&[], &(" ".repeat(4 << 20) + &question)).0, 413);
}

#[test]
fn it_writes_only_if_allowed_and_reads_no_file_outside_the_tree() {
    let (repo, outside) = (Repo::shop(), Repo::new(&[("rules.dl", "hunter2")]));
    let rename = json!({"command": "refactor", "kind": "rename", "symbol": "api.Show", "to": "Display", "apply": true});
    let is_renamed = || std::fs::read_to_string(repo.path("api/api.go")).unwrap().contains("func Display");
    let server = Server::start(&repo, &[]);
    assert!(server.call("run", rename.clone()).contains("this server is read-only") && !is_renamed());
    let reply = server.call("rehearse", json!({"patch": outside.path("rules.dl")}));
    assert!(reply.contains("no file of the served tree"), "{reply}");
    let reply = Server::start(&repo, &["--allow-write"]).call("run", rename);
    assert!(is_renamed(), "{reply}");
}

#[test]
fn a_weak_token_and_a_busy_port_are_named() {
    let repo = Repo::shop();
    let error_of = |command: &mut Command| String::from_utf8(command.output().unwrap().stderr).unwrap();
    assert!(error_of(repo.gosight(&["mcp", "--http", "0"]).env("GOSIGHT_TOKEN", "")).contains("at least 16"));
    let server = Server::start(&repo, &[]);
    assert!(error_of(&mut repo.gosight(&["mcp", "--http", &server.address])).contains("cannot listen at"));
}

#[test]
fn eight_clients_of_the_official_sdk_get_no_answer_behind_an_edit() {
    let repo = Repo::new(&[("go.mod", crate::repo::GO_MOD)]);
    for number in 0..8 {
        repo.write(
            &format!("p{number}/p.go"),
            &format!("package p{number}\n\nfunc F{number}() {{\n}}\n\nfunc Use{number}() {{\n\tF{number}()\n}}\n"),
        );
    }
    repo.shell("git init -q && git add -A && git commit -qm base");
    let mut soak = Command::new("go");
    soak.args(["run", ".", "mcp-soak", "-http", "-calls", "42", "-interval", "500ms", "-tolerance", "1000"]);
    soak.args(["-gosight", env!("CARGO_BIN_EXE_gosight")]).arg(repo.path("")).current_dir(project().join("benches"));
    let output = soak.env("GOSIGHT_HELPER", crate::repo::helper_in(&repo.cache)).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
}
