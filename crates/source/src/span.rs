//! Places in the inputs.

use std::ops::Range;

/// One file of those that a run has read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub(crate) u32);

/// A range of bytes in one file's decoded text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    start: u32,
    end: u32,
}

impl Span {
    /// The place of what came from no file, such as a policy read from an account.
    pub const NOWHERE: Span = Span { file: FileId(u32::MAX), start: 0, end: 0 };

    pub fn new(file: FileId, range: Range<usize>) -> Span {
        // INVARIANT: `limits::FILE_BYTES` keeps every offset within 32 bits.
        Span { file, start: range.start as u32, end: range.end.max(range.start) as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// From the start of this span to the end of `other`.
    pub fn to(self, other: Span) -> Span {
        Span { end: self.end.max(other.end), ..self }
    }

    /// This span, or `other` if this is [`Span::NOWHERE`].
    pub fn or(self, other: Span) -> Span {
        if self == Span::NOWHERE { other } else { self }
    }
}
