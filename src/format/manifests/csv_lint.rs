//! Warns of what OLM cannot decode in a ClusterServiceVersion, or silently passes over.

use super::csv_shape;
use super::location::ValueLocation;
use crate::check::{Code, Findings, at};
use crate::format::shape::{ShapeChecker, ValuePath};
use crate::format::{EmbeddedManifests, Value, parse_json};
use crate::model::names::{self, Quoted};
use crate::model::{Bundle, Meaning};

/// Two edits are a slip of the keyboard.
const MAX_TYPO_EDITS: usize = 2;
const SKIP_RANGE: &str = "olm.skipRange";
/// These annotations of a CSV decide its bundle's edges and properties.
const ANNOTATIONS: [&str; 3] = [SKIP_RANGE, "olm.properties", "olm.substitutesFor"];
/// These look like annotations, and each belongs in another place.
const MISPLACED: [(&str, &str); 3] = [
    ("olm.skips", "`spec.skips`"),
    ("olm.replaces", "`spec.replaces`"),
    (
        "olm.maxOpenShiftVersion",
        "the list in the annotation `olm.properties`",
    ),
];

/// Checks the CSV that a bundle's document embeds, and the annotations in its `olm.csv.metadata`.
pub fn check_bundle(
    document: &Value<'_>,
    bundle: &Bundle,
    manifests: &EmbeddedManifests,
    findings: &mut Findings,
) {
    let properties = ValueLocation::root(bundle.origin).child("properties");
    let items = document.get_ignore_case("properties").items();
    let mut manifests_before = 0;
    for (index, (item, meaning)) in items.iter().zip(bundle.meanings()).enumerate() {
        let location = || properties.child(index).child("value");
        if matches!(meaning, Meaning::CsvMetadata) {
            let metadata = item.get_ignore_case("value");
            check_annotations(&location(), metadata, &bundle.name, findings);
        } else if matches!(meaning, Meaning::Manifest) {
            if manifests.csv == Some(manifests_before)
                && let Ok(csv) = parse_json(&manifests.objects[manifests_before])
            {
                check_csv(&location().child("data"), &csv, &bundle.name, findings);
            }
            manifests_before += 1;
        }
    }
}

/// Checks the CSV of this name, which is at `location`.
pub(super) fn check_csv(
    location: &ValueLocation,
    csv: &Value<'_>,
    name: &str,
    findings: &mut Findings,
) {
    let metadata = csv.get_exact("metadata");
    check_annotations(&location.child("metadata"), metadata, name, findings);

    let mut found = Findings::default();
    let mut checker = ShapeChecker {
        origin: location.origin,
        subject: format!("CSV {}", Quoted(name)),
        findings: &mut found,
    };
    let metadata_path = ValuePath::Key(&ValuePath::Root, "metadata");
    checker.check(&csv_shape::METADATA, metadata, &metadata_path);
    let spec_path = ValuePath::Key(&ValuePath::Root, "spec");
    for shape in &csv_shape::SPEC_PARTS {
        checker.check(shape, csv.get_exact("spec"), &spec_path);
    }
    for error in found.kept_errors() {
        let message = format!("{}, so OLM cannot read the CSV", error.message);
        let spot = error.spot.clone();
        findings.push(location.finding(Code::CsvWrongType, spot, message, &error.hint));
    }
}

/// Checks the keys of the `annotations` in `metadata`, which is at `location`.
fn check_annotations(
    location: &ValueLocation,
    metadata: &Value<'_>,
    name: &str,
    findings: &mut Findings,
) {
    let annotations = metadata.get_ignore_case("annotations");
    let Value::Map(map) = annotations else {
        return;
    };
    for (key, _) in map.iter() {
        if let Some(hint) = hint_for_near_miss(key, annotations) {
            let message = format!(
                "OLM ignores the annotation {} of CSV {}",
                Quoted(key),
                Quoted(name)
            );
            let spot = at!["annotations", key];
            findings.push(location.finding(Code::MisspeltAnnotation, spot, message, hint));
        }
    }
}

/// Says what was probably meant, if the key is nearly one of OLM's and that one is absent.
fn hint_for_near_miss(key: &str, annotations: &Value<'_>) -> Option<String> {
    let is_near = |known: &str| names::nearest_within(MAX_TYPO_EDITS, key, [known]).is_some();
    if let Some((_, place)) = MISPLACED.iter().find(|(known, _)| is_near(known)) {
        return Some(format!("that belongs in {place}"));
    }

    let lower_case = key.to_ascii_lowercase();
    let meant = if lower_case.starts_with("olm.skip") || lower_case == "skiprange" {
        SKIP_RANGE
    } else {
        ANNOTATIONS.into_iter().find(|known| is_near(known))?
    };
    if !matches!(annotations.get_exact(meant), Value::Null) {
        return None;
    }
    Some(match meant {
        SKIP_RANGE => format!(
            "did you mean `{meant}`? In a file-based catalog, \
             the range must also be the `skipRange` of the bundle's entries"
        ),
        _ => format!("did you mean `{meant}`?"),
    })
}
