//! Holds the quick reader to the results of the general one.

use proptest::prelude::*;

use super::*;
use crate::check::Findings;
use crate::format::fbc::{self, Content};
use crate::format::json::parse_first;
use crate::model::{FileId, Origin};

const BUNDLE: &str = r#"{
    "schema": "olm.bundle", "name": "kiln.v1.0.0", "package": "kiln",
    "properties": [
        {"type": "olm.package", "value": {"version": "1.0.0", "packageName": "kiln"}},
        {"type": "olm.csv.metadata", "value": {
            "description": "Fires \"pots\"\n\u003cfast\u003e \/ é \u2028",
            "annotations": {"z": "1", "a": null},
            "installModes": [{"type": "OwnNamespace", "supported": true}],
            "apiServiceDefinitions": {"owned": [{"containerPort": 443}]},
            "crdDescriptions": {"owned": [{
                "name": "kilns", "specDescriptors": [{"path": "heat", "value": [1.50, -0, 1e3, {}]}]
            }]}
        }}
    ]
}"#;

/// Each of these changes the meaning of some text that it is put into.
const INSERTIONS: &[&str] = &[
    "",
    "\"",
    "\\",
    ",",
    ":",
    "{",
    "}",
    "[",
    "]",
    " ",
    "\n",
    "\t",
    "\u{c}",
    "\u{2029}",
    "0",
    "-",
    ".",
    "e999",
    "X",
    "null",
    "true",
    "1.5",
    "\\u",
    "\\ud800",
    "\\u0041",
    "\"name\": 1,",
    "\"type\": \"other\",",
    "\"Type\": \"other\",",
    "\"value\": {\"keywords\": 1},",
    "\"Schema\": \"x\",",
    "\"path\": \"twice\",",
    "\"descripton\": \"\",",
];

/// Prints all that a load takes from a document.
fn decoded(value: &Value<'_>, json: Vec<u8>) -> String {
    let mut findings = Findings::default();
    let document = fbc::decode_with_json(Origin::file(FileId(0)), value, json, &mut findings);
    let parts = document.map(|document| {
        let bundle = match document.content {
            Content::Bundle(bundle, _) => Some(bundle),
            _ => None,
        };
        (String::from_utf8(document.json), bundle)
    });
    format!("{parts:?} {:?}", findings.kept())
}

#[track_caller]
fn assert_agrees_or_gives_up(text: &str) {
    if let Some(quick) = read(text) {
        let (value, end) = parse_first(text).unwrap();
        assert_eq!(text[end..].trim(), "");
        let general = decoded(&value, canonical::to_bytes(&value, 0));
        assert_eq!(decoded(&quick.value, quick.json), general, "{text}");
    }
}

#[test]
fn sound_metadata_is_copied_without_a_tree() {
    assert_agrees_or_gives_up(BUNDLE);
    let quick = read(BUNDLE).unwrap();
    let metadata = quick.value.get_exact("properties").items()[1].get_exact("value");
    assert!(matches!(metadata, Value::Map(map) if map.is_empty()));
}

#[test]
fn no_single_insertion_is_read_differently() {
    for (at, _) in BUNDLE.char_indices() {
        for insertion in INSERTIONS {
            assert_agrees_or_gives_up(&[&BUNDLE[..at], insertion, &BUNDLE[at..]].concat());
        }
    }
}

#[test]
fn the_limit_on_nesting_is_that_of_the_general_reader() {
    for depth in limits::DEPTH - 2..limits::DEPTH + 2 {
        let text = format!(r#"{{"a":{}1{}}}"#, "[".repeat(depth), "]".repeat(depth));
        assert_eq!(read(&text).is_some(), parse_first(&text).is_ok(), "{depth}");
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn no_replacements_are_read_differently(
        edits in prop::collection::vec((0..BUNDLE.len(), 0..12usize, prop::sample::select(INSERTIONS)), 1..3),
    ) {
        let mut text = BUNDLE.to_owned();
        for (at, length, insertion) in edits {
            let range = text.floor_char_boundary(at)..text.floor_char_boundary(at + length);
            text.replace_range(range, insertion);
        }
        assert_agrees_or_gives_up(&text);
    }
}
