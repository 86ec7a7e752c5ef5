//! JavaScript is watched through probes in copies of its sources, which a preloaded shim hands to the runners.

use std::process::Command;

use super::{JavaScript, probes, syntax, watched};
use crate::execution::instrumentation::{Instrumentation, Probe, ProbePlace, Shim};
use crate::execution::job::{Job, Purpose};
use crate::execution::process::prepend;
use crate::execution::work::Work;
use crate::scan::facts::Function;
use crate::scan::syntax::ParseFailure;
use crate::scan::syntax::mutants::Mutant;

const SHIMS: &[Shim] = &[
    Shim { path: "node/cases.cjs", text: include_str!("shims/cases.cjs") },
    Shim { path: "node/children.cjs", text: include_str!("shims/children.cjs") },
    Shim { path: "node/follow-jest.cjs", text: include_str!("shims/follow-jest.cjs") },
    Shim { path: "node/follow-node.cjs", text: include_str!("shims/follow-node.cjs") },
    Shim { path: "node/follow-vitest.cjs", text: include_str!("shims/follow-vitest.cjs") },
    Shim { path: "node/hooks.mjs", text: include_str!("shims/hooks.mjs") },
    Shim { path: "node/jest-reporter.cjs", text: include_str!("shims/jest-reporter.cjs") },
    Shim { path: "node/measure.cjs", text: include_str!("shims/measure.cjs") },
    Shim { path: "node/node-reporter.cjs", text: include_str!("shims/node-reporter.cjs") },
    Shim { path: "node/preload.cjs", text: include_str!("shims/preload.cjs") },
    Shim { path: "node/probes.cjs", text: include_str!("shims/probes.cjs") },
    Shim { path: "node/recorder.cjs", text: include_str!("shims/recorder.cjs") },
    Shim { path: "node/runners.cjs", text: include_str!("shims/runners.cjs") },
    Shim { path: "node/serve.cjs", text: include_str!("shims/serve.cjs") },
    Shim { path: "node/texts.cjs", text: include_str!("shims/texts.cjs") },
    Shim { path: "node/timers.cjs", text: include_str!("shims/timers.cjs") },
    Shim { path: "node/vitest-reporter.mjs", text: include_str!("shims/vitest-reporter.mjs") },
    Shim { path: "node/work.cjs", text: include_str!("shims/work.cjs") },
];

impl Instrumentation for JavaScript {
    fn shims(&self) -> &'static [Shim] {
        SHIMS
    }

    fn load_shims(&self, job: &Job, command: &mut Command, purpose: Purpose, work: &Work) {
        // These would be left from a test run that is running gapscan itself.
        for name in ["GAPSCAN_NODE_TEST", "GAPSCAN_STARTED_BY", "GAPSCAN_NARROW", "NODE_TEST_CONTEXT"] {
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
        let preload = serde_json::Value::from(work.shim("node/preload.cjs").to_string_lossy());
        prepend(command, "NODE_OPTIONS", format!("--require {preload}"), " ");
        if matches!(purpose, Purpose::Baseline | Purpose::Mutant) {
            // So that no runner writes a snapshot of what a mutant returns.
            command.env("CI", "true");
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

    fn uses_probes(&self) -> bool {
        true
    }

    fn tests_share_modules(&self) -> bool {
        false
    }
}
