//! Converts `opshelf.v1` requests to the questions of `plan`, and its answers to messages.
//!
//! Protobuf writes an empty string for "none", and carries causes, hints and notes as sentences.

use super::v1;
use crate::cluster::objects;
use crate::model::names::{Quoted, non_empty};
use crate::model::version::parse_tolerant;
use crate::plan::crd::{Safety, Verdict};
use crate::plan::{self, ErrorKind, Outcome, Via};

/// Why a request message is no question that `plan` can take.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{field}` is required")]
    MissingField { field: &'static str },
    #[error("the `version` {} of {} is not a version", Quoted(.version), Quoted(.csv))]
    InvalidCsvVersion { csv: String, version: String },
    #[error("`cluster.crds[{index}]` cannot be read: {problem}")]
    CrdNotJson {
        index: usize,
        problem: serde_json::Error,
    },
    #[error("`cluster.crds[{index}]` cannot be read: {problem}")]
    InvalidCrd {
        index: usize,
        problem: objects::Error,
    },
    #[error("`objects[{index}]` cannot be read: {problem}")]
    ObjectNotJson {
        index: usize,
        problem: serde_json::Error,
    },
    #[error("`objects[{index}]` cannot be read: {problem}")]
    InvalidObject {
        index: usize,
        problem: objects::Error,
    },
    #[error(transparent)]
    InvalidCluster(#[from] plan::Error),
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        ErrorKind::InvalidRequest
    }
}

impl TryFrom<v1::GetUpgradePathRequest> for plan::PathRequest {
    type Error = Error;

    fn try_from(request: v1::GetUpgradePathRequest) -> Result<Self, Self::Error> {
        Ok(Self {
            package: required(request.package, "package")?,
            from: required(request.from, "from")?,
            channels: request.channels,
            switch_channels: request.switch_channels,
            olm_v1: request.olm_v1,
            version_range: non_empty(request.version_range),
            skip_crds: request.skip_crds,
            cluster: cluster(request.cluster.unwrap_or_default())?,
        })
    }
}

impl TryFrom<v1::ResolveRequest> for plan::ResolveRequest {
    type Error = Error;

    fn try_from(request: v1::ResolveRequest) -> Result<Self, Self::Error> {
        let subscriptions = request.subscriptions.into_iter().map(subscription);
        let csvs = request.installed.into_iter().map(csv);
        Ok(Self {
            subscriptions: subscriptions.collect::<Result<_, _>>()?,
            csvs: csvs.collect::<Result<_, _>>()?,
            fail_forward: request.fail_forward,
            all_rounds: request.all_rounds,
            skip_crds: request.skip_crds,
            cluster: cluster(request.cluster.unwrap_or_default())?,
            ..Self::default()
        })
    }
}

fn required(text: String, field: &'static str) -> Result<String, Error> {
    non_empty(text).ok_or(Error::MissingField { field })
}

fn subscription(message: v1::Subscription) -> Result<plan::Subscription, Error> {
    Ok(plan::Subscription {
        name: non_empty(message.name),
        package: required(message.package, "subscriptions.package")?,
        channel: non_empty(message.channel),
        starting_csv: non_empty(message.starting_csv),
        installed_csv: non_empty(message.installed_csv),
        is_manual: message.manual,
        ..plan::Subscription::default()
    })
}

fn csv(message: v1::InstalledCsv) -> Result<plan::ClusterServiceVersion, Error> {
    let name = required(message.name, "installed.name")?;
    if parse_tolerant(&message.version).is_none() {
        return Err(Error::InvalidCsvVersion {
            csv: name,
            version: message.version,
        });
    }
    Ok(plan::ClusterServiceVersion {
        name,
        version: non_empty(message.version),
        phase: non_empty(message.phase),
        replaces: non_empty(message.replaces),
        properties: non_empty(message.properties),
        ..plan::ClusterServiceVersion::default()
    })
}

fn cluster(message: v1::Cluster) -> Result<plan::Cluster, Error> {
    let mut state = plan::ClusterState::default();
    for (index, json) in message.crds.iter().enumerate() {
        let object =
            serde_json::from_str(json).map_err(|problem| Error::CrdNotJson { index, problem })?;
        objects::add(&mut state, object).map_err(|problem| Error::InvalidCrd { index, problem })?;
    }
    let mut cluster = plan::Cluster::new(
        non_empty(message.kube_version).as_deref(),
        non_empty(message.openshift_version).as_deref(),
        state.crds,
    )?;
    if !message.target_namespaces.is_empty() {
        let own_namespace = required(message.namespace, "cluster.namespace")?;
        let targets = plan::TargetNamespaces::new(&own_namespace, &message.target_namespaces);
        cluster.target_namespaces = Some(targets);
    }
    Ok(cluster)
}

