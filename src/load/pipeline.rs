//! One thread reads and cuts the sources, several parse and check the pieces, and one writes the rows.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::sync::Arc;

use super::input::Input;
use super::legacy;
use super::queue::{self, Queue, Stopped};
use crate::check::{self, Code, Findings, Severity, Spot};
use crate::format::fbc::{self, Content};
use crate::format::{RawDocument, Splitter, Value, utf8};
use crate::model::{Origin, Rules};
use crate::source::{self, Digest, Hashing, Kind, Listed};
use crate::store::{self, Copier, Prepared, Reusable, Snapshot, Writer};

/// Small documents travel together, so that threads seldom have to wake each other.
const BATCH_BYTES: usize = 256 << 10;
/// What a document costs in memory beyond its text.
const DOCUMENT_OVERHEAD: usize = 1024;

type Job<'a> = Box<dyn FnOnce(&mut Output) + Send + 'a>;

/// What a job hands to the writer.
#[derive(Default)]
pub struct Output {
    documents: Vec<Prepared>,
    pub findings: Findings,
    /// A file whose rows the previous snapshot has.
    reused: Option<(u32, Reusable)>,
}

impl Output {
    pub fn add(&mut self, origin: Origin, value: &Value<'_>, rules: &Rules) {
        self.documents
            .extend(prepare(origin, value, rules, &mut self.findings));
    }
}

/// The snapshot to take unchanged files from, and the digest that each listed file has now.
#[derive(Clone, Copy)]
pub struct Previous<'a> {
    pub snapshot: &'a Snapshot,
    pub digests: &'a [Digest],
}

/// What was read of each listed file.
pub struct Read {
    pub digests: Vec<Digest>,
    /// How many warnings parsing it gave, unless there were too many to tell.
    pub warnings: Option<Vec<u32>>,
}

/// Writes every document of the input.
pub fn run(
    input: &Input<'_>,
    previous: Option<Previous<'_>>,
    writer: &mut Writer,
    findings: &mut Findings,
) -> Result<Read, store::Error> {
    // Documents are hashed as they are parsed. Other files are hashed first, so that a change meanwhile shows later.
    let digests = previous.map_or_else(
        || input.digests(|kind| kind != Kind::Documents),
        |it| it.digests.to_vec(),
    );
    let mut reusable = previous
        .map(|it| it.snapshot.reusable_files())
        .transpose()?
        .unwrap_or_default();
    let reused = input
        .listing
        .files
        .iter()
        .zip(&digests)
        .map(|(file, digest)| {
            (file.kind == Kind::Documents && !reusable.is_empty())
                .then(|| reusable.remove(&digest.to_string()))?
        });
    let reused: Vec<_> = reused.collect();

    let mut copier = previous.map(|it| Copier::new(it.snapshot));
    let mut warnings = Some(vec![0; digests.len()]);
    let mut write = |Output {
                         documents,
                         findings: found,
                         reused,
                     }| {
        let kept = found
            .kept()
            .iter()
            .filter(|finding| finding.code.severity() == Severity::Warning);
        warnings.take_if(|_| kept.clone().count() < found.warnings());
        if let Some(counts) = &mut warnings {
            kept.for_each(|finding| counts[finding.origin.file.index()] += 1);
            reused
                .iter()
                .for_each(|(file, rows)| counts[*file as usize] = rows.warnings as u32);
        }
        findings.append(found);
        if let (Some((file, rows)), Some(copier)) = (reused, &mut copier) {
            findings.count_warnings(rows.warnings);
            copier.copy(rows, file, writer)?;
        }
        documents
            .iter()
            .try_for_each(|document| writer.add(document))
    };
    let work = |job: Job<'_>| {
        let mut output = Output::default();
        job(&mut output);
        output
    };
    let (digests, found) = queue::in_order(
        super::threads(),
        |queue| read(input, digests, &reused, queue),
        work,
        &mut write,
    )?;
    write(Output {
        findings: found,
        ..Output::default()
    })?;
    copier.map_or(Ok(()), |copier| copier.finish(writer))?;
    Ok(Read { digests, warnings })
}

