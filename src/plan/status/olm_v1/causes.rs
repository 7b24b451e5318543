//! Puts into words why a forecast stops, or ends short of the latest bundle.

use super::advice::{ASK_FOR_AN_EDGE, Adviser, SpecChange, or_advise};
use super::no_bundle;
use super::wording::{
    self, after_steps, catalog_ref, catalog_refs, code_of, crd_changes, extension_ref, in_channels,
};
use crate::model::names::{Quoted, shown};
use crate::plan::compatibility::ConcernKind;
use crate::plan::crd::Verdict;
use crate::plan::error::Result;
use crate::plan::olm_v1::{
    BundleMetadata, ChosenBundle, ClusterCatalog, ExtensionForecast, Stop, Unresolved,
};
use crate::plan::status::code::{Code, Effect};
use crate::plan::status::kubectl::Kubectl;
use crate::plan::status::reason::{Reason, Remedy};
use crate::plan::status::said::Said;

/// Gives the reason for which a ClusterExtension gets no further, if there is anything further.
pub fn explain(adviser: &Adviser<'_>) -> Result<Option<Reason>> {
    let reason = match (&adviser.forecast.stop, adviser.forecast.shortfall()) {
        (Some(Stop::Unresolved(why)), _) => Some(unresolved(adviser, why)?),
        (Some(Stop::Refused(step, concern)), _) => Some(refused(adviser, step, concern)?),
        (Some(Stop::CrdsBlocked(step)), _) => Some(crds_blocked(adviser, step)?),
        (None, Some((last, latest))) => Some(ends_short(adviser, last, latest)?),
        (None, None) => newer_version(adviser)?,
    };
    Ok(reason.map(|reason| reason.about([extension_ref(adviser.extension)])))
}

fn unresolved(adviser: &Adviser<'_>, unresolved: &Unresolved) -> Result<Reason> {
    Ok(match unresolved {
        Unresolved::InvalidSelector(error) => invalid_spec("selector", &error.to_string()),
        Unresolved::InvalidRange(error) => invalid_spec("version", &error.to_string()),
        Unresolved::NotServed(names) => not_served(adviser, names)?,
        Unresolved::NotRead(names) => {
            let catalogs = wording::catalogs(names);
            let message = format!("its upgrades are not known without the content of {catalogs}");
            Reason::new(Code::CatalogNotRead, message).about(catalog_refs(names))
        }
        Unresolved::NoBundle => no_bundle::explain(adviser)?,
        Unresolved::Ambiguous(names) => ambiguous(adviser, names)?,
    })
}

fn not_served(adviser: &Adviser<'_>, names: &[String]) -> Result<Reason> {
    let mut message = format!(
        "catalogd does not serve {}, and OLM resolves nothing until it serves every catalog \
         that is selected",
        wording::catalogs(names)
    );
    let mut objects = adviser.selected().map(|offer| &offer.object);
    let down = objects.find(|object| !object.is_served());
    if let Some(error) = down.and_then(unpack_error) {
        message += &format!("; catalogd says {}", Said(error));
    }

    // Another catalog may have another publisher's package of the same name.
    let same_package = adviser
        .selected()
        .filter(|it| adviser.has_installed_bundle(it));
    let changes = same_package.map(|offer| SpecChange::SelectCatalog(offer.object.name.clone()));
    let repair = "Repair the catalog's image or its pull secret.";
    let remedy = match adviser.first_that_works(changes.collect())? {
        Some(remedy) => remedy.after(&format!("{repair} Or stop using that catalog.")),
        None => catalog_refs(names).fold(Remedy::new(repair), |remedy, catalog| {
            remedy.run(Kubectl::describe(&catalog))
        }),
    };
    Ok(Reason::new(Code::V1CatalogNotServed, message)
        .about(catalog_refs(names))
        .with_remedy(remedy))
}

