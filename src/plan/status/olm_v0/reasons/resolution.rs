//! A namespace that does not resolve although all that its Subscriptions name exists, and the
//! operators that only suffer from another's failure.

use std::collections::BTreeSet;

use serde_json::json;

use crate::model::names::Quoted;
use crate::plan::reported::Kind;
use crate::plan::resolve::{Cause, Error, Failure, Hint, Supply};
use crate::plan::status::code::{Code, Effect};
use crate::plan::status::kubectl::Kubectl;
use crate::plan::status::object::ObjectRef;
use crate::plan::status::olm_v0::forecast::{Forecast, repaired};
use crate::plan::status::olm_v0::namespace::Namespace;
use crate::plan::status::olm_v0::olm_message::{blames, failed_catalogs};
use crate::plan::status::olm_v0::operator::Operator;
use crate::plan::status::reason::{Reason, Remedy};
use crate::plan::status::said::Said;

/// A reason names no more bundles than this among its objects.
const MAX_BUNDLES: usize = 20;

/// A namespace is searched for no more independent conflicts than this.
const MAX_CONFLICTS: usize = 5;

/// Something that fails the resolution of a whole namespace.
pub struct Conflict<'a> {
    /// The Subscriptions that take part in it. If there are none, it is the same to all.
    pub subscriptions: Vec<&'a str>,
    pub reason: Reason,
}

/// Returns the conflicts that the resolver finds.
pub fn predicted<'a>(
    namespace: &Namespace<'a>,
    forecast: &Forecast,
) -> Result<Vec<Conflict<'a>>, Error> {
    let mut conflicts: Vec<Conflict<'a>> = Vec::new();
    let is_later = forecast.all_steps().next().is_some();
    let mut failure = forecast.failure.clone();
    while let Some(current) = failure.take() {
        conflicts.push(explain(namespace, &current, is_later));
        let more = current.hints.iter().find_map(|hint| match hint {
            Hint::MoreFailures { objects } => Some(objects),
            _ => None,
        });
        let Some(more) = more.filter(|_| conflicts.len() < MAX_CONFLICTS) else {
            break;
        };
        let is_explained = |name| {
            conflicts
                .iter()
                .any(|own| own.subscriptions.contains(&name))
        };
        let rest = namespace
            .operators
            .iter()
            .filter(|own| !is_explained(own.name));
        let request = repaired(namespace, rest, &namespace.orphans);
        // Taking operators away may fail those that need them, which is not what is looked for.
        failure = Forecast::run(namespace, &namespace.catalogs, request)?
            .failure
            .filter(|next| {
                let mut culprits = subscriptions_in(namespace, &next.causes).into_iter();
                culprits.any(|name| more.iter().any(|expected| expected == name))
            });
    }
    Ok(conflicts)
}

fn explain<'a>(namespace: &Namespace<'a>, failure: &Failure, is_later: bool) -> Conflict<'a> {
    let subscriptions = subscriptions_in(namespace, &failure.causes);
    let code = if lacks_supply(&failure.causes) {
        Code::MissingDependency
    } else {
        Code::ResolutionFailed
    };
    let when = if is_later {
        " after its next InstallPlan"
    } else {
        ""
    };
    let message = format!(
        "the namespace fails to resolve{when}: {}",
        sentences(&failure.causes)
    );
    let mut reason = Reason::new(code, message)
        .about(bundles_in(namespace, &failure.causes))
        .with_remedy(remedy(namespace, &failure.hints));

    let reported = namespace
        .operators
        .iter()
        .find_map(|own| own.condition("ResolutionFailed"));
    let is_confirmed = reported.is_some_and(|condition| {
        subscriptions.is_empty()
            || subscriptions
                .iter()
                .any(|name| blames(&condition.message, name))
    });
    let is_partial = namespace.unread_catalogs().next().is_some()
        || !namespace.operators.iter().all(Operator::is_predictable);
    if !is_confirmed && is_partial {
        reason.message += ". OLM does not report this, and opshelf had to leave out a catalog or \
            Subscription, so this may be wrong";
        reason = reason.with_effect(Effect::Uncertain).with_remedy(None);
    } else if reported.is_none() && !is_later {
        reason.message += ". OLM does not report this yet";
    }
    Conflict {
        subscriptions,
        reason,
    }
}

fn subscriptions_in<'a>(namespace: &Namespace<'a>, causes: &[Cause]) -> Vec<&'a str> {
    let is_named = |name: &&str| {
        let mut causes = causes.iter();
        causes.any(|cause| matches!(cause, Cause::SubscriptionNeeds { subscription, .. } if subscription == name))
    };
    namespace
        .operators
        .iter()
        .map(|own| own.name)
        .filter(is_named)
        .collect()
}

/// Tells whether the causes come down to a requirement that nothing meets.
pub fn lacks_supply(causes: &[Cause]) -> bool {
    let is_unmet = |cause: &Cause| matches!(cause, Cause::Dependency { supply, .. } if !matches!(supply, Supply::Only(_)));
    let is_rivalry = |cause: &Cause| matches!(cause, Cause::Exclusive { .. });
    causes.iter().any(is_unmet) && !causes.iter().any(is_rivalry)
}

