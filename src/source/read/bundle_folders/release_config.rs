//! Reads the `release-config.yaml` of a bundle folder. Only `add` has a use for it.

use super::tree::BundleFolder;
use crate::check::{Code, Findings};
use crate::format::manifests::first_document;
use crate::format::release_config;
use crate::model::release_config::ReleaseConfig;
use crate::source::files::{FileRole, FileTable, report_file};
use crate::source::read::shared::whole_file;

const FILE_NAMES: [&str; 2] = ["release-config.yaml", "release-config.yml"];

/// Returns `None` if the folder has no such file, or if that has an error.
pub fn read_release_config(
    folder: &BundleFolder,
    files: &mut FileTable,
    findings: &mut Findings,
) -> Option<ReleaseConfig> {
    let entries = files.path(folder.folder).read_dir().ok()?.flatten();
    let is_config = |name: &str| FILE_NAMES.iter().any(|own| own.eq_ignore_ascii_case(name));
    let path = entries
        .filter(|entry| is_config(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.path())
        .min()?;
    let file = files.add(path, FILE_NAMES[0].to_owned(), FileRole::AlwaysRead);
    let text = whole_file::read(file, files, findings)?;
    let first = first_document(&text, file, |location, value| {
        release_config::read(&location, value, findings)
    });
    first.warn_of_more_documents(findings);
    if first.value.is_none() && first.errors.is_empty() {
        let hint = "list its `catalog_templates`, or remove the file";
        let message = "the release config is empty";
        report_file(Code::InvalidBundle, file, message, hint, findings);
    }
    let mut config = first.or_report(findings)?;

    if let Some(ci_file) = folder.ci_file {
        // Its faults are reported once, when its `updateGraph` is read.
        let text = whole_file::read(ci_file, files, &mut Findings::default()).unwrap_or_default();
        let first = first_document(&text, ci_file, |_, value| {
            release_config::read_mappings(value)
        });
        config.mappings = first.value.unwrap_or_default();
    }
    Some(config)
}
