//! One finding, as data. It points into a document by path, and its line and excerpt are worked
//! out only when it is reported.

use super::code::Code;
use crate::model::{Channel, Origin};

/// An error or a warning about one place in a source.
#[derive(Clone, Debug)]
pub struct Finding {
    pub code: Code,
    pub origin: Origin,
    pub spot: Spot,
    /// The message says what is wrong.
    pub message: String,
    /// The hint says how to correct it.
    pub hint: String,
    /// A second document may take part, such as the first of two duplicates.
    pub other: Option<Origin>,
    /// An edit to the entries of this channel can correct the error, so the load looks for one.
    pub broken_channel: Option<Box<ChannelName>>,
}

/// Names a channel. Its origin does not, as all the documents of a generated catalog share one.
#[derive(Clone, Debug)]
pub struct ChannelName {
    pub package: String,
    pub name: String,
}

impl Finding {
    pub fn new(
        code: Code,
        origin: Origin,
        spot: Spot,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) -> Self {
        Self {
            code,
            origin,
            spot,
            message: message.into(),
            hint: hint.into(),
            other: None,
            broken_channel: None,
        }
    }

    /// Marks the finding as one that an edit to the channel's entries can correct.
    pub(super) fn in_broken_channel(self, channel: &Channel) -> Self {
        let name = ChannelName {
            package: channel.package.clone(),
            name: channel.name.clone(),
        };
        Self {
            broken_channel: Some(Box::new(name)),
            ..self
        }
    }

    /// Names a second document that takes part in the finding.
    pub fn beside(self, other: Origin) -> Self {
        Self {
            other: Some(other),
            ..self
        }
    }
}

/// A place in a document.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Spot {
    /// The place is the value at this path or, if there is none, the nearest value above it.
    Value(Vec<PathStep>),
    /// The place is the last key of this path.
    Key(Vec<PathStep>),
    /// The place is this many bytes into the document's text.
    Offset(usize),
}

/// One step of a path into a document.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PathStep {
    Key(String),
    Index(usize),
}

impl From<&str> for PathStep {
    fn from(key: &str) -> Self {
        Self::Key(key.to_owned())
    }
}

impl From<usize> for PathStep {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

/// `at!["entries", 3, "name"]` is the [`Spot`] of that value.
macro_rules! at {
    ($($step:expr),*) => {
        $crate::check::Spot::Value(vec![$($crate::check::PathStep::from($step)),*])
    };
}
pub(crate) use at;
