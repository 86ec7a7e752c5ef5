//! A running server, and just enough of a client to hold several calls open and to read what it logs.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Lines, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::project::Project;

pub struct Server {
    child: Child,
    replies: Lines<BufReader<ChildStdout>>,
    early: BTreeMap<u64, Value>,
    sent: u64,
    root: PathBuf,
    log: tempfile::NamedTempFile,
}

impl Server {
    pub fn start(project: &Project) -> Self {
        Self::of(project, project.command(&["mcp"]))
    }

    pub fn of(project: &Project, mut command: Command) -> Self {
        let log = tempfile::NamedTempFile::new().unwrap();
        command
            .env("GAPSCAN_LOG", "gapscan::answers=debug,gapscan::workspace::git=debug,gapscan::evidence::store=info");
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log.reopen().unwrap()).spawn().unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut server = Self { child, replies, early: BTreeMap::new(), sent: 0, root: project.root.clone(), log };
        let client = json!({"name": "test", "version": "1"});
        let id = server
            .request("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}));
        server.reply(id);
        server.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        server
    }

    fn send(&mut self, message: &Value) {
        self.child.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    fn request(&mut self, method: &str, parameters: Value) -> u64 {
        self.sent += 1;
        self.send(&json!({"jsonrpc": "2.0", "id": self.sent, "method": method, "params": parameters}));
        self.sent
    }

    /// Starts a call about the project.
    pub fn begin(&mut self, tool: &str, mut arguments: Value) -> u64 {
        let of_graph = ["get_affected_tests", "get_dependency_graph", "get_coverage_gaps", "get_test_summary"];
        let name = if of_graph.contains(&tool) || tool == "refresh_project" { "project_root" } else { "root" };
        arguments[name] = json!(self.root);
        self.request("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    /// A call's result, or the text of its error.
    pub fn reply(&mut self, id: u64) -> Value {
        while !self.early.contains_key(&id) {
            let message: Value = serde_json::from_str(&self.replies.next().unwrap().unwrap()).unwrap();
            self.early.extend(message["id"].as_u64().map(|id| (id, message["result"].clone())));
        }
        let result = self.early.remove(&id).unwrap();
        result.get("structuredContent").unwrap_or(&result["content"][0]["text"]).clone()
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let id = self.begin(tool, arguments);
        self.reply(id)
    }

    /// The names of the gaps, sorted.
    #[track_caller]
    pub fn gaps(&mut self) -> Vec<String> {
        let answer = self.call("list_gaps", json!({}));
        let gaps = answer["gaps"].as_array().unwrap_or_else(|| panic!("{answer}"));
        let mut names: Vec<_> = gaps.iter().map(|gap| gap["name"].as_str().unwrap().to_owned()).collect();
        names.sort();
        names
    }

    /// How often it has written these words to stderr.
    pub fn said(&self, words: &str) -> usize {
        std::fs::read_to_string(self.log.path()).unwrap().matches(words).count()
    }

    pub fn walks(&self) -> usize {
        self.said("walking the whole project")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        _ = self.child.wait();
    }
}
