//! Cuts a file of Kubernetes objects into documents, and each List into its items. The List of a
//! real cluster is one document, far over the size limit.
//!
//! Items are taken out of a List for as long as each parses on its own. What came before them is
//! then put back in front of what is left, which makes a List with fewer items, and usually none.
//! So whatever is unusual or wrong in a List is left to the parsers of whole documents.

use std::io::{self, Read};

use bytes::{Bytes, BytesMut};

use super::{SEPARATOR, Splitter, State, is_separator};
use crate::format::raw_document::{Framing, RawDocument};
use crate::format::text::leading_trivia;
use crate::format::yaml;
use crate::model::{FileId, Origin};

/// A List that has been JSON for this many bytes is not tried as YAML when it stops being so. YAML
/// forgives a person's stray comma, but would read on to the size limit in a damaged file.
const SURELY_JSON_BYTES: u64 = 1 << 20;

/// Reads a file one document, or one item of a List, at a time.
pub struct ListSplitter<R> {
    splitter: Splitter<R>,
    /// The List whose items are being taken out.
    list: Option<OpenList>,
}

/// A part of a file that parses on its own.
pub enum Part {
    /// An element of the `items` of the next `List`.
    Item(RawDocument),
    /// A document that has `items`, less those that were taken out. It starts on `line`.
    List { rest: RawDocument, line: u32 },
    /// Any other document.
    Document(RawDocument),
}

struct OpenList {
    /// The text from the start of the document to its first item.
    head: RawDocument,
    syntax: Syntax,
}

#[derive(Clone, Copy)]
enum Syntax {
    Json,
    /// Each item starts with a dash, after this many spaces.
    Yaml {
        indent: usize,
    },
}

impl<R: Read> ListSplitter<R> {
    /// `reader` is the file through [`utf8`](crate::format::utf8).
    pub fn new(reader: R) -> Self {
        Self {
            splitter: Splitter::new(reader, FileId::default(), false),
            list: None,
        }
    }

    pub fn next_part(&mut self) -> io::Result<Option<Part>> {
        let list = match self.list.take() {
            Some(list) => Some(list),
            None => self.open_list()?,
        };
        let Some(list) = list else {
            return Ok(self.splitter.next_document()?.map(Part::Document));
        };
        let item = match list.syntax {
            Syntax::Json => self.next_json_item()?,
            Syntax::Yaml { indent } => self.next_yaml_item(indent)?,
        };
        if let Some(item) = item {
            self.list = Some(list);
            return Ok(Some(Part::Item(item)));
        }
        let line = list.head.origin.line;
        self.close_list(&list);
        let rest = self.splitter.next_document()?;
        Ok(rest.map(|rest| Part::List { rest, line }))
    }

    /// Goes to the first item of the next document, if that has `items`.
    fn open_list(&mut self) -> io::Result<Option<OpenList>> {
        if self.splitter.state == State::Done {
            return Ok(None);
        }
        let mut start = self.splitter.content_start()?;
        let is_json = self.splitter.buffer.get(start) == Some(&b'{');
        let found = if is_json {
            self.json_items_start(start)?
        } else {
            let line_end = self.splitter.line_end(start)?;
            if is_separator(&self.splitter.buffer[start..line_end]) {
                start = line_end;
            } else if start > 0 && self.splitter.buffer[start - 1] != b'\n' {
                return Ok(None);
            }
            self.yaml_items_start(start)?
        };
        let Some((items_start, syntax)) = found else {
            return Ok(None);
        };
        self.splitter.cut(start, Framing::Yaml);
        self.splitter.state = match (syntax, self.splitter.state) {
            (Syntax::Yaml { .. }, _) => State::Yaml,
            // A cut at the start of a line could join the List to the value after it.
            (Syntax::Json, State::JsonLines) => State::Json,
            (Syntax::Json, state) => state,
        };
        let head = self.splitter.cut(items_start - start, Framing::Yaml);
        Ok(Some(OpenList { head, syntax }))
    }

