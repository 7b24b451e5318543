//! Cuts a file into pieces that parse on their own, holding little more than one document at a time.
//!
//! Like opm, it takes a file that starts with `{` for a JSON stream, unless the first or second value is not
//! JSON, and cuts YAML at `---` lines before any parsing. Unlike opm, it looks past a byte-order mark or a comment.

use std::io::{self, Read};

use bytes::{Bytes, BytesMut};
use memchr::memmem;

use super::json;
use super::limits::DOCUMENT_BYTES;
use super::piece::{RawDocument, Syntax, skip_trivia};
use crate::model::Origin;

const READ_BYTES: usize = 128 << 10;
/// How far to look for a line that starts a JSON value, before concluding that values do not start lines here.
const LINE_PATIENCE: usize = 4 << 20;

/// The file's text in UTF-8, with no byte-order mark. Offsets count its bytes.
pub fn utf8(file: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(file)
}

pub struct Splitter<R> {
    reader: R,
    buffer: BytesMut,
    is_exhausted: bool,
    /// Where `buffer` starts.
    origin: Origin,
    mode: Mode,
    /// Whether a byte-order mark or a comment comes first, which makes opm read JSON as YAML.
    is_disguised: bool,
}

#[derive(Clone, Copy)]
enum Mode {
    /// This many JSON values so far, which is fewer than two.
    Undecided(u8),
    /// JSON whose values start lines, so that searching finds them, which is far faster than scanning.
    JsonLines,
    Json,
    Yaml,
    Done,
}

impl<R: Read> Splitter<R> {
    /// `reader` is the file through [`utf8`].
    pub fn new(reader: R, file: u32, had_byte_order_mark: bool) -> Self {
        let origin = Origin {
            line: 1,
            ..Origin::file(file)
        };
        let (buffer, mode) = (BytesMut::new(), Mode::Undecided(0));
        Self {
            reader,
            buffer,
            is_exhausted: false,
            origin,
            mode,
            is_disguised: had_byte_order_mark,
        }
    }

    pub fn next_piece(&mut self) -> io::Result<Option<RawDocument>> {
        if matches!(self.mode, Mode::Done) || (self.buffer.is_empty() && !self.fill()?) {
            return Ok(None);
        }
        match self.mode {
            Mode::Undecided(values) => self.undecided(values),
            Mode::JsonLines => self.json_by_lines().map(Some),
            Mode::Json => self.json_by_scanning().map(Some),
            Mode::Yaml | Mode::Done => self.yaml(),
        }
    }

    fn undecided(&mut self, values: u8) -> io::Result<Option<RawDocument>> {
        let start = self.past_trivia()?;
        let end = if self.buffer.get(start) == Some(&b'{') {
            self.value_end(start)?
        } else {
            None
        };
        let Some(end) = end else {
            self.mode = Mode::Yaml;
            if values > 0
                && (start == self.buffer.len() || self.buffer[start..].starts_with(b"---"))
            {
                // What is left of the value's own YAML document is not another, empty one.
                self.cut(start, Syntax::Yaml);
                let length = self.line_end(0)?;
                if is_separator(&self.buffer[..length]) {
                    self.cut(length, Syntax::Yaml);
                }
            }
            return self.next_piece();
        };
        let has_comment = self.buffer[..start].contains(&b'#');
        let starts_line = self.buffer[..start].ends_with(b"\n");
        let mut piece = self.cut(end, Syntax::Json { is_settled: false });
        if values == 0 {
            self.is_disguised |= has_comment;
            self.mode = Mode::Undecided(1);
        } else {
            piece.is_hidden_from_opm = self.is_disguised;
            self.mode = if starts_line {
                Mode::JsonLines
            } else {
                Mode::Json
            };
        }
        Ok(Some(piece))
    }

    /// A string holds no raw newline, and within a value `}` is never followed by `{`. So this is a true boundary.
    fn json_by_lines(&mut self) -> io::Result<RawDocument> {
        let mut searched = 0;
        loop {
            let mut newlines =
                memmem::find_iter(&self.buffer[searched..], b"\n{").map(|at| searched + at);
            if let Some(at) =
                newlines.find(|&at| self.buffer[..at].trim_ascii_end().ends_with(b"}"))
            {
                return Ok(self.cut(at + 1, Syntax::Json { is_settled: true }));
            }
            if self.buffer.len() > LINE_PATIENCE {
                self.mode = Mode::Json;
                return self.json_by_scanning();
            }
            searched = self.buffer.len() - 1;
            if !self.fill()? {
                return Ok(self.cut(self.buffer.len(), Syntax::Json { is_settled: true }));
            }
        }
    }

