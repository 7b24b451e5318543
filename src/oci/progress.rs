//! Shows how many bytes of an image have been dealt with.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::model::names::Plain;

/// Makes a bar that is drawn only if stderr is a terminal. `action` is a word such as `pulling`.
pub fn progress_bar(action: &str, name: &str, total_bytes: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} [{wide_bar}] {bytes}/{total_bytes}")
        .expect("the template is valid")
        .progress_chars("=> ");
    ProgressBar::new(total_bytes)
        .with_style(style)
        .with_message(format!("{action} {}", Plain(name)))
        .with_finish(ProgressFinish::AndClear)
}
