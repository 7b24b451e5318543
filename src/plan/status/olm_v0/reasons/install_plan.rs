//! What a Subscription's InstallPlan shows: that it awaits approval, has failed, or is gone.

use serde_json::json;

use crate::model::names::{Quoted, listed};
use crate::plan::reported::Kind;
use crate::plan::resolve::Error;
use crate::plan::status::code::{Code, Effect};
use crate::plan::status::kubectl::Kubectl;
use crate::plan::status::object::ObjectRef;
use crate::plan::status::olm_v0::forecast::Forecast;
use crate::plan::status::olm_v0::index::Absence;
use crate::plan::status::olm_v0::namespace::Namespace;
use crate::plan::status::olm_v0::olm_message::removed_stored_version;
use crate::plan::status::olm_v0::operator::Operator;
use crate::plan::status::olm_v0::remedies::retry::retry;
use crate::plan::status::reason::{Reason, Remedy};
use crate::plan::status::said::Said;

/// A reason names no more manual Subscriptions than this among its objects.
const MAX_NEIGHBORS: usize = 10;

/// Returns `None` if the plan is complete and has made its CSV, or if there is no plan.
pub fn reason<'a>(
    namespace: &Namespace<'a>,
    operator: &Operator<'a>,
    forecast: &Forecast,
) -> Result<Option<Reason>, Error> {
    let reason = if operator.has_failed_plan() {
        failed(namespace, operator)?
    } else if operator.has_lost_csv() {
        lost_csv(namespace, operator)?
    } else {
        match pending_phase(operator) {
            Some("RequiresApproval") => approval(namespace, operator, forecast),
            Some(phase) => under_way(operator, phase),
            None => return Ok(None),
        }
    };
    Ok(Some(reason.about(operator.plan_object())))
}

/// Returns the phase of a plan that is not complete. The Subscription repeats it as a reason.
fn pending_phase<'a>(operator: &Operator<'a>) -> Option<&'a str> {
    let Some(plan) = operator.plan else {
        let reported = operator.condition("InstallPlanPending");
        let reported = reported.map(|condition| condition.reason.as_str());
        return reported.or(operator.awaited_csv().map(|_| ""));
    };
    // A Subscription may refer to a plan that only upgrades its neighbours.
    let is_concerned = operator.awaited_csv().is_some()
        || operator
            .csv
            .is_some_and(|csv| plan.csvs.contains(&csv.name));
    match plan.phase.as_deref().unwrap_or_default() {
        _ if !is_concerned => None,
        "Complete" => None,
        "RequiresApproval" if plan.is_approved => Some("Installing"),
        phase => Some(phase),
    }
}

/// Names the plan for a sentence.
fn plan_name(operator: &Operator<'_>) -> String {
    let plan = operator.plan_object();
    plan.map_or("its InstallPlan".to_owned(), |plan| plan.to_string())
}

/// Returns the name of the CSV that the plan is to make or has made.
fn planned_csv<'a>(operator: &Operator<'a>) -> &'a str {
    let existing = operator.csv.map(|csv| csv.name.as_str());
    operator
        .awaited_csv()
        .or(existing)
        .unwrap_or(&operator.subscription.package)
}

fn under_way(operator: &Operator<'_>, phase: &str) -> Reason {
    let plan = plan_name(operator);
    let csv = Quoted(planned_csv(operator));
    let mut reason = match phase {
        "" | "Planning" | "Installing" | "InstallPlanNotYetReconciled" => {
            Reason::new(Code::InProgress, format!("{plan} will install {csv}"))
        }
        _ => Reason::new(
            Code::UnknownState,
            format!("{plan} for {csv} is in phase {}", Quoted(phase)),
        ),
    };
    let pending = operator
        .condition("InstallPlanPending")
        .map(|own| own.message.as_str());
    let said = operator
        .plan
        .and_then(|plan| plan.message.as_deref())
        .or(pending);
    if let Some(said) = said.filter(|text| !text.is_empty()) {
        reason.message += &format!(". OLM says {}", Said(said));
    }
    reason
}

