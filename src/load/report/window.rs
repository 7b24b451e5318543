//! Finds the text of documents again, without holding their whole file.

use std::io::{self, Read};

use bytes::{BufMut, BytesMut};

use crate::model::Origin;

/// A view that moves forward through a file.
pub struct Window<R> {
    reader: R,
    bytes: BytesMut,
    offset: u64,
    /// How many characters of its line come before `offset`.
    indent: usize,
}

impl<R: Read> Window<R> {
    pub fn new(reader: R) -> Self {
        Self {
            reader,
            bytes: BytesMut::new(),
            offset: 0,
            indent: 0,
        }
    }

    /// A document's text, and how far into its first line it starts.
    pub fn text(&mut self, origin: Origin) -> io::Result<(String, usize)> {
        while self.offset < origin.offset {
            let step = (origin.offset - self.offset).min(64 << 10) as usize;
            self.fill(step)?;
            let passed = self.bytes.split_to(step);
            let (before, last_line) =
                memchr::memrchr(b'\n', &passed).map_or((self.indent, 0), |at| (0, at + 1));
            self.indent = before
                + passed[last_line..]
                    .iter()
                    .filter(|&&byte| byte & 0xc0 != 0x80)
                    .count();
            self.offset += step as u64;
        }
        self.fill(origin.length as usize)?;
        Ok((
            String::from_utf8_lossy(&self.bytes[..origin.length as usize]).into_owned(),
            self.indent,
        ))
    }

    fn fill(&mut self, length: usize) -> io::Result<()> {
        let lacking = length.saturating_sub(self.bytes.len()) as u64;
        io::copy(
            &mut self.reader.by_ref().take(lacking),
            &mut (&mut self.bytes).writer(),
        )?;
        if self.bytes.len() < length {
            Err(io::ErrorKind::UnexpectedEof.into())
        } else {
            Ok(())
        }
    }
}
