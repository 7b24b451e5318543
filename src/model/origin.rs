//! Where a document came from.

/// A file's position among the files of one load.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

impl FileId {
    /// Returns the id as an index into a list that has one item for each file.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The place of a document: enough to find its text again when there is something to report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin {
    pub file: FileId,
    /// The start in bytes, once the file is UTF-8 without a byte-order mark.
    pub offset: u64,
    pub length: u32,
    /// The line that `offset` is on, from 1. It is 0 if the file has no lines to point at.
    pub line: u32,
}

impl Origin {
    /// Stands for a whole file, with no place in it.
    pub fn file(file: FileId) -> Self {
        Self {
            file,
            ..Self::default()
        }
    }

    /// Returns the place just past `text`, which starts here.
    pub fn after(self, text: &[u8]) -> Self {
        let lines = match self.line {
            0 => 0,
            _ => memchr::memchr_iter(b'\n', text).count(),
        };
        Self {
            offset: self.offset + text.len() as u64,
            line: self.line.saturating_add(lines as u32),
            ..self
        }
    }
}
