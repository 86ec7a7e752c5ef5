//! `--verbose` and `GAPSCAN_LOG`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::project::Project;

fn log_of(project: &Project, filter: &str, arguments: &[&str]) -> String {
    let output = project.command(arguments).env("GAPSCAN_LOG", filter).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[track_caller]
fn assert_has_line(log: &str, words: &[&str]) {
    assert!(log.lines().any(|line| words.iter().all(|word| line.contains(word))), "no line has {words:?}:\n{log}");
}

#[test]
fn verbose_times_the_stages_and_leaves_the_result_alone() {
    let project = Project::shop();
    let silent = project.run(&["gaps", "--format", "json"]);
    let verbose = project.run(&["gaps", "--format", "json", "--verbose"]);
    assert_eq!(silent.stderr, "");
    assert_eq!(verbose.stdout, silent.stdout);
    assert_has_line(&verbose.stderr, &["started", env!("CARGO_PKG_VERSION")]);
    assert_has_line(&verbose.stderr, &["rank gaps", "time.busy="]);
}

#[test]
fn verbose_says_why_a_file_was_skipped() {
    let project = Project::new(&[("gapscan.toml", "exclude = 'old.py'"), ("old.py", ""), ("new.py", "")]);
    let log = project.run(&["--verbose"]).stderr;
    assert_has_line(&log, &["skipped old.py", "`exclude`"]);
    assert_has_line(&log, &["walk", "time.busy="]);
}

#[cfg(unix)]
#[test]
fn a_files_name_neither_steers_the_terminal_nor_starts_a_line() {
    let project = Project::new(&[("gapscan.toml", "exclude = 'old*'"), ("old\x1b[2J\r\u{202e}\nforged.py", "")]);
    let log = project.run(&["--verbose"]).stderr;
    assert_has_line(&log, &["skipped old", "forged.py"]);
    assert!(!log.contains(['\x1b', '\r', '\u{202e}']), "{log:?}");
}

#[test]
fn verbose_shows_the_command_of_each_child() {
    let project = Project::new(&[("a.test.js", "require('node:test')('a', () => {})")]);
    assert_has_line(&project.run(&["run", "--verbose"]).stderr, &["starting", "node", "--test"]);
}

#[test]
fn the_variable_filters_the_log() {
    let project = Project::shop();
    let arguments = ["gaps", "--format", "json"];
    assert_has_line(&log_of(&project, "gapscan=debug", &arguments), &["DEBUG"]);
    let stages = log_of(&project, "gapscan=info", &arguments);
    assert!(stages.contains("time.busy=") && !stages.contains("DEBUG"), "{stages}");
    assert_eq!(log_of(&project, "", &arguments), "");

    let refused = project.command(&arguments).env("GAPSCAN_LOG", "gapscan=loud").output().unwrap();
    assert_eq!(refused.status.code(), Some(2));
    assert_has_line(&String::from_utf8_lossy(&refused.stderr), &["GAPSCAN_LOG", "gapscan=debug"]);
}

#[test]
fn the_server_logs_to_stderr_and_keeps_stdout_for_the_protocol() {
    let project = Project::shop();
    let mut command = project.command(&["mcp"]);
    command.env("GAPSCAN_LOG", "gapscan=debug").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut server = command.spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    let client =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let call = json!({"name": "list_gaps", "arguments": {"root": "."}});
    for message in [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}),
    ] {
        writeln!(input, "{message}").unwrap();
    }
    let mut replies = BufReader::new(server.stdout.take().unwrap()).lines();
    for id in [1, 2] {
        let reply: Value = serde_json::from_str(&replies.next().unwrap().unwrap()).unwrap();
        assert_eq!(reply["id"], id);
    }
    drop(input);
    let log = String::from_utf8(server.wait_with_output().unwrap().stderr).unwrap();
    assert_has_line(&log, &["list_gaps", "time.busy="]);
}
