//! A client that sees every line, for what a library would hide.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::repo::Repo;

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Client {
    pub server: Child,
    lines: Receiver<String>,
    /// What came while something else was awaited.
    pub unclaimed: Vec<Value>,
    sent: u64,
    pub greeting: Value,
}

impl Client {
    /// However busy the machine is, no answer comes from syntax.
    pub fn of(repo: &Repo, flags: &[&str]) -> Self {
        Self::start(repo.gosight(&["mcp", "--wait", "600"]).args(flags), "2025-11-25")
    }

    pub fn start(command: &mut Command, revision: &str) -> Self {
        Self::with_capabilities(command, revision, json!({}))
    }

    pub fn with_capabilities(command: &mut Command, revision: &str, capabilities: Value) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (stdout, (sender, lines)) = (BufReader::new(server.stdout.take().unwrap()), channel());
        std::thread::spawn(move || stdout.lines().try_for_each(|line| sender.send(line.unwrap())));
        let mut client = Self { server, lines, unclaimed: Vec::new(), sent: 0, greeting: Value::Null };
        let info = json!({"name": "test", "version": "1"});
        let greeting = client.request(
            "initialize",
            json!({"protocolVersion": revision, "capabilities": capabilities, "clientInfo": info}),
        );
        client.greeting = greeting["result"].clone();
        client.notify("notifications/initialized", json!({}));
        client
    }

    pub fn write(&mut self, line: &str) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.sent += 1;
        self.write(&json!({"jsonrpc": "2.0", "id": self.sent, "method": method, "params": params}).to_string());
        self.sent
    }

    /// Every line on the way must be of the protocol.
    pub fn wait_for(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(at) = self.unclaimed.iter().position(&wanted) {
                return self.unclaimed.remove(at);
            }
            let message: Value = serde_json::from_str(&self.lines.recv_timeout(PATIENCE).unwrap()).unwrap();
            assert_eq!(message.get(0).unwrap_or(&message)["jsonrpc"], "2.0");
            self.unclaimed.push(message);
        }
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.wait_for(|message| message["id"] == id)
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let reply = self.request("tools/call", json!({"name": format!("gosight_{tool}"), "arguments": arguments}));
        reply.get("result").unwrap_or_else(|| panic!("{tool}: {reply}")).clone()
    }

    /// The JSON document of a call.
    pub fn json(&mut self, tool: &str, mut arguments: Value) -> Value {
        arguments["format"] = "json".into();
        self.call(tool, arguments)["structuredContent"].clone()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        let _ = self.server.wait();
    }
}

pub fn text(result: &Value) -> String {
    result["content"].as_array().unwrap().iter().map(|block| block["text"].as_str().unwrap()).collect()
}