fn approval(namespace: &Namespace<'_>, operator: &Operator<'_>, forecast: &Forecast) -> Reason {
    let own_csv = planned_csv(operator);
    let mut message = format!(
        "{} for {} is waiting for approval",
        plan_name(operator),
        Quoted(own_csv)
    );
    let mut objects = vec![namespace.csv_object(own_csv)];
    if !operator.subscription.is_manual {
        let manual = namespace
            .operators
            .iter()
            .filter(|other| other.subscription.is_manual);
        let manual: Vec<&Operator<'_>> = manual.collect();
        if !manual.is_empty() {
            message += &format!(
                ". Its own approval is automatic, but {} uses manual approval, which applies to \
                 the whole namespace",
                listed(
                    manual
                        .iter()
                        .map(|other| other.subscription.package.as_str())
                )
            );
        }
        objects.extend(
            manual
                .iter()
                .take(MAX_NEIGHBORS)
                .map(|other| other.object()),
        );
    }

    let planned = operator
        .plan
        .iter()
        .flat_map(|plan| &plan.csvs)
        .map(String::as_str);
    let others: Vec<&str> = planned.filter(|&csv| csv != own_csv).collect();
    let is_planned = |bundle: &str| bundle == own_csv || others.contains(&bundle);
    let failing = forecast
        .all_steps()
        .filter(|step| step.fails() && is_planned(&step.next.bundle));
    let remedy = match failing.map(|step| &step.next.bundle).min() {
        Some(bundle) => Remedy::new(format!(
            "Do not approve it yet: {} would not start.",
            Quoted(bundle)
        )),
        None => approve(operator, &others, forecast),
    };
    Reason::new(Code::ApprovalPending, message)
        .about(objects)
        .with_remedy(remedy)
}

fn approve(operator: &Operator<'_>, others: &[&str], forecast: &Forecast) -> Remedy {
    let mut advice = "Approve it.".to_owned();
    if !others.is_empty() {
        advice += &format!(" That also installs {}.", listed(others.iter().copied()));
    }
    if let [_, later @ ..] = forecast.steps(&operator.subscription.package)
        && let Some(last) = later.last()
    {
        let (count, last) = (later.len(), Quoted(&last.next.bundle));
        advice += &match count {
            1 => format!(" One more upgrade follows, to {last}."),
            _ => format!(" {count} more upgrades follow, up to {last}."),
        };
    }
    let mut remedy = Remedy::new(advice);
    if let Some(plan) = operator.plan_object() {
        remedy = remedy.run(Kubectl::patch(&plan, &json!({"spec": {"approved": true}})));
    }
    remedy
}

fn failed<'a>(namespace: &Namespace<'a>, operator: &Operator<'a>) -> Result<Reason, Error> {
    let on_plan = operator.plan.and_then(|plan| {
        let installed = plan.conditions.if_false("Installed");
        installed.map(|own| &own.message).or(plan.message.as_ref())
    });
    let on_subscription = operator
        .condition("InstallPlanFailed")
        .map(|own| &own.message);
    let said = on_plan.or(on_subscription).map_or("", String::as_str);
    let plan = plan_name(operator);
    let csv = planned_csv(operator);
    let objects = [namespace.csv_object(csv)];
    let csv = Quoted(csv);

    let has_succeeded = operator
        .csv
        .is_some_and(|csv| csv.phase.as_deref() == Some("Succeeded"));
    if has_succeeded && operator.awaited_csv().is_none() {
        let message = format!(
            "{csv} runs, but {plan} failed, so some of the bundle's objects may be missing: {}",
            Said(said)
        );
        let reason = Reason::new(Code::InstallPlanFailed, message).about(objects);
        return Ok(reason.with_effect(Effect::Uncertain));
    }
    let retry = retry(namespace, operator)?;
    let Some((crd, version)) = removed_stored_version(said) else {
        let message = format!(
            "{plan} for {csv} has failed, and OLM does not retry it: {}",
            Said(said)
        );
        let remedy = retry.after("Fix that first, and then retry:");
        return Ok(Reason::new(Code::InstallPlanFailed, message)
            .about(objects)
            .with_remedy(remedy));
    };
    let crd = ObjectRef::cluster_scoped(Kind::CustomResourceDefinition, crd);
    let version = Quoted(version);
    let message = format!(
        "{plan} has failed with a risk of data loss: {csv} removes version {version} of {crd}, \
         in which objects may still be stored"
    );
    let remedy = retry.after(&format!(
        "First migrate the CRD's objects to a version that stays, and remove {version} from its \
         `status.storedVersions`. Only then retry:"
    ));
    Ok(Reason::new(Code::CrdDataLoss, message)
        .about(objects)
        .about([crd])
        .with_remedy(remedy))
}

