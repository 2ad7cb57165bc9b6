//! `tickwood test`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;

use super::console::{self, CapturedLog};
use super::exports::is_another_kind_of_file;
use super::options::LoadOptions;
use super::simulate::{explain, play};
use super::{BAD_INPUT, Failure};
use crate::load::{Diagnostic, LoadError, Registry};
use crate::sim::{Judge, Scenario, Simulation};
use crate::view::text::{plain, status};
use crate::xml::Element;

const SUFFIXES: [&str; 2] = [".test.yaml", ".test.yml"];

/// Run each *.test.yaml file, and fail if an expectation is unmet or a goal is left active
#[derive(Args)]
#[command(after_help = "\
Examples:
  tickwood test trees
  tickwood test low_battery.test.yaml --junit results.xml")]
pub(super) struct Test {
    /// Test files, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Write the results as JUnit XML too
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    load: LoadOptions,
}

enum Verdict {
    Passed,
    /// With the first unmet expectation, and the whole account.
    Failed(String, String),
    /// The test could not be run.
    Broken(String),
}

struct TestOutcome {
    file: String,
    verdict: Verdict,
    took: Duration,
}

impl Test {
    pub fn run(self, registry: &Registry) -> Result<u8, Failure> {
        // As in `--junit *.test.yaml`, which would overwrite the first and run the others.
        let is_input = |path: &&Path| is_another_kind_of_file(path, "<testsuite");
        if let Some(path) = self.junit.as_deref().filter(is_input) {
            return Err(unusable(
                path,
                "--junit takes the XML file to write, not a test or a tree",
            )
            .into());
        }
        let files =
            self.paths.iter().map(|path| find_tests(path)).collect::<Result<Vec<_>, _>>()?.concat();
        let (mut output, mut outcomes) = (console::text_output(), Vec::new());
        for file in files {
            let started = Instant::now();
            let verdict = self.judge(&file, registry);
            let (word, account) = match &verdict {
                Verdict::Passed => ("ok", ""),
                Verdict::Failed(_, account) => ("FAILED", &**account),
                Verdict::Broken(account) => ("ERROR", &**account),
            };
            writeln!(output, "{} {file}", status(word, 6))?;
            account.lines().try_for_each(|line| writeln!(output, "    {line}"))?;
            outcomes.push(TestOutcome { file, verdict, took: started.elapsed() });
        }
        let passed =
            outcomes.iter().filter(|outcome| matches!(outcome.verdict, Verdict::Passed)).count();
        writeln!(output, "\n{passed} passed, {} failed", outcomes.len() - passed)?;
        if let Some(path) = &self.junit {
            let written = path
                .parent()
                .map_or(Ok(()), std::fs::create_dir_all)
                .and_then(|()| std::fs::write(path, junit(&outcomes)));
            written
                .map_err(|cause| unusable(path, &format!("cannot write the results: {cause}")))?;
        }
        let is_broken =
            outcomes.iter().any(|outcome| matches!(outcome.verdict, Verdict::Broken(_)));
        Ok(if is_broken { BAD_INPUT } else { u8::from(passed < outcomes.len()) })
    }

    fn judge(&self, file: &str, registry: &Registry) -> Verdict {
        self.try_to_judge(file, registry)
            .unwrap_or_else(|failure| Verdict::Broken(failure.to_string()))
    }

    /// Warnings about the test itself are always shown, and the run's own log only if it fails.
    fn try_to_judge(&self, file: &str, registry: &Registry) -> Result<Verdict, Failure> {
        let scenario = self.load.applied_to(Scenario::read(file)?);
        scenario.check_is_test()?;
        let mut simulation = Simulation::new(registry.clone(), &scenario)?;
        let mut judge = Judge::new(&scenario, &mut simulation.mission)?;
        scenario.warn_of_unused_mocks(&simulation.mission);
        let captured = CapturedLog::start();
        play(&mut simulation, &mut judge, true, |_, _| Ok(()))?;
        let time = simulation.now;
        let unmet = judge.verdict(&simulation.shut_down(), time);
        let log: String = captured.take().into_iter().map(|line| line.text + "\n").collect();
        drop(captured);
        simulation.warn_of_unused_events(time);
        let Some(first) = unmet.first() else { return Ok(Verdict::Passed) };
        let description = scenario.description.iter().flat_map(|text| text.lines());
        let description: String = description.map(|line| format!("{}\n", plain(line))).collect();
        Ok(Verdict::Failed(
            format!("expected {}", first.expected),
            description + &explain(&unmet) + &log,
        ))
    }
}

fn unusable(path: &Path, cause: &str) -> LoadError {
    Diagnostic::of_file("bad-path", &path.display().to_string(), cause).into()
}

/// A file itself, or the test files below a folder in the order of their names.
fn find_tests(path: &Path) -> Result<Vec<String>, LoadError> {
    let is_hidden = |entry: &walkdir::DirEntry| {
        entry.depth() > 0 && entry.file_name().to_string_lossy().starts_with('.')
    };
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(path)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| !is_hidden(entry))
    {
        let entry = entry.map_err(|cause| unusable(path, &cause.to_string()))?;
        let name = entry.file_name().to_string_lossy();
        let is_test = entry.depth() == 0 || SUFFIXES.iter().any(|suffix| name.ends_with(suffix));
        if is_test && !entry.path().is_dir() {
            files.push(entry.path().display().to_string());
        }
    }
    if files.is_empty() { Err(unusable(path, "there is no `*.test.yaml` here")) } else { Ok(files) }
}

fn junit(outcomes: &[TestOutcome]) -> String {
    let seconds = |time: Duration| format!("{:.3}", time.as_secs_f64());
    let case = |outcome: &TestOutcome| {
        let detail = |tag, message: &str, text: &str| Element {
            text: text.into(),
            ..Element::new(tag).with("message", message)
        };
        let children = match &outcome.verdict {
            Verdict::Passed => vec![],
            Verdict::Failed(first, account) => vec![detail("failure", first, account)],
            Verdict::Broken(account) => {
                vec![detail("error", account.lines().next().unwrap_or_default(), account)]
            }
        };
        let case =
            Element::new("testcase").with("name", &outcome.file).with("classname", "tickwood");
        Element { children, ..case.with("time", seconds(outcome.took)) }
    };
    let count = |test: fn(&Verdict) -> bool| {
        outcomes.iter().filter(|outcome| test(&outcome.verdict)).count().to_string()
    };
    let totals = |tag| {
        Element::new(tag)
            .with("name", "tickwood")
            .with("tests", outcomes.len().to_string())
            .with("failures", count(|verdict| matches!(verdict, Verdict::Failed(..))))
            .with("errors", count(|verdict| matches!(verdict, Verdict::Broken(_))))
            .with("time", seconds(outcomes.iter().map(|outcome| outcome.took).sum()))
    };
    let suite = Element { children: outcomes.iter().map(case).collect(), ..totals("testsuite") };
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}",
        Element { children: vec![suite], ..totals("testsuites") }.to_xml()
    )
}
