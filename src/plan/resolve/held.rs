//! What keeps a package short of the head of its channel.

use std::rc::Rc;

use super::channel::Channel;
use super::conflict::Finder;
use super::explain::Teller;
use super::problem::{List, Node};
use super::report::HeldBack;
use super::universe::Purpose;
use crate::model::names::Quoted;
use crate::plan::path::why_stuck;
use crate::plan::{Budget, Chain, Result};

/// Explains the picks of one component.
pub struct Holds<'a> {
    teller: Teller<'a>,
    rules: &'a [usize],
    picks: &'a [Node],
    budget: &'a Budget,
    /// Made when the first conflict is wanted.
    finder: Option<Finder<'a>>,
}

impl<'a> Holds<'a> {
    pub fn new(
        teller: Teller<'a>,
        rules: &'a [usize],
        picks: &'a [Node],
        budget: &'a Budget,
    ) -> Self {
        Self {
            teller,
            rules,
            picks,
            budget,
            finder: None,
        }
    }

    /// `channels` are those that the Subscription follows.
    pub fn of_subscription(
        &mut self,
        list: List,
        channels: &[Rc<Channel>],
    ) -> Result<Option<HeldBack>> {
        let universe = self.teller.universe;
        let (nodes, Purpose::Subscription { current, .. }) =
            (&universe.problem.lists[list], &universe.purposes[list])
        else {
            return Ok(None);
        };
        let Some(at) = nodes.iter().position(|node| self.picks.contains(node)) else {
            return Ok(None);
        };
        let (node, bundle) = (nodes[at], &universe.entries[nodes[at]].bundle);
        let better: Vec<Node> = nodes[..at]
            .iter()
            .copied()
            .filter(|&it| universe.entries[it].bundle.name != bundle.name)
            .collect();

        let holder = || {
            channels
                .iter()
                .find(|channel| !channel.entries_of(&bundle.name).is_empty())
        };
        let Some(channel) = universe.entries[nodes[0]]
            .channel
            .as_ref()
            .or_else(holder)
            .or(channels.first())
        else {
            return Ok(None);
        };
        let Some(mut held) = short_of_head(channel, &bundle.name) else {
            return Ok(None);
        };
        let subscription = self.teller.subscription(list);
        if !better.is_empty() {
            held.causes = self.obstacles(&better, node)?;
        } else if current.is_none() {
            held.causes.push(format!(
                "subscription {} starts there, by its `startingCSV`",
                Quoted(&subscription.name)
            ));
        } else if subscription.installed_csv != bundle.name {
            let installed = Quoted(&subscription.installed_csv);
            held.causes.push(format!(
                "OLM moves one edge a round, and none from {installed} leads nearer the head"
            ));
        } else if let Ok(chain) = Chain::new(&channel.listed.entries) {
            let place = (bundle.name.as_str(), bundle.version.as_ref());
            held.causes
                .push(why_stuck(&channel.name, &channel.listed, &chain, place, |_| false).0);
        }
        Ok(Some(held))
    }

    /// Of a bundle that is chosen only because others need it.
    pub fn of_dependency(&mut self, node: Node) -> Result<Option<HeldBack>> {
        let universe = self.teller.universe;
        let Some(channel) = &universe.entries[node].channel else {
            return Ok(None);
        };
        let Some(mut held) = short_of_head(channel, &universe.entries[node].bundle.name) else {
            return Ok(None);
        };
        // The first list that holds it is the one that it was picked from.
        let mut needs = self.picks.iter().flat_map(|&by| {
            universe.problem.needs[by]
                .iter()
                .map(move |&list| (by, list))
        });
        let Some((by, list)) =
            needs.find(|&(_, list)| universe.problem.lists[list].contains(&node))
        else {
            return Ok(None);
        };
        let is_beside = |other: &Node| {
            universe.entries[*other]
                .channel
                .as_ref()
                .is_some_and(|it| it.id == channel.id)
        };
        let better: Vec<Node> = universe.problem.lists[list]
            .iter()
            .copied()
            .take_while(|&it| it != node)
            .filter(is_beside)
            .collect();
        if let Some(test) = universe.test(list)
            && better
                .first()
                .is_none_or(|&best| universe.entries[best].bundle.name != held.head)
        {
            let by = Quoted(&universe.entries[by].bundle.name);
            held.causes
                .push(format!("{by} needs {test}, which the head does not supply"));
        }
        if !better.is_empty() {
            held.causes.append(&mut self.obstacles(&better, node)?);
        }
        Ok(Some(held))
    }

    /// Why none of `better` was picked in the place of `node`.
    fn obstacles(&mut self, better: &[Node], node: Node) -> Result<Vec<String>> {
        let finder = self.finder.get_or_insert_with(|| {
            Finder::new(&self.teller.universe.problem, self.rules, self.budget)
        });
        let before = self
            .picks
            .iter()
            .position(|&pick| pick == node)
            .unwrap_or_default();
        // Another list may have picked `node` before its own list's turn came.
        let conflict = match finder.against(better, &self.picks[..before])? {
            None => finder.against(better, &self.picks[..=before])?,
            found => found,
        };
        Ok(conflict
            .map(|conflict| self.teller.causes(&conflict, better))
            .unwrap_or_default())
    }
}

fn short_of_head(channel: &Channel, bundle: &str) -> Option<HeldBack> {
    let head = channel
        .head()
        .filter(|head| head.name != bundle)?
        .name
        .clone();
    let (package, channel, bundle) = (
        channel.package.clone(),
        channel.name.clone(),
        bundle.to_owned(),
    );
    Some(HeldBack {
        package,
        channel,
        bundle,
        head,
        causes: Vec::new(),
    })
}
