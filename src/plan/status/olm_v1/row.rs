//! Makes the row of a ClusterExtension, from what OLM reports and what the catalogs show.
//!
//! On the present, OLM's word counts. The forecast explains it where the two agree, and tells of
//! what is still ahead. Where they disagree, the row says so.

use super::advice::Adviser;
use super::causes::explain;
use super::notices;
use super::offers::Offers;
use super::reported::{Reported, ReportedError};
use super::wording::{catalog_ref, extension_ref, outcome, subscription_ref};
use crate::model::names::{Quoted, is_dns_label};
use crate::plan::budget::Budget;
use crate::plan::error::Result;
use crate::plan::olm_v1::{ClusterExtension, Environment, ExtensionForecast, Stop, Unresolved};
use crate::plan::resolve::{ClusterState, Source};
use crate::plan::status::code::Code;
use crate::plan::status::kubectl::Kubectl;
use crate::plan::status::object::ObjectRef;
use crate::plan::status::reason::{Reason, Remedy};
use crate::plan::status::report::{NextBundle, Note, OperatorStatus, Report};
use crate::plan::status::request::StatusRequest;

/// Adds a row for each ClusterExtension whose operator runs in the namespaces that are asked for.
pub fn add_cluster_extensions(
    report: &mut Report,
    state: &ClusterState,
    sources: &[Source<'_>],
    request: &StatusRequest,
    budget: &Budget,
) -> Result<()> {
    let environment = Environment {
        cluster: &request.cluster,
        crds: &state.crds,
        budget,
    };
    for extension in &state.cluster_extensions {
        if let (Some(wanted), Some(own)) = (&request.namespace, &extension.namespace)
            && wanted != own
        {
            continue;
        }
        let mut builder = RowBuilder::new(state, extension, &mut report.notes);
        builder.diagnose(sources, environment)?;
        report.operators.push(builder.row);
    }
    Ok(())
}

struct RowBuilder<'a> {
    state: &'a ClusterState,
    extension: &'a ClusterExtension,
    reported: Reported,
    row: OperatorStatus,
    notes: &'a mut Vec<Note>,
}

impl<'a> RowBuilder<'a> {
    fn new(
        state: &'a ClusterState,
        extension: &'a ClusterExtension,
        notes: &'a mut Vec<Note>,
    ) -> Self {
        let filter = &extension.filter;
        let mut row = OperatorStatus::new(extension_ref(extension));
        row.namespace.clone_from(&extension.namespace);
        row.package.clone_from(&filter.package);
        row.channel = (!filter.channels.is_empty()).then(|| filter.channels.join(","));
        row.version_range.clone_from(&filter.version_range);
        if let Some(installed) = &extension.installed {
            row.installed = Some(installed.name.clone());
            row.installed_version = Some(installed.version.clone());
        }
        Self {
            state,
            extension,
            reported: Reported::of(extension),
            row,
            notes,
        }
    }

