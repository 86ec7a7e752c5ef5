//! Mutating Rust, with the real cargo.

use std::process::Command;

use crate::project::{Project, column};
use crate::rust_run::{library, manifest, verdicts};

const MUTATED: &str = r#"const LIMIT: u32 = 10;

pub fn is_small(n: u32) -> bool {
    n < LIMIT
}

pub fn greet(name: String) -> String {
    name + "!"
}

pub fn table() -> &'static [u8] {
    &[7]
}

/// ```
/// assert_eq!(shop::only_in_docs(3), 6);
/// ```
pub fn only_in_docs(n: u8) -> impl PartialEq<u8> + std::fmt::Debug {
    n + n
}

pub fn unused(n: u8) -> impl Sized {
    n - n
}

pub const fn unused_constant(n: u8) -> impl Sized {
    n - n
}

#[test]
fn checks() {
    assert!(is_small(3) && !is_small(11));
    assert_eq!(greet("a".into()), "a!");
    assert_eq!(table(), [7]);
}
"#;

#[test]
fn mutants_behind_switches_get_the_verdicts_that_they_get_alone() {
    let expected = [
        "1 11: survived",
        "4 n <= LIMIT: survived",
        "4 false: killed",
        "8 name - \"!\": unviable",
        "8 Default::default(): killed",
        "8 \"\": killed",
        "12 &[]: killed",
        "12 8: killed",
        "19 n - n: killed",
        "23 n + n: uncovered",
        "27 n + n: uncovered",
    ];
    assert_eq!(verdicts(&library(MUTATED).json(&["mutate", "src"])), expected);
    assert_eq!(verdicts(&library(MUTATED).json(&["mutate", "src", "--plain"])), expected);
}

#[test]
fn a_mutant_that_hangs_times_out_and_one_in_a_bare_child_is_still_caught() {
    let source = "pub fn count(mut n: u64) -> impl Sized {\n    while n.is_power_of_two() {\n        n = n.wrapping_mul(u64::MAX);\n    }\n}\n\n\
        #[test]\nfn counts() {\n    count(u64::MIN);\n}\n";
    let project = library(source);
    project.write("src/main.rs", "fn main() {\n    std::process::exit(0)\n}\n");
    let start = "std::process::Command::new(env!(\"CARGO_BIN_EXE_shop\")).env_clear().status().unwrap()";
    project.write("tests/program.rs", format!("#[test]\nfn starts() {{\n    assert!({start}.success());\n}}\n"));
    let found = verdicts(&project.json(&["mutate", "src"]));
    assert_eq!(found, ["2 !(n.is_power_of_two()): timeout", "2 (): survived", "2 1: killed"]);
}

#[test]
fn mutants_keep_to_code_that_runs_and_to_its_precedence() {
    let source = "fn all(a: bool, b: Option<u8>, c: [u8; 4]) -> Self {\n    a && a && a;\n    c as usize <= N;\n    \
        if let Some(1) = b && a { assert!(1 < 2); }\n    b.expect(\"why\"); // gapscan: ignore\n}\n\
        #[cfg(all(test, unix))]\nfn helper() -> u8 {\n    1\n}\n";
    let listed = library(source).json(&["mutate", "src", "--list"]);
    assert_eq!(column(&listed["mutants"], "after"), ["a && a || a", "(a || a)", "(c as usize) < N"]);
}

#[test]
fn a_guard_that_returns_an_error_is_a_mutant() {
    let project = library(
        "pub fn check(a: bool) -> Result<u8, ()> {\n    if a {\n        return Err(());\n    }\n    Ok(1)\n}\n",
    );
    let listed = project.json(&["mutate", "src/lib.rs", "--list"]);
    let mut mutants = listed["mutants"].as_array().unwrap().iter();
    assert!(
        mutants.any(|mutant| mutant["line"] == 3 && mutant["before"].to_string().contains("return Err")),
        "{listed}"
    );
}

#[test]
fn doctests_that_are_kept_judge_as_rustdoc_does() {
    let source = r#"/// ```
/// assert!(shop::check(9) == 81);
/// ```
///
/// ```should_panic
/// shop::check(0);
/// ```
pub fn check(n: u8) -> impl PartialEq<u8> {
    if n < u8::BITS as u8 {
        panic!();
    }
    n * n
}
"#;
    let expected =
        ["9 !(n < u8::BITS as u8): killed", "9 n <= u8::BITS as u8: survived", "10 ;: killed", "12 n / n: killed"];
    for edition in [2021, 2024] {
        let project = Project::new(&[("Cargo.toml", &manifest("shop", edition, "")), ("src/lib.rs", source)]);
        // Each start of rustdoc leaves a line.
        let (rustdoc, starts) = (project.scratch.path().join("rustdoc"), project.scratch.path().join("starts"));
        std::fs::write(&rustdoc, format!("#!/bin/sh\necho \"$@\" >> '{}'\nexec rustdoc \"$@\"\n", starts.display()))
            .unwrap();
        assert!(Command::new("chmod").arg("+x").arg(&rustdoc).status().unwrap().success());
        let output = project.command(&["--format", "json", "mutate", "src"]).env("RUSTDOC", rustdoc).output().unwrap();
        assert_eq!(verdicts(&serde_json::from_slice(&output.stdout).unwrap()), expected);
        let starts = std::fs::read_to_string(starts).unwrap();
        assert_eq!(starts.lines().filter(|line| !line.contains("--list")).count(), 2, "for the baseline, and to keep");
    }
}
