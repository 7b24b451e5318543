//! Turns the moves of a namespace into each stage's actions and tasks, and into timelines.

use super::answer::{Action, Reason, ReleasePlan, Stage, Task, Timeline};
use super::barrier::Barrier;
use super::error::Result;
use super::round::Namespace;
use super::state::{Move, Operator};
use crate::plan::resolve::{Install, InstallReason};

/// Adds to a plan what the moves do. `operators` are those of the state that they end in.
pub fn add_actions(
    namespace: &Namespace<'_>,
    moves: &[Move<'_>],
    operators: &[Operator],
    plan: &mut ReleasePlan,
) -> Result<()> {
    for step in moves {
        add_tasks(&namespace.name, step, &mut plan.stages[step.before.release]);
    }
    for (index, operator) in operators.iter().enumerate() {
        let end = operator.blocked_at.unwrap_or(namespace.releases.len());
        let actions = actions_of(namespace, moves, index, end)?;
        // An upgrade that comes before a required action is listed with it, so that each of an
        // operator's actions starts where the one before has ended.
        let last_required = actions
            .iter()
            .rposition(|(_, action)| !matches!(action.reason, Some(Reason::Alongside)));
        for (position, (release, action)) in actions.into_iter().enumerate() {
            let stage = &mut plan.stages[release];
            if Some(position) <= last_required {
                stage.actions.push(action);
            } else {
                stage.alongside.push(action);
            }
        }
        plan.timelines
            .push(timeline(namespace, moves, index, operator));
    }
    Ok(())
}

/// Starts the action that takes an operator from one place to another, with no steps and no reason.
pub fn new_action(namespace: &str, before: Option<&Operator>, after: &Operator) -> Action {
    Action {
        namespace: namespace.to_owned(),
        package: after.package().to_owned(),
        channel: after.channel.clone().unwrap_or_default(),
        from: before.map(|before| before.bundle.name.clone()),
        to: after.bundle.name.clone(),
        steps: Vec::new(),
        reason: None,
        from_version: before.map(|before| before.bundle.version.to_string()),
        to_version: after.bundle.version.to_string(),
    }
}

/// Lists the actions of the operator at an index, each with the index of its release. `end` is the
/// index of the first release that the operator does not get to.
fn actions_of(
    namespace: &Namespace<'_>,
    moves: &[Move<'_>],
    index: usize,
    end: usize,
) -> Result<Vec<(usize, Action)>> {
    let mut actions: Vec<(usize, Action)> = Vec::new();
    for step in moves {
        let release = step.before.release;
        let before = step.before.operators.get(index);
        let Some(after) = step.after.operators.get(index) else {
            continue;
        };
        let install = step.install_of(after);
        let mut action = new_action(&namespace.name, before, after);
        if let Some(install) = install {
            action.channel.clone_from(&install.channel);
            action.steps.push(install.bundle.clone());
        } else if before.is_some_and(|before| before.channel == after.channel) {
            continue;
        }
        action.reason = Some(reason(namespace, before, install, release, end)?);
        match actions.last_mut() {
            Some((last_release, last))
                if *last_release == release && last.channel == action.channel =>
            {
                last.extend(action);
            }
            _ => actions.push((release, action)),
        }
    }
    Ok(actions)
}

impl Action {
    /// Appends the next upgrade in the same channel.
    pub(super) fn extend(&mut self, next: Self) {
        self.to = next.to;
        self.to_version = next.to_version;
        self.steps.extend(next.steps);
        if matches!(
            self.reason,
            Some(Reason::Alongside | Reason::SharedInstallPlan)
        ) && !matches!(next.reason, Some(Reason::Alongside))
        {
            self.reason = next.reason;
        }
    }
}

fn reason(
    namespace: &Namespace<'_>,
    before: Option<&Operator>,
    install: Option<&Install>,
    release: usize,
    end: usize,
) -> Result<Reason> {
    let Some(before) = before else {
        return Ok(Reason::Dependency);
    };
    if install.is_some() {
        for later in &namespace.releases[release + 1..end] {
            if let Some(barrier) = Barrier::find(before, later)? {
                return Ok(Reason::Barrier(barrier));
            }
        }
    }
    let graph = namespace.releases[release].graph_of(&before.subscription)?;
    if !graph.can_follow(before.channel()) {
        let is_gone = |channel: &&str| graph.package.channel_names().all(|name| name != *channel);
        return Ok(match before.channel().filter(is_gone) {
            Some(channel) => Reason::ChannelGone(channel.to_owned()),
            None => Reason::ChannelBroken,
        });
    }
    let Some(install) = install else {
        return Ok(Reason::SharedInstallPlan);
    };
    let mut reasons = install.reasons.iter();
    if reasons.any(|reason| matches!(reason, InstallReason::Dependency { .. })) {
        return Ok(Reason::Dependency);
    }
    let has_switched = before.channel().is_some_and(|own| own != install.channel);
    Ok(if has_switched {
        Reason::SharedInstallPlan
    } else {
        Reason::Alongside
    })
}

fn add_tasks(namespace: &str, step: &Move<'_>, stage: &mut Stage) {
    let mut upgrades = Vec::new();
    for (before, after) in step.before.operators.iter().zip(&step.after.operators) {
        let subscription = after.subscription_name().to_owned();
        if let Some(channel) = after.channel.clone()
            && before.channel != after.channel
        {
            stage.tasks.push(Task::Switch {
                namespace: namespace.to_owned(),
                subscription: subscription.clone(),
                channel,
            });
        }
        if before.bundle.name != after.bundle.name {
            upgrades.push((subscription, after.bundle.name.clone()));
        }
    }
    if step.round.is_some() {
        let added = step.after.operators[step.before.operators.len()..].iter();
        stage.tasks.push(Task::Approve {
            namespace: namespace.to_owned(),
            upgrades,
            new_dependencies: added.map(|own| own.bundle.name.clone()).collect(),
        });
    }
}

fn timeline(
    namespace: &Namespace<'_>,
    moves: &[Move<'_>],
    index: usize,
    last: &Operator,
) -> Timeline {
    let mut versions = vec![Vec::new(); namespace.releases.len()];
    for Move { before, .. } in moves {
        if let Some(operator) = before.operators.get(index).filter(|own| own.is_active()) {
            versions[before.release].push(operator.bundle.version.to_string());
            versions[before.release].dedup();
        }
    }
    Timeline {
        namespace: namespace.name.clone(),
        package: last.package().to_owned(),
        versions,
        blocked_at: last.blocked_at,
    }
}
