//! The documents of a file-based catalog: from a parsed [`Value`] to the model.

use std::collections::HashMap;
use std::sync::Arc;

use base64::Engine;

use super::embedded::EmbeddedManifests;
use super::raw_document::IGNORE_HINT;
use super::shape::{Shape, ShapeChecker, ValuePath};
use super::text::{BASE64, decode_base64};
use super::value::{Map, Value};
use super::{DocumentKind, canonical, property, records};
use crate::check::{Code, Findings, at};
use crate::model::names::{self, Quoted, non_empty};
use crate::model::{
    Bundle, Channel, Deprecation, Deprecations, Entry, Icon, Meaning, Origin, Package, Property,
    RelatedImage, property_type, schema,
};

/// A document of any schema.
pub struct Document {
    pub origin: Origin,
    pub schema: String,
    /// The top-level `package`, as catalogd's filters see it. An `olm.package` has none.
    pub package: String,
    pub name: String,
    /// The whole document, unknown keys included, as canonical JSON.
    pub json: Vec<u8>,
    pub content: Content,
}

/// What a document says, by its schema.
pub enum Content {
    Package(Package, Option<Icon>),
    Channel(Channel),
    Bundle(Bundle, EmbeddedManifests),
    Deprecations(Deprecations),
    Custom,
}

/// Decodes a document, or returns `None` if the value is no catalog document at all. It reports
/// what has the wrong type and reads on, so that one run finds every fault.
pub fn decode(origin: Origin, value: &Value<'_>, findings: &mut Findings) -> Option<Document> {
    let json = canonical::to_bytes(value, origin.length as usize);
    decode_with_json(origin, value, json, findings)
}

/// Does what [`decode`] does, for a document whose canonical JSON has been made already.
pub fn decode_with_json(
    origin: Origin,
    value: &Value<'_>,
    json: Vec<u8>,
    findings: &mut Findings,
) -> Option<Document> {
    let schema = value.string("schema");
    let package = value.string("package");
    let name = value.string("name");
    let subject = match schema.strip_prefix("olm.") {
        Some("deprecations") => format!("the deprecations of {}", Quoted(&package)),
        Some(noun @ ("package" | "channel" | "bundle")) if !name.is_empty() => {
            format!("{noun} {}", Quoted(&name))
        }
        _ => "this document".to_owned(),
    };
    let mut checker = ShapeChecker {
        origin,
        subject,
        findings,
    };
    check_header(value, &mut checker);
    if schema.is_empty() {
        return None;
    }
    let content = match schema.as_str() {
        schema::PACKAGE => decode_package(value, &mut checker),
        schema::CHANNEL => decode_channel(value, &mut checker),
        schema::BUNDLE => decode_bundle(value, &mut checker),
        schema::DEPRECATIONS => decode_deprecations(value, &mut checker),
        _ => Content::Custom,
    };
    Some(Document {
        origin,
        schema,
        package,
        name,
        json,
        content,
    })
}

/// Returns the package that a document declares or belongs to, which is empty if there is none.
pub fn owner<'a>(document: &'a Value<'_>) -> &'a str {
    let key = match document.get_ignore_case("schema").text() {
        schema::PACKAGE => "name",
        _ => "package",
    };
    document.get_ignore_case(key).text()
}

/// Checks what every schema shares.
fn check_header(value: &Value<'_>, checker: &mut ShapeChecker<'_>) {
    let Value::Map(map) = value else {
        let hint = match value {
            Value::List(_) => "write the documents one after another, with no list around them",
            _ => IGNORE_HINT,
        };
        let message = format!("expected a catalog document, but found {}", value.noun());
        checker
            .findings
            .add(Code::NotAnObject, checker.origin, at![], message, hint);
        return;
    };
    let mut spellings = HashMap::new();
    for (key, field) in map.iter() {
        let lower_case = key.to_ascii_lowercase();
        let path = ValuePath::Key(&ValuePath::Root, key);
        let is_shared_key = matches!(lower_case.as_str(), "schema" | "package" | "name");
        if is_shared_key && !matches!(field, Value::Text(_)) {
            checker.wrong_type(&Shape::Text, field, &path);
        }
        if let Some(other) = spellings.insert(lower_case, key) {
            let cause = format!("differs from {} only in letter case", Quoted(other));
            checker.report(Code::AmbiguousKey, &path, &cause, "keep one of them");
        }
    }
    let lacks_schema = match value.find_ignore_case("schema") {
        None => true,
        Some(Value::Text(text)) => text.is_empty(),
        // The loop has reported its type.
        Some(_) => false,
    };
    if lacks_schema {
        let message = "the document has no `schema`";
        let hint = missing_schema_hint(value, map);
        checker
            .findings
            .add(Code::MissingSchema, checker.origin, at![], message, hint);
    }
}

