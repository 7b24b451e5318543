//! The questions and answers of `plan` as `opshelf.v1` messages.

use super::v1;
use crate::model::names::Quoted;
use crate::plan::crd::{Safety, Verdict};
use crate::plan::{self, Error, Outcome, Via};

impl TryFrom<v1::GetUpgradePathRequest> for plan::PathRequest {
    type Error = Error;

    fn try_from(request: v1::GetUpgradePathRequest) -> Result<Self, Error> {
        Ok(Self {
            package: required(request.package, "package")?,
            from: required(request.from, "from")?,
            channels: request.channels,
            switch_channels: request.switch_channels,
            olm_v1: request.olm_v1,
            version_range: request.version_range,
            skip_crds: request.skip_crds,
            cluster: cluster(request.cluster.unwrap_or_default())?,
        })
    }
}

impl TryFrom<v1::ResolveRequest> for plan::ResolveRequest {
    type Error = Error;

    fn try_from(request: v1::ResolveRequest) -> Result<Self, Error> {
        Ok(Self {
            subscriptions: request
                .subscriptions
                .into_iter()
                .map(subscription)
                .collect::<Result<_, _>>()?,
            csvs: request
                .installed
                .into_iter()
                .map(csv)
                .collect::<Result<_, _>>()?,
            fail_forward: request.fail_forward,
            every_round: request.all_rounds,
            skip_crds: request.skip_crds,
            cluster: cluster(request.cluster.unwrap_or_default())?,
            ..Self::default()
        })
    }
}

fn required(text: String, field: &str) -> Result<String, Error> {
    if text.is_empty() {
        Err(Error::Invalid(format!("`{field}` is required")))
    } else {
        Ok(text)
    }
}

fn subscription(subscription: v1::Subscription) -> Result<plan::Subscription, Error> {
    let v1::Subscription {
        package,
        channel,
        starting_csv,
        installed_csv,
        manual: is_manual,
        name,
    } = subscription;
    let package = required(package, "subscriptions.package")?;
    Ok(plan::Subscription {
        name,
        package,
        channel,
        starting_csv,
        installed_csv,
        is_manual,
        ..Default::default()
    })
}

fn csv(csv: v1::InstalledCsv) -> Result<plan::Csv, Error> {
    let v1::InstalledCsv {
        name,
        version,
        properties,
        phase,
        replaces,
    } = csv;
    let (name, properties) = (
        required(name, "installed.name")?,
        Some(properties).filter(|text| !text.is_empty()),
    );
    if plan::tolerant(&version).is_none() {
        return Err(Error::Invalid(format!(
            "the `version` {} of {} is not a version",
            Quoted(&version),
            Quoted(&name)
        )));
    }
    Ok(plan::Csv {
        name,
        version,
        phase,
        replaces,
        properties,
        ..Default::default()
    })
}

fn cluster(cluster: v1::Cluster) -> Result<plan::Cluster, Error> {
    let mut objects = plan::Objects::default();
    for (index, text) in cluster.crds.iter().enumerate() {
        let added = serde_json::from_str(text)
            .map_err(|error| error.to_string())
            .and_then(|json| objects.add(json));
        added.map_err(|cause| {
            Error::Invalid(format!("`cluster.crds[{index}]` cannot be read: {cause}"))
        })?;
    }
    plan::Cluster::new(
        &cluster.kube_version,
        &cluster.openshift_version,
        objects.crds,
    )
}

