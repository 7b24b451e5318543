//! Numbers the documents of a snapshot in catalog order, with a gap before each file.
//!
//! The gaps let a reload give ids to the documents of a changed or new file without moving the rows
//! of any other.

use std::collections::VecDeque;

use super::error::{Error, Result};
use super::ids::DocumentId;
use crate::model::FileId;

/// A file can gain nearly this many documents before a reload has to start from nothing.
const GAP: i64 = 1024;

/// The ids of one file's documents, which follow each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IdRange {
    pub first: DocumentId,
    pub last: DocumentId,
}

#[derive(Default)]
pub struct Numbering {
    last_id: i64,
    last_file: Option<FileId>,
    /// These files are in the database already, and have not had their turn. Their ids rise.
    kept: VecDeque<IdRange>,
}

impl Numbering {
    pub fn around(kept: impl Iterator<Item = IdRange>) -> Self {
        Self {
            kept: kept.collect(),
            ..Self::default()
        }
    }

    /// Numbers the next document, which is in this file.
    pub fn next(&mut self, file: FileId) -> Result<DocumentId> {
        let limit = self.kept.front().map_or(i64::MAX, |kept| kept.first.0);
        let starts_file = self.last_file.replace(file) != Some(file);
        self.last_id += if starts_file {
            // Half the room is left to the file before, which may grow too.
            ((limit - self.last_id) / 2).clamp(1, GAP)
        } else {
            1
        };
        if self.last_id >= limit {
            return Err(Error::CannotUpdate("a file has gained too many documents"));
        }
        Ok(DocumentId(self.last_id))
    }

    /// Passes over a file that is in the database already.
    pub fn pass(&mut self, ids: IdRange) -> Result<()> {
        if self.kept.pop_front() != Some(ids) {
            return Err(Error::CannotUpdate("its files are read in another order"));
        }
        self.last_id = ids.last.0;
        self.last_file = None;
        Ok(())
    }

    /// Checks that every file in the database has had its turn.
    pub fn finish(&self) -> Result<()> {
        self.kept
            .is_empty()
            .then_some(())
            .ok_or(Error::CannotUpdate("one of its files was not read"))
    }
}
