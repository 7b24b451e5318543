//! Reads a namespace of the cluster into the state from which its plan starts.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use super::answer::ReleasePlan;
use super::catalogs::ReleaseCatalogs;
use super::error::Result;
use super::round::Namespace;
use super::state::{Operator, State};
use crate::model::Bundle;
use crate::model::names::Quoted;
use crate::plan::budget::Budget;
use crate::plan::crd::{CrdTracker, OlmVersion};
use crate::plan::resolve::{
    ClusterServiceVersion, ClusterState, ResolveRequest, Subscription, csv_to_bundle,
};

/// Splits a namespace into the operators that the plan moves, and the rest. What it has to assume
/// goes into the plan's remarks.
pub fn read_namespace<'a>(
    name: &str,
    mut request: ResolveRequest,
    cluster: &ClusterState,
    releases: &'a [ReleaseCatalogs<'a>],
    budget: &'a Budget,
    plan: &mut ReleasePlan,
) -> Result<(Namespace<'a>, State<'a>)> {
    let mut operators = Vec::new();
    let mut crds = CrdTracker::new(&cluster.crds, OlmVersion::V0, budget);
    for subscription in std::mem::take(&mut request.subscriptions) {
        let (bundle, doubt) = installed_bundle(&subscription, &request.csvs, &releases[0])?;
        if let Some(doubt) = doubt {
            plan.doubt(name, Some(&subscription.package), doubt);
        }
        let Some(bundle) = bundle else {
            continue;
        };
        crds.start_from(releases[0].catalog_of(&subscription)?, &bundle)?;
        operators.push(Operator::new(subscription, bundle));
    }
    operators.sort_by(|a, b| a.package().cmp(b.package()));

    // An upgrade that is under way is taken to succeed, and a catalog that is down to come back.
    request.csvs.retain(|csv| {
        let is_subscribed = operators.iter().any(|own| own.bundle.name == csv.name);
        !is_subscribed && !csv.is_being_replaced()
    });
    for source in &mut request.catalog_sources {
        source.is_unreachable = false;
    }
    request.skip_crds = true;
    let namespace = Namespace {
        name: name.to_owned(),
        releases,
        request,
        budget,
        loaded: releases.iter().map(|_| RefCell::default()).collect(),
    };
    let state = State {
        release: 0,
        operators,
        crds: Rc::new(crds),
    };
    Ok((namespace, state))
}

/// Returns the bundle that a Subscription runs, and any reason to doubt that it does.
fn installed_bundle(
    subscription: &Subscription,
    csvs: &[ClusterServiceVersion],
    release: &ReleaseCatalogs<'_>,
) -> Result<(Option<Arc<Bundle>>, Option<String>)> {
    let find = |name: &Option<String>| csvs.iter().find(|csv| Some(&csv.name) == name.as_ref());
    let Some(csv) = find(&subscription.current_csv).or(find(&subscription.installed_csv)) else {
        let graph = release.graph_of(subscription)?;
        let name = subscription.installed_csv.as_deref();
        let bundle = name.and_then(|name| graph.package.bundle(name)).cloned();
        let doubt = match &bundle {
            Some(bundle) => format!(
                "the state does not include the CSV {}, so the catalog's bundle is used instead",
                Quoted(&bundle.name)
            ),
            None => {
                "left out of the plan, because the state has no installed CSV for it".to_owned()
            }
        };
        return Ok((bundle, Some(doubt)));
    };
    let name = Quoted(&csv.name);
    let Ok(mut bundle) = csv_to_bundle(csv, std::slice::from_ref(subscription)) else {
        let doubt =
            format!("left out of the plan, because the properties of {name} cannot be read");
        return Ok((None, Some(doubt)));
    };
    bundle.package.clone_from(&subscription.package);
    let doubt = match csv.phase.as_deref() {
        _ if subscription.has_failed_plan || subscription.has_failed_unpack => Some(
            "its last upgrade has failed, and the plan assumes that this is repaired".to_owned(),
        ),
        None | Some("Succeeded") => None,
        Some(phase) => Some(format!(
            "{name} is in phase {}, and the plan assumes that it succeeds",
            Quoted(phase)
        )),
    };
    Ok((Some(Arc::new(bundle)), doubt))
}
