//! Finds the packages that several sources declare.

use std::collections::BTreeMap;

use super::input::Input;
use crate::check::{Assessment, Code, Finding, at};
use crate::model::names::{counted, listed};
use crate::model::{Origin, schema};
use crate::store::{self, Reader};

/// Reports all such packages in one error. Each of their channels and bundles would be another.
pub fn check(
    input: &Input<'_>,
    reader: Reader<'_>,
    assessment: &mut Assessment,
) -> Result<(), store::Error> {
    if input.request.sources.len() < 2 {
        return Ok(());
    }
    let source_of = |origin: Origin| input.inventory.source_of(origin.file);
    let mut first_origins = BTreeMap::new();
    let mut example = None;
    for document in reader.document_headers()? {
        if document.schema != schema::PACKAGE {
            continue;
        }
        let origin = document.origin;
        let first = *first_origins.entry(document.name.clone()).or_insert(origin);
        if source_of(first) != source_of(origin) {
            example.get_or_insert((first, origin));
            assessment.mark_invalid(&document.name);
            assessment.in_several_sources.insert(document.name);
        }
    }

    if let Some((first, second)) = example {
        let packages = &assessment.in_several_sources;
        let message = format!(
            "the sources merge into one catalog, which then declares {} more than once: {}",
            counted(packages.len(), "package"),
            listed(packages.iter().map(String::as_str))
        );
        let hint = "keep each package in one source; \
            if these are separate catalogs, check them with `opshelf validate --each`";
        let finding = Finding::new(Code::DuplicatePackage, second, at!["name"], message, hint);
        assessment.findings.push(finding.beside(first));
    }
    Ok(())
}
