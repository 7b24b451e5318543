//! Any range and version: the questions that a range answers agree with each other.

#![no_main]

use opshelf_fuzz::model::{Range, version};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (version, range) = text.split_once('\n').unwrap_or(("1.2.3", text));
    let (Ok(version), Ok(range)) = (version::parse(version), Range::parse(range)) else {
        return;
    };
    if range.contains(&version) {
        assert!(!range.is_empty());
    }
    let next = version::successor(&version);
    assert!(next.cmp_precedence(&version).is_gt() || version.patch == u64::MAX);
    if range.contains(&next) {
        assert!(range.extends_above(&version));
    }
});
