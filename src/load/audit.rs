//! The load of `opshelf validate`, which goes on to the checks that are too costly for a server's
//! start. They read the new snapshot, and only warn.

use std::collections::HashSet;
use std::sync::Arc;

use super::error::Error;
use super::input::Input;
use super::loaded::LoadedCatalog;
use super::queue::{self, Queue};
use super::report::Report;
use super::request::Request;
use super::threads::threads;
use crate::check::{Assessment, Code, Findings};
use crate::format::fbc::{self, Content};
use crate::format::manifests::csv_lint;
use crate::format::parse_json;
use crate::model::{Catalog, Detail, FileId};
use crate::plan::compatibility::{Judgement, Unchecked};
use crate::plan::{self, Cluster, PackageView};
use crate::store::{self, Snapshot, StoredDocument};

/// All that is known to be wrong with a catalog.
pub struct Audit {
    pub report: Report,
    /// The cluster's version calls for these checks, and the catalog says too little for them.
    pub unchecked: Vec<Unchecked>,
}

/// Reports what [`validate`](super::validate) does, and what the catalog would do to a cluster.
pub fn audit(request: &Request, cluster: &Cluster) -> Result<Audit, Error> {
    let input = Input::list(request)?;
    let catalog = LoadedCatalog::load(&input, None, None)?;
    let snapshot = Arc::new(catalog.open()?);
    let assessment = catalog.assessment();

    let mut findings = assessment.findings.clone();
    check_bundles(&snapshot, &mut findings).map_err(Error::Read)?;
    let unchecked = check_packages(&snapshot, assessment, cluster, &mut findings)?;
    let report = Report::new(&findings, input.files());
    Ok(Audit { report, unchecked })
}

/// Audits each source as a catalog of its own, and returns its name with the result. One that
/// cannot be fetched has an error, and the others are still checked.
pub fn audit_each(request: &Request, cluster: &Cluster) -> Result<Vec<(String, Audit)>, Error> {
    let mut audits = Vec::new();
    for source in &request.sources {
        let name = source.as_written().display().to_string();
        let alone = Request {
            sources: vec![source.clone()],
            ..request.clone()
        };
        let audit = match audit(&alone, cluster) {
            Err(error @ (Error::Fetch(_) | Error::Spec(_))) => Audit {
                report: Report::of_unreadable_source(&name, &error),
                unchecked: Vec::new(),
            },
            outcome => outcome?,
        };
        audits.push((name, audit));
    }
    Ok(audits)
}

/// Checks each bundle from its stored document, which has the properties in their places.
fn check_bundles(snapshot: &Arc<Snapshot>, findings: &mut Findings) -> Result<(), store::Error> {
    // A CSV that is written out in a file was checked as it was read, where its lines are known.
    let checked_files: HashSet<FileId> = findings
        .kept()
        .iter()
        .filter(|finding| matches!(finding.code, Code::MisspeltAnnotation | Code::CsvWrongType))
        .map(|finding| finding.origin.file)
        .collect();

    let read_documents = |queue: &Queue<'_, StoredDocument, Findings>| {
        for document in snapshot.documents_with_rules() {
            let document = document?;
            let bytes = document.json.len();
            if queue.push(document, bytes).is_err() {
                break;
            }
        }
        Ok(())
    };
    let check = |document: StoredDocument| check_bundle(&document, &checked_files);
    let collect = |found: Findings| {
        findings.append(found);
        Ok::<(), store::Error>(())
    };
    queue::in_order(threads(), read_documents, check, collect)?
}

fn check_bundle(stored: &StoredDocument, checked_files: &HashSet<FileId>) -> Findings {
    let mut findings = Findings::default();
    let mut already_reported = Findings::default();
    let json = String::from_utf8_lossy(&stored.json);
    if let Ok(value) = parse_json(&json)
        && let Some(document) = fbc::decode(stored.origin, &value, &mut already_reported)
        && let Content::Bundle(bundle, manifests) = &document.content
    {
        plan::audit::check_properties(bundle, &mut findings);
        if !checked_files.contains(&stored.origin.file) {
            csv_lint::check_bundle(&value, bundle, manifests, &mut findings);
        }
    }
    findings
}

/// Checks the upgrades and the heads of each package, and returns what could not be checked. A
/// package that has errors is passed over, since its graph will change when they are corrected.
fn check_packages(
    snapshot: &Snapshot,
    assessment: &Assessment,
    cluster: &Cluster,
    findings: &mut Findings,
) -> Result<Vec<Unchecked>, plan::Error> {
    let mut judgement = Judgement::default();
    for name in snapshot.package_names()? {
        if assessment.is_invalid(&name) {
            continue;
        }
        let contents = snapshot.package(&name, Detail::Properties)?;
        let channels = contents.channels.clone();
        let package = PackageView::new(contents);
        plan::audit::check_upgrades(&package, &channels, findings);
        let of_heads = plan::audit::check_heads(snapshot, &package, &channels, cluster, findings)?;
        judgement.merge(of_heads);
    }
    Ok(judgement.unchecked())
}
