//! A bundle image that OLM cannot unpack. It then plans nothing in the namespace, and says so on
//! every Subscription without naming the image.

use std::collections::BTreeSet;

use crate::model::names::{Quoted, listed};
use crate::plan::reported::{Kind, StatusCondition, UnpackJob};
use crate::plan::resolve::Error;
use crate::plan::status::code::Code;
use crate::plan::status::kubectl::Kubectl;
use crate::plan::status::object::ObjectRef;
use crate::plan::status::olm_v0::forecast::Forecast;
use crate::plan::status::olm_v0::namespace::Namespace;
use crate::plan::status::olm_v0::operator::Operator;
use crate::plan::status::reason::{Reason, Remedy};
use crate::plan::status::said::Said;
use crate::plan::words::joined;

/// No more Jobs than this are named, where it is not known which is the namespace's.
const MAX_JOBS: usize = 5;

const MAKE_PULLABLE: &str =
    "Make the image pullable: check its name, the mirrors and the CatalogSource's pull secrets.";

/// Returns the reason, for every operator of the namespace, if unpacking has failed.
pub fn reason(namespace: &Namespace<'_>, forecast: &Forecast) -> Result<Option<Reason>, Error> {
    let Some(condition) = namespace.operators.iter().find_map(failure_condition) else {
        return Ok(None);
    };
    let said = Said(&condition.message);
    // OLM uses the same condition when it cannot create a Job or an InstallPlan.
    if matches!(
        condition.reason.as_str(),
        "ErrorPreventedUnpacking" | "EnsureInstallPlanFailed"
    ) {
        let message = format!(
            "OLM cannot create an InstallPlan in the namespace ({}): {said}",
            condition.reason
        );
        return Ok(Some(Reason::new(Code::UnpackFailed, message)));
    }

    let images = wanted_images(namespace, forecast)?;
    let mut jobs = unfinished_jobs(namespace);
    if !images.is_empty() {
        jobs.retain(|(_, job)| images.contains(&job.bundle_image));
    }
    jobs.truncate(MAX_JOBS);
    let mut message =
        "OLM creates no InstallPlan in the namespace while it cannot unpack a bundle".to_owned();
    if jobs.is_empty() {
        if !images.is_empty() {
            message += &format!(". It needs {}", listed(images.iter().map(String::as_str)));
        }
        message += &format!(". OLM says {said}");
        let reason = Reason::new(Code::UnpackFailed, message);
        return Ok(Some(reason.with_remedy(Remedy::new(MAKE_PULLABLE))));
    }

    let failures: Vec<String> = jobs
        .iter()
        .map(|(object, job)| describe(object, job))
        .collect();
    message += &format!(": {}", joined(&failures, "and"));
    let objects = jobs.iter().map(|(object, _)| object.clone());
    let remedy = if images.is_empty() {
        message += ". Without the catalog, it is unknown whether that bundle is for this namespace";
        Remedy::new(format!(
            "{MAKE_PULLABLE} Then delete its Job, and OLM starts another."
        ))
    } else {
        let remedy = Remedy::new(format!(
            "{MAKE_PULLABLE} Then delete the Job, and OLM starts another."
        ));
        objects
            .clone()
            .fold(remedy, |remedy, job| remedy.run(Kubectl::delete(&job)))
    };
    Ok(Some(
        Reason::new(Code::UnpackFailed, message)
            .about(objects)
            .with_remedy(remedy),
    ))
}

/// `BundleUnpacking` has a message only while the image cannot be pulled.
fn failure_condition<'a>(operator: &Operator<'a>) -> Option<&'a StatusCondition> {
    let unpacking = operator.condition("BundleUnpacking");
    let failed = operator.condition("BundleUnpackFailed");
    failed.or(unpacking.filter(|condition| !condition.message.is_empty()))
}

/// Returns the images of the bundles that OLM is trying to plan.
fn wanted_images(
    namespace: &Namespace<'_>,
    forecast: &Forecast,
) -> Result<BTreeSet<String>, Error> {
    let mut images = BTreeSet::new();
    for install in &forecast.first_round {
        let catalogs = namespace
            .catalogs
            .iter()
            .filter(|own| own.key.name == install.catalog);
        for content in catalogs.filter_map(|catalog| catalog.content) {
            if let Some(package) = content.view(&install.package)? {
                images.extend(
                    package
                        .bundle(&install.bundle)
                        .and_then(|own| own.image.clone()),
                );
            }
        }
    }
    Ok(images)
}

/// The Jobs run in the namespace of the bundle's catalog.
fn unfinished_jobs<'a>(namespace: &Namespace<'a>) -> Vec<(ObjectRef, &'a UnpackJob)> {
    let homes: BTreeSet<&str> = namespace
        .catalogs
        .iter()
        .map(|own| own.key.namespace)
        .collect();
    let mut jobs = Vec::new();
    for home in homes {
        let objects = namespace.context.index.namespaces.get(home);
        for &job in objects.into_iter().flat_map(|own| own.unpack_jobs.values()) {
            if job.conditions.if_true("Complete").is_none() {
                jobs.push((ObjectRef::new(Kind::Job, home, &job.name), job));
            }
        }
    }
    jobs
}

fn describe(object: &ObjectRef, job: &UnpackJob) -> String {
    let image = Quoted(&job.bundle_image);
    match job.conditions.if_true("Failed") {
        Some(failed) => format!(
            "{object} has failed on {image}, with reason {}",
            Quoted(&failed.reason)
        ),
        None => format!("{object} has not finished with {image}"),
    }
}
