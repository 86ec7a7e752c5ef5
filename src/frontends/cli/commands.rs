//! Carries out each command: fills its request, and hands the answer to the console.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::CommandFactory;
use serde_json::json;

use super::args::{AffectedArgs, Cli, Command, Format, MutateArgs, Sharding};
use super::shell::Shell;
use crate::answers::changed::Changes;
use crate::answers::check::{self, baseline};
use crate::answers::{
    Project, affected, coverage, doctor, explain, functions, gaps, graph, ingest, mutate, report, requirements, run,
    scan,
};
use crate::frontends::report::findings::Findings;
use crate::frontends::report::text::page::{PLAIN, count};
use crate::frontends::report::{cobertura, diagram, html, lcov, stryker, text};
use crate::frontends::tools::{self, Toolbox};
use crate::workspace::config::Conditions;
use crate::workspace::error::{Failed, Usage};

const GAPS_IN_A_SCAN: usize = 10;
const GAPS_AS_TEXT: usize = 50;

impl Shell {
    pub fn command(&self, command: Command) -> Result<()> {
        let _stage = tracing::info_span!("command").entered();
        match command {
            Command::Scan(scope) => self.scan(scope.path),
            Command::Gaps { scope, since, limit } => self.gaps(gaps::Request { path: scope.path, since, limit }),
            Command::Functions(scope) => self.functions(&functions::Request { path: scope.path }),
            Command::Coverage { path, since } => self.coverage(&coverage::Request { path, since }),
            Command::Affected(arguments) => self.affected(arguments),
            Command::Explain { subject, test } => self.explain(&explain::Request { target: subject, test }),
            Command::Graph { file } => self.graph(&graph::Request { path: file }),
            Command::Run { paths, sharding, command } => self.run(paths, sharding, command),
            Command::Watch(arguments) => self.watch(arguments),
            Command::Ingest { files, partial, commit } => self.ingest(&ingest::Request { files, partial, commit }),
            Command::Mutate(arguments) => self.mutate(arguments),
            Command::Check { path, write_baseline: Some(baseline), .. } => {
                self.write_baseline(&baseline::Request { path, baseline })
            }
            Command::Check { path, conditions, write_baseline: None } => self.check(path, conditions),
            Command::Report { path, output } => self.report(&report::Request { path }, output),
            Command::Requirements(scope) => self.requirements(&requirements::Request { path: scope.path }),
            Command::EvidencePack { .. } => {
                self.tool("orangepro_export_evidence_pack", &json!({"root": self.root(None)?}).to_string())
            }
            Command::Doctor { path, scan_only } => self.doctor(&doctor::Request { path, scan_only }),
            Command::Completions { shell } => self.completions(shell),
            Command::Mcp { .. } => unreachable!("the server starts before a console does"),
        }
    }

    fn prints_text(&self) -> bool {
        self.global.format == Format::Text
    }

