//! What the schema says of a key besides its type: what it means, and which values it takes.

use crate::model::schema;

const DNS_LABEL: &str = "^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$";
const VERSION: &str =
    r"^(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$";

/// One key of a definition.
pub struct Key {
    /// This is the definition's name, and then each key on the way. Lists add no step.
    pub path: &'static str,
    pub is_required: bool,
    pub rule: Rule,
    pub description: &'static str,
}

/// What a value must be, besides of the right type.
#[derive(Clone, Copy)]
pub enum Rule {
    Any,
    /// It is a string with at least one character.
    Name,
    Pattern(&'static str),
    OneOf(&'static [&'static str]),
    NonEmptyList,
    /// It is a list whose items also match this definition.
    ItemsOf(&'static str),
}

const fn required(path: &'static str, rule: Rule, description: &'static str) -> Key {
    Key {
        path,
        is_required: true,
        rule,
        description,
    }
}

const fn optional(path: &'static str, rule: Rule, description: &'static str) -> Key {
    Key {
        is_required: false,
        ..required(path, rule, description)
    }
}

pub fn find(path: &str) -> Option<&'static Key> {
    KEYS.iter().find(|key| key.path == path)
}

#[rustfmt::skip]
pub const KEYS: &[Key] = {
    use Rule::{Any, ItemsOf, Name, NonEmptyList, OneOf, Pattern};
    &[
        required("olm.package/name", Pattern(DNS_LABEL),
            "The name that users subscribe to: lower-case letters, digits and hyphens."),
        required("olm.package/defaultChannel", Name,
            "The channel of a Subscription that names none."),
        optional("olm.package/icon/base64data", Any, "The image, in base64."),
        optional("olm.package/icon/mediatype", Any, "The image's type, such as image/svg+xml."),

        required("olm.channel/package", Pattern(DNS_LABEL), "The channel's package."),
        required("olm.channel/name", Name, "The channel's name. Quote one that looks like a number."),
        required("olm.channel/entries", NonEmptyList,
            "The channel's bundles. Exactly one, the head, is in no `replaces` or `skips`."),
        required("olm.channel/entries/name", Name, "The name of an olm.bundle of the package."),
        optional("olm.channel/entries/replaces", Any, "The bundle that upgrades to this one."),
        optional("olm.channel/entries/skips", Any,
            "More bundles that upgrade to this one. OLM no longer upgrades to them."),
        optional("olm.channel/entries/skipRange", Any,
            "The versions that upgrade to this one, such as '>=1.0.0 <1.2.0'."),

        required("olm.bundle/package", Pattern(DNS_LABEL), "The bundle's package."),
        required("olm.bundle/name", Name, "The name of the bundle's ClusterServiceVersion."),
        optional("olm.bundle/image", Any,
            "The bundle image. Without one, the manifests must be in olm.bundle.object properties."),
        required("olm.bundle/properties", ItemsOf("bundle-property"),
            "What the bundle is, provides and requires. Exactly one has the type olm.package."),
        optional("olm.bundle/relatedImages", Any, "The images that a mirror must copy."),

        required("olm.deprecations/package", Pattern(DNS_LABEL), "The package that the notices are about."),
        required("olm.deprecations/entries/reference", Any, "What is deprecated."),
        required("olm.deprecations/entries/reference/schema",
            OneOf(&[schema::PACKAGE, schema::CHANNEL, schema::BUNDLE]), "The kind of thing that is deprecated."),
        optional("olm.deprecations/entries/reference/name", Any,
            "The channel or the bundle. A notice for the whole package has no name."),
        required("olm.deprecations/entries/message", Name, "What its users are told."),

        required("olm.package-value/packageName", Name, "The bundle's package."),
        required("olm.package-value/version", Pattern(VERSION), "A semantic version such as 1.2.3, with no `v`."),
        optional("olm.package-value/release", Any, "The build of that version, if it was rebuilt."),
        required("olm.package.required-value/packageName", Name, "The package that must be installed too."),
        required("olm.package.required-value/versionRange", Name, "The acceptable versions, such \
            as '>=1.0.0'."),
        optional("olm.bundle.object-value/data", Any, "One manifest, in base64."),

        required("olm.template.basic/entries", ItemsOf("basic-template-entry"),
            "The catalog's documents. An olm.bundle has only its image."),
        required("bundle-reference/image", Name, "A bundle image, or a bundle folder relative to the template."),
        optional("bundle-reference/name", Any, "A reminder for people. The name is read from the bundle."),

        required("olm.template.substitutes/entries", ItemsOf("document"), "The documents of a whole catalog."),
        optional("olm.template.substitutes/substitutions", Any, "The rebuilds, which are applied in order."),
        required("olm.template.substitutes/substitutions/name", Name, "The bundle image or folder of the rebuild."),
        required("olm.template.substitutes/substitutions/base", Name, "The name of the bundle whose place it takes."),

        optional("olm.semver/generateMajorChannels", Any, "Whether to make channels such as stable-v1."),
        optional("olm.semver/generateMinorChannels", Any,
            "Whether to make channels such as stable-v1.2. They are also made if no major ones are."),
        optional("olm.semver/defaultChannelTypePreference", OneOf(&["major", "minor", ""]),
            "The kind of channel that the default channel is."),
        required("olm.semver/candidate/bundles/image", Name, "A bundle image or folder."),
        required("olm.semver/fast/bundles/image", Name, "A bundle image or folder."),
        required("olm.semver/stable/bundles/image", Name, "A bundle image or folder."),
    ]
};
