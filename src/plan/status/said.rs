//! Shows the messages that OLM and Kubernetes write into objects.

use std::fmt;

use crate::model::names::Plain;

/// A condition's message may have 32 KiB, and is cut to this many characters.
const MAX_MESSAGE_CHARS: usize = 1000;

/// Displays a message as [`one_line`] has it, in quotes.
pub struct Said<'a>(pub &'a str);

impl fmt::Display for Said<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", one_line(self.0))
    }
}

/// Makes a message of OLM's one line that is safe to print.
pub fn one_line(message: &str) -> String {
    let words: Vec<&str> = message.split_whitespace().collect();
    let mut line = words.join(" ").trim_end_matches('.').to_owned();
    if let Some((end, _)) = line.char_indices().nth(MAX_MESSAGE_CHARS) {
        line.replace_range(end.., "…");
    }
    Plain(&line).to_string()
}
