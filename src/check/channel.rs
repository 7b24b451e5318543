//! The rules that one channel must keep on its own: sound entries, one head, and an upgrade path
//! from every entry to that head.

use std::collections::HashSet;

use super::code::Code;
use super::finding::{Finding, Spot, at};
use super::findings::Findings;
use super::wording::{RANGE_SYNTAX_HINT, channel_title};
use crate::model::names::{Quoted, listed};
use crate::model::{Channel, Graph, Range};

/// Checks what can be told from a channel's document alone.
pub fn channel(channel: &Channel, findings: &mut Findings) {
    let mut checker = Checker {
        channel,
        graph: Graph::new(&channel.entries),
        title: channel_title(channel),
        findings,
    };
    checker.check_header();
    for index in 0..channel.entries.len() {
        checker.check_entry(index);
    }
    match checker.graph.heads()[..] {
        [] => checker.report_no_head(),
        [head] => checker.check_chain(head),
        [.., last] => checker.report_several_heads(last),
    }
}

/// Checks one channel. Its methods name entries by their index.
struct Checker<'a> {
    channel: &'a Channel,
    graph: Graph<'a>,
    title: String,
    findings: &'a mut Findings,
}

impl<'a> Checker<'a> {
    fn check_header(&mut self) {
        if self.channel.name.is_empty() {
            let message = format!("a channel of {} has no name", Quoted(&self.channel.package));
            let hint = "give it a `name`, such as `stable`";
            self.report(Code::MissingName, at!["name"], message, hint);
        }
        if self.channel.entries.is_empty() {
            let message = format!("{} has no entries", self.title);
            let hint = "list its bundles under `entries`, or remove it";
            self.report(Code::EmptyChannel, at!["name"], message, hint);
        }
    }

    fn check_entry(&mut self, index: usize) {
        let entry = &self.channel.entries[index];
        let name = Quoted(&entry.name);
        if entry.name.is_empty() {
            let message = format!("an entry of {} has no name", self.title);
            let hint = "set `name` to the name of a bundle";
            self.report(Code::MissingName, at!["entries", index], message, hint);
        } else if self.graph.find(&entry.name) != Some(index) {
            let spot = at!["entries", index, "name"];
            let message = format!("{} lists {name} more than once", self.title);
            let hint =
                "keep one entry, with one `replaces` and any other predecessors under `skips`";
            self.report(Code::DuplicateEntry, spot, message, hint);
        }
        for (position, skip) in entry.skips.iter().enumerate() {
            if skip.is_empty() {
                let spot = at!["entries", index, "skips", position];
                let message = format!("{name} in {} skips an empty name", self.title);
                self.report(Code::EmptySkip, spot, message, "remove the empty item");
            }
        }
        if let Some(range) = &entry.skip_range
            && let Err(error) = Range::parse(range)
        {
            let spot = at!["entries", index, "skipRange"];
            let message = format!(
                "the skipRange {} of {name} in {} is not a range: {error}",
                Quoted(range),
                self.title
            );
            self.report(Code::InvalidSkipRange, spot, message, RANGE_SYNTAX_HINT);
        }
    }

    fn report_no_head(&mut self) {
        let Some(first) = self.graph.members().next() else {
            return;
        };
        let message = format!(
            "{} has no head: every entry is replaced or skipped",
            self.title
        );
        let walk = self.graph.walk(first);
        let hint = match walk.loops_to {
            Some(start) => {
                let cycle = self.names(&walk.entries[start..]);
                format!("`replaces` forms a cycle through {cycle}")
            }
            None => {
                "the newest entry must not appear in any `replaces` or `skips`, including its own"
                    .to_owned()
            }
        };
        self.report_graph(Code::NoHead, at!["entries", first, "name"], message, hint);
    }

    fn report_several_heads(&mut self, last_head: usize) {
        let heads = self.graph.heads();
        let message = format!(
            "{} has {} heads: {}",
            self.title,
            heads.len(),
            self.names(&heads)
        );
        let mut hint =
            "each entry except the newest must be in the `replaces` or `skips` of a newer one"
                .to_owned();
        let entries = &self.channel.entries;
        if heads.iter().any(|&head| entries[head].skip_range.is_some()) {
            hint.push_str("; a skipRange does not count when the head is chosen");
        }
        let spot = at!["entries", last_head, "name"];
        self.report_graph(Code::SeveralHeads, spot, message, hint);
    }

    /// Checks that the chain of `replaces` from the head ends, and that it strands no entry.
    fn check_chain(&mut self, head: usize) {
        let walk = self.graph.walk(head);
        let last = *walk.entries.last().unwrap_or(&head);
        if let Some(start) = walk.loops_to {
            let spot = at!["entries", last, "replaces"];
            let cycle = self.names(&walk.entries[start..]);
            let message = format!("`replaces` forms a cycle in {}: {cycle}", self.title);
            let hint = "one of these replaces a release that is not older: correct its `replaces`";
            self.report_graph(Code::ReplacesCycle, spot, message, hint);
        }

        let on_chain: HashSet<usize> = walk.entries.into_iter().collect();
        let stranded: Vec<usize> = self
            .graph
            .members()
            .filter(|index| !on_chain.contains(index))
            .filter(|&index| self.graph.skipper(self.name(index)).is_none())
            .collect();
        let Some(&first) = stranded.first() else {
            return;
        };
        let names = self.names(&stranded);
        let message = format!(
            "{} leaves {names} with no upgrade path to its head",
            self.title
        );
        if let Some((spot, hint)) = self.find_skip_that_ends_chain(last) {
            self.report_graph(Code::StrandedEntry, spot, message, hint);
        } else {
            let spot = at!["entries", first, "name"];
            let hint = "each entry must be on the head's chain of `replaces`, \
                or be named in some `skips`";
            self.report_graph(Code::StrandedEntry, spot, message, hint);
        }
    }

    /// Returns the spot and a hint if the chain ends at `last` because what it replaces is skipped.
    fn find_skip_that_ends_chain(&self, last: usize) -> Option<(Spot, String)> {
        let skipped = self.name(self.graph.replaced_by(last)?);
        let skipper = self.graph.skipper(skipped)?;
        let skips = &self.channel.entries[skipper].skips;
        let position = skips.iter().position(|skip| skip == skipped)?;
        let hint = format!(
            "{} skips {}, which ends the chain of `replaces` there",
            Quoted(self.name(skipper)),
            Quoted(skipped)
        );
        Some((at!["entries", skipper, "skips", position], hint))
    }

    fn report(&mut self, code: Code, spot: Spot, message: String, hint: impl Into<String>) {
        let origin = self.channel.origin;
        self.findings.add(code, origin, spot, message, hint);
    }

    /// Reports a fault of the graph. Which edit is safe depends on versions that are not known
    /// here, so the hint must name none: the load adds one once it has tried it.
    fn report_graph(&mut self, code: Code, spot: Spot, message: String, hint: impl Into<String>) {
        let finding = Finding::new(code, self.channel.origin, spot, message, hint);
        self.findings.push(finding.in_broken_channel(self.channel));
    }

    fn name(&self, index: usize) -> &'a str {
        &self.channel.entries[index].name
    }

    fn names(&self, indexes: &[usize]) -> String {
        listed(indexes.iter().map(|&index| self.name(index)))
    }
}
