//! The `metadata/` of a bundle, and the `ci.yaml` beside it.

use super::{Property, Site, coerced, property};
use crate::check::{Code, Findings, at};
use crate::format::Value;
use crate::model::Mode;
use crate::model::names::Quoted;

#[derive(Clone, Debug, Default)]
pub struct Metadata {
    pub annotations: Option<Annotations>,
    pub dependencies: Vec<Property>,
    pub properties: Vec<Property>,
}

#[derive(Clone, Debug, Default)]
pub struct Annotations {
    pub site: Site,
    pub package: String,
    pub channels: Vec<String>,
    pub default_channel: String,
}

impl Annotations {
    pub const PACKAGE: &str = "operators.operatorframework.io.bundle.package.v1";
    pub const CHANNELS: &str = "operators.operatorframework.io.bundle.channels.v1";
    pub const DEFAULT_CHANNEL: &str = "operators.operatorframework.io.bundle.channel.default.v1";
}

impl Metadata {
    /// Takes in one file. Files are known by their content, and the first to fill a role keeps it.
    pub fn add(&mut self, site: &Site, value: &Value<'_>, findings: &mut Findings) {
        if self.annotations.is_none() {
            let site = site.below("annotations");
            let mut text = |key| {
                coerced(
                    value.get_ignore_case("annotations").get_ignore_case(key),
                    &site.below(key),
                    findings,
                )
            };
            let (package, channels) = (text(Annotations::PACKAGE), text(Annotations::CHANNELS));
            let default_channel = text(Annotations::DEFAULT_CHANNEL);
            let mut channels: Vec<_> = channels
                .split(',')
                .filter(|name| !name.is_empty())
                .map(str::to_owned)
                .collect();
            for name in channels.iter().filter(|name| name.trim() != name.as_str()) {
                let message = format!(
                    "the space in {} is part of the channel's name, as it is in opm",
                    Quoted(name)
                );
                findings.push(site.finding(
                    Code::OpmMisreads,
                    at![Annotations::CHANNELS],
                    message,
                    "write no space after a comma",
                ));
            }
            let mut seen = std::collections::HashSet::new();
            channels.retain(|name| seen.insert(name.clone()));
            self.annotations = (!package.is_empty()).then_some(Annotations {
                site,
                package,
                channels,
                default_channel,
            });
        }
        for (key, list) in [
            ("dependencies", &mut self.dependencies),
            ("properties", &mut self.properties),
        ] {
            let (cause, hint) = match property::read_list(value.get_ignore_case(key)) {
                Some(read) if read.is_empty() => continue,
                Some(read) if list.is_empty() => {
                    *list = read;
                    continue;
                }
                Some(_) => ("an earlier file has some too", "put them all in one file"),
                None => (
                    "they are not a list of `type` and `value`",
                    "start each item with `- type:`",
                ),
            };
            findings.push(site.finding(
                Code::IgnoredContent,
                at![key],
                format!("these {key} are ignored: {cause}"),
                hint,
            ));
        }
    }
}

/// The mode that a `ci.yaml` of the community repositories asks for.
pub fn mode(site: &Site, value: &Value<'_>, findings: &mut Findings) -> Option<Mode> {
    let word = value.get_ignore_case("updateGraph").text();
    let mode = clap::ValueEnum::from_str(word.strip_suffix("-mode").unwrap_or(word), true).ok();
    if mode.is_none() && !word.is_empty() {
        let hint = "write `replaces-mode`, `semver-mode` or `semver-skippatch`, or give --mode";
        findings.push(site.finding(
            Code::InvalidChannels,
            at!["updateGraph"],
            format!("{} is no mode", Quoted(word)),
            hint,
        ));
    }
    mode
}
