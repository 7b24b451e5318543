//! The rules that one channel must keep on its own: sound entries, one head, and an upgrade path
//! from every entry to that head.

use std::collections::HashSet;

use super::code::Code;
use super::finding::{Spot, at};
use super::findings::Findings;
use super::wording::{MAX_TYPO_EDITS, RANGE_SYNTAX_HINT, channel_title};
use crate::model::names::{self, Quoted, listed};
use crate::model::{Channel, Graph, Range};

/// The search for a misspelt `replaces` tries this many entries, so that it is not quadratic.
const MAX_ENTRIES_SEARCHED: usize = 100;
/// The search compares each of those entries with this many heads.
const MAX_HEADS_SEARCHED: usize = 10;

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
        [.., older, newer] => checker.report_several_heads(older, newer),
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
                format!("`replaces` runs in a circle through {cycle}")
            }
            None => {
                "the newest entry must be in no `replaces` or `skips`, its own included".to_owned()
            }
        };
        self.report(Code::NoHead, at!["entries", first, "name"], message, hint);
    }

    /// `older` and `newer` are the last two heads in the order of the document.
    fn report_several_heads(&mut self, older: usize, newer: usize) {
        let heads = self.graph.heads();
        let message = format!(
            "{} has {} heads: {}",
            self.title,
            heads.len(),
            self.names(&heads)
        );
        if let Some((spot, hint)) = self.find_misspelt_replaces(&heads) {
            self.report(Code::SeveralHeads, spot, message, hint);
            return;
        }

        let entries = &self.channel.entries;
        let key = match entries[newer].replaces {
            None => "replaces",
            Some(_) => "skips",
        };
        let mut hint = format!(
            "if {} follows {}, name that in its `{key}`",
            Quoted(self.name(newer)),
            Quoted(self.name(older))
        );
        if heads.iter().any(|&head| entries[head].skip_range.is_some()) {
            hint.push_str("; a skipRange does not count when the head is chosen");
        }
        self.report(
            Code::SeveralHeads,
            at!["entries", newer, "name"],
            message,
            hint,
        );
    }

    /// Looks for a `replaces` that is nearly the name of a head, and returns its spot and a hint.
    fn find_misspelt_replaces(&self, heads: &[usize]) -> Option<(Spot, String)> {
        let entries = &self.channel.entries;
        let chain_ends = (0..entries.len())
            .filter(|&index| self.graph.replaced_by(index).is_none())
            .take(MAX_ENTRIES_SEARCHED);
        for index in chain_ends {
            let Some(written) = &entries[index].replaces else {
                continue;
            };
            // The head that an entry leads up to cannot be what it meant to replace.
            let other_heads = heads
                .iter()
                .take(MAX_HEADS_SEARCHED)
                .filter(|&&head| !self.graph.walk(head).entries.contains(&index))
                .map(|&head| self.name(head));
            if let Some(meant) = names::nearest_within(MAX_TYPO_EDITS, written, other_heads) {
                let hint = format!(
                    "{} is not in the channel: did you mean {}?",
                    Quoted(written),
                    Quoted(meant)
                );
                return Some((at!["entries", index, "replaces"], hint));
            }
        }
        None
    }

    /// Checks that the chain of `replaces` from the head ends, and that it strands no entry.
    fn check_chain(&mut self, head: usize) {
        let walk = self.graph.walk(head);
        let last = *walk.entries.last().unwrap_or(&head);
        if let Some(start) = walk.loops_to {
            let spot = at!["entries", last, "replaces"];
            let cycle = self.names(&walk.entries[start..]);
            let message = format!("`replaces` runs in a circle in {}: {cycle}", self.title);
            let hint = format!(
                "{} replaces a release that comes after it: correct that",
                Quoted(self.name(last))
            );
            self.report(Code::ReplacesCycle, spot, message, hint);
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
        let message = format!("{} leaves {names} with no way up to its head", self.title);
        if let Some((spot, hint)) = self.find_skip_that_ends_chain(last) {
            self.report(Code::StrandedEntry, spot, message, hint);
        } else {
            let spot = at!["entries", first, "name"];
            let hint = "each entry must be on the head's chain of `replaces`, \
                or be named in some `skips`";
            self.report(Code::StrandedEntry, spot, message, hint);
        }
    }

    /// Returns the spot and a hint if the chain ends at `last` because what it replaces is skipped.
    fn find_skip_that_ends_chain(&self, last: usize) -> Option<(Spot, String)> {
        let skipped = self.name(self.graph.replaced_by(last)?);
        let skipper = self.graph.skipper(skipped)?;
        let skips = &self.channel.entries[skipper].skips;
        let position = skips.iter().position(|skip| skip == skipped)?;
        let hint = format!(
            "{} skips {}, which ends the chain of `replaces` there: \
             drop that skip, or skip the older releases too",
            Quoted(self.name(skipper)),
            Quoted(skipped)
        );
        Some((at!["entries", skipper, "skips", position], hint))
    }

    fn report(&mut self, code: Code, spot: Spot, message: String, hint: impl Into<String>) {
        let origin = self.channel.origin;
        self.findings.add(code, origin, spot, message, hint);
    }

    fn name(&self, index: usize) -> &'a str {
        &self.channel.entries[index].name
    }

    fn names(&self, indexes: &[usize]) -> String {
        listed(indexes.iter().map(|&index| self.name(index)))
    }
}