fn ambiguous(adviser: &Adviser<'_>, names: &[String]) -> Result<Reason> {
    let message = format!(
        "{}{} each have a bundle for it and the same priority, so OLM chooses none",
        after_steps(adviser.forecast),
        wording::catalogs(names)
    );
    let changes = adviser.other_catalogs().into_iter();
    let tied =
        changes.filter(|it| matches!(it, SpecChange::SelectCatalog(name) if names.contains(name)));
    let remedy = adviser.first_that_works(tied.collect())?;
    let otherwise = "Select one catalog, or give one a higher `spec.priority`.";
    Ok(Reason::new(Code::V1Ambiguous, message)
        .about(catalog_refs(names))
        .with_remedy(or_advise(remedy, otherwise)))
}

fn refused(adviser: &Adviser<'_>, step: &ChosenBundle, concern: &ConcernKind) -> Result<Reason> {
    let picks = picks(adviser.forecast, step);
    let message = match concern {
        ConcernKind::RefusedByOlmV1(violation) => {
            format!("{picks} and rejects it, because {violation}")
        }
        other => format!("{picks}, but {other}"),
    };
    let remedy = adviser.avoid_failing_bundles()?;
    let otherwise = "Ask the operator's author for a version that OLM v1 supports.";
    Ok(Reason::new(code_of(concern), message)
        .with_effect(Effect::Blocked)
        .about([catalog_ref(&step.catalog)])
        .with_remedy(or_advise(remedy, otherwise)))
}

fn crds_blocked(adviser: &Adviser<'_>, step: &ChosenBundle) -> Result<Reason> {
    let (change, crds) = crd_changes(&step.crds, Verdict::Blocked);
    let message = format!(
        "{}, and cannot apply its {change}",
        picks(adviser.forecast, step)
    );
    let remedy = adviser.avoid_failing_bundles()?;
    let otherwise = "Ask the operator's author how to migrate the CRD.";
    Ok(Reason::new(Code::V1CrdChange, message)
        .about(crds)
        .with_remedy(or_advise(remedy, otherwise)))
}

fn ends_short(
    adviser: &Adviser<'_>,
    last: &BundleMetadata,
    latest: &BundleMetadata,
) -> Result<Reason> {
    let filter = &adviser.extension.filter;
    let message = format!(
        "OLM stays at {} and reports no error, because no allowed upgrade{} leads to {}",
        shown(&last.version),
        in_channels(filter),
        shown(&latest.version),
    );
    let remedy = adviser.way_on(last, latest)?;
    Ok(Reason::new(Code::V1StaysBehind, message).with_remedy(or_advise(remedy, ASK_FOR_AN_EDGE)))
}

/// Tells of a higher version that only the ClusterExtension's own limits rule out.
fn newer_version(adviser: &Adviser<'_>) -> Result<Option<Reason>> {
    let filter = &adviser.extension.filter;
    let mut changes = Vec::new();
    if filter.version_range.is_some() {
        changes.push(SpecChange::VersionRange(None));
    }
    changes.extend(adviser.other_channels());
    let remedy = adviser.first_that_upgrades(changes)?;
    let message = "a newer version is outside its `channels` or its `version`";
    let notice = Reason::new(Code::V1NewerVersion, message.to_owned());
    Ok(remedy.map(|remedy| {
        notice.with_remedy(remedy.after("No change is needed unless you want that version."))
    }))
}

fn picks(forecast: &ExtensionForecast, step: &ChosenBundle) -> String {
    let bundle = Quoted(&step.bundle.name);
    let catalog = wording::catalogs(&[&step.catalog]);
    format!("{}OLM picks {bundle} from {catalog}", after_steps(forecast))
}

fn invalid_spec(field: &str, error: &str) -> Reason {
    let remedy = Remedy::new(format!("Correct `spec.source.catalog.{field}`."));
    Reason::new(
        Code::V1InvalidSpec,
        format!("its `{field}` is invalid: {error}"),
    )
    .with_remedy(remedy)
}

/// Returns the error with which catalogd has failed to pull or to store a catalog.
fn unpack_error(catalog: &ClusterCatalog) -> Option<&str> {
    let progressing = catalog.conditions.get("Progressing")?;
    (progressing.reason != "Succeeded").then_some(progressing.message.as_str())
}
