//! Bundle folders, and the images that are unpacked as such.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::files::{fits, read, size, survey};
use super::{Feed, LEGACY, Linked, Stopped, channels};
use crate::check::{Code, Findings, Spot, at};
use crate::format::legacy::{
    self, Annotations, CSV_KIND, Csv, Draft, Manifest, Metadata, first_document,
};
use crate::load::input::Input;
use crate::model::{Mode, Origin, Rules};
use crate::source::{BundleFolder, Listing};

/// A bundle, less its manifests.
pub struct Surveyed<'a> {
    pub folder: &'a BundleFolder,
    pub csv: Csv,
    pub annotations: Annotations,
    metadata: Metadata,
    image: String,
}

/// The bundles of all sources make packages together.
pub fn feed<'a>(input: &'a Input<'a>, feed: &mut Feed<'a, '_, '_>) -> Result<(), Stopped> {
    let mut packages: BTreeMap<String, Vec<Surveyed<'a>>> = BTreeMap::new();
    for bundle in look_at_all(input, &input.listing.bundles, &mut feed.findings)
        .into_iter()
        .flatten()
    {
        if input.request.bundles_alone && bundle.folder.is_lone {
            bundle.feed(&input.listing, Home::None(LEGACY), feed)?;
        } else {
            packages
                .entry(bundle.annotations.package.clone())
                .or_default()
                .push(bundle);
        }
    }
    for (name, bundles) in packages {
        // A bundle that cannot be read leaves a gap, which would only breed more errors.
        let is_whole = !feed.findings.blamed().contains(&name);
        let linked = feed.findings.judge(&name, false, |findings| {
            let errors = findings.errors();
            bundles
                .iter()
                .for_each(|bundle| bundle.csv.refuse_substitution(findings));
            let mode = mode(input, bundles.iter().map(|bundle| bundle.folder), findings)
                .unwrap_or_default();
            (is_whole && findings.errors() == errors)
                .then(|| channels::link(&name, &bundles, mode, findings))?
                .filter(|_| findings.errors() == errors)
        });
        let home = linked.map_or(Home::Discarded, |linked| Home::In(Arc::new(linked)));
        bundles
            .into_iter()
            .try_for_each(|bundle| bundle.feed(&input.listing, home.clone(), feed))?;
    }
    Ok(())
}

pub fn mode<'a>(
    input: &Input<'_>,
    mut folders: impl Iterator<Item = &'a BundleFolder>,
    findings: &mut Findings,
) -> Option<Mode> {
    input.request.mode.or_else(|| {
        let file = folders.find_map(|folder| folder.ci)?;
        let text = read(&input.listing, file, findings)?;
        first_document(&text, file, |site, value| {
            legacy::mode(&site, value, findings)
        })
        .or_report(findings)?
    })
}

/// Gives `None` for each bundle that has errors.
pub fn look_at_all<'a>(
    input: &Input<'_>,
    folders: &'a [BundleFolder],
    findings: &mut Findings,
) -> Vec<Option<Surveyed<'a>>> {
    survey(
        &folders.iter().collect::<Vec<_>>(),
        findings,
        |folder, findings| look(input, folder, findings),
    )
}

