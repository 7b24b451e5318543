//! The limits on one document. `docs/reference/limits.md` states them. Files have none.

use super::diagnostic::Diagnostic;
use crate::check::Code;

pub const DOCUMENT_BYTES: usize = 64 << 20;
pub const DEPTH: usize = 100;
pub const VALUES: usize = 2_000_000;

/// How much more a document may hold before it is over a limit.
pub(super) struct DocumentQuota {
    values: usize,
    alias_bytes: usize,
    alias_limit: usize,
}

/// The limit that a document is over.
#[derive(Clone, Copy, Debug)]
pub(super) enum Exceeded {
    Size,
    Depth,
    Values,
    /// Holds the number of bytes that aliases were allowed to copy.
    Aliases(usize),
}

impl DocumentQuota {
    /// Aliases may copy in proportion to the text, so that many small documents cannot each cost
    /// the most.
    pub fn new(text_bytes: usize) -> Self {
        let alias_limit = text_bytes
            .saturating_mul(100)
            .clamp(1 << 20, DOCUMENT_BYTES);
        Self {
            values: VALUES,
            alias_bytes: alias_limit,
            alias_limit,
        }
    }

    /// Counts one value that stands inside `depth` lists and maps.
    pub fn count_value(&mut self, depth: usize) -> Result<(), Exceeded> {
        self.values = self.values.checked_sub(1).ok_or(Exceeded::Values)?;
        if depth > DEPTH {
            Err(Exceeded::Depth)
        } else {
            Ok(())
        }
    }

    /// Counts the bytes that an anchor or an alias copies.
    pub fn count_copy(&mut self, bytes: usize) -> Result<(), Exceeded> {
        self.alias_bytes = self
            .alias_bytes
            .checked_sub(bytes)
            .ok_or(Exceeded::Aliases(self.alias_limit))?;
        Ok(())
    }
}

impl Exceeded {
    pub fn at(self, offset: usize) -> Diagnostic {
        let shrink =
            "move large data into the bundle's image; if this is several documents, separate them";
        let (cause, hint) = match self {
            Self::Size => (
                format!("is over the size limit of {} MiB", DOCUMENT_BYTES >> 20),
                shrink,
            ),
            Self::Values => (format!("is over the limit of {VALUES} values"), shrink),
            Self::Depth => (
                format!("is over the nesting limit of {DEPTH} levels"),
                "flatten it, or embed it as a string",
            ),
            Self::Aliases(limit) => (
                format!(
                    "expands its aliases past the limit of {} MiB for its size",
                    limit >> 20
                ),
                "use fewer aliases, or smaller anchors",
            ),
        };
        Diagnostic::new(Code::Limit, offset, format!("the document {cause}"), hint)
    }
}
