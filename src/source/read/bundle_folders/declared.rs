//! Reads one bundle by itself, for a command that will place it in a catalog.

use super::header::BundleHeader;
use super::packages::requested_mode;
use super::tree::BundleFolder;
use crate::check::{Assessment, Findings};
use crate::format::canonical;
use crate::format::manifests::{PackageDisplay, documents};
use crate::model::release_config::ReleaseConfig;
use crate::model::{Entry, Icon, Mode};
use crate::source::read::context::Context;

/// A bundle, with all that it declares of its place in a catalog.
#[derive(Debug)]
pub struct DeclaredBundle {
    /// This is its `olm.bundle`, as canonical JSON.
    pub document: Vec<u8>,
    pub channels: Vec<String>,
    pub default_channel: Option<String>,
    /// This has its name, and the upgrade edges that its CSV declares.
    pub entry: Entry,
    pub icon: Option<Icon>,
    pub description: String,
    /// The options or a `ci.yaml` ask for this mode.
    pub mode: Option<Mode>,
    /// This is its `com.redhat.openshift.versions`, as written.
    pub openshift_versions: Option<String>,
    pub release_config: Option<ReleaseConfig>,
}

/// Reads a bundle as far as its faults allow, and reports those.
pub fn read_declared(
    folder: &BundleFolder,
    release_config: Option<ReleaseConfig>,
    context: Context<'_>,
    findings: &mut Findings,
) -> Option<DeclaredBundle> {
    let mut assessment = Assessment::default();
    let header = BundleHeader::read(folder, context, &mut assessment);
    findings.append(assessment.findings);
    let header = header?;

    let assembled = header.assemble(context.files, findings);
    let display = PackageDisplay::of(&assembled.manifests);
    let bundle = assembled.in_package(&header.annotations.package);
    let document = canonical::to_bytes(&documents::bundle(&bundle, &assembled.manifests), 0);
    Some(DeclaredBundle {
        document,
        channels: header.annotations.channels,
        default_channel: header.annotations.default_channel,
        entry: header.csv.entry,
        icon: display.icon,
        description: display.description,
        mode: requested_mode(folder.ci_file, context, findings),
        openshift_versions: header.annotations.openshift_versions,
        release_config,
    })
}