    /// Puts the head of a List back, so that the lines after it keep their numbers.
    fn close_list(&mut self, list: &OpenList) {
        let splitter = &mut self.splitter;
        let head = &list.head;
        let bytes_read = splitter.origin.offset - head.origin.offset;
        if matches!(list.syntax, Syntax::Json)
            && bytes_read > SURELY_JSON_BYTES
            && splitter.buffer.trim_ascii_start().first() != Some(&b']')
        {
            splitter.state = State::Json;
        }
        let head_lines = head.origin.after(&head.bytes).line - head.origin.line;
        splitter.origin = Origin {
            offset: splitter.origin.offset - head.bytes.len() as u64,
            line: splitter.origin.line - head_lines,
            ..splitter.origin
        };
        let joined = [&head.bytes[..], &splitter.buffer[..]].concat();
        splitter.buffer = BytesMut::from(Bytes::from(joined));
    }

    /// Finds the place after `"items": [` in the JSON object at `start`.
    fn json_items_start(&mut self, start: usize) -> io::Result<Option<(usize, Syntax)>> {
        let mut key_start = start + 1;
        loop {
            let Some(key_end) = self.splitter.json_value_end(key_start)? else {
                return Ok(None);
            };
            let is_items = self.splitter.buffer[key_start..key_end].trim_ascii() == br#""items""#;
            let Some(value_start) = self.after_json_token(key_end, b':')? else {
                return Ok(None);
            };
            if is_items {
                let items_start = self.after_json_token(value_start, b'[')?;
                return Ok(items_start.map(|start| (start, Syntax::Json)));
            }
            let Some(value_end) = self.splitter.json_value_end(value_start)? else {
                return Ok(None);
            };
            match self.after_json_token(value_end, b',')? {
                Some(next) => key_start = next,
                None => return Ok(None),
            }
        }
    }

    /// Takes the next item out with its comma, if it is an object and what follows it is in order.
    fn next_json_item(&mut self) -> io::Result<Option<RawDocument>> {
        if self.after_json_token(0, b'{')?.is_none() {
            return Ok(None);
        }
        let Some(end) = self.splitter.json_value_end(0)? else {
            return Ok(None);
        };
        let next_start = match self.after_json_token(end, b',')? {
            Some(next) if self.after_json_token(next, b'{')?.is_some() => next,
            None if self.after_json_token(end, b']')?.is_some() => end,
            _ => return Ok(None),
        };
        let item = self.splitter.cut(end, Framing::Json);
        self.splitter.cut(next_start - end, Framing::Json);
        Ok(Some(item))
    }

    /// Returns the place after `token`, if only white space comes between `start` and it.
    fn after_json_token(&mut self, start: usize, token: u8) -> io::Result<Option<usize>> {
        loop {
            let buffer = &self.splitter.buffer;
            let rest = buffer[start..].trim_ascii_start();
            if let Some(&first) = rest.first() {
                return Ok((first == token).then_some(buffer.len() - rest.len() + 1));
            }
            if !self.splitter.fill()? {
                return Ok(None);
            }
        }
    }

    /// Finds the line of the first item under `items:` in the YAML document at `start`.
    fn yaml_items_start(&mut self, start: usize) -> io::Result<Option<(usize, Syntax)>> {
        let mut line_start = start;
        let mut is_after_key = false;
        loop {
            let line_end = self.splitter.line_end(line_start)?;
            let line = &self.splitter.buffer[line_start..line_end];
            if line.is_empty() || line.starts_with(SEPARATOR) {
                return Ok(None);
            }
            if !is_after_key {
                is_after_key = line.strip_prefix(b"items:").is_some_and(is_trivia);
            } else if !is_trivia(line) {
                let head = &self.splitter.buffer[start..line_start];
                let indent = line.iter().take_while(|&&byte| byte == b' ').count();
                let is_list = starts_item(line, indent) && yaml::stands_alone(head);
                return Ok(is_list.then_some((line_start, Syntax::Yaml { indent })));
            }
            line_start = line_end;
        }
    }

