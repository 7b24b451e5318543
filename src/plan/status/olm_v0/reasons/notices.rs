//! What is worth knowing even of an operator that is current.

use crate::model::names::Quoted;
use crate::model::{Bundle, Meaning};
use crate::plan::compatibility::{ConcernKind, Judge, Judgement, OpenShiftLimit};
use crate::plan::crd::OlmVersion;
use crate::plan::resolve::{ClusterServiceVersion, Error};
use crate::plan::status::code::{Code, Effect};
use crate::plan::status::olm_v0::forecast::{Forecast, Step};
use crate::plan::status::olm_v0::namespace::Namespace;
use crate::plan::status::olm_v0::operator::{Operator, head_of};
use crate::plan::status::olm_v0::remedies::channel::{best_switch, switches};
use crate::plan::status::reason::{Reason, Remedy};
use crate::plan::status::said::Said;
use crate::plan::words::joined;

/// A notice names no more channels than this.
const MAX_NEWER_CHANNELS: usize = 3;

/// Returns the deprecations that the catalog has, and those that only the Subscription reports.
pub fn deprecations<'a>(
    namespace: &Namespace<'a>,
    operator: &Operator<'a>,
    steps: &[Step],
) -> Result<Vec<Reason>, Error> {
    let concerns = deprecations_in_catalog(namespace, operator).concerns;
    let mut reasons = Vec::new();
    for (code, condition) in [
        (Code::DeprecatedPackage, "PackageDeprecated"),
        (Code::DeprecatedChannel, "ChannelDeprecated"),
        (Code::DeprecatedBundle, "BundleDeprecated"),
    ] {
        let concern = concerns.iter().find(|own| own.kind.code() == code.as_str());
        let message = match (concern, operator.condition(condition)) {
            (Some(concern), _) => concern.to_string().trim_end_matches('.').to_owned(),
            (None, Some(reported)) => {
                format!("OLM reports a deprecation: {}", Said(&reported.message))
            }
            (None, None) => continue,
        };
        let reason = Reason::new(code, message);
        reasons.push(match code {
            Code::DeprecatedPackage => reason
                .about([operator.object()])
                .with_remedy(Remedy::new("Plan a move to another operator.")),
            Code::DeprecatedChannel => {
                let switch = best_switch(namespace, operator, |_| true)?;
                reason
                    .about([operator.object()])
                    .with_remedy(switch.map(|own| own.remedy(operator)))
            }
            _ => {
                let package = operator.package.as_ref();
                let is_free = |bundle: &Bundle| {
                    package.is_some_and(|own| !own.has_deprecation_notice(&bundle.name))
                };
                reason
                    .about(operator.csv.map(|csv| namespace.csv_object(&csv.name)))
                    .with_remedy(way_out(namespace, operator, steps, is_free)?)
            }
        });
    }
    Ok(reasons)
}

fn deprecations_in_catalog(namespace: &Namespace<'_>, operator: &Operator<'_>) -> Judgement {
    let Some(package) = &operator.package else {
        return Judgement::default();
    };
    let mut judgement = match &operator.subscription.channel {
        Some(channel) => Judgement::of_channel(package, channel),
        None => Judgement::of_package(package),
    };
    if let Some(bundle) = operator.csv.and_then(|csv| namespace.bundle_of(csv)) {
        let judge = Judge::new(namespace.context.cluster, OlmVersion::V0);
        judgement.merge(judge.installed(Some(package), bundle));
    }
    judgement
}

/// Finds the way to a bundle that `is_free` of some trouble: ahead in the channel, or in another.
fn way_out<'a>(
    namespace: &Namespace<'a>,
    operator: &Operator<'a>,
    steps: &[Step],
    is_free: impl Fn(&Bundle) -> bool,
) -> Result<Option<Remedy>, Error> {
    let Some(package) = &operator.package else {
        return Ok(None);
    };
    let sound = steps.iter().take_while(|step| !step.fails());
    let mut ahead = sound.filter_map(|step| package.bundle(&step.next.bundle));
    if let Some(bundle) = ahead.find(|bundle| is_free(bundle)) {
        return Ok(Some(Remedy::new(format!(
            "Upgrading to {} resolves this.",
            Quoted(&bundle.name)
        ))));
    }
    Ok(Some(match best_switch(namespace, operator, is_free)? {
        Some(switch) => switch.remedy(operator),
        None => Remedy::new(
            "No channel has an upgrade that resolves this: ask the package's maintainers for one.",
        ),
    }))
}

