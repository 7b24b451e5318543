//! A package manifest: a package's channels, each known only by its head.

use super::{Site, coerced};
use crate::check::{Code, Findings, at};
use crate::format::shape::Shape::{self, List, Record, Text};
use crate::format::shape::always;
use crate::format::{Sniffed, Value};
use crate::model::names::Quoted;

const SHAPE: Shape = Record(&[always("channels", List(&Record(&[])))]);
const UNCOERCED: Shape = Record(&[
    always("packageName", Text),
    always("defaultChannel", Text),
    always(
        "channels",
        List(&Record(&[always("name", Text), always("currentCSV", Text)])),
    ),
]);

#[derive(Debug)]
pub struct PackageManifest {
    pub site: Site,
    pub name: String,
    pub default_channel: String,
    /// Each channel's name and `currentCSV`.
    pub channels: Vec<(String, String)>,
}

impl PackageManifest {
    /// In a ConfigMap, a bare number is an error.
    pub fn read_uncoerced(site: Site, value: &Value<'_>, findings: &mut Findings) -> Option<Self> {
        let subject = format!(
            "package {}",
            Quoted(value.get_ignore_case("packageName").text())
        );
        site.check(&UNCOERCED, value, subject, findings)
            .then(|| Self::read(site, value, findings))?
    }

    /// Gives `None` for what has no `packageName`, or is misshapen.
    pub fn read(site: Site, value: &Value<'_>, findings: &mut Findings) -> Option<Self> {
        let name = coerced(
            value.get_ignore_case("packageName"),
            &site.below("packageName"),
            findings,
        );
        if name.is_empty() && Sniffed::of(value) == Sniffed::PackageManifest {
            let message = "this package manifest has an empty `packageName`";
            findings.push(site.finding(
                Code::InvalidChannels,
                at!["packageName"],
                message,
                "name the package",
            ));
        }
        if name.is_empty()
            || !site.check(
                &SHAPE,
                value,
                format!("package {}", Quoted(&name)),
                findings,
            )
        {
            return None;
        }
        let default_channel = coerced(
            value.get_ignore_case("defaultChannel"),
            &site.below("defaultChannel"),
            findings,
        );
        let channel = |(index, channel): (usize, &Value<'_>)| {
            let mut text = |key| {
                coerced(
                    channel.get_ignore_case(key),
                    &site.below("channels").below(index).below(key),
                    findings,
                )
            };
            (text("name"), text("currentCSV"))
        };
        let channels = value
            .get_ignore_case("channels")
            .items()
            .iter()
            .enumerate()
            .map(channel)
            .collect();
        Some(Self {
            site,
            name,
            default_channel,
            channels,
        })
    }
}
