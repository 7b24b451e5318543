//! What the messages and hints of several checks share.

use crate::model::names::Quoted;
use crate::model::{Channel, Range};

/// Two edits are a slip of the keyboard. More are taken for another name.
pub const MAX_TYPO_EDITS: usize = 2;

pub const RANGE_SYNTAX_HINT: &str = "write full versions without a `v`, and separate terms with \
    spaces, as in `>=1.0.0 <2.0.0 || 3.1.x`";

/// Names a channel as in "channel `stable` of `etcd`".
pub fn channel_title(channel: &Channel) -> String {
    let name = Quoted(&channel.name);
    let package = Quoted(&channel.package);
    format!("channel {name} of {package}")
}

/// Says how a range differs from what it seems to mean, as the end of a sentence about it.
pub fn range_quirk(range: &Range) -> Option<String> {
    match (range.quirks().first(), range.is_empty()) {
        (Some(quirk), true) => Some(format!("matches no version: {quirk}")),
        (Some(quirk), false) => Some(format!("does not mean what it seems to: {quirk}")),
        (None, true) => Some("matches no version".to_owned()),
        (None, false) => None,
    }
}
