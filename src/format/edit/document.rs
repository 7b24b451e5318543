//! Builds catalog documents, and their parts, from the model.

use super::fragment::Fragment;
use crate::format::Value;
use crate::model::{Channel, Deprecation, Entry, Icon, schema};

/// Builds an `olm.package` document.
pub fn package(
    name: &str,
    default_channel: &str,
    description: &str,
    icon: Option<&Icon>,
) -> Fragment {
    let mut fields = vec![
        ("schema", schema::PACKAGE.into()),
        ("name", name.into()),
        ("defaultChannel", default_channel.into()),
    ];
    if !description.is_empty() {
        fields.push(("description", description.into()));
    }
    if let Some(icon) = icon {
        let icon = Fragment::map([
            ("base64data", icon.base64.as_str().into()),
            ("mediatype", icon.media_type.as_str().into()),
        ]);
        fields.push(("icon", icon));
    }
    Fragment::map(fields)
}

/// Builds an `olm.channel` document.
pub fn channel(channel: &Channel) -> Fragment {
    let entries = channel.entries.iter().map(entry_fragment).collect();
    Fragment::map([
        ("schema", schema::CHANNEL.into()),
        ("package", channel.package.as_str().into()),
        ("name", channel.name.as_str().into()),
        ("entries", Fragment::List(entries)),
    ])
}

/// Builds an `olm.deprecations` document.
pub fn deprecations(package: &str, notices: &[Deprecation]) -> Fragment {
    let entries = notices.iter().map(deprecation).collect();
    Fragment::map([
        ("schema", schema::DEPRECATIONS.into()),
        ("package", package.into()),
        ("entries", Fragment::List(entries)),
    ])
}

/// Builds an item of a channel's `entries`.
pub fn entry(entry: &Entry) -> Value<'_> {
    entry_fragment(entry).to_value()
}

/// Builds such an item with its fields in the order that people write them.
pub(super) fn entry_fragment(entry: &Entry) -> Fragment {
    let mut fields = vec![("name", entry.name.as_str().into())];
    if let Some(replaces) = &entry.replaces {
        fields.push(("replaces", replaces.as_str().into()));
    }
    if !entry.skips.is_empty() {
        fields.push(("skips", names(&entry.skips)));
    }
    if let Some(range) = &entry.skip_range {
        fields.push(("skipRange", range.as_str().into()));
    }
    Fragment::map(fields)
}

/// Builds an item of the `entries` of an `olm.deprecations` document.
pub(super) fn deprecation(notice: &Deprecation) -> Fragment {
    let mut reference = vec![("schema", notice.schema.as_str().into())];
    if let Some(name) = &notice.name {
        reference.push(("name", name.as_str().into()));
    }
    Fragment::map([
        ("reference", Fragment::map(reference)),
        ("message", notice.message.as_str().into()),
    ])
}

pub(super) fn names(names: &[String]) -> Fragment {
    Fragment::List(names.iter().map(|name| name.as_str().into()).collect())
}
