//! Says whether the operator of a Subscription could move to OLM v1, and what prevents it.

use std::collections::HashMap;

use super::wording::{code_of, subscription_ref};
use crate::model::names::{Quoted, listed, shown};
use crate::model::{Bundle, Detail, Meaning, Requirement};
use crate::plan::budget::Budget;
use crate::plan::compatibility::{ConcernKind, violations_of_csv};
use crate::plan::error::Result;
use crate::plan::olm_v1::{Support, SupportVerdict};
use crate::plan::package::PackageView;
use crate::plan::reported::Kind;
use crate::plan::resolve::{
    ClusterServiceVersion, ClusterState, Namespaced, Source, Subscription, csv_to_bundle,
};
use crate::plan::status::code::{Code, Effect};
use crate::plan::status::object::ObjectRef;
use crate::plan::status::reason::{Reason, Remedy};
use crate::plan::status::report::{Migration, OperatorStatus, Report};
use crate::plan::status::request::StatusRequest;

/// Gives the row of each Subscription its [`Migration`]. The rows' conditions stay as they are.
pub fn add_migrations(
    report: &mut Report,
    state: &ClusterState,
    sources: &[Source<'_>],
    request: &StatusRequest,
    budget: &Budget,
) -> Result<()> {
    let mut csvs_by_namespace: HashMap<Option<&str>, Vec<CsvBundle<'_>>> = HashMap::new();
    for item in &state.csvs {
        let csv = &item.object;
        let bundle = csv_to_bundle(csv, &[]).unwrap_or_default();
        let csvs = csvs_by_namespace.entry(item.namespace.as_deref());
        csvs.or_default().push(CsvBundle { csv, bundle });
    }
    let subscriptions = state.subscriptions.iter();
    let subscriptions: HashMap<_, _> = subscriptions
        .map(|item| (subscription_ref(item).path(), item))
        .collect();

    for row in &mut report.operators {
        budget.check()?;
        let object = ObjectRef {
            kind: row.kind,
            namespace: row.namespace.clone(),
            name: row.name.clone(),
        };
        let Some(subscription) = subscriptions.get(&object.path()) else {
            continue;
        };
        let csvs = csvs_by_namespace.get(&subscription.namespace.as_deref());
        let operator = SubscribedOperator {
            state,
            subscription,
            csvs: csvs.map_or(&[], Vec::as_slice),
            row,
        };
        row.olm_v1 = Some(operator.migration(sources, request)?);
    }
    Ok(())
}

/// A CSV, with the properties that it was installed with. It has none if they cannot be read.
struct CsvBundle<'a> {
    csv: &'a ClusterServiceVersion,
    bundle: Bundle,
}

/// A Subscription, and what surrounds it.
struct SubscribedOperator<'a> {
    state: &'a ClusterState,
    subscription: &'a Namespaced<Subscription>,
    /// The CSVs of its namespace.
    csvs: &'a [CsvBundle<'a>],
    row: &'a OperatorStatus,
}

