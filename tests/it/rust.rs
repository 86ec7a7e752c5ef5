//! What a scan makes of Rust. No toolchain is needed.

use crate::project::Project;

const MANIFEST: (&str, &str) =
    ("Cargo.toml", "[package]\nname = \"my-shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n");

pub fn package(files: &[(&str, &str)]) -> Project {
    Project::new(&[&[MANIFEST], files].concat())
}

pub fn gaps(project: &Project) -> Vec<String> {
    let mut gaps = project.functions(|function| function["gap"] == true);
    gaps.sort();
    gaps
}

/// The tests that an edit selects by function. It is then taken back.
#[track_caller]
pub fn selected(project: &Project, path: &str, old: &str, new: &str) -> Vec<String> {
    project.edit(path, old, new);
    let tests = project.affected(&["--by", "function"]);
    project.git(&["checkout", "-q", "."]);
    tests
}

#[test]
fn functions_are_listed_with_their_owners_and_test_code_is_not() {
    let source = r####"
        const TEXT: &str = r#"fn in_string() { "#; /* /* fn in_comment() {} */ */
        pub struct Span<'a>(&'a str, char);
        impl<'a, T: Fn() -> u8> From<T> for Span<'a> where T: Copy, { fn from(_: T) -> Self { Span("", '}') } }
        pub trait Sized2 { fn required(&self); fn provided(&self) -> Grid<{ 1 + 2 }> { fn nested() {} Grid } }
        mod inner { pub(crate) const unsafe extern "C" fn r#match() {} }
        cfg_if::cfg_if! { if #[cfg(unix)] { fn variant() {} } else { fn variant() {} } }
        macro_rules! show { (fn matched() {}) => { impl Debug for $name { fn fmt(&self) {} } }; }
        words! { { type Half } { struct Other } fn after_words() {} }
        fn derive() { quote! { fn quoted() {} } }
        #[cfg(not(test))] fn outside_tests() {}
        #[cfg(all(unix, test))] fn helper() {}
        #[tokio::test] async fn waits() {}
        #[cfg(test)] mod tests { fn sample() {} #[test] fn measures() {} }
    "####;
    let project = package(&[("src/lib.rs", source), ("src/tests.rs", "fn by_its_name() {}")]);
    let listed = "Span::from Sized2::provided Sized2::provided::nested inner::match variant variant show::fmt derive";
    let mut expected: Vec<_> = listed.split(' ').chain(["after_words", "outside_tests"]).collect();
    let mut found = project.functions(|_| true);
    expected.sort();
    found.sort();
    assert_eq!(found, expected);
}

#[test]
fn paths_are_followed_through_the_module_tree() {
    let project = package(&[
        (
            "src/lib.rs",
            "mod a;\n#[path = \"other/place.rs\"] mod b;\ncfg_if! { if #[cfg(unix)] { mod c; } }\npub use a::deep::*;\npub use b::parse as read;\n",
        ),
        ("src/a.rs", "pub mod deep;\npub fn parse() {}\npub fn above() {}\n"),
        ("src/a/deep/mod.rs", "use super::*;\npub fn start() { [1].map(above); crate::c::last() }\n"),
        ("src/other/place.rs", "mod beside;\npub fn parse() { beside::step() }\n"),
        ("src/other/beside.rs", "pub fn step() {}\npub fn last() {}\n"),
        ("src/c.rs", "pub fn last() {}\npub fn step() {}\n"),
        ("tests/all.rs", "use my_shop::{read, start};\n#[test]\nfn runs() { start(); assert_eq!(read(), ()); }\n"),
    ]);
    let answer = project.json(&["functions"]);
    let gaps = answer["functions"].as_array().unwrap().iter().filter(|function| function["gap"] == true);
    let mut gaps: Vec<_> = gaps.map(|it| format!("{} {}", it["file"], it["name"]).replace('"', "")).collect();
    gaps.sort();
    assert_eq!(gaps, ["src/a.rs parse", "src/c.rs step", "src/other/beside.rs last"]);
}

#[test]
fn a_method_needs_its_type_and_either_its_name_or_a_trait_of_a_library() {
    let project = package(&[
        (
            "src/lib.rs",
            "mod impls;\npub struct Used;\npub struct Idle;\npub type Alias = Used;\npub trait Shape { fn area(&self); fn twice(&self) { self.area() } fn name(&self) {} }\n#[test]\nfn works() { Used.twice(); Used.aliased(); 1.blanket(); }\n",
        ),
        (
            "src/impls.rs",
            "use crate::*;\nimpl Shape for Used { fn area(&self) {} }\nimpl Shape for Idle { fn area(&self) {} }\nimpl Drop for Used { fn drop(&mut self) {} }\nimpl Drop for Idle { fn drop(&mut self) {} }\nimpl Alias { fn aliased(&self) {} fn unasked(&self) {} }\ntrait Any { fn blanket(&self); }\nimpl<T> Any for T { fn blanket(&self) {} }\n",
        ),
    ]);
    assert_eq!(gaps(&project), ["Alias::unasked", "Idle::area", "Idle::drop", "Shape::name"]);
}

#[test]
fn macros_attributes_and_examples_call_functions() {
    let source = r#"#![doc = include_str!("../README.md")]
        /// ```
        /// my_shop::in_example();
        /// ```
        /// ```text
        /// in_prose();
        /// ```
        pub fn in_example() {}
        pub fn in_prose() {}
        pub fn in_readme() {}
        fn in_rule() {}
        fn in_unused_rule() {}
        fn by_attribute() {}
        const fn captured() -> u8 { 1 }
        const LIMIT: u8 = captured();
        macro_rules! used { () => { $crate::in_rule() }; }
        macro_rules! unused { () => { in_unused_rule() }; }
        #[derive(Deserialize)] struct Settings { #[serde(default = "by_attribute")] size: u8 }
        macro_rules! check { ($name:ident, $body:expr) => { #[test] fn $name() { $body; } }; }
        check!(works, { used!(); println!("{LIMIT}"); read::<Settings>() });
    "#;
    let project = package(&[("src/lib.rs", source), ("README.md", "```rust\nmy_shop::in_readme();\n```\n")]);
    assert_eq!(gaps(&project), ["in_prose", "in_unused_rule"]);
    assert_eq!(project.affected(&["README.md"]), ["src/lib.rs"]);
}

#[test]
fn a_test_that_starts_a_process_reaches_the_program() {
    let manifest = format!("{}[[bin]]\nname = \"shop\"\npath = \"cli/start.rs\"\n", MANIFEST.1);
    let project = Project::new(&[
        ("Cargo.toml", &manifest),
        ("build.rs", "fn main() { generate() }\nfn generate() {}\n"),
        ("cli/start.rs", "mod run;\nfn main() { run::all() }\n"),
        ("cli/run.rs", "pub fn all() {}\npub fn idle() {}\n"),
        ("tests/cli/main.rs", "mod util;\nmod usage;\n"),
        ("tests/cli/util.rs", "pub fn start() { std::process::Command::new(env!(\"CARGO_BIN_EXE_shop\")); }\n"),
        ("tests/cli/usage.rs", "clitest!(prints, || crate::util::start());\n"),
    ]);
    assert_eq!(gaps(&project), ["idle"]);
    for changed in ["cli/run.rs", "build.rs", "tests/cli/util.rs"] {
        assert_eq!(project.affected(&[changed]), ["tests/cli/usage.rs"], "{changed}");
    }
}

fn workspace() -> Project {
    let manifest = |name: &str, rest: &str| format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\n{rest}");
    let project = Project::new(&[
        (
            "Cargo.toml",
            "[workspace]\nmembers = [\"crates/*\"]\n[workspace.dependencies]\nbase = { package = \"shop-core\", path = \"crates/core\" }\n",
        ),
        ("Cargo.lock", "version = 4\n"),
        ("crates/core/Cargo.toml", &manifest("shop-core", "")),
        ("crates/core/src/lib.rs", "pub mod fee;\npub mod tax;\n"),
        (
            "crates/core/src/fee.rs",
            "const RATE: u8 = 2;\npub struct Fee(u8);\n// A note.\npub fn fee() -> u8 { (RATE + 1) * 3 }\npub fn flat() -> u8 { 5 }\n#[test]\nfn is_flat() { assert_eq!(flat(), 5); }\n",
        ),
        (
            "crates/core/src/tax.rs",
            "/// ```\n/// assert_eq!(shop_core::tax::tax(), 7);\n/// ```\npub fn tax() -> u8 { 7 }\n",
        ),
        ("crates/app/Cargo.toml", &manifest("app", "[target.'cfg(unix)'.dependencies]\nbase.workspace = true\n")),
        ("crates/app/src/lib.rs", "pub fn total() -> u8 { base::fee::fee() }\n"),
        ("crates/app/tests/total.rs", "#[test]\nfn adds() { app::total(); }\n"),
        ("crates/app/tests/fixtures/sample/Cargo.toml", &manifest("sample", "")),
        ("crates/app/tests/fixtures/sample/src/lib.rs", "pub fn data() {}\n"),
        ("crates/words/Cargo.toml", &manifest("words", "")),
        (
            "crates/words/src/lib.rs",
            "mod target;\n#[test]\nfn has_some() { include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/../../list.txt\")); }\n",
        ),
        ("crates/words/src/target/mod.rs", "fn aim() {}\n"),
        ("list.txt", "a\n"),
        ("target/debug/build/out.rs", "fn built() {}\n"),
        ("third/x/.cargo-checksum.json", "{}"),
        ("third/x/src/lib.rs", "fn vendored() {}\n"),
    ]);
    project.commit();
    project
}

const TOTAL: &str = "crates/app/tests/total.rs";
const FEE: &str = "crates/core/src/fee.rs";
const TAX: &str = "crates/core/src/tax.rs";
const WORDS: &str = "crates/words/src/lib.rs";

#[test]
fn a_file_selects_its_crate_and_those_that_depend_on_it() {
    let project = workspace();
    assert_eq!(gaps(&project), ["aim"]);
    assert_eq!(project.affected(&[TAX]), [TOTAL, FEE, TAX]);
    assert_eq!(project.affected(&["crates/app/src/lib.rs"]), [TOTAL]);
    assert_eq!(project.affected(&["list.txt"]), [WORDS]);
    assert_eq!(project.affected(&["crates/core/Cargo.toml"]), [TOTAL, FEE, TAX]);
    assert_eq!(project.affected(&["Cargo.lock"]), [TOTAL, FEE, TAX, WORDS]);
    std::fs::remove_file(project.root.join("crates/words/src/target/mod.rs")).unwrap();
    assert_eq!(project.affected(&[]), [WORDS]);
}

#[test]
fn an_edit_selects_the_tests_that_use_what_differs() {
    let project = workspace();
    assert_eq!(selected(&project, FEE, "A note", "Another"), [""; 0]);
    assert_eq!(selected(&project, FEE, "(RATE + 1) * 3", "RATE + 1 * 3"), [TOTAL]);
    assert_eq!(selected(&project, FEE, "u8 = 2", "u8 = 3"), [TOTAL]);
    assert_eq!(selected(&project, FEE, "{ 5 }", "{ 6 }"), [FEE]);
    assert_eq!(selected(&project, FEE, "flat(), 5", "flat(), 6"), [FEE]);
    assert_eq!(selected(&project, TAX, "tax(), 7", "tax(), 8"), [TAX]);
    assert_eq!(selected(&project, TOTAL, "app::total();", "panic!();"), [TOTAL]);
    assert_eq!(selected(&project, FEE, "Fee(u8)", "Fee(u16)"), [TOTAL, FEE, TAX]);
    assert_eq!(selected(&project, FEE, "pub fn flat() -> u8 { 5 }", ""), [TOTAL, FEE, TAX]);
    // Callers that no test reaches must compile too.
    assert_eq!(selected(&project, FEE, "flat() -> u8", "flat() -> u16"), [TOTAL, FEE, TAX]);
    assert_eq!(selected(&project, FEE, "RATE: u8", "RATE: u16"), [TOTAL, FEE, TAX]);
    assert_eq!(selected(&project, FEE, "// A note.", "fn spare() {}").len(), 1);
    // No test calls it, but one must show that it still compiles.
    assert_eq!(selected(&project, "crates/words/src/target/mod.rs", "{}", "{ 1 }"), [WORDS]);
}

#[test]
fn only_the_test_code_of_a_source_links_names() {
    let project = package(&[(
        "src/lib.rs",
        "fn named() {}\nfn other() { third() }\nfn third() {}\n#[test]\nfn t() { named() }\n",
    )]);
    let linked = || project.functions(|function| function["linked"] == true);
    assert_eq!(linked(), ["named"]);
    project.write("src/late.rs", "fn t() {}\n");
    assert_eq!(linked(), ["t", "named"]);
}

#[test]
fn comments_exclude_functions_and_a_broken_file_is_salvaged() {
    let project = package(&[
        ("src/lib.rs", "// gapscan: ignore\n#[inline]\nfn ignored() {}\nfn later() { todo!() }\nfn kept() {}\n"),
        ("src/made.rs", "// @generated\nfn made() {}\n"),
        ("benches/speed.rs", "fn main() {}\n"),
        ("src/broken.rs", "fn first() {}\nfn second() { call(\n"),
    ]);
    assert_eq!(gaps(&project), ["first", "kept", "second"]);
    let diagnostics = project.json(&["functions"])["diagnostics"].to_string();
    assert!(diagnostics.contains("src/broken.rs") && diagnostics.contains("never closed"), "{diagnostics}");
}

#[test]
fn reports_of_llvm_and_nextest_are_ingested() {
    let project = workspace();
    let lcov = "SF:/ci/crates/core/src/fee.rs\nFN:4,_RNvNtCs1_9shop_core3fee3fee\nFN:5,_RNvNtCs1_9shop_core3fee4flat\n\
        FN:4,_RNvNtCs2_9shop_core3fee3fee\nFNDA:0,_RNvNtCs1_9shop_core3fee3fee\nFNDA:0,_RNvNtCs1_9shop_core3fee4flat\n\
        FNDA:1,_RNvNtCs2_9shop_core3fee3fee\nDA:4,1\nDA:5,0\nend_of_record\n";
    project.write("lcov.info", lcov);
    project.text(&["ingest", "lcov.info"]);
    assert_eq!(project.functions(|function| function["evidence"] == "ran"), ["fee"]);
    assert_eq!(project.functions(|function| function["evidence"] == "never_ran"), ["flat"]);

    let case = r#"<testcase name="fee::is_flat" classname="shop-core" time="0.1"/>"#;
    project.write("junit.xml", format!(r#"<testsuites><testsuite name="shop-core">{case}</testsuite></testsuites>"#));
    project.text(&["ingest", "junit.xml"]);
    assert_eq!(project.functions(|function| function["proven"] == true), ["flat"]);
}

#[test]
fn a_test_that_names_its_crate_reaches_all_of_it() {
    for import in ["crate::Span", "crate::*", "super::*"] {
        let project = package(&[
            ("src/lib.rs", "mod check;\nmod impls;\npub struct Span;\n"),
            ("src/impls.rs", "impl crate::Span { pub fn width(&self) {} }\n"),
            ("src/check.rs", &format!("use {import};\n#[test]\nfn measures() {{ Span.width() }}\n")),
        ]);
        assert_eq!(project.functions(|function| function["evidence"] == "reached"), ["Span::width"], "{import}");
    }
}

#[test]
fn a_module_that_a_macro_declares_belongs_to_the_crate_around_it() {
    let project = package(&[
        ("src/lib.rs", "declare_all!();\n"),
        ("src/fee.rs", "pub fn fee() {}\npub fn idle() {}\n"),
        ("tests/all/main.rs", "mod util;\nautomod::dir!(\"tests/all\");\n"),
        ("tests/all/util.rs", "pub fn charge() { my_shop::fee::fee() }\n"),
        ("tests/all/fees.rs", "#[test]\nfn charges() { crate::util::charge() }\n"),
    ]);
    assert_eq!(gaps(&project), ["idle"]);
    for changed in ["src/fee.rs", "tests/all/util.rs"] {
        assert!(project.affected(&[changed]).contains(&"tests/all/fees.rs".into()), "{changed}");
    }
}

#[test]
fn a_package_among_tests_is_their_data_and_a_test_may_have_no_harness() {
    let manifest = format!("{}[[test]]\nname = \"plain\"\nharness = false\n", MANIFEST.1);
    let project = Project::new(&[
        ("Cargo.toml", &manifest),
        ("src/lib.rs", "pub fn fee() {}\npub fn idle() {}\n"),
        ("tests/plain.rs", "fn main() { my_shop::fee() }\n"),
        ("tests/sample/Cargo.toml", "[package]\nname = \"sample\"\n"),
        ("tests/sample/src/lib.rs", "#[test]\nfn fails() { panic!() }\n"),
    ]);
    assert_eq!(gaps(&project), ["idle"]);
    assert_eq!(project.affected(&["Cargo.toml"]), ["tests/plain.rs"]);
}

#[test]
fn a_module_without_a_file_is_unresolved_unless_another_variant_has_one() {
    let source = "mod gone;\n#[cfg_attr(unix, path = \"unix.rs\")]\nmod system;\n";
    let unresolved = package(&[("src/lib.rs", source), ("src/unix.rs", "")]).json(&["graph"])["unresolved"].clone();
    assert_eq!(unresolved, serde_json::json!([{"file": "src/lib.rs", "line": 1, "specifier": "mod gone"}]));
}
