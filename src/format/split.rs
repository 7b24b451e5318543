//! Cuts a file into documents that parse on their own, holding little more than one at a time.
//!
//! Like opm, it takes a file that starts with `{` for a JSON stream, unless the first or second
//! value is not JSON, and cuts YAML at `---` lines before any parsing. Unlike opm, it looks past a
//! byte-order mark or a comment.

pub(super) mod lists;

use std::io::{self, Read};

use bytes::{Bytes, BytesMut};
use memchr::memmem;

use super::json;
use super::limits::DOCUMENT_BYTES;
use super::raw_document::{Framing, RawDocument};
use super::text::leading_trivia;
use crate::model::{FileId, Origin};

const READ_BYTES: usize = 128 << 10;
/// If no line starts a JSON value within this many bytes, values do not start lines in this file.
const MAX_LINE_SEARCH_BYTES: usize = 4 << 20;
const SEPARATOR: &[u8] = b"---";

/// Reads a file one document at a time.
pub struct Splitter<R> {
    reader: R,
    buffer: BytesMut,
    is_at_end_of_file: bool,
    /// The place in the file where `buffer` starts.
    origin: Origin,
    state: State,
    /// Either of the two makes opm read JSON as YAML.
    starts_with_bom_or_comment: bool,
}

/// What the splitter has learned about the file.
///
/// ```text
/// Start ─▶ AfterOneJsonValue ─▶ JsonLines ─▶ Json ─▶ Done
///   │              │    └──────────────────────▲
///   └──────────────┴─▶ Yaml
/// ```
///
/// A document over the size limit leads from any state to `Done`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Start,
    /// The file may still turn out to be YAML.
    AfterOneJsonValue,
    /// The file is JSON whose values start lines. Searching for those is far faster than scanning.
    JsonLines,
    Json,
    Yaml,
    /// There is no telling where the next document starts.
    Done,
}

impl<R: Read> Splitter<R> {
    /// `reader` is the file through [`utf8`](super::utf8), which has dropped any byte-order mark.
    pub fn new(reader: R, file: FileId, had_byte_order_mark: bool) -> Self {
        Self {
            reader,
            buffer: BytesMut::new(),
            is_at_end_of_file: false,
            origin: Origin {
                line: 1,
                ..Origin::file(file)
            },
            state: State::Start,
            starts_with_bom_or_comment: had_byte_order_mark,
        }
    }

    pub fn next_document(&mut self) -> io::Result<Option<RawDocument>> {
        if self.state != State::Done && self.buffer.is_empty() && !self.fill()? {
            return Ok(None);
        }
        match self.state {
            State::Start | State::AfterOneJsonValue => self.next_while_undecided(),
            State::JsonLines => self.next_json_by_lines().map(Some),
            State::Json => self.next_json_by_scanning().map(Some),
            State::Yaml => self.next_yaml().map(Some),
            State::Done => Ok(None),
        }
    }

    fn next_while_undecided(&mut self) -> io::Result<Option<RawDocument>> {
        let is_first = self.state == State::Start;
        let start = self.content_start()?;
        let end = match self.buffer.get(start) {
            Some(b'{') => self.json_value_end(start)?,
            _ => None,
        };
        let Some(end) = end else {
            self.state = State::Yaml;
            if !is_first {
                self.skip_rest_of_first_document(start)?;
            }
            return self.next_document();
        };

        let has_comment = self.buffer[..start].contains(&b'#');
        let starts_line = self.buffer[..start].ends_with(b"\n");
        let mut document = self.cut(end, Framing::TentativeJson);
        if is_first {
            self.starts_with_bom_or_comment |= has_comment;
            self.state = State::AfterOneJsonValue;
        } else {
            document.is_hidden_from_opm = self.starts_with_bom_or_comment;
            self.state = if starts_line {
                State::JsonLines
            } else {
                State::Json
            };
        }
        Ok(Some(document))
    }

    /// The JSON value was the first document of a YAML stream. What is left of that document, up
    /// to `content_start`, must not count as another, empty one.
    fn skip_rest_of_first_document(&mut self, content_start: usize) -> io::Result<()> {
        let rest = &self.buffer[content_start..];
        if rest.is_empty() || rest.starts_with(SEPARATOR) {
            self.cut(content_start, Framing::Yaml);
            let line_end = self.line_end(0)?;
            if is_separator(&self.buffer[..line_end]) {
                self.cut(line_end, Framing::Yaml);
            }
        }
        Ok(())
    }

    /// Cuts between a `}` and a line that starts with `{`. That is a true boundary: a string holds
    /// no raw newline, and within a value `}` is never followed by `{`.
    fn next_json_by_lines(&mut self) -> io::Result<RawDocument> {
        let mut searched = 0;
        loop {
            let boundary = memmem::find_iter(&self.buffer[searched..], b"\n{")
                .map(|index| searched + index)
                .find(|&newline| self.buffer[..newline].trim_ascii_end().ends_with(b"}"));
            if let Some(newline) = boundary {
                return Ok(self.cut(newline + 1, Framing::Json));
            }
            if self.buffer.len() > MAX_LINE_SEARCH_BYTES {
                self.state = State::Json;
                return self.next_json_by_scanning();
            }
            searched = self.buffer.len() - 1;
            if !self.fill()? {
                return Ok(self.cut(self.buffer.len(), Framing::Json));
            }
        }
    }

