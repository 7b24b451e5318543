//! The steps of one load, from listed files to an unsealed snapshot and the verdict on it.

use std::collections::BTreeMap;
use std::path::Path;

use tracing::{info, warn};

use super::error::Error;
use super::input::Input;
use super::pipeline::{self, FileWarnings, Previous};
use super::report::{MAX_LOGGED, Report};
use super::storage::write_where_possible;
use super::verdict::{Decision, Purpose, Verdict};
use super::{csvs, hints, memory, overlap, verify};
use crate::check::{Assessment, Severity, UnownedDocuments};
use crate::model::names::{Quoted, counted};
use crate::model::{Origin, schema};
use crate::store::{self, BUILT_BY, DocumentHeader, Snapshot, Storage, UnsealedSnapshot, Writer};

/// A catalog that has been written and checked. It need not be valid: see [`Self::accept`].
pub struct LoadedCatalog<'a> {
    input: &'a Input<'a>,
    unsealed: UnsealedSnapshot,
    storage: Storage,
    assessment: Assessment,
    file_warnings: FileWarnings,
}

/// What a load has learnt that its snapshot does not hold.
pub struct LoadRecord {
    pub report: Report,
    /// `--permissive` has left out these packages.
    pub left_out: Vec<String>,
    pub file_warnings: FileWarnings,
}

impl<'a> LoadedCatalog<'a> {
    /// Loads into the first of these that has room: the cache folder, the temporary folder, memory.
    pub fn load(
        input: &'a Input<'a>,
        cache_dir: Option<&Path>,
        previous: Option<Previous<'_>>,
    ) -> Result<Self, Error> {
        write_where_possible(cache_dir, previous.is_some(), |storage| {
            Self::load_into(input, storage, previous)
        })
    }

    /// Loads into one place. The rows of unchanged files are kept from `previous`.
    pub fn load_into(
        input: &'a Input<'a>,
        storage: Storage,
        previous: Option<Previous<'_>>,
    ) -> Result<Self, Error> {
        memory::before_load();
        let mut assessment = Assessment::from(input.findings.clone());
        let written = write(input, &storage, previous, &mut assessment);
        memory::release_free_memory();
        match written {
            Ok((unsealed, file_warnings)) => Ok(Self {
                input,
                unsealed,
                storage,
                assessment,
                file_warnings,
            }),
            Err(reason @ store::Error::CannotUpdate(_)) if previous.is_some() => {
                info!("parsing every file again, because {reason}");
                Self::load_into(input, storage, None)
            }
            Err(cause) => Err(Error::Write { storage, cause }),
        }
    }

    pub fn assessment(&self) -> &Assessment {
        &self.assessment
    }

    /// Keeps what a server needs to know of this load once its sources have changed.
    pub fn record(&self) -> LoadRecord {
        let verdict = Verdict::new(&self.assessment, self.input.lacks_a_source());
        LoadRecord {
            report: Report::quick(&self.assessment.findings, self.input.files()),
            left_out: verdict
                .invalid_packages
                .into_iter()
                .map(str::to_owned)
                .collect(),
            file_warnings: self.file_warnings.clone(),
        }
    }

    pub fn storage(&self) -> &Storage {
        &self.storage
    }

    pub fn report(&self) -> Report {
        Report::new(&self.assessment.findings, self.input.files())
    }

    /// Fails if the catalog is not fit for the purpose, and logs what `--permissive` passes over.
    pub fn accept(&self, purpose: Purpose) -> Result<(), Error> {
        let verdict = Verdict::new(&self.assessment, self.input.lacks_a_source());
        match verdict.decide(purpose, self.input.request.permissive) {
            Decision::Accept => Ok(()),
            Decision::AcceptWithoutInvalidPackages => {
                log_left_out(&self.report(), &verdict.invalid_packages);
                Ok(())
            }
            Decision::Refuse => Err(Error::Invalid(self.report())),
        }
    }

