//! Elements and attributes.

use compact_str::CompactString;

use super::escape::raw_offset;
use super::source::Span;

#[derive(Clone, Debug, Default)]
pub(crate) struct Element {
    pub tag: CompactString,
    pub attributes: Vec<Attribute>,
    pub children: Vec<Element>,
    /// The text directly inside it, without the spaces round that.
    pub text: String,
    /// The tag's name in the source.
    pub span: Span,
    /// Where it is in the XML, which is not the whole source if that is YAML.
    pub position: usize,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Attribute {
    pub name: CompactString,
    /// With entities replaced.
    pub value: CompactString,
    pub name_span: Span,
    /// Inside the quotes.
    pub value_span: Span,
}

impl Element {
    pub fn new(tag: &str) -> Self {
        Element { tag: tag.into(), ..Element::default() }
    }

    pub fn with(mut self, name: &str, value: impl Into<CompactString>) -> Self {
        self.attributes.push(Attribute {
            name: name.into(),
            value: value.into(),
            ..Attribute::default()
        });
        self
    }

    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.attribute(name).map(|attribute| attribute.value.as_str())
    }

    pub fn children_named<'a>(&'a self, tag: &'a str) -> impl Iterator<Item = &'a Element> {
        self.children.iter().filter(move |child| child.tag == tag)
    }

    /// This element and all below it, in the order of the text.
    pub fn descendants(&self) -> impl Iterator<Item = &Element> {
        let mut waiting = vec![self];
        std::iter::from_fn(move || {
            let element = waiting.pop()?;
            waiting.extend(element.children.iter().rev());
            Some(element)
        })
    }

    /// How many elements there are below it.
    pub fn count_below(&self) -> usize {
        self.children.iter().map(|child| 1 + child.count_below()).sum()
    }

    /// Whether the tag gives the kind of node, and `ID` says which: `<Action ID="Drive"/>`.
    pub fn is_long_form(&self) -> bool {
        matches!(&*self.tag, "Action" | "Condition" | "Control" | "Decorator")
    }

    pub fn is_subtree(&self) -> bool {
        matches!(&*self.tag, "SubTree" | "SubTreePlus")
    }

    /// The ID of the node that this element is, or for a subtree that of its tree, and its place.
    pub fn node_id(&self) -> Option<(&str, Span)> {
        if self.is_long_form() || self.is_subtree() {
            self.attribute("ID").map(|id| (id.value.trim(), id.value_span.clone()))
        } else {
            Some((&self.tag, self.span.clone()))
        }
    }

    /// The attributes but for `ID` and `name`.
    pub fn ports(&self) -> impl Iterator<Item = &Attribute> {
        self.attributes.iter().filter(|attribute| !matches!(&*attribute.name, "ID" | "name"))
    }
}

/// Equal in content, wherever in whichever file.
impl PartialEq for Element {
    fn eq(&self, other: &Element) -> bool {
        (&self.tag, &self.attributes, &self.children, &self.text)
            == (&other.tag, &other.attributes, &other.children, &other.text)
    }
}

impl PartialEq for Attribute {
    fn eq(&self, other: &Attribute) -> bool {
        (&self.name, &self.value) == (&other.name, &other.value)
    }
}

impl Attribute {
    /// Where a range of the value is in `source`, where entities may make it longer.
    pub fn span_within(&self, range: Span, source: &str) -> Span {
        let raw = &source[self.value_span.clone()];
        let in_source = |offset| {
            let has_entities = raw.len() != self.value.len();
            self.value_span.start + if has_entities { raw_offset(raw, offset) } else { offset }
        };
        source.floor_char_boundary(in_source(range.start))
            ..source.floor_char_boundary(in_source(range.end))
    }
}