    fn next_json_by_scanning(&mut self) -> io::Result<RawDocument> {
        let start = self.content_start()?;
        if start < self.buffer.len()
            && let Some(end) = self.json_value_end(start)?
        {
            return Ok(self.cut(end, Framing::Json));
        }
        // The parser will name the fault, if there is one.
        self.state = State::Done;
        Ok(self.cut(self.buffer.len(), Framing::Json))
    }

    /// A separator ends the document before it. If there is none, it opens one, even an empty one.
    fn next_yaml(&mut self) -> io::Result<RawDocument> {
        let first_line_end = self.line_end(0)?;
        if is_separator(&self.buffer[..first_line_end]) {
            let mut opening = self.cut(first_line_end, Framing::Yaml);
            let next_line_end = self.line_end(0)?;
            if next_line_end == 0 || is_separator(&self.buffer[..next_line_end]) {
                self.cut(next_line_end, Framing::Yaml);
                opening.bytes.truncate(SEPARATOR.len());
                return Ok(opening);
            }
        }
        let mut searched = 0;
        loop {
            let Some(index) = memmem::find(&self.buffer[searched..], b"\n---") else {
                searched = searched.max(self.buffer.len().saturating_sub(SEPARATOR.len()));
                if self.fill()? {
                    continue;
                }
                return Ok(self.cut(self.buffer.len(), Framing::Yaml));
            };
            let line_start = searched + index + 1;
            let line_end = self.line_end(line_start)?;
            let line = &self.buffer[line_start..line_end];
            if is_separator(line) {
                let document = self.cut(line_start, Framing::Yaml);
                self.cut(line_end - line_start, Framing::Yaml);
                return Ok(document);
            }
            // In `--- text`, the line belongs to the next document.
            if line[SEPARATOR.len()].is_ascii_whitespace() {
                return Ok(self.cut(line_start, Framing::Yaml));
            }
            searched = line_start;
        }
    }

    /// Finds the first byte that is no white space, comment or byte-order mark.
    fn content_start(&mut self) -> io::Result<usize> {
        loop {
            let start = leading_trivia(&self.buffer);
            // Three bytes tell a separator, or a byte-order mark that was cut short.
            if start + 3 <= self.buffer.len() || !self.fill()? {
                return Ok(start);
            }
        }
    }

    /// Finds the end of the JSON value at `start`, if there is a whole and valid one.
    fn json_value_end(&mut self, start: usize) -> io::Result<Option<usize>> {
        loop {
            match json::end_of_first(&self.buffer[start..]) {
                Ok(length) => return Ok(Some(start + length)),
                Err(error) => {
                    if !error.is_eof() || !self.fill()? {
                        return Ok(None);
                    }
                }
            }
        }
    }

    /// Finds the end of the line that `start` is on, newline included.
    fn line_end(&mut self, start: usize) -> io::Result<usize> {
        loop {
            if let Some(length) = memchr::memchr(b'\n', &self.buffer[start..]) {
                return Ok(start + length + 1);
            }
            if !self.fill()? {
                return Ok(self.buffer.len());
            }
        }
    }

    /// Reads more, and tells whether it got any. It gets none once the file has ended, or one
    /// document has filled the buffer past its limit.
    ///
    /// The buffer grows by a quarter each time, so that scanning it again from the start stays
    /// linear.
    fn fill(&mut self) -> io::Result<bool> {
        let before = self.buffer.len();
        if self.is_at_end_of_file || before > DOCUMENT_BYTES {
            return Ok(false);
        }
        let length = (before + READ_BYTES.max(before / 4)).min(DOCUMENT_BYTES + READ_BYTES);
        // Left to itself the buffer would double, and every document cut from it keeps it alive.
        let mut grown = Vec::from(std::mem::take(&mut self.buffer));
        grown.reserve_exact(length - before);
        grown.resize(length, 0);
        self.buffer = Bytes::from(grown).into();
        let mut filled = before;
        while filled < self.buffer.len() && !self.is_at_end_of_file {
            let count = self.reader.read(&mut self.buffer[filled..])?;
            self.is_at_end_of_file = count == 0;
            filled += count;
        }
        self.buffer.truncate(filled);
        Ok(filled > before)
    }

    /// Takes the first `length` bytes out of the buffer.
    fn cut(&mut self, length: usize, framing: Framing) -> RawDocument {
        let bytes = self.buffer.split_to(length).freeze();
        let origin = Origin {
            length: length as u32,
            ..self.origin
        };
        self.origin = origin.after(&bytes);
        if length > DOCUMENT_BYTES {
            self.state = State::Done;
        }
        RawDocument {
            origin,
            bytes,
            framing,
            is_hidden_from_opm: false,
        }
    }
}

/// Tells whether a line is `---`, followed by nothing but white space or a comment.
fn is_separator(line: &[u8]) -> bool {
    let Some(rest) = line.strip_prefix(SEPARATOR) else {
        return false;
    };
    matches!(rest.trim_ascii_start().first(), None | Some(b'#'))
}
