//! Parses a package manifest, which names a package's channels and the head of each.

use super::coerce::coerced_string;
use super::location::ValueLocation;
use crate::check::{Code, Findings, at};
use crate::format::shape::Shape::{self, List, Record, Text};
use crate::format::shape::always;
use crate::format::{DocumentKind, Value};
use crate::model::names::Quoted;

const LENIENT_SHAPE: Shape = Record(&[always("channels", List(&Record(&[])))]);
const STRICT_SHAPE: Shape = Record(&[
    always("packageName", Text),
    always("defaultChannel", Text),
    always(
        "channels",
        List(&Record(&[always("name", Text), always("currentCSV", Text)])),
    ),
]);

/// A package as a `package.yaml`, or an item of a ConfigMap's `packages`, declares it.
#[derive(Debug)]
pub struct PackageManifest {
    pub location: ValueLocation,
    pub name: String,
    /// As in opm, an absent name is the empty one, which an unnamed channel matches.
    pub default_channel: String,
    pub channels: Vec<ChannelHead>,
}

/// A channel that is known only by the CSV at its head.
#[derive(Debug)]
pub struct ChannelHead {
    pub name: String,
    pub current_csv: String,
}

impl PackageManifest {
    /// Reads a manifest in which a bare number is an error, as it is in a ConfigMap.
    pub fn read_strictly(
        location: ValueLocation,
        value: &Value<'_>,
        findings: &mut Findings,
    ) -> Option<Self> {
        let name = value.get_ignore_case("packageName").text();
        let subject = format!("package {}", Quoted(name));
        if !location.check_shape(&STRICT_SHAPE, value, subject, findings) {
            return None;
        }
        Self::read(location, value, findings)
    }

    /// Reads a manifest, or returns `None` for a value that has no `packageName` or a wrong shape.
    pub fn read(
        location: ValueLocation,
        value: &Value<'_>,
        findings: &mut Findings,
    ) -> Option<Self> {
        let name = coerced_string(value, "packageName", &location, findings);
        if name.is_empty() {
            if DocumentKind::of(value) == DocumentKind::PackageManifest {
                findings.push(location.finding(
                    Code::InvalidChannels,
                    at!["packageName"],
                    "this package manifest has an empty `packageName`",
                    "name the package",
                ));
            }
            return None;
        }
        let subject = format!("package {}", Quoted(&name));
        if !location.check_shape(&LENIENT_SHAPE, value, subject, findings) {
            return None;
        }
        let default_channel = coerced_string(value, "defaultChannel", &location, findings);
        let mut channels = Vec::new();
        for (index, item) in value.get_ignore_case("channels").items().iter().enumerate() {
            let location = location.child("channels").child(index);
            channels.push(ChannelHead {
                name: coerced_string(item, "name", &location, findings),
                current_csv: coerced_string(item, "currentCSV", &location, findings),
            });
        }
        Some(Self {
            location,
            name,
            default_channel,
            channels,
        })
    }
}
