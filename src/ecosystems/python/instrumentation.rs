//! Python is watched by shims, which every interpreter of a run loads through its `sitecustomize`.

use std::process::Command;

use super::runners::interpreter::{self, PATH_SEPARATOR};
use super::{Python, positions, syntax};
use crate::ecosystems::Runner;
use crate::execution::instrumentation::{Instrumentation, Shim};
use crate::execution::job::{Job, Purpose};
use crate::execution::process::prepend;
use crate::execution::work::Work;
use crate::scan::facts::Function;
use crate::scan::syntax::ParseFailure;
use crate::scan::syntax::mutants::Mutant;

const SHIMS: &[Shim] = &[
    Shim { path: "python/gapscan_children.py", text: include_str!("shims/gapscan_children.py") },
    Shim { path: "python/gapscan_django.py", text: include_str!("shims/gapscan_django.py") },
    Shim { path: "python/gapscan_fallback.py", text: include_str!("shims/gapscan_fallback.py") },
    Shim { path: "python/gapscan_fork.py", text: include_str!("shims/gapscan_fork.py") },
    Shim { path: "python/gapscan_lines.py", text: include_str!("shims/gapscan_lines.py") },
    Shim { path: "python/gapscan_load.py", text: include_str!("shims/gapscan_load.py") },
    Shim { path: "python/gapscan_monitor.py", text: include_str!("shims/gapscan_monitor.py") },
    Shim { path: "python/gapscan_order.py", text: include_str!("shims/gapscan_order.py") },
    Shim { path: "python/gapscan_outside.py", text: include_str!("shims/gapscan_outside.py") },
    Shim { path: "python/gapscan_patch.py", text: include_str!("shims/gapscan_patch.py") },
    Shim { path: "python/gapscan_preload.py", text: include_str!("shims/gapscan_preload.py") },
    Shim { path: "python/gapscan_probes.py", text: include_str!("shims/gapscan_probes.py") },
    Shim { path: "python/gapscan_pytest.py", text: include_str!("shims/gapscan_pytest.py") },
    Shim { path: "python/gapscan_reads.py", text: include_str!("shims/gapscan_reads.py") },
    Shim { path: "python/gapscan_record.py", text: include_str!("shims/gapscan_record.py") },
    Shim { path: "python/gapscan_serve.py", text: include_str!("shims/gapscan_serve.py") },
    Shim { path: "python/gapscan_serve_pytest.py", text: include_str!("shims/gapscan_serve_pytest.py") },
    Shim { path: "python/gapscan_serve_unittest.py", text: include_str!("shims/gapscan_serve_unittest.py") },
    Shim { path: "python/gapscan_survivors.py", text: include_str!("shims/gapscan_survivors.py") },
    Shim { path: "python/gapscan_trace.py", text: include_str!("shims/gapscan_trace.py") },
    Shim { path: "python/gapscan_trim.py", text: include_str!("shims/gapscan_trim.py") },
    Shim { path: "python/gapscan_unittest.py", text: include_str!("shims/gapscan_unittest.py") },
    Shim { path: "python/sitecustomize.py", text: include_str!("shims/sitecustomize.py") },
];

impl Instrumentation for Python {
    fn shims(&self) -> &'static [Shim] {
        SHIMS
    }

    fn load_shims(&self, job: &Job, command: &mut Command, purpose: Purpose, work: &Work) {
        // This would be left from a test run that is running gapscan itself.
        command.env_remove("GAPSCAN_TEST");
        prepend(command, "PYTHONPATH", work.shim("python"), PATH_SEPARATOR);
        // As if the environment were activated, so that tests find `python` and the project's scripts in it.
        let is_chosen_by_gapscan = job.runner().is_some() && std::env::var_os("MUTANT_PYTHON").is_none();
        if let Some(python) = interpreter::of_project(job).filter(|_| is_chosen_by_gapscan) {
            prepend(command, "PATH", python.with_file_name(""), PATH_SEPARATOR);
        }
        // A command of the user's own may start either kind of runner.
        if matches!(job.runner(), None | Some(Runner::Pytest)) {
            prepend(command, "PYTEST_PLUGINS", "gapscan_pytest", ",");
            let cache = format!("cache_dir={}", work.path("pytest").display());
            prepend(command, "PYTEST_ADDOPTS", format!("-o {}", shlex::try_quote(&cache).unwrap_or_default()), " ");
        }
        let switch = if job.runner() == Some(Runner::Pytest) { "GAPSCAN_CHOSE_FILES" } else { "GAPSCAN_UNITTEST" };
        command.env(switch, "1").env_remove("GAPSCAN_DJANGO");
        if job.runner() == Some(Runner::Django) {
            command.env("GAPSCAN_DJANGO", "1");
        }
        // No bytecode goes into the project. Many runs share a folder of it; for one, filling that would not pay.
        match purpose {
            Purpose::List | Purpose::Measure => command.env("PYTHONDONTWRITEBYTECODE", "1"),
            Purpose::Baseline | Purpose::Mutant => command
                .env_remove("PYTHONDONTWRITEBYTECODE")
                .env("PYTHONPYCACHEPREFIX", work.shim("bytecode"))
                .env("PYTHONHASHSEED", "0"),
        };
    }

    fn mutants(&self, _path: &str, text: &str) -> Result<Vec<Mutant>, ParseFailure> {
        syntax::mutants::find(text)
    }

    fn function_at(&self, functions: &[Function], position: u32) -> Option<usize> {
        positions::function_at(functions, position)
    }

    fn sees_every_read(&self) -> bool {
        true
    }

    fn reports_spawns(&self) -> bool {
        true
    }

    fn tests_share_modules(&self) -> bool {
        true
    }

    fn module_name(&self, path: &str) -> Option<String> {
        Some(interpreter::module_name(path))
    }
}
