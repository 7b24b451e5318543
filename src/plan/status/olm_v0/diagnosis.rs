//! Makes the rows of one namespace, by putting its reasons together so that causes come first.

use std::cmp::Reverse;

use super::forecast::{Forecast, Step};
use super::index::Absence;
use super::namespace::Namespace;
use super::operator::{Operator, head_of};
use super::reasons::resolution::{self, Conflict};
use super::reasons::{
    catalog_health, csv, group_count, install_plan, missing, notices, orphans, progress, unpack,
    upgrades,
};
use crate::model::names::Quoted;
use crate::plan::reported::Kind;
use crate::plan::resolve::{ClusterServiceVersion, Error};
use crate::plan::status::code::{Code, Effect};
use crate::plan::status::reason::{Reason, Remedy};
use crate::plan::status::report::{Condition, OperatorStatus};

/// An operator is told of no more conflicts of its neighbours than this.
const MAX_NEIGHBORS: usize = 3;

/// The faults of one namespace.
pub struct Diagnosis<'n, 'a> {
    namespace: &'n Namespace<'a>,
    forecast: &'n Forecast,
    /// The fault in the number of its OperatorGroups, if there is one.
    group_fault: Option<Reason>,
    /// The other faults that stop all its operators alike.
    shared: Vec<Reason>,
    /// The faults of each operator, in the order of the namespace's.
    own: Vec<Vec<Reason>>,
    /// The faults of some operators that fail the resolution of all.
    conflicts: Vec<Conflict<'a>>,
}

impl<'n, 'a> Diagnosis<'n, 'a> {
    pub fn new(namespace: &'n Namespace<'a>, forecast: &'n Forecast) -> Result<Self, Error> {
        let mut diagnosis = Self {
            namespace,
            forecast,
            group_fault: group_count::reason(namespace)?,
            shared: catalog_health::unreachable(namespace),
            own: Vec::new(),
            conflicts: Vec::new(),
        };
        diagnosis
            .shared
            .extend(unpack::reason(namespace, forecast)?);
        for operator in &namespace.operators {
            diagnosis.add_own_faults(operator)?;
        }
        for conflict in resolution::predicted(namespace, forecast)? {
            diagnosis.add_conflict(conflict);
        }
        if let Some(conflict) = resolution::reported(namespace, &diagnosis.conflicts) {
            diagnosis.add_conflict(conflict);
        }
        Ok(diagnosis)
    }

    /// Returns a row for each operator, and then for each orphan.
    pub fn rows(&self) -> Result<Vec<OperatorStatus>, Error> {
        let mut rows = Vec::new();
        for (operator, own) in self.namespace.operators.iter().zip(&self.own) {
            self.namespace.context.budget.check()?;
            rows.push(self.row(operator, own)?);
        }
        for csv in self.namespace.newest_orphans() {
            rows.push(self.orphan_row(csv)?);
        }
        Ok(rows)
    }

    fn add_own_faults(&mut self, operator: &Operator<'a>) -> Result<(), Error> {
        let namespace = self.namespace;
        let mut reasons = Vec::from_iter(missing::reason(namespace, operator)?);
        reasons.extend(install_plan::lost_origin(namespace, operator));
        // Where the new CSV of an upgrade has been deleted, the old one is only left over from that.
        let is_rival_left_over = operator.has_lost_csv() && !operator.rival_csvs.is_empty();
        if !is_rival_left_over {
            reasons.extend(orphans::rivals(namespace, operator)?);
        }
        let mut conflict = reasons.first().cloned();

        let mut progress = progress::reasons(namespace, operator, self.forecast)?;
        progress.retain(|reason| !self.is_effect_of_group_fault(reason));
        progress.sort_by_key(|reason| Reverse(reason.effect));
        // Until an upgrade ends, its old CSV has no Subscription, and so conflicts with the new one.
        let fails_forward =
            namespace.fails_forward() && operator.csv.is_some_and(|csv| csv.has_failed());
        if (!operator.replaced_csvs.is_empty() && !fails_forward) || is_rival_left_over {
            conflict = conflict.or(progress.first().or(self.group_fault.as_ref()).cloned());
        }
        reasons.append(&mut progress);

        self.conflicts.extend(conflict.map(|reason| Conflict {
            subscriptions: vec![operator.name],
            reason,
        }));
        self.own.push(reasons);
        Ok(())
    }

