//! Bad input gets a message that names it, and a bad file does not stop a scan.

use std::process::Stdio;

use crate::project::{Project, column};

#[test]
fn mistakes_are_named_with_their_exit_status() {
    let project = Project::shop();
    project.fails(&["scan", "--root", "nowhere"], 1, &["error: ", "nowhere"]);
    project.fails(&["scan", "nowhere", "--root", "."], 1, &["nowhere"]);
    project.fails(&["orangepro_stats", r#"{"root": "nowhere"}"#], 1, &["nowhere"]);
    project.fails(&["orangepro_stats", "{root"], 2, &["not valid JSON"]);
    project.fails(&["orangepro_stats", r#"{"root": 3}"#], 2, &["`root`", "a string"]);
    project.fails(&["orangepro_stats", r#"{"root": " "}"#], 2, &["`root` is empty"]);
    project.fails(&["orangepro_find_test_gaps", r#"{"root": ".", "limit": -1}"#], 2, &["`limit`"]);
    project.fails(&["orangepro_nope", "{}"], 2, &["orangepro_nope", "orangepro_stats"]);
    project.write("gapscan.toml", "exlude = []");
    project.fails(&["scan"], 1, &["gapscan.toml", "exlude"]);
}

#[test]
fn bad_files_get_diagnostics_and_the_scan_goes_on() {
    let project = Project::new(&[("fine.py", "def fine(): 1"), ("binary.js", "\0\x01\x02")]);
    project.write("deep.js", format!("function deep() {{}}\nx = {}", "[".repeat(300_000)));
    project.write("long.py", format!("def long(): 1\nx = 1{}", " + 1".repeat(300_000)));
    project.write("nested.js", format!("function nested() {{}}\nx = {}1", "a => ".repeat(2000)));
    std::fs::File::create(project.root.join("huge.ts")).unwrap().set_len(65 << 20).unwrap();
    let found = project.json(&["functions"]);
    assert_eq!(column(&found["functions"], "name"), ["deep", "fine", "long", "nested"]);
    assert_eq!(column(&found["diagnostics"], "file"), ["binary.js", "deep.js", "huge.ts", "long.py", "nested.js"]);
}

#[test]
fn a_file_gives_the_same_result_however_it_was_saved() {
    let text = "# é\ndef first():\n    return 1\n\ndef second():\n    return 2\n";
    let project = Project::new(&[("a.py", text)]);
    let clean = project.json(&["functions"]);
    let utf16 = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let latin1 = text.chars().map(|c| c as u8).collect();
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for bytes in [utf16, latin1, windows.into_bytes(), text.replace('\n', "\r").into_bytes()] {
        project.write("a.py", bytes);
        assert_eq!(project.json(&["functions"]), clean);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf8_is_reported() {
    use std::os::unix::ffi::OsStrExt;
    let project = Project::new(&[]);
    std::fs::write(project.root.join(std::ffi::OsStr::from_bytes(b"caf\xe9.py")), "def f(): 1").unwrap();
    assert!(project.json(&[])["diagnostics"][0]["message"].as_str().unwrap().contains("not UTF-8"));
}

#[test]
fn a_closed_pipe_is_a_quiet_exit() {
    let project = Project::new(&[("a.py", &"def f(): 1\n".repeat(20_000))]);
    for format in ["text", "json"] {
        let mut command = project.command(&["functions", "--format", format]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}
