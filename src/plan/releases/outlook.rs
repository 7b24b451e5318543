//! The cheapest way of one operator through the releases, if it were alone in its namespace.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap, HashSet};

use super::barrier::Barrier;
use super::catalogs::ReleaseCatalogs;
use super::cost::Cost;
use super::error::Result;
use super::state::{Operator, OperatorKey};
use crate::model::{Bundle, Meaning};
use crate::plan::budget::Budget;
use crate::plan::cluster::TargetNamespaces;
use crate::plan::compatibility::{Concern, Judge};
use crate::plan::crd::OlmVersion;

/// What lies ahead of an operator. It knows nothing of the resolver or of CRDs, which can only make
/// the way dearer.
#[derive(Clone, Default)]
pub struct Outlook {
    pub cost: Cost,
    /// Whether the way starts with an upgrade in the present release.
    pub upgrades_now: bool,
    /// The channel of that upgrade, or else the one in which to stay until the release ends.
    pub channel: Option<String>,
}

/// Works out the outlooks of one namespace's operators, and remembers them.
pub struct Outlooks<'a> {
    releases: &'a [ReleaseCatalogs<'a>],
    target_namespaces: Option<TargetNamespaces>,
    budget: &'a Budget,
    known: HashMap<(usize, OperatorKey), Outlook>,
    /// What keeps a bundle from running, by the index of the release, its package and its name.
    verdicts: BTreeMap<(usize, String, String), Option<Concern>>,
}

/// One operator's upgrade, or its passage into the next release.
struct Hop {
    cost: Cost,
    release: usize,
    operator: Operator,
}

