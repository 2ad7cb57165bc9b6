//! Elements to text.

use super::element::Element;
use super::escape::escape;

impl Element {
    /// Well-formed XML, indented, that reads back as an equal element.
    pub fn to_xml(&self) -> String {
        let mut xml = String::new();
        self.write(0, &mut xml);
        xml
    }

    fn write(&self, depth: usize, xml: &mut String) {
        let indent = "  ".repeat(depth);
        xml.extend([&indent, "<", &self.tag]);
        for attribute in &self.attributes {
            xml.extend([" ", &attribute.name, "=\""]);
            escape(&attribute.value, xml);
            xml.push('"');
        }
        if self.children.is_empty() && self.text.is_empty() {
            xml.push_str("/>\n");
            return;
        }
        xml.push('>');
        escape(&self.text, xml);
        if !self.children.is_empty() {
            xml.push('\n');
            for child in &self.children {
                child.write(depth + 1, xml);
            }
            xml.push_str(&indent);
        }
        xml.extend(["</", &self.tag, ">\n"]);
    }
}
