//! Parses the files in a bundle's `metadata/`, and the `ci.yaml` beside the bundle.

use std::collections::HashSet;

use super::coerce::coerced_string;
use super::location::ValueLocation;
use super::properties;
use crate::check::{Code, Findings, at};
use crate::format::Value;
use crate::model::names::{Quoted, non_empty};
use crate::model::{Mode, Property, property_type};

const DEPENDENCIES: &str = "dependencies";

/// What the files in a bundle's `metadata/` say together.
#[derive(Clone, Debug, Default)]
pub struct Metadata {
    pub annotations: Option<Annotations>,
    pub dependencies: Vec<Property>,
    pub properties: Vec<Property>,
}

/// The package and the channels that a bundle says it belongs to.
#[derive(Clone, Debug)]
pub struct Annotations {
    pub location: ValueLocation,
    pub package: String,
    pub channels: Vec<String>,
    pub default_channel: Option<String>,
    /// The releases of OpenShift whose catalogs it belongs in, as written.
    pub openshift_versions: Option<String>,
}

impl Metadata {
    /// Takes in one file. Files are known by their content and not their names, and the first to
    /// have annotations, dependencies or properties is the one that counts for those.
    pub fn add(&mut self, location: &ValueLocation, file: &Value<'_>, findings: &mut Findings) {
        if self.annotations.is_none() {
            let map = file.get_ignore_case("annotations");
            self.annotations = Annotations::read(location.child("annotations"), map, findings);
        }
        fill_list(
            &mut self.dependencies,
            DEPENDENCIES,
            location,
            file,
            findings,
        );
        fill_list(&mut self.properties, "properties", location, file, findings);
    }
}

/// Fills an empty list from a key of a file, or warns that the key is ignored.
fn fill_list(
    list: &mut Vec<Property>,
    key: &str,
    location: &ValueLocation,
    file: &Value<'_>,
    findings: &mut Findings,
) {
    let mut warn = |reason: &str, hint: &str| {
        let message = format!("these {key} are ignored: {reason}");
        findings.push(location.finding(Code::IgnoredContent, at![key], message, hint));
    };
    let Some(items) = properties::read_list(file.get_ignore_case(key)) else {
        warn(
            "they are not a list of `type` and `value`",
            "start each item with `- type:`",
        );
        return;
    };
    if list.is_empty() {
        check_items(&items, key, location, findings);
        *list = items;
    } else if !items.is_empty() {
        warn("an earlier file has some too", "put them all in one file");
    }
}

/// Reports the items that lack a part, which would otherwise be written with an empty one.
fn check_items(items: &[Property], key: &str, location: &ValueLocation, findings: &mut Findings) {
    for (index, item) in items.iter().enumerate() {
        let property = match key {
            DEPENDENCIES => properties::from_dependency(item),
            _ => item.clone(),
        };
        let kind = Quoted(&item.kind);
        if matches!(properties::parsed_value(item), Value::Null) {
            let message = format!("this {kind} has no `value`");
            let hint = "put its fields under `value:`, and not beside `type`";
            let code = match properties::subject_key(&property) {
                Some(_) => Code::InvalidBundle,
                None => Code::IgnoredContent,
            };
            findings.push(location.finding(code, at![key, index], message, hint));
        } else if let Some(missing) = properties::missing_subject(&property) {
            let message = format!("the `value` of this {kind} has no `{missing}`");
            let hint = "add it, or check its spelling";
            let spot = at![key, index, "value"];
            findings.push(location.finding(Code::InvalidBundle, spot, message, hint));
        } else if key == DEPENDENCIES && lacks_version(item) {
            let message = format!("this {kind} has no `version`, so OLM can never satisfy it");
            let hint = "add it, or check its spelling";
            let spot = at![key, index, "value"];
            findings.push(location.finding(Code::IgnoredContent, spot, message, hint));
        }
    }
}

fn lacks_version(dependency: &Property) -> bool {
    let value = properties::parsed_value(dependency);
    [property_type::PACKAGE, property_type::GVK].contains(&dependency.kind.as_str())
        && value.get_ignore_case("version").text().is_empty()
}

impl Annotations {
    pub const PACKAGE: &str = "operators.operatorframework.io.bundle.package.v1";
    pub const CHANNELS: &str = "operators.operatorframework.io.bundle.channels.v1";
    pub const DEFAULT_CHANNEL: &str = "operators.operatorframework.io.bundle.channel.default.v1";
    const OPENSHIFT_VERSIONS: &str = "com.redhat.openshift.versions";

    /// Reads a map of annotations, or returns `None` if it names no package.
    fn read(location: ValueLocation, map: &Value<'_>, findings: &mut Findings) -> Option<Self> {
        let package = coerced_string(map, Self::PACKAGE, &location, findings);
        let channel_list = coerced_string(map, Self::CHANNELS, &location, findings);
        let default_channel = coerced_string(map, Self::DEFAULT_CHANNEL, &location, findings);

        let mut channels = Vec::new();
        let mut seen = HashSet::new();
        for name in channel_list.split(',').filter(|name| !name.is_empty()) {
            if name.trim() != name {
                let message = format!(
                    "the space in {} is part of the channel's name, as it is in opm",
                    Quoted(name)
                );
                let hint = "write no space after a comma";
                findings.push(location.finding(
                    Code::OpmMisreads,
                    at![Self::CHANNELS],
                    message,
                    hint,
                ));
            }
            if seen.insert(name) {
                channels.push(name.to_owned());
            }
        }
        Some(Self {
            location,
            package: non_empty(package)?,
            channels,
            default_channel: non_empty(default_channel),
            openshift_versions: non_empty(map.string(Self::OPENSHIFT_VERSIONS)),
        })
    }
}

/// Returns the mode that a `ci.yaml` of the community repositories asks for.
pub fn read_update_graph(
    location: &ValueLocation,
    file: &Value<'_>,
    findings: &mut Findings,
) -> Option<Mode> {
    let written = file.get_ignore_case("updateGraph").text();
    if written.is_empty() {
        return None;
    }
    let name = written.strip_suffix("-mode").unwrap_or(written);
    match name.to_ascii_lowercase().as_str() {
        "replaces" => Some(Mode::Replaces),
        "semver" => Some(Mode::Semver),
        "semver-skippatch" => Some(Mode::SemverSkippatch),
        _ => {
            findings.push(location.finding(
                Code::InvalidChannels,
                at!["updateGraph"],
                format!("{} is not a valid mode", Quoted(written)),
                "write `replaces-mode`, `semver-mode` or `semver-skippatch`, or give --mode",
            ));
            None
        }
    }
}
