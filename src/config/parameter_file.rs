//! A ROS parameter file. The node and the command line both read it here, so they cannot disagree.
//!
//! The parser is a port of libyaml, which rcl uses and which takes some files that YAML 1.2 does not.

use std::sync::Arc;

use foldhash::HashSet;
use libyaml_safer::{EventData, Mark, Parser};

use super::parameter_value::{ParameterValueError, list, scalar};
use super::yaml::look_alike;
use crate::engine::Value;
use crate::load::{Diagnostic, Files, LoadError};
use crate::xml::{Source, Span};

const PARAMETERS: &str = "ros__parameters";

const MAX_DEPTH: usize = 64;
const MAX_EVENTS: usize = 250_000;
/// A name is repeated for all that is below it.
const MAX_NAME: usize = 1024;

pub(crate) struct ParameterFile {
    source: Arc<Source>,
    pub sections: Vec<ParameterSection>,
}

pub(crate) struct ParameterSection {
    /// The nodes that it is for, as [`applies_to`] reads it.
    pub pattern: String,
    pub parameters: Vec<Parameter>,
    /// What ROS would misread without a word. It stops only the nodes that the section is for.
    slip: Option<Diagnostic>,
}

pub(crate) struct Parameter {
    /// With dots.
    pub name: String,
    pub value: Value,
    span: Span,
}

impl ParameterFile {
    pub fn read(file: &str) -> Result<ParameterFile, LoadError> {
        let source =
            Files::default().read(file).map_err(|cause| Diagnostic::unreadable(file, cause))?;
        let mut parser = Parser::new();
        parser.set_input(source.text.as_bytes());
        let reader = SectionReader {
            parser,
            source: &source,
            event_count: 0,
            depth: 0,
            sections: Vec::new(),
        };
        let sections = reader.read_all().map_err(|error| *error)?;
        Ok(ParameterFile { source, sections })
    }

    /// The parameters of the node with that full name. Of two with one name, the later holds.
    pub fn parameters_for(&self, node: &str) -> Result<Vec<&Parameter>, LoadError> {
        let own = || self.sections.iter().filter(|section| applies_to(&section.pattern, node));
        match own().find_map(|section| section.slip.clone()) {
            Some(slip) => Err(slip.into()),
            None => Ok(own().flat_map(|section| &section.parameters).collect()),
        }
    }

    pub fn line_of(&self, parameter: &Parameter) -> usize {
        self.source.line_of(parameter.span.start).0
    }

    pub fn error(&self, at: &Parameter, message: impl std::fmt::Display) -> LoadError {
        Diagnostic::error("bad-parameters", &self.source, at.span.clone(), message).into()
    }
}

type Read<T> = Result<T, Box<Diagnostic>>;

struct SectionReader<'a> {
    parser: Parser<&'a [u8]>,
    source: &'a Arc<Source>,
    event_count: usize,
    depth: usize,
    sections: Vec<ParameterSection>,
}

