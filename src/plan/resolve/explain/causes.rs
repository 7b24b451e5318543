//! Explains a conflict as a short chain of causes, in which each takes up bundles that an earlier
//! one named.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::model::Requirement;
use crate::model::names::non_empty;
use crate::plan::resolve::catalogs::{CatalogId, VisibleCatalogs};
use crate::plan::resolve::graph::{CandidateGraph, Missing, Node};
use crate::plan::resolve::outcome::bundle_set::{BundleSet, BundleVersion, PackageBundles};
use crate::plan::resolve::outcome::cause::{Cause, Need, Supply};
use crate::plan::resolve::solver::conflict::Conflict;
use crate::plan::resolve::solver::problem::{ListId, NodeId, Rule, RuleId};

/// A longer chain loses causes from its middle.
const MAX_CAUSES: usize = 30;
/// A chain that is cut keeps this many causes at its end, where the conclusion is.
const LAST_CAUSES_KEPT: usize = 4;
/// Up to this many ranges of one package get a cause each.
const MAX_RANGES_APART: usize = 2;

/// Explains the conflicts of one graph.
#[derive(Clone, Copy)]
pub struct Explainer<'a> {
    pub graph: &'a CandidateGraph<'a>,
    pub catalogs: &'a VisibleCatalogs<'a>,
}

/// Bundles of one package whose requirements make one cause.
struct DependencyGroup {
    dependents: Vec<NodeId>,
    /// The lists of their requirements, in rising order. There is at least one.
    lists: Vec<ListId>,
}

/// Hands out each group once, when one of its dependents has been mentioned.
struct GroupQueue<'a> {
    groups: &'a [DependencyGroup],
    /// The positions in `groups` of each dependent's groups.
    by_dependent: HashMap<NodeId, Vec<usize>>,
    mentioned: HashSet<NodeId>,
    reached: HashSet<usize>,
    waiting: BTreeSet<usize>,
}

/// What a requirement asks for, with the ranges of a package left aside.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Target<'a> {
    Package(&'a str),
    Other(ListId),
}

