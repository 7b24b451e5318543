//! A bundle's properties, and the legacy dependencies that become properties.

use crate::format::{Value, canonical, parse_json};
use crate::model::{Api, property_type};

/// Ordered as opm orders a bundle's properties.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Property {
    pub kind: String,
    /// JSON, with HTML escapes.
    json: String,
}

impl Property {
    pub fn new(kind: &str, value: &Value<'_>) -> Self {
        Self {
            kind: kind.to_owned(),
            json: canonical::manifest(value),
        }
    }

    pub fn api(kind: &str, api: &Api) -> Self {
        let fields = [
            ("group", &api.group),
            ("kind", &api.kind),
            ("version", &api.version),
        ];
        Self::new(
            kind,
            &Value::map(fields.map(|(key, text)| (key, text.as_str().into()))),
        )
    }

    pub(super) fn value(&self) -> Value<'_> {
        parse_json(&self.json).unwrap_or(Value::Null)
    }
}

/// A list of `{type, value}`, or `None` if it is anything else.
pub(super) fn read_list(list: &Value<'_>) -> Option<Vec<Property>> {
    let property = |item: &Value<'_>| match item.get_ignore_case("type") {
        Value::Text(kind) => Some(Property::new(kind, item.get_ignore_case("value"))),
        _ => None,
    };
    matches!(list, Value::List(_) | Value::Null)
        .then(|| list.items().iter().map(property).collect())?
}

/// The property that says what a legacy dependency says.
pub fn requirement(dependency: &Property) -> Property {
    let value = dependency.value();
    match dependency.kind.as_str() {
        property_type::GVK => Property::new(property_type::GVK_REQUIRED, &value),
        property_type::LABEL => Property::new(property_type::LABEL_REQUIRED, &value),
        property_type::PACKAGE => {
            let fields = [("packageName", "packageName"), ("versionRange", "version")];
            let fields = fields.map(|(key, from)| {
                (
                    key,
                    value.find_ignore_case(from).cloned().unwrap_or("".into()),
                )
            });
            Property::new(property_type::PACKAGE_REQUIRED, &Value::map(fields))
        }
        _ => dependency.clone(),
    }
}
