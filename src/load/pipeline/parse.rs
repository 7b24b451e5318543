//! The second stage of the pipeline, which parses, checks and encodes documents on several threads.

use std::mem;

use crate::check::{self, Assessment, Finding, Findings};
use crate::format::fbc::{self, Content, Document};
use crate::format::{RawDocument, Value, canonical, parse_accepted_json};
use crate::model::{FileId, Origin, Rules};
use crate::source::JobOutput;
use crate::store::{self, EncodedDocument, ReusableRows, StoredDocument};

/// One piece of work for a parsing thread.
pub enum Task<'a> {
    /// The texts are to be parsed, each under its rules.
    Parse(Vec<(RawDocument, Rules)>),
    /// A reader's job makes the documents.
    Job(Job<'a>),
    /// There is nothing to parse. The task only keeps the file's place in the order.
    Reuse(ReusedFile),
}

type Job<'a> = Box<dyn FnOnce(&mut dyn JobOutput) + Send + 'a>;

/// An unchanged file, and its rows in the previous snapshot.
pub struct ReusedFile {
    pub file: FileId,
    pub rows: ReusableRows,
    /// Parsing it gave these warnings. They have the id that the file had then.
    pub warnings: Vec<Finding>,
}

/// What a task hands to the write stage.
pub enum TaskOutput {
    Parsed(Parsed),
    Reused(ReusedFile),
}

/// The documents of one task, ready to be inserted, and what is wrong with them.
#[derive(Default)]
pub struct Parsed {
    pub documents: Vec<EncodedDocument>,
    pub assessment: Assessment,
}

impl Task<'_> {
    pub fn run(self) -> TaskOutput {
        let mut parsed = Parsed::default();
        match self {
            Self::Reuse(reused) => return TaskOutput::Reused(reused),
            Self::Job(job) => job(&mut parsed),
            Self::Parse(batch) => {
                for (document, rules) in batch {
                    parsed.add_text(&document, &rules);
                }
            }
        }
        TaskOutput::Parsed(parsed)
    }
}

impl Parsed {
    fn add_text(&mut self, document: &RawDocument, rules: &Rules) {
        if let Some((origin, quick)) = document.read_quickly() {
            return self.add_with_json(origin, &quick.value, quick.json, rules);
        }
        let mut syntax = Findings::default();
        let unreadable = document.parse(&mut syntax, &mut |origin, value, syntax| {
            // What the parser has said so far comes before the findings about this value.
            self.assessment.findings.append(mem::take(syntax));
            self.add_document(origin, value, rules);
        });
        self.assessment.findings.append(syntax);
        if let Some(text) = unreadable {
            self.assessment.note_lost_document(document.origin, &text);
        }
    }

    /// Adds a document whose canonical JSON is `json`.
    fn add_with_json(&mut self, origin: Origin, value: &Value<'_>, json: Vec<u8>, rules: &Rules) {
        let is_legacy = matches!(rules, Rules::Legacy { .. });
        let mut findings = Findings::default();
        match decode_and_check(origin, value, json, rules, &mut findings) {
            Some(document) => {
                self.documents
                    .push(EncodedDocument::new(document, is_legacy));
            }
            None => self
                .assessment
                .note_lost_document(origin, &canonical::to_string(value)),
        }
        self.assessment.add_for_package(fbc::owner(value), findings);
    }
}

impl JobOutput for Parsed {
    fn assessment(&mut self) -> &mut Assessment {
        &mut self.assessment
    }

    fn add_document(&mut self, origin: Origin, value: &Value<'_>, rules: &Rules) {
        let json = canonical::to_bytes(value, origin.length as usize);
        self.add_with_json(origin, value, json, rules);
    }
}

/// Decodes a document of a snapshot again, and checks it by itself. `findings` must be empty.
pub fn decode_stored(
    stored: &StoredDocument,
    findings: &mut Findings,
) -> Result<Document, store::Error> {
    let text = std::str::from_utf8(&stored.json).map_err(|_| store::Error::Damaged)?;
    let json = stored.json.clone();
    decode_and_check(
        stored.origin,
        &parse_accepted_json(text)?,
        json,
        &stored.rules,
        findings,
    )
    .ok_or(store::Error::Damaged)
}

/// Decodes one document and checks it by itself. `findings` must be empty.
fn decode_and_check(
    origin: Origin,
    value: &Value<'_>,
    json: Vec<u8>,
    rules: &Rules,
    findings: &mut Findings,
) -> Option<Document> {
    let mut document = fbc::decode_with_json(origin, value, json, findings)?;
    declare_head(&mut document, rules);
    check_document(&document, findings);
    if matches!(rules, Rules::Legacy { .. }) {
        findings.downgrade_legacy_errors();
    }
    Some(document)
}

/// An `olm.channel` has no key for a declared head, so that comes with the rules.
fn declare_head(document: &mut Document, rules: &Rules) {
    if let (Content::Channel(channel), Rules::Legacy { head }) = (&mut document.content, rules) {
        channel.declared_head.clone_from(head);
    }
}

/// Runs the checks that need only one document. The others run once all are written.
fn check_document(document: &Document, findings: &mut Findings) {
    match &document.content {
        Content::Channel(channel) => check::channel(channel, findings),
        Content::Bundle(bundle, _) => check::bundle(bundle, findings),
        Content::Custom => check::custom(
            document.origin,
            &document.schema,
            &document.package,
            findings,
        ),
        Content::Package(..) | Content::Deprecations(_) => {}
    }
}
