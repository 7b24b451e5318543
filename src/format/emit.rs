//! A [`Value`] as YAML, laid out as opm lays it out, so that rendering a catalog again makes no
//! diff.

use std::sync::LazyLock;

use regex::Regex;

use super::canonical;
use super::value::Value;
use super::yaml::scalar::{self, PlainScalar};

/// A long scalar goes on in the next line at its first lone space past this column.
const WIDTH: usize = 80;
/// A longer key needs the explicit `? key` form.
const LONGEST_SIMPLE_KEY: usize = 128;

pub fn document(value: &Value<'_>, out: &mut Vec<u8>) {
    let mut emitter = Emitter {
        text: String::from("---\n"),
        column: 0,
    };
    emitter.node(value, 0, false);
    emitter.start_line(0);
    out.extend_from_slice(emitter.text.as_bytes());
}

struct Emitter {
    text: String,
    /// The length of the last line, in characters.
    column: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    Plain,
    Single,
    Double,
    Block,
}

impl Emitter {
    /// `indent` is where the node's own lines start. Unless it follows a key, so does the node.
    fn node(&mut self, value: &Value<'_>, indent: usize, follows_key: bool) {
        match value {
            Value::Map(map) if !map.is_empty() => {
                let mut entries: Vec<_> = map.iter().collect();
                entries.sort_by_cached_key(|(key, _)| natural_order(key));
                for (position, (key, value)) in entries.into_iter().enumerate() {
                    if position > 0 || follows_key {
                        self.start_line(indent);
                    }
                    self.entry(key, value, indent);
                }
            }
            Value::List(items) if !items.is_empty() => {
                // A list stands level with its key.
                let indent = if follows_key { indent - 2 } else { indent };
                for (position, item) in items.iter().enumerate() {
                    if position > 0 || follows_key {
                        self.start_line(indent);
                    }
                    self.put("- ");
                    self.node(item, indent + 2, false);
                }
            }
            _ => {
                if follows_key {
                    self.put(" ");
                }
                match value {
                    Value::Text(text) => self.string(text, Some(indent)),
                    // A bare `-0` is an integer, which has no sign to keep.
                    Value::Number(number, _) if *number == 0.0 && number.is_sign_negative() => {
                        self.put("-0.0")
                    }
                    _ => self.put(&canonical::to_string(value)),
                }
            }
        }
    }

    fn entry(&mut self, key: &str, value: &Value<'_>, indent: usize) {
        let is_simple = key.len() <= LONGEST_SIMPLE_KEY && !key.contains('\n');
        if is_simple {
            self.string(key, None);
            self.put(":");
        } else {
            self.put("? ");
            self.string(key, Some(indent + 2));
            self.start_line(indent);
            self.put(": ");
        }
        self.node(value, indent + 2, is_simple);
    }

    /// Writes a string, folding it at `indent` if it is long. With no `indent` it stays on one
    /// line.
    fn string(&mut self, text: &str, indent: Option<usize>) {
        let quoting = quoting(text);
        let quote = match quoting {
            Quoting::Block => return self.block(text, indent.unwrap_or_default()),
            Quoting::Plain if !text.contains(' ') => return self.put(text),
            Quoting::Plain => "",
            Quoting::Single => "'",
            Quoting::Double => "\"",
        };
        self.put(quote);
        for (at, character) in text.char_indices() {
            let is_inner_space =
                character == ' ' && at > 0 && at + 1 < text.len() && !text[..at].ends_with(' ');
            let has_space_next = is_inner_space && text[at + 1..].starts_with(' ');
            let may_fold = is_inner_space
                && self.column > WIDTH
                && (quoting == Quoting::Double || !has_space_next);
            match (indent.filter(|_| may_fold), quoting, character) {
                (Some(indent), ..) => {
                    self.start_line(indent);
                    if has_space_next {
                        self.put("\\");
                    }
                }
                (_, Quoting::Single, '\'') => self.put("''"),
                (_, Quoting::Double, _)
                    if matches!(character, '"' | '\\') || !is_printable(character) =>
                {
                    self.put(&escape(character));
                }
                _ => {
                    self.text.push(character);
                    self.column += 1;
                }
            }
        }
        self.put(quote);
    }

    fn block(&mut self, text: &str, indent: usize) {
        self.put(if text.starts_with([' ', '\n']) {
            "|2"
        } else {
            "|"
        });
        self.put(match text.strip_suffix('\n') {
            None => "-",
            Some(rest) if rest.is_empty() || rest.ends_with('\n') => "+",
            Some(_) => "",
        });
        self.start_line(0);
        for line in text.split_terminator('\n') {
            if !line.is_empty() {
                self.start_line(indent);
                self.text.push_str(line);
            }
            self.text.push('\n');
            self.column = 0;
        }
    }

    fn start_line(&mut self, indent: usize) {
        if self.column > 0 {
            self.text.push('\n');
        }
        self.text.extend(std::iter::repeat_n(' ', indent));
        self.column = indent;
    }

    fn put(&mut self, text: &str) {
        self.text.push_str(text);
        self.column += text.chars().count();
    }
}

