//! The answer for a namespace that has no plan: the conflict, and what to do about it.

use super::choice::Chooser;
use super::conflict::{Conflict, Finder};
use super::explain::Teller;
use super::namespace::Namespace;
use super::problem::{List, Rule};
use super::requirement::Test;
use super::shelf::Shelf;
use super::universe::{Exclusion, Missing, Purpose, Universe};
use super::{Failure, Subscription};
use crate::model::names::{Quoted, listed, nearest_within};
use crate::plan::words::{folded, suggestion};
use crate::plan::{Result, tolerant};

/// How many changes to a Subscription are tried, in search of a hint.
const MOST_REMEDIES_TRIED: usize = 8;

/// `components` are the rules of each part of the problem that has no solution.
pub(super) fn failure(
    shelf: &mut Shelf<'_>,
    namespace: &Namespace,
    universe: &Universe,
    components: &[&[usize]],
) -> Result<Failure> {
    let conflict = Finder::new(&universe.problem, components[0], shelf.budget)
        .of_rules()?
        .unwrap_or_default();
    let mut hints = if components.len() == 1 {
        Vec::from_iter(remedy(shelf, namespace, universe, &conflict)?)
    } else {
        Vec::new()
    };
    let teller = Teller {
        universe,
        namespace,
        catalogs: &shelf.catalogs,
    };
    hints.extend(teller.hints(&conflict)?);
    if hints.is_empty() {
        hints.push(
            "these bundles cannot be installed together as they are published: tell their maintainers".to_owned(),
        );
    }
    let mut others = Vec::new();
    for rules in &components[1..] {
        let conflict = Finder::new(&universe.problem, rules, shelf.budget)
            .of_rules()?
            .unwrap_or_default();
        others.extend(conflict.rules.iter().filter_map(|&rule| {
            match universe.problem.rules[rule] {
                Rule::Subscription(list) => Some(teller.subscription(list).name.as_str()),
                Rule::Loose(node) => Some(universe.entries[node].bundle.name.as_str()),
                _ => None,
            }
        }));
    }
    hints.extend(
        (!others.is_empty())
            .then(|| format!("there is more to mend after that, in {}", listed(others))),
    );
    let (causes, olm_message) = (teller.causes(&conflict, &[]), teller.olm_message(&conflict));
    Ok(Failure {
        reason: "ConstraintsNotSatisfiable",
        causes,
        hints,
        olm_message,
    })
}

/// A change to one Subscription of the conflict with which the whole namespace resolves.
fn remedy(
    shelf: &mut Shelf<'_>,
    namespace: &Namespace,
    universe: &Universe,
    conflict: &Conflict,
) -> Result<Option<String>> {
    let mut changes = Vec::new();
    for &rule in conflict.rules.iter().rev() {
        let Rule::Subscription(list) = universe.problem.rules[rule] else {
            continue;
        };
        let (
            (old, Some(catalog)),
            Purpose::Subscription {
                current,
                missing: None,
            },
        ) = (&namespace.subscriptions[list], &universe.purposes[list])
        else {
            continue;
        };
        let (name, is_pinned) = (
            Quoted(&old.name),
            current.is_none() && !old.starting_csv.is_empty(),
        );
        let free = Subscription {
            starting_csv: String::new(),
            ..old.clone()
        };
        if is_pinned {
            changes.push((
                0,
                list,
                free.clone(),
                format!("subscription {name} has no `startingCSV`"),
            ));
        }
        let outline = shelf.outline(*catalog, &old.package)?;
        for (rank, channel) in (1..)
            .zip(&outline.channels)
            .filter(|it| !old.channel.is_empty() && *it.1 != old.channel)
        {
            let unpinned = if is_pinned {
                ", with no `startingCSV`"
            } else {
                ""
            };
            let change = format!(
                "subscription {name} follows channel {}{unpinned}",
                Quoted(channel)
            );
            changes.push((
                rank,
                list,
                Subscription {
                    channel: channel.clone(),
                    ..free.clone()
                },
                change,
            ));
        }
    }
    changes.sort_by_key(|change| change.0);
    'changes: for (_, list, subscription, change) in changes.into_iter().take(MOST_REMEDIES_TRIED) {
        let mut changed = namespace.clone();
        changed.subscriptions[list].0 = subscription;
        let Ok(Universe { problem, .. }) = Universe::new(shelf, &changed) else {
            continue;
        };
        for rules in problem.components() {
            if !Chooser::new(&problem, &rules, shelf.budget).is_satisfiable()? {
                continue 'changes;
            }
        }
        return Ok(Some(format!("it resolves if {change}")));
    }
    Ok(None)
}

