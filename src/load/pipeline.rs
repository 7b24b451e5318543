//! One thread reads and cuts the files, several parse and check the pieces, and one writes the rows.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::sync::Arc;

use super::queue::{self, Queue, Stopped};
use crate::check::{self, Code, Findings, Spot};
use crate::format::fbc::{self, Content};
use crate::format::{Piece, Splitter, utf8};
use crate::model::Origin;
use crate::source::{self, Digest, Hashing, Kind, Listed, Listing};
use crate::store::{self, Prepared, Snapshot, Writer};

/// Small documents travel together, so that threads seldom have to wake each other.
const BATCH_BYTES: usize = 256 << 10;
/// What a document costs in memory beyond its text.
const DOCUMENT_OVERHEAD: usize = 1024;

type Parsed = (Vec<Prepared>, Findings);

/// Writes every document of the listed files, and gives the digest of what was read.
pub fn run(listing: &Listing, writer: &mut Writer, findings: &mut Findings) -> Result<Digest, store::Error> {
    let write = |(documents, found): Parsed| {
        findings.append(found);
        documents.iter().try_for_each(|document| writer.add(document))
    };
    let (digests, found) = queue::in_order(super::threads(), |queue| read(listing, queue), parse, write)?;
    findings.append(found);
    for ((id, file), digest) in listing.readable().zip(&digests) {
        writer.add_file(id, &file.name, &digest.to_string())?;
    }
    Ok(Digest::of_catalog(listing.readable().map(|(_, file)| file.name.as_str()).zip(digests)))
}

fn read(listing: &Listing, queue: &Queue<'_, Vec<Piece>, Parsed>) -> (Vec<Digest>, Findings) {
    let mut batcher = Batcher { queue, pieces: Vec::new(), bytes: 0 };
    let (mut digests, mut findings) = (Vec::new(), Findings::default());
    for (id, file) in listing.readable() {
        let outcome = match file.kind {
            Kind::Database => read_snapshot(id, file, &mut batcher),
            _ => read_documents(id, file, &mut batcher, &mut findings),
        };
        digests.push(outcome.as_ref().copied().unwrap_or_default());
        match outcome {
            Ok(_) => {}
            Err(Failure::Stopped) => break,
            Err(Failure::Io(error)) => source::report_unreadable(Origin::file(id), &error, &mut findings),
            Err(Failure::Snapshot(error)) => {
                let hint = "give a snapshot as `opshelf build` wrote it, or the catalog that it was built from";
                findings.add(Code::UnreadableFile, Origin::file(id), Spot::Offset(0), error.to_string(), hint);
            }
        }
    }
    let _ = batcher.flush();
    (digests, findings)
}

fn read_documents(
    id: u32,
    file: &Listed,
    batcher: &mut Batcher<'_, '_>,
    findings: &mut Findings,
) -> Result<Digest, Failure> {
    let mut raw = BufReader::new(Hashing::new(File::open(&file.path)?));
    let start = raw.fill_buf()?;
    let is_utf16 = start.starts_with(b"\xff\xfe") || start.starts_with(b"\xfe\xff");
    let has_utf8_mark = start.starts_with(b"\xef\xbb\xbf");
    if is_utf16 {
        let message = "opm would refuse this file, or drop most of it, because it is UTF-16";
        findings.add(Code::OpmRefuses, Origin::file(id), Spot::Offset(0), message, "save it as UTF-8");
    }
    let mut splitter = Splitter::new(utf8(&mut raw), id, has_utf8_mark);
    while let Some(piece) = splitter.next_piece()? {
        let is_last = piece.is_binary();
        batcher.push(piece)?;
        if is_last {
            break;
        }
    }
    drop(splitter);
    Ok(raw.get_ref().digest())
}

fn read_snapshot(id: u32, file: &Listed, batcher: &mut Batcher<'_, '_>) -> Result<Digest, Failure> {
    let digest = Digest::of_reader(File::open(&file.path)?)?;
    for json in Arc::new(Snapshot::open(&file.path)?).documents() {
        let json = json?;
        batcher.push(Piece::json(Origin { length: json.len() as u32, ..Origin::file(id) }, json.into()))?;
    }
    Ok(digest)
}

fn parse(pieces: Vec<Piece>) -> Parsed {
    let (mut documents, mut findings) = Parsed::default();
    for piece in pieces {
        piece.parse(&mut findings, &mut |origin, value, findings| {
            let Some(document) = fbc::decode(origin, value, findings) else { return };
            match &document.content {
                Content::Channel(channel) => check::channel(channel, findings),
                Content::Bundle(bundle, details, _) => check::bundle(bundle, details, findings),
                Content::Custom => check::custom(origin, &document.schema, &document.package, findings),
                Content::Package(..) | Content::Deprecations(_) => {}
            }
            documents.push(Prepared::new(document));
        });
    }
    (documents, findings)
}

struct Batcher<'a, 'q> {
    queue: &'a Queue<'q, Vec<Piece>, Parsed>,
    pieces: Vec<Piece>,
    bytes: usize,
}

impl Batcher<'_, '_> {
    fn push(&mut self, piece: Piece) -> Result<(), Failure> {
        self.bytes += piece.bytes.len() + DOCUMENT_OVERHEAD;
        self.pieces.push(piece);
        if self.bytes >= BATCH_BYTES { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<(), Failure> {
        self.queue
            .push(std::mem::take(&mut self.pieces), std::mem::take(&mut self.bytes))
            .map_err(|Stopped| Failure::Stopped)
    }
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("the writer has stopped")]
    Stopped,
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Snapshot(#[from] store::Error),
}
