//! Turns the changes that can harm a cluster into findings, which point into the two catalogs.

use std::collections::HashMap;

use super::changes::{CatalogDiff, PackageChange, StrandedCause, StrandedRelease};
use crate::check::{Code, Findings, at};
use crate::model::names::{Quoted, listed};
use crate::model::{Catalog, CatalogError, Channel, Detail, Graph, Origin, PackageContents};

/// The findings of a diff, by the catalog whose documents they point into.
#[derive(Default)]
pub struct DiffFindings {
    pub in_old: Findings,
    pub in_new: Findings,
}

/// Reports each stranded release, removed package and changed image of a diff of these catalogs.
pub fn findings(
    diff: &CatalogDiff,
    old: &dyn Catalog,
    new: &dyn Catalog,
) -> Result<DiffFindings, CatalogError> {
    let mut found = DiffFindings::default();
    for of_package in diff.stranded.chunk_by(|a, b| a.package == b.package) {
        let package = new.package(&of_package[0].package, Detail::Basic)?;
        report_stranded(&package, of_package, &mut found.in_new);
    }
    for change in &diff.changed_packages {
        let package = new.package(&change.package, Detail::Basic)?;
        report_changed_images(&package, change, &mut found.in_new);
    }
    for name in &diff.packages.removed {
        found.in_old.add(
            Code::RemovedPackage,
            first_origin(&old.package(name, Detail::Basic)?),
            at!["name"],
            format!("package {} is not in the new catalog", Quoted(name)),
            "resolution fails in any namespace that subscribes to it: deprecate it instead",
        );
    }
    Ok(found)
}

/// Points at the release's entry, or else at its channel, or else at its package.
fn report_stranded(package: &PackageContents, all: &[StrandedRelease], findings: &mut Findings) {
    let last_to_first = package.channels.iter().rev();
    let channels: HashMap<&str, &Channel> = last_to_first
        .map(|channel| (channel.name.as_str(), channel))
        .collect();
    for of_channel in all.chunk_by(|a, b| a.channel == b.channel) {
        let channel = channels.get(of_channel[0].channel.as_str());
        let origin = channel.map_or_else(|| first_origin(package), |channel| channel.origin);
        let graph = channel.map(|channel| Graph::new(&channel.entries));
        for release in of_channel {
            let spot = match graph.as_ref().and_then(|graph| graph.find(&release.bundle)) {
                Some(index) => at!["entries", index, "name"],
                None => at!["name"],
            };
            let (message, hint) = describe_stranded(release);
            findings.add(Code::StrandedRelease, origin, spot, message, hint);
        }
    }
}

/// Returns the message and the hint.
fn describe_stranded(release: &StrandedRelease) -> (String, &'static str) {
    const RESTORE_EDGES: &str = "restore its upgrade edge, or include its version in the \
        `skipRange` of a newer entry that reaches the head";
    let (cause, hint) = match release.cause {
        StrandedCause::ChannelRemoved => (
            "the channel was removed",
            "keep the channel, and deprecate it",
        ),
        StrandedCause::ChannelBroken => (
            "OLM cannot work out the channel's upgrade order",
            "`opshelf validate` shows what is wrong with the channel",
        ),
        StrandedCause::NoSuccessor => ("nothing upgrades from it", RESTORE_EDGES),
        StrandedCause::DeadEnd => ("its upgrades end before the head", RESTORE_EDGES),
    };
    let mut message = format!(
        "{} is stranded in channel {} of {}: {cause}",
        Quoted(&release.bundle),
        Quoted(&release.channel),
        Quoted(&release.package)
    );
    if !release.other_channels.is_empty() {
        let channels = listed(release.other_channels.iter().map(String::as_str));
        message += &format!("; it can still upgrade to the head of {channels}");
    }
    (message, hint)
}

fn report_changed_images(
    package: &PackageContents,
    change: &PackageChange,
    findings: &mut Findings,
) {
    let bundles = package.bundles_by_name();
    for changed in &change.changed_bundles {
        if let Some(image) = &changed.image
            && let Some(bundle) = bundles.get(changed.bundle.as_str())
        {
            let message = format!(
                "the image of {} changes from {} to {}",
                Quoted(&bundle.name),
                Quoted(&image.old),
                Quoted(&image.new)
            );
            let hint = "clusters that run the bundle do not get the new image: publish it as a \
                new release";
            findings.add(
                Code::ChangedImage,
                bundle.origin,
                at!["image"],
                message,
                hint,
            );
        }
    }
}

/// Returns the place of the package's declaration or, if it has none, of another of its documents.
fn first_origin(package: &PackageContents) -> Origin {
    let declarations = package.declarations.iter().map(|document| document.origin);
    let channels = package.channels.iter().map(|document| document.origin);
    let bundles = package.bundles.iter().map(|document| document.origin);
    let deprecations = package.deprecations.iter().map(|document| document.origin);
    let mut origins = declarations
        .chain(channels)
        .chain(bundles)
        .chain(deprecations);
    origins.next().unwrap_or_default()
}
