//! Carries out each command: finds the project, asks its query, and hands the answer to the console.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{CommandFactory, ValueEnum};
use serde_json::json;

use super::args::{AffectedArgs, Cli, Command, Format, MutateArgs, Scope};
use super::shell::Shell;
use crate::answers::changed::{Request, Spot};
use crate::answers::explain::Subject;
use crate::answers::gate::baseline::Baseline;
use crate::answers::run::{self, Choice};
use crate::answers::session::Session;
use crate::answers::{self, ask, gate};
use crate::evidence::ingest;
use crate::evidence::model::Model;
use crate::execution::job::Launcher;
use crate::execution::mutate;
use crate::frontends::report::findings::Findings;
use crate::frontends::report::text::page::{PLAIN, count};
use crate::frontends::report::{diagram, html, text};
use crate::frontends::{mcp, tools};
use crate::scan::index::FileId;
use crate::scan::index::cache::Cache;
use crate::scan::syntax;
use crate::workspace::config::Conditions;
use crate::workspace::error::{Failed, Usage};
use crate::workspace::git::Git;
use crate::workspace::walk::Rules;

const GAPS_AS_TEXT: usize = 50;

pub fn run(cli: Cli) -> Result<()> {
    let threads = cli.global.threads.map_or(0, usize::from);
    rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(syntax::STACK_BYTES).build_global()?;
    let mut session = Session::new(Rules::compat_if(cli.compat), Cache::usual().filter(|_| !cli.global.no_cache));
    let command = match (cli.command, cli.target) {
        (Some(Command::Mcp { compat }), None) => {
            session.rules = Rules::compat_if(compat || cli.compat);
            return mcp::serve(session);
        }
        (Some(command), None) => command,
        (Some(_), Some(stray)) => bail!(Usage(format!("put {} after the command's name", stray.display()))),
        (None, Some(tool)) if cli.json.is_some() || tools::all().any(|known| Path::new(known.name) == tool) => {
            return Shell::new(cli.global, session).tool(&tool.to_string_lossy(), cli.json.as_deref().unwrap_or("{}"));
        }
        (None, path) => Command::Scan(Scope { path, compat: false }),
    };
    if !command.formats().contains(&cli.global.format) {
        let names =
            command.formats().iter().filter_map(|format| Some(format.to_possible_value()?.get_name().to_owned()));
        bail!(Usage(format!("this command's formats are {}", names.collect::<Vec<_>>().join(", "))));
    }
    Shell::new(cli.global, session).command(command)
}

