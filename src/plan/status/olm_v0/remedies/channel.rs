//! Finds the channels that an operator could follow instead of its own.

use std::cmp::Reverse;
use std::sync::Arc;

use serde_json::json;

use crate::model::Bundle;
use crate::model::names::{Quoted, counted, nearest};
use crate::model::version::parse_tolerant;
use crate::plan::chain::Chain;
use crate::plan::package::{ChannelView, PackageView};
use crate::plan::resolve::{ClusterServiceVersion, Error};
use crate::plan::status::kubectl::Kubectl;
use crate::plan::status::olm_v0::forecast::Step;
use crate::plan::status::olm_v0::namespace::Namespace;
use crate::plan::status::olm_v0::olm_message::Missing;
use crate::plan::status::olm_v0::operator::{Operator, has_entry, head_of};
use crate::plan::status::olm_v0::trial::Trial;
use crate::plan::status::reason::Remedy;

/// A change of channel, after which the resolver takes the operator to the new head.
pub struct Switch {
    pub channel: String,
    pub head: Arc<Bundle>,
    steps: Vec<Step>,
    removes_starting_csv: bool,
}

/// Returns the best change to a channel whose head `is_wanted`.
pub fn best_switch<'a>(
    namespace: &Namespace<'a>,
    operator: &Operator<'a>,
    is_wanted: impl Fn(&Bundle) -> bool,
) -> Result<Option<Switch>, Error> {
    Ok(switches(namespace, operator, 1, is_wanted)?.pop())
}

/// Returns up to `limit` changes to channels whose head `is_wanted`, the best first. None leads to
/// a deprecated channel, or to an older version.
pub fn switches<'a>(
    namespace: &Namespace<'a>,
    operator: &Operator<'a>,
    limit: usize,
    is_wanted: impl Fn(&Bundle) -> bool,
) -> Result<Vec<Switch>, Error> {
    let mut found = Vec::new();
    let Some(package) = &operator.package else {
        return Ok(found);
    };
    for (channel, head) in other_channels(operator, package) {
        if found.len() == limit {
            break;
        }
        if !is_wanted(head) || !operator.csv.is_none_or(|csv| leads_on(channel, head, csv)) {
            continue;
        }
        let starting_csv = operator.subscription.starting_csv.as_deref();
        let removes_starting_csv =
            operator.csv.is_none() && starting_csv.is_some_and(|name| !has_entry(channel, name));
        let mut trial = Trial::of(namespace, operator, package);
        trial.subscription.channel = Some(channel.name.clone());
        if removes_starting_csv {
            trial.subscription.starting_csv = None;
        }
        if let Some(steps) = trial.steps_to_head()? {
            found.push(Switch {
                channel: channel.name.clone(),
                head: Arc::clone(head),
                steps,
                removes_starting_csv,
            });
        }
    }
    Ok(found)
}

/// Returns the other channels with their heads: one that is named like a missing channel, then the
/// default one, then the rest by falling version.
pub fn other_channels<'p>(
    operator: &Operator<'_>,
    package: &'p PackageView,
) -> Vec<(&'p ChannelView, &'p Arc<Bundle>)> {
    let own = operator.subscription.channel.as_deref();
    let missing = own.filter(|_| operator.missing == Some(Missing::Channel));
    let meant = missing.and_then(|name| nearest(name, package.channel_names()));
    let mut channels = Vec::new();
    for channel in &package.channels {
        if Some(channel.name.as_str()) != own && package.channel_notice(&channel.name).is_none() {
            channels.extend(head_of(channel).map(|head| (channel, head)));
        }
    }
    channels.sort_by_key(|&(channel, head)| {
        let is_meant = Some(channel.name.as_str()) == meant;
        Reverse((
            is_meant,
            package.is_default(channel),
            head.version.tolerant(),
        ))
    });
    channels
}

/// Tells whether the CSV is a channel's head, or has a successor there and is not newer than the
/// head. This spares most channels a trial.
fn leads_on(channel: &ChannelView, head: &Bundle, csv: &ClusterServiceVersion) -> bool {
    let version = csv.version.as_deref().and_then(parse_tolerant);
    let has_successor = Chain::new(&channel.entries).is_ok_and(|chain| {
        chain
            .successors(&csv.name, version.as_ref())
            .next()
            .is_some()
    });
    head.name == csv.name || (has_successor && head.version.tolerant() >= version.as_ref())
}

impl Switch {
    pub fn remedy(&self, operator: &Operator<'_>) -> Remedy {
        let channel = Quoted(&self.channel);
        let head = Quoted(&self.head.name);
        let mut advice = match operator.csv {
            None => format!("Channel {channel} installs it, up to {head}."),
            Some(_) if self.steps.is_empty() => {
                format!("The latest in channel {channel} is {head}.")
            }
            Some(csv) => format!(
                "Channel {channel} upgrades {} to {head} in {}.",
                Quoted(&csv.name),
                counted(self.steps.len(), "step")
            ),
        };
        let mut patch = json!({"spec": {"channel": self.channel}});
        if self.removes_starting_csv {
            advice +=
                " That channel does not have the `startingCSV`, so this also removes that field.";
            patch["spec"]["startingCSV"] = json!(null);
        }
        Remedy::new(advice).run(Kubectl::patch(&operator.object(), &patch))
    }
}
