//! Reads one bundle folder: first its CSV and metadata, and later, in a job, its manifests.

use std::sync::Arc;

use memchr::memmem;

use super::tree::BundleFolder;
use crate::check::{Assessment, Code, Findings, at};
use crate::format::Value;
use crate::format::manifests::{
    Annotations, AssembledBundle, CSV_KIND, Csv, Manifest, Metadata, ValueLocation, first_document,
};
use crate::model::{Origin, Rules};
use crate::source::files::{FileTable, report_file};
use crate::source::read::context::Context;
use crate::source::read::shared::linked_package::{self, LinkedPackage};
use crate::source::read::shared::whole_file;
use crate::source::read::sink::{JobOutput, Sink, Stopped};

/// All that is needed to link a bundle. Its manifests are left on disk.
pub struct BundleHeader<'a> {
    pub folder: &'a BundleFolder,
    pub csv: Csv,
    pub annotations: Annotations,
    metadata: Metadata,
    image: Option<String>,
}

/// How a bundle enters the catalog.
#[derive(Clone)]
pub enum PackageLink {
    Member(Arc<LinkedPackage>),
    /// Its package and channels come from elsewhere, or not at all.
    Standalone(Rules),
    /// Its package has an error, so it is only checked.
    Discarded,
}

impl<'a> BundleHeader<'a> {
    /// Reads the headers of several bundles at once. A bundle that has errors gives `None`.
    pub fn read_all(
        folders: &'a [BundleFolder],
        context: Context<'_>,
        sink: &mut impl Sink<'a>,
    ) -> Vec<Option<Self>> {
        sink.map_in_parallel(folders, |folder, assessment| {
            Self::read(folder, context, assessment)
        })
    }

    /// Reads the header of a bundle. An error gives `None`, and makes its package invalid.
    pub(super) fn read(
        folder: &'a BundleFolder,
        context: Context<'_>,
        assessment: &mut Assessment,
    ) -> Option<Self> {
        let findings = &mut assessment.findings;
        let errors_before = findings.errors();
        let mut metadata = read_metadata(folder, context.files, findings);
        let Some(annotations) = metadata.annotations.take() else {
            let message = "nothing in the bundle's `metadata/` names its package";
            let hint = format!(
                "write `metadata/annotations.yaml`, with `{}` under `annotations`",
                Annotations::PACKAGE
            );
            report_file(Code::InvalidBundle, folder.folder, message, hint, findings);
            return None;
        };
        let csv = find_csv(folder, context.files, findings);
        let Some(csv) = csv.filter(|_| findings.errors() == errors_before) else {
            assessment.mark_invalid(&annotations.package);
            return None;
        };
        csv.check_annotated_properties(Code::IgnoredContent, findings);

        let mut image = folder.image.clone();
        if image.is_none()
            && let Some(template) = &context.options.image_template
        {
            image = Some(template.fill(&annotations.package, csv.name(), csv.version.as_str()));
        }
        Some(Self {
            folder,
            csv,
            annotations,
            metadata,
            image,
        })
    }

    /// Hands the sink a job that reads the manifests and writes the bundle.
    pub fn submit(
        self,
        link: PackageLink,
        files: &'a FileTable,
        sink: &mut impl Sink<'a>,
    ) -> Result<(), Stopped> {
        let bytes = whole_file::total_size(&self.folder.manifests, files);
        sink.add_job(bytes, move |output| self.write(&link, files, output))
    }

    fn write(&self, link: &PackageLink, files: &FileTable, output: &mut dyn JobOutput) {
        let package = &self.annotations.package;
        let mut findings = Findings::default();
        let bundle = self.assemble(files, &mut findings);
        output.assessment().add_for_package(package, findings);
        match link {
            PackageLink::Member(linked) => linked.write_bundle(&bundle, output),
            PackageLink::Standalone(rules) => {
                linked_package::write_bundle(&bundle, package, rules, output)
            }
            PackageLink::Discarded => {}
        }
    }

    /// Reads the manifests, and makes the whole bundle.
    pub(super) fn assemble(&self, files: &FileTable, findings: &mut Findings) -> AssembledBundle {
        let mut manifests = Vec::new();
        for &file in &self.folder.manifests {
            let Some(text) = whole_file::read(file, files, findings) else {
                continue;
            };
            let first = first_document(&text, file, |location, value| {
                if let Some(manifest) = self.read_manifest(&location, value, findings) {
                    manifests.push(manifest);
                }
            });
            first.warn_of_more_documents(findings);
            first.warn_of_errors(findings);
        }
        self.csv.check_owned_crds(&manifests, findings);
        AssembledBundle::from_folder(&self.csv, manifests, &self.metadata, self.image.as_ref())
    }

    fn read_manifest(
        &self,
        location: &ValueLocation,
        value: &Value<'_>,
        findings: &mut Findings,
    ) -> Option<Manifest> {
        let is_own_csv = location.file() == self.csv.location.file();
        let reason = match Manifest::read(location, value, findings) {
            None => "it has no `kind`",
            Some(manifest) if manifest.is_csv && !is_own_csv => "the bundle has a CSV already",
            Some(manifest) => return Some(manifest),
        };
        findings.push(location.finding(
            Code::IgnoredContent,
            at![],
            format!("this file is ignored: {reason}"),
            "move it out of `manifests/`",
        ));
        None
    }
}

fn read_metadata(folder: &BundleFolder, files: &FileTable, findings: &mut Findings) -> Metadata {
    let mut metadata = Metadata::default();
    for &file in &folder.metadata {
        let Some(text) = whole_file::read(file, files, findings) else {
            continue;
        };
        let first = first_document(&text, file, |location, value| {
            metadata.add(&location, value, findings);
        });
        first.warn_of_more_documents(findings);
        first.warn_of_errors(findings);
    }
    metadata
}

/// Reads the first CSV among a bundle's manifests, unless those are over the size limit.
fn find_csv(folder: &BundleFolder, files: &FileTable, findings: &mut Findings) -> Option<Csv> {
    let bytes = whole_file::total_size(&folder.manifests, files);
    if !whole_file::check_bundle_size(bytes, Origin::file(folder.folder), findings) {
        return None;
    }
    // These matter only if no CSV turns up. Otherwise the second pass reports on those files.
    let mut unreadable = Findings::default();
    for &file in &folder.manifests {
        let Some(text) = whole_file::read(file, files, &mut unreadable) else {
            continue;
        };
        // Searching spares the parsing of CRDs, which are most of the bytes.
        if memmem::find(&text, CSV_KIND.as_bytes()).is_none() {
            continue;
        }
        let first = first_document(&text, file, |location, value| {
            read_if_csv(location, value, findings)
        });
        if let Some(csv) = first.or_report(&mut unreadable).flatten() {
            return Some(csv);
        }
    }
    // A file that cannot be read may well be the CSV, and is then the error to report.
    if unreadable.errors() == 0 {
        let message = "the bundle has no ClusterServiceVersion in `manifests/`";
        let hint = "add one, as the first document of a file of its own";
        report_file(Code::InvalidBundle, folder.folder, message, hint, findings);
    }
    findings.append(unreadable);
    None
}

fn read_if_csv(location: ValueLocation, value: &Value<'_>, findings: &mut Findings) -> Option<Csv> {
    if value.get_exact("kind").text() != CSV_KIND {
        return None;
    }
    Some(Csv::read(location, value, findings))
}
