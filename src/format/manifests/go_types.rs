//! Reduces a ConfigMap's objects to what is left of them once they have been through Kubernetes'
//! Go types, as they are in opm.
//!
//! OLM installs exactly these objects, and the API server refuses some of the fields that the
//! types drop.

use crate::format::Value;

/// The JSON fields of a Go struct.
struct GoStruct {
    /// The values of these keys, which are separated by spaces, pass unchanged.
    plain: &'static str,
    nested: &'static [(&'static str, Nested)],
}

/// The type of a field that holds other structs.
enum Nested {
    /// The field holds one struct, or a list of them.
    Of(&'static GoStruct),
    /// The field holds a map of structs, under any keys.
    MapOf(&'static GoStruct),
}
use Nested::{MapOf, Of};

static METADATA: GoStruct = GoStruct {
    plain: "name generateName namespace selfLink uid resourceVersion generation \
            creationTimestamp deletionTimestamp deletionGracePeriodSeconds labels annotations \
            ownerReferences finalizers managedFields",
    nested: &[],
};
static CSV: GoStruct = GoStruct {
    plain: "apiVersion kind spec",
    nested: &[("metadata", Of(&METADATA))],
};

/// opm uses the v1beta1 type, whatever the object's `apiVersion`.
static CRD: GoStruct = GoStruct {
    plain: "apiVersion kind status",
    nested: &[("metadata", Of(&METADATA)), ("spec", Of(&CRD_SPEC))],
};
static CRD_SPEC: GoStruct = GoStruct {
    plain: "group version scope selectableFields preserveUnknownFields",
    nested: &[
        ("names", Of(&NAMES)),
        ("validation", Of(&VALIDATION)),
        ("subresources", Of(&SUBRESOURCES)),
        ("versions", Of(&VERSION)),
        ("additionalPrinterColumns", Of(&COLUMN)),
        ("conversion", Of(&CONVERSION)),
    ],
};
static NAMES: GoStruct = GoStruct {
    plain: "plural singular shortNames kind listKind categories",
    nested: &[],
};
static CONVERSION: GoStruct = GoStruct {
    plain: "strategy webhookClientConfig conversionReviewVersions",
    nested: &[],
};
static VERSION: GoStruct = GoStruct {
    plain: "name served storage deprecated deprecationWarning selectableFields",
    nested: &[
        ("schema", Of(&VALIDATION)),
        ("subresources", Of(&SUBRESOURCES)),
        ("additionalPrinterColumns", Of(&COLUMN)),
    ],
};
static COLUMN: GoStruct = GoStruct {
    plain: "name type format description priority JSONPath",
    nested: &[],
};
static SUBRESOURCES: GoStruct = GoStruct {
    plain: "scale",
    nested: &[("status", Of(&EMPTY))],
};
static EMPTY: GoStruct = GoStruct {
    plain: "",
    nested: &[],
};
static VALIDATION: GoStruct = GoStruct {
    plain: "",
    nested: &[("openAPIV3Schema", Of(&SCHEMA))],
};
static SCHEMA: GoStruct = GoStruct {
    plain: "id $schema $ref description type format title default maximum exclusiveMaximum \
            minimum exclusiveMinimum maxLength minLength pattern maxItems minItems uniqueItems \
            multipleOf enum maxProperties minProperties required externalDocs example nullable \
            x-kubernetes-preserve-unknown-fields x-kubernetes-embedded-resource \
            x-kubernetes-int-or-string x-kubernetes-list-map-keys x-kubernetes-list-type \
            x-kubernetes-map-type x-kubernetes-validations",
    nested: &[
        ("items", Of(&SCHEMA)),
        ("allOf", Of(&SCHEMA)),
        ("oneOf", Of(&SCHEMA)),
        ("anyOf", Of(&SCHEMA)),
        ("not", Of(&SCHEMA)),
        ("additionalProperties", Of(&SCHEMA)),
        ("additionalItems", Of(&SCHEMA)),
        ("properties", MapOf(&SCHEMA)),
        ("patternProperties", MapOf(&SCHEMA)),
        ("dependencies", MapOf(&SCHEMA)),
        ("definitions", MapOf(&SCHEMA)),
    ],
};

/// Returns a CSV as Go would encode it after decoding it.
pub fn round_trip_csv<'a>(csv: &'a Value<'a>) -> Value<'a> {
    CSV.round_trip(csv)
}

/// Returns a CRD as Go would encode it after decoding it, with `spec.versions` and `status` filled
/// in.
pub fn round_trip_crd<'a>(crd: &'a Value<'a>) -> Value<'a> {
    let written_spec = crd.get_ignore_case("spec");
    let version = written_spec.get_ignore_case("version");
    let mut spec = CRD_SPEC.round_trip(written_spec);
    if matches!(spec.get_exact("versions"), Value::Null) && !version.text().is_empty() {
        let only_version = Value::map([
            ("name", version.clone()),
            ("served", Value::Bool(true, "")),
            ("storage", Value::Bool(true, "")),
        ]);
        spec = spec.with("versions", Value::list([only_version]));
    }
    let crd = CRD.round_trip(crd).with("spec", spec);
    if !matches!(crd.get_exact("status"), Value::Null) {
        return crd;
    }
    let empty_status = Value::map([
        (
            "acceptedNames",
            Value::map([("kind", "".into()), ("plural", "".into())]),
        ),
        ("conditions", Value::Null),
        ("storedVersions", Value::Null),
    ]);
    crd.with("status", empty_status)
}

impl GoStruct {
    /// Drops nulls and unknown keys, and spells the other keys as the struct does.
    fn round_trip<'a>(&self, value: &'a Value<'a>) -> Value<'a> {
        match value {
            Value::Map(map) => {
                Value::map(map.iter().filter_map(|(key, value)| self.field(key, value)))
            }
            Value::List(items) => Value::list(items.iter().map(|item| self.round_trip(item))),
            Value::Null | Value::Bool(..) | Value::Number(..) | Value::Text(_) => value.clone(),
        }
    }

    fn field<'a>(&self, key: &str, value: &'a Value<'a>) -> Option<(&'a str, Value<'a>)> {
        if matches!(value, Value::Null) {
            return None;
        }
        let is_key = |name: &str| name.eq_ignore_ascii_case(key);
        if let Some((name, nested)) = self.nested.iter().find(|(name, _)| is_key(name)) {
            return Some((name, nested.round_trip(value)));
        }
        let name = self.plain.split_whitespace().find(|name| is_key(name))?;
        Some((name, value.clone()))
    }
}

impl Nested {
    fn round_trip<'a>(&self, value: &'a Value<'a>) -> Value<'a> {
        match (self, value) {
            (MapOf(item_type), Value::Map(map)) => Value::map(
                map.iter()
                    .map(|(key, item)| (key, item_type.round_trip(item))),
            ),
            (Of(item_type) | MapOf(item_type), _) => item_type.round_trip(value),
        }
    }
}
