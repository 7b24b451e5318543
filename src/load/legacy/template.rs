//! Expands opm's basic and semver templates. The result is a file-based catalog, and is judged as one.

use std::sync::Arc;

use super::bundles::{self, Home, Surveyed};
use super::linked::channel;
use super::{Feed, Linked, Stopped, channels};
use crate::check::{Code, Findings, at};
use crate::format::RawDocument;
use crate::format::template::{Body, Semver, Stream, TIERS, Template};
use crate::load::input::Input;
use crate::model::names::Quoted;
use crate::model::version::Version;
use crate::model::{Origin, Rules, linking};
use crate::source::BundleFolder;

pub fn feed<'a>(
    input: &'a Input<'a>,
    template: &Template,
    folders: &'a [BundleFolder],
    feed: &mut Feed<'a, '_, '_>,
) -> Result<(), Stopped> {
    let bundles = bundles::look_at_all(input, folders, &mut feed.findings);
    let Some(bundles) = bundles.into_iter().collect::<Option<Vec<_>>>() else {
        return Ok(());
    };
    let home = match &template.body {
        Body::Basic(others) => {
            for json in others {
                let origin = Origin {
                    length: json.len() as u32,
                    ..Origin::file(template.site.origin.file)
                };
                feed.piece(
                    RawDocument::json(origin, json.clone().into()),
                    Rules::FileBased,
                )?;
            }
            Home::None(Rules::FileBased)
        }
        Body::Semver(semver) => link(template, semver, &bundles, &mut feed.findings)
            .map_or(Home::Discarded, |it| Home::In(Arc::new(it))),
    };
    bundles
        .into_iter()
        .try_for_each(|bundle| bundle.feed(&input.listing, home.clone(), feed))
}

fn link(
    template: &Template,
    semver: &Semver,
    bundles: &[Surveyed<'_>],
    findings: &mut Findings,
) -> Option<Linked> {
    let (package, errors) = (&bundles.first()?.annotations.package, findings.errors());
    for (bundle, (_, site)) in bundles
        .iter()
        .zip(&template.bundles)
        .filter(|(it, _)| it.annotations.package != *package)
    {
        let message = format!(
            "this bundle is of package {}, and the first is of {}",
            Quoted(&bundle.annotations.package),
            Quoted(package)
        );
        findings.push(site.finding(
            Code::InvalidTemplate,
            at![],
            message,
            "write one semver template for each package",
        ));
    }
    let (mut all, mut default_channel) = (Vec::new(), String::new());
    for (tier, indexes) in TIERS.iter().zip(&semver.tiers) {
        let rising = channels::rising(
            indexes.iter().map(|&index| &bundles[index]),
            false,
            findings,
        );
        let rising = channels::distinct(&rising.iter().collect::<Vec<_>>(), findings);
        let majors = rising.chunk_by(|(a, _), (b, _)| a.major == b.major);
        let entries = majors.flat_map(|major| linking::by_minor_version(major, true));
        let linked: Vec<_> = rising
            .iter()
            .map(|(version, _)| *version)
            .zip(entries)
            .collect();
        // The default is in the highest tier: the channel whose lowest version is the highest.
        let mut highest = None;
        for stream in &semver.streams {
            let name = |version: &Version| match stream {
                Stream::Major => format!("{tier}-v{}", version.major),
                Stream::Minor => format!("{tier}-v{}.{}", version.major, version.minor),
            };
            for members in linked.chunk_by(|(a, _), (b, _)| name(a) == name(b)) {
                let (lowest, head) = (members[0].0, &members[members.len() - 1].1.name);
                if highest <= Some(lowest) {
                    (highest, default_channel) = (Some(lowest), name(lowest));
                }
                all.push(channel(
                    package,
                    &name(lowest),
                    head,
                    members.iter().map(|(_, entry)| entry.clone()).collect(),
                ));
            }
        }
    }
    let linked = Linked {
        origin: Origin::file(template.site.origin.file),
        name: package.clone(),
        default_channel,
        channels: all,
        is_from_template: true,
    };
    (findings.errors() == errors).then_some(linked)
}