impl Shell {
    fn command(&self, command: Command) -> Result<()> {
        let console = &self.console;
        match command {
            Command::Scan(scope) => {
                let opened = self.open(&scope)?;
                let summary = answers::summary::summary(opened.view());
                let gaps = (self.global.format == Format::Text)
                    .then(|| ask::gaps(opened.view(), None, Some(10)))
                    .transpose()?;
                console.answer(&summary, &summary.diagnostics, |page| {
                    gaps.iter().for_each(|(gaps, _)| text::gaps::summary(page, &summary, gaps));
                })
            }
            Command::Gaps { scope, since, limit } => {
                let opened = self.open(&scope)?;
                let limit = limit.or((self.global.format == Format::Text).then_some(GAPS_AS_TEXT));
                let (gaps, notice) = ask::gaps(opened.view(), since.as_deref(), limit)?;
                notice.iter().for_each(|notice| console.note(notice));
                console.findings(
                    &gaps,
                    &gaps.diagnostics,
                    || Findings::of_gaps(&gaps),
                    |page| text::gaps::gaps(page, &gaps),
                )
            }
            Command::Affected(arguments) => self.affected(arguments),
            Command::Explain { subject, test } => {
                let model = self.project(Some(Path::new(subject.split(':').next().unwrap_or_default())))?;
                let locate = |path: &Path| self.locate(&model.index.root, path);
                let test = test.as_deref().map(locate).transpose()?;
                let subject = Subject::parse(&subject, &model.index, locate)?;
                let explanation = answers::explain::explain(model, &subject, test.as_deref())?;
                console.answer(&explanation, &[], |page| text::explain::explanation(page, &explanation))
            }
            Command::Graph { file } => {
                let opened = self.open(&Scope { path: file, compat: false })?;
                let graph = answers::graph::graph(opened.view());
                match self.global.format {
                    Format::Mermaid => console.print(&diagram::mermaid(&graph)),
                    Format::Dot => console.print(&diagram::dot(&graph)),
                    _ => console.answer(&graph, &graph.diagnostics, |page| text::graph::graph(page, &graph)),
                }
            }
            Command::Functions(scope) => {
                let opened = self.open(&scope)?;
                let functions = answers::functions::functions(opened.view());
                console.answer(&functions, &functions.diagnostics, |page| text::gaps::functions(page, &functions))
            }
            Command::Run { paths, sharding, command } => {
                let model = self.project(paths.first().map(PathBuf::as_path))?;
                let paths: Vec<_> =
                    paths.iter().map(|path| self.locate(&model.index.root, path)).collect::<Result<_>>()?;
                let command = (!command.is_empty()).then_some(Launcher::Words(command));
                let tests = run::tests_in(&model.index, &paths, &sharding.filter(None)?, command.is_some())?;
                self.run(model, &tests, if paths.is_empty() { Choice::All } else { Choice::Named }, command)
            }
            Command::Ingest { files, partial, commit } => {
                let ingested = ingest::ingest(self.project(None)?, &files, &ingest::Options { partial, commit })?;
                console.answer(&ingested, &ingested.diagnostics, |page| text::measure::ingested(page, &ingested))
            }
            Command::Mutate(arguments) => self.mutate(arguments),
            Command::Check { path, conditions, write_baseline } => self.check(path, conditions, write_baseline),
            Command::Report { path, output } => self.report(path, output),
            Command::Requirements(scope) => {
                let opened = self.open(&scope)?;
                let (rows, diagnostics) =
                    (answers::requirements::requirements(opened.view()), opened.view().diagnostics());
                let answer = json!({"requirements": rows, "diagnostics": diagnostics});
                console.answer(&answer, &diagnostics, |page| text::requirements::requirements(page, &rows))
            }
            Command::EvidencePack { compat } => {
                let arguments = json!({"root": self.root(None)?, "compat": compat.then_some(true)});
                self.tool("orangepro_export_evidence_pack", &arguments.to_string())
            }
            Command::Doctor { path, scan_only } => {
                let opened = self.open(&Scope { path, compat: false })?;
                let (view, progress) = (opened.view(), &self.session.progress);
                let asked =
                    (!scan_only).then(|| answers::collection::compare(&view.model.index, view.within, progress));
                let doctor = answers::doctor::doctor(view, asked.unwrap_or_default());
                console.answer(&doctor, &[], |page| text::doctor::doctor(page, &doctor))
            }
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "gapscan", &mut script);
                console.print(&String::from_utf8_lossy(&script))
            }
            Command::Mcp { .. } => unreachable!("the server starts before a console does"),
        }
    }

    fn affected(&self, arguments: AffectedArgs) -> Result<()> {
        let AffectedArgs { files, since, by, run, sharding, runner, packages } = arguments;
        let model = self.project(files.first().map(Path::new))?;
        let spots = files.iter().map(|file| Spot::parse(file, |path| self.locate(&model.index.root, path)));
        let asked =
            Request { spots: spots.collect::<Result<_>>()?, since, by, or_uncommitted: true }.read(&model.index)?;
        let has_notice = asked.notice.is_some();
        let affected = answers::affected::affected(model, asked, &sharding.filter(runner)?);
        let notes = if self.global.format == Format::Text { affected.reasons.len() } else { has_notice.into() };
        affected.reasons[..notes].iter().for_each(|reason| self.console.note(reason));
        if run {
            return self.run(model, &affected.ids, Choice::Affected { is_runner_named: runner.is_some() }, None);
        }
        let mut folders: Vec<_> = affected.packages.iter().map(|package| package.dir).collect();
        folders.dedup();
        self.console.answer(&affected, &affected.diagnostics, |page| {
            if packages { &folders } else { &affected.tests }.iter().for_each(|path| _ = page.line(PLAIN, path));
        })
    }

    fn run(&self, model: &Model, tests: &[FileId], choice: Choice, command: Option<Launcher>) -> Result<()> {
        if tests.is_empty() && command.is_none() {
            self.console.note("No test is selected, so none was run.");
        }
        let options = run::Options { choice, command, shows_output: true, deadline: None };
        let ran = run::run(model, tests, &options, &self.session.progress)?;
        let printed = self.console.answer(&ran, &ran.run.diagnostics, |page| text::measure::ran(page, &ran));
        let errors: Vec<_> = ran.run.packages.iter().filter_map(|job| job.error.as_deref()).collect();
        match ran.run.packages.iter().any(|job| !job.passed && job.error.is_none()) {
            _ if !errors.is_empty() => bail!(errors.join("\n")),
            true => bail!(Failed),
            false => printed,
        }
    }

    fn mutate(&self, arguments: MutateArgs) -> Result<()> {
        let MutateArgs { files, since, cmd, list, max_mutants, shard, plain } = arguments;
        let model = self.project(files.first().map(PathBuf::as_path))?;
        let within = files.iter().map(|path| self.locate(&model.index.root, path)).collect::<Result<_>>()?;
        let options = mutate::Options { within, since, command: cmd, list, max_mutants, shard, plain, deadline: None };
        let mutated = mutate::mutate(model, &options, &self.session.progress)?;
        mutated.notice.iter().for_each(|notice| self.console.note(notice));
        let write = if list { text::mutants::list } else { text::mutants::verdicts };
        self.console.findings(
            &mutated,
            &mutated.diagnostics,
            || Findings::of_mutants(&mutated),
            |page| write(page, &mutated),
        )
    }

    fn check(&self, path: Option<PathBuf>, conditions: Conditions, write_baseline: Option<PathBuf>) -> Result<()> {
        let opened = self.open(&Scope { path, compat: false })?;
        if let Some(file) = write_baseline {
            let accepted = Baseline::write(opened.view(), &file)?;
            let sentence = format!(
                "Accepted {} in {}. Commit it, and check with --baseline.",
                count(accepted, "gap"),
                file.display()
            );
            let answer = json!({"baseline": file, "gaps": accepted, "diagnostics": opened.view().diagnostics()});
            return self.console.answer(&answer, &[], |page| _ = page.line(PLAIN, sentence));
        }
        let checked = gate::check(opened.view(), conditions)?;
        checked.notice.iter().for_each(|notice| self.console.note(notice));
        let printed = self.console.findings(
            &checked,
            &checked.diagnostics,
            || Findings::of_check(&checked),
            |page| text::check::checked(page, &checked),
        );
        // A closed pipe must not turn a failed check into a quiet success.
        if checked.passed { printed } else { bail!(Failed) }
    }

    fn report(&self, path: Option<PathBuf>, output: Option<PathBuf>) -> Result<()> {
        let opened = self.open(&Scope { path, compat: false })?;
        let page = html::page(opened.view(), &Git::churn(&opened.model.index.root))?;
        let file = match output {
            Some(file) => file,
            None if self.global.format == Format::Text && !std::io::stdout().is_terminal() => {
                return self.console.print(&page);
            }
            None => tempfile::Builder::new().prefix("gapscan-").suffix(".html").tempfile()?.keep()?.1,
        };
        std::fs::write(&file, &page)
            .with_context(|| format!("cannot write {}; give another file with -o", file.display()))?;
        let answer = json!({"file": file, "bytes": page.len(), "diagnostics": opened.view().diagnostics()});
        self.console.answer(&answer, &[], |page| {
            _ = page.line(PLAIN, format!("Wrote {}; open it in a browser.", file.display()))
        })
    }

    fn tool(&self, name: &str, json: &str) -> Result<()> {
        let tool = tools::find(name)?;
        let arguments = serde_json::from_str(json).map_err(|error| {
            Usage(format!(
                "the arguments of {name} are not valid JSON ({error}); quote them, as in '{{\"root\": \".\"}}'"
            ))
        })?;
        let mut reply = tool.call(arguments, &self.session)?;
        // As for commands, nothing is worth freeing before the process ends.
        std::mem::forget(self.session.clone());
        tools::paging::skip(&mut reply.value, reply.offset);
        match tool.text(&reply.value).filter(|_| self.global.format != Format::Json) {
            Some(text) => self.console.print(&text),
            None => self.console.json(&reply.value),
        }
    }
}
