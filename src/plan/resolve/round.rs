//! One round: from a namespace to its next InstallPlan, and to the namespace that follows from that.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::channel::Channel;
use super::choice::{Chooser, EVERY_ORDER_UP_TO, Variation};
use super::explain::Teller;
use super::failure::failure;
use super::held::Holds;
use super::namespace::{Installed, Namespace};
use super::problem::{Node, Rule};
use super::shelf::Shelf;
use super::sources::Bound;
use super::universe::{Purpose, Universe};
use super::{Failure, Install, Resolution, Stop, Subscription};
use crate::model::names::{Quoted, listed};
use crate::plan::Result;
use crate::plan::crd::Safety;

/// Also gives the catalog of each bundle to install, and moves the namespace on as if the plan had succeeded.
pub(super) fn play(
    shelf: &mut Shelf<'_>,
    namespace: &mut Namespace,
) -> Result<(Resolution, Vec<usize>)> {
    let failed = |failure: Failure| Ok((failure.into(), Vec::new()));
    let universe = match Universe::new(shelf, namespace) {
        Ok(universe) => universe,
        Err(Stop::Abort(failure)) => return failed(failure),
        Err(Stop::Error(error)) => return Err(error),
    };
    let components = universe.problem.components();
    let (mut choosers, mut unsatisfiable) = (Vec::new(), Vec::new());
    for rules in &components {
        let mut chooser = Chooser::new(&universe.problem, rules, shelf.budget);
        if chooser.is_satisfiable()? {
            choosers.push(chooser)
        } else {
            unsatisfiable.push(&rules[..])
        }
    }
    if !unsatisfiable.is_empty() {
        return failed(failure(shelf, namespace, &universe, &unsatisfiable)?);
    }

    let mut followed = Vec::new();
    for (subscription, catalog) in &namespace.subscriptions {
        followed.push(shelf.channels(
            catalog.unwrap_or_default(),
            &subscription.package,
            &subscription.channel,
        )?);
    }
    let teller = Teller {
        universe: &universe,
        namespace,
        catalogs: &shelf.catalogs,
    };
    let (mut resolution, mut plan) = (
        Resolution {
            satisfiable: true,
            ..Resolution::default()
        },
        Vec::new(),
    );
    for (rules, mut chooser) in components.iter().zip(choosers) {
        let picks = chooser.choose()?;
        note_order(teller, &mut chooser, &picks, &mut resolution)?;
        let mut holds = Holds::new(teller, rules, &picks, shelf.budget);
        for &rule in rules {
            if let Rule::Subscription(list) = universe.problem.rules[rule] {
                resolution
                    .held_back
                    .extend(holds.of_subscription(list, &followed[list])?);
            }
        }
        for (node, channel) in picks
            .iter()
            .filter_map(|&node| Some((node, universe.entries[node].channel.as_ref()?)))
        {
            if let Some(failure) = unparsable_id(teller, node, channel) {
                return failed(failure);
            }
            if let Some(install) = install(teller, node, channel, &picks) {
                resolution.held_back.extend(
                    install
                        .new_subscription
                        .as_ref()
                        .map(|_| holds.of_dependency(node))
                        .transpose()?
                        .flatten(),
                );
                plan.push((install, node, channel));
            }
        }
    }
    plan.sort_by(|a, b| a.0.bundle.cmp(&b.0.bundle));
    resolution
        .held_back
        .sort_by(|a, b| a.package.cmp(&b.package));
    resolution
        .held_back
        .dedup_by(|a, b| (&a.bundle, &a.channel) == (&b.bundle, &b.channel));
    resolution.needs_approval =
        !plan.is_empty() && namespace.subscriptions.iter().any(|(it, _)| it.is_manual);
    for (install, node, channel) in &plan {
        apply(
            namespace,
            install,
            channel,
            Installed {
                bundle: Rc::clone(&universe.entries[*node].bundle),
                phase: String::new(),
            },
        );
    }
    let catalogs;
    (resolution.install, catalogs) = plan
        .into_iter()
        .map(|(install, _, channel)| (install, channel.catalog))
        .unzip();
    Ok((resolution, catalogs))
}

fn matches((subscription, catalog): &Bound, channel: &Channel) -> bool {
    let Subscription {
        package,
        channel: followed,
        ..
    } = subscription;
    *package == channel.package
        && *catalog == Some(channel.catalog)
        && (followed.is_empty() || *followed == channel.name)
}

