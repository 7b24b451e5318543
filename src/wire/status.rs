//! Converts the request of `GetStatus` to the question of `plan::status`, and its answer back.

use super::planning::{Error, messages, sentences};
use super::v1;
use crate::cluster::objects;
use crate::model::names::non_empty;
use crate::plan::status::{
    Condition, Effect, Migration, OperatorStatus, Reason, Report, StatusQuestion, StatusRequest,
};
use crate::plan::{Cluster, ClusterState};

impl TryFrom<v1::GetStatusRequest> for StatusQuestion {
    type Error = Error;

    fn try_from(message: v1::GetStatusRequest) -> Result<Self, Self::Error> {
        if message.objects.is_empty() {
            return Err(Error::MissingField { field: "objects" });
        }
        if message.catalog_name.is_empty() && !message.catalog_namespace.is_empty() {
            return Err(Error::MissingField {
                field: "catalog_name",
            });
        }
        let mut state = ClusterState::default();
        for (index, json) in message.objects.iter().enumerate() {
            let object = serde_json::from_str(json)
                .map_err(|problem| Error::ObjectNotJson { index, problem })?;
            objects::add(&mut state, object)
                .map_err(|problem| Error::InvalidObject { index, problem })?;
        }
        let request = StatusRequest {
            namespace: non_empty(message.namespace),
            global_namespace: non_empty(message.global_namespace),
            cluster: Cluster::new(
                non_empty(message.kube_version).as_deref(),
                non_empty(message.openshift_version).as_deref(),
                Vec::new(),
            )?,
            olm_v1: message.olm_v1,
            ..StatusRequest::default()
        };
        Ok(Self {
            state,
            request,
            catalog_name: non_empty(message.catalog_name),
            catalog_namespace: non_empty(message.catalog_namespace),
        })
    }
}

impl From<Report> for v1::StatusReport {
    fn from(report: Report) -> Self {
        Self {
            notes: sentences(&report.notes),
            operators: messages(report.operators),
        }
    }
}

impl From<OperatorStatus> for v1::OperatorStatus {
    fn from(operator: OperatorStatus) -> Self {
        let next = operator.next.iter().cloned().map(|next| v1::NextBundle {
            bundle: next.bundle,
            version: next.version,
            catalog: next.catalog,
        });
        Self {
            next: next.collect(),
            condition: v1::Condition::from(operator.condition()).into(),
            uncertain: operator.is_uncertain(),
            reasons: operator.reasons().iter().map(v1::Reason::from).collect(),
            namespace: operator.namespace.unwrap_or_default(),
            kind: operator.kind.to_string(),
            name: operator.name,
            package: operator.package.unwrap_or_default(),
            channel: operator.channel.unwrap_or_default(),
            installed: operator.installed.unwrap_or_default(),
            installed_version: operator.installed_version.unwrap_or_default(),
            latest: operator.latest.unwrap_or_default(),
            latest_version: operator.latest_version.unwrap_or_default(),
            olm_v1: operator.olm_v1.map(v1::Migration::from),
        }
    }
}

impl From<&Reason> for v1::Reason {
    fn from(reason: &Reason) -> Self {
        let view = reason.view();
        Self {
            code: view.code.as_str().to_owned(),
            effect: v1::Effect::from(view.effect).into(),
            message: view.message.to_owned(),
            objects: view.objects,
            remedy: view.remedy.unwrap_or_default().to_owned(),
            commands: view.commands,
            deletes: view.deletes,
            summary: view.summary.to_owned(),
        }
    }
}

impl From<Migration> for v1::Migration {
    fn from(migration: Migration) -> Self {
        Self {
            verdict: migration.verdict.to_string(),
            bundle: migration.bundle.unwrap_or_default(),
            reasons: migration.reasons.iter().map(v1::Reason::from).collect(),
        }
    }
}

impl From<Condition> for v1::Condition {
    fn from(condition: Condition) -> Self {
        match condition {
            Condition::Current => Self::Current,
            Condition::Behind => Self::Behind,
            Condition::Blocked => Self::Blocked,
        }
    }
}

impl From<Effect> for v1::Effect {
    fn from(effect: Effect) -> Self {
        match effect {
            Effect::Notice => Self::Notice,
            Effect::Uncertain => Self::Uncertain,
            Effect::Behind => Self::Behind,
            Effect::Blocked => Self::Blocked,
        }
    }
}