impl SectionReader<'_> {
    fn read_all(mut self) -> Read<Vec<ParameterSection>> {
        loop {
            match self.next()? {
                (EventData::StreamEnd, _) => return Ok(self.sections),
                (EventData::StreamStart { .. }, _) => {}
                (EventData::DocumentStart { .. } | EventData::DocumentEnd { .. }, _) => {}
                (EventData::Scalar { value, .. }, _) if value.is_empty() => {}
                (event, span) => self.namespace("", event, span)?,
            }
        }
    }

    /// Reads the value that begins with `event`, under the node names so far.
    fn namespace(&mut self, pattern: &str, event: EventData, span: Span) -> Read<()> {
        if !matches!(event, EventData::MappingStart { .. }) {
            return Err(self.bad(span, format!("expected `{PARAMETERS}` under the name of a node")));
        }
        while let Some((key, key_span)) = self.key()? {
            let (event, span) = self.next()?;
            if !key.starts_with(PARAMETERS) {
                let inner = self.joined(pattern, '/', key.trim_start_matches('/'), &key_span)?;
                self.namespace(&inner, event, span)?;
            } else if pattern.is_empty() {
                let message =
                    format!("`{PARAMETERS}` must stand under the name of a node, or `/**`");
                return Err(self.bad(key_span, message));
            } else {
                let mut section = ParameterSection {
                    pattern: pattern.into(),
                    parameters: Vec::new(),
                    slip: None,
                };
                match event {
                    EventData::MappingStart { .. } => self.parameters("", &mut section)?,
                    EventData::Scalar { value, .. } if value.is_empty() => {}
                    _ => return Err(self.bad(span, "expected a mapping, such as `key: value`")),
                }
                self.sections.push(section);
            }
        }
        Ok(())
    }

    /// Reads the rest of a mapping, whose keys follow `prefix`.
    fn parameters(&mut self, prefix: &str, section: &mut ParameterSection) -> Read<()> {
        let mut keys = HashSet::default();
        while let Some((key, key_span)) = self.key()? {
            let name = self.joined(prefix, '.', &key, &key_span)?;
            let name = name.strip_prefix('.').unwrap_or(&name).to_owned();
            if !keys.insert(key) && section.slip.is_none() {
                let message = format!("the key `{name}` is given twice");
                section.slip =
                    Some(Diagnostic::error("repeated-key", self.source, key_span, message));
            }
            let (event, span) = self.next()?;
            let value = match event {
                EventData::MappingStart { .. } => {
                    self.parameters(&name, section)?;
                    continue;
                }
                EventData::Scalar { value, style, tag, .. } => scalar(&value, style, tag),
                _ => self.items()?,
            };
            let value = match value {
                Ok(value) => value,
                // ROS jumbles it, but starts. Only an entry of ours would come to harm.
                Err(nested @ ParameterValueError::NestedList) => {
                    if name.starts_with("blackboard.") && section.slip.is_none() {
                        section.slip = Some(*self.bad(span.clone(), nested));
                    }
                    Vec::<Value>::new().into()
                }
                Err(cause) => return Err(self.bad(span, cause)),
            };
            section.parameters.push(Parameter { name, value, span });
        }
        Ok(())
    }

    /// Reads the rest of a list.
    fn items(&mut self) -> Read<Result<Value, ParameterValueError>> {
        let (depth, mut items, mut is_nested) = (self.depth, Vec::new(), false);
        while self.depth >= depth {
            match self.next()?.0 {
                EventData::Scalar { value, style, tag, .. } => {
                    items.push(scalar(&value, style, tag))
                }
                _ => is_nested |= self.depth > depth,
            }
        }
        if is_nested {
            return Ok(Err(ParameterValueError::NestedList));
        }
        Ok(items.into_iter().collect::<Result<_, _>>().and_then(list))
    }

    /// `None` at the end of the mapping.
    fn key(&mut self) -> Read<Option<(String, Span)>> {
        match self.next()? {
            (EventData::MappingEnd, _) => Ok(None),
            (EventData::Scalar { value, .. }, span) if !value.is_empty() => Ok(Some((value, span))),
            (_, span) => Err(self.bad(span, "expected a name")),
        }
    }

    fn joined(&self, prefix: &str, separator: char, key: &str, span: &Span) -> Read<String> {
        if prefix.len() + key.len() >= MAX_NAME {
            let message = format!("a name is longer than the limit of {MAX_NAME} bytes");
            return Err(self.past_limit(span.clone(), message));
        }
        Ok(format!("{prefix}{separator}{key}"))
    }

    fn next(&mut self) -> Read<(EventData, Span)> {
        let event = self.parser.parse().map_err(|error| self.syntax_error(&error))?;
        let span = self.offset(event.start_mark)..self.offset(event.end_mark);
        match event.data {
            EventData::Alias { .. } => {
                return Err(self.bad(span, "ROS does not read aliases in a parameter file"));
            }
            EventData::MappingEnd | EventData::SequenceEnd => self.depth -= 1,
            EventData::MappingStart { .. } | EventData::SequenceStart { .. } => {
                self.depth += 1;
                self.event_count += 1;
            }
            _ => self.event_count += 1,
        }
        if self.depth > MAX_DEPTH {
            Err(self.past_limit(span, format!("the file nests more than {MAX_DEPTH} deep")))
        } else if self.event_count > MAX_EVENTS {
            Err(self
                .past_limit(span, format!("the file has more than {MAX_EVENTS} keys and values")))
        } else {
            Ok((event.data, span))
        }
    }

    fn offset(&self, mark: Mark) -> usize {
        self.source.text.floor_char_boundary(mark.index as usize)
    }

    fn syntax_error(&self, error: &libyaml_safer::Error) -> Box<Diagnostic> {
        let at = error.problem_mark().map_or(0, |mark| self.offset(mark));
        let message = match &self.source.text[at..] {
            rest if rest.starts_with('\t') => "YAML takes no tab here; use spaces",
            rest if rest.contains('\0') => "this is not text, or is UTF-16 with no byte-order mark",
            _ => error.problem(),
        };
        self.bad(at..at, message)
    }

    fn bad(&self, span: Span, message: impl std::fmt::Display) -> Box<Diagnostic> {
        let note = look_alike(&self.source.text, span.start);
        Diagnostic::error("bad-yaml", self.source, span, message).note(note).into()
    }

    fn past_limit(&self, span: Span, message: String) -> Box<Diagnostic> {
        Diagnostic::error("limit", self.source, span, message).into()
    }
}

/// Whether a section of a parameter file is meant for `node`. `*` is one level, `**` any number.
pub(crate) fn applies_to(pattern: &str, node: &str) -> bool {
    let levels = |name| str::split(name, '/').filter(|level| !level.is_empty());
    let node: Vec<_> = levels(node).collect();
    // Which prefixes of the node's name the pattern so far can stand for, by length.
    let mut matched: Vec<_> = (0..=node.len()).map(|length| length == 0).collect();
    for level in levels(pattern) {
        let extends = |length: usize| match (level, length.checked_sub(1)) {
            ("**", _) => matched[..=length].contains(&true),
            (_, Some(last)) => matched[last] && (level == "*" || level == node[last]),
            (_, None) => false,
        };
        matched = (0..=node.len()).map(extends).collect();
    }
    matched[node.len()]
}

#[test]
fn sections_apply_by_name_and_by_wildcard() {
    let node = "/fleet/robot1/tickwood";
    for pattern in ["/**", "**", node, "fleet/robot1/tickwood", "/fleet/**", "/*/*/tickwood"] {
        assert!(applies_to(pattern, node), "{pattern}");
    }
    for pattern in ["/**/tickwood", "/fleet/robot1/*", "/**/robot1/**/tickwood"] {
        assert!(applies_to(pattern, node), "{pattern}");
    }
    for pattern in ["tickwood", "/*", "/fleet/*", "/**/other", "/fleet/robot1", "/*/*/*/*"] {
        assert!(!applies_to(pattern, node), "{pattern}");
    }
}
