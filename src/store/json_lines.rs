//! The queries behind catalogd's API: the catalog as JSON Lines, whole, filtered, or from some byte
//! on.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::error::Result;
use super::ids::DocumentId;
use super::pages::Pages;
use super::snapshot::Snapshot;
use super::tables::document;

/// About this many bytes of lines lie between two checkpoints of a [`ByteOffsetIndex`].
const CHECKPOINT_INTERVAL_BYTES: u64 = 256 << 10;
/// A longer line is yielded in parts, and is read again for each. So a download does not hold the whole
/// of a large document while it waits for its client.
const PART_BYTES: usize = 128 << 10;
/// The parts of a very long line are larger, so that the time stays in proportion to its length.
const MAX_PARTS: usize = 8;
const FIRST_ID: DocumentId = DocumentId(1);
const MAX_ID: DocumentId = DocumentId(i64::MAX);

/// It walks the ids in order, since an index by package would be sorted again for each page.
const MATCHING_IDS: &str = "
    SELECT id, 0, 0, id FROM document NOT INDEXED
    WHERE id BETWEEN max(?1 + 1, CAST(?4 AS INTEGER)) AND CAST(?5 AS INTEGER)
      AND ?6 IN ('', schema) AND ?7 IN ('', package) AND ?8 IN ('', name)
    ORDER BY id";

const IDS_OF_PACKAGE: &str =
    "SELECT coalesce(min(id), 1), coalesce(max(id), 0) FROM document WHERE package = ?";

const LENGTHS: &str = "SELECT document_id, length FROM document_json ORDER BY document_id";

/// What a document's top-level keys must equal. A value that is absent or empty matches any.
#[derive(Debug, Default)]
pub struct DocumentFilter {
    pub schema: Option<String>,
    pub package: Option<String>,
    pub name: Option<String>,
}

/// Knows where some of the catalog's lines start, so that a range of bytes can be served without
/// reading all that comes before it.
#[derive(Debug, Default)]
pub struct ByteOffsetIndex {
    /// All the lines together have this many bytes.
    pub length: u64,
    /// The offsets rise from 0.
    checkpoints: Vec<Checkpoint>,
}

/// The line of this document starts at this offset.
#[derive(Clone, Copy, Debug)]
struct Checkpoint {
    offset: u64,
    document: DocumentId,
}

impl ByteOffsetIndex {
    fn add_line(&mut self, document: DocumentId, json_bytes: usize) {
        let offset = self.length;
        let last = self.checkpoints.last();
        if last.is_none_or(|last| offset - last.offset >= CHECKPOINT_INTERVAL_BYTES) {
            self.checkpoints.push(Checkpoint { offset, document });
        }
        self.length += (json_bytes + "\n".len()) as u64;
    }

    fn checkpoint_at_or_before(&self, offset: u64) -> Checkpoint {
        let count = self
            .checkpoints
            .partition_point(|point| point.offset <= offset);
        let start = Checkpoint {
            offset: 0,
            document: FIRST_ID,
        };
        self.checkpoints[..count].last().copied().unwrap_or(start)
    }
}

impl Snapshot {
    /// Returns the documents that match, in catalog order, each as canonical JSON and a newline.
    pub fn json_lines(self: &Arc<Self>, filter: &DocumentFilter) -> Result<JsonLines> {
        let ids = match filter.package.as_deref() {
            None | Some("") => FIRST_ID..=MAX_ID,
            Some(package) => self.read(|reader| {
                reader.required_row(IDS_OF_PACKAGE, [package], |row| {
                    Ok(row.read()?..=row.read()?)
                })
            })?,
        };
        Ok(self.json_lines_among(ids, filter))
    }

    /// Returns all the lines from one that starts at or before `offset`, and how many of their
    /// bytes come before `offset`.
    pub fn json_lines_near(
        self: &Arc<Self>,
        index: &ByteOffsetIndex,
        offset: u64,
    ) -> (JsonLines, u64) {
        let start = index.checkpoint_at_or_before(offset);
        let lines = self.json_lines_among(start.document..=MAX_ID, &DocumentFilter::default());
        (lines, offset - start.offset)
    }

    /// Indexes the lines, from their stored lengths.
    pub fn byte_offset_index(&self) -> Result<ByteOffsetIndex> {
        let mut index = ByteOffsetIndex::default();
        self.read(|reader| {
            reader.for_each_row(LENGTHS, [], |row| {
                index.add_line(row.read()?, row.usize()?);
                Ok(())
            })
        })?;
        Ok(index)
    }

    fn json_lines_among(
        self: &Arc<Self>,
        ids: RangeInclusive<DocumentId>,
        filter: &DocumentFilter,
    ) -> JsonLines {
        let arguments = [
            &ids.start().0.to_string(),
            &ids.end().0.to_string(),
            filter.schema.as_deref().unwrap_or_default(),
            filter.package.as_deref().unwrap_or_default(),
            filter.name.as_deref().unwrap_or_default(),
        ];
        JsonLines {
            snapshot: Arc::clone(self),
            ids: Pages::new(self, MATCHING_IDS, &arguments, |_, row| {
                Ok((row.read()?, 0))
            }),
            unfinished: None,
        }
    }
}

/// Yields the bytes of some documents, each as canonical JSON and a newline.
pub struct JsonLines {
    snapshot: Arc<Snapshot>,
    ids: Pages<DocumentId>,
    /// This document's line has been yielded up to this offset.
    unfinished: Option<(DocumentId, usize)>,
}

impl JsonLines {
    fn read_part(&mut self, id: DocumentId, start: usize) -> Result<Vec<u8>> {
        let json = self.snapshot.read(|reader| document::json(reader, id))?;
        let end = start + PART_BYTES.max(json.len().div_ceil(MAX_PARTS));
        if end >= json.len() {
            return Ok([&json[start..], b"\n"].concat());
        }
        self.unfinished = Some((id, end));
        Ok(json[start..end].to_vec())
    }
}

impl Iterator for JsonLines {
    type Item = Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Some((id, start)) = self.unfinished.take() {
            return Some(self.read_part(id, start));
        }
        Some(self.ids.next()?.and_then(|id| self.read_part(id, 0)))
    }
}
