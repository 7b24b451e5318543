//! A quick reader for YAML as `opm render` and kubectl write it: block maps and lists of untagged
//! scalars.
//!
//! It exists only for speed: see "What each optimisation gains" in `docs/performance.md`. It never
//! refuses or warns: at anything else it gives up, and the general one reads the document. Tests
//! and a fuzz target hold the two to the same result.

use std::borrow::Cow;

use memchr::{memchr, memchr3, memchr3_iter};

use super::scalar::{self, PlainScalar};
use crate::format::canonical;
use crate::format::limits::DocumentQuota;
use crate::format::value::{Map, Value};

/// YAML looks no further than this for the `:` after a key.
const LONGEST_KEY: usize = 1000;

/// Reads a text whose only document is a map, and returns the offset of its first line with it.
/// `None` means that the general reader must take over.
pub fn read(text: &str) -> Option<(usize, Value<'_>)> {
    if !text.ends_with('\n') || !is_ordinary(text) {
        return None;
    }
    let mut reader = Reader {
        text,
        at: 0,
        column: 0,
        quota: DocumentQuota::new(0),
    };
    reader.next_content(0);
    let start = reader.at - reader.column;
    let Token::Key(key) = reader.token(0)? else {
        return None;
    };
    let map = reader.map(key, 0)?;
    reader.is_done().then_some((start, map))
}

/// Tells whether every character is printable, and only `\n` ends a line.
fn is_ordinary(text: &str) -> bool {
    const CHUNK_BYTES: usize = 64;
    let needs_a_look =
        |byte: u8| ((byte < b' ') & (byte != b'\n') & (byte != b'\t')) | (byte > b'~');
    for (index, chunk) in text.as_bytes().chunks(CHUNK_BYTES).enumerate() {
        // With no early exit, this test compiles to vector instructions.
        if !chunk
            .iter()
            .fold(false, |found, &byte| found | needs_a_look(byte))
        {
            continue;
        }
        let start = text.floor_char_boundary(index * CHUNK_BYTES);
        let end = text.ceil_char_boundary(index * CHUNK_BYTES + chunk.len());
        if !text[start..end].chars().all(is_ordinary_character) {
            return false;
        }
    }
    true
}

fn is_ordinary_character(character: char) -> bool {
    match character {
        '\n' | '\t' => true,
        '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => false,
        other => !other.is_control(),
    }
}

struct Reader<'a> {
    text: &'a str,
    /// The offset of the next byte to read.
    at: usize,
    /// The column of the node that is being read, or that comes next.
    column: usize,
    quota: DocumentQuota,
}

