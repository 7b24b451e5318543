//! The catalog as JSON Lines, whole, filtered or from some byte on: the queries behind catalogd's API.

use std::ops::RangeInclusive;
use std::sync::Arc;

use zstd::zstd_safe::get_frame_content_size;

use super::{Error, Pages, Result, Snapshot, compress};

/// About how many bytes of lines lie between two marks of a [`Ruler`].
const MARK_EVERY: u64 = 256 << 10;
const EVERY_ID: RangeInclusive<i64> = 1..=i64::MAX;

/// It walks the ids in order, since an index by package would have to be sorted again for each page.
const LINES: &str = "
    SELECT id, 0, 0, zstd FROM document NOT INDEXED CROSS JOIN document_json ON document_id = id
    WHERE id BETWEEN max(?1 + 1, CAST(?4 AS INTEGER)) AND CAST(?5 AS INTEGER)
      AND ?6 IN ('', schema) AND ?7 IN ('', package) AND ?8 IN ('', name)
    ORDER BY id";

/// What a document's top-level keys must equal. An empty value matches any.
#[derive(Debug, Default)]
pub struct Filter {
    pub schema: String,
    pub package: String,
    pub name: String,
}

/// The length of the whole catalog as lines, and where some of those lines start.
#[derive(Debug, Default)]
pub struct Ruler {
    pub length: u64,
    /// Offsets, rising from 0, each with the id of the document that starts there.
    marks: Vec<(u64, i64)>,
}

impl Snapshot {
    /// The documents that match, in catalog order, each as canonical JSON and a newline.
    pub fn lines(self: &Arc<Self>, filter: &Filter) -> Result<Pages<Vec<u8>>> {
        if filter.package.is_empty() {
            return Ok(self.lines_among(EVERY_ID, filter));
        }
        let sql =
            "SELECT coalesce(min(id), 1), coalesce(max(id), 0) FROM document WHERE package = ?";
        let span = self.read(|reader| {
            reader.one(sql, [&filter.package], |row| Ok(row.get(0)?..=row.get(1)?))
        })?;
        Ok(self.lines_among(span.unwrap_or(EVERY_ID), filter))
    }

    /// All the lines from one at or before `offset`, and how many of their bytes come before `offset`.
    pub fn lines_near(self: &Arc<Self>, ruler: &Ruler, offset: u64) -> (Pages<Vec<u8>>, u64) {
        let passed = &ruler.marks[..ruler.marks.partition_point(|&(start, _)| start <= offset)];
        let (start, id) = passed.last().copied().unwrap_or((0, 1));
        (
            self.lines_among(id..=i64::MAX, &Filter::default()),
            offset - start,
        )
    }

    /// Reads every stored document, but unpacks none: a frame states its size.
    pub fn ruler(self: &Arc<Self>) -> Result<Ruler> {
        let sql = "SELECT document_id, 0, 0, zstd FROM document_json WHERE document_id > ?1 ORDER BY document_id";
        let sizes = Pages::<(i64, u64)>::new(self, sql, &[], |_, row| {
            let frame = row.get_ref(3)?.as_blob()?;
            let size = get_frame_content_size(frame)
                .ok()
                .flatten()
                .ok_or(Error::Damaged)?;
            Ok(((row.get(0)?, size), frame.len()))
        });
        let mut ruler = Ruler::default();
        for sized in sizes {
            let (id, size) = sized?;
            if ruler
                .marks
                .last()
                .is_none_or(|&(start, _)| ruler.length - start >= MARK_EVERY)
            {
                ruler.marks.push((ruler.length, id));
            }
            ruler.length = ruler.length.saturating_add(size).saturating_add(1);
        }
        Ok(ruler)
    }

    fn lines_among(self: &Arc<Self>, ids: RangeInclusive<i64>, filter: &Filter) -> Pages<Vec<u8>> {
        let (first, last) = (ids.start().to_string(), ids.end().to_string());
        Pages::new(
            self,
            LINES,
            &[&first, &last, &filter.schema, &filter.package, &filter.name],
            |_, row| {
                let mut line = compress::unpack(row.get_ref(3)?.as_blob()?)?;
                line.reserve_exact(1);
                line.push(b'\n');
                let size = line.len();
                Ok((line, size))
            },
        )
    }
}
