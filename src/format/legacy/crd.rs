//! What is left of a ConfigMap's objects once they have been through Kubernetes' Go types, as they are in opm.
//!
//! OLM installs exactly these objects, and the API server refuses some of the fields that the types drop.

use crate::format::Value;

/// A Go struct: the keys that pass as they are, and those with a type of their own.
struct Type(&'static str, &'static [(&'static str, Nested)]);

enum Nested {
    /// One, or a list of them.
    Of(&'static Type),
    /// A map of them, under any keys.
    MapOf(&'static Type),
}
use Nested::{MapOf, Of};

static METADATA: Type = Type(
    "name generateName namespace selfLink uid resourceVersion generation creationTimestamp deletionTimestamp \
     deletionGracePeriodSeconds labels annotations ownerReferences finalizers managedFields",
    &[],
);
static CSV: Type = Type("apiVersion kind spec", &[("metadata", Of(&METADATA))]);

/// The v1beta1 type, whatever the object's `apiVersion`.
static CRD: Type = Type(
    "apiVersion kind status",
    &[("metadata", Of(&METADATA)), ("spec", Of(&SPEC))],
);
static SPEC: Type = Type(
    "group version scope selectableFields preserveUnknownFields",
    &[
        (
            "names",
            Of(&Type(
                "plural singular shortNames kind listKind categories",
                &[],
            )),
        ),
        ("validation", Of(&VALIDATION)),
        ("subresources", Of(&SUBRESOURCES)),
        ("versions", Of(&VERSION)),
        ("additionalPrinterColumns", Of(&COLUMN)),
        (
            "conversion",
            Of(&Type(
                "strategy webhookClientConfig conversionReviewVersions",
                &[],
            )),
        ),
    ],
);
static VERSION: Type = Type(
    "name served storage deprecated deprecationWarning selectableFields",
    &[
        ("schema", Of(&VALIDATION)),
        ("subresources", Of(&SUBRESOURCES)),
        ("additionalPrinterColumns", Of(&COLUMN)),
    ],
);
static COLUMN: Type = Type("name type format description priority JSONPath", &[]);
static SUBRESOURCES: Type = Type("scale", &[("status", Of(&Type("", &[])))]);
static VALIDATION: Type = Type("", &[("openAPIV3Schema", Of(&SCHEMA))]);
static SCHEMA: Type = Type(
    "id $schema $ref description type format title default maximum exclusiveMaximum minimum exclusiveMinimum \
     maxLength minLength pattern maxItems minItems uniqueItems multipleOf enum maxProperties minProperties required \
     externalDocs example nullable x-kubernetes-preserve-unknown-fields x-kubernetes-embedded-resource \
     x-kubernetes-int-or-string x-kubernetes-list-map-keys x-kubernetes-list-type x-kubernetes-map-type \
     x-kubernetes-validations",
    &[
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
);

pub fn typed_csv<'a>(csv: &'a Value<'a>) -> Value<'a> {
    typed(csv, &CSV)
}

/// Also fills in `spec.versions` and `status`.
pub fn typed_crd<'a>(crd: &'a Value<'a>) -> Value<'a> {
    let mut spec = typed(crd.get_ignore_case("spec"), &SPEC);
    let version = crd.get_ignore_case("spec").get_ignore_case("version");
    if matches!(spec.get_exact("versions"), Value::Null) && !version.text().is_empty() {
        let yes = || Value::Bool(true, "");
        let only = Value::map([
            ("name", version.clone()),
            ("served", yes()),
            ("storage", yes()),
        ]);
        spec = spec.with("versions", Value::list([only]));
    }
    let typed = typed(crd, &CRD).with("spec", spec);
    if !matches!(typed.get_exact("status"), Value::Null) {
        return typed;
    }
    let names = Value::map([("kind", "".into()), ("plural", "".into())]);
    typed.with(
        "status",
        Value::map([
            ("acceptedNames", names),
            ("conditions", Value::Null),
            ("storedVersions", Value::Null),
        ]),
    )
}

fn typed<'a>(value: &'a Value<'a>, of: &'static Type) -> Value<'a> {
    let field = |(key, value): (&'a str, &'a Value<'a>)| {
        let Some((name, nested)) = of.1.iter().find(|(name, _)| name.eq_ignore_ascii_case(key))
        else {
            return Some((
                of.0.split_whitespace()
                    .find(|name| name.eq_ignore_ascii_case(key))?,
                value.clone(),
            ));
        };
        Some(match (nested, value) {
            (MapOf(of), Value::Map(map)) => (
                *name,
                Value::map(map.iter().map(|(key, value)| (key, typed(value, of)))),
            ),
            (Of(of) | MapOf(of), _) => (*name, typed(value, of)),
        })
    };
    match value {
        Value::Map(map) => Value::map(
            map.iter()
                .filter(|(_, value)| !matches!(value, Value::Null))
                .filter_map(field),
        ),
        Value::List(items) => Value::list(items.iter().map(|item| typed(item, of))),
        _ => value.clone(),
    }
}
