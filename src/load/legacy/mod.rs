//! Feeds the pipeline from the sources that are not documents yet, one file a kind.
//!
//! A bundle's document names its package, which only the edges of all the CSVs can tell. So a survey first reads
//! the CSVs and keeps a few facts of each, and then one job a bundle reads its manifests.

mod bundles;
mod channels;
mod config_map;
mod index;
mod linking;
mod package_manifests;
mod template;

use std::convert::Infallible;
use std::fs::File;
use std::io::Read;

pub use bundles::{Release, read_bundle};

use super::input::Input;
use super::pipeline::{Feed, Output};
use super::queue::{self, Queue, Stopped};
use crate::check::{Code, Findings, Spot};
use crate::format::legacy::{Draft, First, Manifest, Presentation, channel_document, package_document};
use crate::format::limits::DOCUMENT_BYTES;
use crate::format::utf8;
use crate::model::{Channel, Origin, Rules};
use crate::source::{self, Group, Kind, Listing};

/// The manifests of one bundle, which in base64 must still fit a document.
const BUNDLE_BYTES: usize = DOCUMENT_BYTES / 2;
const LEGACY: Rules = Rules::Legacy { head: None };

pub(super) fn feed<'a>(input: &'a Input<'a>, feed: &mut Feed<'a, '_, '_>) -> Result<(), Stopped> {
    let listing = &input.listing;
    for (id, file) in listing.readable() {
        match file.kind {
            Kind::Index => index::feed(id, &file.path, feed)?,
            Kind::ConfigMap => config_map::feed_manifest(listing, id, feed)?,
            _ => {}
        }
    }
    for group in &listing.groups {
        match group {
            Group::PackageManifests(files) => package_manifests::feed(listing, files, feed)?,
            Group::Volume { folder, keys } => config_map::feed_volume(listing, *folder, keys, feed)?,
            Group::Template(template, folders) => template::feed(input, template, folders, feed)?,
        }
    }
    bundles::feed(input, feed)
}

/// A package and its channels, waiting for the icon of one of its bundles.
#[derive(Debug)]
struct Linked {
    origin: Origin,
    name: String,
    default_channel: String,
    channels: Vec<Channel>,
    /// Whether it comes from a template, and so is file-based and has a description.
    is_from_template: bool,
}

impl Linked {
    /// The head of the default channel.
    fn face(&self) -> Option<&str> {
        self.channels.iter().find(|channel| channel.name == self.default_channel)?.declared_head.as_deref()
    }

    fn rules(&self, head: Option<String>) -> Rules {
        if self.is_from_template { Rules::FileBased } else { Rules::Legacy { head } }
    }

    /// `face` is the manifests of [`Self::face`].
    fn write(&self, face: &[Manifest], output: &mut Output) {
        let mut shown = Presentation::of(face);
        if !self.is_from_template {
            shown.description.clear();
        }
        output.add(self.origin, &package_document(&self.name, &self.default_channel, &shown), &self.rules(None));
        for channel in &self.channels {
            output.add(self.origin, &channel_document(channel), &self.rules(channel.declared_head.clone()));
        }
    }

    /// Writes one of its bundles and, with its face, the package itself.
    fn write_bundle(&self, origin: Origin, draft: &Draft, output: &mut Output) {
        if self.face() == Some(&draft.name) {
            self.write(&draft.manifests, output);
        }
        draft.document(&self.name, |document| output.add(Origin::file(origin.file), document, &self.rules(None)));
    }
}

/// A whole file in UTF-8, or a finding.
pub(super) fn read(listing: &Listing, file: u32, findings: &mut Findings) -> Option<Vec<u8>> {
    let mut text = Vec::with_capacity(size(listing, &[file]).min(DOCUMENT_BYTES) + 1);
    let opened = File::open(&listing.files[file as usize].path);
    match opened.and_then(|opened| utf8(opened).take(DOCUMENT_BYTES as u64 + 1).read_to_end(&mut text)) {
        Ok(..=DOCUMENT_BYTES) => return Some(text),
        Ok(_) => {
            let message = format!("the file is over the size limit of {} MiB", DOCUMENT_BYTES >> 20);
            findings.add(
                Code::Limit,
                Origin::file(file),
                Spot::Offset(0),
                message,
                "move it out, or list it in `.indexignore`",
            );
        }
        Err(error) => source::report_unreadable(Origin::file(file), &error, findings),
    }
    None
}

fn size(listing: &Listing, files: &[u32]) -> usize {
    files.iter().filter_map(|&file| listing.files[file as usize].path.metadata().ok()).map(|it| it.len() as usize).sum()
}

/// Whether a bundle of this many bytes may be read.
fn fits(bytes: usize, origin: Origin, findings: &mut Findings) -> bool {
    if bytes > BUNDLE_BYTES {
        let message = format!("the bundle's manifests are over the size limit of {} MiB", BUNDLE_BYTES >> 20);
        findings.add(Code::Limit, origin, Spot::Offset(0), message, "move out the files that are no part of it");
    }
    bytes <= BUNDLE_BYTES
}

fn warn_of_more<T>(first: &First<T>, findings: &mut Findings) {
    if let Some(origin) = first.next {
        let message = "this document and those after it are ignored: only the first of a file is read";
        findings.add(Code::IgnoredContent, origin, Spot::Offset(0), message, "give each object a file of its own");
    }
}

/// Looks at each item on several threads.
fn survey<I: Sync, T: Send>(
    items: &[I],
    findings: &mut Findings,
    look: impl Fn(&I, &mut Findings) -> T + Sync,
) -> Vec<T> {
    const BATCH: usize = 8;
    let mut seen = Vec::with_capacity(items.len());
    let produce = |queue: &Queue<'_, _, _>| items.chunks(BATCH).all(|batch| queue.push(batch, 64 << 10).is_ok());
    let work = |batch: &[I]| {
        let mut findings = Findings::default();
        (batch.iter().map(|item| look(item, &mut findings)).collect::<Vec<_>>(), findings)
    };
    let Ok(_) = queue::in_order(super::threads(), produce, work, |(batch, found)| {
        seen.extend(batch);
        findings.append(found);
        Ok::<_, Infallible>(())
    });
    seen
}