pub fn sentences(causes: &[Cause]) -> String {
    let texts: Vec<String> = causes.iter().map(ToString::to_string).collect();
    texts.join("; ")
}

/// Names the CSVs and bundles that have requirements, stand in the way, or are ruled out.
pub fn bundles_in(namespace: &Namespace<'_>, causes: &[Cause]) -> Vec<ObjectRef> {
    let mut names = BTreeSet::new();
    for cause in causes {
        match cause {
            Cause::Dependency {
                dependents: bundles,
                ..
            }
            | Cause::UnsubscribedCsv { csv: bundles }
            | Cause::AlreadyPicked { bundle: bundles }
            | Cause::Deprecated { bundles } => names.extend(bundles.names()),
            Cause::Exclusive { ruled_out, .. } => {
                names.extend(ruled_out.iter().flat_map(|bundles| bundles.names()));
            }
            _ => {}
        }
    }
    names
        .into_iter()
        .take(MAX_BUNDLES)
        .map(|name| namespace.csv_object(name))
        .collect()
}

/// The resolver has tried each of its hints that changes a Subscription.
fn remedy(namespace: &Namespace<'_>, hints: &[Hint]) -> Option<Remedy> {
    let (first, _) = hints.split_first()?;
    let patch = match first {
        Hint::RemoveStartingCsv { subscription } => {
            Some((subscription, json!({"startingCSV": null})))
        }
        Hint::SwitchChannel {
            subscription,
            channel,
            removes_starting_csv,
            ..
        } => {
            let mut spec = json!({"channel": channel});
            if *removes_starting_csv {
                spec["startingCSV"] = json!(null);
            }
            Some((subscription, spec))
        }
        _ => None,
    };
    let advice = hints
        .iter()
        .filter(|hint| !matches!(hint, Hint::MoreFailures { .. }));
    let advice: Vec<String> = advice.map(|hint| as_sentence(&hint.to_string())).collect();
    let mut remedy = Remedy::new(advice.join(" "));
    if let Some((subscription, spec)) = patch {
        let object = namespace.object(Kind::Subscription, subscription);
        remedy = remedy.run(Kubectl::patch(&object, &json!({"spec": spec})));
    }
    Some(remedy)
}

fn as_sentence(hint: &str) -> String {
    let mut characters = hint.chars();
    let first = characters.next().map(|first| first.to_ascii_uppercase());
    let mut sentence: String = first.into_iter().chain(characters).collect();
    if !sentence.ends_with('?') {
        sentence.push('.');
    }
    sentence
}

/// Repeats a `ResolutionFailed` that none of the `known` conflicts accounts for.
pub fn reported<'a>(namespace: &Namespace<'a>, known: &[Conflict<'a>]) -> Option<Conflict<'a>> {
    let mut operators = namespace.operators.iter();
    let message = &operators
        .find_map(|own| own.condition("ResolutionFailed"))?
        .message;
    let names = namespace.operators.iter().map(|own| own.name);
    let subscriptions: Vec<&str> = names.filter(|name| blames(message, name)).collect();
    let accounts_for_it = |conflict: &Conflict<'_>| match conflict.subscriptions[..] {
        _ if conflict.reason.effect == Effect::Uncertain => false,
        [] => true,
        _ => conflict
            .subscriptions
            .iter()
            .any(|name| subscriptions.contains(name)),
    };
    let mut failed = failed_catalogs(message);
    if known.iter().any(accounts_for_it) || failed.any(|key| namespace.catalog(key).is_some()) {
        return None;
    }
    let message = format!("OLM cannot resolve the namespace: {}", Said(message));
    let is_fully_read = namespace.unread_catalogs().next().is_none();
    let remedy = (is_fully_read && known.is_empty()).then(|| {
        Remedy::new(
            "It resolves with the catalogs that opshelf read. Either OLM has different content, \
             or it has not retried since a fix, which can take 30 minutes.",
        )
    });
    let reason = Reason::new(Code::ResolutionFailed, message).with_remedy(remedy);
    Some(Conflict {
        subscriptions,
        reason,
    })
}

/// Explains a conflict to an operator that has no part in it.
pub fn for_neighbor(namespace: &Namespace<'_>, conflict: &Conflict<'_>) -> Reason {
    let culprit = conflict.subscriptions.first().copied().unwrap_or_default();
    let message = format!(
        "OLM resolves the Subscriptions of a namespace together, and {} blocks them all: {}",
        Quoted(culprit),
        conflict.reason.message
    );
    let culprits = conflict.subscriptions.iter();
    Reason::new(Code::BlockedByNeighbor, message)
        .about(culprits.map(|name| namespace.object(Kind::Subscription, name)))
        .about(conflict.reason.objects.clone())
        .with_remedy(Remedy::new(format!(
            "Fix Subscription {}.",
            Quoted(culprit)
        )))
}
