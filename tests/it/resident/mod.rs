//! A running server is never stale, and redoes little.

mod random;
pub mod server;
mod writer;

use std::time::{Duration, Instant};

use serde_json::json;

use crate::project::Project;
use server::Server;

const STOCK: &str = "def even():\n    return 0\n\n\ndef odd():\n    return 1\n\n\ndef count():\n    return even()\n";
const TEST: &str = "from stock import count\n\n\ndef test_count():\n    assert count() < 2\n";
const MANIFEST: &str = "[tool.pytest.ini_options]\npythonpath = ['.']\n";
/// A report by which `odd` ran, and the others did not.
const REPORT: &str = "SF:stock.py\nDA:1,1\nDA:2,0\nDA:5,1\nDA:6,1\nDA:9,1\nDA:10,0\nend_of_record\n";

/// A project whose one gap is `odd`.
fn warehouse() -> Project {
    Project::new(&[("stock.py", STOCK), ("tests/test_stock.py", TEST), ("pyproject.toml", MANIFEST)])
}

fn started(project: &Project) -> Server {
    let mut server = Server::start(project);
    assert_eq!(server.gaps(), ["odd"]);
    server
}

fn function(name: &str) -> String {
    format!("def {name}():\n    return 0\n")
}

fn rename(project: &Project, from: &str, to: &str) {
    std::fs::rename(project.root.join(from), project.root.join(to)).unwrap();
}

/// A file that was written within the last tick of the clock is read again in any case.
fn let_the_clock_tick() {
    std::thread::sleep(Duration::from_millis(120));
}

#[test]
fn an_idle_call_starts_no_git_and_opens_no_store() {
    let project = warehouse();
    project.write(".gitignore", "*.log\n");
    project.write("first.log", "");
    project.commit();
    let_the_clock_tick();
    let mut server = started(&project);
    let work = |server: &Server| [server.walks(), server.said("running git"), server.said("open store")];
    let before = work(&server);
    assert!(before.iter().all(|&count| count > 0), "{before:?}");
    project.write("second.log", "");
    project.write("node_modules/stock.py", function("cached"));
    assert_eq!(server.gaps(), ["odd"]);
    assert_eq!(work(&server), before);
}

#[test]
fn a_save_by_rename_is_seen_without_a_walk() {
    let project = warehouse();
    let mut server = started(&project);
    for (called, gap) in [("odd()", "even"), ("even()", "odd"), ("odd()", "even")] {
        project.write("stock.py.tmp", STOCK.replace("return even()", &format!("return {called}")));
        rename(&project, "stock.py.tmp", "stock.py");
        assert_eq!(server.gaps(), [gap]);
    }
    assert_eq!(server.walks(), 1);
}

#[test]
fn a_moved_folder_is_followed_to_its_new_place() {
    let project = warehouse();
    let mut server = started(&project);
    project.write("old/deep/parts.py", function("bolt"));
    assert_eq!(server.gaps(), ["bolt", "odd"]);
    rename(&project, "old", "new");
    assert_eq!(server.call("list_gaps", json!({"path": "new"}))["gaps"][0]["file"], "new/deep/parts.py");
    project.write("new/deep/parts.py", function("nut"));
    assert_eq!(server.gaps(), ["nut", "odd"]);
    rename(&project, "new", "../outside");
    assert_eq!(server.gaps(), ["odd"]);
    assert_eq!(server.walks(), 1);
}

#[test]
fn a_switch_of_branches_is_seen_whole() {
    let project = warehouse();
    project.commit();
    project.git(&["switch", "-qc", "large"]);
    for number in 0..2500 {
        project.write(&format!("parts/part_{number}.py"), function("part"));
    }
    project.commit();
    let mut server = Server::start(&project);
    for (branch, gaps) in [("large", 2501), ("main", 1), ("large", 2501)] {
        project.git(&["switch", "-q", branch]);
        assert_eq!(server.call("list_gaps", json!({"limit": 1}))["total"], gaps);
    }
}

#[test]
fn what_is_ignored_and_what_is_tracked_are_followed() {
    let project = warehouse();
    project.commit();
    let mut server = started(&project);
    project.write("made/parts.py", function("bolt"));
    assert_eq!(server.gaps(), ["bolt", "odd"]);
    project.write(".gitignore", "made/\n");
    assert_eq!(server.gaps(), ["odd"]);
    project.git(&["add", "--force", "made"]);
    assert_eq!(server.gaps(), ["bolt", "odd"]);
    project.write("made/parts.py", function("nut"));
    project.write("made/untracked.py", function("washer"));
    assert_eq!(server.gaps(), ["nut", "odd"]);
    project.git(&["rm", "-qrf", "--cached", "made"]);
    assert_eq!(server.gaps(), ["odd"]);
}