fn quoting(text: &str) -> Quoting {
    if text
        .chars()
        .any(|character| character != '\n' && !is_printable(character))
    {
        return Quoting::Double;
    }
    if text.contains('\n') {
        return if text.ends_with(' ') || text.contains(" \n") {
            Quoting::Double
        } else {
            Quoting::Block
        };
    }
    if reads_as_another_type(text) {
        return Quoting::Double;
    }
    let has_indicator = text.starts_with(|first| " #,[]{}&*!|>'\"%@`".contains(first))
        || ["---", "...", "- ", "? "]
            .iter()
            .any(|start| text.starts_with(start))
        || matches!(text, "-" | "?")
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #");
    if has_indicator {
        Quoting::Single
    } else {
        Quoting::Plain
    }
}

/// Tells whether the text, unquoted, would be no string to opm, or to a YAML 1.1 reader that also
/// knows dates and base 60.
fn reads_as_another_type(text: &str) -> bool {
    static DATE_OR_BASE_60: LazyLock<Regex> = LazyLock::new(|| {
        let time = r"\d\d?:\d\d?:\d\d?(\.\d+)?";
        let date = format!(r"\d{{4}}-\d\d?-\d\d?([Tt]{time}(Z|[-+]\d\d:\d\d)| {time})?");
        Regex::new(&format!(
            r"(?-u)^({date}|[-+]?\d[\d_]*(:[0-5]?\d)+(\.[\d_]*)?)$"
        ))
        .expect("it is valid")
    });
    let may_match = text.len() < 64
        && text.starts_with(|first: char| first.is_ascii_digit() || "+-".contains(first));
    scalar::resolve(text) != PlainScalar::Text
        || text == "<<"
        || (may_match && DATE_OR_BASE_60.is_match(text))
}

fn is_printable(character: char) -> bool {
    matches!(character, ' '..='~' | '\u{a0}'..='\u{fffd}')
        && !matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}')
}

fn escape(character: char) -> String {
    let name = match character {
        '\0' => '0',
        '\x07' => 'a',
        '\x08' => 'b',
        '\t' => 't',
        '\n' => 'n',
        '\x0b' => 'v',
        '\x0c' => 'f',
        '\r' => 'r',
        '\x1b' => 'e',
        '"' | '\\' => character,
        '\u{85}' => 'N',
        '\u{2028}' => 'L',
        '\u{2029}' => 'P',
        _ => {
            return match u32::from(character) {
                code @ ..=0xff => format!("\\x{code:02X}"),
                code @ ..=0xffff => format!("\\u{code:04X}"),
                code => format!("\\U{code:08X}"),
            };
        }
    };
    format!("\\{name}")
}

/// One character of a key, or one run of digits. The derived order is that of go-yaml: signs come
/// before numbers, and numbers before letters.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct KeyToken {
    is_letter: bool,
    number: u64,
    digit_count: usize,
    character: char,
}

fn natural_order(key: &str) -> Vec<KeyToken> {
    let mut tokens: Vec<KeyToken> = Vec::with_capacity(key.len());
    for character in key.chars() {
        match (character.to_digit(10), tokens.last_mut()) {
            (Some(digit), Some(last)) if last.digit_count > 0 => {
                last.number = last.number.saturating_mul(10).saturating_add(digit.into());
                last.digit_count += 1;
            }
            (Some(digit), _) => tokens.push(KeyToken {
                is_letter: false,
                number: digit.into(),
                digit_count: 1,
                character: '0',
            }),
            (None, _) => tokens.push(KeyToken {
                is_letter: character.is_alphabetic(),
                number: 0,
                digit_count: 0,
                character,
            }),
        }
    }
    tokens
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::super::{parse_json, yaml};
    use super::*;

    fn emitted(json: &str) -> String {
        let mut out = Vec::new();
        document(&parse_json(json).unwrap(), &mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn the_layout_is_that_of_opm() {
        let value = json!({"a10": "4.10", "a9": [{"b": [], "c": "x\ny"}, ["yes"]], "d": ">=1.0.0", "e": "2024-01-02"});
        let expected = "---\na9:\n- b: []\n  c: |-\n    x\n    y\n- - \"yes\"\na10: \"4.10\"\nd: '>=1.0.0'\ne: \"2024-01-02\"\n";
        assert_eq!(emitted(&value.to_string()), expected);
    }

    fn text() -> impl Strategy<Value = String> {
        let awkward = "([-?:#'\"\\\\<>|&*!%@`,{}~=. \n\t\r\u{85}\u{a0}\u{2028}\u{feff}😀é0-9enxy_]|---|null|: ){0,8}";
        prop_oneof![
            awkward,
            "([a-z#:'-]{1,9} {1,2}){10,30}[\n\t ]?",
            "[a \n]{0,8}"
        ]
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn what_is_written_reads_back_the_same(a in text(), b in text(), c in text(), number: f64) {
            let value = json!({&a: [&b, {&c: &a, &b: [[&c], number, -0.0, {}]}], "z": &b}).to_string();
            let text = emitted(&value);
            let read = yaml::Reader::new(&text).document().map_err(|diagnostic| diagnostic.message).unwrap().unwrap().1;
            prop_assert_eq!(canonical::to_string(&read), canonical::to_string(&parse_json(&value).unwrap()), "{}", text);
        }
    }
}
