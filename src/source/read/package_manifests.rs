//! Reads a folder of package manifests, in which each CSV makes a bundle of the files beside it.

use std::collections::BTreeMap;
use std::sync::Arc;

use memchr::memmem;

use super::shared::declared_heads;
use super::shared::linked_package::LinkedPackage;
use super::shared::whole_file;
use super::sink::{JobOutput, Sink, Stopped};
use crate::check::{Assessment, Code, Findings, at};
use crate::format::manifests::{
    Annotations, AssembledBundle, CSV_KIND, Csv, Manifest, PackageManifest, ValueLocation,
    first_document,
};
use crate::format::{DocumentKind, Value};
use crate::model::FileId;
use crate::source::files::{FileTable, report_file, report_unreadable};
use crate::source::folder::WalkEntry;

/// A file with none of these is neither a CSV nor a package manifest. The first letter of
/// `packageName` is left off, as it may be in either case.
const TELLING_WORDS: [&str; 3] = [CSV_KIND, "ackageName", "ackagename"];
const STRAY_FILE_HINT: &str = "every file among package manifests must be a YAML or JSON map: \
                               move it out, or list it in `.indexignore`";

pub fn list(entries: &[WalkEntry], files: &mut FileTable, findings: &mut Findings) -> Vec<FileId> {
    let mut ids = Vec::new();
    for entry in entries.iter().filter(|entry| !entry.is_hidden()) {
        match &entry.kind {
            Ok(_) => ids.push(files.add_entry(entry)),
            Err(error) => report_unreadable(files.mention(&entry.path), error, findings),
        }
    }
    ids
}

pub fn read<'a>(
    ids: &'a [FileId],
    files: &'a FileTable,
    sink: &mut impl Sink<'a>,
) -> Result<(), Stopped> {
    let scanned = sink.map_in_parallel(ids, |&file, assessment| scan(file, files, assessment));
    let mut csvs = Vec::new();
    let mut package_manifests = Vec::new();
    // Each folder has here the files that are not CSVs, which all of its bundles share.
    let mut shared_files: BTreeMap<&str, Vec<FileId>> = BTreeMap::new();
    for (&file, scanned) in ids.iter().zip(scanned) {
        match scanned {
            Scanned::Csv(csv) => {
                csvs.push(*csv);
                continue;
            }
            Scanned::InvalidCsv => continue,
            Scanned::Package(package) => package_manifests.push(package),
            Scanned::Other => {}
        }
        shared_files
            .entry(folder_of(file, files))
            .or_default()
            .push(file);
    }
    let packages_of_csvs = declared_heads::link(&csvs, &package_manifests, sink.assessment());

    // Each file is checked once: by the first bundle that has it, or else by a job of its own.
    let mut unchecked = shared_files.clone();
    for (csv, packages) in csvs.into_iter().zip(packages_of_csvs) {
        let folder = folder_of(csv.location.file(), files);
        let job = BundleJob {
            csv,
            packages,
            shared_files: shared_files.get(folder).cloned().unwrap_or_default(),
            checks_shared_files: unchecked.remove(folder).is_some(),
        };
        job.submit(files, sink)?;
    }
    for file in unchecked.into_values().flatten() {
        sink.add_job(whole_file::total_size(&[file], files), move |output| {
            read_manifest(file, files, output.findings());
        })?;
    }
    Ok(())
}

fn folder_of(file: FileId, files: &FileTable) -> &str {
    files
        .name(file)
        .rsplit_once('/')
        .map_or("", |(folder, _)| folder)
}

/// What the first pass finds in a file.
enum Scanned {
    Csv(Box<Csv>),
    InvalidCsv,
    Package(PackageManifest),
    Other,
}

