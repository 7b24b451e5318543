//! Leaves out of a document's JSON the base64 that another table holds, and puts it back.

use super::error::{Error, Result};

/// Preparing a search for the whole of a long part would cost more than the search.
const SEARCHED_BYTES: usize = 32;

/// Removes the parts from `text`, and returns the offset in the shorter text at which each belongs.
/// It changes nothing and returns `None` unless each is at the next place that looks like it.
pub fn remove<P: AsRef<[u8]>>(
    text: &mut Vec<u8>,
    parts: impl IntoIterator<Item = P>,
) -> Option<Vec<usize>> {
    let mut kept = Vec::new();
    let mut offsets = Vec::new();
    let mut rest = text.as_slice();
    for part in parts {
        let part = part.as_ref();
        let start = memchr::memmem::find(rest, &part[..part.len().min(SEARCHED_BYTES)])?;
        kept.extend_from_slice(&rest[..start]);
        offsets.push(kept.len());
        rest = rest[start..].strip_prefix(part)?;
    }
    kept.extend_from_slice(rest);
    *text = kept;
    Some(offsets)
}

/// Undoes [`remove`]. The whole text has `length` bytes.
pub fn restore<P: AsRef<[u8]>>(
    kept: &[u8],
    offsets: &[usize],
    parts: impl IntoIterator<Item = P>,
    length: usize,
) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    text.try_reserve_exact(length).map_err(|_| Error::Damaged)?;
    let mut done = 0;
    for (&offset, part) in offsets.iter().zip(parts) {
        text.extend_from_slice(kept.get(done..offset).ok_or(Error::Damaged)?);
        text.extend_from_slice(part.as_ref());
        done = offset;
    }
    text.extend_from_slice(&kept[done..]);
    (text.len() == length).then_some(text).ok_or(Error::Damaged)
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;

    use super::*;

    #[test]
    fn parts_are_removed_in_order_or_not_at_all() {
        let mut text = b"[one, two, one]".to_vec();
        assert_eq!(remove(&mut text, ["one", "three"]), None);
        assert_eq!(text, b"[one, two, one]");
        assert_eq!(remove(&mut text, ["two", "one"]), Some(vec![6, 8]));
        assert_eq!(text, b"[one, , ]");
        assert!(restore(&text, &[6, 8], ["two"], 15).is_err());
        assert!(restore(&text, &[8, 6], ["two", "one"], 15).is_err());
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn what_is_removed_is_restored(pieces in vec(("[ab]{0,3}", "a{0,34}b?"), 0..4)) {
            let whole: String = pieces.iter().map(|(gap, part)| format!("{gap}{part}")).collect();
            let parts = || pieces.iter().map(|(_, part)| part);
            let mut text = whole.clone().into_bytes();
            if let Some(offsets) = remove(&mut text, parts()) {
                text = restore(&text, &offsets, parts(), whole.len()).unwrap();
            }
            assert_eq!(text, whole.as_bytes());
        }
    }
}
