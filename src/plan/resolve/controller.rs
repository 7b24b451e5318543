//! The rules of OLM's controller around the resolver, which decide whether what the resolver has
//! chosen becomes an InstallPlan.

use super::namespace::{ActiveSubscription, Namespace, Progress};
use super::outcome::note::Note;
use super::outcome::obstacle::Obstacle;
use super::outcome::resolution::Install;
use super::round::{Plan, PlannedInstall, Round};

/// Returns what OLM does with a round.
///
/// No round runs while every Subscription awaits an InstallPlan, and a round makes one only if some
/// `currentCSV` changes and its bundles can be unpacked. Bundles that a pending InstallPlan holds
/// already stay in the answer.
pub fn act_on(round: Round, namespace: &Namespace) -> Round {
    let mut plan = match round {
        Round::Planned(plan) => plan,
        Round::Failed(_) if namespace.is_waiting() => {
            return Round::Planned(without_installs(Plan::default(), namespace));
        }
        Round::Failed(failure) => return Round::Failed(failure),
    };
    let mut installs = plan.installs.iter();
    let changes_current_csv = installs.any(|planned| planned.changes_current_csv);
    if changes_current_csv && !namespace.is_waiting() {
        let mut subscriptions = namespace.subscriptions.iter();
        if subscriptions.any(|subscription| subscription.spec.has_failed_unpack) {
            let bundles = withdraw_installs(&mut plan)
                .into_iter()
                .map(|install| install.bundle)
                .collect();
            plan.obstacles.push(Obstacle::UnpackFailed { bundles });
        }
        return Round::Planned(plan);
    }
    if !changes_current_csv && is_pending_already(&plan.installs, namespace) {
        if namespace.is_waiting() {
            plan.notes.push(Note::AllSubscriptionsPending);
        }
        return Round::Planned(plan);
    }
    Round::Planned(without_installs(plan, namespace))
}

/// Tells whether an InstallPlan is under way, and no Subscription is left out of it.
fn is_pending_already(installs: &[PlannedInstall], namespace: &Namespace) -> bool {
    let mut is_under_way = false;
    for subscription in &namespace.subscriptions {
        if obstacle_of(subscription).is_some() {
            return false;
        }
        is_under_way |= subscription.progress == Progress::PlanPending;
    }
    let mut installs = installs.iter();
    is_under_way && installs.any(|planned| planned.install.new_subscription.is_none())
}

fn without_installs(mut plan: Plan, namespace: &Namespace) -> Plan {
    let mut is_under_way = false;
    for subscription in &namespace.subscriptions {
        if let Some(obstacle) = obstacle_of(subscription) {
            plan.obstacles.push(obstacle);
        } else if subscription.progress == Progress::PlanPending
            && let Some(csv) = subscription.spec.current_csv.clone()
        {
            is_under_way = true;
            plan.notes.push(Note::PlanPending {
                subscription: subscription.name.clone(),
                csv,
            });
        }
    }
    for install in withdraw_installs(&mut plan) {
        if install.new_subscription.is_some() && !is_under_way {
            plan.obstacles.push(Obstacle::DependencyNotPlanned {
                bundle: install.bundle,
                package: install.package,
                channel: install.channel,
            });
        }
    }
    if is_under_way && namespace.is_waiting() {
        plan.notes.push(Note::AllSubscriptionsPending);
    }
    plan
}

/// Takes the bundles out of a plan, along with what is said of them.
fn withdraw_installs(plan: &mut Plan) -> Vec<Install> {
    let mut installs = Vec::new();
    for PlannedInstall { install, .. } in plan.installs.drain(..) {
        plan.held_back.retain(|held| held.bundle != install.bundle);
        installs.push(install);
    }
    installs
}

fn obstacle_of(active: &ActiveSubscription) -> Option<Obstacle> {
    let subscription = active.name.clone();
    let csv = active.spec.current_csv.clone()?;
    match active.progress {
        Progress::Settled | Progress::PlanPending => None,
        Progress::PlanFailed => Some(Obstacle::PlanFailed { subscription, csv }),
        Progress::CsvMissing => Some(Obstacle::CsvMissing { subscription, csv }),
    }
}
