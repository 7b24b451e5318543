use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::{is_read_alike, read};

#[test]
fn it_reads_what_generators_write() {
    for text in [
        "# header\n\na: 1\nb:\n- c: true\n  d: {}\n- - x\n  - -1.5\ne:\n    - []\nf:\ng: null\n",
        "a: one\n  - two\n\n  three\n# comment\nurl: https://example.com/#top\n",
        "a: 'it''s\n  long'\n\"y\": \"\\\"q\\\"\\n\\u00e9 \\\n  \\ z\"\n",
        "a: |\n  one\n\n  \ttwo é\n   # three\n\nb: |-\n    x\nc: |2+\n\n   y\n\n",
    ] {
        assert!(is_read_alike(text), "{text:?}");
    }
}

#[test]
fn it_leaves_warnings_errors_and_limits_to_the_general_parser() {
    let deep = format!("a:\n{}x\n", "- ".repeat(100_000));
    for text in [
        "a: yes\n",
        "a: 1.10\n",
        "a: \"\\/\"\n",
        "a: b: c\n",
        "a: 1\n b: 2\n",
        "<<: {}\n",
        "a: \u{1}\n",
        &deep,
    ] {
        assert!(read(text).is_none(), "{text:?}");
    }
}

const STARTS: &[&str] = &[
    "", "", "", "k: ", "k: ", "k: ", "j:", "- ", "- k: ", "- - ", "'k': ", "\"k\":", "-", "#",
];
const WORDS: &[&str] = &[
    "a", "a", "a", "b c", "1", "1.5", "true", "~", "é", " ", "'", "'q'", "\"", "\"q\"", "\\",
    "\\n", "\\x41", "|", "|-", "|2", "|+", "{}", "[]", ":", "#", "-", "?", "\t", "---", "...", ",",
    "&", "%",
];

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn both_readers_agree(
        texts in vec(vec((select(&[0, 0, 0, 1, 2, 2, 2, 4][..]), select(STARTS), vec(select(WORDS), 0..3)), 1..5), 200),
    ) {
        let line = |(indent, start, words): &(usize, &str, Vec<&str>)| format!("{:indent$}{start}{}\n", "", words.concat());
        let taken = texts.iter().filter(|lines| is_read_alike(&format!("k: {}", lines.iter().map(line).collect::<String>())));
        prop_assert!(taken.count() > 0);
    }
}
