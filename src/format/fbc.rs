//! The documents of a file-based catalog: from a parsed [`Value`] to the model.

use std::sync::Arc;

use base64::Engine;

use super::manifest::{BASE64, decode_base64};
use super::piece::IGNORE_HINT;
use super::shape::{Checker, Path, Shape};
use super::{Manifests, Sniffed, Value, canonical, records};
use crate::check::{Code, Findings, at};
use crate::model::names::{self, Quoted, non_empty};
use crate::model::{
    Bundle, Channel, Deprecation, Deprecations, Entry, Icon, Meaning, Origin, Package, Property,
    RelatedImage, property_type, schema,
};

pub struct Document {
    pub origin: Origin,
    pub schema: String,
    pub package: String,
    pub name: String,
    /// The whole of it, unknown keys included, as canonical JSON.
    pub json: Vec<u8>,
    pub content: Content,
}

pub enum Content {
    Package(Package, Option<Icon>),
    Channel(Channel),
    Bundle(Bundle, Manifests),
    Deprecations(Deprecations),
    Custom,
}

/// Reports what has the wrong type and reads on, so that one run finds every fault.
pub fn decode(origin: Origin, value: &Value<'_>, findings: &mut Findings) -> Option<Document> {
    let (schema, package, name) = (
        value.string("schema"),
        value.string("package"),
        value.string("name"),
    );
    let subject = match schema.strip_prefix("olm.").unwrap_or("document") {
        "deprecations" => format!("the deprecations of {}", Quoted(&package)),
        noun @ ("package" | "channel" | "bundle") if !name.is_empty() => {
            format!("{noun} {}", Quoted(&name))
        }
        _ => "this document".to_owned(),
    };
    let mut checker = Checker {
        origin,
        subject,
        findings,
    };
    if !check_header(value, &mut checker) {
        findings.note_unread(&canonical::to_string(value));
        return None;
    }
    let content = match schema.as_str() {
        schema::PACKAGE => self::package(value, &mut checker),
        schema::CHANNEL => channel(value, &mut checker),
        schema::BUNDLE => bundle(value, &mut checker),
        schema::DEPRECATIONS => deprecations(value, &mut checker),
        _ => Content::Custom,
    };
    Some(Document {
        origin,
        schema,
        package,
        name,
        json: canonical::to_bytes(value, origin.length as usize),
        content,
    })
}

/// The package that a document declares or belongs to.
pub fn owner<'a>(document: &'a Value<'_>) -> &'a str {
    document
        .get_ignore_case(
            if document.get_ignore_case("schema").text() == schema::PACKAGE {
                "name"
            } else {
                "package"
            },
        )
        .text()
}

/// Checks what every schema shares. Gives false if this is no catalog document at all.
fn check_header(value: &Value<'_>, checker: &mut Checker<'_>) -> bool {
    let Value::Map(map) = value else {
        let hint = match value {
            Value::List(_) => "write the documents one after another, with no list around them",
            _ => IGNORE_HINT,
        };
        let message = format!("expected a catalog document, but found {}", value.noun());
        checker
            .findings
            .add(Code::NotAnObject, checker.origin, at![], message, hint);
        return false;
    };
    let mut spellings = std::collections::HashMap::new();
    for (key, field) in map.iter() {
        let (folded, path) = (key.to_ascii_lowercase(), Path::Key(&Path::Root, key));
        if matches!(folded.as_str(), "schema" | "package" | "name")
            && !matches!(field, Value::Text(_))
        {
            checker.wrong_type(&Shape::Text, field, &path);
        }
        if let Some(other) = spellings.insert(folded, key) {
            let cause = format!("differs from {} only in letter case", Quoted(other));
            checker.report(Code::AmbiguousKey, &path, &cause, "keep one of them");
        }
    }
    if value
        .find_ignore_case("schema")
        .is_none_or(|schema| matches!(schema, Value::Text(text) if text.is_empty()))
    {
        let hint = match names::nearest_within(
            2,
            "schema",
            map.iter()
                .map(|(key, _)| key)
                .filter(|key| *key != "schema"),
        ) {
            Some(slip) => format!("is {} meant to be `schema`?", Quoted(slip)),
            None if Sniffed::of(value) != Sniffed::Unknown => format!(
                "it is a Kubernetes or package manifest, and a folder holds one kind of source: \
                     give each kind as a SOURCE of its own; {IGNORE_HINT}"
            ),
            None => format!("give it one, such as `olm.bundle`; {IGNORE_HINT}"),
        };
        checker.findings.add(
            Code::MissingSchema,
            checker.origin,
            at![],
            "the document has no `schema`",
            hint,
        );
    }
    !value.get_ignore_case("schema").text().is_empty()
}

