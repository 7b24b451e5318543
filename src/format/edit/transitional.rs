//! TRANSITIONAL: stands in for items that `format` itself is about to gain.

use crate::format::Value;
use crate::format::value::Map;

pub trait SetIgnoreCase<'a> {
    fn set_ignore_case(&mut self, key: &'a str, value: Value<'a>);
}

impl<'a> SetIgnoreCase<'a> for Value<'a> {
    fn set_ignore_case(&mut self, key: &'a str, value: Value<'a>) {
        let Value::Map(map) = self else { return };
        let mut entries = std::mem::take(map).into_entries();
        match entries
            .iter_mut()
            .rfind(|(known, _)| known.eq_ignore_ascii_case(key))
        {
            Some((_, known)) => *known = value,
            None => entries.push((key.into(), value)),
        }
        *map = Map::new(entries);
    }
}

pub enum ByteOrderMark {
    Utf8,
    Utf16,
}

impl ByteOrderMark {
    pub fn of(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [0xef, 0xbb, 0xbf, ..] => Some(Self::Utf8),
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Some(Self::Utf16),
            _ => None,
        }
    }
}
