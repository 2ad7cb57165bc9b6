//! The names of types.

use std::fmt;

/// The three kinds of definition file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum InterfaceKind {
    Message,
    Service,
    Action,
}

impl InterfaceKind {
    pub const ALL: [InterfaceKind; 3] =
        [InterfaceKind::Message, InterfaceKind::Service, InterfaceKind::Action];

    /// The middle of a name, the folder in a package, and the file's extension.
    pub fn word(self) -> &'static str {
        match self {
            InterfaceKind::Message => "msg",
            InterfaceKind::Service => "srv",
            InterfaceKind::Action => "action",
        }
    }

    /// What follows the name for each section of the file, in order.
    pub fn sections(self) -> &'static [&'static str] {
        match self {
            InterfaceKind::Message => &[""],
            InterfaceKind::Service => &["_Request", "_Response"],
            InterfaceKind::Action => &["_Goal", "_Result", "_Feedback"],
        }
    }
}

/// `package/kind/name`. Its parts are identifiers, so they are safe in a path.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct TypeName {
    pub package: String,
    pub kind: InterfaceKind,
    pub name: String,
}

impl TypeName {
    /// Reads `package/kind/Name`, or `package/Name` as a type of the `usual` kind.
    pub fn parse(text: &str, usual: InterfaceKind) -> Option<TypeName> {
        let (package, rest) = text.trim().split_once('/')?;
        let (kind, name) = match rest.split_once('/') {
            Some((word, name)) => {
                (InterfaceKind::ALL.into_iter().find(|kind| kind.word() == word)?, name)
            }
            None => (usual, rest),
        };
        (is_identifier(package) && is_identifier(name)).then(|| TypeName {
            package: package.into(),
            kind,
            name: name.into(),
        })
    }

    pub fn with_suffix(&self, suffix: &str) -> TypeName {
        TypeName { name: format!("{}{suffix}", self.name), ..self.clone() }
    }

    /// The type whose file defines this one, and the rest of the name: `SetBool` and `_Request`.
    pub fn split_suffix(&self) -> (TypeName, &str) {
        let end = self.name.find('_').filter(|_| self.kind != InterfaceKind::Message);
        let (name, suffix) = self.name.split_at(end.unwrap_or(self.name.len()));
        (TypeName { name: name.into(), ..self.clone() }, suffix)
    }
}

impl fmt::Display for TypeName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}/{}", self.package, self.kind.word(), self.name)
    }
}

pub(super) fn is_identifier(text: &str) -> bool {
    /// A longer one could not be a file's name.
    const LONGEST: usize = 200;
    text.len() <= LONGEST
        && text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