#[test]
fn a_changed_manifest_or_the_code_that_a_config_imports_is_seen() {
    let project = warehouse();
    project.write("package.json", r#"{"devDependencies": {"vitest": "3"}}"#);
    project.write("vitest.config.js", "import { include } from './patterns';\nexport default { test: { include } };");
    project.write("patterns.js", "export const include = ['a.js'];");
    project.write("a.js", "");
    project.write("b.js", "");
    let mut server = started(&project);
    let mut tests = |files| server.call("select_tests", json!({"files": files}))["tests"].clone();
    assert_eq!(tests(["a.js", "b.js"]), json!(["a.js"]));
    project.edit("patterns.js", "a.js", "b.js");
    assert_eq!(tests(["a.js", "b.js"]), json!(["b.js"]));
    assert_eq!(tests(["stock.py", "stock.py"]), json!(["tests/test_stock.py"]));
    project.write("pyproject.toml", format!("{MANIFEST}python_files = ['check_*.py']\n"));
    assert_eq!(tests(["stock.py", "stock.py"]), json!([]));
}

#[test]
fn a_workspace_that_appears_above_the_root_is_seen() {
    let project = warehouse();
    let mut server = started(&project);
    project.write("../pnpm-workspace.yaml", "");
    assert!(server.call("list_gaps", json!({}))["diagnostics"].to_string().contains("is part of"));
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_when_it_leads_somewhere_else() {
    let project = warehouse();
    project.write("tests/test_alias.py", "import alias\n\n\ndef test_it():\n    alias.odd()\n");
    std::os::unix::fs::symlink("later.py", project.root.join("alias.py")).unwrap();
    let mut server = Server::start(&project);
    server.gaps();
    project.write("later.py", function("odd"));
    let graph = server.call("get_dependency_graph", json!({"file_path": "later.py"}));
    assert!(graph.to_string().contains("tests/test_alias.py"), "{graph}");
}

#[test]
fn new_commits_count_in_a_worktree_and_with_packed_refs() {
    let mut project = Project::new(&[("inner/stock.py", STOCK)]);
    project.commit();
    project.git(&["worktree", "add", "-q", "../other"]);
    project.root = project.root.with_file_name("other").join("inner");
    let mut server = Server::start(&project);
    for commits in 1..4 {
        project.write("stock.py", format!("{STOCK}# {commits}\n"));
        server.gaps();
        project.git(&["commit", "-qam", "change"]);
        if commits > 1 {
            project.git(&["pack-refs", "--all"]);
        }
        let_the_clock_tick();
        assert_eq!(server.call("list_gaps", json!({}))["gaps"][0]["factors"]["recent_commits"], commits);
    }
}

#[test]
fn a_store_that_another_process_writes_is_seen() {
    for is_elsewhere in [false, true] {
        let project = warehouse();
        project.write("../lcov.info", REPORT);
        let store = project.root.join(if is_elsewhere { "../stores/evidence.db" } else { ".gapscan/evidence.db" });
        let [mut serve, mut ingest] = [&["mcp"][..], &["ingest", "../lcov.info"]].map(|words| project.command(words));
        if is_elsewhere {
            serve.env("GAPSCAN_STORE", &store);
            ingest.env("GAPSCAN_STORE", &store);
        }
        let mut server = Server::of(&project, serve);
        assert_eq!(server.gaps(), ["odd"]);
        assert!(ingest.output().unwrap().status.success());
        assert_eq!(server.gaps(), ["count", "even"]);
        std::fs::remove_file(store).unwrap();
        assert_eq!(server.gaps(), ["odd"]);
        assert_eq!(server.walks(), 1);
    }
}

#[test]
fn a_file_in_which_a_run_found_cases_is_a_test_for_as_long_as_the_store_says_so() {
    let check = "const { test: verify } = require(['node', 'test'].join(':'));\nverify('it', () => {});\n";
    let project = Project::new(&[("package.json", "{}"), ("check.js", check)]);
    let mut server = Server::start(&project);
    let mut tests = || server.call("select_tests", json!({"files": ["check.js"]}))["tests"].clone();
    assert_eq!(tests(), json!([]));
    project.text(&["run", "--", "node", "--test", "check.js"]);
    assert_eq!(tests(), json!(["check.js"]));
    project.write("check.js", format!("{check}// edited\n"));
    assert_eq!(tests(), json!(["check.js"]));
    std::fs::remove_dir_all(project.root.join(".gapscan")).unwrap();
    assert_eq!(tests(), json!([]));
    assert_eq!(server.walks(), 1);
}

#[test]
fn a_snapshot_that_another_process_writes_is_seen() {
    let project = warehouse();
    let mut server = started(&project);
    let before = server.call("orangepro_stats", json!({}));
    let run = json!({"root": ".", "test": "tests/test_stock.py", "outcome": "pass", "functions": ["odd"]});
    project.tool("orangepro_start", json!({"root": "."}));
    project.tool("orangepro_record_run", run);
    let after = server.call("orangepro_stats", json!({}));
    assert_ne!(after, before);
    assert_eq!(after, project.tool("orangepro_stats", json!({"root": "."})));
}

#[cfg(target_os = "linux")]
#[test]
fn an_edit_that_is_lost_in_a_full_queue_is_seen() {
    use std::io::Write;

    let project = warehouse();
    let mut files = ["a.txt", "b.txt"].map(|name| std::fs::File::create(project.root.join(name)).unwrap());
    let mut server = started(&project);
    let limit = std::fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap();
    // The kernel merges an event with the one before it, if they are the same.
    for number in 0..=limit.trim().parse::<usize>().unwrap() {
        files[number % 2].write_all(b".").unwrap();
    }
    project.edit("stock.py", "return even()", "return odd()");
    assert_eq!(server.gaps(), ["even"]);
    project.edit("stock.py", "return odd()", "return even()");
    assert_eq!(server.gaps(), ["odd"]);
    assert_eq!(server.walks(), 2);
}

#[test]
fn a_project_that_cannot_be_watched_is_walked_and_that_is_said_once() {
    let project = warehouse();
    let mut command = project.command(&["mcp"]);
    command.env("GAPSCAN_WATCH", "0");
    let mut server = Server::of(&project, command);
    assert_eq!(server.gaps(), ["odd"]);
    project.edit("stock.py", "return even()", "return odd()");
    assert_eq!(server.gaps(), ["even"]);
    server.call("refresh_project", json!({}));
    project.write("parts.py", function("bolt"));
    assert_eq!(server.gaps(), ["bolt", "even"]);
    assert_eq!([server.walks(), server.said("is not watched")], [3, 1]);
}

#[test]
fn a_broken_config_other_rules_and_a_replaced_root_leave_it_right() {
    let project = warehouse();
    let mut server = started(&project);
    project.write("gapscan.toml", "no toml");
    project.write("parts.py", function("bolt"));
    assert!(server.call("list_gaps", json!({})).to_string().contains("gapscan.toml is not valid"));
    project.write("gapscan.toml", "");
    assert_eq!(server.gaps(), ["bolt", "odd"]);

    project.write("parts.py", function("nut"));
    let compat = json!({"root": ".", "compat": true});
    assert_eq!(server.call("orangepro_stats", compat.clone()), project.tool("orangepro_stats", compat));
    assert_eq!(server.gaps(), ["nut", "odd"]);

    std::fs::remove_dir_all(&project.root).unwrap();
    for name in ["first", "second"] {
        project.write("parts.py", function(name));
        assert_eq!(server.gaps(), [name]);
    }
}

#[cfg(unix)]
#[test]
fn a_short_call_sees_an_edit_while_a_long_one_holds_the_model() {
    let project = warehouse();
    let mut server = started(&project);
    let script = "touch ../started; while [ ! -e ../stop ]; do sleep 0.02; done";
    let long = server.begin("run_tests", json!({"command": ["sh", "-c", script], "time_budget": 30}));
    let start = Instant::now();
    while !project.root.join("../started").exists() {
        assert!(start.elapsed() < Duration::from_secs(20), "{}", server.reply(long));
        std::thread::sleep(Duration::from_millis(10));
    }
    project.edit("stock.py", "return even()", "return odd()");
    assert_eq!(server.gaps(), ["even"]);
    project.write("parts.py", function("bolt"));
    assert_eq!(server.gaps(), ["bolt", "even"]);
    // Only the first edit met the model that is held.
    assert_eq!(server.walks(), 2);
    project.write("../stop", "");
    server.reply(long);
    assert_eq!(server.gaps(), ["bolt", "even"]);
}
