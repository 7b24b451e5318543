//! Runs the checks that need more than one document, reading the draft back one package at a time.

use std::collections::HashMap;

use crate::check::{self, Code, Demand, Findings, OLM_MESSAGE_LIMIT, Spot};
use crate::model::version::Version;
use crate::model::{Detail, Origin, Requirement};
use crate::store::{self, Reader};

/// Bundles that were asked for `alone` need no package.
pub fn packages(
    reader: Reader<'_>,
    alone: bool,
    findings: &mut Findings,
) -> Result<(), store::Error> {
    let declared = reader.declared_packages()?;
    for name in reader.named_packages()? {
        let contents = reader.package(&name, Detail::Graph)?;
        if alone && contents.declarations.is_empty() {
            continue;
        }
        findings.judge(&name, reader.is_legacy(&name)?, |findings| {
            check::package(&contents, &declared, findings)
        });
    }
    Ok(())
}

/// The checks that look across packages, or at derived answers. They only warn.
pub fn catalog(reader: Reader<'_>, findings: &mut Findings) -> Result<(), store::Error> {
    requirements(reader, findings)?;
    for (bundle, bytes) in reader.large_messages(OLM_MESSAGE_LIMIT)? {
        check::large_message(&bundle, bytes, findings);
    }
    if reader.declared_packages()?.is_empty() && findings.errors() == 0 {
        let hint = "check the path and `.indexignore`; OLM takes an empty catalog for the truth";
        findings.add(
            Code::EmptyCatalog,
            Origin::file(0),
            Spot::Offset(0),
            "the catalog has no packages",
            hint,
        );
    }
    Ok(())
}

fn requirements(reader: Reader<'_>, findings: &mut Findings) -> Result<(), store::Error> {
    let mut offered: HashMap<String, Vec<Version>> = HashMap::new();
    reader.requirements(|requirement, bundle, position, bundles| {
        let demand = Demand {
            origin: bundle.origin,
            bundle: bundle.name,
            position,
            other_bundles: bundles - 1,
        };
        match requirement {
            Requirement::Api(api) if findings.may_be_unread(&api.kind) => {}
            Requirement::Api(api) => {
                check::api_requirement(&demand, &api, reader.api_id(&api)?.is_some(), findings)
            }
            Requirement::Package { name, .. } if findings.may_be_unread(&name) => {}
            Requirement::Package { name, range } => {
                if !offered.contains_key(&name) {
                    let bundles = reader.package(&name, Detail::Graph)?.bundles;
                    offered.insert(
                        name.clone(),
                        bundles
                            .iter()
                            .filter_map(|b| b.version.strict().ok())
                            .collect(),
                    );
                }
                check::package_requirement(
                    &demand,
                    &name,
                    range.as_str(),
                    &offered[&name],
                    findings,
                );
            }
            // The query selects only the two types above.
            _ => {}
        }
        Ok(())
    })
}
