//! A ROS parameter file. The node and the command line both read it here, so they cannot disagree.

use std::sync::Arc;

use foldhash::HashSet;
use serde_saphyr::granit_parser::{ErrorKind, ScanError};

use super::parameter_value::{ParameterValueError, list, scalar};
use super::yaml::look_alike;
use super::yaml_events::{YamlEvent, yaml_events};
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
        let reader = SectionReader {
            events: Box::new(yaml_events(&source.text)),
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
    events: Box<dyn Iterator<Item = Result<(YamlEvent, Span), ScanError>> + 'a>,
    source: &'a Arc<Source>,
    event_count: usize,
    depth: usize,
    sections: Vec<ParameterSection>,
}

impl SectionReader<'_> {
    fn read_all(mut self) -> Read<Vec<ParameterSection>> {
        while let Some(event) = self.events.next() {
            match self.checked(event)? {
                (YamlEvent::Scalar { text, .. }, _) if text.is_empty() => {}
                (event, span) => self.namespace("", event, span)?,
            }
        }
        Ok(self.sections)
    }

    /// Reads the value that begins with `event`, under the node names so far.
    fn namespace(&mut self, pattern: &str, event: YamlEvent, span: Span) -> Read<()> {
        if !matches!(event, YamlEvent::MappingStart) {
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
                    YamlEvent::MappingStart => self.parameters("", &mut section)?,
                    YamlEvent::Scalar { text, .. } if text.is_empty() => {}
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
                YamlEvent::MappingStart => {
                    self.parameters(&name, section)?;
                    continue;
                }
                YamlEvent::Scalar { text, is_text } => scalar(&text, is_text),
                _ => self.items()?,
            };
            let value = match value {
                Ok(value) => value,
                // ROS jumbles it, but starts. Only an entry of ours would come to harm.
                Err(nested @ ParameterValueError::NestedList) => {
                    if name.starts_with("blackboard.") && section.slip.is_none() {
                        section.slip =
                            Some(Diagnostic::error("bad-yaml", self.source, span.clone(), nested));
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
                YamlEvent::Scalar { text, is_text } => items.push(scalar(&text, is_text)),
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
            (YamlEvent::End, _) => Ok(None),
            (YamlEvent::Scalar { text, .. }, span) if !text.is_empty() => Ok(Some((text, span))),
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

    /// Within a list or mapping, which the parser ends or finds fault with.
    fn next(&mut self) -> Read<(YamlEvent, Span)> {
        let end = self.source.text.len();
        let event =
            self.events.next().ok_or_else(|| self.bad(end..end, "the file ends too soon"))?;
        self.checked(event)
    }

    fn checked(&mut self, event: Result<(YamlEvent, Span), ScanError>) -> Read<(YamlEvent, Span)> {
        let (event, span) = event.map_err(|error| self.syntax_error(&error))?;
        match event {
            YamlEvent::Alias => {
                return Err(self.bad(span, "ROS does not read aliases in a parameter file"));
            }
            YamlEvent::End => self.depth -= 1,
            YamlEvent::MappingStart | YamlEvent::ListStart => {
                self.depth += 1;
                self.event_count += 1;
            }
            YamlEvent::Scalar { .. } => self.event_count += 1,
        }
        if self.depth > MAX_DEPTH {
            Err(self.too_deep(span))
        } else if self.event_count > MAX_EVENTS {
            Err(self
                .past_limit(span, format!("the file has more than {MAX_EVENTS} keys and values")))
        } else {
            Ok((event, span))
        }
    }

    fn syntax_error(&self, error: &ScanError) -> Box<Diagnostic> {
        let at = self.source.text.floor_char_boundary(error.marker().byte_offset().unwrap_or(0));
        let rest = &self.source.text[at..];
        if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
            self.too_deep(at..at)
        } else if rest.contains('\0') {
            self.bad(at..at, "this is not text, or is UTF-16 with no byte-order mark")
        } else if rest.starts_with('\t') {
            self.bad(at..at, "YAML takes no tab here; use spaces")
        } else {
            self.bad(at..at, error.info())
        }
    }

    fn too_deep(&self, span: Span) -> Box<Diagnostic> {
        self.past_limit(span, format!("the file nests more than {MAX_DEPTH} deep"))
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
