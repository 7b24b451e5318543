//! The shapes of a catalog's documents and properties, with fields in the order that opm writes
//! them.

use super::shape::Shape::{self, Any, Bool, Integer, List, Record, Text, TextMap};
use super::shape::{Field, always, optional};
use crate::model::property_type;

/// `schema`, `package` and `name` are checked for every schema alike, and so are `Any` here.
pub const PACKAGE: Shape = Record(&[
    always("schema", Any),
    always("name", Any),
    always("defaultChannel", Text),
    optional(
        "icon",
        Record(&[always("base64data", Text), always("mediatype", Text)]),
    ),
    optional("description", Text),
    optional("properties", PROPERTIES),
]);

pub const CHANNEL: Shape = Record(&[
    always("schema", Any),
    always("name", Any),
    always("package", Any),
    always("entries", List(&ENTRY)),
    optional("properties", PROPERTIES),
]);

const ENTRY: Shape = Record(&[
    always("name", Text),
    optional("replaces", Text),
    optional("skips", List(&Text)),
    optional("skipRange", Text),
]);

pub const BUNDLE: Shape = Record(&[
    always("schema", Any),
    optional("name", Any),
    optional("package", Any),
    always("image", Text),
    optional("properties", PROPERTIES),
    optional("relatedImages", RELATED_IMAGES),
]);

pub const DEPRECATIONS: Shape = Record(&[
    always("schema", Any),
    always("package", Any),
    always("entries", List(&DEPRECATION)),
]);

const DEPRECATION: Shape = Record(&[
    always(
        "reference",
        Record(&[always("schema", Text), optional("name", Text)]),
    ),
    always("message", Text),
]);

const PROPERTIES: Shape = List(&Record(&[always("type", Text), always("value", Any)]));
pub const RELATED_IMAGES: Shape = List(&Record(&[always("name", Text), always("image", Text)]));

/// Returns the shape of the value of a bundle's property.
pub fn property(kind: &str) -> &'static Shape {
    match kind {
        property_type::PACKAGE => const { &Record(&PACKAGE_FIELDS) },
        property_type::PACKAGE_REQUIRED => const { &Record(&REQUIRED_PACKAGE_FIELDS) },
        property_type::GVK | property_type::GVK_REQUIRED => &API,
        property_type::OBJECT => const { &Record(&OBJECT_FIELDS) },
        property_type::CSV_METADATA => const { &Record(CSV_METADATA) },
        property_type::CHANNEL => const { &Record(&CHANNEL_FIELDS) },
        _ => &Any,
    }
}

const PACKAGE_FIELDS: [Field; 3] = [
    always("packageName", Text),
    always("version", Text),
    optional("release", Text),
];
const REQUIRED_PACKAGE_FIELDS: [Field; 2] =
    [always("packageName", Text), always("versionRange", Text)];
const OBJECT_FIELDS: [Field; 1] = [always("data", Text)];
const CHANNEL_FIELDS: [Field; 2] = [always("channelName", Text), always("priority", Integer(64))];
const API: Shape = Record(&[
    always("group", Text),
    always("version", Text),
    always("kind", Text),
]);

pub const CSV_METADATA: &[Field] = &[
    optional("annotations", TextMap),
    always(
        "apiServiceDefinitions",
        Record(&[
            optional("owned", API_SERVICES),
            optional("required", API_SERVICES),
        ]),
    ),
    always("crdDescriptions", CRD_DESCRIPTIONS),
    optional("description", Text),
    optional("displayName", Text),
    optional(
        "installModes",
        List(&Record(&[always("type", Text), always("supported", Bool)])),
    ),
    optional("keywords", List(&Text)),
    optional("labels", TextMap),
    optional("links", List(&LINK)),
    optional(
        "maintainers",
        List(&Record(&[optional("name", Text), optional("email", Text)])),
    ),
    optional("maturity", Text),
    optional("minKubeVersion", Text),
    optional("nativeAPIs", List(&API)),
    always("provider", LINK),
];

/// Returns the section and the key of a ClusterServiceVersion that a field of `olm.csv.metadata`
/// is taken from.
pub fn place_in_csv(field: &'static str) -> [&'static str; 2] {
    match field {
        "annotations" | "labels" => ["metadata", field],
        "apiServiceDefinitions" => ["spec", "apiservicedefinitions"],
        "crdDescriptions" => ["spec", "customresourcedefinitions"],
        _ => ["spec", field],
    }
}

const LINK: Shape = Record(&[optional("name", Text), optional("url", Text)]);

pub const CRD_DESCRIPTIONS: Shape = Record(&[optional("owned", CRDS), optional("required", CRDS)]);

const CRDS: Shape = List(&Record(&[
    always("name", Text),
    always("version", Text),
    always("kind", Text),
    optional("displayName", Text),
    optional("description", Text),
    optional("resources", RESOURCES),
    optional("statusDescriptors", DESCRIPTORS),
    optional("specDescriptors", DESCRIPTORS),
    optional("actionDescriptors", DESCRIPTORS),
]));

const API_SERVICES: Shape = List(&Record(&[
    always("name", Text),
    always("group", Text),
    always("version", Text),
    always("kind", Text),
    optional("deploymentName", Text),
    optional("containerPort", Integer(32)),
    optional("displayName", Text),
    optional("description", Text),
    optional("resources", RESOURCES),
    optional("statusDescriptors", DESCRIPTORS),
    optional("specDescriptors", DESCRIPTORS),
    optional("actionDescriptors", DESCRIPTORS),
]));

const RESOURCES: Shape = List(&Record(&[
    always("name", Text),
    always("kind", Text),
    always("version", Text),
]));

const DESCRIPTORS: Shape = List(&Record(&[
    always("path", Text),
    optional("displayName", Text),
    optional("description", Text),
    optional("x-descriptors", List(&Text)),
    optional("value", Any),
]));