impl Explainer<'_> {
    /// `wanted` are the bundles that the conflict rules out, if it is about some.
    pub fn causes(&self, conflict: &Conflict, wanted: &[NodeId]) -> Vec<Cause> {
        let problem = &self.graph.problem;
        let wanted: HashSet<NodeId> = wanted.iter().copied().collect();
        let mut causes = Vec::new();

        // The requirements of the bundles that have been mentioned come first. When there are none
        // left, the next pick or root brings in more bundles.
        let groups = self.dependency_groups(conflict);
        let mut queue = GroupQueue::new(&groups);
        queue.mention(&wanted);
        let mut picks = conflict.picks.iter();
        let mut rules = conflict.rules.iter().map(|&rule| problem.rule(rule));
        loop {
            if let Some(group) = queue.pop() {
                let candidates = self.candidates(group);
                causes.push(self.dependency_cause(group, &candidates));
                queue.mention(&candidates);
            } else if let Some(&node) = picks.next() {
                queue.mention([&node]);
                let bundle = self.bundle_set(&[node]);
                causes.push(Cause::AlreadyPicked { bundle });
            } else {
                match rules.find(|rule| rule.is_root()) {
                    Some(&Rule::Subscription(list)) => {
                        queue.mention(problem.candidates(list));
                        causes.push(self.subscription_cause(list));
                    }
                    Some(&Rule::Unsubscribed(node)) => {
                        queue.mention([&node]);
                        let csv = self.bundle_set(&[node]);
                        causes.push(Cause::UnsubscribedCsv { csv });
                    }
                    Some(_) | None => break,
                }
            }
        }

        let mut deprecated = Vec::new();
        let mut exclusions = Vec::new();
        for &rule in &conflict.rules {
            match problem.rule(rule) {
                Rule::Deprecated(node) => deprecated.push(*node),
                Rule::AtMostOne(nodes) => {
                    let mut rivals = nodes.clone();
                    rivals.retain(|node| queue.mentioned.contains(node));
                    exclusions.push(self.exclusion_cause(rule, &rivals, &wanted));
                }
                Rule::Subscription(_) | Rule::Unsubscribed(_) | Rule::Requires(..) => {}
            }
        }
        if let Some(bundles) = self.non_empty_set(&deprecated) {
            causes.push(Cause::Deprecated { bundles });
        }
        // What rules out the wanted bundles is the conclusion, so it goes last.
        exclusions.sort_by_key(|cause| {
            matches!(
                cause,
                Cause::Exclusive {
                    ruled_out: Some(_),
                    ..
                }
            )
        });
        causes.append(&mut exclusions);
        shorten(&mut causes);
        causes
    }

    /// Bundles that each want their own range of one package would otherwise take a cause each.
    fn dependency_groups(&self, conflict: &Conflict) -> Vec<DependencyGroup> {
        let mut by_package_and_target: BTreeMap<_, BTreeMap<ListId, Vec<NodeId>>> = BTreeMap::new();
        for &rule in &conflict.rules {
            let Rule::Requires(node, list) = *self.graph.problem.rule(rule) else {
                continue;
            };
            let package = &self.graph.node(node).bundle.package;
            let by_list = by_package_and_target
                .entry((package, self.target(list)))
                .or_default();
            by_list.entry(list).or_default().push(node);
        }
        let mut groups = Vec::new();
        for by_list in by_package_and_target.into_values() {
            if by_list.len() > MAX_RANGES_APART {
                groups.push(DependencyGroup {
                    lists: by_list.keys().copied().collect(),
                    dependents: by_list.into_values().flatten().collect(),
                });
                continue;
            }
            for (list, dependents) in by_list {
                let lists = vec![list];
                groups.push(DependencyGroup { dependents, lists });
            }
        }
        groups
    }

    fn target(&self, list: ListId) -> Target<'_> {
        if let Requirement::Package { name, .. } = self.graph.requirement(list) {
            Target::Package(name)
        } else {
            Target::Other(list)
        }
    }

    fn candidates(&self, group: &DependencyGroup) -> Vec<NodeId> {
        let lists = group.lists.iter();
        lists
            .flat_map(|&list| self.graph.problem.candidates(list))
            .copied()
            .collect()
    }

    fn dependency_cause(&self, group: &DependencyGroup, candidates: &[NodeId]) -> Cause {
        let first = self.graph.requirement_list(group.lists[0]);
        let need = if let Requirement::Package { name, .. } = &first.requirement
            && group.lists.len() > 1
        {
            Need::VariousRanges {
                package: name.clone(),
            }
        } else {
            Need::Requirement(first.requirement.clone())
        };
        let supply = if let Some(bundles) = self.non_empty_set(candidates) {
            Supply::Only(bundles)
        } else if first.skipped.is_empty() {
            Supply::Nothing {
                catalog_count: self.catalogs.ids().count(),
            }
        } else {
            Supply::OnlySkipped {
                bundles: first.skipped.clone(),
            }
        };
        Cause::Dependency {
            dependents: self.bundle_set(&group.dependents),
            need,
            supply,
        }
    }

    fn subscription_cause(&self, list: ListId) -> Cause {
        let description = self.graph.subscription_list(list);
        let subscription = description.subscription.name.clone();
        let spec = description.subscription.spec.clone();
        match description.missing {
            Some(Missing::Catalog) => Cause::CatalogNotVisible {
                subscription,
                catalog: spec.source.unwrap_or_default(),
            },
            Some(Missing::Package) => Cause::PackageNotFound {
                subscription,
                package: spec.package,
            },
            Some(Missing::Channel) => Cause::ChannelNotFound {
                subscription,
                package: spec.package,
                channel: spec.channel.unwrap_or_default(),
            },
            Some(Missing::StartingCsv) => Cause::StartingCsvNotFound {
                subscription,
                package: spec.package,
                channel: spec.channel,
                starting_csv: spec.starting_csv.unwrap_or_default(),
            },
            None => Cause::SubscriptionNeeds {
                subscription,
                channel: spec.channel,
                candidates: self.bundle_set(self.graph.problem.candidates(list)),
                is_pinned: description.starting_csv().is_some(),
            },
        }
    }

    fn exclusion_cause(&self, rule: RuleId, rivals: &[NodeId], wanted: &HashSet<NodeId>) -> Cause {
        let listed_twice: Vec<NodeId> = rivals
            .windows(2)
            .filter(|pair| pair[0] == pair[1])
            .map(|pair| pair[0])
            .collect();
        let mut ruled_out = rivals.to_vec();
        ruled_out.retain(|node| wanted.contains(node));
        Cause::Exclusive {
            exclusion: self.graph.exclusions[&rule].clone(),
            rivals: self.bundle_set(rivals),
            listed_twice: self.non_empty_set(&listed_twice),
            ruled_out: self.non_empty_set(&ruled_out),
        }
    }

    fn non_empty_set(&self, nodes: &[NodeId]) -> Option<BundleSet> {
        if nodes.is_empty() {
            None
        } else {
            Some(self.bundle_set(nodes))
        }
    }

    fn bundle_set(&self, nodes: &[NodeId]) -> BundleSet {
        let mut installed = BTreeSet::new();
        let mut by_package: BTreeMap<(CatalogId, &str), Vec<&Node>> = BTreeMap::new();
        for &id in nodes {
            let node = self.graph.node(id);
            if let Some(channel) = &node.channel {
                let key = (channel.catalog, channel.package());
                by_package.entry(key).or_default().push(node);
            } else {
                installed.insert(node.bundle.name.clone());
            }
        }
        let mut packages = Vec::new();
        for ((catalog, package), nodes) in by_package {
            let catalog = &self.catalogs[catalog].name;
            packages.push(PackageBundles {
                package: package.to_owned(),
                catalog: self.catalogs.are_several().then(|| catalog.clone()),
                runs: version_runs(&nodes),
            });
        }
        BundleSet {
            installed: installed.into_iter().collect(),
            packages,
        }
    }
}

