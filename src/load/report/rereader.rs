//! Finds the text of documents again, without holding their whole file.

use std::io::{self, Read};

use bytes::{BufMut, BytesMut};

use crate::model::Origin;

/// The text between two documents is skipped in chunks of this size.
const SKIP_CHUNK_BYTES: u64 = 64 << 10;

/// Reads documents of one file, which must be asked for in the order of their offsets.
pub struct DocumentRereader<R> {
    reader: R,
    /// These bytes start at `offset`. They are kept because one document may lie within another.
    buffer: BytesMut,
    offset: u64,
    /// This many characters of its line come before `offset`.
    indent: usize,
}

pub struct DocumentText {
    pub text: String,
    /// This many characters of its first line come before the document.
    pub indent: usize,
}

impl<R: Read> DocumentRereader<R> {
    pub fn new(reader: R) -> Self {
        Self {
            reader,
            buffer: BytesMut::new(),
            offset: 0,
            indent: 0,
        }
    }

    pub fn read(&mut self, origin: Origin) -> io::Result<DocumentText> {
        while self.offset < origin.offset {
            let chunk = (origin.offset - self.offset).min(SKIP_CHUNK_BYTES);
            self.skip(chunk as usize)?;
        }
        let length = origin.length as usize;
        self.fill(length)?;
        Ok(DocumentText {
            text: String::from_utf8_lossy(&self.buffer[..length]).into_owned(),
            indent: self.indent,
        })
    }

    fn skip(&mut self, length: usize) -> io::Result<()> {
        self.fill(length)?;
        let skipped = self.buffer.split_to(length);
        match memchr::memrchr(b'\n', &skipped) {
            Some(newline) => self.indent = count_characters(&skipped[newline + 1..]),
            None => self.indent += count_characters(&skipped),
        }
        self.offset += length as u64;
        Ok(())
    }

    /// Reads until the buffer has at least `length` bytes.
    fn fill(&mut self, length: usize) -> io::Result<()> {
        let missing = length.saturating_sub(self.buffer.len());
        let mut source = self.reader.by_ref().take(missing as u64);
        io::copy(&mut source, &mut (&mut self.buffer).writer())?;
        if self.buffer.len() < length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(())
    }
}

/// Counts the characters that start in some UTF-8, which may be cut in the middle of one.
fn count_characters(bytes: &[u8]) -> usize {
    let is_continuation = |byte: u8| byte & 0b1100_0000 == 0b1000_0000;
    bytes.iter().filter(|&&byte| !is_continuation(byte)).count()
}