    fn json_by_scanning(&mut self) -> io::Result<RawDocument> {
        let start = self.past_trivia()?;
        let end = if start < self.buffer.len() {
            self.value_end(start)?
        } else {
            None
        };
        if end.is_none() {
            // There is no telling where the next value starts. The parser will name the fault.
            self.mode = Mode::Done;
        }
        Ok(self.cut(
            end.unwrap_or(self.buffer.len()),
            Syntax::Json { is_settled: true },
        ))
    }

    /// A separator ends the document before it. If there is none, it opens one instead, even an empty one.
    fn yaml(&mut self) -> io::Result<Option<RawDocument>> {
        let first_line = self.line_end(0)?;
        if is_separator(&self.buffer[..first_line]) {
            let opening = self.cut(first_line, Syntax::Yaml);
            let next_line = self.line_end(0)?;
            if next_line == 0 || is_separator(&self.buffer[..next_line]) {
                self.cut(next_line, Syntax::Yaml);
                return Ok(Some(RawDocument {
                    bytes: opening.bytes.slice(..3),
                    ..opening
                }));
            }
        }
        let mut searched = 0;
        loop {
            let Some(found) = memmem::find(&self.buffer[searched..], b"\n---") else {
                searched = searched.max(self.buffer.len().saturating_sub(3));
                if self.fill()? {
                    continue;
                }
                return Ok(Some(self.cut(self.buffer.len(), Syntax::Yaml)));
            };
            let start = searched + found + 1;
            let end = self.line_end(start)?;
            let line = &self.buffer[start..end];
            let is_bare = is_separator(line);
            if is_bare || line[3].is_ascii_whitespace() {
                let piece = self.cut(start, Syntax::Yaml);
                if is_bare {
                    self.cut(end - start, Syntax::Yaml);
                }
                return Ok(Some(piece));
            }
            searched = start;
        }
    }

    fn past_trivia(&mut self) -> io::Result<usize> {
        loop {
            let start = skip_trivia(&self.buffer);
            // Three bytes tell a separator, or a byte-order mark that was cut short.
            if start + 3 <= self.buffer.len() || !self.fill()? {
                return Ok(start);
            }
        }
    }

    /// The end of the JSON value at `start`, if there is a whole and valid one.
    fn value_end(&mut self, start: usize) -> io::Result<Option<usize>> {
        loop {
            match json::end_of_first(&self.buffer[start..]) {
                Ok(length) => return Ok(Some(start + length)),
                Err(error) if error.is_eof() && self.fill()? => {}
                Err(_) => return Ok(None),
            }
        }
    }

    /// The end of the line that `start` is on, newline included.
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

    /// Reads more, unless the file has ended or one document has filled the buffer past its limit.
    /// The buffer grows by a quarter each time, so that scanning it again from the start stays linear.
    fn fill(&mut self) -> io::Result<bool> {
        let before = self.buffer.len();
        if self.is_exhausted || before > DOCUMENT_BYTES {
            return Ok(false);
        }
        let length = (before + READ_BYTES.max(before / 4)).min(DOCUMENT_BYTES + READ_BYTES);
        // By itself the buffer would double, and every piece that is cut from it keeps all of it alive.
        let mut grown = Vec::from(std::mem::take(&mut self.buffer));
        grown.reserve_exact(length - before);
        grown.resize(length, 0);
        self.buffer = Bytes::from(grown).into();
        let mut filled = before;
        while filled < self.buffer.len() && !self.is_exhausted {
            let count = self.reader.read(&mut self.buffer[filled..])?;
            self.is_exhausted = count == 0;
            filled += count;
        }
        self.buffer.truncate(filled);
        Ok(filled > before)
    }

    fn cut(&mut self, length: usize, syntax: Syntax) -> RawDocument {
        let bytes = self.buffer.split_to(length).freeze();
        let origin = Origin {
            length: length as u32,
            ..self.origin
        };
        self.origin = origin.after(&bytes);
        if length > DOCUMENT_BYTES {
            self.mode = Mode::Done;
        }
        RawDocument {
            origin,
            bytes,
            syntax,
            is_hidden_from_opm: false,
        }
    }
}

/// `---`, then nothing but space or a comment.
fn is_separator(line: &[u8]) -> bool {
    line.strip_prefix(b"---")
        .is_some_and(|rest| matches!(rest.trim_ascii_start().first(), None | Some(b'#')))
}
