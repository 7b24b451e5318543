//! Finds the warnings of a snapshot that this process did not load, from the documents in it.

use std::sync::Arc;

use super::pipeline::decode_stored;
use super::report::{LocatedFinding, Report};
use super::verify;
use crate::check::{Assessment, Findings, Severity};
use crate::store::{self, Snapshot};

/// Runs the checks again, and reads nothing but the snapshot. The warnings about a file's text, or
/// about a legacy source's own rules, cannot be found in this way, so those are only counted.
pub fn warnings_of(snapshot: &Arc<Snapshot>) -> Result<Report, store::Error> {
    if snapshot.warnings == 0 {
        return Ok(Report::default());
    }
    let mut assessment = Assessment::default();
    for document in snapshot.documents_that_may_warn() {
        let mut findings = Findings::default();
        decode_stored(&document?, &mut findings)?;
        assessment.findings.append(findings);
    }
    snapshot.read(|reader| {
        verify::packages(reader, reader.named_packages()?, false, &mut assessment)
    })?;
    snapshot.read(|reader| verify::catalog(reader, &mut assessment))?;

    let mut warnings = assessment.findings.kept().to_vec();
    warnings.retain(|finding| finding.code.severity() == Severity::Warning);
    warnings.sort_by_key(|warning| warning.origin);
    // An empty catalog has no file for its warning to name.
    let file_name = |file| snapshot.file_name(file).unwrap_or_default();
    let located = warnings
        .iter()
        .map(|warning| LocatedFinding::at_document(warning, file_name));
    Ok(Report {
        errors: 0,
        warnings: snapshot.warnings.max(warnings.len()),
        findings: located.collect(),
    })
}
