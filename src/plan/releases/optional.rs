//! How far a namespace's operators could go besides, once the cluster runs the last release.

use std::collections::{BTreeMap, HashSet};

use super::actions::new_action;
use super::answer::Action;
use super::error::Result;
use super::graph::PackageGraph;
use super::round::{Approval, Namespace};
use super::state::{Operator, State};

/// Approves InstallPlans from the plan's end until one fails or none is left. An operator with no
/// upgrade in its own channel switches to one with a newer head.
pub fn optional_actions<'a>(namespace: &Namespace<'a>, end: &State<'a>) -> Result<Vec<Action>> {
    let mut state = end.clone();
    state.release = namespace.releases.len() - 1;
    let release = &namespace.releases[state.release];
    let mut by_operator: BTreeMap<usize, Vec<Action>> = BTreeMap::new();
    let mut visited = HashSet::new();
    while visited.insert(state.key()) {
        let mut switched = state.clone();
        for operator in switched.operators.iter_mut().filter(|own| own.is_active()) {
            let graph = release.graph_of(&operator.subscription)?;
            operator.channel = onward_channel(&graph, operator);
        }
        // An InstallPlan that fails for a switch may succeed without any.
        let mut approval = namespace.approve(&switched)?;
        if matches!(approval, Approval::Refused(_)) && switched.key() != state.key() {
            approval = namespace.approve(&state)?;
        }
        let Approval::Installed(next, round) = approval else {
            break;
        };
        for (index, after) in next.operators.iter().enumerate() {
            let mut installs = round.install.iter();
            let Some(install) = installs.find(|own| own.bundle == after.bundle.name) else {
                continue;
            };
            let mut action = new_action(&namespace.name, state.operators.get(index), after);
            action.channel.clone_from(&install.channel);
            action.steps.push(install.bundle.clone());
            let actions = by_operator.entry(index).or_default();
            match actions.last_mut() {
                Some(last) if last.channel == action.channel => last.extend(action),
                _ => actions.push(action),
            }
        }
        state = next;
    }
    Ok(by_operator.into_values().flatten().collect())
}

/// Returns the operator's own channel while that upgrades it, and then the one with the newest head
/// of those that do.
fn onward_channel(graph: &PackageGraph, operator: &Operator) -> Option<String> {
    let bundle = &operator.bundle;
    if graph
        .successors(operator.channel(), bundle)
        .next()
        .is_some()
    {
        return operator.channel.clone();
    }
    let newest = graph
        .heads()
        .filter(|(_, head)| head.version.tolerant() > bundle.version.tolerant())
        .filter(|&(channel, _)| graph.package.channel_notice(channel).is_none())
        .filter(|&(channel, _)| graph.successors(Some(channel), bundle).next().is_some())
        .min_by_key(|&(_, head)| std::cmp::Reverse(head.version.tolerant()));
    match newest {
        Some((channel, _)) => Some(channel.to_owned()),
        None => operator.channel.clone(),
    }
}