    /// Without exactly one OperatorGroup, OLM fails each CSV for that, whatever else is true of it.
    fn is_effect_of_group_fault(&self, reason: &Reason) -> bool {
        self.group_fault.is_some() && reason.code == Code::CsvFailed
    }

    fn add_conflict(&mut self, conflict: Conflict<'a>) {
        for (operator, own) in self.namespace.operators.iter().zip(&mut self.own) {
            if conflict.subscriptions.is_empty() || conflict.subscriptions.contains(&operator.name)
            {
                own.push(conflict.reason.clone());
            }
        }
        self.conflicts.push(conflict);
    }

    fn row(&self, operator: &Operator<'a>, own: &[Reason]) -> Result<OperatorStatus, Error> {
        let namespace = self.namespace;
        let mut faults = Vec::from_iter(self.group_fault.clone());
        faults.extend(self.shared.iter().chain(own).cloned());
        faults.extend(self.neighbors_faults(operator));
        let is_stopped = faults.iter().any(|fault| fault.effect == Effect::Blocked);
        if is_stopped {
            faults.retain(|fault| fault.code != Code::InProgress);
        } else {
            faults.extend(catalog_health::unhealthy(operator));
        }

        let is_predicted =
            operator.is_predictable() && (!is_stopped || self.fails_forward_past(&faults));
        let mut steps: &[Step] = &[];
        if is_predicted {
            steps = self.forecast.steps(&operator.subscription.package);
            faults.extend(upgrades::obstacles(namespace, operator, self.forecast)?);
        }
        let mut row = blank_row(operator, steps);
        for fault in faults {
            row.add(fault);
        }
        if row.condition() == Condition::Current
            && let Some(reason) =
                upgrades::available(operator, steps).or_else(|| self.not_begun(operator))
        {
            row.add(reason);
        }
        if !is_stopped {
            for doubt in self.doubts(operator, &row) {
                row.add(doubt);
            }
        }
        for notice in self.notices(operator, steps, &row)? {
            row.add(notice);
        }
        Ok(row)
    }

    /// Under fail-forward, OLM upgrades past a CSV that has failed.
    fn fails_forward_past(&self, faults: &[Reason]) -> bool {
        let mut blocking = faults
            .iter()
            .filter(|fault| fault.effect == Effect::Blocked);
        self.namespace.fails_forward()
            && blocking.all(|fault| matches!(fault.code, Code::CsvFailed | Code::DeploymentFailed))
    }