/// Explains a CSV whose requirements are `unmet` because its plan was deleted before it completed.
pub fn deleted<'a>(
    namespace: &Namespace<'a>,
    operator: &Operator<'a>,
    unmet: Reason,
) -> Result<Reason, Error> {
    let message = format!(
        "{} has been deleted and OLM does not recreate it, so the rest of the bundle will not be \
         installed: {}",
        plan_name(operator),
        unmet.message
    );
    let remedy = retry(namespace, operator)?.after(
        "If that plan had failed, fix the cause first: often a CRD drops a version that is still \
         in its `status.storedVersions`. Only then retry:",
    );
    Ok(Reason::new(Code::InstallPlanMissing, message)
        .about(operator.plan_object())
        .about(unmet.objects)
        .with_remedy(remedy))
}

/// Explains a dependency's Subscription that refers to no plan, and whose annotation names one that
/// is gone. OLM gives up on the namespace when it fails to get that plan, and only logs it.
pub fn lost_origin(namespace: &Namespace<'_>, operator: &Operator<'_>) -> Option<Reason> {
    let name = operator.subscription.status.generated_by.as_deref()?;
    let is_gone = namespace.absence(Kind::InstallPlan) == Absence::Certain
        && !namespace.objects.install_plans.contains_key(name);
    if operator.subscription.has_install_plan || !is_gone {
        return None;
    }
    let plan = namespace.object(Kind::InstallPlan, name);
    let subscription = operator.object();
    let message = format!(
        "the annotation `olm.generated-by` of {subscription} names {plan}, which does not exist, \
         so OLM does not resolve the namespace"
    );
    let remove = Kubectl::on(&subscription, "annotate", &["olm.generated-by-"]);
    let reason = Reason::new(Code::InstallPlanMissing, message).about([subscription, plan]);
    Some(reason.with_remedy(Remedy::new("Remove the annotation.").run(remove)))
}

fn lost_csv<'a>(namespace: &Namespace<'a>, operator: &Operator<'a>) -> Result<Reason, Error> {
    let name = planned_csv(operator);
    let objects = [namespace.csv_object(name)];
    let csv = Quoted(name);
    // OLM leaves this state as soon as it sees that the CSV is gone.
    if operator.subscription.status.state.as_deref() != Some("UpgradePending") {
        let is_copy = namespace
            .objects
            .copied_csvs
            .iter()
            .any(|copy| copy.name == name);
        let reason = if is_copy
            || namespace.absence(Kind::ClusterServiceVersion) == Absence::Certain
        {
            let message = format!(
                "OLM considers {csv} installed, but the namespace has at most a copied CSV, from \
                 an operator in another namespace"
            );
            Reason::new(Code::CsvMissing, message)
        } else {
            let message =
                format!("the state does not include {csv}, so it is unknown whether it is running");
            Reason::new(Code::NotChecked, message)
        };
        return Ok(reason.about(objects));
    }
    let message = format!("{csv} does not exist, and OLM does not install a CSV twice");
    let remedy = retry(namespace, operator)?;
    Ok(Reason::new(Code::CsvMissing, message)
        .about(objects)
        .with_remedy(remedy))
}