impl SubscribedOperator<'_> {
    fn migration(&self, sources: &[Source<'_>], request: &StatusRequest) -> Result<Migration> {
        let mut installed = Support::default();
        let mut latest = Support::default();
        if let Some(Source { catalog, .. }) = self.source(sources) {
            let name = &self.subscription.object.package;
            let package = PackageView::load(catalog, name, Detail::Properties)?;
            let judge = |name: Option<&str>| match name.and_then(|name| package.bundle(name)) {
                Some(bundle) => Support::of(catalog, &package, bundle, &request.cluster),
                None => Ok(Support::default()),
            };
            latest = judge(self.row.latest.as_deref())?;
            installed = judge(self.bundle())?;
        }

        let mut reasons = self.bundle_reasons(&installed, &latest);
        reasons.extend(self.other_subscriptions());
        reasons.extend(self.dependents());
        reasons.extend(self.lost_settings());
        reasons.sort_by_key(|reason| std::cmp::Reverse(reason.effect));
        let verdict = if reasons.iter().any(|it| it.effect == Effect::Blocked) {
            SupportVerdict::Refused
        } else {
            installed.verdict
        };
        Ok(Migration {
            verdict,
            bundle: self.bundle().map(str::to_owned),
            reasons,
        })
    }

    /// Returns the bundle that would move: the installed one, or else the channel's head.
    fn bundle(&self) -> Option<&str> {
        self.row.installed.as_deref().or(self.row.latest.as_deref())
    }

    fn source<'s>(&self, sources: &[Source<'s>]) -> Option<Source<'s>> {
        let subscription = &self.subscription.object;
        let name = subscription.source.as_deref();
        let namespace = subscription.source_namespace.as_ref();
        let namespace = namespace.or(self.subscription.namespace.as_ref());
        let find = |name: Option<&str>, namespace: Option<&str>| {
            let mut sources = sources.iter().copied();
            sources.find(|source| source.name == name && source.namespace == namespace)
        };
        find(name, namespace.map(String::as_str))
            .or_else(|| find(name, None))
            .or_else(|| find(None, None))
    }

    fn own_csv(&self) -> Option<&CsvBundle<'_>> {
        let name = self.row.installed.as_ref()?;
        self.csvs.iter().find(|other| other.csv.name == *name)
    }

    /// Tells what OLM v1 has against the bundle, and against the one that its upgrades lead to.
    fn bundle_reasons(&self, own: &Support, latest: &Support) -> Vec<Reason> {
        let name = Quoted(self.bundle().unwrap_or(&self.subscription.object.package));
        let latest_version = shown(self.row.latest_version.as_deref().unwrap_or_default());
        let mut refusals: Vec<ConcernKind> =
            own.concerns.iter().map(|it| it.kind.clone()).collect();
        // The CSV on the cluster shows some of what the catalog does not.
        if own.verdict == SupportVerdict::Unknown
            && let Some(CsvBundle { csv, bundle }) = self.own_csv()
        {
            let violations = violations_of_csv(bundle, &csv.details.install_modes);
            refusals.extend(violations.into_iter().map(ConcernKind::RefusedByOlmV1));
        }

        let mut reasons = Vec::new();
        for refusal in &refusals {
            let remedy = (latest.verdict == SupportVerdict::Supported).then(|| {
                Remedy::new(format!(
                    "Upgrade it first: OLM v1 supports {latest_version}."
                ))
            });
            let reason = self.reason(code_of(refusal), format!("{name}: {refusal}"));
            reasons.push(reason.with_effect(Effect::Blocked).with_remedy(remedy));
        }
        if !refusals.is_empty() {
            return reasons;
        }
        if own.bundle.is_none() {
            let message = format!("no catalog that was read has {name}, which OLM v1 would need");
            reasons.push(self.reason(Code::NotChecked, message));
        }
        for unchecked in &own.uncertain {
            reasons.push(self.reason(Code::NotChecked, unchecked.to_string()));
        }
        for concern in &latest.concerns {
            let message = format!("its upgrades would stop before the latest version, {concern}");
            let reason = self.reason(code_of(&concern.kind), message);
            reasons.push(reason.with_effect(Effect::Notice));
        }
        reasons
    }

    fn other_subscriptions(&self) -> Option<Reason> {
        let own = self.subscription;
        let others = self.state.subscriptions.iter().filter(|other| {
            other.object.package == own.object.package && other.namespace != own.namespace
        });
        let others: Vec<ObjectRef> = others.map(subscription_ref).collect();
        if others.is_empty() {
            return None;
        }
        let namespaces = others.iter().filter_map(|it| it.namespace.as_deref());
        let message = format!(
            "it is subscribed to in {} too, and under OLM v1 only one installation can own its \
             CRDs and ClusterRoles",
            listed(namespaces)
        );
        let remedy = Remedy::new("Replace them all with one installation for the whole cluster.");
        let reason = self.reason(Code::V1SeveralInstalls, message);
        Some(reason.about(others).with_remedy(remedy))
    }

    /// OLM v0 meets a requirement only with a CSV, and OLM v1 makes none.
    fn dependents(&self) -> Option<Reason> {
        let own = self.own_csv()?;
        let package = &self.subscription.object.package;
        let is_dependent = |other: &&CsvBundle<'_>| {
            other.bundle.meanings().any(|meaning| match meaning {
                Meaning::Requires(it) | Meaning::Constraint(it) => asks_for(it, package, own.csv),
                _ => false,
            })
        };
        let others = self.csvs.iter().filter(|it| it.csv.name != own.csv.name);
        let dependents = others.filter(is_dependent);
        let names: Vec<&str> = dependents.map(|it| it.csv.name.as_str()).collect();
        if names.is_empty() {
            return None;
        }
        let message = format!(
            "it is required by {}, so OLM v0 would install it again",
            listed(names.iter().copied())
        );
        let csvs = names.iter().map(|&name| ObjectRef {
            kind: Kind::ClusterServiceVersion,
            namespace: self.subscription.namespace.clone(),
            name: name.to_owned(),
        });
        Some(self.reason(Code::V1RequiredByOthers, message).about(csvs))
    }

    /// Lists the settings of OLM v0 that a ClusterExtension has no equal of.
    fn lost_settings(&self) -> Vec<Reason> {
        let mut reasons = Vec::new();
        let namespace = &self.subscription.namespace;
        let mut groups = self.state.operator_groups.iter();
        let group = groups.find(|group| group.namespace == *namespace);
        if let Some(Namespaced { object: group, .. }) = group
            && let Some(targets) = &group.targets
            && !targets.iter().any(String::is_empty)
        {
            let message = format!(
                "it watches only {}, and under OLM v1 it would watch all namespaces",
                listed(targets.iter().map(String::as_str))
            );
            let group = ObjectRef {
                kind: Kind::OperatorGroup,
                namespace: namespace.clone(),
                name: group.name.clone(),
            };
            reasons.push(self.reason(Code::V1AllNamespaces, message).about([group]));
        }
        if self.subscription.object.is_manual {
            let message =
                "its upgrades need manual approval, and OLM v1 has no approval step".to_owned();
            let remedy = Remedy::new("Give the ClusterExtension an exact `version`.");
            reasons.push(self.reason(Code::V1NoApproval, message).with_remedy(remedy));
        }
        if self.subscription.object.has_config {
            let message = "its `spec.config` would be lost, unless the cluster has the alpha \
                           feature gate `DeploymentConfig`";
            reasons.push(self.reason(Code::V1NoConfig, message.to_owned()));
        }
        reasons
    }

    fn reason(&self, code: Code, message: String) -> Reason {
        Reason::new(code, message).about([subscription_ref(self.subscription)])
    }
}

/// Tells whether a requirement leaves no choice but this package, or an API of its CSV.
fn asks_for(requirement: &Requirement, package: &str, csv: &ClusterServiceVersion) -> bool {
    match requirement {
        Requirement::Package { name, .. } => name == package,
        Requirement::Api(api) => csv.owned_apis.contains(api),
        Requirement::All(parts) => parts.iter().any(|part| asks_for(part, package, csv)),
        Requirement::Label(_)
        | Requirement::Any(_)
        | Requirement::Not(_)
        | Requirement::Cel { .. } => false,
    }
}