impl From<plan::UpgradePath> for v1::UpgradePath {
    fn from(path: plan::UpgradePath) -> Self {
        let step = |plan::Step {
                        bundle,
                        version,
                        channel,
                        via,
                        crds,
                        notes,
                    }| v1::Step {
            bundle,
            version,
            channel,
            via: edge_kind(via),
            crds: Some(crds.into()),
            notes,
        };
        let outcome = match path.outcome {
            Outcome::AtHead => v1::Outcome::AtHead,
            Outcome::ReachesHead => v1::Outcome::ReachesHead,
            Outcome::Stuck => v1::Outcome::Stuck,
        };
        Self {
            package: path.package,
            channel: path.channel,
            from: Some(v1::Start {
                bundle: path.from.bundle,
                version: path.from.version,
            }),
            head: path.head.unwrap_or_default(),
            outcome: outcome.into(),
            reaches_head: path.reaches_head,
            steps: path.steps.into_iter().map(step).collect(),
            cause: path.cause.unwrap_or_default(),
            hints: path.hints,
        }
    }
}

impl From<plan::Resolution> for v1::Resolution {
    fn from(resolution: plan::Resolution) -> Self {
        let install = |install: plan::Install| v1::Install {
            bundle: install.bundle,
            version: install.version,
            package: install.package,
            channel: install.channel,
            reason: install.reason,
            replaces: install.replaces.unwrap_or_default(),
            is_dependency: install.new_subscription.is_some(),
            crds: Some(install.crds.into()),
            notes: install.notes,
        };
        let held_back = |plan::HeldBack {
                             package,
                             channel,
                             bundle,
                             head,
                             causes,
                         }| v1::HeldBack {
            package,
            channel,
            bundle,
            head,
            causes,
        };
        Self {
            satisfiable: resolution.satisfiable,
            install: resolution.install.into_iter().map(install).collect(),
            needs_approval: resolution.needs_approval,
            held_back: resolution.held_back.into_iter().map(held_back).collect(),
            depends_on_order: resolution.depends_on_order,
            notes: resolution.notes,
            failure: resolution.failure.map(|failure| v1::Failure {
                reason: failure.reason.to_owned(),
                causes: failure.causes,
                hints: failure.hints,
                olm_message: failure.olm_message,
            }),
            later_rounds: resolution
                .later_rounds
                .into_iter()
                .map(Self::from)
                .collect(),
        }
    }
}

impl From<plan::ChannelGraph> for v1::ChannelGraph {
    fn from(graph: plan::ChannelGraph) -> Self {
        let nodes = graph.nodes.into_iter().map(|node| v1::Node {
            bundle: node.bundle,
            version: node.version,
            on_chain: node.on_chain,
            reaches_head: node.reaches_head,
            deprecated: node.deprecated,
            next: node.next.unwrap_or_default(),
        });
        let edges = graph.edges.into_iter();
        let edges = edges.map(|it| v1::Edge {
            from: it.from,
            to: it.to,
            via: edge_kind(it.via),
            taken: it.taken,
        });
        Self {
            package: graph.package,
            channel: graph.channel,
            is_default: graph.is_default,
            head: graph.head.unwrap_or_default(),
            problem: graph.problem.unwrap_or_default(),
            nodes: nodes.collect(),
            edges: edges.collect(),
        }
    }
}

impl From<Safety> for v1::CrdSafety {
    fn from(safety: Safety) -> Self {
        let findings = safety.findings.into_iter().map(|finding| v1::CrdFinding {
            crd: finding.crd,
            check: finding.check.to_owned(),
            verdict: verdict(finding.verdict),
            message: finding.message,
        });
        Self {
            verdict: verdict(safety.verdict),
            findings: findings.collect(),
        }
    }
}

fn edge_kind(via: Via) -> i32 {
    i32::from(match via {
        Via::Replaces => v1::Via::Replaces,
        Via::Skips => v1::Via::Skips,
        Via::SkipRange => v1::Via::SkipRange,
    })
}

fn verdict(verdict: Verdict) -> i32 {
    i32::from(match verdict {
        Verdict::Safe => v1::Verdict::Safe,
        Verdict::Unknown => v1::Verdict::Unknown,
        Verdict::Risky => v1::Verdict::Risky,
        Verdict::Blocked => v1::Verdict::Blocked,
    })
}
