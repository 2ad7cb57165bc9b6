//! The parsed files of one load.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;

use super::{Diagnostic, Files, LoadError, Report, Severity, Subject, described};
use crate::engine::Model;
use crate::xml::{Document, Element, MAX_NESTING, Source};

#[derive(Default)]
pub(crate) struct Documents {
    /// `None` if the tree is one that was added to the registry.
    pub(super) group: Option<Group>,
    /// Files whose `TreeNodesModel`s describe more nodes.
    model_files: Vec<Document>,
    /// Files whose trees are on offer, each with what is doubtful in it.
    pub(super) offered: Vec<(Group, Vec<Diagnostic>)>,
}

impl Documents {
    /// `None` if the top file cannot be read.
    pub fn read(
        subject: Subject,
        model_files: &[String],
        files: &mut Files,
        report: &mut Report,
    ) -> Option<Documents> {
        let group = Some(read_group(subject.source(files, report)?, files, report)?);
        Some(Documents { group, ..Documents::of_models(model_files, files, report) })
    }

    /// Puts the trees of these files on offer. `is_named` says of each that it is no mere part of a
    /// folder, which may also hold XML of other kinds.
    pub fn offer(&mut self, names: &[(String, bool)], files: &mut Files, report: &mut Report) {
        let own = self.group.iter().flatten();
        let mut known: HashSet<_> = own.map(|document| document.source.identity.clone()).collect();
        for (name, is_named) in names {
            let Some(source) = Subject::File(name).source(files, report) else { continue };
            if known.contains(&source.identity) || !is_named && !source.text.contains("<root") {
                continue;
            }
            let mut own = Report::default();
            let group = read_group(source, files, &mut own).unwrap_or_default();
            known.extend(group.iter().map(|document| document.source.identity.clone()));
            let (errors, doubts): (Vec<_>, _) =
                own.finish().into_iter().partition(|it| it.severity == Severity::Error);
            errors.into_iter().for_each(|error| report.add(error));
            self.offered.push((group, doubts));
        }
    }

    /// Files that only describe nodes, with no tree to load.
    pub fn of_models(model_files: &[String], files: &mut Files, report: &mut Report) -> Documents {
        let model_files = model_files.iter().filter_map(|name| {
            let source = Subject::File(name).source(files, report)?;
            parse_document(source).map_err(|error| report.add(*error)).ok()
        });
        Documents { model_files: model_files.collect(), ..Documents::default() }
    }

    /// The nodes that the files describe. Of two with one ID, the later counts.
    pub fn models(&self) -> impl Iterator<Item = Arc<Model>> {
        let groups = self.offered.iter().map(|(group, _)| group).chain(&self.group);
        let trees = groups.flatten().map(|document| &**document);
        trees.chain(&self.model_files).flat_map(described::models)
    }
}

/// An element, with the document that keeps it alive.
#[derive(Clone)]
pub(super) struct ElementRef {
    document: Arc<Document>,
    position: usize,
}

impl ElementRef {
    pub fn new(document: &Arc<Document>, element: &Element) -> Self {
        ElementRef { document: document.clone(), position: element.position }
    }

    pub fn source(&self) -> &Arc<Source> {
        &self.document.source
    }

    pub fn get(&self) -> &Element {
        let mut element = &self.document.root;
        while element.position != self.position {
            let after = element.children.partition_point(|child| child.position <= self.position);
            element = &element.children[after - 1];
        }
        element
    }
}

/// A file and all that it includes, which share a dialect. The top file is the last.
pub(super) type Group = Vec<Arc<Document>>;

/// One file, without what it includes.
pub(crate) fn read_document(file: &str) -> Result<Document, LoadError> {
    let source =
        Files::default().read(file).map_err(|cause| Diagnostic::unreadable(file, cause))?;
    parse_document(source).map_err(|error| (*error).into())
}

fn parse_document(source: Arc<Source>) -> Result<Document, Box<Diagnostic>> {
    Document::parse(source.clone())
        .map_err(|fault| Diagnostic::error("bad-xml", &source, fault.span, fault.message).into())
}

/// Reads `top` and what it includes. `None` if `top` itself cannot be read.
pub(super) fn read_group(
    top: Arc<Source>,
    files: &mut Files,
    report: &mut Report,
) -> Option<Group> {
    let mut reader = GroupReader {
        files,
        report,
        open: Vec::new(),
        done: HashSet::default(),
        group: Vec::new(),
    };
    reader.read(top)?;
    Some(reader.group)
}

struct GroupReader<'a> {
    files: &'a mut Files,
    report: &'a mut Report,
    /// The files whose includes are being read, outermost first.
    open: Vec<Arc<Source>>,
    done: HashSet<String>,
    group: Group,
}

impl GroupReader<'_> {
    fn read(&mut self, source: Arc<Source>) -> Option<()> {
        self.done.insert(source.identity.clone());
        let document =
            parse_document(source.clone()).map_err(|error| self.report.add(*error)).ok()?;
        for doubt in &document.doubts {
            self.report.add(Diagnostic::warning(
                "doubtful-xml",
                &source,
                doubt.span.clone(),
                &doubt.message,
            ));
        }
        self.open.push(source);
        for include in document.includes() {
            match self.locate(include, &document.source) {
                Ok(included) if self.done.contains(&included.identity) => {}
                Ok(included) => drop(self.read(included)),
                Err(error) => self.report.add(*error),
            }
        }
        self.open.pop();
        self.group.push(Arc::new(document));
        Some(())
    }

    fn locate(
        &mut self,
        include: &Element,
        from: &Arc<Source>,
    ) -> Result<Arc<Source>, Box<Diagnostic>> {
        let Some(path) = include.attribute("path") else {
            return Err(Diagnostic::error(
                "bad-include",
                from,
                include.span.clone(),
                "`<include>` needs a `path`",
            )
            .into());
        };
        let error = |code, message: String| {
            Box::new(Diagnostic::error(code, from, path.value_span.clone(), message))
        };
        let relative = path.value.trim();
        let name = match include.value("ros_pkg").map(str::trim) {
            Some(package) if !relative.starts_with('/') => {
                format!("package://{package}/{relative}")
            }
            _ if relative.starts_with("package://") => relative.into(),
            _ => Path::new(&*from.name).with_file_name(relative).display().to_string(),
        };
        let source = self
            .files
            .read(&name)
            .map_err(|cause| error("bad-include", format!("cannot read `{name}`: {cause}")))?;
        if let Some(first) = self.open.iter().position(|open| open.identity == source.identity) {
            let cycle: Vec<_> =
                self.open[first..].iter().chain([&source]).map(|file| &*file.name).collect();
            return Err(error(
                "recursive-include",
                format!("this file includes itself: {}", cycle.join(" -> ")),
            ));
        }
        if self.open.len() == MAX_NESTING {
            return Err(error(
                "limit",
                format!("includes are nested more than {MAX_NESTING} deep"),
            ));
        }
        Ok(source)
    }
}
