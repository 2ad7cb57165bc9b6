//! The text of a file, and positions in it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use quick_xml::events::Event;
use serde::{Deserialize, Serialize};

/// A range of bytes in a [`Source`].
pub(crate) type Span = std::ops::Range<usize>;

const MAX_BYTES: usize = 16 << 20;

/// Why a file cannot be had as text.
#[derive(Debug, thiserror::Error)]
pub(crate) enum SourceError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is larger than the limit of 16 MiB")]
    TooLarge,
    #[error("line {line} is not valid {encoding}; save the file as UTF-8")]
    Encoding { line: usize, encoding: &'static str },
}

/// A file's text, with no byte-order mark and with `\n` for each line break.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Source {
    /// As the user gave it.
    pub name: Arc<str>,
    /// The same for every name of one file.
    pub identity: String,
    pub text: String,
    #[serde(skip)]
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(name: &str, text: &str) -> Result<Source, SourceError> {
        if text.len() > MAX_BYTES {
            return Err(SourceError::TooLarge);
        }
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let text = if text.contains('\r') {
            text.replace("\r\n", "\n").replace('\r', "\n")
        } else {
            text.into()
        };
        Ok(Source { name: name.into(), identity: name.into(), text, line_starts: OnceLock::new() })
    }

    /// Reads UTF-8, or what a byte-order mark or an XML declaration names.
    pub fn read(name: &str, path: &Path) -> Result<Source, SourceError> {
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() > MAX_BYTES {
            return Err(SourceError::TooLarge);
        }
        let declared = match quick_xml::Reader::from_reader(bytes.trim_ascii_start()).read_event() {
            Ok(Event::Decl(declaration)) => {
                declaration.encoder().map(|encoding| encoding.output_encoding())
            }
            _ => None,
        };
        let (text, encoding, is_malformed) = declared.unwrap_or(encoding_rs::UTF_8).decode(&bytes);
        if is_malformed {
            let line = text.split('\n').take_while(|line| !line.contains('\u{fffd}')).count() + 1;
            return Err(SourceError::Encoding { line, encoding: encoding.name() });
        }
        let identity = path.canonicalize().unwrap_or_else(|_| path.into()).display().to_string();
        Ok(Source { identity, ..Source::new(name, &text)? })
    }

    /// The line of a byte, counted from 1, and the byte at which that line starts.
    pub fn line_of(&self, offset: usize) -> (usize, usize) {
        let starts = self.line_starts.get_or_init(|| {
            let breaks = memchr::memchr_iter(b'\n', self.text.as_bytes());
            std::iter::once(0).chain(breaks.map(|at| at + 1)).collect()
        });
        let line = starts.partition_point(|start| *start <= offset);
        (line, starts[line - 1])
    }
}