fn missing_schema_hint(value: &Value<'_>, map: &Map<'_>) -> String {
    let other_keys = map
        .iter()
        .map(|(key, _)| key)
        .filter(|&key| key != "schema");
    if let Some(typo) = names::nearest_within(2, "schema", other_keys) {
        return format!("is {} meant to be `schema`?", Quoted(typo));
    }
    if DocumentKind::of(value) != DocumentKind::Unknown {
        return format!(
            "it is a Kubernetes or package manifest, and a folder holds one kind of source: \
             give each kind as a SOURCE of its own; {IGNORE_HINT}"
        );
    }
    format!("give it one, such as `olm.bundle`; {IGNORE_HINT}")
}

fn decode_package(value: &Value<'_>, checker: &mut ShapeChecker<'_>) -> Content {
    checker.check(&records::PACKAGE, value, &ValuePath::Root);
    let icon = decode_icon(value.get_ignore_case("icon"), checker);
    let package = Package {
        origin: checker.origin,
        name: value.string("name"),
        default_channel: non_empty(value.string("defaultChannel")),
        description: value.string("description"),
        has_icon: icon.as_ref().is_some_and(|icon| !icon.base64.is_empty()),
    };
    Content::Package(package, icon)
}

fn decode_icon(icon: &Value<'_>, checker: &mut ShapeChecker<'_>) -> Option<Icon> {
    if !matches!(icon, Value::Map(_)) {
        return None;
    }
    let path = ValuePath::Key(&ValuePath::Key(&ValuePath::Root, "icon"), "base64data");
    let data = decode_data(icon.get_ignore_case("base64data"), &path, checker);
    Some(Icon {
        base64: BASE64.encode(data),
        media_type: icon.string("mediatype"),
    })
}

fn decode_channel(value: &Value<'_>, checker: &mut ShapeChecker<'_>) -> Content {
    checker.check(&records::CHANNEL, value, &ValuePath::Root);
    let entries = value.get_ignore_case("entries").items();
    Content::Channel(Channel {
        origin: checker.origin,
        package: value.string("package"),
        name: value.string("name"),
        entries: entries.iter().map(decode_entry).collect(),
        declared_head: None,
    })
}

fn decode_entry(entry: &Value<'_>) -> Entry {
    let skips = match entry.get_ignore_case("skips") {
        // This has the wrong type, but reading it as meant keeps one error from causing others.
        Value::Text(only) => vec![only.to_string()],
        skips => skips
            .items()
            .iter()
            .map(|skip| skip.text().to_owned())
            .collect(),
    };
    Entry {
        name: entry.string("name"),
        replaces: non_empty(entry.string("replaces")),
        skips,
        skip_range: non_empty(entry.string("skipRange")),
    }
}

fn decode_deprecations(value: &Value<'_>, checker: &mut ShapeChecker<'_>) -> Content {
    checker.check(&records::DEPRECATIONS, value, &ValuePath::Root);
    let mut entries = Vec::new();
    for entry in value.get_ignore_case("entries").items() {
        let reference = entry.get_ignore_case("reference");
        entries.push(Deprecation {
            schema: reference.string("schema"),
            name: non_empty(reference.string("name")),
            message: entry.string("message"),
        });
    }
    Content::Deprecations(Deprecations {
        origin: checker.origin,
        entries,
    })
}

