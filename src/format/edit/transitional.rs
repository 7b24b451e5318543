//! TRANSITIONAL: stands in for items that `format` itself is about to gain.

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
