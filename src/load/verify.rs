//! Runs the checks that need more than one document, on rows that the load has just written.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use crate::check::{
    self, Assessment, Code, Dependents, Findings, MAX_OLM_MESSAGE_BYTES, PackageChecker, Spot,
};
use crate::model::version::Version;
use crate::model::{Detail, FileId, Origin, Requirement};
use crate::store::{self, Reader};

/// Checks these packages, reading one at a time, and marks those with errors as invalid. With
/// `allows_undeclared`, one that has no `olm.package` is passed over.
///
/// Returns those that may have something to report at the next load too.
pub fn packages(
    reader: Reader<'_>,
    names: Vec<String>,
    allows_undeclared: bool,
    assessment: &mut Assessment,
) -> Result<Vec<String>, store::Error> {
    let declared = reader.declared_packages()?;
    let mut to_check_next = Vec::new();
    for name in names {
        if assessment.in_several_sources.contains(&name) {
            continue;
        }
        let contents = reader.package(&name, Detail::Basic)?;
        if allows_undeclared && contents.declarations.is_empty() {
            to_check_next.push(name);
            continue;
        }
        let checker = PackageChecker {
            declared: &declared,
            unread: &assessment.unread,
        };
        let errors_before = assessment.findings.errors();
        let warnings_before = assessment.findings.warnings();
        if reader.is_legacy(&name)? {
            let mut found = Findings::default();
            checker.check(&contents, &mut found);
            found.downgrade_legacy_errors();
            assessment.findings.append(found);
        } else {
            // The list of the whole load is passed, as its length limits the search for hints.
            checker.check(&contents, &mut assessment.findings);
        }
        if assessment.findings.errors() > errors_before {
            assessment.mark_invalid(&name);
            to_check_next.push(name);
        } else if assessment.findings.warnings() > warnings_before {
            to_check_next.push(name);
        }
    }
    Ok(to_check_next)
}

/// Runs the checks that look across packages, or at derived answers. They only warn.
pub fn catalog(reader: Reader<'_>, assessment: &mut Assessment) -> Result<(), store::Error> {
    requirements(reader, assessment)?;

    let findings = &mut assessment.findings;
    for (bundle, bytes) in reader.large_messages(MAX_OLM_MESSAGE_BYTES)? {
        if reader.fits_without_objects(&bundle)? {
            check::omitted_objects(&bundle, bytes, findings);
        } else {
            check::large_message(&bundle, bytes, findings);
        }
    }
    if reader.declared_packages()?.is_empty() && findings.errors() == 0 {
        let origin = Origin::file(FileId(0));
        let message = "the catalog has no packages";
        let hint = "check the path and `.indexignore`; OLM treats an empty catalog as if every \
            package were removed";
        findings.add(Code::EmptyCatalog, origin, Spot::Offset(0), message, hint);
    }
    Ok(())
}

fn requirements(reader: Reader<'_>, assessment: &mut Assessment) -> Result<(), store::Error> {
    let unread = &assessment.unread;
    let findings = &mut assessment.findings;
    let mut versions_by_package: HashMap<String, Vec<Version>> = HashMap::new();
    reader.for_each_requirement(|requirement, dependents: &Dependents| {
        match requirement {
            Requirement::Api(api) => {
                if !unread.contains(&api.kind) && !reader.is_provided(api)? {
                    check::unmet_api(dependents, api, findings);
                }
            }
            Requirement::Package { name, range } => {
                if unread.contains(name) {
                    return Ok(());
                }
                let versions = match versions_by_package.entry(name.clone()) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(slot) => slot.insert(valid_versions(reader, name)?),
                };
                check::package_requirement(dependents, name, range, versions, findings);
            }
            // Labels and constraints are not checked.
            Requirement::Label(_)
            | Requirement::All(_)
            | Requirement::Any(_)
            | Requirement::Not(_)
            | Requirement::Cel { .. } => {}
        }
        Ok(())
    })
}

fn valid_versions(reader: Reader<'_>, package: &str) -> Result<Vec<Version>, store::Error> {
    let bundles = reader.package(package, Detail::Basic)?.bundles;
    let versions = bundles
        .iter()
        .filter_map(|bundle| bundle.version.strict().ok());
    Ok(versions.collect())
}