impl Teller<'_> {
    /// What to do about each kind of cause in the conflict.
    fn hints(&self, conflict: &Conflict) -> Result<Vec<String>> {
        let Universe {
            problem,
            entries,
            purposes,
            exclusions,
            ..
        } = self.universe;
        let anchors = conflict
            .rules
            .iter()
            .filter_map(|&rule| match problem.rules[rule] {
                Rule::Subscription(list) => Some(self.subscription(list).name.as_str()),
                _ => None,
            });
        let (subscriptions, mut hints): (Vec<&str>, Vec<String>) = (anchors.collect(), Vec::new());
        for &rule in &conflict.rules {
            let hint = match problem.rules[rule] {
                Rule::Subscription(list) => match purposes[list] {
                    Purpose::Subscription {
                        missing: Some(missing),
                        ..
                    } => self.nearest(list, missing)?,
                    _ => continue,
                },
                Rule::Loose(node) if self.namespace.installed[node].phase == "Replacing" => {
                    format!(
                        "{} is being replaced, so this clears once the new CSV succeeds. If that has failed, delete it, \
                     or give the OperatorGroup `upgradeStrategy: UnsafeFailForward`",
                        Quoted(&entries[node].bundle.name)
                    )
                }
                Rule::Loose(node) => format!(
                    "delete the CSV {} if it is left over; its CRDs and their objects stay",
                    Quoted(&entries[node].bundle.name)
                ),
                Rule::Requires(_, list) if problem.lists[list].is_empty() => {
                    match self.universe.test(list) {
                        Some(Test::Package { name, .. }) => self.supply_of(name)?,
                        test => format!(
                            "add a catalog that supplies {}",
                            test.map(Test::to_string).unwrap_or_default()
                        ),
                    }
                }
                Rule::Deprecated(node) if entries[node].channel.is_none() => {
                    format!(
                        "delete the CSV {} and its Subscription, and subscribe afresh",
                        Quoted(&entries[node].bundle.name)
                    )
                }
                Rule::Deprecated(_) => {
                    "use a channel or a catalog that has a bundle without `olm.deprecated`"
                        .to_owned()
                }
                Rule::Exclusive(_)
                    if subscriptions.len() > 1
                        && matches!(exclusions[&rule], Exclusion::Property(_)) =>
                {
                    format!(
                        "remove one of the subscriptions {}",
                        listed(subscriptions.iter().copied())
                    )
                }
                _ => continue,
            };
            if hints.len() < 4 && !hints.contains(&hint) {
                hints.push(hint);
            }
        }
        Ok(hints)
    }

    fn supply_of(&self, package: &str) -> Result<String> {
        let mut releases = Vec::new();
        for source in self.catalogs {
            releases.extend(
                source
                    .catalog
                    .releases(package)?
                    .into_iter()
                    .map(|release| release.version),
            );
        }
        releases.sort_by_cached_key(|version| tolerant(version));
        releases.dedup();
        let all: Vec<(&str, bool)> = releases
            .iter()
            .map(|version| (version.as_str(), true))
            .collect();
        Ok(match all[..] {
            [] => format!("add a catalog that has package {}", Quoted(package)),
            _ => format!(
                "add a catalog with such a version of {}; there is only {}",
                Quoted(package),
                folded(&all, "and")
            ),
        })
    }

    fn nearest(&self, list: List, missing: Missing) -> Result<String> {
        let (
            Subscription {
                package,
                channel,
                starting_csv,
                ..
            },
            catalog,
        ) = &self.namespace.subscriptions[list];
        let seen = || listed(self.catalogs.iter().map(|it| it.name.as_str()));
        let Some(catalog) = catalog.map(|catalog| self.catalogs[catalog].catalog) else {
            return Ok(format!(
                "check its `source` and `sourceNamespace`; the catalogs in sight are {}",
                seen()
            ));
        };
        let outline = catalog.outline(package)?.unwrap_or_default();
        match missing {
            Missing::Catalog | Missing::Package => {
                for other in self.catalogs {
                    if other
                        .catalog
                        .outline(package)?
                        .is_some_and(|it| it.channels != outline.channels)
                    {
                        return Ok(format!("catalog {} has that package", Quoted(&other.name)));
                    }
                }
                let near = suggestion(package, catalog.package_names()?.iter().map(String::as_str));
                Ok(near.unwrap_or_else(|| {
                    "no package has a name like it; `opshelf search` looks further".to_owned()
                }))
            }
            Missing::Channel => Ok(outline.other_channels(channel)),
            Missing::Bundle => {
                let (mut holders, mut offered) = (Vec::new(), Vec::new());
                for name in &outline.channels {
                    let listed = catalog.listed(package, name)?;
                    holders.extend(
                        listed
                            .entries
                            .iter()
                            .any(|entry| entry.name == *starting_csv)
                            .then_some(name.as_str()),
                    );
                    let entries = listed
                        .entries
                        .into_iter()
                        .map(|entry| entry.name)
                        .zip(listed.versions);
                    offered.extend(entries.filter(|_| channel.is_empty() || name == channel));
                }
                let version = tolerant(starting_csv);
                let same = offered
                    .iter()
                    .find(|it| version.is_some() && tolerant(&it.1) == version)
                    .map(|it| &*it.0);
                let near = || {
                    nearest_within(
                        starting_csv.len(),
                        starting_csv,
                        offered.iter().rev().map(|it| &*it.0),
                    )
                };
                Ok(match same.or_else(near) {
                    _ if !holders.is_empty() => format!("that bundle is in {}", listed(holders)),
                    Some(near) => format!("did you mean {}?", Quoted(near)),
                    None => {
                        "`startingCSV` takes a bundle's name; `opshelf list` shows them".to_owned()
                    }
                })
            }
        }
    }
}
