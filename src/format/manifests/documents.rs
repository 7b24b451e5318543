//! Writes packages, channels and bundles as the documents of a file-based catalog.

use base64::Engine;

use super::csv::PackageDisplay;
use super::object::Manifest;
use super::properties::parsed_value;
use crate::format::Value;
use crate::format::text::BASE64;
use crate::model::{Bundle, Channel, Entry, RelatedImage, property_type, schema};

/// Makes an `olm.package` document.
pub fn package<'a>(
    name: &'a str,
    default_channel: &'a str,
    display: &'a PackageDisplay,
) -> Value<'a> {
    let mut fields = vec![
        ("schema", schema::PACKAGE.into()),
        ("name", name.into()),
        ("defaultChannel", default_channel.into()),
    ];
    if let Some(icon) = &display.icon {
        let icon = Value::map([
            ("base64data", icon.base64.as_str().into()),
            ("mediatype", icon.media_type.as_str().into()),
        ]);
        fields.push(("icon", icon));
    }
    if !display.description.is_empty() {
        fields.push(("description", display.description.as_str().into()));
    }
    Value::map(fields)
}

/// Makes an `olm.channel` document.
pub fn channel(channel: &Channel) -> Value<'_> {
    Value::map([
        ("schema", schema::CHANNEL.into()),
        ("name", channel.name.as_str().into()),
        ("package", channel.package.as_str().into()),
        ("entries", Value::list(channel.entries.iter().map(entry))),
    ])
}

fn entry(entry: &Entry) -> Value<'_> {
    let mut fields = vec![("name", entry.name.as_str().into())];
    if let Some(replaces) = &entry.replaces {
        fields.push(("replaces", replaces.as_str().into()));
    }
    if !entry.skips.is_empty() {
        let skips = entry.skips.iter().map(|skip| skip.as_str().into());
        fields.push(("skips", Value::list(skips)));
    }
    if let Some(range) = &entry.skip_range {
        fields.push(("skipRange", range.as_str().into()));
    }
    Value::map(fields)
}

/// Makes an `olm.bundle` document, with the manifests after its other properties.
pub fn bundle<'a>(bundle: &'a Bundle, manifests: &[Manifest]) -> Value<'a> {
    let mut properties = Vec::new();
    for own in &bundle.properties {
        properties.push(property(&own.kind, parsed_value(own)));
    }
    let mut encoded: Vec<String> = manifests
        .iter()
        .map(|manifest| BASE64.encode(&manifest.json))
        .collect();
    encoded.sort();
    for data in encoded {
        let value = Value::map([("data", Value::Text(data.into()))]);
        properties.push(property(property_type::OBJECT, value));
    }

    let mut fields = vec![
        ("schema", schema::BUNDLE.into()),
        ("name", bundle.name.as_str().into()),
        ("package", bundle.package.as_str().into()),
        ("image", bundle.image.as_deref().unwrap_or_default().into()),
        ("properties", Value::List(properties)),
    ];
    if !bundle.related_images.is_empty() {
        let images = bundle.related_images.iter().map(related_image);
        fields.push(("relatedImages", Value::list(images)));
    }
    Value::map(fields)
}

fn property<'a>(kind: &'a str, value: Value<'a>) -> Value<'a> {
    Value::map([("type", kind.into()), ("value", value)])
}

fn related_image(related: &RelatedImage) -> Value<'_> {
    Value::map([
        ("name", related.name.as_str().into()),
        ("image", related.image.as_str().into()),
    ])
}
