//! JavaScript is watched through probes in copies of its sources, which a preloaded shim hands to the runners.

use std::path::PathBuf;
use std::process::Command;

use super::{JavaScript, probes, switches, syntax, watched};
use crate::execution::instrumentation::{Instrumentation, Probe, ProbePlace, Shim, Switched};
use crate::execution::job::{Job, Purpose};
use crate::execution::process::prepend;
use crate::execution::work::Work;
use crate::scan::facts::Function;
use crate::scan::syntax::ParseFailure;
use crate::scan::syntax::mutants::Mutant;

/// Vite may refuse to load a file from outside the project, but leaves one in a `node_modules` to Node.
macro_rules! shims {
    ($($name:literal),* $(,)?) => {
        &[$(Shim { path: concat!("node_modules/gapscan/", $name), text: include_str!(concat!("shims/", $name)) }),*]
    };
}

const SHIMS: &[Shim] = shims![
    "cases.cjs",
    "channel.cjs",
    "children.cjs",
    "follow-jest.cjs",
    "follow-node.cjs",
    "follow-vitest.cjs",
    "follow.cjs",
    "hooks.mjs",
    "jest-reporter.cjs",
    "ledger.cjs",
    "leftovers.cjs",
    "node-reporter.cjs",
    "outside.cjs",
    "preload.cjs",
    "probes.cjs",
    "reads.cjs",
    "recorder.cjs",
    "runners.cjs",
    "serve-jest.cjs",
    "serve-node.cjs",
    "serve-vitest.cjs",
    "serve.cjs",
    "texts.cjs",
    "timers.cjs",
    "vitest-baseline.cjs",
    "vitest-host.cjs",
    "vitest-hosts.cjs",
    "vitest-modules.cjs",
    "vitest-reporter.mjs",
    "vitest-runner.mjs",
    "work.cjs",
];

/// Where the shim with this file name lies during a run.
pub fn shim(work: &Work, name: &str) -> PathBuf {
    work.shim(&format!("node_modules/gapscan/{name}"))
}

impl Instrumentation for JavaScript {
    fn shims(&self) -> &'static [Shim] {
        SHIMS
    }

    fn load_shims(&self, job: &Job, command: &mut Command, purpose: Purpose, work: &Work) {
        // These would be left from a test run that is running gapscan itself.
        for name in
            ["GAPSCAN_NODE_TEST", "GAPSCAN_NODE_CASES", "GAPSCAN_STARTED_BY", "GAPSCAN_NARROW", "NODE_TEST_CONTEXT"]
        {
            command.env_remove(name);
        }
        for (name, value) in &job.script.environment {
            if name == "NODE_OPTIONS" {
                prepend(command, name, value, " ");
            } else {
                command.env(name, value);
            }
        }
        if job.remembered_command().is_some() {
            command.env("GAPSCAN_NARROW", "1");
        }
        let preload = serde_json::Value::from(shim(work, "preload.cjs").to_string_lossy());
        prepend(command, "NODE_OPTIONS", format!("--require {preload}"), " ");
        if matches!(purpose, Purpose::Baseline | Purpose::Mutant) {
            // So that no runner writes a snapshot of what a mutant returns.
            command.env("CI", "true");
            command.env("GAPSCAN_USERS_TMPDIR", std::env::temp_dir());
        }
    }

    fn mutants(&self, path: &str, text: &str) -> Result<Vec<Mutant>, ParseFailure> {
        syntax::mutants::find(path, text)
    }

    fn watched_copy(&self, path: &str, text: &str, file_number: usize, functions: &[Function]) -> Option<String> {
        watched::copy(path, text, file_number, functions)
    }

    fn with_probes(&self, path: &str, text: &str, probes: &[(ProbePlace, Probe)]) -> Option<String> {
        Some(probes::with_probes(path, text, probes))
    }

    fn with_switches(&self, path: &str, text: &str, mutants: &[(u32, &Mutant)]) -> Option<Switched> {
        switches::copy(path, text, mutants)
    }

    fn uses_probes(&self) -> bool {
        true
    }

    fn tests_share_modules(&self) -> bool {
        false
    }
}
