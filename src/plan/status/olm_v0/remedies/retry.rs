//! How to make OLM try again. It retries no InstallPlan, so something has to be deleted.

use crate::model::names::{Quoted, listed};
use crate::plan::resolve::Error;
use crate::plan::status::kubectl::Kubectl;
use crate::plan::status::olm_v0::namespace::Namespace;
use crate::plan::status::olm_v0::operator::Operator;
use crate::plan::status::olm_v0::trial::Trial;
use crate::plan::status::reason::Remedy;

/// What deleting an operator's CSVs does, as a sentence.
pub const CSV_DELETION: &str = "That stops the operator; its CRDs and their objects stay.";

/// Returns the remedy that deletes least. One that could not be tried, or that failed its trial,
/// has no commands.
pub fn retry<'a>(namespace: &Namespace<'a>, operator: &Operator<'a>) -> Result<Remedy, Error> {
    let Some(package) = &operator.package else {
        return Ok(Remedy::new(
            "OLM creates a new InstallPlan if you delete the Subscription and its CSVs, and \
             subscribe again. Without the catalog, opshelf could not test this: first check that \
             the catalog still has this version.",
        ));
    };
    let awaited = operator.awaited_csv();
    let wanted = awaited.or(operator.csv.map(|csv| csv.name.as_str()));

    if let Some(plan) = operator.plan_object()
        && can_forget_plan(namespace, operator)
    {
        let mut trial = Trial::of(namespace, operator, package);
        trial.delete_plan();
        // Without a CSV to upgrade, OLM may start from the head, or from an old `startingCSV`.
        if let Some(step) = trial.first_step()?
            && (operator.csv.is_some() || Some(step.next.bundle.as_str()) == wanted)
        {
            let bundle = Quoted(&step.next.bundle);
            let advice = format!("Delete {plan}, and OLM creates a new one for {bundle}.");
            return Ok(Remedy::new(advice).run(Kubectl::delete(&plan)));
        }
    }

    let mut trial = Trial::of(namespace, operator, package);
    trial.reinstall(wanted);
    Ok(match trial.first_step()? {
        Some(step) => {
            let setting = format!("`startingCSV` {}", Quoted(&step.next.bundle));
            reinstall(namespace, operator, &setting)
        }
        None => Remedy::new(
            "Do not delete the operator yet: a new Subscription could not install this version \
             from the catalog as it is.",
        ),
    })
}

/// OLM forgets a deleted plan only while the CSV of that plan does not exist. A dependency's
/// Subscription that forgets its plan looks for the one that created it, and fails the namespace
/// if that is gone.
fn can_forget_plan(namespace: &Namespace<'_>, operator: &Operator<'_>) -> bool {
    let is_awaited_dependency = |own: &Operator<'_>| {
        own.subscription.status.generated_by.is_some() && own.awaited_csv().is_some()
    };
    operator.awaited_csv().is_some()
        && operator.rival_csvs.is_empty()
        && operator.condition("InstallPlanMissing").is_none()
        && !namespace.operators.iter().any(is_awaited_dependency)
}

/// Advises deleting the Subscription and its CSVs, and subscribing again with a `setting`.
pub fn reinstall(namespace: &Namespace<'_>, operator: &Operator<'_>, setting: &str) -> Remedy {
    let subscription = operator.object();
    let csvs = operator.csvs().chain(operator.rival_csvs.iter().copied());
    let csvs: Vec<&str> = csvs.map(|csv| csv.name.as_str()).collect();
    let deletion = match csvs[..] {
        [] => "and delete it.".to_owned(),
        _ => format!(
            "and delete it with {}. {CSV_DELETION}",
            listed(csvs.iter().copied())
        ),
    };
    let mut remedy = Remedy::new(format!(
        "Save the Subscription, {deletion} Create it again from its `spec`, with {setting}."
    ))
    .run(Kubectl::on(&subscription, "get", &["-o", "yaml"]))
    .run(Kubectl::delete(&subscription));
    for csv in csvs {
        remedy = remedy.run(Kubectl::delete(&namespace.csv_object(csv)));
    }
    remedy
}
