//! Running Rust, with the real cargo.

use std::process::Command;

use serde_json::{Value, json};

use crate::project::Project;

pub fn manifest(name: &str, edition: u32, more: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"{edition}\"\n{more}")
}

pub fn library(source: &str) -> Project {
    Project::new(&[("Cargo.toml", &manifest("shop", 2021, "")), ("src/lib.rs", source)])
}

fn with_evidence(project: &Project, evidence: &str) -> Vec<String> {
    project.functions(|function| function["evidence"] == evidence)
}

/// Each as `LINE AFTER: STATUS`.
pub fn verdicts(result: &Value) -> Vec<String> {
    let text = |mutant: &Value, field: &str| mutant[field].as_str().unwrap().to_owned();
    let describe = |it: &Value| format!("{} {}: {}", it["line"], text(it, "after"), text(it, "status"));
    result["mutants"].as_array().unwrap().iter().map(describe).collect()
}

const SHOP: &str = r#"#![deny(warnings)]
#![forbid(unsafe_code)]
#[path = "deep/other.rs"]
mod fees;
pub use fees::*;

/// ```
/// assert_eq!(shop::in_docs(), 1);
/// ```
pub fn in_docs() -> u8 {
    1
}

pub const fn constant() -> u8 {
    2
}

pub async fn later() {
    println!("never");
}

pub fn in_child() {
    println!("child");
}

pub fn in_bare_child() {
    println!("bare");
}

#[cfg(any())]
mod elsewhere;
"#;

const FEES: &str = r#"pub fn fee(big: bool) -> u8 {
    if big {
        return 9;
    }
    #[cfg(any())]
    {
        0
    }
    #[cfg(all())]
    {
        1
    }
}

pub fn refuse() {
    panic!("no");
}

#[cfg(test)]
mod tests {
    macro_rules! case {
        ($name:ident) => {
            #[test]
            fn $name() {
                assert_eq!(super::fee(false), 1);
            }
        };
    }
    case!(generated);

    #[test]
    #[should_panic]
    fn refuses() {
        super::refuse();
    }

    #[test]
    #[ignore]
    fn slow() {
        super::fee(true);
    }
}
"#;

const CHILDREN: &str = r#"use std::process::Command;

#[test]
fn starts_the_program() {
    let here = std::env::current_dir().unwrap();
    assert!(here.ends_with("my project") && !here.join("src/lib.rs").is_symlink() && !here.join("Cargo.lock").exists());
    assert_eq!(here.to_str(), Some(env!("CARGO_MANIFEST_DIR")));
    assert_eq!(std::env::var("CARGO_MANIFEST_DIR").unwrap(), env!("CARGO_MANIFEST_DIR"));
    assert_eq!(std::env::var("FROM_CONFIG").unwrap(), "yes");
    assert!(Command::new(env!("CARGO_BIN_EXE_shop")).status().unwrap().success());
    assert!(Command::new(env!("CARGO_BIN_EXE_shop")).arg("bare").env_clear().status().unwrap().success());
}
"#;

#[test]
fn a_run_tells_what_each_kind_of_test_ran_and_writes_nothing() {
    let main =
        "fn main() {\n    if std::env::args().len() > 1 { shop::in_bare_child() } else { shop::in_child() }\n}\n";
    let project = Project::new(&[
        ("Cargo.toml", &manifest("shop", 2024, "[[test]]\nname = \"own\"\nharness = false\n")),
        (".cargo/config.toml", "[env]\nFROM_CONFIG = \"yes\"\n"),
        ("src/lib.rs", SHOP),
        ("src/deep/other.rs", FEES),
        ("src/elsewhere.rs", "pub fn unbuilt() {\n    println!();\n}\n\n#[test]\nfn unbuilt_test() {}\n"),
        ("src/main.rs", main),
        ("tests/children.rs", CHILDREN),
        ("tests/own.rs", "fn main() {\n    assert_eq!(std::env::args().len(), 1);\n}\n"),
    ]);
    project.commit();
    let run = project.json(&["run"]);
    assert_eq!((&run["tests"]["passed"], &run["tests"]["skipped"]), (&5.into(), &1.into()), "{run}");
    assert_eq!(project.git(&["status", "--porcelain", "--ignored", "--", ":!.gapscan"]), "");
    assert_eq!(with_evidence(&project, "ran"), ["fee", "refuse", "in_docs", "in_child", "in_bare_child", "main"]);
    assert_eq!(with_evidence(&project, "never_ran"), ["unbuilt", "later"]);
    let coverage = project.json(&["coverage", "src/deep"]);
    assert_eq!(coverage["files"][0]["missed"], json!([3, 6, 7]));

    project.edit("src/lib.rs", "\"child\"", "\"kid\"");
    let selected = &project.json(&["affected", "--by", "case"])["tests"];
    assert!(selected.to_string().contains("tests/children.rs") && !selected.to_string().contains("other.rs"));
    let ids = project.affected(&["--by", "case"]);
    let id = ids.iter().find(|id| id.contains("--test children")).unwrap_or_else(|| panic!("{ids:?}"));
    let output = Command::new("cargo").arg("test").args(id.split(' ')).current_dir(&project.root).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("running 1 test\ntest starts_the_program"));
    std::fs::remove_file(project.root.join("Cargo.lock")).unwrap();
    project.edit("src/deep/other.rs", "        1\n", "        2\n");
    project.fails(&["affected", "--by", "case", "--run"], 3, &["src/deep/other.rs::tests::generated"]);
    assert!(project.affected(&["--by", "case"]).contains(&"--manifest-path Cargo.toml".into()));
}

