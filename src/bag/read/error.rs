//! Why a bag cannot be read.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub(crate) enum BagError {
    /// The system refused, or the file is damaged or past a limit.
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{} is not a bag: it has no .mcap or .db3 file", path.display())]
    NoStorage { path: PathBuf },
    #[error(
        "{} holds more than one bag, such as `{first}` and `{second}`: name one file",
        path.display()
    )]
    SeveralBags { path: PathBuf, first: String, second: String },
    #[error("{} has no topic `{name}`{}", path.display(), suggest(nearest))]
    NoTopic { path: PathBuf, name: String, nearest: Vec<String> },
    #[error("`{topic}` in {} is serialized as `{encoding}`, not as `cdr`", path.display())]
    NotCdr { path: PathBuf, topic: String, encoding: String },
}

impl BagError {
    pub(super) fn in_file(path: &Path) -> impl Fn(io::Error) -> BagError {
        move |cause| BagError::Unreadable { path: path.into(), cause }
    }
}

/// Why `metadata.yaml` cannot be read, which is worth only a warning.
#[derive(Debug, thiserror::Error)]
#[error("{}", problems.concat())]
pub(super) struct MetadataError {
    pub problems: Vec<String>,
}

/// The cause for a file that is damaged or past a limit.
pub(super) fn invalid(cause: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.into())
}

pub(super) fn too_large(what: &str, limit: u64) -> io::Error {
    invalid(format!("{what} is larger than the limit of {} MiB", limit >> 20))
}

fn suggest(names: &[String]) -> String {
    crate::engine::did_you_mean((!names.is_empty()).then(|| names.join("` or `")))
}