    /// An operator that takes part in a conflict has its own to repair, and is told of no others.
    fn neighbors_faults(&self, operator: &Operator<'a>) -> Vec<Reason> {
        let conflicts = self.conflicts.iter();
        let blocking = conflicts.filter(|conflict| conflict.reason.effect == Effect::Blocked);
        let is_own = |conflict: &Conflict<'_>| {
            conflict.subscriptions.is_empty() || conflict.subscriptions.contains(&operator.name)
        };
        if blocking.clone().any(is_own) {
            return Vec::new();
        }
        let told = blocking.take(MAX_NEIGHBORS);
        told.map(|conflict| resolution::for_neighbor(self.namespace, conflict))
            .collect()
    }

    /// Explains a Subscription that has no CSV, where nothing else does.
    fn not_begun(&self, operator: &Operator<'a>) -> Option<Reason> {
        if operator.csv.is_some() || operator.awaited_csv().is_some() {
            return None;
        }
        let reason = Reason::new(
            Code::InProgress,
            "OLM has not selected a bundle for it yet".to_owned(),
        );
        Some(reason.about([operator.object()]))
    }

    /// Returns what could not be checked of an operator that nothing is known to stop.
    fn doubts(&self, operator: &Operator<'a>, row: &OperatorStatus) -> Vec<Reason> {
        let mut doubts = Vec::new();
        if operator.content.is_none() {
            doubts.push(self.catalog_not_read(operator));
        }
        let mut messages = Vec::new();
        let is_at_head = row.installed.is_some() && row.installed == row.latest;
        if operator.is_predictable() && !is_at_head {
            messages.clone_from(&self.forecast.doubts);
            let is_explained = row.condition() != Condition::Current || row.is_uncertain();
            if messages.is_empty() && !is_explained {
                messages.push(
                    "it is not at the latest in its channel, and opshelf found no cause".to_owned(),
                );
            }
        }
        if operator.subscription.was_never_resolved
            && self.namespace.absence(Kind::OperatorGroup) == Absence::Refused
        {
            let message = "the OperatorGroups could not be listed, and OLM installs nothing \
                unless there is exactly one";
            messages.push(message.to_owned());
        }
        doubts.extend(
            messages
                .into_iter()
                .map(|message| Reason::new(Code::NotChecked, message)),
        );
        doubts
    }

    fn catalog_not_read(&self, operator: &Operator<'a>) -> Reason {
        let catalog = operator.catalog.object();
        let visible = self.namespace.catalog(operator.catalog);
        let message = if visible.is_some_and(|own| own.content.is_some()) {
            let package = Quoted(&operator.subscription.package);
            format!("the catalog that was given has no package {package}, and may not be {catalog}")
        } else {
            format!("{catalog} was not read, so available upgrades are unknown")
        };
        let remedy = Remedy::new("Give its content with `--catalog NAME=SOURCE`.");
        Reason::new(Code::CatalogNotRead, message)
            .about([catalog])
            .with_remedy(remedy)
    }

    fn notices(
        &self,
        operator: &Operator<'a>,
        steps: &[Step],
        row: &OperatorStatus,
    ) -> Result<Vec<Reason>, Error> {
        let namespace = self.namespace;
        let mut reasons = notices::deprecations(namespace, operator, steps)?;
        reasons.extend(notices::openshift_limit_with_remedy(
            namespace, operator, steps,
        )?);
        reasons.extend(notices::unplanned_dependencies(
            namespace,
            operator,
            self.forecast,
        ));
        reasons.extend(
            operator
                .csv
                .and_then(|own| csv::refuses_upgrades(namespace, own)),
        );
        if row.condition() != Condition::Blocked
            && operator.is_predictable()
            && operator.csv.is_some()
        {
            let newer = notices::newer_channels(namespace, operator)?;
            let is_news = |newer: &Reason| reasons.iter().all(|told| told.remedy != newer.remedy);
            reasons.extend(newer.filter(is_news));
        }
        Ok(reasons)
    }

    fn orphan_row(&self, csv: &ClusterServiceVersion) -> Result<OperatorStatus, Error> {
        let mut row = OperatorStatus::new(self.namespace.csv_object(&csv.name));
        row.package = self.namespace.package_of(csv).map(str::to_owned);
        row.installed = Some(csv.name.clone());
        row.installed_version.clone_from(&csv.version);
        let mut reasons = orphans::reasons(self.namespace, csv)?;
        reasons.retain(|reason| !self.is_effect_of_group_fault(reason));
        for reason in self.group_fault.clone().into_iter().chain(reasons) {
            row.add(reason);
        }
        Ok(row)
    }
}

/// Fills in all of a row but its reasons.
fn blank_row(operator: &Operator<'_>, steps: &[Step]) -> OperatorStatus {
    let subscription = operator.subscription;
    let mut row = OperatorStatus::new(operator.object());
    row.package = Some(subscription.package.clone());
    row.channel.clone_from(&subscription.channel);
    row.installed.clone_from(&subscription.installed_csv);
    let installed = operator
        .csvs()
        .find(|csv| Some(&csv.name) == row.installed.as_ref());
    row.installed_version = installed.and_then(|csv| csv.version.clone());
    row.next = steps.iter().map(|step| step.next.clone()).collect();

    let last = row
        .next
        .last()
        .map(|next| &next.bundle)
        .or(row.installed.as_ref());
    if let Some(head) = operator.channel(last.map(String::as_str)).and_then(head_of) {
        row.latest = Some(head.name.clone());
        row.latest_version = Some(head.version.to_string());
    }
    row
}