fn decode_bundle(value: &Value<'_>, checker: &mut ShapeChecker<'_>) -> Content {
    checker.check(&records::BUNDLE, value, &ValuePath::Root);
    let mut bundle = Bundle {
        origin: checker.origin,
        package: value.string("package"),
        name: value.string("name"),
        image: non_empty(value.string("image")),
        ..Bundle::default()
    };
    for related in value.get_ignore_case("relatedImages").items() {
        bundle.related_images.push(RelatedImage {
            name: related.string("name"),
            image: related.string("image"),
        });
    }

    let mut manifests = EmbeddedManifests::default();
    let list_path = ValuePath::Key(&ValuePath::Root, "properties");
    for (index, item) in value
        .get_ignore_case("properties")
        .items()
        .iter()
        .enumerate()
    {
        let path = ValuePath::Index(&list_path, index);
        let property = decode_property(item, &path, &mut manifests, checker);
        bundle.properties.push(Arc::new(property));
    }

    let declared = bundle.meanings().find_map(|meaning| match meaning {
        Meaning::Package {
            version, release, ..
        } => Some((version.clone(), release.clone())),
        _ => None,
    });
    if let Some((version, release)) = declared {
        bundle.version = version;
        bundle.release = release;
    }
    let has_csv_metadata = bundle
        .meanings()
        .any(|meaning| matches!(meaning, Meaning::CsvMetadata));
    bundle.has_csv = has_csv_metadata || manifests.csv.is_some();
    Content::Bundle(bundle, manifests)
}

/// Decodes one item of `properties`. An embedded manifest goes to `manifests`.
fn decode_property(
    item: &Value<'_>,
    path: &ValuePath<'_>,
    manifests: &mut EmbeddedManifests,
    checker: &mut ShapeChecker<'_>,
) -> Property {
    let kind = item.string("type");
    let Some(value) = item.find_ignore_case("value") else {
        let cause = format!("is a property {} with no `value`", Quoted(&kind));
        checker.report(
            Code::MissingValue,
            path,
            &cause,
            "give it a `value`, or remove it",
        );
        return Property {
            kind,
            value: "null".to_owned(),
            meaning: Meaning::Opaque,
        };
    };
    let path = ValuePath::Key(path, "value");
    checker.check(records::property(&kind), value, &path);
    if kind == property_type::OBJECT {
        decode_manifest(value, &path, manifests, checker);
    }
    // EmbeddedManifests and display data are large, and are kept apart from the properties.
    let json = match kind.as_str() {
        property_type::OBJECT | property_type::CSV_METADATA => String::new(),
        _ => canonical::to_string(value),
    };
    let mut property = property::from_value(&kind, value, json);
    if kind == property_type::PACKAGE && matches!(property.meaning, Meaning::Malformed(_)) {
        // The wrong type has been reported. The other fields may have faults of their own.
        property.meaning = Meaning::Package {
            name: value.string("packageName"),
            version: value.string("version").into(),
            release: non_empty(value.string("release")),
        };
    }
    property
}

fn decode_manifest(
    value: &Value<'_>,
    path: &ValuePath<'_>,
    manifests: &mut EmbeddedManifests,
    checker: &mut ShapeChecker<'_>,
) {
    let path = ValuePath::Key(path, "data");
    if value.find_ignore_case("data").is_none() {
        // opm would serve the manifest before it a second time, which no client can want.
        let hint = "put the manifest in `data`, in base64; the older `ref` is no longer read";
        checker.report(
            Code::OpmMisreads,
            &path,
            "is missing, so there is no manifest",
            hint,
        );
    }
    let data = decode_data(value.get_ignore_case("data"), &path, checker);
    if let Err(error) = manifests.push(data) {
        let code = if error.code == Code::Limit {
            Code::Limit
        } else {
            Code::InvalidManifest
        };
        let cause = format!("holds a manifest that cannot be read: {error}");
        let hint = "decode it with `base64 -d`, correct it, and encode it again";
        checker.report(code, &path, &cause, hint);
    }
}

/// Decodes base64. What is not valid is reported, and gives no bytes.
fn decode_data(value: &Value<'_>, path: &ValuePath<'_>, checker: &mut ShapeChecker<'_>) -> Vec<u8> {
    decode_base64(value.text()).unwrap_or_else(|error| {
        let cause = format!("is not base64: {}", error.to_string().trim_end_matches('.'));
        let hint =
            "use the standard alphabet, with `=` padding and no spaces, as `base64 -w0` writes it";
        checker.report(Code::InvalidBase64, path, &cause, hint);
        Vec::new()
    })
}
