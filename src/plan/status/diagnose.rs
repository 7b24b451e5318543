//! Answers a request: makes the rows of each namespace, and puts them in order.

use super::olm_v0;
use super::olm_v1::{add_cluster_extensions, add_migrations};
use super::report::{OperatorStatus, Report};
use super::request::StatusRequest;
use crate::plan::budget::Budget;
use crate::plan::resolve::{ClusterState, Error, Source};

/// Reports on the operators of a cluster. `sources` are the catalogs that could be read.
pub fn status(
    state: &ClusterState,
    sources: &[Source<'_>],
    request: &StatusRequest,
    budget: &Budget,
) -> Result<Report, Error> {
    let mut request = request.clone();
    state.fill_in_versions(&mut request.cluster);
    let request = &request;
    let mut olm_v0_sources = sources.to_vec();
    olm_v0_sources.retain(|source| !request.is_cluster_catalog(source));

    let mut report = olm_v0::report(state, &olm_v0_sources, request, budget)?;
    if request.olm_v1 {
        add_migrations(&mut report, state, &olm_v0_sources, request, budget)?;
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
