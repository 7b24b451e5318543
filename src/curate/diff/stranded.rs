//! The releases that had a way to the head of their channel, and have none any more.

use std::collections::HashMap;

use serde::Serialize;

use super::View;
use crate::model::Channel;
use crate::plan::Ways;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stranded {
    pub package: String,
    pub channel: String,
    pub bundle: String,
    pub version: Option<String>,
    pub cause: Cause,
    /// The channels of the new catalog in which it does reach the head.
    pub other_channels: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Cause {
    ChannelRemoved,
    /// OLM cannot put the channel in order.
    ChannelBroken,
    /// No entry that OLM would choose replaces it, skips it or has it in its skipRange.
    NoSuccessor,
    /// It has a successor, from which the way does not lead to the head.
    DeadEnd,
}

pub(super) fn between(before: &View<'_>, after: &View<'_>) -> Vec<Stranded> {
    let new_ways: HashMap<&str, Ways<'_>> = after
        .channels
        .iter()
        .filter_map(|channel| Some((&*channel.name, after.ways(channel)?)))
        .collect();
    let mut stranded = Vec::new();
    for old in &before.channels {
        let Some(old_ways) = before.ways(old) else {
            continue;
        };
        let mut entries = before.entries(old);
        entries.dedup_by_key(|entry| &entry.name);
        for name in entries.into_iter().map(|entry| entry.name.as_str()) {
            // A cluster goes by the version of the CSV that it installed, whatever the new catalog says of it.
            let installed = before.releases.version(name);
            let cause = match new_ways.get(&*old.name) {
                _ if !old_ways.reaches_head(name, installed) => continue,
                Some(ways) if ways.reaches_head(name, installed) => continue,
                Some(ways) if ways.chain.successors(name, installed).next().is_some() => {
                    Cause::DeadEnd
                }
                Some(_) => Cause::NoSuccessor,
                None if after.channel(&old.name).is_some() => Cause::ChannelBroken,
                None => Cause::ChannelRemoved,
            };
            let has_way = |channel: &&str| {
                new_ways
                    .get(channel)
                    .is_some_and(|to| to.reaches_head(name, installed))
            };
            let other_channels = after
                .channels
                .iter()
                .map(|channel| channel.name.as_str())
                .filter(has_way);
            stranded.push(Stranded {
                package: before.name.to_owned(),
                channel: old.name.clone(),
                bundle: name.to_owned(),
                version: before.releases.shown_version(name),
                cause,
                other_channels: other_channels.map(str::to_owned).collect(),
            });
        }
    }
    stranded
}

impl View<'_> {
    fn ways<'a>(&'a self, channel: &'a Channel) -> Option<Ways<'a>> {
        Ways::new(
            &channel.entries,
            |name| self.releases.version(name),
            &self.barred,
        )
        .ok()
    }
}
