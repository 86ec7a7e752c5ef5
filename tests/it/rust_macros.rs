//! What a scan makes of the Rust that macros and build scripts write.

use crate::project::Project;
use crate::rust::{gaps, package, selected};

const CHECKED: &str = "macro_rules! checked { ($f:ident) => { #[test] fn holds() { assert!($f()); } }; }\n";

#[test]
fn the_macro_of_another_file_can_give_a_file_its_tests() {
    let nested = "macro_rules! both { ($f:ident) => { checked!($f); }; }\nmacro_rules! plain { () => {}; }\n";
    let project = package(&[
        ("src/lib.rs", "#[macro_use]\nmod macros;\nmod direct;\nmod nested;\nmod plain;\n"),
        ("src/macros.rs", &[CHECKED, nested].concat()),
        ("src/direct.rs", "fn first() -> bool { true }\nchecked!(first);\n"),
        ("src/nested.rs", "fn second() -> bool { true }\nboth!(second);\n"),
        ("src/plain.rs", "fn third() -> bool { true }\nplain!();\n"),
    ]);
    project.commit();
    assert_eq!(gaps(&project), ["third"]);
    assert_eq!(project.affected(&["src/lib.rs"]), ["src/direct.rs", "src/nested.rs"]);
    assert!(selected(&project, "src/nested.rs", "true", "false").contains(&"src/nested.rs".into()));

    project.edit("src/macros.rs", "#[test]", "");
    assert_eq!(project.affected(&["src/lib.rs"]), [""; 0]);
}

/// `app` needs `core`, whose own test calls nothing.
fn workspace(core: &str, app: &str) -> Project {
    let manifest = |name: &str, rest: &str| format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\n{rest}");
    let project = Project::new(&[
        ("Cargo.toml", "[workspace]\nmembers = [\"*\"]\n"),
        ("core/Cargo.toml", &manifest("shop-core", "")),
        ("core/src/lib.rs", &format!("pub struct Fee;\nimpl Fee {{ pub fn get_rate() {{ 1; }} }}\n{core}")),
        ("core/tests/idle.rs", "#[test]\nfn idles() {}\n"),
        ("app/Cargo.toml", &manifest("app", "[dependencies]\nshop-core = { path = \"../core\" }\n")),
        ("app/src/lib.rs", &format!("fn get_total() {{ 2; }}\n{app}")),
        ("app/tests/starts.rs", "#[test]\nfn starts() { app::start(); }\n"),
        ("app/tests/waits.rs", "#[test]\nfn waits() {}\n"),
    ]);
    project.commit();
    project
}

#[test]
fn code_that_a_build_script_writes_may_call_all_that_it_is_built_with() {
    let project = workspace("", "include!(concat!(env!(\"OUT_DIR\"), \"/parser.rs\"));\n");
    let of_app = ["app/tests/starts.rs", "app/tests/waits.rs"];
    assert_eq!(selected(&project, "app/src/lib.rs", "2;", "3;"), of_app);
    assert_eq!(selected(&project, "core/src/lib.rs", "1;", "3;"), of_app);
    assert_eq!(gaps(&project), ["Fee::get_rate", "get_total"], "a doubt closes no gap");
}

#[test]
fn a_pasted_name_may_be_that_of_anything_where_its_macro_is_invoked() {
    let getter = "#[macro_export]\nmacro_rules! get { ($n:ident) => { paste::paste! { [<get_ $n>]() } }; }\n";
    let project = workspace(getter, "pub fn start() { shop_core::get!(total) }\n");
    assert_eq!(selected(&project, "app/src/lib.rs", "2;", "3;"), ["app/tests/starts.rs"]);
}
