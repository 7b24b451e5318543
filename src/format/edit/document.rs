//! Builds catalog documents from the model.

use crate::format::Value;
use crate::model::{Entry, Icon, schema};

/// Builds an `olm.package` document.
pub fn package<'a>(
    name: &'a str,
    default_channel: &'a str,
    description: &'a str,
    icon: Option<&'a Icon>,
) -> Value<'a> {
    let mut fields = vec![
        ("schema", schema::PACKAGE.into()),
        ("name", name.into()),
        ("defaultChannel", default_channel.into()),
        ("description", description.into()),
    ];
    if let Some(icon) = icon {
        let icon = Value::map([
            ("base64data", icon.base64.as_str().into()),
            ("mediatype", icon.media_type.as_str().into()),
        ]);
        fields.push(("icon", icon));
    }
    Value::map(fields)
}

/// Builds an `olm.channel` document that has one entry.
pub fn channel<'a>(package: &'a str, name: &'a str, only_entry: &'a Entry) -> Value<'a> {
    Value::map([
        ("schema", schema::CHANNEL.into()),
        ("package", package.into()),
        ("name", name.into()),
        ("entries", Value::list([entry(only_entry)])),
    ])
}

/// Builds an item of a channel's `entries`.
pub fn entry(entry: &Entry) -> Value<'_> {
    Value::map(entry_fields(entry))
}

/// Returns the fields that an entry has, in the order that people write them.
pub(super) fn entry_fields(entry: &Entry) -> Vec<(&'static str, Value<'_>)> {
    let mut fields = vec![("name", entry.name.as_str().into())];
    if let Some(replaces) = &entry.replaces {
        fields.push(("replaces", replaces.as_str().into()));
    }
    if !entry.skips.is_empty() {
        let skips = entry.skips.iter().map(|name| name.as_str().into());
        fields.push(("skips", Value::list(skips)));
    }
    if let Some(range) = &entry.skip_range {
        fields.push(("skipRange", range.as_str().into()));
    }
    fields
}