enum Token<'a> {
    /// The reader has passed the key and its `:`.
    Key(Cow<'a, str>),
    /// The reader has moved on to the content of the next line.
    Scalar(Value<'a>),
}

/// In these methods `parent` is the column of the map or list that holds the node.
impl<'a> Reader<'a> {
    fn node(&mut self, parent: usize, depth: usize) -> Option<Value<'a>> {
        if self.is_at_dash() {
            return self.list(depth);
        }
        match self.token(parent)? {
            Token::Key(key) => self.map(key, depth),
            Token::Scalar(value) => Some(value),
        }
    }

    fn list(&mut self, depth: usize) -> Option<Value<'a>> {
        let column = self.column;
        let mut items = Vec::new();
        while self.column == column && self.is_at_dash() {
            self.quota.count_value(depth + 1).ok()?;
            let width = 1 + self.spaces(self.at + 1);
            self.at += width;
            self.column = column + width;
            items.push(self.node(column, depth + 1)?);
        }
        Some(Value::List(items))
    }

    fn map(&mut self, mut key: Cow<'a, str>, depth: usize) -> Option<Value<'a>> {
        let column = self.column;
        let mut entries = Vec::new();
        loop {
            // The key and the value each count, as in the general reader.
            self.quota.count_value(depth + 1).ok()?;
            self.quota.count_value(depth + 1).ok()?;
            entries.push((key, self.value(column, depth + 1)?));
            if self.is_done() || self.column < column {
                return Some(Value::Map(Map::new(entries)));
            }
            if self.column > column {
                return None;
            }
            key = match self.token(column)? {
                Token::Key(key) => key,
                Token::Scalar(_) => return None,
            };
        }
    }

    /// Reads what follows a key.
    fn value(&mut self, parent: usize, depth: usize) -> Option<Value<'a>> {
        self.at += self.spaces(self.at);
        if self.byte(self.at) != b'\n' {
            return if let Token::Scalar(value) = self.token(parent)? {
                Some(value)
            } else {
                None
            };
        }
        self.next_content(self.at + 1);
        let has_value = self.column > parent || (self.column == parent && self.is_at_dash());
        if has_value {
            self.node(parent, depth)
        } else {
            Some(Value::Null)
        }
    }

    fn token(&mut self, parent: usize) -> Option<Token<'a>> {
        let (value, length) = match self.text.as_bytes()[self.at..] {
            [b'"' | b'\'', ..] => return self.quoted(parent),
            [b'|', ..] => return self.literal(parent),
            [b'{', b'}', b'\n', ..] => (Value::Map(Map::default()), 3),
            [b'[', b']', b'\n', ..] => (Value::List(Vec::new()), 3),
            [b'-' | b'.', b'-' | b'.', ..] if self.column == 0 => return None,
            [b'-' | b'?' | b':', b' ' | b'\n', ..] | [] => return None,
            [
                b'\n' | b',' | b'[' | b']' | b'{' | b'}' | b'#' | b'&' | b'*' | b'!',
                ..,
            ] => return None,
            [b'>' | b'%' | b'@' | b'`', ..] => return None,
            _ => return self.plain(parent),
        };
        self.next_content(self.at + length);
        Some(Token::Scalar(value))
    }

    fn plain(&mut self, parent: usize) -> Option<Token<'a>> {
        let (first, mut end) = self.plain_line(self.at)?;
        if self.byte(end) == b':' {
            let is_text = end - self.at < LONGEST_KEY
                && first != "<<"
                && scalar::resolve(first) == PlainScalar::Text;
            self.at = end + 1;
            return is_text.then_some(Token::Key(first.into()));
        }
        let mut text = Cow::Borrowed(first);
        loop {
            let (start, column, blank_lines) = self.next_line(end + 1);
            if column <= parent || self.byte(start) == b'#' {
                break;
            }
            let (line, line_end) = self.plain_line(start)?;
            if self.byte(line_end) != b'\n' {
                return None;
            }
            end = line_end;
            fold(text.to_mut(), blank_lines);
            text.to_mut().push_str(line);
        }
        self.next_content(end + 1);
        Some(Token::Scalar(match scalar::resolve(&text) {
            PlainScalar::Text => Value::Text(text),
            PlainScalar::Null => Value::Null,
            // Any other spelling draws a warning.
            PlainScalar::Bool(value) if matches!(first, "true" | "false") => {
                Value::Bool(value, first)
            }
            PlainScalar::Integer(value) if first == canonical::number(value as f64) => {
                Value::Number(value as f64, first)
            }
            PlainScalar::Float(value) if first == canonical::number(value) => {
                Value::Number(value, first)
            }
            _ => return None,
        }))
    }

    /// Returns the text up to the end of the line or the `:` of a key, and where that is.
    fn plain_line(&self, start: usize) -> Option<(&'a str, usize)> {
        let mut stops =
            memchr3_iter(b'\n', b':', b'#', &self.text.as_bytes()[start..]).map(|at| start + at);
        let end = stops.find(|&at| match self.byte(at) {
            b':' => matches!(self.byte(at + 1), b' ' | b'\n'),
            b'#' => self.byte(at - 1) == b' ',
            _ => true,
        })?;
        let line = self.text[start..end].trim_ascii_end();
        (self.byte(end) != b'#' && memchr(b'\t', &self.text.as_bytes()[start..end]).is_none())
            .then_some((line, end))
    }

    fn quoted(&mut self, parent: usize) -> Option<Token<'a>> {
        let opening = self.at;
        let quote = self.byte(opening);
        let escape = if quote == b'"' { b'\\' } else { quote };
        let mut text = String::new();
        let mut start = opening + 1;
        let mut is_one_line = true;
        let (last, end) = loop {
            let stop = start + memchr3(quote, escape, b'\n', &self.text.as_bytes()[start..])?;
            let run = &self.text[start..stop];
            start = match self.text.as_bytes()[stop..] {
                [b'\n', ..] | [b'\\', b'\n', ..] => {
                    let is_escaped = self.byte(stop) == b'\\';
                    let (next, column, blank_lines) =
                        self.next_line(stop + 1 + usize::from(is_escaped));
                    if column <= parent || self.byte(next) == b'\t' {
                        return None;
                    }
                    text.push_str(if is_escaped {
                        run
                    } else {
                        run.trim_ascii_end()
                    });
                    if !is_escaped || blank_lines > 0 {
                        fold(&mut text, blank_lines);
                    }
                    is_one_line = false;
                    next
                }
                [b'\\', ..] | [b'\'', b'\'', ..] => {
                    let (character, length) = if quote == b'"' {
                        unescape(&self.text[stop + 1..])?
                    } else {
                        ('\'', 1)
                    };
                    text.push_str(run);
                    text.push(character);
                    stop + 1 + length
                }
                _ => break (run, stop + 1),
            };
        };
        let text = if start == opening + 1 {
            Cow::Borrowed(last)
        } else {
            Cow::Owned(text + last)
        };
        match self.text.as_bytes()[end..] {
            [b':', b' ' | b'\n', ..] if is_one_line && end - opening < LONGEST_KEY => {
                self.at = end + 1;
                Some(Token::Key(text))
            }
            [b'\n', ..] => {
                self.next_content(end + 1);
                Some(Token::Scalar(Value::Text(text)))
            }
            _ => None,
        }
    }

    /// Reads a `|` block scalar.
    fn literal(&mut self, parent: usize) -> Option<Token<'a>> {
        let (header, _) = self.text[self.at + 1..].split_once('\n')?;
        let mut start = self.at + header.len() + 2;
        let (stated, chomping) = match header.as_bytes() {
            [digit @ b'1'..=b'9', chomping @ ..] => {
                (Some(parent + usize::from(digit - b'0')), chomping)
            }
            chomping => (None, chomping),
        };
        let found = Some(self.spaces(start))
            .filter(|spaces| !matches!(self.byte(start + spaces), b'\n' | b'\t'));
        let indent = stated.or(found).filter(|&indent| indent > parent)?;
        let mut text = String::new();
        while let Some(length) = memchr(b'\n', &self.text.as_bytes()[start..]) {
            let spaces = self.spaces(start).min(indent);
            if spaces < indent && spaces < length {
                break;
            }
            text.push_str(&self.text[start + spaces..=start + length]);
            start += length + 1;
        }
        let length = Some(text.trim_end_matches('\n').len()).filter(|&length| length > 0)?;
        match chomping {
            b"" => text.truncate(length + 1),
            b"-" => text.truncate(length),
            b"+" => {}
            _ => return None,
        }
        self.next_content(start);
        Some(Token::Scalar(Value::Text(text.into())))
    }

    /// Goes from the start of a line past blank lines and comments. At the end of the text, the
    /// column is 0.
    fn next_content(&mut self, mut line: usize) {
        loop {
            (self.at, self.column, _) = self.next_line(line);
            if self.byte(self.at) != b'#' {
                return;
            }
            line = memchr(b'\n', &self.text.as_bytes()[self.at..])
                .map_or(self.text.len(), |at| self.at + at + 1);
        }
    }

    /// Looks on from the start of a line. Returns the offset of the next content, its column, and
    /// the number of blank lines before it.
    fn next_line(&self, mut line: usize) -> (usize, usize, usize) {
        let mut blank_lines = 0;
        loop {
            let column = self.spaces(line);
            if self.byte(line + column) != b'\n' {
                return (line + column, column, blank_lines);
            }
            line += column + 1;
            blank_lines += 1;
        }
    }

    fn spaces(&self, start: usize) -> usize {
        self.text.as_bytes()[start..]
            .iter()
            .take_while(|&&byte| byte == b' ')
            .count()
    }

    /// Returns the byte at an offset, or 0 past the end.
    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    fn is_at_dash(&self) -> bool {
        self.text.as_bytes()[self.at..].starts_with(b"- ")
    }

    fn is_done(&self) -> bool {
        self.at == self.text.len()
    }
}

