//! A folder of package manifests: each CSV makes a bundle of the files beside it.

use std::collections::BTreeMap;

use memchr::memmem;

use super::files::{fits, read, size, survey};
use super::{Feed, Stopped, linking};
use crate::check::{Code, Findings, Spot, at};
use crate::format::legacy::{
    Annotations, CSV_KIND, Csv, Draft, Manifest, PackageManifest, first_document,
};
use crate::format::{Sniffed, Value};
use crate::model::Origin;
use crate::source::Listing;

enum Seen {
    /// `None` if it has errors.
    Csv(Option<Box<Csv>>),
    Package(PackageManifest),
    Other,
}

pub fn feed<'a>(
    listing: &'a Listing,
    files: &[u32],
    feed: &mut Feed<'a, '_, '_>,
) -> Result<(), Stopped> {
    let seen = survey(files, &mut feed.findings, |&file, findings| {
        look(listing, file, findings)
    });
    let (mut csvs, mut packages) = (Vec::new(), Vec::new());
    // Of each folder, the files that are not CSVs.
    let mut folders: BTreeMap<&str, Vec<u32>> = BTreeMap::new();
    let folder_of = |file: u32| {
        listing.files[file as usize]
            .name
            .rsplit_once('/')
            .map_or("", |(folder, _)| folder)
    };
    for (&file, seen) in files.iter().zip(seen) {
        match seen {
            Seen::Csv(csv) => csvs.extend(csv.map(|csv| *csv)),
            other => {
                folders.entry(folder_of(file)).or_default().push(file);
                packages.extend(if let Seen::Package(package) = other {
                    Some(package)
                } else {
                    None
                });
            }
        }
    }
    let homes = linking::homes(
        &csvs.iter().collect::<Vec<_>>(),
        &packages,
        &mut feed.findings,
    );

    // Each file is checked once: by the first bundle that has it, or else by a job of its own.
    let mut unchecked = folders.clone();
    for (csv, homes) in csvs.into_iter().zip(homes) {
        let (origin, folder) = (csv.site.origin, folder_of(csv.site.origin.file.0));
        let files = [
            folders.get(folder).map_or(&[][..], Vec::as_slice),
            &[origin.file.0],
        ]
        .concat();
        let (bytes, is_first) = (size(listing, &files), unchecked.remove(folder).is_some());
        if !fits(bytes, origin, &mut feed.findings) {
            homes
                .iter()
                .for_each(|home| feed.findings.blame(&home.name));
            continue;
        }
        feed.job(bytes, move |output| {
            let mut repeated = Findings::default();
            let manifests = files.iter().filter_map(|&file| {
                let is_new = is_first || file == origin.file.0;
                manifest(
                    listing,
                    file,
                    if is_new {
                        &mut output.findings
                    } else {
                        &mut repeated
                    },
                )
            });
            let draft = Draft::new(&csv, manifests.collect(), None, String::new());
            csv.check_owned(&draft.manifests, &mut output.findings);
            homes
                .iter()
                .for_each(|home| home.write_bundle(origin, &draft, output));
        })?;
    }
    for file in unchecked.into_values().flatten() {
        feed.job(size(listing, &[file]), move |output| {
            drop(manifest(listing, file, &mut output.findings))
        })?;
    }
    Ok(())
}

/// Searching spares the parsing of CRDs, which are most of the bytes. Faults of syntax are left to [`manifest`].
fn look(listing: &Listing, file: u32, findings: &mut Findings) -> Seen {
    let Some(text) = read(listing, file, &mut Findings::default()) else {
        return Seen::Other;
    };
    if ![CSV_KIND, "ackageName", "ackagename"]
        .iter()
        .any(|word| memmem::find(&text, word.as_bytes()).is_some())
    {
        return Seen::Other;
    }
    let first = first_document(&text, file, |site, value| {
        if value.get_exact("kind").text() == CSV_KIND {
            return Seen::Csv(linking::read_csv(site, value, findings).map(Box::new));
        }
        PackageManifest::read(site, value, findings).map_or(Seen::Other, Seen::Package)
    });
    if !first.errors.is_empty() {
        findings.note_unread(&String::from_utf8_lossy(&text));
    }
    first.read.unwrap_or(Seen::Other)
}

fn manifest(listing: &Listing, file: u32, findings: &mut Findings) -> Option<Manifest> {
    const STRAY: &str = "every file among package manifests must be a YAML or JSON map: move it out, or list it in `.indexignore`";
    let text = read(listing, file, findings)?;
    if text.is_empty() {
        findings.add(
            Code::NotAnObject,
            Origin::file(file),
            Spot::Offset(0),
            "the file is empty",
            STRAY,
        );
    }
    let first = first_document(&text, file, |site, value| {
        let is_annotations = value
            .get_ignore_case("annotations")
            .find_ignore_case(Annotations::PACKAGE)
            .is_some();
        if !matches!(value, Value::Map(_)) {
            findings.push(site.finding(
                Code::NotAnObject,
                at![],
                format!("expected a manifest, but found {}", value.noun()),
                STRAY,
            ));
        } else if Sniffed::of(value) == Sniffed::Catalog || is_annotations {
            let what = if is_annotations {
                "a bundle folder"
            } else {
                "a file-based catalog"
            };
            let hint = "give each kind as a SOURCE of its own, or list this file in `.indexignore`";
            findings.push(site.finding(
                Code::MixedSource,
                at![],
                format!("this is part of {what}, among package manifests"),
                hint,
            ));
        }
        Manifest::read(&site, value, findings)
    });
    first.warn_of_more(findings).or_report(findings)?
}
