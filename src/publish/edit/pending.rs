//! The text of one document, read out of its file to be edited. Only that part of the file is read,
//! since one file may hold a whole catalog.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;

use super::error::{Error, UnsupportedEncoding};
use super::file_change::Splice;
use crate::format::ByteOrderMark;
use crate::format::edit::{self, Edit, Formatting, Separator};
use crate::format::write::Syntax;
use crate::model::Origin;

/// How much is read on each side of a document, to detect the file's formatting.
const SURROUNDING_BYTES: u64 = 4096;
const MAX_BYTE_ORDER_MARK_BYTES: u64 = 3;

/// A document as it will be, and the new documents that will follow it in its file.
pub(super) struct PendingEdit {
    pub path: PathBuf,
    pub formatting: Formatting,
    line: u32,
    /// The bytes of the file that the document has now.
    span: Range<u64>,
    /// The file's text starts here, after any byte-order mark.
    text_start: u64,
    text: String,
    appended: String,
}

impl PendingEdit {
    /// Reads the document at `origin`, which the load found to be this canonical JSON.
    pub fn read(path: PathBuf, origin: Origin, loaded: &[u8]) -> Result<Self, Error> {
        let cannot_open = |cause| Error::Open {
            path: path.clone(),
            cause,
        };
        let unsupported = |cause| Error::Encoding {
            path: path.clone(),
            cause,
        };
        let file = File::open(&path).map_err(cannot_open)?;

        // An origin's offset does not count the byte-order mark.
        let head = read_span(&file, 0..MAX_BYTE_ORDER_MARK_BYTES).map_err(cannot_open)?;
        let text_start = match ByteOrderMark::of(&head) {
            None => 0,
            Some(ByteOrderMark::Utf8) => head.len() as u64,
            Some(ByteOrderMark::Utf16) => return Err(unsupported(UnsupportedEncoding::Utf16)),
        };
        let start = text_start + origin.offset;
        let span = start..start + u64::from(origin.length);
        let bytes = read_span(&file, span.clone()).map_err(cannot_open)?;
        let text = editable_text(bytes).map_err(unsupported)?;
        let surroundings = read_surroundings(&file, &span, text_start).map_err(cannot_open)?;

        let line = origin.line;
        let documents = edit::canonical_documents(&text).unwrap_or_default();
        if !matches!(&documents[..], [only] if only.as_bytes() == loaded) {
            return Err(Error::NotAsLoaded { path, line });
        }
        // A JSON document may come with the line end of the one before, which is not its to change.
        let formatting = Formatting::detect(text.trim_start(), &surroundings);
        let (text, formatting) = match formatting.syntax {
            Syntax::Json => (text.trim_start(), formatting),
            Syntax::Yaml => (text.as_str(), Formatting::detect(&text, &surroundings)),
        };
        Ok(Self {
            path,
            formatting,
            line,
            span: span.end - text.len() as u64..span.end,
            text_start,
            text: text.to_owned(),
            appended: String::new(),
        })
    }

    /// Returns the document as it is after the edits so far, in canonical JSON.
    pub fn json(&self) -> Result<String, Error> {
        let json = edit::canonical_documents(&self.text).and_then(|mut all| all.pop());
        json.ok_or_else(|| self.cannot_edit(edit::Error::Unreadable))
    }

    pub fn apply(&mut self, edits: &[Edit]) -> Result<(), Error> {
        let edited = edit::apply(&self.text, self.formatting, edits);
        self.text = edited.map_err(|cause| self.cannot_edit(cause))?;
        Ok(())
    }

    /// Does as [`Self::apply`], but fails where that would lose the document's comments.
    pub fn apply_in_place(&mut self, edits: &[Edit]) -> Result<(), Error> {
        let edited = edit::apply_in_place(&self.text, self.formatting, edits);
        self.text = edited.map_err(|cause| self.cannot_edit(cause))?;
        Ok(())
    }

    /// Returns the splices that take the document out of its file.
    pub fn to_removal(&self, separator: Separator) -> Result<Vec<Splice>, Error> {
        let from = self.span.start.saturating_sub(SURROUNDING_BYTES);
        let from = from.max(self.text_start);
        let window = File::open(&self.path)
            .and_then(|file| read_span(&file, from..self.span.end + SURROUNDING_BYTES))
            .map_err(|cause| Error::read(&self.path, cause))?;
        let document = (self.span.start - from) as usize..(self.span.end - from) as usize;
        if window.get(document.clone()) != Some(self.text.as_bytes()) {
            let path = self.path.clone();
            return Err(Error::NotAsLoaded {
                path,
                line: self.line,
            });
        }
        let spans = edit::spans_to_remove(&window, document, self.formatting.syntax, separator);
        let splice = |span: Range<usize>| Splice {
            span: from + span.start as u64..from + span.end as u64,
            text: String::new(),
        };
        Ok(spans.into_iter().map(splice).collect())
    }

    /// Adds the text of a new document, after this one and after any that were added before.
    pub fn append(&mut self, document: &str) -> Result<(), Error> {
        self.appended.push_str(document);
        if !self.formatting.can_join(&self.text, &self.appended) {
            return Err(Error::CannotAppend {
                path: self.path.clone(),
                line: self.line,
            });
        }
        Ok(())
    }

    pub fn to_splice(&self) -> Splice {
        Splice {
            span: self.span.clone(),
            text: self.formatting.join(&self.text, &self.appended),
        }
    }

    fn cannot_edit(&self, cause: edit::Error) -> Error {
        Error::Edit {
            path: self.path.clone(),
            line: self.line,
            cause,
        }
    }
}

fn editable_text(bytes: Vec<u8>) -> Result<String, UnsupportedEncoding> {
    let text = String::from_utf8(bytes).map_err(|_| UnsupportedEncoding::NotUtf8)?;
    if text.matches('\r').count() != text.matches("\r\n").count() {
        return Err(UnsupportedEncoding::BareCarriageReturn);
    }
    Ok(text)
}

fn read_surroundings(file: &File, span: &Range<u64>, text_start: u64) -> io::Result<String> {
    let from = span.start.saturating_sub(SURROUNDING_BYTES).max(text_start);
    let mut bytes = read_span(file, from..span.start)?;
    bytes.push(b'\n');
    bytes.extend(read_span(file, span.end..span.end + SURROUNDING_BYTES)?);
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Reads as much of a span as the file has.
fn read_span(mut file: &File, span: Range<u64>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(span.start))?;
    file.take(span.end - span.start).read_to_end(&mut bytes)?;
    Ok(bytes)
}