fn read<'a>(
    input: &'a Input<'a>,
    mut digests: Vec<Digest>,
    reused: &[Option<Reusable>],
    queue: &Queue<'_, Job<'a>, Output>,
) -> (Vec<Digest>, Findings) {
    let mut feed = Feed {
        queue,
        pieces: Vec::new(),
        bytes: 0,
        findings: Findings::default(),
    };
    let mut read_all = || {
        for (id, file) in input.listing.readable() {
            let outcome = match (file.kind, reused[id as usize]) {
                (_, Some(rows)) => feed
                    .job(0, move |output| output.reused = Some((id, rows)))
                    .map_err(Failure::from),
                (Kind::Documents | Kind::Answers, _) => {
                    read_documents(id, file, &mut feed).map(|digest| digests[id as usize] = digest)
                }
                (Kind::Snapshot, _) => read_snapshot(id, file, &mut feed),
                _ => Ok(()),
            };
            match outcome {
                Ok(()) => {}
                Err(Failure::Stopped) => return Err(Stopped),
                Err(Failure::Io(error)) => {
                    source::report_unreadable(Origin::file(id), &error, &mut feed.findings)
                }
                Err(Failure::Store(error)) => {
                    let hint = "give a snapshot as `opshelf build` wrote it, or the catalog that it was built from";
                    feed.findings.add(
                        Code::UnreadableFile,
                        Origin::file(id),
                        Spot::Offset(0),
                        error.to_string(),
                        hint,
                    );
                }
            }
        }
        legacy::feed(input, &mut feed)?;
        feed.flush()
    };
    // The writer knows why it stopped.
    let _ = read_all();
    (digests, feed.findings)
}

fn read_documents(id: u32, file: &Listed, feed: &mut Feed<'_, '_, '_>) -> Result<Digest, Failure> {
    let rules = if file.kind == Kind::Answers {
        Rules::Legacy { head: None }
    } else {
        Rules::FileBased
    };
    let mut raw = BufReader::new(Hashing::new(File::open(&file.path)?));
    let start = raw.fill_buf()?;
    let is_utf16 = start.starts_with(b"\xff\xfe") || start.starts_with(b"\xfe\xff");
    let has_utf8_mark = start.starts_with(b"\xef\xbb\xbf");
    if is_utf16 {
        let message = "opm would refuse this file, or drop most of it, because it is UTF-16";
        feed.findings.add(
            Code::OpmRefuses,
            Origin::file(id),
            Spot::Offset(0),
            message,
            "save it as UTF-8",
        );
    }
    let mut splitter = Splitter::new(utf8(&mut raw), id, has_utf8_mark);
    while let Some(piece) = splitter.next_piece()? {
        let is_last = piece.is_binary();
        feed.piece(piece, rules.clone())?;
        if is_last {
            break;
        }
    }
    drop(splitter);
    Ok(raw.get_ref().digest())
}

fn read_snapshot(id: u32, file: &Listed, feed: &mut Feed<'_, '_, '_>) -> Result<(), Failure> {
    for document in Arc::new(Snapshot::open(&file.path)?).documents_with_rules() {
        let (json, rules) = document?;
        feed.piece(
            RawDocument::json(
                Origin {
                    length: json.len() as u32,
                    ..Origin::file(id)
                },
                json.into(),
            ),
            rules,
        )?;
    }
    Ok(())
}

fn prepare(
    origin: Origin,
    value: &Value<'_>,
    rules: &Rules,
    findings: &mut Findings,
) -> Option<Prepared> {
    let is_legacy = *rules != Rules::FileBased;
    findings.judge(fbc::owner(value), is_legacy, |findings| {
        let mut document = fbc::decode(origin, value, findings)?;
        match &mut document.content {
            Content::Channel(channel) => {
                if let Rules::Legacy { head } = rules {
                    channel.declared_head.clone_from(head);
                }
                check::channel(channel, findings);
            }
            Content::Bundle(bundle, _) => check::bundle(bundle, findings),
            Content::Custom => check::custom(origin, &document.schema, &document.package, findings),
            Content::Package(..) | Content::Deprecations(_) => {}
        }
        Some(Prepared::new(document, is_legacy))
    })
}

