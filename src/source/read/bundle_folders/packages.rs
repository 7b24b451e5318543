//! Groups the bundle folders of all sources into packages.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::channels;
use super::header::{BundleHeader, PackageLink};
use super::tree::BundleFolder;
use crate::check::{Assessment, Findings};
use crate::format::manifests::{first_document, read_update_graph};
use crate::model::{FileId, Mode, Rules};
use crate::source::read::context::Context;
use crate::source::read::shared::whole_file;
use crate::source::read::sink::{Sink, Stopped};

pub fn read<'a>(
    folders: &'a [BundleFolder],
    context: Context<'a>,
    sink: &mut impl Sink<'a>,
) -> Result<(), Stopped> {
    let mut packages: BTreeMap<String, Vec<BundleHeader<'a>>> = BTreeMap::new();
    for bundle in BundleHeader::read_all(folders, context, sink)
        .into_iter()
        .flatten()
    {
        if context.options.bundles_alone && bundle.folder.is_lone {
            let link = PackageLink::Standalone(Rules::Legacy { head: None });
            bundle.submit(link, context.files, sink)?;
        } else {
            let package = bundle.annotations.package.clone();
            packages.entry(package).or_default().push(bundle);
        }
    }
    for (package, bundles) in packages {
        let link = link_package(&package, &bundles, context, sink.assessment());
        for bundle in bundles {
            bundle.submit(link.clone(), context.files, sink)?;
        }
    }
    Ok(())
}

fn link_package(
    package: &str,
    bundles: &[BundleHeader<'_>],
    context: Context<'_>,
    assessment: &mut Assessment,
) -> PackageLink {
    let mut findings = Findings::default();
    for bundle in bundles {
        bundle.csv.check_not_a_substitute(&mut findings);
    }
    let ci_file = bundles.iter().find_map(|bundle| bundle.folder.ci_file);
    let mode = requested_mode(ci_file, context, &mut findings).unwrap_or_default();

    let mut link = PackageLink::Discarded;
    // A bundle that could not be read leaves a gap, and linking would only add errors about that.
    if !assessment.is_invalid(package)
        && findings.errors() == 0
        && let Some(linked) = channels::link(package, bundles, mode, &mut findings)
        && findings.errors() == 0
    {
        link = PackageLink::Member(Arc::new(linked));
    }
    assessment.add_for_package(package, findings);
    link
}

/// Returns the mode that the options ask for, or else the one that a `ci.yaml` asks for.
pub(super) fn requested_mode(
    ci_file: Option<FileId>,
    context: Context<'_>,
    findings: &mut Findings,
) -> Option<Mode> {
    if let Some(mode) = context.options.mode {
        return Some(mode);
    }
    let file = ci_file?;
    let text = whole_file::read(file, context.files, findings)?;
    let first = first_document(&text, file, |location, value| {
        read_update_graph(&location, value, findings)
    });
    first.or_report(findings).flatten()
}
