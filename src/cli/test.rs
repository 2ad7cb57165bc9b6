//! `tickwood test`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;

use super::coverage::{lcov, of_files, summary};
use super::exports::is_another_kind_of_file;
use super::junit::junit;
use super::options::LoadOptions;
use super::simulate::write_page;
use super::test_run::{TestOutcome, TestRun, Verdict};
use super::{BAD_INPUT, Failure, console};
use crate::load::{Diagnostic, LoadError, Registry};
use crate::mission::Coverage;
use crate::sim::Scenario;
use crate::view::text::{plain, status};

const SUFFIXES: [&str; 2] = [".test.yaml", ".test.yml"];

/// Run each *.test.yaml file, and fail if an expectation is unmet or a goal is left active
#[derive(Args)]
#[command(after_help = "\
Examples:
  tickwood test trees
  tickwood test low_battery.test.yaml --junit results.xml
  tickwood test trees --explore 2 --counterexamples found --coverage lcov.info")]
pub(super) struct Test {
    /// Test files, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Write the results as JUnit XML too
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Inject up to N faults a run, in each test that has no `explore`
    #[arg(long, value_name = "N")]
    explore: Option<usize>,
    /// Stop each test's exploration after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time_limit: Option<Duration>,
    /// Write each failure that exploration finds into this folder, as a plain test
    #[arg(long, value_name = "DIR")]
    counterexamples: Option<PathBuf>,
    /// Write each failed run into this folder, as a web page with a timeline
    #[arg(long, value_name = "DIR")]
    html: Option<PathBuf>,
    /// Write how often each node ran as an lcov file, and print a summary
    #[arg(long, value_name = "FILE")]
    coverage: Option<PathBuf>,
    #[command(flatten)]
    load: LoadOptions,
}

fn seconds(text: &str) -> crate::Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

impl Test {
    pub fn run(self, registry: &Registry) -> Result<u8, Failure> {
        // As in `--junit *.test.yaml`, which would overwrite the first and run the others.
        for (path, mark, cause) in [
            (
                &self.junit,
                "<testsuite",
                "--junit takes the XML file to write, not a test or a tree",
            ),
            (
                &self.coverage,
                "sf:",
                "--coverage takes the lcov file to write, not a test or a tree",
            ),
        ] {
            if let Some(path) = path.as_deref().filter(|path| is_another_kind_of_file(path, mark)) {
                return Err(unusable(path, cause).into());
            }
        }
        if let Some(path) = self.junit.as_ref().filter(|_| self.junit == self.coverage) {
            return Err(unusable(path, "--junit and --coverage need a file each").into());
        }
        let files =
            self.paths.iter().map(|path| find_tests(path)).collect::<Result<Vec<_>, _>>()?.concat();
        for folder in self.counterexamples.iter().chain(&self.html) {
            std::fs::create_dir_all(folder)
                .map_err(|cause| unusable(folder, &format!("cannot make this folder: {cause}")))?;
        }
        let (mut outcomes, mut coverage) = (Vec::new(), Coverage::default());
        let (mut output, mut pages) = (console::text_output(), Vec::new());
        for file in files {
            let started = Instant::now();
            let (verdict, account) = (self.judge(&file, registry, &mut coverage, &mut pages))
                .unwrap_or_else(|failure| (Verdict::Broken, failure.to_string()));
            let word = match verdict {
                Verdict::Passed => "ok",
                Verdict::Failed(_) => "FAILED",
                Verdict::Unfinished => "UNFINISHED",
                Verdict::Broken => "ERROR",
            };
            writeln!(output, "{} {file}", status(word, 6))?;
            account.lines().try_for_each(|line| writeln!(output, "    {line}"))?;
            outcomes.push(TestOutcome { file, verdict, account, took: started.elapsed() });
        }
        if let Some(path) = &self.coverage {
            let coverage = of_files(coverage);
            write!(output, "\n{}", summary(&coverage))?;
            write_file(path, &lcov(&coverage))?;
        }
        let count =
            |test: fn(&Verdict) -> bool| outcomes.iter().filter(|it| test(&it.verdict)).count();
        let (passed, unfinished) = (
            count(|it| matches!(it, Verdict::Passed)),
            count(|it| matches!(it, Verdict::Unfinished)),
        );
        let more =
            if unfinished > 0 { format!(", {unfinished} unfinished") } else { String::new() };
        writeln!(
            output,
            "\n{passed} passed, {} failed{more}",
            outcomes.len() - passed - unfinished
        )?;
        self.junit.iter().try_for_each(|path| write_file(path, &junit(&outcomes)))?;
        Ok(if count(|it| matches!(it, Verdict::Broken)) > 0 {
            BAD_INPUT
        } else {
            u8::from(passed < outcomes.len())
        })
    }

    /// `pages` are those that have been written.
    fn judge(
        &self,
        file: &str,
        registry: &Registry,
        coverage: &mut Coverage,
        pages: &mut Vec<PathBuf>,
    ) -> Result<(Verdict, String), Failure> {
        let mut scenario = self.load.applied_to(Scenario::read(file)?);
        self.explore.inspect(|faults| scenario.explore_with(*faults));
        let mut run = TestRun::of(&scenario, registry, self.coverage.is_some(), self.time_limit)?;
        coverage.add(run.coverage);
        let name = Path::new(file).file_name().unwrap_or_default().to_string_lossy();
        let stem = SUFFIXES.iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(&name);
        let mut written = Vec::new();
        let mut add_page = |folder: &Path, stem: &str, scenario: &Scenario| {
            // Tests in two folders may have one name.
            let others = (2..).map(|number| format!("{stem}-{number}"));
            let mut paths =
                [stem.into()].into_iter().chain(others).map(|stem| folder.join(stem + ".html"));
            let path = paths.find(|path| !pages.contains(path)).unwrap_or_default();
            write_page(scenario, registry, &path).map(|()| pages.push_mut(path).clone())
        };
        if let Some(folder) = self.html.as_ref().filter(|_| run.has_script_failed) {
            written.push(add_page(folder, stem, &scenario)?);
        }
        for (finding, mut number) in run.findings.iter().zip(1..) {
            if let Some(folder) = &self.counterexamples {
                let text = finding.counterexample(&scenario, folder);
                let path_of = |number| folder.join(format!("{stem}_{number}{}", SUFFIXES[0]));
                // One that is there may have been kept as a test.
                let is_free = |number: &u32| {
                    !std::fs::read(path_of(*number)).is_ok_and(|old| old != text.as_bytes())
                };
                number = (1..).find(is_free).unwrap_or_default();
                write_file(&path_of(number), &text)?;
                written.push(path_of(number));
            }
            if let Some(folder) = self.html.as_ref().filter(|_| finding.departure_count() > 0) {
                let stem = format!("{stem}_{number}");
                let name = folder.join(&stem).display().to_string();
                written.push(add_page(
                    folder,
                    &stem,
                    &Scenario::parse(&name, &finding.counterexample(&scenario, folder))?,
                )?);
            }
        }
        run.account.extend(
            written.iter().map(|path| format!("wrote {}\n", plain(&path.display().to_string()))),
        );
        Ok((run.verdict, run.account))
    }
}

/// Makes its folder too.
pub(super) fn write_file(path: &Path, text: &str) -> Result<(), LoadError> {
    let written = path
        .parent()
        .map_or(Ok(()), std::fs::create_dir_all)
        .and_then(|()| std::fs::write(path, text));
    written.map_err(|cause| unusable(path, &format!("cannot write the results: {cause}")))
}

pub(super) fn unusable(path: &Path, cause: &str) -> LoadError {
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
