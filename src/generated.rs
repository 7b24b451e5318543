//! Holds the files that are generated from the Rust source to that source.
//!
//! Each has a test whose name starts with `generated`. To rewrite them all, run:
//!
//! ```sh
//! UPDATE_GENERATED=1 cargo test --lib generated
//! ```

use std::path::Path;
use std::{env, fs};

use similar::TextDiff;

/// This command rewrites the generated files.
pub const UPDATE_COMMAND: &str = "UPDATE_GENERATED=1 cargo test --lib generated";

/// Checks that a file of the repository has this content, or writes it if that is asked for.
pub fn assert_current(path: &str, expected: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(file, expected).unwrap();
        return;
    }
    let actual = fs::read_to_string(file).unwrap_or_default();
    assert!(
        actual == expected,
        "{path} is out of date. Run `{UPDATE_COMMAND}` to make this change:\n{}",
        TextDiff::from_lines(actual.as_str(), expected).unified_diff()
    );
}