impl From<plan::UpgradePath> for v1::UpgradePath {
    fn from(path: plan::UpgradePath) -> Self {
        Self {
            package: path.package,
            channel: path.channel,
            from: Some(v1::Start {
                bundle: path.from.bundle,
                version: path.from.version,
            }),
            head: path.head.unwrap_or_default(),
            outcome: v1::Outcome::from(path.outcome).into(),
            reaches_head: path.reaches_head,
            steps: messages(path.steps),
            cause: path
                .cause
                .as_ref()
                .map(ToString::to_string)
                .unwrap_or_default(),
            hints: sentences(&path.hints),
            concerns: messages(path.concerns),
            uncertain: sentences(&path.uncertain),
        }
    }
}

impl From<plan::Step> for v1::Step {
    fn from(step: plan::Step) -> Self {
        Self {
            bundle: step.bundle,
            version: step.version,
            channel: step.channel,
            via: v1::Via::from(step.via).into(),
            crds: Some(step.crds.into()),
            notes: sentences(&step.notes),
        }
    }
}

impl From<plan::Resolution> for v1::Resolution {
    fn from(resolution: plan::Resolution) -> Self {
        Self {
            satisfiable: resolution.satisfiable,
            install: messages(resolution.install),
            needs_approval: resolution.needs_approval,
            held_back: messages(resolution.held_back),
            depends_on_order: resolution.depends_on_order,
            notes: sentences(&resolution.notes),
            failure: resolution.failure.map(v1::Failure::from),
            later_rounds: messages(resolution.later_rounds),
            uncertain: sentences(&resolution.uncertain),
            concerns: messages(resolution.concerns),
            stuck: sentences(&resolution.stuck),
        }
    }
}

impl From<plan::Install> for v1::Install {
    fn from(install: plan::Install) -> Self {
        Self {
            reason: install.reason(),
            bundle: install.bundle,
            version: install.version,
            package: install.package,
            channel: install.channel,
            replaces: install.replaces.unwrap_or_default(),
            is_dependency: install.new_subscription.is_some(),
            crds: Some(install.crds.into()),
            notes: sentences(&install.notes),
        }
    }
}

impl From<plan::HeldBack> for v1::HeldBack {
    fn from(held_back: plan::HeldBack) -> Self {
        Self {
            package: held_back.package,
            channel: held_back.channel,
            bundle: held_back.bundle,
            head: held_back.head,
            causes: sentences(&held_back.causes),
        }
    }
}

impl From<plan::Failure> for v1::Failure {
    fn from(failure: plan::Failure) -> Self {
        Self {
            reason: failure.reason.to_string(),
            causes: sentences(&failure.causes),
            hints: sentences(&failure.hints),
            olm_message: failure.olm_message,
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
        let edges = graph.edges.into_iter().map(|edge| v1::Edge {
            from: edge.from,
            to: edge.to,
            via: v1::Via::from(edge.via).into(),
            taken: edge.taken,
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
            verdict: v1::Verdict::from(finding.verdict).into(),
            message: finding.message,
        });
        Self {
            verdict: v1::Verdict::from(safety.verdict).into(),
            findings: findings.collect(),
        }
    }
}

impl From<Outcome> for v1::Outcome {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::AtHead => Self::AtHead,
            Outcome::ReachesHead => Self::ReachesHead,
            Outcome::Stuck => Self::Stuck,
        }
    }
}

impl From<Via> for v1::Via {
    fn from(via: Via) -> Self {
        match via {
            Via::Replaces => Self::Replaces,
            Via::Skips => Self::Skips,
            Via::SkipRange => Self::SkipRange,
        }
    }
}

impl From<plan::StepVia> for v1::Via {
    fn from(via: plan::StepVia) -> Self {
        via.edge().map_or(Self::SameVersion, Self::from)
    }
}

impl From<Verdict> for v1::Verdict {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Safe => Self::Safe,
            Verdict::Unknown => Self::Unknown,
            Verdict::Risky => Self::Risky,
            Verdict::Blocked => Self::Blocked,
        }
    }
}

pub fn messages<T, Message: From<T>>(values: Vec<T>) -> Vec<Message> {
    values.into_iter().map(Message::from).collect()
}

pub fn sentences(values: &[impl ToString]) -> Vec<String> {
    values.iter().map(ToString::to_string).collect()
}
