//! Warns of channel heads that cannot run on a given version of Kubernetes or OpenShift.

use std::collections::HashSet;

use crate::check::{Code, Findings, at, channel_title};
use crate::model::names::Quoted;
use crate::model::{Catalog, Channel};
use crate::plan::cluster::Cluster;
use crate::plan::compatibility::{Judge, Judgement, OpenShiftLimit};
use crate::plan::crd::OlmVersion;
use crate::plan::error::Result;
use crate::plan::package::PackageView;

/// Judges each bundle that is the head of one of the package's channels, once. The judgement that
/// it returns also tells what could not be checked.
pub fn check_heads(
    catalog: &dyn Catalog,
    package: &PackageView,
    channels: &[Channel],
    cluster: &Cluster,
    findings: &mut Findings,
) -> Result<Judgement> {
    let judge = Judge::new(cluster, OlmVersion::V0);
    let mut of_all_heads = Judgement::default();
    let mut judged = HashSet::new();
    for channel in channels {
        let Some(index) = channel.head() else {
            continue;
        };
        let name = &channel.entries[index].name;
        let Some(head) = package.bundle(name).filter(|_| judged.insert(name)) else {
            continue;
        };
        let mut report = |code, problem: String, hint: &str| {
            let title = channel_title(channel);
            let message = format!("{}, the head of {title}, {problem}", Quoted(name));
            let spot = at!["entries", index, "name"];
            findings.add(code, channel.origin, spot, message, hint);
        };

        let judgement = judge.candidate(catalog, package, head)?;
        if let Some(blocker) = judgement.blocker()
            && let Some(kube_version) = cluster.kube_version
        {
            report(
                Code::HeadCannotRun,
                format!("cannot run on Kubernetes {kube_version}: {}", blocker.kind),
                "OLM still selects it, so publish a newer release that can run there",
            );
        }
        if let Some(release) = cluster.openshift_release
            && let Some(limit) = OpenShiftLimit::of(head)
            && limit.release().is_some_and(|last| last < release)
        {
            report(
                Code::HeadUnsupported,
                format!("does not support OpenShift {release}: {limit}"),
                "OLM still installs it, and it then blocks minor upgrades of the cluster: publish \
                 a newer release with a higher limit",
            );
        }
        of_all_heads.merge(judgement);
    }
    Ok(of_all_heads)
}