impl<'a> GroupQueue<'a> {
    fn new(groups: &'a [DependencyGroup]) -> Self {
        let mut by_dependent: HashMap<NodeId, Vec<usize>> = HashMap::new();
        for (position, group) in groups.iter().enumerate() {
            for &node in &group.dependents {
                by_dependent.entry(node).or_default().push(position);
            }
        }
        Self {
            groups,
            by_dependent,
            mentioned: HashSet::new(),
            reached: HashSet::new(),
            waiting: BTreeSet::new(),
        }
    }

    fn mention<'n>(&mut self, nodes: impl IntoIterator<Item = &'n NodeId>) {
        for node in nodes {
            self.mentioned.insert(*node);
            for position in self.by_dependent.remove(node).unwrap_or_default() {
                if self.reached.insert(position) {
                    self.waiting.insert(position);
                }
            }
        }
    }

    /// Returns the first of the groups that wait.
    fn pop(&mut self) -> Option<&'a DependencyGroup> {
        Some(&self.groups[self.waiting.pop_first()?])
    }
}

/// Sorts the entries of one package by version, and splits them wherever their channels have
/// another bundle in between.
fn version_runs(nodes: &[&Node]) -> Vec<Vec<BundleVersion>> {
    let mut all = Vec::new();
    let mut seen_channels = HashSet::new();
    for node in nodes {
        all.push(&node.bundle);
        // Nothing can be in between a single entry, however long its channel is.
        if nodes.len() > 1
            && let Some(channel) = &node.channel
            && seen_channels.insert(channel.id)
            && let Ok(entries) = channel.ordered_entries()
        {
            all.extend(entries.iter().map(|&entry| channel.bundle(entry)));
        }
    }
    all.sort_by_key(|&bundle| (bundle.version.tolerant(), &bundle.name));
    all.dedup_by(|a, b| a.name == b.name);

    let included: HashSet<&String> = nodes.iter().map(|node| &node.bundle.name).collect();
    let mut runs = Vec::new();
    for run in all.split(|bundle| !included.contains(&bundle.name)) {
        if !run.is_empty() {
            let versions = run.iter().map(|bundle| BundleVersion {
                name: bundle.name.clone(),
                version: non_empty(bundle.version.as_str().to_owned()),
            });
            runs.push(versions.collect());
        }
    }
    runs
}

fn shorten(causes: &mut Vec<Cause>) {
    if causes.len() > MAX_CAUSES {
        let first_kept = MAX_CAUSES - LAST_CAUSES_KEPT - 1;
        let omitted = first_kept..causes.len() - LAST_CAUSES_KEPT;
        let count = omitted.len();
        causes.splice(omitted, [Cause::Omitted { count }]);
    }
}
