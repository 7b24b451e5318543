//! Warns of the properties that stop OLM's resolver, or the upgrade of the cluster itself.

use crate::check::{Code, Findings, at};
use crate::model::names::Quoted;
use crate::model::{Bundle, property_type};
use crate::plan::compatibility::OpenShiftLimit;
use crate::plan::resolve::abort_on_requirement;

/// Every load checks the other types of requirement, as opm reads those too.
const UNTYPED_REQUIREMENTS: [&str; 2] = [property_type::CONSTRAINT, property_type::LABEL_REQUIRED];

/// Checks a bundle that has all its properties, in the order of its document.
pub fn check_properties(bundle: &Bundle, findings: &mut Findings) {
    check_requirements(bundle, findings);
    check_openshift_limit(bundle, findings);
}

fn check_requirements(bundle: &Bundle, findings: &mut Findings) {
    for (index, property) in bundle.properties.iter().enumerate() {
        if UNTYPED_REQUIREMENTS.contains(&property.kind.as_str())
            && let Some(abort) = abort_on_requirement(bundle, property)
        {
            findings.add(
                Code::MalformedConstraint,
                bundle.origin,
                at!["properties", index, "value"],
                abort.to_string(),
                "correct it: resolution fails in any namespace where this bundle is a candidate",
            );
        }
    }
}

fn check_openshift_limit(bundle: &Bundle, findings: &mut Findings) {
    let mut properties = bundle.properties.iter();
    if let Some(limit) = OpenShiftLimit::of(bundle)
        && limit.release().is_none()
        && let Some(index) =
            properties.rposition(|property| property.kind == property_type::MAX_OPENSHIFT_VERSION)
    {
        let name = Quoted(&bundle.name);
        findings.add(
            Code::InvalidMaxOpenShiftVersion,
            bundle.origin,
            at!["properties", index, "value"],
            format!("{name} blocks every minor upgrade of OpenShift once it is installed: {limit}"),
            "give it one such property, with a major.minor version in quotes, such as \"4.20\"",
        );
    }
}
