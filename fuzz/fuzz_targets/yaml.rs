//! Any YAML: what it becomes is valid JSON, and reading that again changes nothing.

#![no_main]

use opshelf_fuzz::check::Findings;
use opshelf_fuzz::format::{canonical, parse_json};

libfuzzer_sys::fuzz_target!(|text: &str| {
    opshelf_fuzz::read(format!("---\n{text}").as_bytes(), &mut Findings::default(), |_, value, _| {
        let json = canonical::to_string(value);
        assert_eq!(canonical::to_string(&parse_json(&json).expect("it is JSON, within the same limits")), json);
    });
});