impl<'a> Outlooks<'a> {
    pub fn new(
        releases: &'a [ReleaseCatalogs<'a>],
        target_namespaces: Option<TargetNamespaces>,
        budget: &'a Budget,
    ) -> Self {
        Self {
            releases,
            target_namespaces,
            budget,
            known: HashMap::new(),
            verdicts: BTreeMap::new(),
        }
    }

    /// Returns the outlook of an operator while the cluster runs the release with this index.
    pub fn of(&mut self, operator: &Operator, release: usize) -> Result<Outlook> {
        let key = (release, operator.key());
        if let Some(outlook) = self.known.get(&key) {
            return Ok(outlook.clone());
        }
        let outlook = self.search(operator, release)?;
        self.known.insert(key, outlook.clone());
        Ok(outlook)
    }

    /// Returns the operator as it enters the next release with no further upgrade, or is blocked.
    pub fn leave(&mut self, operator: &Operator, release: usize) -> Result<Operator> {
        let mut ranked = Vec::new();
        for hop in self.exits(operator, release)? {
            let cost = hop.cost + self.of(&hop.operator, hop.release)?.cost;
            ranked.push((cost, hop.operator));
        }
        let cheapest = ranked.into_iter().min_by_key(|&(cost, _)| cost);
        Ok(cheapest.map_or_else(|| operator.clone(), |(_, operator)| operator))
    }

    /// Returns a bundle of the package that a way came upon and that cannot run, from the latest
    /// release before this one that has any.
    pub fn unrunnable_before(&self, package: &str, release: usize) -> Option<(usize, &Concern)> {
        let verdicts = self.verdicts.iter().rev();
        verdicts
            .filter(|((index, own, _), _)| *index < release && own == package)
            .find_map(|((index, ..), concern)| Some((*index, concern.as_ref()?)))
    }

    /// Runs Dijkstra's algorithm. Of ways that cost the same, the first that was found counts.
    fn search(&mut self, start: &Operator, start_release: usize) -> Result<Outlook> {
        // Each entry has a release, the operator there, and the outlook of the way to it.
        let mut reached = vec![(start_release, start.clone(), Outlook::default())];
        let mut queue = BinaryHeap::from([Reverse((Cost::default(), 0))]);
        let mut visited = HashSet::new();
        while let Some(Reverse((cost, index))) = queue.pop() {
            self.budget.check()?;
            let (release, operator, so_far) = reached[index].clone();
            if release == self.releases.len() || !operator.is_active() {
                return Ok(so_far);
            }
            if !visited.insert((release, operator.key())) {
                continue;
            }
            let mut hops = self.exits(&operator, release)?;
            hops.extend(self.upgrades(&operator, release)?);
            for hop in hops {
                let mut outlook = so_far.clone();
                outlook.cost = cost + hop.cost;
                if index == 0 {
                    outlook.upgrades_now = hop.release == release;
                    outlook.channel.clone_from(&hop.operator.channel);
                }
                queue.push(Reverse((outlook.cost, reached.len())));
                reached.push((hop.release, hop.operator, outlook));
            }
        }
        // Every release has an exit, so the loop has returned.
        Ok(Outlook::default())
    }

    /// Lists the ways to end a release. There are several only if the operator's channel is gone.
    fn exits(&self, operator: &Operator, release: usize) -> Result<Vec<Hop>> {
        let graph = self.releases[release].graph_of(&operator.subscription)?;
        let mut channels = Vec::new();
        if !graph.can_follow(operator.channel()) {
            let names = graph.channels_that_lead_on(&operator.bundle).into_iter();
            channels.extend(names.map(|name| Some(name.to_owned())));
        }
        if channels.is_empty() {
            channels.push(operator.channel.clone());
        }

        let mut leaving = operator.clone();
        let mut cost = Cost::default();
        if let Some(next) = self.releases.get(release + 1)
            && Barrier::find(operator, next)?.is_some()
        {
            leaving.blocked_at = Some(release + 1);
            cost = Cost::blocked_at(release + 1);
        }
        let hops = channels.into_iter().map(|channel| Hop {
            cost: cost + Cost::switch(operator.channel(), channel.as_deref()),
            release: release + 1,
            operator: leaving.in_channel(channel),
        });
        Ok(hops.collect())
    }

    /// Lists the upgrades that OLM may make, in any channel, to a bundle that can run.
    fn upgrades(&mut self, operator: &Operator, release: usize) -> Result<Vec<Hop>> {
        let graph = self.releases[release].graph_of(&operator.subscription)?;
        let install_plan = Cost::install_plan(self.releases.len() - release);
        let mut hops = Vec::new();
        for channel in graph.choices(operator.channel()) {
            for bundle in graph.successors(channel.as_deref(), &operator.bundle) {
                if self.can_run(operator, bundle, release)? {
                    hops.push(Hop {
                        cost: install_plan + Cost::switch(operator.channel(), channel.as_deref()),
                        release,
                        operator: operator
                            .upgraded(bundle, release)
                            .in_channel(channel.clone()),
                    });
                }
                // OLM passes over a successor whose requirements cannot be met.
                if !has_requirements(bundle) {
                    break;
                }
            }
        }
        Ok(hops)
    }

    fn can_run(&mut self, operator: &Operator, bundle: &Bundle, release: usize) -> Result<bool> {
        let key = (release, operator.package().to_owned(), bundle.name.clone());
        if let Some(verdict) = self.verdicts.get(&key) {
            return Ok(verdict.is_none());
        }
        let catalogs = &self.releases[release];
        let catalog = catalogs.catalog_of(&operator.subscription)?;
        let graph = catalogs.graph_of(&operator.subscription)?;
        let cluster = catalogs.cluster(self.target_namespaces);
        let judge = Judge::new(&cluster, OlmVersion::V0);
        let judgement = judge.candidate(catalog, &graph.package, bundle)?;
        self.verdicts.insert(key, judgement.blocker().cloned());
        Ok(judgement.blocker().is_none())
    }
}

fn has_requirements(bundle: &Bundle) -> bool {
    let mut meanings = bundle.meanings();
    meanings.any(|meaning| matches!(meaning, Meaning::Requires(_) | Meaning::Constraint(_)))
}