pub fn look<'a>(
    input: &Input<'_>,
    folder: &'a BundleFolder,
    findings: &mut Findings,
) -> Option<Surveyed<'a>> {
    let (listing, origin, errors) = (
        &input.listing,
        Origin::file(folder.folder),
        findings.errors(),
    );
    let mut metadata = Metadata::default();
    for &file in &folder.metadata {
        let Some(text) = read(listing, file, findings) else {
            continue;
        };
        let first = first_document(&text, file, |site, value| {
            metadata.add(&site, value, findings)
        });
        first.warn_of_more(findings).or_ignore(findings);
    }
    let Some(annotations) = metadata.annotations.take() else {
        let hint = format!(
            "write `metadata/annotations.yaml`, with `{}` under `annotations`",
            Annotations::PACKAGE
        );
        findings.add(
            Code::InvalidBundle,
            origin,
            Spot::Offset(0),
            "nothing in the bundle's `metadata/` names its package",
            hint,
        );
        return None;
    };

    let csv = fits(size(listing, &folder.manifests), origin, findings)
        .then(|| first_csv(listing, folder, findings));
    let Some(csv) = csv.flatten().filter(|_| findings.errors() == errors) else {
        findings.blame(&annotations.package);
        return None;
    };
    csv.check_properties(Code::IgnoredContent, findings);
    let template = input
        .request
        .image_template
        .as_ref()
        .filter(|_| folder.image.is_empty());
    let image =
        template.map(|template| template.fill(&annotations.package, &csv.entry.name, &csv.version));
    Some(Surveyed {
        folder,
        csv,
        annotations,
        metadata,
        image: image.unwrap_or_else(|| folder.image.clone()),
    })
}

fn first_csv(listing: &Listing, folder: &BundleFolder, findings: &mut Findings) -> Option<Csv> {
    let mut faults = Findings::default();
    for &file in &folder.manifests {
        let text = read(listing, file, &mut faults);
        let Some(text) =
            text.filter(|text| memchr::memmem::find(text, CSV_KIND.as_bytes()).is_some())
        else {
            continue;
        };
        let first = first_document(&text, file, |site, value| {
            (value.get_exact("kind").text() == CSV_KIND).then(|| Csv::read(site, value, findings))
        });
        if let Some(csv) = first.or_report(&mut faults).flatten() {
            return Some(csv);
        }
    }
    // A file that may be the CSV and cannot be read is the likelier cause.
    if faults.errors() == 0 {
        let hint = "add one, as the first document of a file of its own";
        faults.add(
            Code::InvalidBundle,
            Origin::file(folder.folder),
            Spot::Offset(0),
            "the bundle has no ClusterServiceVersion in `manifests/`",
            hint,
        );
    }
    findings.append(faults);
    None
}

/// Where a bundle's document goes.
#[derive(Clone)]
pub enum Home {
    In(Arc<Linked>),
    /// Its package and channels come from elsewhere, or not at all.
    None(Rules),
    /// Its package has an error, so it is only checked.
    Discarded,
}

impl<'a> Surveyed<'a> {
    pub fn feed(
        self,
        listing: &'a Listing,
        home: Home,
        feed: &mut Feed<'a, '_, '_>,
    ) -> Result<(), Stopped> {
        feed.job(size(listing, &self.folder.manifests), move |output| {
            let (package, origin) = (
                &self.annotations.package,
                Origin::file(self.csv.site.origin.file),
            );
            let draft = output
                .findings
                .judge(package, false, |findings| self.draft(listing, findings));
            match home {
                Home::In(linked) => linked.write_bundle(origin, &draft, output),
                Home::None(rules) => {
                    draft.document(package, |document| output.add(origin, document, &rules))
                }
                Home::Discarded => {}
            }
        })
    }

    pub fn draft(&self, listing: &Listing, findings: &mut Findings) -> Draft {
        let mut manifests = Vec::new();
        for &file in &self.folder.manifests {
            let Some(text) = read(listing, file, findings) else {
                continue;
            };
            let first = first_document(&text, file, |site, value| {
                let cause = match Manifest::read(&site, value, findings) {
                    Some(manifest) if !manifest.is_csv || file == self.csv.site.origin.file.0 => {
                        return manifests.push(manifest);
                    }
                    Some(_) => "the bundle has a CSV already",
                    None => "it has no `kind`",
                };
                let message = format!("this file is ignored: {cause}");
                findings.push(site.finding(
                    Code::IgnoredContent,
                    at![],
                    message,
                    "move it out of `manifests/`",
                ));
            });
            first.warn_of_more(findings).or_ignore(findings);
        }
        self.csv.check_owned(&manifests, findings);
        Draft::new(
            &self.csv,
            manifests,
            Some(&self.metadata),
            self.image.clone(),
        )
    }
}
