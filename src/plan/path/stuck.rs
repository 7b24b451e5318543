//! Why OLM v0 takes no step from a bundle that is not the head.

use crate::model::names::{Quoted, listed};
use crate::model::version::Version;
use crate::model::{Graph, Range};
use crate::plan::{Chain, Listed, Successors, tolerant};

/// The cause, and the change to the catalog that would help.
pub fn why_stuck(
    channel: &str,
    Listed { entries, versions }: &Listed,
    chain: &Chain,
    (name, version): (&str, Option<&Version>),
    is_barred: impl Fn(&str) -> bool,
) -> (String, Option<String>) {
    let (bundle, channel, head) = (
        Quoted(name),
        Quoted(channel),
        Quoted(&entries[chain.head()].name),
    );
    let widen = version
        .map(|version| format!(", or a `skipRange` that holds {version}"))
        .unwrap_or_default();
    let mend = Some(format!(
        "in the catalog, give {head} a `skips` entry for {bundle}{widen}"
    ));

    let successors: Vec<&str> = chain
        .successors(name, version)
        .map(|(index, _)| entries[index].name.as_str())
        .collect();
    if successors
        .iter()
        .any(|&successor| successor == name && !is_barred(name))
    {
        return (
            format!(
                "the `skipRange` of {bundle} holds its own version, and no newer entry follows it"
            ),
            mend,
        );
    } else if !successors.is_empty() {
        return (
            format!(
                "OLM never installs what follows {bundle}, {}, which has `olm.deprecated`",
                listed(successors)
            ),
            mend,
        );
    }

    let graph = Graph::new(entries);
    let edges = Successors::new(entries.iter().enumerate());
    if let Some(entry) = edges
        .of(name, version)
        .map(|(index, _)| &entries[index])
        .find(|entry| entry.name != name)
    {
        let fate = match graph.skipper(&entry.name) {
            Some(skipper) => format!("{} skips it", Quoted(&entries[skipper].name)),
            None => "it is not on the head's `replaces` chain".to_owned(),
        };
        return (
            format!(
                "{} follows {bundle} in {channel}, but OLM never chooses it: {fate}",
                Quoted(&entry.name)
            ),
            mend,
        );
    }
    if let (Some(version), Some(newest)) = (version, tolerant(&versions[chain.head()]))
        && version.cmp_precedence(&newest).is_gt()
    {
        return (
            format!(
                "{bundle} is newer than {head}, the head of {channel}, and no entry there follows it"
            ),
            None,
        );
    }
    let mut cause = format!(
        "no entry of {channel} replaces or skips {bundle}, or has a `skipRange` that holds it"
    );
    let mut ranged = chain.order.iter().map(|&index| &entries[index]);
    if let Some((entry, error)) =
        ranged.find_map(|entry| Some((entry, Range::parse(entry.skip_range.as_deref()?).err()?)))
    {
        let (range, owner) = (
            Quoted(entry.skip_range.as_deref().unwrap_or_default()),
            Quoted(&entry.name),
        );
        cause += &format!("; OLM ignores the `skipRange` {range} of {owner}, since {error}");
    }
    (cause, mend)
}
