//! A throwaway project to run gapscan in.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const GAPSCAN: &str = env!("CARGO_BIN_EXE_gapscan");

pub struct Project {
    pub root: PathBuf,
    pub scratch: TempDir,
}

pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(scratch.path()).unwrap().join("my project");
        std::fs::create_dir(&root).unwrap();
        let project = Self { root, scratch };
        files.iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    /// A copy of fixtures/shop.
    pub fn shop() -> Self {
        let (project, shop) = (Self::new(&[]), fixture("shop"));
        for file in ignore::Walk::new(&shop).flatten().map(ignore::DirEntry::into_path).filter(|path| path.is_file()) {
            project.write(file.strip_prefix(&shop).unwrap().to_str().unwrap(), std::fs::read(&file).unwrap());
        }
        project
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.root.join(path)).unwrap()
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]);
        let output = git.args(arguments).current_dir(&self.root).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn commit(&self) {
        if !self.root.join(".git").exists() {
            self.git(&["init", "-q", "-b", "main"]);
        }
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", "change"]);
    }

    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        assert!(self.read(path).contains(old), "{path} lacks {old}");
        self.write(path, self.read(path).replacen(old, new, 1));
    }

    /// What `gapscan affected` prints.
    #[track_caller]
    pub fn affected(&self, arguments: &[&str]) -> Vec<String> {
        self.text(&[&["affected"], arguments].concat()).lines().map(String::from).collect()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(GAPSCAN);
        command.args(arguments).current_dir(&self.root).env("GAPSCAN_CACHE_DIR", self.scratch.path().join("cache"));
        command.env_remove("GAPSCAN_STORE").env_remove("MUTANT_PYTHON").env_remove("MUTANT_ROOT");
        command.env_remove("GAPSCAN_LOG");
        command.env("TMPDIR", self.scratch.path());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        let output = self.command(arguments).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Outcome {
            status: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// The stdout of a command that must succeed.
    #[track_caller]
    pub fn text(&self, arguments: &[&str]) -> String {
        let outcome = self.run(arguments);
        assert_eq!(outcome.status, 0, "{arguments:?}: {}\n{}", outcome.stdout, outcome.stderr);
        outcome.stdout
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.text(&[&["--format", "json"], arguments].concat())).unwrap()
    }

    #[track_caller]
    pub fn tool(&self, name: &str, arguments: Value) -> Value {
        self.json(&[name, &arguments.to_string()])
    }

    /// Asserts that a command ends with `status`, and says all of `words`.
    #[track_caller]
    pub fn fails(&self, arguments: &[&str], status: i32, words: &[&str]) {
        let outcome = self.run(arguments);
        assert_eq!(outcome.status, status, "{arguments:?}: {}\n{}", outcome.stdout, outcome.stderr);
        let said = outcome.stderr + &outcome.stdout;
        assert!(words.iter().all(|word| said.contains(word)), "{arguments:?}: {said}");
    }

    /// The qualified names of the functions for which `wanted` holds.
    pub fn functions(&self, wanted: impl Fn(&Value) -> bool) -> Vec<String> {
        let all = self.json(&["functions"]);
        let chosen = all["functions"].as_array().unwrap().iter().filter(|function| wanted(function));
        chosen.map(|function| function["qualified_name"].as_str().unwrap().to_owned()).collect()
    }
}

/// One field of each object in an array.
pub fn column<'v>(rows: &'v Value, field: &str) -> Vec<&'v Value> {
    rows.as_array().unwrap().iter().map(|row| &row[field]).collect()
}
