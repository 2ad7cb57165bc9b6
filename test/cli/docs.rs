//! Every example in the README and `docs/` is run, in a folder with a copy of `trees/`.
//!
//! | Fence | Meaning |
//! |---|---|
//! | `xml file=NAME` | Written to that file, in any language |
//! | `console` | Each `$ tickwood ...` is run. Its output must be the lines below it, where `...` is any lines. |
//! | `rust` | A doctest, which `src/lib.rs` must include |
//! | `sh tested-in=FILE::TEST` | That pytest test fails unless it runs each command. |
//! | `file=NAME tested-in=FILE::TEST` | It fails unless that file in its folder has this text. |
//! | `text tested-in=FILE::TEST` | It fails unless one of its programs prints this. |
//! | `sh tested-in=.ci/run` | For builds and whole suites: each command is one of that script's. |
//! | `text` | No example: output or a diagram |
//!
//! `test/ros/harness/pages.py` holds the tests to their `tested-in` examples.

use std::path::{Path, PathBuf};
use std::{env, fs};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use walkdir::WalkDir;

use crate::folder::{Folder, Output, project};

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(project().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let docs = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    docs.chain([project().join("README.md")]).collect()
}

/// Each fence's words and text.
fn fences(page: &str) -> Vec<(String, String)> {
    let (mut fences, mut events) = (Vec::new(), Parser::new(page));
    while let Some(event) = events.next() {
        if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(words))) = event {
            let text = events.by_ref().map_while(|event| match event {
                Event::Text(text) => Some(text.into_string()),
                _ => None,
            });
            fences.push((words.into_string(), text.collect()));
        }
    }
    fences
}

fn folder_with_trees() -> Folder {
    let folder = Folder::new();
    for entry in WalkDir::new(project().join("trees")) {
        let source = entry.unwrap().into_path();
        let copy = folder.path(source.strip_prefix(project()).unwrap().to_str().unwrap());
        if source.is_dir() { fs::create_dir(copy) } else { fs::copy(source, copy).map(drop) }
            .unwrap();
    }
    fs::create_dir(folder.path("ros")).unwrap();
    std::os::unix::fs::symlink(project().join("test/interfaces"), folder.path("ros/share"))
        .unwrap();
    folder
}

fn fits(pattern: &[&str], lines: &[&str]) -> bool {
    match (pattern, lines) {
        ([], _) => lines.is_empty(),
        (["...", rest @ ..], _) => (0..=lines.len()).any(|skipped| fits(rest, &lines[skipped..])),
        ([wanted, pattern @ ..], [line, lines @ ..]) => wanted == line && fits(pattern, lines),
        _ => false,
    }
}

fn trimmed_lines(text: &str) -> Vec<&str> {
    text.trim_end().lines().map(str::trim_end).collect()
}

fn run_session(session: &str, folder: &Folder) -> Result<(), String> {
    let sourced = env::var("AMENT_PREFIX_PATH").expect("ROS is not sourced");
    for exchange in format!("\n{session}").split("\n$ ").skip(1) {
        let (line, expected) = exchange.split_once('\n').unwrap_or((exchange, ""));
        let arguments = line.strip_prefix("tickwood").ok_or(format!("cannot run `{line}`"))?;
        let (arguments, target) = arguments.split_once(" > ").unwrap_or((arguments, ""));
        let prefixes = format!("{sourced}:{}", folder.path("ros").display());
        let mut output = Output::of(folder.command(arguments).env("AMENT_PREFIX_PATH", prefixes));
        if !target.is_empty() {
            folder.write(target, &std::mem::take(&mut output.stdout));
        }
        let Output { stdout, stderr, .. } = output;
        // A terminal mixes the two streams, so either may come first.
        let orders = [format!("{stdout}{stderr}"), format!("{stderr}{stdout}")];
        if !orders.iter().any(|text| fits(&trimmed_lines(expected), &trimmed_lines(text))) {
            return Err(format!("`{line}` printed:\n{stderr}{stdout}"));
        }
    }
    Ok(())
}

/// Whether pytest collects `FILE::TEST`, and so holds it to its examples.
fn is_a_test(name: &str) -> bool {
    name.split_once("::").is_some_and(|(file, test)| {
        let source = fs::read_to_string(project().join(file)).unwrap_or_default();
        file.starts_with("test/ros/")
            && file.rsplit('/').next().is_some_and(|name| name.starts_with("test_"))
            && test.starts_with("test_")
            && source.contains(&format!("\ndef {test}("))
    })
}

fn run_page(path: &Path) -> Result<(), String> {
    let folder = folder_with_trees();
    let name = path.strip_prefix(project()).unwrap().display();
    let library = fs::read_to_string(project().join("src/lib.rs")).unwrap();
    for (words, text) in fences(&fs::read_to_string(path).unwrap()) {
        let value = |key| words.split(' ').find_map(|word| word.strip_prefix(key));
        let mut tests = words.split(' ').filter_map(|word| word.strip_prefix("tested-in="));
        if let Some(test) = tests.find(|test| *test != ".ci/run" && !is_a_test(test)) {
            return Err(format!("{name}: `{test}` is not FILE::TEST of a test in test/ros"));
        }
        let result = match (words.split([' ', ',']).next(), value("file="), value("tested-in=")) {
            (_, Some(file), _) => {
                folder.write(file, &text);
                continue;
            }
            (Some("sh"), _, Some(_)) => Ok(()),
            (Some("console"), _, None) => run_session(&text, &folder),
            (Some("rust"), ..) if library.contains(&format!("\"../{name}\"")) => Ok(()),
            (Some("text"), ..) => Ok(()),
            _ => Err(format!("no test runs this `{words}` example:\n{text}")),
        };
        result.map_err(|problem| format!("{name}: {problem}"))?;
    }
    Ok(())
}

#[test]
fn every_example_runs_as_shown() {
    let problems: Vec<_> = pages().iter().filter_map(|page| run_page(page).err()).collect();
    assert!(problems.is_empty(), "{}", problems.join("\n\n"));
}

/// The names that GitHub gives the headings of a page.
fn anchors(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let headings = text.lines().filter_map(|line| Some(line.strip_prefix('#')?.split_once(' ')?.1));
    let is_kept = |character: char| character.is_alphanumeric() || " -_".contains(character);
    headings
        .map(|heading| heading.to_lowercase().replace(|it| !is_kept(it), "").replace(' ', "-"))
        .collect()
}

fn leads_somewhere(link: &str, page: &Path) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.into() } else { page.with_file_name(file) };
    target.exists() && (anchor.is_empty() || anchors(&target).iter().any(|it| it == anchor))
}

fn links(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let targets = Parser::new(&text).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(dest_url),
        _ => None,
    });
    targets.filter(|link| !link.contains("://")).map(|link| link.into_string()).collect()
}

#[test]
fn every_link_into_the_project_leads_somewhere() {
    let mut broken = Vec::new();
    for page in pages() {
        let links = links(&page).into_iter().filter(|link| !leads_somewhere(link, &page));
        broken.extend(links.map(|link| format!("{}: {link}", page.display())));
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn the_readme_links_to_every_page() {
    let readme = project().join("README.md");
    let linked = Vec::from_iter(links(&readme).iter().map(|link| project().join(link)));
    let mut others = pages();
    others.retain(|page| *page != readme && !linked.contains(page));
    assert!(others.is_empty(), "{others:?}");
}
