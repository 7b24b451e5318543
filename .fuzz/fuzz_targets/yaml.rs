//! Any YAML: what it becomes is valid JSON, reading that again changes nothing, and both readers
//! agree on it.

#![no_main]

use opshelf_fuzz::check::Findings;
use opshelf_fuzz::format::{canonical, parse_json, yaml};

libfuzzer_sys::fuzz_target!(|text: &str| {
    opshelf_fuzz::read(
        format!("---\n{text}").as_bytes(),
        &mut Findings::default(),
        |_, value, _| {
            let json = canonical::to_string(value);
            assert_eq!(
                canonical::to_string(
                    &parse_json(&json).expect("it is JSON, within the same limits")
                ),
                json
            );
        },
    );
    yaml::blocks::is_read_alike(text);
});
