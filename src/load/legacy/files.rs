//! Reads the files of a legacy source whole, within the limits.

use std::convert::Infallible;
use std::fs::File;
use std::io::Read;

use crate::check::{Code, Findings, Spot};
use crate::format::limits::DOCUMENT_BYTES;
use crate::format::utf8;
use crate::load::queue::{self, Queue};
use crate::load::threads;
use crate::model::Origin;
use crate::source::{self, Listing};

/// The manifests of one bundle, which in base64 must still fit a document.
const BUNDLE_BYTES: usize = DOCUMENT_BYTES / 2;

/// A whole file in UTF-8, or a finding.
pub fn read(listing: &Listing, file: u32, findings: &mut Findings) -> Option<Vec<u8>> {
    let mut text = Vec::with_capacity(size(listing, &[file]).min(DOCUMENT_BYTES) + 1);
    let opened = File::open(&listing.files[file as usize].path);
    match opened.and_then(|opened| {
        utf8(opened)
            .take(DOCUMENT_BYTES as u64 + 1)
            .read_to_end(&mut text)
    }) {
        Ok(..=DOCUMENT_BYTES) => return Some(text),
        Ok(_) => {
            let message = format!(
                "the file is over the size limit of {} MiB",
                DOCUMENT_BYTES >> 20
            );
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

pub fn size(listing: &Listing, files: &[u32]) -> usize {
    files
        .iter()
        .filter_map(|&file| listing.files[file as usize].path.metadata().ok())
        .map(|it| it.len() as usize)
        .sum()
}

/// Whether a bundle of this many bytes may be read.
pub fn fits(bytes: usize, origin: Origin, findings: &mut Findings) -> bool {
    if bytes > BUNDLE_BYTES {
        let message = format!(
            "the bundle's manifests are over the size limit of {} MiB",
            BUNDLE_BYTES >> 20
        );
        findings.add(
            Code::Limit,
            origin,
            Spot::Offset(0),
            message,
            "move out the files that are no part of it",
        );
    }
    bytes <= BUNDLE_BYTES
}

/// Looks at each item on several threads.
pub fn survey<I: Sync, T: Send>(
    items: &[I],
    findings: &mut Findings,
    look: impl Fn(&I, &mut Findings) -> T + Sync,
) -> Vec<T> {
    const BATCH: usize = 8;
    let mut seen = Vec::with_capacity(items.len());
    let produce = |queue: &Queue<'_, _, _>| {
        items
            .chunks(BATCH)
            .all(|batch| queue.push(batch, 64 << 10).is_ok())
    };
    let work = |batch: &[I]| {
        let mut findings = Findings::default();
        (
            batch
                .iter()
                .map(|item| look(item, &mut findings))
                .collect::<Vec<_>>(),
            findings,
        )
    };
    let Ok(_) = queue::in_order(threads(), produce, work, |(batch, found)| {
        seen.extend(batch);
        findings.append(found);
        Ok::<_, Infallible>(())
    });
    seen
}