/// A line break inside a scalar is a space, unless blank lines follow it.
fn fold(text: &mut String, blank_lines: usize) {
    match blank_lines {
        0 => text.push(' '),
        _ => text.extend(std::iter::repeat_n('\n', blank_lines)),
    }
}

/// Returns the character that the text after a backslash stands for, and the length of its escape.
fn unescape(escape: &str) -> Option<(char, usize)> {
    let digits = match escape.bytes().next()? {
        b'n' => return Some(('\n', 1)),
        b'r' => return Some(('\r', 1)),
        b't' => return Some(('\t', 1)),
        same @ (b'"' | b'\\' | b' ') => return Some((same.into(), 1)),
        b'x' => 2,
        b'u' => 4,
        b'U' => 8,
        _ => return None,
    };
    let hex = escape.get(1..=digits).filter(|hex| !hex.starts_with('+'))?;
    Some((
        char::from_u32(u32::from_str_radix(hex, 16).ok()?)?,
        1 + digits,
    ))
}

/// Tells whether the quick reader takes the text. If it does, the general one must give just the
/// same, with no diagnostic.
#[cfg(any(test, fuzzing))]
pub fn is_read_alike(text: &str) -> bool {
    let Some(quick) = read(text) else {
        return false;
    };
    let mut general = super::Reader::new(text);
    assert_eq!(
        format!("{:?}", general.document()),
        format!("{:?}", Ok::<_, ()>(Some(quick))),
        "{text:?}"
    );
    assert_eq!(general.reached, text.len(), "{text:?}");
    assert!(
        matches!(general.document(), Ok(None)) && general.diagnostics.is_empty(),
        "{text:?}"
    );
    true
}

#[cfg(test)]
mod tests;
