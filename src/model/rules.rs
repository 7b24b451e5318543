//! Which set of rules applies to a document.

/// The rules that a document is checked against.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rules {
    /// The rules of file-based catalogs apply in full.
    FileBased,
    /// The document was made from one of the formats that came before file-based catalogs, which
    /// allow more. Such a format also declares the `head` of each channel.
    Legacy { head: Option<String> },
}