/// `None` if every Subscription that matches the entry has it already.
fn install(teller: Teller<'_>, node: Node, channel: &Channel, picks: &[Node]) -> Option<Install> {
    let Teller {
        universe,
        namespace,
        catalogs,
    } = teller;
    let (bundle, catalog, problem) = (
        &universe.entries[node].bundle,
        &catalogs[channel.catalog],
        &universe.problem,
    );
    let matching: Vec<&Subscription> = namespace
        .subscriptions
        .iter()
        .filter(|it| matches(it, channel))
        .map(|it| &it.0)
        .collect();
    let is_current =
        !matching.is_empty() && matching.iter().all(|it| it.current_csv == bundle.name);
    if is_current && namespace.find(&bundle.name).is_some() {
        return None;
    }
    let (mut reasons, mut replaces) = (Vec::new(), None);
    for list in
        (0..namespace.subscriptions.len()).filter(|&list| problem.lists[list].contains(&node))
    {
        reasons.push(format!(
            "subscription {}",
            Quoted(&teller.subscription(list).name)
        ));
        if let Purpose::Subscription {
            current: Some(current),
            ..
        } = universe.purposes[list]
        {
            replaces = Some(universe.entries[current].bundle.name.clone());
        }
    }
    for &by in picks.iter().filter(|&&by| by != node) {
        if let Some(test) = problem.needs[by]
            .iter()
            .find(|&&it| problem.lists[it].contains(&node))
            .and_then(|&it| universe.test(it))
        {
            reasons.push(format!(
                "{} needs {test}",
                Quoted(&universe.entries[by].bundle.name)
            ));
        }
    }
    let new_name = || {
        format!(
            "{}-{}-{}-{}",
            channel.package, channel.name, catalog.name, catalog.namespace
        )
    };
    Some(Install {
        bundle: bundle.name.clone(),
        version: bundle.written.clone(),
        package: channel.package.clone(),
        channel: channel.name.clone(),
        catalog: catalog.name.clone(),
        reason: reasons.join("; "),
        replaces,
        new_subscription: matching.is_empty().then(new_name),
        crds: Safety::default(),
        notes: Vec::from_iter(is_current.then(|| {
            "it is the Subscription's `currentCSV`, so OLM has planned it already".into()
        })),
    })
}

fn apply(namespace: &mut Namespace, install: &Install, channel: &Channel, installed: Installed) {
    if let Some(name) = install.new_subscription.clone() {
        let (package, followed) = (install.package.clone(), install.channel.clone());
        let subscription = Subscription {
            name,
            package,
            channel: followed,
            ..Subscription::default()
        };
        namespace
            .subscriptions
            .push((subscription, Some(channel.catalog)));
    }
    for (subscription, _) in namespace
        .subscriptions
        .iter_mut()
        .filter(|it| matches(it, channel))
    {
        (subscription.installed_csv, subscription.current_csv) =
            (install.bundle.clone(), install.bundle.clone());
    }
    namespace.installed.retain(|it| {
        it.bundle.name != install.bundle && Some(&it.bundle.name) != install.replaces.as_ref()
    });
    let at = namespace
        .installed
        .partition_point(|it| it.bundle.name < install.bundle);
    namespace.installed.insert(at, installed);
}

fn note_order(
    teller: Teller<'_>,
    chooser: &mut Chooser<'_>,
    picks: &[Node],
    resolution: &mut Resolution,
) -> Result<()> {
    // An entry with the name of an installed CSV changes nothing, just as that CSV does.
    let new = |picks: &[Node]| -> BTreeSet<(&str, Option<usize>)> {
        let entries = picks.iter().map(|&node| &teller.universe.entries[node]);
        let entries = entries.filter(|entry| teller.namespace.find(&entry.bundle.name).is_none());
        entries
            .map(|entry| (entry.bundle.name.as_str(), entry.catalog()))
            .collect()
    };
    let ours = new(picks);
    match chooser.variation(|other| new(other) == ours)? {
        Variation::None => {}
        Variation::Other(other) => {
            let only = |a: &BTreeSet<_>, b: &BTreeSet<_>| match a.difference(b).map(|it: &(&str, _)| it.0).collect::<Vec<_>>() {
                names if names.is_empty() => "nothing".to_owned(),
                names => listed(names),
            };
            let (theirs, ours) = (only(&new(&other), &ours), only(&ours, &new(&other)));
            resolution.depends_on_order = true;
            resolution.notes.push(format!(
                "OLM takes subscriptions and loose CSVs in a random order, and another order installs {theirs} in place of {ours}"
            ));
        }
        Variation::Unproven => resolution.notes.push(format!(
            "more than {EVERY_ORDER_UP_TO} subscriptions and loose CSVs compete; the orders of them that were tried agree, \
             but OLM may take another"
        )),
    }
    Ok(())
}

/// OLM finds a chosen entry again by splitting its id at each `/`.
fn unparsable_id(teller: Teller<'_>, node: Node, channel: &Channel) -> Option<Failure> {
    let bundle = &teller.universe.entries[node].bundle.name;
    let name = [&channel.name, bundle]
        .into_iter()
        .find(|name| name.contains('/'))?;
    let cause = format!(
        "OLM chooses {}, and then fails on the `/` in {}",
        Quoted(bundle),
        Quoted(name)
    );
    let message = format!(
        "unable to parse identifier {} for source info",
        teller.id(node)
    );
    Some(Failure::abort(cause, "rename it in the catalog", message))
}