fn package(value: &Value<'_>, checker: &mut Checker<'_>) -> Content {
    checker.check(&records::PACKAGE, value, &Path::Root);
    let icon = Some(value.get_ignore_case("icon"))
        .filter(|icon| matches!(icon, Value::Map(_)))
        .map(|icon| {
            let data = base64(
                icon.get_ignore_case("base64data"),
                &Path::Key(&Path::Key(&Path::Root, "icon"), "base64data"),
                checker,
            );
            Icon {
                base64: BASE64.encode(data),
                media_type: icon.string("mediatype"),
            }
        });
    let package = Package {
        origin: checker.origin,
        name: value.string("name"),
        default_channel: non_empty(value.string("defaultChannel")),
        description: value.string("description"),
        has_icon: icon.as_ref().is_some_and(|icon| !icon.base64.is_empty()),
    };
    Content::Package(package, icon)
}

fn channel(value: &Value<'_>, checker: &mut Checker<'_>) -> Content {
    checker.check(&records::CHANNEL, value, &Path::Root);
    let entry = |entry: &Value<'_>| Entry {
        name: entry.string("name"),
        replaces: non_empty(entry.string("replaces")),
        skips: match entry.get_ignore_case("skips") {
            Value::Text(lone) => vec![lone.to_string()],
            skips => skips
                .items()
                .iter()
                .map(|skip| skip.text().to_owned())
                .collect(),
        },
        skip_range: non_empty(entry.string("skipRange")),
    };
    let entries = value
        .get_ignore_case("entries")
        .items()
        .iter()
        .map(entry)
        .collect();
    Content::Channel(Channel {
        origin: checker.origin,
        package: value.string("package"),
        name: value.string("name"),
        entries,
        declared_head: None,
    })
}

fn deprecations(value: &Value<'_>, checker: &mut Checker<'_>) -> Content {
    checker.check(&records::DEPRECATIONS, value, &Path::Root);
    let entry = |entry: &Value<'_>| Deprecation {
        schema: entry.get_ignore_case("reference").string("schema"),
        name: non_empty(entry.get_ignore_case("reference").string("name")),
        message: entry.string("message"),
    };
    let entries = value
        .get_ignore_case("entries")
        .items()
        .iter()
        .map(entry)
        .collect();
    Content::Deprecations(Deprecations {
        origin: checker.origin,
        entries,
    })
}

fn bundle(value: &Value<'_>, checker: &mut Checker<'_>) -> Content {
    checker.check(&records::BUNDLE, value, &Path::Root);
    let mut manifests = Manifests::default();
    let list = Path::Key(&Path::Root, "properties");
    let properties = value
        .get_ignore_case("properties")
        .items()
        .iter()
        .enumerate();
    let properties = properties
        .map(|(index, item)| property(item, &Path::Index(&list, index), &mut manifests, checker));
    let related = |item: &Value<'_>| RelatedImage {
        name: item.string("name"),
        image: item.string("image"),
    };
    let properties: Vec<Arc<Property>> = properties.map(Arc::new).collect();
    let has_csv_metadata = properties
        .iter()
        .any(|property| matches!(property.meaning, Meaning::CsvMetadata));
    let identity = properties
        .iter()
        .find_map(|property| match &property.meaning {
            Meaning::Package {
                version, release, ..
            } => Some((version.clone(), release.clone())),
            _ => None,
        });
    let (version, release) = identity.unwrap_or_default();
    let bundle = Bundle {
        origin: checker.origin,
        package: value.string("package"),
        name: value.string("name"),
        version,
        release,
        image: non_empty(value.string("image")),
        has_csv: manifests.csv.is_some() || has_csv_metadata,
        properties,
        related_images: value
            .get_ignore_case("relatedImages")
            .items()
            .iter()
            .map(related)
            .collect(),
    };
    Content::Bundle(bundle, manifests)
}

fn property(
    item: &Value<'_>,
    path: &Path<'_>,
    manifests: &mut Manifests,
    checker: &mut Checker<'_>,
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
    let path = Path::Key(path, "value");
    checker.check(records::property(&kind), value, &path);
    // Manifests and display data are large, and are kept apart from the properties.
    let json = match kind.as_str() {
        property_type::OBJECT | property_type::CSV_METADATA => String::new(),
        _ => canonical::to_string(value),
    };
    let property = super::property::from_value(&kind, value, json);
    if matches!(property.meaning, Meaning::Manifest) {
        let path = Path::Key(&path, "data");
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
        if let Err(remark) = manifests.push(base64(value.get_ignore_case("data"), &path, checker)) {
            let code = if remark.code == Code::Limit {
                Code::Limit
            } else {
                Code::InvalidManifest
            };
            let cause = format!("holds a manifest that cannot be read: {}", remark.message);
            checker.report(
                code,
                &path,
                &cause,
                "decode it with `base64 -d`, correct it, and encode it again",
            );
        }
    }
    property
}

fn base64(value: &Value<'_>, path: &Path<'_>, checker: &mut Checker<'_>) -> Vec<u8> {
    decode_base64(value.text()).unwrap_or_else(|error| {
        let hint =
            "use the standard alphabet, with `=` padding and no spaces, as `base64 -w0` writes it";
        checker.report(
            Code::InvalidBase64,
            path,
            &format!("is not base64: {}", error.to_string().trim_end_matches('.')),
            hint,
        );
        Vec::new()
    })
}