    /// Takes the next item out, with a space for its dash. An item with an anchor stays, because
    /// those after it may refer to that.
    fn next_yaml_item(&mut self, indent: usize) -> io::Result<Option<RawDocument>> {
        let mut end = self.splitter.line_end(0)?;
        if !starts_item(&self.splitter.buffer[..end], indent) {
            return Ok(None);
        }
        loop {
            let line_end = self.splitter.line_end(end)?;
            let line = &self.splitter.buffer[end..line_end];
            let is_outside_list = !line.starts_with(b" ") && !is_trivia(line);
            if line.is_empty() || is_outside_list || starts_item(line, indent) {
                break;
            }
            end = line_end;
        }
        self.splitter.buffer[indent] = b' ';
        if yaml::has_anchor(&self.splitter.buffer[..end]) {
            self.splitter.buffer[indent] = b'-';
            return Ok(None);
        }
        Ok(Some(self.splitter.cut(end, Framing::Yaml)))
    }
}

/// Tells whether a line of YAML is blank or a comment.
fn is_trivia(line: &[u8]) -> bool {
    leading_trivia(line) == line.len()
}

fn starts_item(line: &[u8], indent: usize) -> bool {
    matches!(line.get(indent..), Some([b'-', next, ..]) if next.is_ascii_whitespace())
        && line[..indent].iter().all(|&byte| byte == b' ')
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::check::Findings;
    use crate::format::canonical;

    /// Describes each part as its kind, its line and its content.
    fn parts(text: &str) -> Vec<(&'static str, u32, Value)> {
        let mut splitter = ListSplitter::new(text.as_bytes());
        let mut parts = Vec::new();
        while let Some(part) = splitter.next_part().unwrap() {
            let (kind, list_line, raw) = match part {
                Part::Item(raw) => ("item", None, raw),
                Part::List { rest, line } => ("list", Some(line), rest),
                Part::Document(raw) => ("document", None, raw),
            };
            let unparsed = raw.parse(&mut Findings::default(), &mut |origin, value, _| {
                let content = serde_json::from_str(&canonical::to_string(value)).unwrap();
                parts.push((kind, list_line.unwrap_or(origin.line), content));
            });
            assert_eq!(unparsed, None);
        }
        parts
    }

    #[test]
    fn a_yaml_list_gives_its_items_and_then_the_rest() {
        let text = "# saved\n---\nv: 1\nitems:\n- a: |\n    - text\n\n# note\n  b:\n  - 1\n\
            -\n  c: 2\nkind: List\n---\nd: 3\n";
        let expected = [
            ("item", 5, json!({"a": "- text\n", "b": [1]})),
            ("item", 12, json!({"c": 2})),
            ("list", 3, json!({"v": 1, "items": null, "kind": "List"})),
            ("document", 15, json!({"d": 3})),
        ];
        assert_eq!(parts(text), expected);
        assert_eq!(parts(&text.replace('\n', "\r\n")), expected);
    }

    #[test]
    fn a_json_list_gives_its_items_and_then_the_rest() {
        let text = "{\"m\": {\"items\": [{}]},\n\"items\": [\n{\"a\": \"]\"} ,\n{\"b\": 2}\n],\n\
            \"kind\": \"List\"}\n{\"c\": 3}";
        let rest = json!({"m": {"items": [{}]}, "items": [], "kind": "List"});
        let expected = [
            ("item", 3, json!({"a": "]"})),
            ("item", 4, json!({"b": 2})),
            ("list", 1, rest),
            ("document", 7, json!({"c": 3})),
        ];
        assert_eq!(parts(text), expected);
    }

    #[test]
    fn items_stay_together_from_the_first_anchor_on() {
        let text = "items:\n  - a: 'x &y'\n  - b: &shared [1]\n  - c: *shared\n";
        let expected = [
            ("item", 2, json!({"a": "x &y"})),
            ("list", 1, json!({"items": [{"b": [1]}, {"c": [1]}]})),
        ];
        assert_eq!(parts(text), expected);
        let whole = json!({"a": 1, "items": [{"b": 1}]});
        assert_eq!(
            parts("a: &one 1\nitems:\n- b: *one\n"),
            [("document", 1, whole)]
        );
    }

    #[test]
    fn what_is_not_json_is_left_to_yaml() {
        let expected = [
            ("item", 1, json!({"a": 1})),
            ("list", 1, json!({"items": [{"b": 2}]})),
        ];
        assert_eq!(parts(r#"{"items": [{"a": 1}, {"b": 2},]}"#), expected);
    }
}