#[test]
fn cargo_runs_just_the_case_whose_id_it_is_given() {
    let source = "mod rates;\n/// ```\n/// shop::fee();\n/// ```\npub fn fee() -> u8 { rates::rate() }\n\
        /// ```\n/// shop::tax();\n/// ```\npub fn tax() {}\n\
        #[test]\nfn inner() { fee(); }\n#[test]\nfn idle() { tax(); }\n";
    let project = library(source);
    project.write("src/rates.rs", "pub fn rate() -> u8 { 1 }\n");
    project.write("tests/api.rs", "#[test]\nfn outer() { shop::fee(); }\n#[test]\nfn other() { shop::tax(); }\n");
    project.commit();
    project.text(&["run"]);
    project.edit("src/rates.rs", "1", "2");

    let mut ran = Vec::new();
    for id in project.affected(&["--by", "case"]) {
        let output = Command::new("cargo").arg("test").args(id.split(' ')).current_dir(&project.root).output().unwrap();
        for line in String::from_utf8_lossy(&output.stdout).lines() {
            ran.extend(line.strip_suffix(" ... ok").map(String::from));
        }
    }
    ran.sort();
    assert_eq!(ran, ["test inner", "test outer", "test src/lib.rs - fee (line 2)"]);
}

#[test]
fn nothing_but_tests_that_ran_to_their_end_is_a_pass() {
    let project = library("pub fn one() -> u8 {\n    1\n}\n\n#[test]\nfn leaves() {\n    std::process::exit(0);\n}\n");
    project.fails(&["run"], 3, &["src/lib.rs::leaves"]);
    project.edit("src/lib.rs", "std::process::exit(0)", "one()");
    project.edit("src/lib.rs", "    1\n", "    \"one\"\n");
    project.fails(&["run"], 3, &["mismatched types", "src/lib.rs:2"]);
    project
        .write("src/lib.rs", "/// ```\n/// assert!(shop::is_so());\n/// ```\npub fn is_so() -> bool {\n    false\n}\n");
    project.fails(&["run"], 3, &["is_so (doctest)"]);

    let output = project.command(&["run"]).env("PATH", "/nowhere").output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr) + String::from_utf8_lossy(&output.stdout);
    assert!(output.status.code() == Some(1) && said.contains("cargo is not installed"), "{said}");
}

#[test]
fn code_that_runs_in_the_build_counts_and_a_file_that_refuses_probes_is_unmeasured() {
    let derive = "extern crate proc_macro;\n#[proc_macro]\n\
        pub fn two(_: proc_macro::TokenStream) -> proc_macro::TokenStream {\n    \"2\".parse().unwrap()\n}\n";
    let needs = "[workspace]\n[dependencies]\nmacros = { path = \"macros\" }\nold = { path = \"../old\" }\n";
    let source = "#![no_std]\nmod closed;\n\npub fn sum() -> u8 {\n    macros::two!() + old::one() + closed::zero()\n}\n\n\
        #[test]\nfn sums() {\n    assert_eq!(sum(), 3);\n}\n";
    let project = Project::new(&[
        ("Cargo.toml", &manifest("shop", 2021, needs)),
        ("src/lib.rs", source),
        ("src/closed.rs", "#![no_implicit_prelude]\npub fn zero() -> u8 {\n    0\n}\n"),
        ("macros/Cargo.toml", &manifest("macros", 2015, "[lib]\nproc-macro = true\n")),
        ("macros/src/lib.rs", derive),
        ("../old/Cargo.toml", &manifest("old", 2015, "")),
        ("../old/src/lib.rs", "pub fn one() -> u8 {\n    1\n}\n"),
    ]);
    // The second time, the macro would not run again by itself.
    for _ in 0..2 {
        project.text(&["run"]);
        assert_eq!(with_evidence(&project, "ran"), ["two", "sum"]);
        assert_eq!(with_evidence(&project, "never_ran"), [""; 0]);
    }
    let result = project.json(&["mutate", "macros"]);
    assert_eq!(verdicts(&result), ["4 \"\": unviable"]);
}

const FEATURED: &str = r#"pub fn plain() -> impl Sized {
    String::new() + stringify!(a)
}

#[cfg(feature = "extra")]
pub fn extra(n: u8) -> impl PartialEq<u8> + std::fmt::Debug {
    n + n
}

#[test]
fn is_plain() {
    plain();
}

