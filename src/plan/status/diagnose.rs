//! Answers a request: makes the rows of each namespace, and puts them in order.

use super::code::Code;
use super::object::ObjectRef;
use super::olm_v1::{add_cluster_extensions, add_migrations};
use super::reason::Reason;
use super::report::{OperatorStatus, Report};
use super::request::StatusRequest;
use crate::plan::budget::Budget;
use crate::plan::reported::Kind;
use crate::plan::resolve::{ClusterState, Error, Source};

/// Reports on the operators of a cluster. `sources` are the catalogs that could be read.
pub fn status(
    state: &ClusterState,
    sources: &[Source<'_>],
    request: &StatusRequest,
    budget: &Budget,
) -> Result<Report, Error> {
    let mut report = olm_v0_report(state, sources, request, budget)?;
    if request.olm_v1 {
        add_migrations(&mut report, state, sources, request, budget)?;
    }
    add_cluster_extensions(&mut report, state, sources, request, budget)?;
    report.operators.sort_by_cached_key(|operator| {
        let OperatorStatus {
            namespace,
            package,
            name,
            ..
        } = operator;
        (namespace.clone(), package.clone(), name.clone())
    });
    for operator in &mut report.operators {
        operator.set_cluster_flags(&request.kubectl_flags);
    }
    Ok(report)
}

fn olm_v0_report(
    state: &ClusterState,
    _: &[Source<'_>],
    request: &StatusRequest,
    budget: &Budget,
) -> Result<Report, Error> {
    let mut report = Report::default();
    for item in &state.subscriptions {
        budget.check()?;
        if request.namespace.is_some() && item.namespace != request.namespace {
            continue;
        }
        let subscription = &item.object;
        let mut row = OperatorStatus::new(ObjectRef {
            kind: Kind::Subscription,
            namespace: item.namespace.clone(),
            name: subscription.name.clone().unwrap_or_default(),
        });
        row.package = Some(subscription.package.clone());
        row.channel.clone_from(&subscription.channel);
        row.installed.clone_from(&subscription.installed_csv);
        row.add(Reason::new(
            Code::NotChecked,
            "it was not diagnosed".to_owned(),
        ));
        report.operators.push(row);
    }
    Ok(report)
}
