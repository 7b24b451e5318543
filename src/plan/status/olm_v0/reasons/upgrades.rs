//! What lies between an operator and the head of its channel. OLM reports none of this.

use super::resolution::{bundles_in, lacks_supply, sentences};
use crate::model::names::{Quoted, counted, listed, shown};
use crate::plan::crd::Verdict;
use crate::plan::reported::Kind;
use crate::plan::resolve::{Cause, Error, Exclusion, HeldBack};
use crate::plan::status::code::{Code, Effect};
use crate::plan::status::object::ObjectRef;
use crate::plan::status::olm_v0::forecast::{Forecast, Step};
use crate::plan::status::olm_v0::namespace::Namespace;
use crate::plan::status::olm_v0::operator::Operator;
use crate::plan::status::olm_v0::remedies::channel::best_switch;
use crate::plan::status::reason::{Reason, Remedy};

/// Returns what keeps the operator from the head, or may, once each plan is approved.
pub fn obstacles<'a>(
    namespace: &Namespace<'a>,
    operator: &Operator<'a>,
    forecast: &Forecast,
) -> Result<Vec<Reason>, Error> {
    let package = &operator.subscription.package;
    let steps = forecast.steps(package);
    let mut reasons = Vec::from_iter(steps.iter().filter_map(unsafe_crds));
    if let Some(last) = steps.last()
        && let Some(blocker) = &last.blocker
    {
        let bundle = &last.next.bundle;
        let message = format!("OLM will select {}, but {blocker}", Quoted(bundle));
        let remedy = Remedy::new(
            "Fix this before OLM reaches that version. Manual approval keeps the operator on its \
             current version until then.",
        );
        let reason = Reason::new(Code::CannotRun, message).about([namespace.csv_object(bundle)]);
        reasons.push(reason.with_remedy(remedy));
    } else if let Some(held) = forecast.held_back(package) {
        reasons.extend(held_back(namespace, operator, held, !steps.is_empty())?);
    }
    Ok(reasons)
}

/// Tells of steps that OLM has not begun, though nothing stops it.
pub fn available(operator: &Operator<'_>, steps: &[Step]) -> Option<Reason> {
    let (first, last) = (steps.first()?, steps.last()?);
    let (first, last) = (Quoted(&first.next.bundle), Quoted(&last.next.bundle));
    let mut message = match operator.csv {
        Some(_) => format!("an upgrade to {first} is available"),
        None => format!("{first} is available to install"),
    };
    match steps.len() - 1 {
        0 => {}
        1 => message += &format!(". One more upgrade follows, to {last}"),
        more => message += &format!(". {more} more upgrades follow, up to {last}"),
    }
    if operator.condition("BundleUnpacking").is_some() {
        message += ". OLM is unpacking a bundle";
        return Some(Reason::new(Code::InProgress, message));
    }
    let remedy = Remedy::new(
        "OLM has not created the InstallPlan yet; it can cache a catalog for up to 30 minutes. If \
         it takes longer, check that the cluster serves this same catalog and that OLM's \
         catalog-operator is running.",
    );
    let reason = Reason::new(Code::UpgradeAvailable, message).about([operator.catalog.object()]);
    Some(reason.with_remedy(remedy))
}

fn unsafe_crds(step: &Step) -> Option<Reason> {
    let findings = step
        .crds
        .findings
        .iter()
        .filter(|own| own.verdict >= Verdict::Risky);
    let worst = findings
        .clone()
        .rev()
        .max_by_key(|finding| finding.verdict)?;
    let outcome = match worst.verdict {
        Verdict::Blocked => "will fail",
        _ => "may fail or lose data",
    };
    let mut message = format!(
        "the upgrade to {} {outcome} on CRD {}: {}",
        Quoted(&step.next.bundle),
        Quoted(&worst.crd),
        shown(&worst.message)
    );
    let more = findings.clone().count() - 1;
    if more > 0 {
        message += &format!(" (`opshelf path` shows {})", counted(more, "more finding"));
    }
    let crds =
        findings.map(|own| ObjectRef::cluster_scoped(Kind::CustomResourceDefinition, &own.crd));
    let remedy = Remedy::new(
        "Before that upgrade, check the CRD's custom resources, and migrate them if needed.",
    );
    Some(
        Reason::new(Code::UnsafeCrdChange, message)
            .about(crds)
            .with_remedy(remedy),
    )
}

