//! The cache and the resident server never change an answer.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::mcp::Client;
use crate::project::Project;

/// Until then a file is too new for its stamp to be trusted.
fn let_files_age() {
    std::thread::sleep(Duration::from_millis(70));
}

fn cache_files(project: &Project) -> Vec<PathBuf> {
    fs::read_dir(project.scratch.path().join("cache")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[track_caller]
fn agrees(project: &Project) {
    for command in [&["functions"][..], &["graph"], &["orangepro_explain_test", r#"{"root": ".", "test": "words"}"#]] {
        assert_eq!(project.json(command), project.json(&[command, &["--no-cache"]].concat()));
    }
}

/// It has enough files for a few edits not to make the cache be written anew.
fn large_project() -> Project {
    let project = Project::new(&[("words.test.js", "import '~/a'\nimport './b'\nf0(); f1(); f2(); f3()")]);
    (0..150).for_each(|at| project.write(&format!("m/{at}.py"), format!("def g{at}(): return 1")));
    project
}

const PATHS: [&str; 9] =
    ["a.js", "b.js", "b.ts", "b/index.js", "lib/a.js", "t.test.js", "tsconfig.json", "gapscan.toml", ".gitignore"];

/// The texts of one file have the same length.
fn text(path: &str, choice: usize) -> String {
    match path {
        "tsconfig.json" => {
            format!(r#"{{"compilerOptions": {{"paths": {{"~/*": ["{}/*"]}}}}}}"#, ["lib", "./."][choice % 2])
        }
        "gapscan.toml" => format!("{} = '{}.js'", ["tests  ", "exclude"][choice % 2], ["a", "b"][choice / 2]),
        ".gitignore" => ["a.js", "b.js", "b.ts", "lib/"][choice].into(),
        _ => format!(
            "import * as b from './b'\nexport function f{choice}() {{ return b.f{}() }}\nb.f{choice}()",
            3 - choice
        ),
    }
}

proptest! {
    #![proptest_config(Config { cases: 6, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn random_edits_give_the_uncached_answers(edits in prop::collection::vec((0..PATHS.len(), 0..5usize, any::<bool>()), 14)) {
        let project = large_project();
        for (path, choice, waits) in edits {
            let file = project.root.join(PATHS[path]);
            let before = file.metadata().and_then(|metadata| metadata.modified());
            match choice {
                4 => _ = fs::remove_file(&file),
                _ => project.write(PATHS[path], text(PATHS[path], choice)),
            }
            // As a checkout or an archive may, so that neither size nor time tells of the edit.
            _ = before.and_then(|time| fs::File::open(&file)?.set_modified(time));
            if waits {
                let_files_age();
            }
            agrees(&project);
        }
    }
}

#[test]
fn a_few_edits_leave_the_cache_as_it_is_and_a_damaged_one_costs_only_time() {
    let project = large_project();
    let_files_age();
    project.text(&["scan"]);
    let path = &cache_files(&project)[0];
    let whole = fs::read(path).unwrap();
    project.write("a.js", "export function f2() { return 1 }");
    assert_eq!(project.functions(|it| it["linked"] == true), ["f2"]);
    assert_eq!(fs::read(path).unwrap(), whole, "only the new file, and the test that may name its function, were read");
    for at in (0..24).chain((24..whole.len()).step_by(whole.len() / 8)).step_by(3) {
        let mut damaged = whole.clone();
        damaged[at] ^= 0x81;
        for bytes in [&damaged[..], &whole[..at]] {
            fs::write(path, bytes).unwrap();
            assert_eq!(project.json(&["functions"]), project.json(&["functions", "--no-cache"]));
        }
    }
    project.shell("rm -r ../cache && touch ../cache");
    agrees(&project);
}

#[test]
fn old_projects_are_evicted_and_other_files_are_not() {
    let project = Project::new(&[("../cache/notes.txt", "")]);
    for at in 0..18 {
        project.write(&format!("{at}/a.py"), "");
        project.text(&["--root", &at.to_string()]);
    }
    let left = cache_files(&project);
    assert!(left.len() == 17 && left.iter().any(|path| path.ends_with("notes.txt")), "{left:?}");
}

#[tokio::test]
async fn the_server_follows_every_edit() {
    let project = large_project();
    let client = Client::start(&project, &[]).await;
    for (path, choice) in [("b.js", 0), ("b.js", 1), ("t.test.js", 2), ("b.ts", 2), ("gapscan.toml", 2), ("b.ts", 3)] {
        project.write(path, text(path, choice));
        let_files_age();
        let served = client.json("list_gaps", json!({"root": ".", "limit": 5})).await;
        assert_eq!(served, project.json(&["gaps", "--limit", "5", "--no-cache"]));
    }
}

#[test]
fn an_unchanged_page_of_examples_is_not_read_again() {
    let project =
        Project::new(&[("pytest.ini", "[pytest]\naddopts = --doctest-glob=*.md"), ("guide.md", ">>> 1 + 1\n2\n")]);
    let_files_age();
    for expected in ["reading 1 of 1 files", "reading 0 of 1 files"] {
        let log = project.run(&["scan", "--verbose"]).stderr;
        assert!(log.contains(expected), "{log}");
    }
}

/// How many folders a scan took from the cache.
#[cfg(target_os = "linux")]
fn recalled_folders(project: &Project) -> usize {
    let log = project.run(&["scan", "--verbose"]).stderr;
    let before = log.split_once(" folders are unchanged").expect(&log).0;
    before.rsplit(' ').next().unwrap().parse().unwrap()
}

#[test]
#[cfg(target_os = "linux")]
fn only_changed_folders_are_listed_again_and_many_of_them_renew_the_cache() {
    let project = large_project();
    (0..30).for_each(|at| project.write(&format!("docs/{at}/a.txt"), ""));
    let_files_age();
    assert_eq!([recalled_folders(&project), recalled_folders(&project)], [0, 33]);
    project.write("docs/0/b.txt", "");
    let_files_age();
    assert_eq!([recalled_folders(&project), recalled_folders(&project)], [32, 32]);
    project.write(".gitignore", "b.txt");
    let_files_age();
    assert_eq!([recalled_folders(&project), recalled_folders(&project)], [0, 33]);
}

#[test]
#[cfg(unix)]
fn a_kept_folder_hides_no_change_to_what_is_listed() {
    let project = large_project();
    for (at, path) in ["p/q/a.js", "p/q/b.js", "p/r/c.js", "p/s/d.js", "w/dist/e.js", "v/lib/f.js"].iter().enumerate() {
        project.write(path, format!("export function h{at}() {{ return 1 }}"));
    }
    project.shell("touch .gitignore p/.gitignore gapscan.toml && echo {} > w/package.json");
    project.shell("git init -q . && git add w p/q/b.js");
    let mut last = json!(null);
    for edit in [
        "true",
        // These leave the stamp of every folder as it is.
        "echo a.js > .gitignore",
        "echo '!a.js' > p/.gitignore",
        "echo q/ > p/.gitignore && git rm -q --cached p/q/b.js",
        "git add -f p/q/b.js",
        ": > p/.gitignore && : > .gitignore",
        r#"echo "exclude = ['p/r']" > gapscan.toml"#,
        ": > gapscan.toml",
        r#"echo '{"scripts": {"build": "x"}}' > w/package.json"#,
        // These hide the change from the folder's time of modification.
        "touch -r p/q ../time && cp p/q/a.js p/q/new.js && touch -r ../time p/q",
        "touch -r p/q ../time && rm p/q/a.js && touch -r ../time p/q",
        "mv p/r p/t && mv p/s p/r && mv p/t p/s",
        "rm p/q/b.js && mkdir p/q/b.js && cp p/q/new.js p/q/b.js/",
        "touch v/pyvenv.cfg",
        "rm v/pyvenv.cfg",
    ] {
        project.shell(edit);
        let_files_age();
        let fresh = project.json(&["functions", "--no-cache"]);
        assert_eq!(project.json(&["functions"]), fresh, "{edit}");
        assert_ne!(std::mem::replace(&mut last, fresh.clone()), fresh, "`{edit}` changes the answer");
        // The next edit meets a cache that has every folder.
        project.shell("rm -r ../cache");
        project.text(&["scan"]);
    }
}
