//! The rules that one channel must keep on its own: sound entries, one head, and a way up for everyone.

use std::collections::HashSet;

use super::{Code, Findings, Spot, at};
use crate::model::names::{self, Quoted, listed};
use crate::model::{Channel, Graph, Range};

pub fn channel(channel: &Channel, findings: &mut Findings) {
    let mut check = Check {
        channel,
        graph: Graph::new(&channel.entries),
        title: title(channel),
        findings,
    };
    if channel.name.is_empty() {
        let message = format!("a channel of {} has no name", Quoted(&channel.package));
        check.report(
            Code::MissingName,
            at!["name"],
            message,
            "give it a `name`, such as `stable`",
        );
    }
    if channel.entries.is_empty() {
        let message = format!("{} has no entries", check.title);
        check.report(
            Code::EmptyChannel,
            at!["name"],
            message,
            "list its bundles under `entries`, or remove it",
        );
    }
    (0..channel.entries.len()).for_each(|index| check.entry(index));
    match check.graph.heads()[..] {
        [] => check.no_head(),
        [head] => check.chain(head),
        ref heads => check.several_heads(heads),
    }
}

/// "channel `stable` of `etcd`".
pub(super) fn title(channel: &Channel) -> String {
    format!(
        "channel {} of {}",
        Quoted(&channel.name),
        Quoted(&channel.package)
    )
}

struct Check<'a> {
    channel: &'a Channel,
    graph: Graph<'a>,
    title: String,
    findings: &'a mut Findings,
}

impl<'a> Check<'a> {
    fn report(&mut self, code: Code, spot: Spot, message: String, hint: impl Into<String>) {
        self.findings
            .add(code, self.channel.origin, spot, message, hint);
    }

    fn name(&self, index: usize) -> &'a str {
        &self.channel.entries[index].name
    }

    fn names(&self, indexes: &[usize]) -> String {
        listed(indexes.iter().map(|&index| self.name(index)))
    }

    fn entry(&mut self, index: usize) {
        let entry = &self.channel.entries[index];
        let name = Quoted(&entry.name);
        if entry.name.is_empty() {
            let message = format!("an entry of {} has no name", self.title);
            self.report(
                Code::MissingName,
                at!["entries", index],
                message,
                "set `name` to the name of a bundle",
            );
        } else if self.graph.find(&entry.name) != Some(index) {
            let message = format!("{} lists {name} more than once", self.title);
            let hint =
                "keep one entry, with one `replaces` and any other predecessors under `skips`";
            self.report(
                Code::DuplicateEntry,
                at!["entries", index, "name"],
                message,
                hint,
            );
        }
        for (position, _) in entry
            .skips
            .iter()
            .enumerate()
            .filter(|(_, skip)| skip.is_empty())
        {
            let message = format!("{name} in {} skips an empty name", self.title);
            self.report(
                Code::EmptySkip,
                at!["entries", index, "skips", position],
                message,
                "remove the empty item",
            );
        }
        if let Some(range) = &entry.skip_range
            && let Err(error) = Range::parse(range)
        {
            let range = Quoted(range);
            let message = format!(
                "the skipRange {range} of {name} in {} is not a range: {error}",
                self.title
            );
            self.report(
                Code::InvalidSkipRange,
                at!["entries", index, "skipRange"],
                message,
                super::edges::RANGE_SYNTAX,
            );
        }
    }

    fn no_head(&mut self) {
        let Some(first) = self.graph.members().next() else {
            return;
        };
        let message = format!(
            "{} has no head: every entry is replaced or skipped",
            self.title
        );
        let walk = self.graph.walk(first);
        let hint = match walk.loops_to {
            Some(start) => format!(
                "`replaces` runs in a circle through {}",
                self.names(&walk.entries[start..])
            ),
            None => {
                "the newest entry must be in no `replaces` or `skips`, its own included".to_owned()
            }
        };
        self.report(Code::NoHead, at!["entries", first, "name"], message, hint);
    }

    fn several_heads(&mut self, heads: &[usize]) {
        let message = format!(
            "{} has {} heads: {}",
            self.title,
            heads.len(),
            self.names(heads)
        );
        let (older, newer) = (heads[heads.len() - 2], heads[heads.len() - 1]);
        let entries = &self.channel.entries;
        let mut dangling = entries
            .iter()
            .enumerate()
            .filter(|&(index, _)| self.graph.replaced_by(index).is_none());
        let slip = dangling.by_ref().take(100).find_map(|(index, entry)| {
            // The head that an entry leads up to cannot be what it meant to replace.
            let others = heads
                .iter()
                .take(10)
                .filter(|&&head| !self.graph.walk(head).entries.contains(&index));
            let written = entry.replaces.as_deref()?;
            let meant = names::nearest_within(2, written, others.map(|&head| self.name(head)))?;
            Some((index, written, meant))
        });
        let (spot, hint) = if let Some((index, written, meant)) = slip {
            let written = Quoted(written);
            let hint = format!(
                "{written} is not in the channel: did you mean {}?",
                Quoted(meant)
            );
            (at!["entries", index, "replaces"], hint)
        } else {
            let key = if entries[newer].replaces.is_none() {
                "replaces"
            } else {
                "skips"
            };
            let (follower, followed) = (Quoted(self.name(newer)), Quoted(self.name(older)));
            let mut hint = format!("if {follower} follows {followed}, name that in its `{key}`");
            if heads.iter().any(|&head| entries[head].skip_range.is_some()) {
                hint.push_str("; a skipRange does not count when the head is chosen");
            }
            (at!["entries", newer, "name"], hint)
        };
        self.report(Code::SeveralHeads, spot, message, hint);
    }

    fn chain(&mut self, head: usize) {
        let walk = self.graph.walk(head);
        let last = *walk.entries.last().unwrap_or(&head);
        if let Some(start) = walk.loops_to {
            let message = format!(
                "`replaces` runs in a circle in {}: {}",
                self.title,
                self.names(&walk.entries[start..])
            );
            let hint = format!(
                "{} replaces a release that comes after it: correct that",
                Quoted(self.name(last))
            );
            self.report(
                Code::ReplacesCycle,
                at!["entries", last, "replaces"],
                message,
                hint,
            );
        }
        let reached: HashSet<usize> = walk.entries.into_iter().collect();
        let is_stranded = |index: &usize| {
            !reached.contains(index) && self.graph.skipper(self.name(*index)).is_none()
        };
        let stranded: Vec<usize> = self.graph.members().filter(is_stranded).collect();
        let Some(&first) = stranded.first() else {
            return;
        };
        let message = format!(
            "{} leaves {} with no way up to its head",
            self.title,
            self.names(&stranded)
        );
        let cut = self.channel.entries[last]
            .replaces
            .as_deref()
            .unwrap_or_default();
        let (spot, hint) = match self
            .graph
            .skipper(cut)
            .filter(|_| self.graph.find(cut).is_some())
        {
            Some(skipper) => {
                let position = self.channel.entries[skipper]
                    .skips
                    .iter()
                    .position(|skip| skip == cut)
                    .unwrap_or(0);
                let (skipper_name, cut) = (Quoted(self.name(skipper)), Quoted(cut));
                let hint = format!(
                    "{skipper_name} skips {cut}, which ends the chain of `replaces` there: \
                     drop that skip, or skip the older releases too"
                );
                (at!["entries", skipper, "skips", position], hint)
            }
            None => {
                let hint = "each entry must be on the head's chain of `replaces`, or be named in some `skips`";
                (at!["entries", first, "name"], hint.to_owned())
            }
        };
        self.report(Code::StrandedEntry, spot, message, hint);
    }
}