    pub fn open(&self) -> Result<Snapshot, Error> {
        self.unsealed.open().map_err(|cause| Error::Write {
            storage: self.storage.clone(),
            cause,
        })
    }

    pub fn into_unsealed(self) -> UnsealedSnapshot {
        self.unsealed
    }
}

fn write(
    input: &Input<'_>,
    storage: &Storage,
    previous: Option<Previous<'_>>,
    assessment: &mut Assessment,
) -> Result<(UnsealedSnapshot, FileWarnings), store::Error> {
    let (mut writer, summary) = pipeline::write_documents(input, previous, storage, assessment)?;

    let allows_undeclared = input.has_bundle_without_package();
    overlap::check(input, writer.reader(), assessment)?;
    let to_check = writer.packages_to_check()?;
    let to_check_next = verify::packages(writer.reader(), to_check, allows_undeclared, assessment)?;
    writer.set_packages_to_check(&to_check_next)?;
    hints::suggest_repairs(writer.reader(), assessment)?;
    if input.request.permissive && assessment.findings.errors() > 0 {
        leave_out_invalid_packages(&writer, allows_undeclared, assessment)?;
    }
    writer.derive()?;
    csvs::store(&mut writer)?;
    verify::catalog(writer.reader(), assessment)?;

    // After an error, rows may be missing, so a reload must parse every file again.
    let is_reusable = assessment.findings.errors() == 0;
    let mut file_warnings = FileWarnings::new();
    for file in summary.files {
        let digest = file.digest.to_string();
        let warnings = file.warnings.filter(|_| is_reusable);
        let count = warnings.as_ref().map(|warnings| warnings.len() as u32);
        writer.add_file(file.id, &file.name, &digest, count)?;
        if let Some(warnings) = warnings.filter(|warnings| !warnings.is_empty()) {
            file_warnings.insert(digest, warnings);
        }
    }
    let warnings = assessment.findings.warnings();
    let unsealed = writer.finish(&summary.catalog_digest, BUILT_BY, warnings)?;
    Ok((unsealed, file_warnings))
}

fn leave_out_invalid_packages(
    writer: &Writer,
    allows_undeclared: bool,
    assessment: &mut Assessment,
) -> Result<(), store::Error> {
    // The checks have kept quiet about names that an unreadable document may define. What is served
    // must do without that document, so they run again with no such excuse.
    let mut strict = Assessment::default();
    let all = writer.reader().named_packages()?;
    verify::packages(writer.reader(), all, allows_undeclared, &mut strict)?;
    for package in strict.invalid_packages() {
        assessment.mark_invalid(package);
    }
    let documents = writer.reader().document_headers()?;
    for package in likely_owners(&assessment.unowned, &documents) {
        assessment.mark_invalid(package);
    }
    writer.leave_out(assessment.invalid_packages())
}

/// Returns the packages that may have lost one of the documents that name no package: that of the
/// document before it in its file, and those of the bundles that it names.
fn likely_owners<'a>(unowned: &UnownedDocuments, documents: &'a [DocumentHeader]) -> Vec<&'a str> {
    let mut packages = Vec::new();
    let mut by_origin = BTreeMap::new();
    for document in documents {
        by_origin.insert(document.origin, document.package.as_str());
        if document.schema == schema::BUNDLE && unowned.names.contains(&document.name) {
            packages.push(document.package.as_str());
        }
    }
    for &lost in &unowned.origins {
        let earlier_in_file = Origin::file(lost.file)..lost;
        if let Some((_, package)) = by_origin.range(earlier_in_file).next_back() {
            packages.push(package);
        }
    }
    packages
}

fn log_left_out(report: &Report, packages: &[&str]) {
    report.log(|finding| finding.severity == Severity::Error);
    for package in packages.iter().take(MAX_LOGGED) {
        warn!("package {} is left out", Quoted(package));
    }
    warn!(
        "--permissive ignores {} and leaves out {}; run `opshelf validate` to see how to fix them",
        counted(report.errors, "error"),
        counted(packages.len(), "package")
    );
}