    fn diagnose(&mut self, sources: &[Source<'_>], environment: Environment<'_>) -> Result<()> {
        let extension = self.extension;
        if extension.is_terminating {
            self.add(
                Code::V1Terminating,
                "it has been deleted, and is waiting for its finalizers",
            );
            return Ok(());
        }
        let package = match self.package_to_resolve() {
            Ok(package) => package,
            Err(reason) => {
                self.add_without_forecast(*reason);
                return Ok(());
            }
        };
        let Some(offers) = Offers::load(self.state, sources, &extension.filter, package)? else {
            let message = "its upgrades are not known, since the state has no ClusterCatalogs";
            self.add_without_forecast(self.reason(Code::CatalogNotRead, message));
            return Ok(());
        };
        let forecast = ExtensionForecast::new(extension, &offers.all, environment)?;
        let adviser = Adviser {
            extension,
            offers: &offers.all,
            environment,
            forecast: &forecast,
        };
        match (explain(&adviser)?, &forecast.stop) {
            (Some(reason), Some(Stop::Unresolved(Unresolved::NotRead(_)))) => {
                self.add_without_forecast(reason);
            }
            (cause, _) => self.join(&adviser, cause)?,
        }
        if offers.are_assumed {
            self.add(
                Code::NotChecked,
                "the state has no ClusterCatalogs, so the given catalogs are assumed to be the \
                 only ones, with equal priority",
            );
        }
        Ok(())
    }

    /// Returns the package, or else the reason for which no forecast would hold.
    fn package_to_resolve(&self) -> Result<&'a str, Box<Reason>> {
        let extension = self.extension;
        let installed = extension.conditions.get("Installed");
        let (code, message) = match &extension.filter.package {
            None => (
                Code::UnknownState,
                "it has no `spec.source.catalog.packageName`",
            ),
            Some(_) if extension.has_release_field => (
                Code::NotChecked,
                "its upgrades are not known, since the cluster has the alpha feature gate \
                 `BundleReleaseSupport`",
            ),
            Some(_) if installed.is_some_and(|installed| installed.status == "Unknown") => (
                Code::NotChecked,
                "its upgrades are not known, since OLM cannot tell what is installed",
            ),
            Some(package) => return Ok(package),
        };
        Err(Box::new(self.reason(code, message)))
    }

    /// Goes by OLM's word alone.
    fn add_without_forecast(&mut self, why: Reason) {
        if let Reported::Failed(failure) = &self.reported {
            self.row.add(self.reported_failure(failure));
        }
        self.add_progress(None);
        self.row.add(why);
        self.add_all(notices::of_package(self.extension, None));
    }

    fn join(&mut self, adviser: &Adviser<'_>, cause: Option<Reason>) -> Result<()> {
        let forecast = adviser.forecast;
        if let Some(latest) = &forecast.latest {
            self.row.latest = Some(latest.name.clone());
            self.row.latest_version = Some(latest.version.clone());
        }
        self.add_all(notices::of_package(self.extension, Some(forecast)));

        let mut is_contradicted = false;
        match &self.reported {
            Reported::Failed(failure) if !is_explained(failure, forecast, cause.as_ref()) => {
                let mut reason = self.reported_failure(failure);
                if failure.is_refusal()
                    && let Some(stay) = adviser.stay_at_installed()?
                {
                    let advice = failure.advice().unwrap_or_default();
                    let stopgap = format!("{advice} Until then, it can stay where it is.");
                    reason.remedy = Some(stay.after(&stopgap));
                }
                self.row.add(reason);
                if failure.is_of_resolution() || names_another_bundle(failure, forecast) {
                    self.add_disagreement();
                    return Ok(());
                }
                if failure.is_refusal() {
                    return Ok(());
                }
            }
            // With no catalog to select, OLM keeps what is installed and reports success.
            Reported::Succeeded => {
                let is_fallback = cause
                    .as_ref()
                    .is_some_and(|it| it.code == Code::V1NoCatalog);
                is_contradicted =
                    !forecast.steps.is_empty() || (forecast.stop.is_some() && !is_fallback);
            }
            _ => {}
        }

        self.add_steps(forecast);
        self.add_progress(Some(forecast));
        if let Some(cause) = cause {
            self.row.add(cause);
        }
        if is_contradicted {
            self.add_disagreement();
        }
        Ok(())
    }

    fn add_disagreement(&mut self) {
        self.add(
            Code::V1CatalogsDiffer,
            "what OLM reports does not match the catalogs that were read: the cluster may serve \
             different content, or OLM has not seen it yet",
        );
    }

    fn reported_failure(&self, failure: &ReportedError) -> Reason {
        let mut reason = self.reason(failure.code, &format!("OLM reports: {}", failure.message));
        let mut remedy = failure.advice().map(Remedy::new);
        match (failure.code, &self.extension.namespace) {
            (Code::V1NoNamespace, Some(namespace)) if is_dns_label(namespace) => {
                let create = Kubectl::new(None, "create", &["namespace", namespace]);
                remedy = remedy.map(|remedy| remedy.run(create));
            }
            (Code::V1Conflict, _) => {
                let others = self.other_installations();
                if let Some(other) = others.first() {
                    reason.message =
                        format!("{other} installs the package too; {}", reason.message);
                }
                reason = reason.about(others);
            }
            (Code::V1CatalogNotServed, _) => {
                let catalogs = self.state.cluster_catalogs.iter();
                let down = catalogs.filter(|catalog| catalog.is_available && !catalog.is_served());
                reason = reason.about(down.map(|catalog| catalog_ref(&catalog.name)));
            }
            _ => {}
        }
        reason.with_remedy(remedy)
    }

