//! Tells a conflict as a short chain of causes, in which each sentence takes up bundles that an earlier one named.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::Subscription;
use super::conflict::Conflict;
use super::namespace::Namespace;
use super::problem::{List, Node, Rule};
use super::property::Meaning;
use super::requirement::Test;
use super::sources::Visible;
use super::universe::{Entry, Exclusion, Missing, Purpose, Universe};
use crate::model::names::{Quoted, counted, listed, shown};
use crate::plan::words::{folded, joined};

const MOST_SENTENCES: usize = 30;
const MOST_PACKAGES: usize = 6;

#[derive(Clone, Copy)]
pub struct Teller<'a> {
    pub universe: &'a Universe,
    pub(super) namespace: &'a Namespace,
    pub(super) catalogs: &'a [Visible<'a>],
}

/// Bundles of one package with requirements that are told together.
#[derive(Default)]
struct Need {
    nodes: Vec<Node>,
    lists: BTreeSet<List>,
}

impl Teller<'_> {
    /// `wanted` are the bundles that the conflict rules out, if it is about some.
    pub fn causes(&self, conflict: &Conflict, wanted: &[Node]) -> Vec<String> {
        let problem = &self.universe.problem;
        let rules = || {
            conflict
                .rules
                .iter()
                .map(|&number| (number, &problem.rules[number]))
        };
        let is_wanted: HashSet<Node> = wanted.iter().copied().collect();
        let mut named = is_wanted.clone();
        let (mut needs, mut anchors) = (
            self.needs(conflict),
            rules().filter(|(_, rule)| rule.is_anchor()),
        );
        let (mut picks, mut causes) = (conflict.picks.iter(), Vec::new());
        loop {
            if let Some(at) = needs
                .iter()
                .position(|need| need.nodes.iter().any(|node| named.contains(node)))
            {
                let need = needs.remove(at);
                named.extend(need.lists.iter().flat_map(|&list| &problem.lists[list]));
                causes.push(self.need(&need));
            } else if let Some(&node) = picks.next() {
                named.insert(node);
                causes.push(format!(
                    "OLM has already settled on {}",
                    self.bundles(&[node], "and").0
                ));
            } else {
                match anchors.next() {
                    Some((_, &Rule::Subscription(list))) => {
                        named.extend(&problem.lists[list]);
                        causes.push(self.demand(list));
                    }
                    Some((_, &Rule::Loose(node))) => {
                        named.insert(node);
                        causes.push(format!(
                            "{} has no Subscription, so it must stay",
                            self.bundles(&[node], "and").0
                        ));
                    }
                    _ => break,
                }
            }
        }
        let deprecated = rules().filter_map(|(_, rule)| {
            if let Rule::Deprecated(node) = rule {
                Some(*node)
            } else {
                None
            }
        });
        if let nodes @ [_, ..] = &deprecated.collect::<Vec<_>>()[..] {
            let (bundles, are_many) = self.bundles(nodes, "and");
            causes.push(format!(
                "{bundles} {} `olm.deprecated`, which OLM never chooses",
                if are_many { "have" } else { "has" }
            ));
        }
        let mut verdicts = Vec::new();
        for (number, rule) in rules() {
            if let Rule::Exclusive(nodes) = rule {
                let rivals: Vec<Node> = nodes
                    .iter()
                    .copied()
                    .filter(|node| named.contains(node))
                    .collect();
                let mut cause = self.exclusion(&self.universe.exclusions[&number], &rivals);
                if let losers @ [_, ..] = &rivals
                    .into_iter()
                    .filter(|node| is_wanted.contains(node))
                    .collect::<Vec<_>>()[..]
                {
                    cause += &format!("; that rules out {}", self.bundles(losers, "and").0);
                    verdicts.push(cause);
                } else {
                    causes.push(cause);
                }
            }
        }
        causes.append(&mut verdicts);
        if causes.len() > MOST_SENTENCES {
            let cut = MOST_SENTENCES - 5..causes.len() - 4;
            causes.splice(
                cut.clone(),
                [format!(
                    "({} of these kinds)",
                    counted(cut.len(), "more cause")
                )],
            );
        }
        causes
    }

    /// Bundles that each want their own range of one package would otherwise take a sentence each.
    fn needs(&self, conflict: &Conflict) -> Vec<Need> {
        let mut by_subject: BTreeMap<_, BTreeMap<List, Vec<Node>>> = BTreeMap::new();
        for &rule in &conflict.rules {
            if let Rule::Requires(node, list) = self.universe.problem.rules[rule] {
                let object = match self.universe.test(list) {
                    Some(Test::Package { name, .. }) => Ok(name),
                    _ => Err(list),
                };
                let subject = &self.universe.entries[node].bundle.package;
                by_subject
                    .entry((subject, object))
                    .or_default()
                    .entry(list)
                    .or_default()
                    .push(node);
            }
        }
        let mut needs = Vec::new();
        for lists in by_subject.into_values() {
            if lists.len() > 2 {
                needs.push(Need {
                    lists: lists.keys().copied().collect(),
                    nodes: lists.into_values().flatten().collect(),
                });
            } else {
                needs.extend(lists.into_iter().map(|(list, nodes)| Need {
                    nodes,
                    lists: BTreeSet::from([list]),
                }));
            }
        }
        needs
    }

    fn need(&self, need: &Need) -> String {
        let (subject, are_many) = self.bundles(&need.nodes, "and");
        let first = need.lists.first().copied().unwrap_or_default();
        let object = match self.universe.test(first) {
            Some(Test::Package { name, .. }) if need.lists.len() > 1 => {
                format!("various ranges of package {}", Quoted(name))
            }
            test => test.map(Test::to_string).unwrap_or_default(),
        };
        let candidates: Vec<Node> = need
            .lists
            .iter()
            .flat_map(|&list| &self.universe.problem.lists[list])
            .copied()
            .collect();
        let supply = match &self.universe.purposes[first] {
            _ if !candidates.is_empty() => {
                format!("only {} can supply", self.bundles(&candidates, "or").0)
            }
            Purpose::Requirement { passed_over, .. } if !passed_over.is_empty() => {
                let bundles = listed(passed_over.iter().map(String::as_str));
                format!("only {bundles} could supply, but OLM never chooses a skipped entry")
            }
            _ if self.catalogs.len() == 1 => "nothing in the catalog supplies".to_owned(),
            _ => "nothing in the catalogs supplies".to_owned(),
        };
        format!(
            "{subject} {} {object}, which {supply}",
            if are_many { "need" } else { "needs" }
        )
    }

    fn demand(&self, list: List) -> String {
        let Subscription {
            name,
            package,
            channel,
            starting_csv,
            source,
            ..
        } = self.subscription(list);
        let place = if channel.is_empty() {
            String::new()
        } else {
            format!(" in channel {}", Quoted(channel))
        };
        let (name, package) = (Quoted(name), Quoted(package));
        let Purpose::Subscription { current, missing } = self.universe.purposes[list] else {
            return String::new();
        };
        let bundles = || self.bundles(&self.universe.problem.lists[list], "or").0;
        match missing {
            Some(Missing::Catalog) => {
                format!(
                    "subscription {name} names catalog {}, which the namespace does not see",
                    Quoted(source)
                )
            }
            Some(Missing::Package) => {
                format!(
                    "subscription {name} names package {package}, which its catalog does not have"
                )
            }
            Some(Missing::Channel) => {
                format!(
                    "subscription {name} names channel {}, which {package} does not have",
                    Quoted(channel)
                )
            }
            Some(Missing::Bundle) => {
                format!(
                    "subscription {name} starts from {}, which {package} does not have{place}",
                    Quoted(starting_csv)
                )
            }
            None if current.is_none() && !starting_csv.is_empty() => {
                format!(
                    "subscription {name}{place} needs its `startingCSV`, {}",
                    bundles()
                )
            }
            None => format!("subscription {name}{place} needs {}", bundles()),
        }
    }

    fn exclusion(&self, exclusion: &Exclusion, rivals: &[Node]) -> String {
        let bundles = || self.bundles(rivals, "and").0;
        let Exclusion::Property(property) = exclusion else {
            return format!(
                "{} cannot both be there, since one replaces the other",
                bundles()
            );
        };
        let doubled: Vec<Node> = rivals
            .windows(2)
            .filter(|pair| pair[0] == pair[1])
            .map(|pair| pair[0])
            .collect();
        let names: HashSet<&str> = rivals
            .iter()
            .map(|&node| self.universe.entries[node].bundle.name.as_str())
            .collect();
        let what = match &property.meaning {
            Meaning::Api(api) => format!("API {}", Quoted(&api.to_string())),
            Meaning::Package(name, _) => format!("package {}", Quoted(name)),
            _ => String::new(),
        };
        match property.meaning {
            _ if !doubled.is_empty() => {
                let bundles = self.bundles(&doubled, "and").0;
                format!(
                    "only one bundle can own {what}, and OLM counts {bundles} twice, for listing it twice"
                )
            }
            Meaning::Api(_) => format!(
                "only one bundle can own {what}, and {} each provide it",
                bundles()
            ),
            _ if names.len() == 1 => {
                format!(
                    "only one bundle of {what} can be installed, and one in two channels or catalogs counts as two"
                )
            }
            _ => format!("only one bundle of {what} can be installed"),
        }
    }

    /// "etcd 0.9.0 to 0.9.4 and the installed `vault.v1`", and whether that is several bundles.
    pub fn bundles(&self, nodes: &[Node], conjunction: &str) -> (String, bool) {
        let (mut installed, mut packages) = (BTreeSet::new(), BTreeMap::<_, Vec<&Entry>>::new());
        for entry in nodes.iter().map(|&node| &self.universe.entries[node]) {
            match &entry.channel {
                Some(channel) => packages
                    .entry((channel.catalog, &channel.package))
                    .or_default()
                    .push(entry),
                None => installed.extend([entry.bundle.name.as_str()]),
            }
        }
        let names: HashSet<&str> = nodes
            .iter()
            .map(|&node| self.universe.entries[node].bundle.name.as_str())
            .collect();
        let mut parts: Vec<String> = installed
            .iter()
            .take(MOST_PACKAGES)
            .map(|it| format!("the installed {}", Quoted(it)))
            .collect();
        for (&(catalog, package), entries) in packages.iter().take(MOST_PACKAGES) {
            let from = if self.catalogs.len() > 1 {
                format!(" from {}", Quoted(&self.catalogs[catalog].name))
            } else {
                String::new()
            };
            parts.push(format!(
                "{} {}{from}",
                shown(package),
                versions(entries, conjunction)
            ));
        }
        let more = installed.len().saturating_sub(MOST_PACKAGES)
            + packages.len().saturating_sub(MOST_PACKAGES);
        parts.extend((more > 0).then(|| format!("bundles of {}", counted(more, "more package"))));
        (joined(&parts, conjunction), names.len() > 1)
    }

    pub fn subscription(&self, list: List) -> &Subscription {
        &self.namespace.subscriptions[list].0
    }
}

/// A range leaves out no bundle of the channels that the entries are in.
fn versions(entries: &[&Entry], conjunction: &str) -> String {
    let meant: HashSet<&str> = entries
        .iter()
        .map(|entry| entry.bundle.name.as_str())
        .collect();
    let channels: BTreeMap<usize, _> = entries
        .iter()
        .flat_map(|entry| &entry.channel)
        .map(|it| (it.id, it))
        .collect();
    let ordered = channels.values().flat_map(|it| {
        it.order()
            .unwrap_or_default()
            .iter()
            .map(|&index| &it.bundles[index])
    });
    let mut all: Vec<_> = ordered
        .chain(entries.iter().map(|entry| &entry.bundle))
        .collect();
    all.sort_by_key(|&bundle| (&bundle.version, &bundle.name));
    all.dedup_by(|a, b| a.name == b.name);
    let all = all.iter().map(|it| {
        (
            if it.written.is_empty() {
                &*it.name
            } else {
                &*it.written
            },
            meant.contains(&*it.name),
        )
    });
    folded(&all.collect::<Vec<_>>(), conjunction)
}
