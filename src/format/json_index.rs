//! Finds where each value of a JSON text is, without copying or decoding any of it.
//!
//! Most of a catalog's bytes are display data that is only ever copied to other JSON. This lets
//! `quick_json` and `project` do that at a fraction of the cost of a tree. "What each optimisation
//! gains" in `docs/performance.md` has the figures.

use super::canonical::first_to_escape;

/// The values and keys of one JSON text, in the order in which they start.
pub struct JsonIndex<'a> {
    text: &'a str,
    tokens: Vec<Token>,
}

#[derive(Clone, Copy)]
struct Token {
    start: u32,
    end: u32,
    /// This is the index of the first token that is not inside this one.
    next: u32,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Map,
    List,
    Text(Escapes),
    /// It should be `null`, `true`, `false` or a number, but has not been checked.
    Word,
}

/// The escapes that a string has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Escapes {
    None,
    /// Canonical JSON spells them all in the same way.
    Canonical,
    /// Some are others, which have not been checked.
    Other,
}

impl<'a> JsonIndex<'a> {
    /// Returns `None` unless the text is one value, with no more than `max_depth` lists and maps
    /// around any part of it. It does not say what is wrong.
    pub fn new(text: &'a str, max_depth: usize) -> Option<Self> {
        u32::try_from(text.len()).ok()?;
        let mut scanner = Scanner {
            bytes: text.as_bytes(),
            at: 0,
            tokens: Vec::new(),
        };
        scanner.value(max_depth)?;
        scanner.peek().is_none().then_some(Self {
            text,
            tokens: scanner.tokens,
        })
    }

    pub fn root(&self) -> Node<'_, 'a> {
        Node {
            index: self,
            position: 0,
        }
    }
}

/// One value or key of an indexed text.
#[derive(Clone, Copy)]
pub struct Node<'i, 'a> {
    index: &'i JsonIndex<'a>,
    position: u32,
}

impl<'a> Node<'_, 'a> {
    pub fn kind(self) -> Kind {
        self.token().kind
    }

    /// Returns the value as it is written, with any quotes.
    pub fn json(self) -> &'a str {
        let Token { start, end, .. } = self.token();
        &self.index.text[start as usize..end as usize]
    }

    /// Returns the text of a string that has no escapes.
    pub fn plain_text(self) -> Option<&'a str> {
        let json = self.json();
        (self.kind() == Kind::Text(Escapes::None)).then(|| &json[1..json.len() - 1])
    }

    pub fn is_null(self) -> bool {
        self.kind() == Kind::Word && self.json() == "null"
    }

    /// Returns the items of a list. Any other value has none.
    pub fn items(self) -> impl Iterator<Item = Self> {
        self.children_if(Kind::List)
    }

    /// Returns the keys and values of a map, as they are written. Any other value has none.
    pub fn entries(self) -> impl Iterator<Item = (Self, Self)> {
        let mut children = self.children_if(Kind::Map);
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    /// Looks a key up in any letter case. Of several, the last counts.
    pub fn find_ignore_case(self, name: &str) -> Option<Self> {
        let is_name = |key: Self| {
            key.plain_text()
                .is_some_and(|key| key.eq_ignore_ascii_case(name))
        };
        let (_, value) = self.entries().filter(|(key, _)| is_name(*key)).last()?;
        Some(value)
    }

    fn children_if(self, kind: Kind) -> impl Iterator<Item = Self> {
        let token = self.token();
        let end = if token.kind == kind { token.next } else { 0 };
        let mut position = self.position + 1;
        std::iter::from_fn(move || {
            let child = (position < end).then_some(Self { position, ..self })?;
            position = child.token().next;
            Some(child)
        })
    }

    fn token(self) -> Token {
        self.index.tokens[self.position as usize]
    }
}

struct Scanner<'a> {
    bytes: &'a [u8],
    at: usize,
    tokens: Vec<Token>,
}

impl Scanner<'_> {
    fn value(&mut self, depth_left: usize) -> Option<()> {
        let first = self.peek()?;
        let position = self.tokens.len();
        self.tokens.push(Token {
            start: self.at as u32,
            end: 0,
            next: 0,
            kind: Kind::Word,
        });
        let kind = match first {
            b'"' => Kind::Text(self.string()?),
            b'[' => {
                self.members(b']', |scanner| scanner.value(depth_left.checked_sub(1)?))?;
                Kind::List
            }
            b'{' => {
                self.members(b'}', |scanner| scanner.entry(depth_left.checked_sub(1)?))?;
                Kind::Map
            }
            _ => {
                self.word()?;
                Kind::Word
            }
        };
        let next = self.tokens.len() as u32;
        let token = &mut self.tokens[position];
        token.end = self.at as u32;
        token.next = next;
        token.kind = kind;
        Some(())
    }

    /// Scans from an opening bracket to the closing one.
    fn members(&mut self, closing: u8, member: impl Fn(&mut Self) -> Option<()>) -> Option<()> {
        self.at += 1;
        if self.skip(closing).is_some() {
            return Some(());
        }
        loop {
            member(self)?;
            if self.skip(b',').is_none() {
                return self.skip(closing);
            }
        }
    }

    fn entry(&mut self, depth_left: usize) -> Option<()> {
        if self.peek()? != b'"' {
            return None;
        }
        self.value(depth_left)?;
        self.skip(b':')?;
        self.value(depth_left)
    }

    fn string(&mut self) -> Option<Escapes> {
        let mut escapes = Escapes::None;
        self.at += 1;
        loop {
            self.at += first_to_escape(&self.bytes[self.at..])?;
            match self.bytes[self.at..] {
                [b'"', ..] => break,
                [b'\\', b'n' | b'"' | b'\\' | b'r' | b't' | b'b' | b'f', ..] => {
                    escapes = escapes.max(Escapes::Canonical);
                }
                [b'\\', _, ..] => escapes = Escapes::Other,
                _ => return None,
            }
            self.at += 2;
        }
        self.at += 1;
        Some(escapes)
    }

    fn word(&mut self) -> Option<()> {
        let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
        let length = self.bytes[self.at..].iter().take_while(is_in_word).count();
        self.at += length;
        (length > 0).then_some(())
    }

    /// Moves past this byte, if it is the next that is not white space.
    fn skip(&mut self, byte: u8) -> Option<()> {
        (self.peek()? == byte).then(|| self.at += 1)
    }

    /// Moves past white space, and returns the byte after it.
    #[inline]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.bytes.get(self.at)? {
                b' ' | b'\r' | b'\t' => self.at += 1,
                b'\n' => self.at += 1 + indentation(&self.bytes[self.at + 1..]),
                byte => return Some(byte),
            }
        }
    }
}

/// Counts leading spaces, eight at a time. They are a third of what `opm render` writes. Those in
/// the last few bytes are not counted.
fn indentation(line: &[u8]) -> usize {
    const SPACES: u64 = u64::from_le_bytes([b' '; 8]);
    let (words, _) = line.as_chunks();
    for (index, &word) in words.iter().enumerate() {
        let others = u64::from_le_bytes(word) ^ SPACES;
        if others != 0 {
            return 8 * index + others.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len()
}
