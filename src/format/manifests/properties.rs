//! Makes the properties of a bundle from what its manifests and metadata declare.
//!
//! Their JSON has HTML escapes, as opm writes it. That matters, because opm sorts and deduplicates
//! properties by that text.

use crate::format::{Value, canonical, parse_json, property};
use crate::model::{Api, Bundle, Property, property_type};

/// Makes a property with its value written as opm writes it.
pub fn new(kind: &str, value: &Value<'_>) -> Property {
    property::from_value(kind, value, canonical::manifest(value))
}

/// Makes an `olm.gvk` or an `olm.gvk.required`.
pub fn for_api(kind: &str, api: &Api) -> Property {
    let value = Value::map([
        ("group", api.group.as_str().into()),
        ("kind", api.kind.as_str().into()),
        ("version", api.version.as_str().into()),
    ]);
    new(kind, &value)
}

/// Makes the `olm.package` that gives a bundle its package and version.
pub(super) fn for_package(bundle: &Bundle) -> Property {
    let mut fields = vec![
        ("packageName", bundle.package.as_str().into()),
        ("version", bundle.version.as_str().into()),
    ];
    if let Some(release) = &bundle.release {
        fields.push(("release", release.as_str().into()));
    }
    new(property_type::PACKAGE, &Value::map(fields))
}

/// Converts a dependency, as `dependencies.yaml` and `index.db` have them, to the property that
/// says the same.
pub fn from_dependency(dependency: &Property) -> Property {
    let value = parsed_value(dependency);
    match dependency.kind.as_str() {
        property_type::GVK => new(property_type::GVK_REQUIRED, &value),
        property_type::LABEL => new(property_type::LABEL_REQUIRED, &value),
        property_type::PACKAGE => {
            let field = |key| value.find_ignore_case(key).cloned().unwrap_or("".into());
            let required = Value::map([
                ("packageName", field("packageName")),
                ("versionRange", field("version")),
            ]);
            new(property_type::PACKAGE_REQUIRED, &required)
        }
        _ => dependency.clone(),
    }
}

/// Reads a list of `{type, value}`, or returns `None` if the value is anything else.
pub(super) fn read_list(list: &Value<'_>) -> Option<Vec<Property>> {
    if !matches!(list, Value::List(_) | Value::Null) {
        return None;
    }
    let mut properties = Vec::new();
    for item in list.items() {
        let Value::Text(kind) = item.get_ignore_case("type") else {
            return None;
        };
        properties.push(new(kind, item.get_ignore_case("value")));
    }
    Some(properties)
}

/// Returns the key that says what a property is about, for the types that mean nothing without it.
pub(super) fn subject_key(property: &Property) -> Option<&'static str> {
    match property.kind.as_str() {
        property_type::PACKAGE | property_type::PACKAGE_REQUIRED => Some("packageName"),
        property_type::GVK | property_type::GVK_REQUIRED => Some("kind"),
        property_type::LABEL | property_type::LABEL_REQUIRED => Some("label"),
        _ => None,
    }
}

/// Returns a property's [`subject_key`] if its value lacks that.
pub(super) fn missing_subject(property: &Property) -> Option<&'static str> {
    let value = parsed_value(property);
    subject_key(property).filter(|key| value.get_ignore_case(key).text().is_empty())
}

/// Reads the `group`, `version` and `kind` of a map.
pub(super) fn read_api(map: &Value<'_>) -> Api {
    Api {
        group: map.string("group"),
        version: map.string("version"),
        kind: map.string("kind"),
    }
}

pub(super) fn parsed_value(property: &Property) -> Value<'_> {
    parse_json(&property.value).unwrap_or(Value::Null)
}