/// Tells of an `olm.maxOpenShiftVersion` that blocks the cluster's next upgrade. If the cluster's
/// release is not known, it tells of any.
pub fn openshift_limit(namespace: &Namespace<'_>, csv: &ClusterServiceVersion) -> Option<Reason> {
    let bundle = namespace.bundle_of(csv)?;
    let name = Quoted(&csv.name);
    let cluster = namespace.context.cluster;
    let message = if cluster.openshift_release.is_some() {
        let concerns = Judge::new(cluster, OlmVersion::V0)
            .installed(None, bundle)
            .concerns;
        let mut concerns = concerns.iter();
        concerns
            .find(|own| matches!(own.kind, ConcernKind::BlocksClusterUpgrade(_)))?
            .to_string()
    } else {
        let limit = OpenShiftLimit::of(bundle)?;
        match limit.release() {
            Some(last) => {
                format!("{name}: {limit}, so it blocks an upgrade of OpenShift beyond {last}")
            }
            None => format!("{name}: {limit}, so it blocks each minor upgrade of OpenShift"),
        }
    };
    Some(Reason::new(Code::MaxOpenShiftVersion, message).about([namespace.csv_object(&csv.name)]))
}

/// Adds to [`openshift_limit`] the way to a bundle that allows a later release.
pub fn openshift_limit_with_remedy<'a>(
    namespace: &Namespace<'a>,
    operator: &Operator<'a>,
    steps: &[Step],
) -> Result<Option<Reason>, Error> {
    let Some(csv) = operator.csv else {
        return Ok(None);
    };
    let Some(reason) = openshift_limit(namespace, csv) else {
        return Ok(None);
    };
    let own_limit = namespace.bundle_of(csv).and_then(OpenShiftLimit::of);
    let passed = own_limit
        .and_then(|limit| limit.release())
        .max(namespace.context.cluster.openshift_release);
    let is_free =
        |bundle: &Bundle| OpenShiftLimit::of(bundle).is_none_or(|limit| limit.release() > passed);
    Ok(Some(reason.with_remedy(way_out(
        namespace, operator, steps, is_free,
    )?)))
}

/// Tells of the channels that lead beyond the head of the operator's own.
pub fn newer_channels<'a>(
    namespace: &Namespace<'a>,
    operator: &Operator<'a>,
) -> Result<Option<Reason>, Error> {
    // A Subscription that names no channel follows them all.
    let own = operator
        .subscription
        .channel
        .as_ref()
        .and_then(|_| operator.channel(None));
    let Some(own_head) = own.and_then(head_of) else {
        return Ok(None);
    };
    let is_newer = |head: &Bundle| head.version.tolerant() > own_head.version.tolerant();
    let found = switches(namespace, operator, MAX_NEWER_CHANNELS, is_newer)?;
    let Some(best) = found.first() else {
        return Ok(None);
    };
    let heads: Vec<String> = found
        .iter()
        .map(|switch| {
            format!(
                "{} in channel {}",
                Quoted(&switch.head.name),
                Quoted(&switch.channel)
            )
        })
        .collect();
    let message = format!("a newer version is available: {}", joined(&heads, "or"));
    let reason = Reason::new(Code::NewerChannel, message).about([operator.object()]);
    Ok(Some(reason.with_remedy(best.remedy(operator))))
}

/// Tells an operator that has requirements of a dependency that was removed from the namespace.
pub fn unplanned_dependencies(
    namespace: &Namespace<'_>,
    operator: &Operator<'_>,
    forecast: &Forecast,
) -> Vec<Reason> {
    let bundle = operator.csv.and_then(|csv| namespace.bundle_of(csv));
    let mut meanings = bundle.into_iter().flat_map(Bundle::meanings);
    if !meanings.any(|meaning| matches!(meaning, Meaning::Requires(_) | Meaning::Constraint(_))) {
        return Vec::new();
    }
    let notice = |obstacle| {
        Reason::new(
            Code::MissingDependency,
            format!("in its namespace, {obstacle}"),
        )
        .with_effect(Effect::Notice)
        .with_remedy(Remedy::new("Subscribe to that package."))
    };
    forecast.unplanned_dependencies.iter().map(notice).collect()
}
