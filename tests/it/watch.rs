//! `gapscan watch`, with real saves and the real pytest.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use crate::project::{Project, column};
use crate::runners::{calculator, is_alive, wait_until};

struct Watch {
    child: Child,
    lines: Receiver<String>,
}

impl Watch {
    fn spawn(project: &Project, command: &mut Command) -> Self {
        let stderr = std::fs::File::create(project.scratch.path().join("stderr")).unwrap();
        let mut child = command.stdout(Stdio::piped()).stderr(stderr).spawn().unwrap();
        let (sender, lines) = mpsc::channel();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        std::thread::spawn(move || stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { child, lines }
    }

    /// Also waits until the first round is over.
    fn start(project: &Project, arguments: &[&str]) -> Self {
        let watch = Self::spawn(project, &mut project.command(&[&["--format", "json", "watch"], arguments].concat()));
        watch.until("idle");
        watch
    }

    #[track_caller]
    fn line(&self) -> String {
        self.lines.recv_timeout(Duration::from_secs(120)).expect("watch has more to say")
    }

    /// The events up to the next of this kind, and that one.
    #[track_caller]
    fn until(&self, kind: &str) -> Value {
        let mut events = Vec::<Value>::new();
        while events.last().is_none_or(|last| last["event"] != kind) {
            assert!(events.len() < 40, "it goes round and round: {events:?}");
            events.push(serde_json::from_str(&self.line()).unwrap());
        }
        events.into()
    }

    /// The events up to the next pause, which must be of these kinds.
    #[track_caller]
    fn expect(&self, kinds: &[&str]) -> Value {
        let events = self.until("idle");
        assert_eq!(column(&events, "event"), [kinds, &["idle"]].concat(), "{events:#}");
        events
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// Saves as editors do, by a rename, so that no half-written file can be seen.
fn save(project: &Project, path: &str, old: &str, new: &str) {
    let draft = project.scratch.path().join("draft");
    assert!(project.read(path).contains(old));
    std::fs::write(&draft, project.read(path).replacen(old, new, 1)).unwrap();
    std::fs::rename(draft, project.root.join(path)).unwrap();
}

/// Each test calls one function, and names no other.
fn committed() -> Project {
    let project = calculator("pytest");
    project.write("test_add.py", "from calc import add\n\ndef test_add():\n    assert add(2, 3) == 5\n");
    project.write("test_sub.py", "from calc import sub\n\ndef test_sub():\n    assert sub(2, 0) == 2\n");
    project.write(".gitignore", ".venv\nignored/\n");
    project.commit();
    project
}

/// `test_add.py` notes its process and then hangs, for as long as the file `hold` exists beside the project.
fn with_a_test_that_hangs() -> Project {
    let project = committed();
    let hang = "import os, time\n    if os.path.exists('../hold'):\n        open('../pid.new', 'w').write(str(os.getpid()))\n        \
                os.rename('../pid.new', '../pid')\n        time.sleep(600)\n    assert";
    project.edit("test_add.py", "assert", hang);
    project.commit();
    project.write("../hold", "");
    project
}

#[test]
fn a_save_shows_its_tests_and_the_gaps_among_all_edited_functions() {
    let project = committed();
    let watch = Watch::start(&project, &["--by", "function"]);
    save(&project, "calc.py", "a * b", "b * a");
    let change = &watch.expect(&["change"])[0];
    assert_eq!((&change["changed"], &change["tests"]), (&json!(["calc.py"]), &json!([])));
    assert_eq!(column(&change["gaps"], "name"), ["mul"]);

    save(&project, "calc.py", "a + b", "b + a");
    assert_eq!(watch.expect(&["change"])[0]["tests"], json!(["test_add.py"]));
    save(&project, "calc.py", "a - b", "-b + a");
    let change = &watch.expect(&["change"])[0];
    assert_eq!((&change["tests"], &change["edited_functions"]), (&json!(["test_sub.py"]), &json!(3)));
    assert_eq!(column(&change["gaps"], "name"), ["mul"]);

    save(&project, "test_sub.py", "import sub\n", "import sub, mul\n\ndef test_mul():\n    assert mul(1, 1)\n");
    assert_eq!(watch.expect(&["change"])[0]["gaps"], json!([]));

    // A commit moves the base.
    project.commit();
    save(&project, "calc.py", "b + a", "a + b");
    assert_eq!(watch.expect(&["change"])[0]["edited_functions"], 1);
}

#[test]
fn the_first_round_is_that_of_affected() {
    let project = committed();
    project.git(&["switch", "-qc", "feature"]);
    project.edit("calc.py", "a + b", "b + a");
    project.write("gapscan.toml", "by = \"function\"\n");
    project.commit();
    project.git(&["branch", "configured"]);
    project.edit("calc.py", "a - b", "-b + a");
    project.commit();
    let watch = Watch::spawn(&project, &mut project.command(&["--format", "json", "watch", "--since", "configured"]));
    assert_eq!(watch.expect(&["ready", "change"])[1]["tests"], json!(["test_sub.py"]));
    assert_eq!(project.affected(&["--since", "configured"]), ["test_sub.py"]);
    project.fails(&["watch", "--since", "nowhere"], 1, &["knows no commit"]);
    project.fails(&["watch", "nowhere"], 1, &["nowhere"]);
}

#[test]
fn what_is_no_edit_starts_no_round() {
    let project = committed();
    let watch = Watch::start(&project, &[]);
    for path in ["ignored/code.py", ".calc.py.swp", "calc.py~"] {
        project.write(path, "x = 1\n");
    }
    save(&project, "calc.py", "a + b", "a + b");
    save(&project, ".gitignore", ".venv", ".venv");
    project.text(&["run"]);
    save(&project, "test_add.py", "5", "2 + 3");
    assert_eq!(watch.expect(&["change"])[0]["changed"], json!(["test_add.py"]));
}

#[test]
fn it_works_outside_git_and_without_events() {
    let project = committed();
    std::fs::remove_dir_all(project.root.join(".git")).unwrap();
    let watch = Watch::spawn(&project, project.command(&["--format", "json", "watch"]).env("GAPSCAN_WATCH", "0"));
    assert_eq!(watch.expect(&["ready", "change"])[0]["in_git"], false);
    save(&project, "calc.py", "a * b", "b * a");
    let change = &watch.expect(&["change"])[0];
    assert_eq!(change["tests"], json!(["test_add.py", "test_sub.py"]));
    assert_eq!((column(&change["gaps"], "name"), &change["edited_functions"]), (vec![&json!("mul")], &json!(1)));
    assert_eq!(project.read("../stderr").matches("GAPSCAN_WATCH").count(), 1);
}

#[test]
fn a_syntax_error_and_a_broken_config_are_shown_and_it_stays_up() {
    let project = committed();
    project.write("gapscan.toml", "by = \"file\"\n");
    project.commit();
    let watch = Watch::start(&project, &[]);
    save(&project, "calc.py", "a + b", "a + (");
    assert_eq!(column(&watch.expect(&["change"])[0]["diagnostics"], "file"), ["calc.py"]);
    save(&project, "gapscan.toml", "\"file\"", "\"fil");
    assert!(watch.until("error")[0]["message"].as_str().unwrap().contains("gapscan.toml"));
    save(&project, "calc.py", "a + (", "a + b");
    save(&project, "gapscan.toml", "\"fil", "\"file\"");
    let change = &watch.expect(&["change"])[0];
    assert_eq!((&change["changed"], &change["diagnostics"]), (&json!(["calc.py"]), &json!([])));
}

#[test]
fn a_failed_test_is_run_again_until_it_passes() {
    let project = committed();
    let watch = Watch::start(&project, &["--run", "--by", "function"]);
    save(&project, "calc.py", "a + b", "a + b + 1");
    assert_eq!(watch.expect(&["change", "ran"])[1]["failures"], json!(["test_add.py::test_add"]));
    save(&project, "calc.py", "a - b", "-b + a");
    let events = watch.expect(&["change", "ran"]);
    assert_eq!((&events[0]["failing"], &events[1]["passed"]), (&json!(["test_add.py"]), &json!(false)));
    assert_eq!(events[0]["tests"], json!(["test_add.py", "test_sub.py"]));
    save(&project, "calc.py", "a + b + 1", "a + b");
    let events = watch.expect(&["change", "ran"]);
    assert_eq!((&events[0]["tests"], &events[1]["passed"]), (&json!(["test_add.py"]), &json!(true)));

    save(&project, "calc.py", "    return -b + a", "    if b > 9:\n        return 0\n    return -b + a");
    let events = watch.expect(&["change", "ran"]);
    assert_eq!(events[0]["tests"], json!(["test_sub.py"]));
    assert_eq!(column(&events[1]["ran_in_part"], "missed_lines"), [&json!([7])]);
}

#[test]
fn a_save_during_a_run_restarts_it_with_the_tests_of_both_saves() {
    let project = with_a_test_that_hangs();
    let watch = Watch::start(&project, &["--run", "--by", "function"]);
    save(&project, "calc.py", "a + b", "b + a");
    let pid = project.scratch.path().join("pid");
    wait_until("the test runs", || pid.exists());
    std::fs::remove_file(project.scratch.path().join("hold")).unwrap();
    save(&project, "calc.py", "a - b", "-b + a");
    let events = watch.expect(&["change", "cancelled", "change", "ran"]);
    assert_eq!(events[2]["tests"], json!(["test_add.py", "test_sub.py"]));
    assert_eq!((&events[3]["passed"], &events[3]["tests"]["passed"]), (&json!(true), &json!(2)));
    assert!(!is_alive(&pid));
}

#[test]
fn what_tests_write_does_not_start_rounds_for_ever() {
    for written in ["'last.txt'", "f'{time.time_ns()}.txt'", "'generated.py'"] {
        let project = committed();
        let write = format!("import time\n    open({written}, 'w').write(f'AT = {{time.time_ns()}}')\n    assert");
        project.edit("test_add.py", "assert", &write);
        project.edit("test_add.py", "from calc", "import generated\nfrom calc");
        project.write("generated.py", "");
        // The test depends on what it writes, so that each round would run it.
        project.write("gapscan.toml", "[[depends]]\ntests = \"test_add.py\"\non = \"*.txt\"\n");
        project.commit();
        let watch = Watch::start(&project, &["--run"]);
        save(&project, "calc.py", "a + b", "b + a");
        let events = watch.until("idle");
        let kinds = column(&events, "event");
        assert!(kinds.contains(&&json!("ignored")) && kinds.contains(&&json!("ran")), "{events:#}");
    }
}

#[test]
fn a_signal_leaves_no_child_and_no_folder() {
    for signal in ["-INT", "-TERM"] {
        let project = with_a_test_that_hangs();
        let mut watch = Watch::start(&project, &["--run"]);
        save(&project, "calc.py", "a + b", "b + a");
        let pid = project.scratch.path().join("pid");
        wait_until("the test runs", || pid.exists());
        let folders = || {
            let entries = project.scratch.path().read_dir().unwrap().flatten();
            entries.filter(|entry| entry.file_name().to_string_lossy().starts_with("gapscan-")).count()
        };
        assert_eq!(folders(), 1);
        project.shell(&format!("kill {signal} {}", watch.child.id()));
        assert_eq!(watch.child.wait().unwrap().code(), Some(0));
        assert_eq!(folders(), 0);
        wait_until("the test has ended", || !is_alive(&pid));
    }
}

#[test]
fn text_is_for_people_and_a_closed_pipe_ends_it_quietly() {
    let project = committed();
    project.edit("calc.py", "a * b", "b * a");
    let mut child = project.command(&["watch"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let lines: Vec<_> = BufReader::new(child.stdout.take().unwrap()).lines().take(9).map(Result::unwrap).collect();
    let expected = ["── calc.py", "Affects 2 of 2 test files:", "  test_add.py", "  test_sub.py"];
    assert_eq!(lines[2..6], expected);
    assert!(lines[7] == "1 gap among 1 edited function:" && lines[8].starts_with("  calc.py:9  mul"), "{lines:?}");
    // Only on Linux is it noticed before there is more to print.
    if cfg!(not(target_os = "linux")) {
        save(&project, "calc.py", "a + b", "b + a");
    }
    let ended = child.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), String::from_utf8_lossy(&ended.stderr).as_ref()), (Some(0), ""));
}

#[test]
fn text_says_why_a_run_has_no_result() {
    let project = committed();
    project.edit("test_add.py", "assert", "import os; os._exit(0)\n    assert");
    let watch = Watch::spawn(&project, &mut project.command(&["watch", "--run"]));
    while !watch.line().starts_with("unknown") {}
    assert!(watch.line().contains("it is not known whether they pass"));
}

#[test]
fn a_root_that_is_gone_ends_it_with_an_error() {
    let project = committed();
    let mut watch = Watch::start(&project, &[]);
    std::fs::rename(&project.root, project.scratch.path().join("elsewhere")).unwrap();
    assert_eq!(watch.child.wait().unwrap().code(), Some(1));
    assert!(std::fs::read_to_string(project.scratch.path().join("stderr")).unwrap().contains("cannot open the root"));
}