/// Where the reading thread puts work for the others.
pub struct Feed<'a, 'f, 'q> {
    queue: &'f Queue<'q, Job<'a>, Output>,
    pieces: Vec<(RawDocument, Rules)>,
    bytes: usize,
    /// What the reading thread itself finds.
    pub findings: Findings,
}

impl<'a> Feed<'a, '_, '_> {
    pub fn piece(&mut self, piece: RawDocument, rules: Rules) -> Result<(), Stopped> {
        self.bytes += piece.bytes.len() + DOCUMENT_OVERHEAD;
        self.pieces.push((piece, rules));
        if self.bytes >= BATCH_BYTES {
            self.flush()
        } else {
            Ok(())
        }
    }

    /// `bytes` is about how much text the job reads or holds.
    pub fn job(
        &mut self,
        bytes: usize,
        job: impl FnOnce(&mut Output) + Send + 'a,
    ) -> Result<(), Stopped> {
        self.flush()?;
        self.queue.push(Box::new(job), bytes + DOCUMENT_OVERHEAD)
    }

    fn flush(&mut self) -> Result<(), Stopped> {
        if self.pieces.is_empty() {
            return Ok(());
        }
        let pieces = std::mem::take(&mut self.pieces);
        let parse = move |Output {
                              documents,
                              findings,
                              ..
                          }: &mut Output| {
            for (piece, rules) in pieces {
                piece.parse(findings, &mut |origin, value, findings| {
                    documents.extend(prepare(origin, value, &rules, findings))
                });
            }
        };
        self.queue
            .push(Box::new(parse), std::mem::take(&mut self.bytes))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("the writer has stopped")]
    Stopped,
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
}

impl From<Stopped> for Failure {
    fn from(Stopped: Stopped) -> Self {
        Self::Stopped
    }
}

/// What the pipeline learnt of the files that it read.
#[allow(dead_code)] // TRANSITIONAL
pub struct Summary {
    pub catalog_digest: String,
    pub files: Vec<FileSummary>,
}

#[allow(dead_code)] // TRANSITIONAL
pub struct FileSummary {
    pub id: crate::model::FileId,
    pub name: String,
    pub digest: Digest,
    /// How many warnings parsing the file gave, or `None` if a reload may not reuse its rows.
    pub warnings: Option<u32>,
}

/// Writes every document of the input.
#[allow(dead_code)] // TRANSITIONAL
pub fn write_documents(
    input: &Input<'_>,
    previous: Option<Previous<'_>>,
    writer: &mut Writer,
    findings: &mut Findings,
) -> Result<Summary, store::Error> {
    let read = run(input, previous, writer, findings)?;
    let files = input.listing.readable().map(|(id, file)| FileSummary {
        id: crate::model::FileId(id),
        name: file.name.clone(),
        digest: read.digests[id as usize],
        warnings: read
            .warnings
            .as_ref()
            .filter(|_| file.kind == Kind::Documents)
            .map(|counts| counts[id as usize]),
    });
    Ok(Summary {
        catalog_digest: input.digest(&read.digests),
        files: files.collect(),
    })
}

#[allow(dead_code)] // TRANSITIONAL
impl Input<'_> {
    pub fn files(&self) -> &source::FileTable {
        &self.listing
    }

    pub fn lacks_a_source(&self) -> bool {
        self.listing.lacks_a_source
    }

    pub fn has_bundle_without_package(&self) -> bool {
        self.request.bundles_alone && self.listing.bundles.iter().any(|bundle| bundle.is_lone)
    }

    pub fn file_digests(&self) -> Vec<Digest> {
        self.digests(|_| true)
    }
}
