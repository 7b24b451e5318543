//! Says why an operator cannot enter a release.

use super::answer::{Blocker, ReleasePlan};
use super::barrier::{Barrier, BarrierKind};
use super::error::Result;
use super::round::{Namespace, Refusal};
use super::search::Search;
use super::state::{Operator, State};
use crate::model::names::{Quoted, non_empty};
use crate::plan::resolve::csv_to_bundle;

/// Adds a blocker for each operator that the search has left behind on its way from `start`.
pub fn add_blockers(
    namespace: &Namespace<'_>,
    search: &mut Search<'_, '_>,
    start: &State<'_>,
    operators: &[Operator],
    plan: &mut ReleasePlan,
) -> Result<()> {
    for (index, operator) in operators.iter().enumerate() {
        let Some(release) = operator.blocked_at else {
            continue;
        };
        let Some(barrier) = Barrier::find(operator, &namespace.releases[release])? else {
            continue;
        };
        let message = if barrier.kind == BarrierKind::PackageMissing {
            missing_package(namespace, operator, release)?
        } else {
            let mut could_alone = false;
            if let Some(first) = start.operators.get(index) {
                could_alone = search.outlooks.of(first, 0)?.cost.blocked[..=release]
                    .iter()
                    .all(|&count| count == 0);
            }
            let cause = why_no_upgrade_helps(namespace, search, operator, release, could_alone);
            format!("{barrier}{cause}")
        };
        plan.blockers.push(Blocker {
            namespace: namespace.name.clone(),
            package: operator.package().to_owned(),
            release: barrier.release,
            message,
        });
    }
    Ok(())
}

/// Adds a blocker for each CSV that nothing upgrades, and whose limit holds the cluster back.
pub fn add_unsubscribed_blockers(namespace: &Namespace<'_>, plan: &mut ReleasePlan) {
    for csv in &namespace.request.csvs {
        let name = Quoted(&csv.name);
        let Ok(bundle) = csv_to_bundle(csv, &[]) else {
            let doubt = format!(
                "the properties of {name} cannot be read, and may set `olm.maxOpenShiftVersion`"
            );
            plan.doubt(&namespace.name, None, doubt);
            continue;
        };
        let mut later = namespace.releases.iter().skip(1);
        if let Some(barrier) = later.find_map(|own| Barrier::of_limit(&bundle, own.version)) {
            plan.blockers.push(Blocker {
                namespace: namespace.name.clone(),
                package: non_empty(bundle.package).unwrap_or(bundle.name),
                release: barrier.release,
                message: format!("{barrier}, and {name} has no Subscription to upgrade it"),
            });
        }
    }
}

fn missing_package(
    namespace: &Namespace<'_>,
    operator: &Operator,
    release: usize,
) -> Result<String> {
    let version = namespace.releases[release].version;
    let later = &namespace.releases[release + 1..];
    for catalogs in later {
        if catalogs.graph_of(&operator.subscription)?.exists() {
            let back = catalogs.version;
            return Ok(format!(
                "the package is not in the {version} catalog, though it returns in {back}"
            ));
        }
    }
    let or_later = if later.is_empty() {
        ""
    } else {
        " or any later one that was given"
    };
    Ok(format!(
        "the package is not in the {version} catalog{or_later}"
    ))
}

/// Returns the end of a sentence that starts with the barrier.
fn why_no_upgrade_helps(
    namespace: &Namespace<'_>,
    search: &Search<'_, '_>,
    operator: &Operator,
    release: usize,
    could_alone: bool,
) -> String {
    const NO_HELP: &str = ", and upgrading the operator first does not help";
    let package = operator.package();
    let refusals = search.refusals.get(package).into_iter().flatten();
    let refused = refusals
        .filter(|(index, _)| *index < release)
        .max_by_key(|(index, _)| *index);
    let unrunnable = search.outlooks.unrunnable_before(package, release);
    let unrunnable = unrunnable.map(|(index, own)| (index, Refusal::CannotRun(own.clone())));
    match refused.cloned().or(unrunnable) {
        Some((index, refusal)) => {
            let version = namespace.releases[index].version;
            format!("{NO_HELP}. On {version}, {refusal}")
        }
        None if could_alone => {
            format!("{NO_HELP}, given the InstallPlans that OLM creates for this namespace")
        }
        None => NO_HELP.to_owned(),
    }
}
