//! Finding and reading the parts of serialized bytes.

use std::collections::HashMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::check::{HEADER_SIZE, check, number};
use super::primitive::Primitive;
use super::schema::{Length, List, Type};
use crate::engine::FieldError;

/// Walking this many items is as quick as looking one up.
const SHORT_WALK: usize = 16;

/// For each long list whose items vary in size: where each item starts, and where the last ends.
/// Lists inside one another may start together, so the key also has the depth of the items' type.
type Index = HashMap<(usize, usize), Vec<usize>>;

/// A CDR header and one value. The bytes are known to have the layout of their type, so a read
/// cannot miss.
pub(super) struct Buffer {
    cdr: Vec<u8>,
    root: Type,
    /// How many items reads have walked over. Once that outweighs the bytes, the index is built:
    /// so a few reads allocate nothing, and reading every item in turn takes linear time.
    walked: AtomicUsize,
    index: OnceLock<Index>,
}

impl Buffer {
    /// Takes bytes from outside.
    pub fn checked(root: Type, mut cdr: Vec<u8>) -> Result<Buffer, FieldError> {
        let length = check(&root, &cdr)?;
        cdr.truncate(length);
        cdr[2..HEADER_SIZE].fill(0); // These may count the padding, which is gone.
        Ok(Buffer::written(root, cdr))
    }

    /// Takes the bytes that a `CdrWriter` made for `root`.
    pub fn written(root: Type, cdr: Vec<u8>) -> Buffer {
        Buffer { cdr, root, walked: AtomicUsize::new(0), index: OnceLock::new() }
    }

    pub fn cdr(&self) -> &[u8] {
        &self.cdr
    }

    pub fn root(&self) -> &Type {
        &self.root
    }

    #[inline]
    pub fn is_big_endian(&self) -> bool {
        self.cdr[1] == 0
    }

    #[inline]
    pub fn bytes(&self, start: usize, length: usize) -> &[u8] {
        &self.cdr[HEADER_SIZE + start..][..length]
    }

    #[inline]
    pub fn bits(&self, primitive: Primitive, at: usize) -> u64 {
        number(self.bytes(primitive.align(at), primitive.size), self.is_big_endian())
    }

    /// The text at `at` without its NUL, and where it ends.
    #[inline]
    pub fn text(&self, at: usize) -> (&[u8], usize) {
        let (length, start) = self.count(at);
        (self.bytes(start, length.saturating_sub(1)), start + length)
    }

    /// The number of items of the list at `at`, and where the first starts.
    #[inline]
    pub fn items(&self, list: &List, at: usize) -> (usize, usize) {
        match list.length {
            Length::Exactly(count) => (count, at),
            _ => self.count(at),
        }
    }

    #[inline]
    fn count(&self, at: usize) -> (usize, usize) {
        (self.bits(Primitive::UINT32, at) as usize, Primitive::UINT32.align(at) + 4)
    }

    /// Where the value at `at` ends.
    #[inline(always)]
    pub fn skip(&self, ty: &Type, at: usize) -> usize {
        ty.fixed_end(at).unwrap_or_else(|| self.skip_variable(ty, at))
    }

    fn skip_variable(&self, ty: &Type, at: usize) -> usize {
        match ty {
            Type::Message(schema) => schema.fields.iter().fold(at, |at, f| self.skip(&f.ty, at)),
            Type::List(list) => {
                let (count, first) = self.items(list, at);
                self.skip_items(&list.item, first, count)
            }
            _ => self.text(at).1,
        }
    }

    /// Where the first `count` items of a list end.
    pub fn skip_items(&self, item: &Type, first: usize, count: usize) -> usize {
        if let Some(end) = item.fixed_run_end(first, count) {
            return end;
        }
        if count > SHORT_WALK
            && let Some(index) = self.index_if_it_pays(count)
        {
            return index[&(first, item.depth())][count];
        }
        (0..count).fold(first, |at, _| self.skip(item, at))
    }

    fn index_if_it_pays(&self, walk: usize) -> Option<&Index> {
        self.index.get().or_else(|| {
            (self.walked.fetch_add(walk, Ordering::Relaxed) > self.cdr.len()).then(|| {
                self.index.get_or_init(|| {
                    let mut index = Index::new();
                    self.scan(&self.root, 0, &mut index);
                    index
                })
            })
        })
    }

    /// Like `skip`, but notes the long lists on its way.
    fn scan(&self, ty: &Type, at: usize, index: &mut Index) -> usize {
        match ty {
            Type::Message(schema) if schema.fixed_sizes.is_none() => {
                schema.fields.iter().fold(at, |at, field| self.scan(&field.ty, at, index))
            }
            Type::List(list) if list.item.fixed_end(0).is_none() => {
                let (count, first) = self.items(list, at);
                let mut offsets = vec![first];
                for position in 0..count {
                    offsets.push(self.scan(&list.item, offsets[position], index));
                }
                let end = offsets[count];
                if count > SHORT_WALK {
                    index.insert((first, list.item.depth()), offsets);
                }
                end
            }
            _ => self.skip(ty, at),
        }
    }
}
