//! One bundle by itself, for `opshelf add`.

use super::bundles::{look, mode};
use crate::check::{Code, Spot};
use crate::format::canonical;
use crate::format::legacy::{Annotations, Presentation};
use crate::load::input::Input;
use crate::load::{Error, Report, Request};
use crate::model::{Entry, Icon, Mode};

/// One bundle, with all that it says of its place in a catalog.
#[derive(Debug)]
pub struct Release {
    /// Its `olm.bundle`, as canonical JSON.
    pub document: Vec<u8>,
    pub package: String,
    pub channels: Vec<String>,
    pub default_channel: String,
    /// Its name, and the edges that its CSV declares.
    pub entry: Entry,
    pub icon: Option<Icon>,
    pub description: String,
    /// What the request or a `ci.yaml` asks for.
    pub mode: Option<Mode>,
}

/// Reads the bundle folder or image that is the request's one source.
pub fn read_bundle(request: &Request) -> Result<Release, Error> {
    let mut input = Input::list(request)?;
    let mut findings = std::mem::take(&mut input.findings);
    if findings.errors() == 0 && input.listing.bundles.len() != 1 {
        let origin = input.listing.mention(
            request
                .sources
                .first()
                .map_or("".as_ref(), |source| source.as_path()),
        );
        let hint = "give a bundle image, or one folder that holds `manifests/` and `metadata/`";
        findings.add(
            Code::UnknownSource,
            origin,
            Spot::Offset(0),
            "this is not one bundle",
            hint,
        );
    }
    let release = input
        .listing
        .bundles
        .first()
        .and_then(|folder| look(&input, folder, &mut findings))
        .map(|bundle| {
            let draft = bundle.draft(&input.listing, &mut findings);
            let Presentation { icon, description } = Presentation::of(&draft.manifests);
            let Annotations {
                package,
                channels,
                default_channel,
                ..
            } = bundle.annotations;
            let document = draft.document(&package, |document| canonical::to_bytes(document, 0));
            let mode = mode(&input, std::iter::once(bundle.folder), &mut findings);
            let entry = bundle.csv.entry;
            Release {
                document,
                package,
                channels,
                default_channel,
                entry,
                icon,
                description,
                mode,
            }
        });
    let release = release.filter(|_| findings.errors() == 0);
    let release = release.ok_or_else(|| Error::Invalid(Report::new(&findings, &input.listing)))?;
    Report::log_ignored(&findings, &input.listing);
    Ok(release)
}

/// One bundle, with all that it declares of its place in a catalog.
#[derive(Debug)]
#[allow(dead_code)] // TRANSITIONAL
pub struct DeclaredBundle {
    pub bundle: crate::model::Bundle,
    pub document: Vec<u8>,
    pub channels: Vec<String>,
    pub default_channel: Option<String>,
    pub entry: Entry,
    pub icon: Option<Icon>,
    pub description: String,
    pub mode: Option<Mode>,
}

const _: fn(&Request) -> Result<crate::load::DeclaredBundle, Error> =
    crate::load::read_declared_bundle; // TRANSITIONAL

/// Reads the bundle folder or image that is the request's one source.
pub fn read_declared_bundle(request: &Request) -> Result<DeclaredBundle, Error> {
    let release = read_bundle(request)?;
    let text = String::from_utf8_lossy(&release.document);
    let value = crate::format::parse_json(&text).expect("canonical JSON parses");
    let decoded = crate::format::fbc::decode(Default::default(), &value, &mut Default::default());
    let Some(crate::format::fbc::Content::Bundle(bundle, _)) =
        decoded.map(|document| document.content)
    else {
        unreachable!("the document is an olm.bundle")
    };
    Ok(DeclaredBundle {
        bundle,
        document: release.document,
        channels: release.channels,
        default_channel: crate::model::names::non_empty(release.default_channel),
        entry: release.entry,
        icon: release.icon,
        description: release.description,
        mode: release.mode,
    })
}
