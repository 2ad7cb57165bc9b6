//! Mistakes and doubts, each with its place in a file.

use std::fmt;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use foldhash::HashSet;
use serde::Serialize;

use crate::xml::{Source, SourceError, Span};

/// How many of each severity are kept. One more says that the rest are left out.
const MAX_DIAGNOSTICS: usize = 1000;

/// An excerpt shows at most this many bytes on either side of the start of a span.
const EXCERPT_REACH: usize = 500;

/// Whether a [`Diagnostic`] stops the tree from loading.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// It does.
    Error,
    /// It does not, but is unlikely to be meant.
    Warning,
}

/// One mistake or doubt. It displays as a compiler's would, with an excerpt.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Error or warning.
    pub severity: Severity,
    /// The kind, such as `unknown-port`.
    pub code: &'static str,
    /// What is wrong.
    pub message: String,
    /// The file.
    pub file: String,
    /// The line, counted from 1, unless this is about the whole file.
    pub line: Option<usize>,
    /// The character in that line, counted from 1.
    pub column: Option<usize>,
    /// What to write instead, or the cause in more detail.
    pub help: Option<String>,
    /// What else is worth knowing.
    pub note: Option<String>,
    #[serde(skip)]
    place: Option<(Arc<Source>, Span)>,
}

impl Diagnostic {
    /// An error about a whole file.
    pub(crate) fn of_file(code: &'static str, file: &str, message: impl fmt::Display) -> Self {
        Diagnostic {
            severity: Severity::Error,
            code,
            message: message.to_string(),
            file: file.into(),
            line: None,
            column: None,
            help: None,
            note: None,
            place: None,
        }
    }

    pub(crate) fn unreadable(file: &str, cause: SourceError) -> Self {
        Diagnostic::of_file("unreadable-file", file, format!("cannot read `{file}`: {cause}"))
    }

    pub(crate) fn error(
        code: &'static str,
        source: &Arc<Source>,
        span: Span,
        message: impl fmt::Display,
    ) -> Self {
        Diagnostic {
            place: Some((source.clone(), span)),
            ..Diagnostic::of_file(code, &source.name, message)
        }
    }

    pub(crate) fn warning(
        code: &'static str,
        source: &Arc<Source>,
        span: Span,
        message: impl fmt::Display,
    ) -> Self {
        Diagnostic::error(code, source, span, message).error_if(false)
    }

    pub(crate) fn error_if(self, is_error: bool) -> Self {
        Diagnostic { severity: if is_error { Severity::Error } else { Severity::Warning }, ..self }
    }

    pub(crate) fn help(self, help: impl Into<Option<String>>) -> Self {
        Diagnostic { help: help.into(), ..self }
    }

    pub(crate) fn suggest(self, name: Option<&str>) -> Self {
        self.help(name.map(|name| format!("did you mean `{name}`?")))
    }

    pub(crate) fn note(self, note: impl Into<Option<String>>) -> Self {
        Diagnostic { note: note.into(), ..self }
    }

    /// Fills in the line and column, which is put off until it is known to be kept.
    fn located(mut self) -> Self {
        if let Some((source, span)) = &self.place {
            let (line, line_start) = source.line_of(span.start);
            self.line = Some(line);
            self.column = Some(source.text[line_start..span.start].chars().count() + 1);
        }
        self
    }

    pub(crate) fn render(&self, in_colour: bool) -> String {
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let title = level.primary_title(&self.message).id(self.code);
        let mut group = match (self.excerpt(), self.line.zip(self.column)) {
            (Some(excerpt), _) => title.element(excerpt),
            (None, position) => {
                let origin = Origin::path(&self.file);
                let origin = position
                    .map_or(origin.clone(), |(line, column)| origin.line(line).char_column(column));
                title
                    .element(origin)
                    .elements(self.help.iter().map(|help| Level::HELP.message(help)))
            }
        };
        group = group.elements(self.note.iter().map(|note| Level::NOTE.message(note)));
        if in_colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }

