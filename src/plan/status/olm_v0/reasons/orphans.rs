//! CSVs that no Subscription names.

use super::{csv, notices};
use crate::model::names::{Quoted, listed};
use crate::plan::reported::Kind;
use crate::plan::resolve::{ClusterServiceVersion, Error};
use crate::plan::status::code::Code;
use crate::plan::status::kubectl::Kubectl;
use crate::plan::status::olm_v0::index::Absence;
use crate::plan::status::olm_v0::namespace::Namespace;
use crate::plan::status::olm_v0::operator::{Operator, has_entry};
use crate::plan::status::olm_v0::remedies::retry::CSV_DELETION;
use crate::plan::status::olm_v0::trial::Trial;
use crate::plan::status::reason::{Reason, Remedy};

/// The API group of OLM's own package server, whose CSV is installed with OLM.
const PACKAGE_SERVER_GROUP: &str = "packages.operators.coreos.com";

/// Returns the reasons of a CSV whose package has no Subscription.
pub fn reasons(
    namespace: &Namespace<'_>,
    csv: &ClusterServiceVersion,
) -> Result<Vec<Reason>, Error> {
    let mut reasons = Vec::from_iter(csv::reason(namespace, csv));
    if !csv
        .owned_apis
        .iter()
        .any(|api| api.group == PACKAGE_SERVER_GROUP)
    {
        reasons.push(no_subscription(namespace, csv)?.about([namespace.csv_object(&csv.name)]));
    }
    reasons.extend(notices::openshift_limit(namespace, csv));
    Ok(reasons)
}

fn no_subscription(
    namespace: &Namespace<'_>,
    csv: &ClusterServiceVersion,
) -> Result<Reason, Error> {
    let name = Quoted(&csv.name);
    let absence = namespace.absence(Kind::Subscription);
    if absence == Absence::Refused {
        let message = format!(
            "the Subscriptions could not be listed, so it is not known what upgrades {name}"
        );
        return Ok(Reason::new(Code::NotChecked, message));
    }
    let mut message = format!("{name} has no Subscription, so OLM never upgrades it");
    if absence != Absence::Certain && namespace.context.index.state.subscriptions.is_empty() {
        message += " (the state lists no Subscriptions at all, so check that first)";
        return Ok(Reason::new(Code::NoSubscription, message));
    }
    let remedy = resubscribe(namespace, csv)?.unwrap_or_else(|| {
        Remedy::new(
            "If something else manages it, leave it. OLM does not adopt an existing CSV, so it \
             must be deleted before you subscribe to the package. None of the catalogs that were \
             read can reinstall it.",
        )
    });
    Ok(Reason::new(Code::NoSubscription, message).with_remedy(remedy))
}

/// Finds a channel from which a new Subscription installs the same version again.
fn resubscribe(
    namespace: &Namespace<'_>,
    csv: &ClusterServiceVersion,
) -> Result<Option<Remedy>, Error> {
    let Some(name) = namespace.package_of(csv) else {
        return Ok(None);
    };
    for catalog in &namespace.catalogs {
        let Some(package) = catalog
            .content
            .map(|own| own.view(name))
            .transpose()?
            .flatten()
        else {
            continue;
        };
        for channel in package
            .channels
            .iter()
            .filter(|own| has_entry(own, &csv.name))
        {
            let mut trial = Trial::of_new(namespace, catalog.key, &package);
            trial.subscription.channel = Some(channel.name.clone());
            trial.reinstall(Some(&csv.name));
            if trial.first_step()?.is_none() {
                continue;
            }
            let advice = format!(
                "To have OLM manage it, delete the CSV, because OLM does not adopt an existing \
                 one. {CSV_DELETION} Then subscribe to channel {} of {} in {}, with `startingCSV` \
                 {}.",
                Quoted(&channel.name),
                Quoted(name),
                catalog.key.object(),
                Quoted(&csv.name)
            );
            let delete = Kubectl::delete(&namespace.csv_object(&csv.name));
            return Ok(Some(Remedy::new(advice).run(delete)));
        }
    }
    Ok(None)
}

/// Explains the CSVs of an operator's package that its Subscription does not name.
pub fn rivals<'a>(
    namespace: &Namespace<'a>,
    operator: &Operator<'a>,
) -> Result<Option<Reason>, Error> {
    if operator.rival_csvs.is_empty() {
        return Ok(None);
    }
    let names = || operator.rival_csvs.iter().map(|csv| csv.name.as_str());
    let rivals = listed(names());
    let message = format!(
        "the namespace has {rivals} of the same package, which Subscription {} does not refer to. \
         OLM neither adopts nor replaces such a CSV, and allows each package only once in a \
         namespace",
        Quoted(operator.name)
    );
    let objects: Vec<_> = names().map(|name| namespace.csv_object(name)).collect();
    let remedy = match after_deletion(namespace, operator)? {
        Some(outcome) => {
            let remedy = Remedy::new(format!("Delete {rivals}. {outcome}"));
            objects
                .iter()
                .fold(remedy, |remedy, csv| remedy.run(Kubectl::delete(csv)))
        }
        None => Remedy::new(format!(
            "{rivals} must be deleted, but not yet: opshelf could not confirm that OLM can \
             reinstall the operator."
        )),
    };
    Ok(Some(
        Reason::new(Code::LeftoverCsv, message)
            .about(objects)
            .with_remedy(remedy),
    ))
}

/// Says what follows the deletion of the rivals, unless no operator may be left.
fn after_deletion<'a>(
    namespace: &Namespace<'a>,
    operator: &Operator<'a>,
) -> Result<Option<String>, Error> {
    if let Some(csv) = operator.csv {
        return Ok(Some(format!(
            "{} stays, as do the CRDs and their objects.",
            Quoted(&csv.name)
        )));
    }
    let Some(package) = operator
        .package
        .as_ref()
        .filter(|_| operator.is_predictable())
    else {
        return Ok(None);
    };
    let first = Trial::of(namespace, operator, package).first_step()?;
    Ok(first.map(|step| {
        format!(
            "{CSV_DELETION} OLM then installs {}, whichever version ran before; set `startingCSV` \
             first to choose another.",
            Quoted(&step.next.bundle)
        )
    }))
}