    fn notes<'n>(&self, notes: impl IntoIterator<Item = &'n String>) {
        for note in notes {
            self.console.note(note);
        }
    }

    fn scan(&self, path: Option<PathBuf>) -> Result<()> {
        let request = scan::Request { path, riskiest: if self.prints_text() { GAPS_IN_A_SCAN } else { 0 } };
        let scan = scan::answer(&self.project_around(request.path.as_deref())?, &request)?;
        self.console.answer(&scan, &scan.summary.diagnostics, |page| text::gaps::scan(page, &scan))
    }

    fn gaps(&self, mut request: gaps::Request) -> Result<()> {
        if self.prints_text() {
            request.limit.get_or_insert(GAPS_AS_TEXT);
        }
        let gaps = gaps::answer(&self.project_around(request.path.as_deref())?, &request)?;
        self.notes(&gaps.notice);
        let findings = || Findings::of_gaps(&gaps);
        self.console.findings(&gaps, &gaps.diagnostics, findings, |page| text::gaps::gaps(page, &gaps))
    }

    fn functions(&self, request: &functions::Request) -> Result<()> {
        let functions = functions::answer(&self.project_around(request.path.as_deref())?, request)?;
        self.console.answer(&functions, &functions.diagnostics, |page| text::gaps::functions(page, &functions))
    }

    fn coverage(&self, request: &coverage::Request) -> Result<()> {
        let project = self.project_around(request.path.as_deref())?;
        let coverage = coverage::answer(&project, request)?;
        self.notes(&coverage.notice);
        if matches!(self.global.format, Format::Lcov | Format::Cobertura) && !coverage.unmeasured.is_empty() {
            let places = count(coverage.unmeasured.len(), "place");
            self.console.warn(&format!("the code in {places} is unmeasured, and left out; see `gapscan coverage`"));
        }
        match self.global.format {
            Format::Lcov => self.console.print(&lcov::tracefile(&coverage)),
            Format::Cobertura => self.console.print(&cobertura::report(&coverage, &project.model.index.root)),
            _ => {
                let findings = || Findings::of_coverage(&coverage);
                let write = |page: &mut _| text::coverage::coverage(page, &coverage);
                self.console.findings(&coverage, &coverage.diagnostics, findings, write)
            }
        }
    }

    fn affected(&self, arguments: AffectedArgs) -> Result<()> {
        let AffectedArgs { files, since, by, run, verify, sharding, runner, packages } = arguments;
        let project = self.project_here(files.first().map(Path::new))?;
        let (changes, sharding) = (Changes { files, since, by }, sharding.into());
        if run {
            let request =
                run::Request { affected: Some(true), verify, changes, runner, sharding, ..run::Request::default() };
            return self.run_tests(&project, request);
        }
        let affected = affected::answer(&project, &affected::Request { changes, runner, sharding })?;
        self.note_reasons(&affected);
        let mut folders: Vec<_> = affected.packages.iter().map(|package| package.dir).collect();
        folders.dedup();
        self.console.answer(&affected, &affected.diagnostics, |page| {
            for line in if packages { folders } else { affected.runner_arguments() } {
                page.line(PLAIN, line);
            }
        })
    }

    /// Text has only paths, so the reasons for a selection go to stderr.
    fn note_reasons(&self, affected: &affected::Affected) {
        if self.prints_text() { self.notes(&affected.reasons) } else { self.notes(&affected.notice) }
    }

    fn explain(&self, request: &explain::Request) -> Result<()> {
        let file = request.target.split(':').next().map(Path::new);
        let explanation = explain::answer(&self.project_here(file)?, request)?;
        self.console.answer(&explanation, &[], |page| text::explain::explanation(page, &explanation))
    }

    fn graph(&self, request: &graph::Request) -> Result<()> {
        let graph = graph::answer(&self.project_around(request.path.as_deref())?, request)?;
        match self.global.format {
            Format::Mermaid => self.console.print(&diagram::mermaid(&graph)),
            Format::Dot => self.console.print(&diagram::dot(&graph)),
            _ => self.console.answer(&graph, &graph.diagnostics, |page| text::graph::graph(page, &graph)),
        }
    }

    fn run(&self, paths: Vec<PathBuf>, sharding: Sharding, command: Vec<OsString>) -> Result<()> {
        let project = self.project_here(paths.first().map(PathBuf::as_path))?;
        let command = (!command.is_empty()).then_some(command);
        self.run_tests(&project, run::Request { paths, sharding: sharding.into(), command, ..run::Request::default() })
    }

    fn run_tests(&self, project: &Project, request: run::Request) -> Result<()> {
        let request = run::Request { shows_output: true, ..request };
        let ran = run::answer(project, &request, |chosen| {
            if let Some(affected) = &chosen.affected {
                self.note_reasons(affected);
            }
            if chosen.tests.is_empty() && request.command.is_none() && !request.verify {
                self.console.note("No test is selected, so none was run.");
            }
        })?;
        let printed = self.console.answer(&ran, &ran.run.diagnostics, |page| text::measure::ran(page, &ran));
        let errors: Vec<_> = ran.run.packages.iter().filter_map(|job| job.error.as_deref()).collect();
        if !errors.is_empty() {
            bail!(errors.join("\n"));
        }
        if ran.run.packages.iter().all(|job| job.passed) { printed } else { bail!(Failed) }
    }

    fn ingest(&self, request: &ingest::Request) -> Result<()> {
        let ingested = ingest::answer(&self.project_here(None)?, request)?;
        self.console.answer(&ingested, &ingested.diagnostics, |page| text::measure::ingested(page, &ingested))
    }

    fn mutate(&self, arguments: MutateArgs) -> Result<()> {
        let MutateArgs { files, since, only, cmd, list, max_mutants, shard, plain } = arguments;
        let project = self.project_here(files.first().map(PathBuf::as_path))?;
        let request =
            mutate::Request { files, since, only, command: cmd, list, max_mutants, shard, plain, deadline: None };
        let mutated = mutate::answer(&project, &request)?;
        self.notes(&mutated.notice);
        if self.global.format == Format::Stryker {
            self.console.warn_of(&mutated.diagnostics);
            return self.console.json(&stryker::report(&mutated));
        }
        let write = if list { text::mutants::list } else { text::mutants::verdicts };
        let findings = || Findings::of_mutants(&mutated);
        self.console.findings(&mutated, &mutated.diagnostics, findings, |page| write(page, &mutated))
    }

    fn check(&self, path: Option<PathBuf>, conditions: Conditions) -> Result<()> {
        let Conditions { since, strict, min_tested, min_diff_coverage, min_score, max_gaps, max_survivors, baseline } =
            conditions;
        let request = check::Request {
            path,
            since,
            strict,
            min_tested,
            min_diff_coverage,
            min_score,
            max_gaps,
            max_survivors,
            baseline,
            or_uncommitted: false,
        };
        let checked = check::answer(&self.project_around(request.path.as_deref())?, &request)?;
        self.notes(&checked.notice);
        let findings = || Findings::of_check(&checked);
        let printed = self
            .console
            .findings(&checked, &checked.diagnostics, findings, |page| text::check::checked(page, &checked));
        // A closed pipe must not turn a failed check into a quiet success.
        if checked.passed { printed } else { bail!(Failed) }
    }

    fn write_baseline(&self, request: &baseline::Request) -> Result<()> {
        let accepted = baseline::answer(&self.project_around(request.path.as_deref())?, request)?;
        let (gaps, file) = (count(accepted.gaps, "gap"), accepted.baseline.display());
        self.console.answer(&accepted, &[], |page| {
            page.line(PLAIN, format!("Accepted {gaps} in {file}. Commit it, and check with --baseline."));
        })
    }

    fn report(&self, request: &report::Request, output: Option<PathBuf>) -> Result<()> {
        let report = report::answer(&self.project_around(request.path.as_deref())?, request)?;
        let html = html::page(&report)?;
        let file = match output {
            Some(file) => file,
            None if self.prints_text() && !std::io::stdout().is_terminal() => return self.console.print(&html),
            None => tempfile::Builder::new().prefix("gapscan-").suffix(".html").tempfile()?.keep()?.1,
        };
        std::fs::write(&file, &html)
            .with_context(|| format!("cannot write {}; give another file with -o", file.display()))?;
        let written = json!({"file": file, "bytes": html.len(), "diagnostics": report.summary.diagnostics});
        self.console.answer(&written, &[], |page| {
            page.line(PLAIN, format!("Wrote {}; open it in a browser.", file.display()));
        })
    }

    fn requirements(&self, request: &requirements::Request) -> Result<()> {
        let matrix = requirements::answer(&self.project_around(request.path.as_deref())?, request)?;
        self.console.answer(&matrix, &matrix.diagnostics, |page| text::requirements::requirements(page, &matrix))
    }

    fn doctor(&self, request: &doctor::Request) -> Result<()> {
        let doctor = doctor::answer(&self.project_around(request.path.as_deref())?, request)?;
        self.console.answer(&doctor, &[], |page| text::doctor::doctor(page, &doctor))
    }

    fn completions(&self, shell: clap_complete::Shell) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Cli::command(), "gapscan", &mut script);
        self.console.print(&String::from_utf8_lossy(&script))
    }

    pub fn tool(&self, name: &str, json: &str) -> Result<()> {
        let tool = tools::find(name)?;
        let arguments = serde_json::from_str(json).map_err(|error| {
            Usage(format!(
                "the arguments of {name} are not valid JSON ({error}); quote them, as in '{{\"root\": \".\"}}'"
            ))
        })?;
        // As for commands, nothing is worth freeing before the process ends.
        let toolbox = Box::leak(Box::new(Toolbox::new(self.session.clone(), self.rules)));
        let mut reply = tool.call(arguments, toolbox)?;
        tools::paging::skip(&mut reply.value, reply.offset);
        match tool.text(&reply.value).filter(|_| self.global.format != Format::Json) {
            Some(text) => self.console.print(&text),
            None => self.console.json(&reply.value),
        }
    }
}