#[test]
#[cfg(feature = "extra")]
fn is_extra() {
    assert_eq!(extra(2), 4);
}
"#;

fn with_feature() -> Project {
    Project::new(&[("Cargo.toml", &manifest("shop", 2021, "[features]\nextra = []\n")), ("src/lib.rs", FEATURED)])
}

#[test]
fn code_behind_a_feature_is_unmeasured_until_that_is_turned_on() {
    let project = with_feature();
    assert!(project.json(&["run"])["diagnostics"].to_string().contains("These features were off: extra."));
    assert_eq!(project.evidence(), "plain:ran extra:reached");
    let unviable = "2 String::new() - stringify!(a): unviable";
    assert_eq!(verdicts(&project.json(&["mutate", "src"])), [unviable, "7 n - n: not_run"]);

    project.write("gapscan.toml", "runner_args.cargo = [\"--features\", \"extra\"]\n");
    assert_eq!(verdicts(&project.json(&["mutate", "src"])), [unviable, "7 n - n: killed"]);
    let run = project.json(&["run"]);
    assert_eq!((&run["tests"]["passed"], &run["diagnostics"]), (&json!(2), &json!([])));

    project.write("gapscan.toml", "runner_args.pytest = [\"-x\"]\n");
    project.fails(&["run"], 1, &["runner_args is for go and cargo"]);
}

#[test]
fn the_users_own_cargo_test_is_measured_and_gets_mutants() {
    let project = with_feature();
    project.commit();
    let run = project.json(&["run", "--", "cargo", "-q", "test", "--all-features", "--", "--skip", "is_plain"]);
    assert_eq!(run["tests"]["passed"], 1);
    assert_eq!(project.evidence(), "plain:reached extra:ran");

    let result = project.json(&["mutate", "src", "--cmd", "cargo --version && cargo test -F extra {files}"]);
    assert_eq!(verdicts(&result), ["2 String::new() - stringify!(a): unviable", "7 n - n: killed"]);
    assert_eq!(project.git(&["status", "--porcelain", "--ignored", "--", ":!.gapscan"]), "");

    // Tests that the features leave out keep no function from being settled, and those that the command does, do.
    project.write("tests/more/main.rs", "#[cfg(any())]\nmod gated;\n");
    project.write("tests/more/gated.rs", "#[test]\nfn calls() {\n    shop::late();\n}\n");
    project.edit("src/lib.rs", "#[test]", "pub fn late() {\n    plain();\n}\n#[test]");
    project.text(&["run", "--", "cargo", "test", "--lib"]);
    assert!(project.evidence().ends_with("late:reached"));
    project.text(&["run", "--", "cargo", "test"]);
    assert!(project.evidence().ends_with("late:never_ran"));

    project.edit("src/lib.rs", "n + n", "n + n + 1");
    project.fails(&["run", "--", "cargo", "test", "--all-features"], 3, &["src/lib.rs::is_extra"]);
    project.edit("src/lib.rs", "n + n + 1", "n + true");
    project.fails(&["run", "--", "cargo", "test", "--all-features"], 3, &["cannot add", "1 failed"]);
    project.fails(&["mutate", "src", "--cmd", "cargo nextest run"], 1, &["cannot load mutants into `cargo nextest`"]);
}

#[test]
fn functions_in_macros_are_measured_and_tests_do_not_fail_by_being_apart() {
    let source = r#"macro_rules! sized {
    ($name:ident) => {
        pub struct $name;
        impl $name {
            pub fn size() -> u8 { 1 }
            pub fn weight() -> u8 { 2 }
        }
    };
}
sized!(Small);

macro_rules! pass_on { ($($item:item)*) => { $($item)* }; }
pass_on! {
    pub fn passed_on(is_heavy: bool) -> u8 { if is_heavy { Small::weight() } else { Small::size() } }
}

#[cfg(test)]
mod tests {
    static NEXT: std::sync::atomic::AtomicU8 = std::sync::atomic::AtomicU8::new(0);

    fn with_own_folder() {
        let folder = format!("folder-{}", NEXT.fetch_add(1, std::sync::atomic::Ordering::SeqCst));
        std::fs::create_dir(&folder).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(200));
        std::fs::remove_dir(folder).unwrap();
        super::passed_on(false);
    }

    #[test]
    fn first() { with_own_folder() }
    #[test]
    fn second() { with_own_folder() }
}
"#;
    let project = library(&format!("{source}pub mod strict;\n"));
    // This macro takes no probe, which costs only its own function.
    let strict = "macro_rules! strict { (fn $name:ident() { $value:literal }) => { const _: u8 = $value; }; }\n\
        strict! { fn refused() { 1 } }\npub fn beside() -> u8 { 1 }\n#[test]\nfn is_beside() { beside(); }\n";
    project.write("src/strict.rs", strict);
    assert_eq!(project.json(&["run"])["tests"]["passed"], 3);
    assert_eq!(with_evidence(&project, "ran"), ["sized::size", "passed_on", "beside"]);
    assert_eq!(with_evidence(&project, "never_ran"), ["sized::weight"]);
}
