//! After any series of edits and runs, no stored verdict contradicts a fresh one.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use crate::project::{Project, column};

/// The texts that each part of the project can have. Every combination passes its tests.
#[rustfmt::skip]
const PARTS: &[(&str, &[&str])] = &[
    ("core.py", &["FAST = True\n", "FAST = False\n"]),
    ("core.py", &["def leaf(x):\n    return x + 2\n", "def leaf(x):\n    return x + 5\n"]),
    ("core.py", &["def is_on():\n    return True\n", "def is_on():\n    return False\n"]),
    ("core.py", &["def rare(x):\n    return x + 1\n"]),
    ("app.py", &["import core\n"]),
    ("app.py", &[
        "def first(x):\n    return core.leaf(x)\n",
        "def first(x):\n    return x + 9\n",
        "def first(x):\n    return core.leaf(x) + 20\n",
    ]),
    ("app.py", &[
        "def second(x):\n    return core.rare(x) if core.is_on() else 7\n",
        "def second(x):\n    return 7 if core.FAST else core.rare(x)\n",
        "def second(x):\n    return core.rare(x) if open('mode.txt').read() == 'on' else 7\n",
    ]),
    ("mode.txt", &["on", "off"]),
    ("tests/helper.py", &["def expect(got):\n    assert got > 0\n", "def expect(got):\n    pass\n"]),
    ("test_first.py", &["app.first(1)", "app.first(8)", "1"]),
    ("test_second.py", &["app.second(1)", "app.second(app.first(1))"]),
];

#[derive(Clone, Debug)]
enum Step {
    /// Gives a part its next text.
    Edit(usize),
    Command(&'static [&'static str]),
}

fn step() -> impl Strategy<Value = Step> {
    let commands: &[&[&str]] = &[
        &["run"],
        &["run", "test_first.py"],
        &["run", "test_second.py"],
        &["affected", "core.py:3", "--by", "case", "--run"],
        &["mutate", "core.py", "--max-mutants", "3"],
    ];
    prop_oneof![2 => (0..PARTS.len()).prop_map(Step::Edit), 1 => prop::sample::select(commands).prop_map(Step::Command)]
}

fn write(project: &Project, chosen: &[usize]) {
    let mut texts = std::collections::BTreeMap::<_, String>::new();
    for (&(path, variants), &variant) in PARTS.iter().zip(chosen) {
        let mut text = variants[variant % variants.len()].to_owned();
        if path.starts_with("test_") {
            let header = "import unittest, app\nfrom tests.helper import expect\nclass T(unittest.TestCase):";
            text =
                format!("{header}\n    def test_it(self): expect({text})\n    def test_on(self): app.core.is_on()\n");
        }
        texts.entry(path).or_default().push_str(&text);
    }
    for (path, text) in texts {
        project.write(path, text);
    }
}

/// The JSON of the last of some commands that start from an empty store.
fn afresh(project: &Project, commands: &[&[&str]]) -> Value {
    let store = project.scratch.path().join("fresh.db");
    _ = std::fs::remove_file(&store);
    let mut last = Value::Null;
    for command in commands {
        let output = project.command(command).args(["--format", "json"]).env("GAPSCAN_STORE", &store).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        last = serde_json::from_slice(&output.stdout).unwrap();
    }
    last
}

proptest! {
    #![proptest_config(Config {
        cases: 6, rng_seed: RngSeed::Fixed(1), max_shrink_iters: 0, failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn no_stored_verdict_contradicts_a_fresh_one(
        mut chosen in prop::collection::vec(0..3usize, PARTS.len()),
        is_in_git in any::<bool>(),
        steps in prop::collection::vec(step(), 8),
    ) {
        let project = Project::new(&[]);
        write(&project, &chosen);
        // With git, the store can compare declarations.
        if is_in_git {
            project.commit();
        }
        project.text(&["run"]);
        project.text(&["mutate", "core.py"]);
        for step in steps {
            match step {
                Step::Edit(part) => {
                    chosen[part] += 1;
                    write(&project, &chosen);
                }
                Step::Command(command) => _ = project.text(command),
            }
            let (stored, fresh) = (project.json(&["functions"]), afresh(&project, &[&["run"], &["functions"]]));
            for (stored, fresh) in column(&stored["functions"], "evidence").iter().zip(column(&fresh["functions"], "evidence")) {
                match stored.as_str().unwrap() {
                    "ran" | "checked" | "unchecked" => prop_assert_eq!(fresh, "ran"),
                    "never_ran" => prop_assert_eq!(fresh, "never_ran"),
                    _ => {}
                }
            }
        }
        let (reused, fresh) = (project.json(&["mutate", "core.py"]), afresh(&project, &[&["mutate", "core.py"]]));
        prop_assert_eq!(column(&reused["mutants"], "status"), column(&fresh["mutants"], "status"));
    }
}