/// Reads a file if it is a CSV or a package manifest. A file that cannot be read or parsed is left
/// for [`read_manifest`] to report.
fn scan(file: FileId, files: &FileTable, assessment: &mut Assessment) -> Scanned {
    let Some(text) = whole_file::read(file, files, &mut Findings::default()) else {
        return Scanned::Other;
    };
    // Searching spares the parsing of CRDs, which are most of the bytes.
    let has_word = |word: &str| memmem::find(&text, word.as_bytes()).is_some();
    if !TELLING_WORDS.into_iter().any(has_word) {
        return Scanned::Other;
    }
    let first = first_document(&text, file, |location, value| {
        scan_document(location, value, assessment)
    });
    if !first.errors.is_empty() {
        assessment.note_unreadable(&String::from_utf8_lossy(&text));
    }
    first.value.unwrap_or(Scanned::Other)
}

fn scan_document(
    location: ValueLocation,
    value: &Value<'_>,
    assessment: &mut Assessment,
) -> Scanned {
    if value.get_exact("kind").text() == CSV_KIND {
        return match declared_heads::read_csv(location, value, assessment) {
            Some(csv) => Scanned::Csv(Box::new(csv)),
            None => Scanned::InvalidCsv,
        };
    }
    let package = PackageManifest::read(location, value, &mut assessment.findings);
    package.map_or(Scanned::Other, Scanned::Package)
}

/// The second pass over one bundle.
struct BundleJob {
    csv: Csv,
    packages: Vec<Arc<LinkedPackage>>,
    shared_files: Vec<FileId>,
    /// Only one bundle of a folder reports the faults of the files that all of them share.
    checks_shared_files: bool,
}

impl BundleJob {
    fn submit<'a>(self, files: &'a FileTable, sink: &mut impl Sink<'a>) -> Result<(), Stopped> {
        let bytes = whole_file::total_size(&self.shared_files, files)
            + whole_file::total_size(&[self.csv.location.file()], files);
        if !declared_heads::check_size(bytes, &self.csv, &self.packages, sink.assessment()) {
            return Ok(());
        }
        sink.add_job(bytes, move |output| self.run(files, output))
    }

    fn run(self, files: &FileTable, output: &mut dyn JobOutput) {
        let mut manifests = Vec::new();
        let mut repeated = Findings::default();
        for &file in &self.shared_files {
            let findings = if self.checks_shared_files {
                output.findings()
            } else {
                &mut repeated
            };
            if let Some(manifest) = read_manifest(file, files, findings) {
                manifests.push(manifest);
            }
        }
        if let Some(csv) = read_manifest(self.csv.location.file(), files, output.findings()) {
            manifests.push(csv);
        }
        self.csv.check_owned_crds(&manifests, output.findings());
        let bundle = AssembledBundle::from_csv(&self.csv, manifests);
        for package in &self.packages {
            package.write_bundle(&bundle, output);
        }
    }
}

fn read_manifest(file: FileId, files: &FileTable, findings: &mut Findings) -> Option<Manifest> {
    let text = whole_file::read(file, files, findings)?;
    if text.is_empty() {
        report_file(
            Code::NotAnObject,
            file,
            "the file is empty",
            STRAY_FILE_HINT,
            findings,
        );
    }
    let first = first_document(&text, file, |location, value| {
        check_belongs_here(&location, value, findings);
        Manifest::read(&location, value, findings)
    });
    first.warn_of_more_documents(findings);
    first.or_report(findings).flatten()
}

/// Reports a document that is no map, or is part of a source with another layout.
fn check_belongs_here(location: &ValueLocation, value: &Value<'_>, findings: &mut Findings) {
    if !matches!(value, Value::Map(_)) {
        let message = format!("expected a manifest, but found {}", value.noun());
        findings.push(location.finding(Code::NotAnObject, at![], message, STRAY_FILE_HINT));
        return;
    }
    let annotations = value.get_ignore_case("annotations");
    let other_layout = if annotations.find_ignore_case(Annotations::PACKAGE).is_some() {
        "a bundle folder"
    } else if DocumentKind::of(value) == DocumentKind::Catalog {
        "a file-based catalog"
    } else {
        return;
    };
    findings.push(location.finding(
        Code::MixedSource,
        at![],
        format!("this is part of {other_layout}, among package manifests"),
        "give each kind as a SOURCE of its own, or list this file in `.indexignore`",
    ));
}