/// Returns `None` if the package is below the head only because the forecast ends early.
fn held_back<'a>(
    namespace: &Namespace<'a>,
    operator: &Operator<'a>,
    held: &HeldBack,
    is_later: bool,
) -> Result<Option<Reason>, Error> {
    let (bundle, head) = (Quoted(&held.bundle), Quoted(&held.head));
    let (code, advice) = match held.causes[..] {
        [] | [Cause::OneUpgradePerRound { .. } | Cause::StartsBelowHead { .. }] => return Ok(None),
        [Cause::Stuck(_)] => (
            Code::NoUpgradeEdge,
            format!(
                "Ask the package's maintainers for a release whose `replaces`, `skips` or `skipRange` covers {bundle}."
            ),
        ),
        _ if lacks_supply(&held.causes) => (
            Code::MissingDependency,
            "Add a catalog that provides it, or add it to the mirror.".to_owned(),
        ),
        _ => (
            Code::HeldBack,
            "It upgrades once the operator that holds it back has a compatible release, or is \
             uninstalled."
                .to_owned(),
        ),
    };
    let stays = if is_later { "will stop at" } else { "stays at" };
    let mut message = format!(
        "it {stays} {bundle}, but the latest in channel {} is {head}: {}",
        Quoted(&held.channel),
        sentences(&essential(&held.causes))
    );
    let mut effect = Effect::Blocked;
    let unread: Vec<&str> = namespace
        .unread_catalogs()
        .map(|own| own.key.name)
        .collect();
    if code != Code::NoUpgradeEdge && !unread.is_empty() {
        message += &format!(". OLM also looks in {}, which was not read", listed(unread));
        // Where OLM has had its chance and has not moved, it has found nothing there either.
        if is_later {
            effect = Effect::Uncertain;
        }
    }
    if blames_unpredicted(namespace, &held.causes) {
        message += ". That CSV's Subscription was left out, so this may be wrong";
        effect = Effect::Uncertain;
    }

    let package = operator.package.as_ref();
    let reached = package.and_then(|own| own.bundle(&held.bundle)?.version.tolerant());
    let switch = best_switch(namespace, operator, |head| {
        head.version.tolerant() > reached
    })?;
    let remedy = match switch {
        Some(switch) => switch
            .remedy(operator)
            .after(&format!("{advice} Or change the channel.")),
        None => Remedy::new(advice),
    };
    let reason = Reason::new(code, message)
        .with_effect(effect)
        .about([&held.bundle, &held.head].map(|name| namespace.csv_object(name)))
        .about(bundles_in(namespace, &held.causes));
    Ok(Some(reason.with_remedy(remedy)))
}

/// Where a requirement is the cause, it goes without saying that installed operators stay, and that
/// a package is installed once.
fn essential(causes: &[Cause]) -> Vec<Cause> {
    let mut kept = causes.to_vec();
    if causes
        .iter()
        .any(|cause| matches!(cause, Cause::Dependency { .. }))
    {
        kept.retain(|cause| {
            !matches!(
                cause,
                Cause::SubscriptionNeeds { .. }
                    | Cause::Exclusive {
                        exclusion: Exclusion::Package(_),
                        listed_twice: None,
                        ..
                    }
            )
        });
    }
    kept
}

/// An operator that cannot be predicted looks to the resolver like a CSV that must stay.
fn blames_unpredicted(namespace: &Namespace<'_>, causes: &[Cause]) -> bool {
    causes.iter().any(|cause| {
        let Cause::UnsubscribedCsv { csv: blamed } = cause else {
            return false;
        };
        let mut csvs = namespace.operators.iter().filter_map(|own| own.csv);
        csvs.any(|csv| blamed.installed.contains(&csv.name))
    })
}
