//! What a catalog is made of. Knows nothing of any I/O.
//!
//! The types hold any graph, valid or not: `check` says what is wrong with one.

mod bundle;
mod channel;
pub mod image;
pub mod linking;
pub mod names;
mod package;
mod range;
pub mod version;

pub use bundle::{
    Api, Bundle, BundleDetails, Meaning, Property, RelatedImage, Requirement, property_type,
};
pub use channel::{Channel, Entry, Graph};
pub use linking::Mode;
pub use package::{Deprecation, Deprecations, Icon, Package, PackageContents};
pub use range::{Point, Range};

/// The `schema` values that OLM defines. Any other makes a custom document.
pub mod schema {
    pub const PACKAGE: &str = "olm.package";
    pub const CHANNEL: &str = "olm.channel";
    pub const BUNDLE: &str = "olm.bundle";
    pub const DEPRECATIONS: &str = "olm.deprecations";
    pub const ALL: [&str; 4] = [PACKAGE, CHANNEL, BUNDLE, DEPRECATIONS];
}

/// The rules that a document is judged by.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rules {
    FileBased,
    /// It was made from a legacy source, which has rules of its own. A channel comes with its declared head.
    Legacy {
        head: Option<String>,
    },
}

/// Where a document came from: enough to find its text again when there is something to say about it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin {
    /// The file's position among the files of the load.
    pub file: u32,
    /// In bytes, once the file is UTF-8 without a byte-order mark.
    pub offset: u64,
    pub length: u32,
    /// The line that `offset` is on, from 1; 0 if the file has no lines to point at.
    pub line: u32,
}

impl Origin {
    /// A whole file, with no place in it.
    pub fn file(file: u32) -> Self {
        Self {
            file,
            ..Self::default()
        }
    }

    /// The place just past `text`, which starts here.
    pub fn after(self, text: &[u8]) -> Self {
        let lines = if self.line == 0 {
            0
        } else {
            memchr::memchr_iter(b'\n', text).count()
        };
        Self {
            offset: self.offset + text.len() as u64,
            line: self.line.saturating_add(lines as u32),
            ..self
        }
    }
}
