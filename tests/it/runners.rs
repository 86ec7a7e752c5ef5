//! The real test runners, installed into target/ and node_modules/ when a test first needs them.

use std::fs::File;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::project::Project;

const HOME: &str = env!("CARGO_MANIFEST_DIR");

/// Runs `script` in the repository unless it has been run for this text of `manifest`.
fn install(manifest: &str, script: &str) {
    let mark = Path::new(env!("CARGO_TARGET_TMPDIR")).join(manifest.replace('/', "-"));
    let lock = File::create(mark.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    let wanted = std::fs::read(Path::new(HOME).join(manifest)).unwrap();
    if std::fs::read(&mark).ok().as_ref() != Some(&wanted) {
        let output =
            Command::new("sh").args(["-ec", script, env!("CARGO_TARGET_TMPDIR")]).current_dir(HOME).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        std::fs::write(mark, wanted).unwrap();
    }
}

impl Project {
    /// Gives it a `.venv` with pytest and coverage.
    pub fn with_python(self) -> Self {
        install(
            "tests/requirements.txt",
            r#"python3 -m venv "$0/venv"; "$0/venv/bin/pip" install -q -r tests/requirements.txt"#,
        );
        std::os::unix::fs::symlink(Path::new(env!("CARGO_TARGET_TMPDIR")).join("venv"), self.root.join(".venv"))
            .unwrap();
        self
    }

    /// Gives it a `node_modules` with Vitest and Jest.
    pub fn with_node(self) -> Self {
        install("package-lock.json", "npm ci --no-audit --no-fund --ignore-scripts");
        std::os::unix::fs::symlink(Path::new(HOME).join("node_modules"), self.root.join("node_modules")).unwrap();
        self
    }

    #[track_caller]
    pub fn shell(&self, line: &str) {
        let output = Command::new("sh").args(["-c", line]).current_dir(&self.root).output().unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
    }

    /// Each function's name and evidence, as in `add:ran sub:never_ran`.
    pub fn evidence(&self) -> String {
        let all = self.json(&["functions"]);
        let rows = all["functions"].as_array().unwrap().iter().map(|it| format!("{}:{}", it["name"], it["evidence"]));
        rows.collect::<Vec<_>>().join(" ").replace('"', "")
    }
}

/// A project with `add`, `sub` and `mul`, and a test file for each of the first two that names all three.
pub fn calculator(runner: &str) -> Project {
    let project = Project::new(&[]);
    if matches!(runner, "pytest" | "unittest") {
        project.write("calc.py", "def add(a, b):\n    return a + b\n\n\ndef sub(a, b):\n    return a - b\n\n\ndef mul(a, b):\n    return a * b\n");
        for (name, check) in [("add", "add(2, 3) == 5"), ("sub", "sub(2, 0) == 2")] {
            let header = match runner {
                "pytest" => "class TestIt:",
                _ => "import unittest\nclass TestIt(unittest.TestCase):",
            };
            let text = format!(
                "from calc import *\nALL = add, sub, mul\n{header}\n    def test_{name}(self): assert {check}\n"
            );
            project.write(&format!("test_{name}.py"), text);
        }
        return project.with_python();
    }
    let (extension, script) = match runner {
        "vitest" => ("ts", "vitest run"),
        "jest" => ("js", "jest"),
        _ => ("mjs", "node --test"),
    };
    project.write("package.json", format!(r#"{{"scripts": {{"test": "{script}"}}}}"#));
    let functions = "function add(a, b) {\n  return a + b\n}\nconst sub = (a, b) =>\n  a - b\nfunction mul(a, b) {\n  return a * b\n}\n";
    let (export, import) = match runner {
        "jest" => ("module.exports =", "const { add, sub, mul } = require('./calc')".into()),
        _ => {
            let source = if runner == "node" { "node:test" } else { runner };
            (
                "export",
                format!("import {{ test }} from '{source}'\nimport {{ add, sub, mul }} from './calc.{extension}'"),
            )
        }
    };
    project.write(&format!("calc.{extension}"), format!("{functions}{export} {{ add, sub, mul }}\n"));
    for (name, check) in [("add", "add(2, 3) !== 5"), ("sub", "sub(2, 0) !== 2")] {
        let text =
            format!("{import}\nvoid [add, sub, mul]\ntest('{name}', () => {{ if ({check}) throw new Error() }})\n");
        project.write(&format!("{name}.test.{extension}"), text);
    }
    project.with_node()
}

#[track_caller]
pub fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Whether the process whose id is in this file still runs.
pub fn is_alive(pid_file: &Path) -> bool {
    let pid = std::fs::read_to_string(pid_file).unwrap();
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|&state| state != b'Z')
}