    /// The line that the span starts in, unless that is too long to help.
    fn excerpt(&self) -> Option<Snippet<'_, annotate_snippets::Annotation<'_>>> {
        let (source, span) = self.place.as_ref()?;
        let (line, start) = source.line_of(span.start);
        let text = &source.text[start..source.text.floor_char_boundary(span.start + EXCERPT_REACH)];
        let text = text
            .split('\n')
            .next()
            .filter(|text| !text.is_empty() && span.start - start <= EXCERPT_REACH)?;
        let marked =
            AnnotationKind::Primary.span(span.start - start..text.len().min(span.end - start));
        Some(
            Snippet::source(text)
                .line_start(line)
                .path(&self.file)
                .annotation(marked.label(self.help.as_deref())),
        )
    }
}

impl Diagnostic {
    /// Marks the log records that are whole diagnostics, with their excerpts.
    pub(crate) const LOG_TARGET: &str = "tickwood::diagnostics";

    pub(crate) fn log(&self) {
        log::warn!(target: Self::LOG_TARGET, "{self}");
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

/// Why a tree did not load: every mistake that was found. It displays them all.
#[derive(Clone)]
pub struct LoadError(pub(crate) Vec<Diagnostic>);

impl LoadError {
    /// The errors, and the warnings found with them, in the order of the files and their lines.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl From<Diagnostic> for LoadError {
    fn from(diagnostic: Diagnostic) -> Self {
        LoadError(vec![diagnostic.located()])
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n\n"))
    }
}

/// As `Display`, so that `?` in `main` and `unwrap` show the excerpts.
impl fmt::Debug for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for LoadError {}

/// Gathers diagnostics, each once however many instances of its tree there are.
#[derive(Default)]
pub(crate) struct Report {
    kept: Vec<Diagnostic>,
    seen: HashSet<(String, Option<Span>, String)>,
    errors: usize,
    warnings: usize,
}

impl Report {
    pub fn add(&mut self, diagnostic: Diagnostic) {
        let count = if diagnostic.severity == Severity::Error {
            &mut self.errors
        } else {
            &mut self.warnings
        };
        if *count > MAX_DIAGNOSTICS {
            return;
        }
        let span = diagnostic.place.as_ref().map(|(_, span)| span.clone());
        if !self.seen.insert((diagnostic.file.clone(), span, diagnostic.message.clone())) {
            return;
        }
        *count += 1;
        self.kept.push(if *count > MAX_DIAGNOSTICS {
            let message = format!("only the first {MAX_DIAGNOSTICS} of this severity are shown");
            Diagnostic {
                severity: diagnostic.severity,
                ..Diagnostic::of_file("limit", &diagnostic.file, message)
            }
        } else {
            diagnostic.located()
        });
    }

    /// Whether any more errors, or warnings, would be dropped.
    pub fn is_full(&self, of_errors: bool) -> bool {
        (if of_errors { self.errors } else { self.warnings }) > MAX_DIAGNOSTICS
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// Whether there is room left to be worth the search for a did-you-mean.
    pub fn wants_suggestions(&self) -> bool {
        self.kept.len() < MAX_DIAGNOSTICS / 10
    }

    /// The diagnostics by line, the files in the order in which they first came up.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        let mut files: Vec<String> = Vec::new();
        self.kept.sort_by_cached_key(|diagnostic| {
            let file =
                files.iter().position(|file| *file == diagnostic.file).unwrap_or_else(|| {
                    files.push(diagnostic.file.clone());
                    files.len() - 1
                });
            (file, diagnostic.line.unwrap_or(usize::MAX), diagnostic.column)
        });
        self.kept
    }

    /// `value` and the warnings, unless there was an error.
    pub fn into_result<T>(self, value: Option<T>) -> Result<(T, Vec<Diagnostic>), LoadError> {
        match value.filter(|_| !self.has_errors()) {
            Some(value) => Ok((value, self.finish())),
            None => Err(LoadError(self.finish())),
        }
    }
}