    /// Finds the other objects that have installed the same package.
    fn other_installations(&self) -> Vec<ObjectRef> {
        let package = &self.extension.filter.package;
        let extensions = self.state.cluster_extensions.iter().filter(|other| {
            other.name != self.extension.name
                && other.filter.package == *package
                && other.installed.is_some()
        });
        let subscriptions = self.state.subscriptions.iter().filter(|item| {
            Some(&item.object.package) == package.as_ref() && item.object.installed_csv.is_some()
        });
        let subscriptions = subscriptions.map(subscription_ref);
        extensions.map(extension_ref).chain(subscriptions).collect()
    }

    /// Lists the bundles that follow, and what is not certain of them.
    fn add_steps(&mut self, forecast: &ExtensionForecast) {
        let Some(first) = forecast.steps.first() else {
            return;
        };
        let next = forecast.steps.iter().map(|step| NextBundle {
            bundle: step.bundle.name.clone(),
            version: step.bundle.version.clone(),
            catalog: step.catalog.clone(),
        });
        self.row.next = next.collect();
        self.add_all(notices::of_steps(forecast));
        notices::note_unchecked(self.notes, self.extension, forecast);

        if self.extension.installed.is_none()
            && !matches!(self.reported, Reported::Failed(_))
            && let Some(other) = self.other_installations().first()
        {
            let bundle = Quoted(&first.bundle.name);
            let message = format!("{bundle} fails if it has a CRD that {other} has installed");
            self.add(Code::NotChecked, &message);
        }
    }

    /// Says that OLM has work to do, unless it is known to fail at it.
    fn add_progress(&mut self, forecast: Option<&ExtensionForecast>) {
        let extension = self.extension;
        let ahead = forecast.filter(|forecast| !forecast.steps.is_empty());
        let has_stop = forecast.is_some_and(|forecast| forecast.stop.is_some());
        let message = match (&self.reported, ahead) {
            (Reported::Failed(_), _) => return,
            (Reported::RollingOut(message), _) => format!("OLM is rolling it out: {message}"),
            (Reported::Stale, _) => "OLM has not yet acted on the last change to it".to_owned(),
            _ if has_stop => return,
            (_, Some(forecast)) => format!("OLM {}", outcome(extension, forecast)),
            _ if extension.installed.is_none() => "OLM has not installed it yet".to_owned(),
            _ => return,
        };
        self.add(Code::InProgress, &message);
    }

    fn add_all(&mut self, reasons: Vec<Reason>) {
        for reason in reasons {
            self.row.add(reason);
        }
    }

    fn add(&mut self, code: Code, message: &str) {
        self.row.add(self.reason(code, message));
    }

    fn reason(&self, code: Code, message: &str) -> Reason {
        Reason::new(code, message.to_owned()).about([extension_ref(self.extension)])
    }
}

/// Tells whether the forecast fails at once, and as OLM says that it does.
fn is_explained(
    failure: &ReportedError,
    forecast: &ExtensionForecast,
    cause: Option<&Reason>,
) -> bool {
    forecast.steps.is_empty()
        && cause.is_some_and(|cause| failure.is_explained_by(cause.code))
        && !names_another_bundle(failure, forecast)
}

/// Tells whether OLM has chosen a bundle other than the forecast's first.
fn names_another_bundle(failure: &ReportedError, forecast: &ExtensionForecast) -> bool {
    let chosen = forecast.first_choice().map(|bundle| &bundle.name);
    failure.bundle.is_some() && failure.bundle.as_ref() != chosen
}
