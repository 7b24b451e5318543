//! Works out what a bundle's property means, whether it comes from a catalog file, a snapshot or
//! the annotation of an installed CSV.
//!
//! Values are read as Go decodes them: keys in any letter case, and an empty string for what is
//! absent or null.

use super::json::parse_json;
use super::value::Value;
use crate::model::names::non_empty;
use crate::model::{
    Api, MAX_CONSTRAINT_BYTES, Meaning, Property, PropertyError, Requirement, property_type,
};

const API_KEYS: &[&str] = &["group", "version", "kind"];
const PACKAGE_KEYS: &[&str] = &["packageName", "versionRange"];
const CONSTRAINT_KEYS: &[&str] = &[
    "failureMessage",
    "gvk",
    "package",
    "all",
    "any",
    "not",
    "cel",
];

/// Makes a property from its type and the JSON text of its value.
pub fn parse(kind: &str, json: &str) -> Property {
    match parse_json(json) {
        Ok(value) => from_value(kind, &value, json.to_owned()),
        Err(error) => Property {
            kind: kind.to_owned(),
            value: json.to_owned(),
            meaning: Meaning::Malformed(PropertyError::InvalidJson {
                message: error.message,
            }),
        },
    }
}

/// Makes a property from a value that is parsed already. `json` is the text to keep for it.
pub fn from_value(kind: &str, value: &Value<'_>, json: String) -> Property {
    let meaning = meaning(kind, value, json.len()).unwrap_or_else(Meaning::Malformed);
    Property {
        kind: kind.to_owned(),
        value: json,
        meaning,
    }
}

fn meaning(kind: &str, value: &Value<'_>, json_bytes: usize) -> Result<Meaning, PropertyError> {
    Ok(match kind {
        property_type::PACKAGE => Meaning::Package {
            name: string(value, "packageName")?,
            version: string(value, "version")?.into(),
            // OLM does not read the release, so a wrong type there spoils nothing else.
            release: string(value, "release").ok().and_then(non_empty),
        },
        property_type::GVK => Meaning::Provides(api(value)?),
        property_type::LABEL => Meaning::Label(string(value, "label")?),
        property_type::GVK_REQUIRED => Meaning::Requires(Requirement::Api(api(value)?)),
        property_type::PACKAGE_REQUIRED => Meaning::Requires(package_requirement(value)?),
        property_type::LABEL_REQUIRED => {
            Meaning::Requires(Requirement::Label(string(value, "label")?))
        }
        property_type::CONSTRAINT => {
            if json_bytes > MAX_CONSTRAINT_BYTES {
                return Err(PropertyError::ConstraintTooLarge);
            }
            check_constraint_shape(value)?;
            Meaning::Constraint(constraint(value)?)
        }
        property_type::DEPRECATED => Meaning::Deprecated,
        property_type::OBJECT => Meaning::Manifest,
        property_type::CSV_METADATA => Meaning::CsvMetadata,
        _ => Meaning::Opaque,
    })
}

fn api(value: &Value<'_>) -> Result<Api, PropertyError> {
    Ok(Api {
        group: string(value, "group")?,
        version: string(value, "version")?,
        kind: string(value, "kind")?,
    })
}

fn package_requirement(value: &Value<'_>) -> Result<Requirement, PropertyError> {
    Ok(Requirement::Package {
        name: string(value, "packageName")?,
        range: string(value, "versionRange")?.into(),
    })
}

/// Reads an `olm.constraint`. If it sets several kinds, OLM takes the first in this order.
fn constraint(value: &Value<'_>) -> Result<Requirement, PropertyError> {
    let body = |kind| Some(value.get_ignore_case(kind)).filter(|body| !matches!(body, Value::Null));
    let parts = |compound: &Value<'_>| {
        let parts = compound.get_ignore_case("constraints").items();
        parts.iter().map(constraint).collect::<Result<_, _>>()
    };
    if let Some(gvk) = body("gvk") {
        Ok(Requirement::Api(api(gvk)?))
    } else if let Some(package) = body("package") {
        package_requirement(package)
    } else if let Some(all) = body("all") {
        Ok(Requirement::All(parts(all)?))
    } else if let Some(any) = body("any") {
        Ok(Requirement::Any(parts(any)?))
    } else if let Some(not) = body("not") {
        Ok(Requirement::Not(parts(not)?))
    } else if let Some(cel) = body("cel") {
        Ok(Requirement::Cel {
            rule: string(cel, "rule")?,
            failure_message: non_empty(string(value, "failureMessage")?),
        })
    } else {
        Err(PropertyError::EmptyConstraint)
    }
}

/// OLM refuses an unknown key or a wrong type anywhere in a constraint, even in a part that it
/// will not use.
fn check_constraint_shape(constraint: &Value<'_>) -> Result<(), PropertyError> {
    check_keys(constraint, CONSTRAINT_KEYS)?;
    string(constraint, "failureMessage")?;
    for (kind, keys) in [
        ("gvk", API_KEYS),
        ("package", PACKAGE_KEYS),
        ("cel", &["rule"]),
    ] {
        let body = constraint.get_ignore_case(kind);
        check_keys(body, keys)?;
        for key in keys {
            string(body, key)?;
        }
    }
    for kind in ["all", "any", "not"] {
        let compound = constraint.get_ignore_case(kind);
        check_keys(compound, &["constraints"])?;
        match compound.get_ignore_case("constraints") {
            Value::Null => {}
            Value::List(parts) => parts.iter().try_for_each(check_constraint_shape)?,
            _ => return Err(PropertyError::NotAList { key: "constraints" }),
        }
    }
    Ok(())
}

fn check_keys(value: &Value<'_>, known: &[&'static str]) -> Result<(), PropertyError> {
    let map = match value {
        Value::Null => return Ok(()),
        Value::Map(map) => map,
        _ => {
            let keys = known.to_vec();
            return Err(PropertyError::NotAnObject { keys });
        }
    };
    for (key, _) in map.iter() {
        if !known.iter().any(|known| known.eq_ignore_ascii_case(key)) {
            let key = key.to_owned();
            return Err(PropertyError::UnknownKey { key });
        }
    }
    Ok(())
}

fn string(object: &Value<'_>, key: &'static str) -> Result<String, PropertyError> {
    if !matches!(object, Value::Map(_) | Value::Null) {
        return Err(PropertyError::NotAnObject { keys: vec![key] });
    }
    match object.get_ignore_case(key) {
        Value::Null => Ok(String::new()),
        Value::Text(text) => Ok(text.to_string()),
        // Only YAML keeps a spelling. The load has reported the missing quotes, and reading on
        // keeps that one error from causing others.
        Value::Bool(_, spelling) | Value::Number(_, spelling) if !spelling.is_empty() => {
            Ok((*spelling).to_owned())
        }
        _ => Err(PropertyError::NotAString { key }),
    }
}
