//! A seeded repository: packages of Python and TypeScript modules that call each other, and their tests.

use std::fmt::Write;

use tempfile::TempDir;

const FUNCTIONS_PER_MODULE: usize = 12;
const MODULES_PER_PACKAGE: usize = 20;
const SYLLABLES: [&str; 16] = [
    "get", "set", "load", "user", "parse", "item", "node", "tree", "sync", "file", "path", "open", "read", "list",
    "key", "map",
];

pub struct Repository {
    pub sources: Vec<(String, String)>,
    pub tests: Vec<(String, String)>,
    manifests: Vec<(String, String)>,
}

/// SplitMix64.
fn mix(seed: usize) -> usize {
    let mut value = (seed as u64).wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    value = (value ^ value >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    value = (value ^ value >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    (value ^ value >> 31) as usize
}

fn word(seed: usize) -> String {
    let bits = mix(seed);
    (0..2 + bits % 4).map(|part| SYLLABLES[bits >> (8 + 4 * part) & 15]).collect::<Vec<_>>().join("_")
}

fn name(module: usize, function: usize) -> String {
    format!("{}{function}", word(module * FUNCTIONS_PER_MODULE + function))
}

impl Repository {
    pub fn generate(modules: usize) -> Self {
        let mut repository = Self { sources: Vec::new(), tests: Vec::new(), manifests: Vec::new() };
        for module in 0..modules {
            let package = module / MODULES_PER_PACKAGE;
            // An earlier module of the same language, often in another package.
            let used = module - mix(module) % (package / 2 + 1) * 2 * MODULES_PER_PACKAGE;
            let used = used - used % MODULES_PER_PACKAGE;
            if package.is_multiple_of(2) {
                repository.add_python(package, module, used);
            } else {
                repository.add_typescript(package, module, used);
            }
        }
        repository
    }

    fn add_python(&mut self, package: usize, module: usize, used: usize) {
        let mut source = format!("from p{} import m{used} as other\n", used / MODULES_PER_PACKAGE);
        let mut test = format!("from p{package} import m{module} as subject\n");
        for function in 0..FUNCTIONS_PER_MODULE {
            let (own, callee) = (name(module, function), name(used, function));
            _ = write!(
                source,
                "\n# REQ-{function}\ndef {own}(items):\n    for item in items:\n        if item.size > {function}:\n"
            );
            _ = write!(source, "            return other.{callee}(item.parts)\n    return 'nothing found'\n");
            if function % 3 > 0 {
                _ = write!(
                    test,
                    "\ndef test_{own}():\n    # {}\n    assert subject.{own}([])\n",
                    prose(module + function)
                );
            }
        }
        if module.is_multiple_of(MODULES_PER_PACKAGE) {
            self.manifests.push((format!("py/p{package}/pyproject.toml"), format!("[project]\nname = 'p{package}'\n")));
        }
        self.sources.push((format!("py/p{package}/src/p{package}/m{module}.py"), source));
        self.tests.push((format!("py/p{package}/tests/test_m{module}.py"), test));
    }

    fn add_typescript(&mut self, package: usize, module: usize, used: usize) {
        let mut source = format!("import * as other from '@w/p{}/src/m{used}.js'\n", used / MODULES_PER_PACKAGE);
        let mut test = format!("import * as subject from '../src/m{module}'\n");
        for function in 0..FUNCTIONS_PER_MODULE {
            let (own, callee) = (name(module, function), name(used, function));
            _ = write!(source, "\n// REQ-{function}\nexport function {own}(items: Item[]): string {{\n");
            _ = writeln!(source, "  const big = items.filter((item) => item.size > {function})");
            _ = write!(source, "  return big.length ? other.{callee}(big[0].parts) : 'nothing found'\n}}\n");
            if function % 3 > 0 {
                _ = write!(
                    test,
                    "\ntest('{}', () => {{\n  expect(subject.{own}([])).ok\n}})\n",
                    prose(module + function)
                );
            }
        }
        if module.is_multiple_of(MODULES_PER_PACKAGE) {
            self.manifests.push((format!("js/p{package}/package.json"), format!("{{\"name\": \"@w/p{package}\"}}")));
        }
        self.sources.push((format!("js/p{package}/src/m{module}.ts"), source));
        self.tests.push((format!("js/p{package}/tests/m{module}.test.ts"), test));
    }

    pub fn write(&self) -> TempDir {
        let folder = tempfile::tempdir().expect("a temporary folder");
        for (path, text) in self.sources.iter().chain(&self.tests).chain(&self.manifests) {
            let path = folder.path().join(path);
            std::fs::create_dir_all(path.parent().expect("a folder")).expect("a writable folder");
            std::fs::write(path, text).expect("a writable file");
        }
        folder
    }
}

/// Common words and a few rare ones, as in real tests.
fn prose(seed: usize) -> String {
    let words = (0..40).map(|at| word((1 << 30) | (mix(seed * 40 + at) % if at % 8 == 0 { 100_000 } else { 300 })));
    words.collect::<Vec<_>>().join(" ")
}
