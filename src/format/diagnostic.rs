//! What a parser has to say about a place in a text.

use crate::check::Code;

/// A finding that does not yet know its file. A parser returns one as its error, and collects
/// others as warnings.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Diagnostic {
    pub code: Code,
    /// The place in bytes from the start of the text.
    pub offset: usize,
    pub message: String,
    pub hint: &'static str,
}

impl Diagnostic {
    pub(super) fn new(
        code: Code,
        offset: usize,
        message: impl Into<String>,
        hint: &'static str,
    ) -> Self {
        Self {
            code,
            offset,
            message: message.into(),
            hint,
        }
    }

    /// Moves a diagnostic about a part of a text that starts at `start` to its place in the whole.
    pub(super) fn shifted_by(mut self, start: usize) -> Self {
        self.offset += start;
        self
    }
}
