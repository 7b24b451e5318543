//! Adds the objects of a stream of YAML or JSON to a state, holding one at a time.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_128;

use super::error::StreamError;
use super::quota::Quota;
use crate::check::{Findings, Spot};
use crate::cluster::objects;
use crate::format::{self, ListSplitter, Part, RawDocument, canonical, utf8};
use crate::plan::ClusterState;

/// Reads what a client has sent to a server, within the limits of a [`Quota`].
pub fn read_upload(bytes: &[u8]) -> Result<ClusterState, StreamError> {
    let mut reader = StateReader {
        quota: Some(Quota::default()),
        ..StateReader::default()
    };
    reader.read(bytes, OtherDocuments::Refuse)?;
    Ok(reader.into_state())
}

/// Gathers the objects of any number of streams.
#[derive(Default)]
pub struct StateReader {
    state: ClusterState,
    /// Holds a hash of the identity of each object so far. A must-gather has many of them twice.
    seen: HashSet<u128>,
    object_count: usize,
    /// A user's own files have none.
    quota: Option<Quota>,
}

/// What to do with a document that has neither a `kind` nor an `apiVersion`.
#[derive(Clone, Copy, PartialEq)]
pub enum OtherDocuments {
    Refuse,
    Ignore,
}

struct Document {
    /// The line of the stream that it starts on.
    line: u32,
    value: Value,
}

impl StateReader {
    pub fn read_file(&mut self, path: &Path, others: OtherDocuments) -> Result<(), StreamError> {
        self.read(File::open(path)?, others)
    }

    pub fn read(&mut self, stream: impl Read, others: OtherDocuments) -> Result<(), StreamError> {
        let mut splitter = ListSplitter::new(utf8(stream));
        let mut is_empty = true;
        // The API server leaves the kind out of the items of a typed List. They wait for the List's
        // own kind, which may come after them.
        let mut untyped_items = Vec::new();
        while let Some(part) = splitter.next_part()? {
            let documents = match part {
                Part::Item(raw) => {
                    let (typed, untyped) = parse(&raw, self.quota.as_mut())?
                        .into_iter()
                        .partition(Document::has_kind);
                    untyped_items.extend::<Vec<_>>(untyped);
                    typed
                }
                Part::List { rest, line } => {
                    let mut documents = parse(&rest, self.quota.as_mut())?;
                    if let Some(list) = documents.first_mut() {
                        list.line = line;
                        list.prepend_items(std::mem::take(&mut untyped_items));
                    }
                    documents
                }
                Part::Document(raw) => parse(&raw, self.quota.as_mut())?,
            };
            for document in documents {
                is_empty = false;
                if others == OtherDocuments::Refuse || document.is_from_kubernetes() {
                    self.add(document)?;
                }
            }
        }
        if is_empty {
            return Err(StreamError::Empty);
        }
        Ok(())
    }

    /// Counts the objects and Lists so far, of any kind.
    pub fn object_count(&self) -> usize {
        self.object_count
    }

    pub fn into_state(self) -> ClusterState {
        self.state
    }

    fn add(&mut self, document: Document) -> Result<(), StreamError> {
        let line = document.line;
        if !document.has_kind() && document.value.get("items").is_some() {
            return Err(StreamError::UnfinishedList { line });
        }
        self.object_count += 1;
        let mut object = document.value;
        let kind = object["kind"].as_str().unwrap_or_default().to_owned();
        if let Some(Value::Array(items)) = object.get_mut("items") {
            let item_kind = kind.trim_end_matches("List");
            items.retain(|item| self.is_new(item["kind"].as_str().unwrap_or(item_kind), item));
        }
        if !self.is_new(&kind, &object) {
            return Ok(());
        }
        objects::add(&mut self.state, object)
            .map_err(|problem| StreamError::Object { line, problem })
    }

    /// Tells whether an object is met for the first time. Only one from a cluster has a `uid`.
    fn is_new(&mut self, kind: &str, object: &Value) -> bool {
        let metadata = &object["metadata"];
        if metadata["uid"].is_null() {
            return true;
        }
        let identity = json!([
            kind,
            metadata["namespace"],
            metadata["name"],
            metadata["uid"]
        ]);
        self.seen.insert(xxh3_128(identity.to_string().as_bytes()))
    }
}

impl Document {
    fn has_kind(&self) -> bool {
        !self.value["kind"].is_null()
    }

    fn is_from_kubernetes(&self) -> bool {
        self.has_kind() || !self.value["apiVersion"].is_null()
    }

    fn prepend_items(&mut self, first: Vec<Self>) {
        let Some(items) = self.value.get_mut("items") else {
            return;
        };
        let mut all: Vec<Value> = first.into_iter().map(|item| item.value).collect();
        if let Value::Array(rest) = items {
            all.append(rest);
        }
        *items = Value::Array(all);
    }
}

/// Of what the parser finds, only what loses data is an error. The rest is about catalogs.
fn parse(raw: &RawDocument, mut quota: Option<&mut Quota>) -> Result<Vec<Document>, StreamError> {
    let over = |limit| StreamError::Limit {
        line: raw.origin.line,
        limit,
    };
    if quota.is_some() {
        Quota::check_text(raw).map_err(over)?;
    }
    let mut exceeded = None;
    let mut findings = Findings::default();
    let mut texts = Vec::new();
    raw.parse(&mut findings, &mut |origin, value, _| {
        if let Some(quota) = &mut quota
            && let Err(limit) = quota.count(value)
        {
            exceeded.get_or_insert(limit);
            return;
        }
        let outline = outline_of_copied_csv(value);
        let json = canonical::to_string(outline.as_ref().unwrap_or(value));
        texts.push((origin.line, json));
    });
    if let Some(limit) = exceeded {
        return Err(over(limit));
    }
    let mut kept = findings.kept().iter();
    if let Some(finding) = kept.find(|finding| finding.code.loses_data()) {
        let mut place = raw.origin;
        if let Spot::Offset(offset) = finding.spot {
            place = place.after(&raw.bytes[..offset.min(raw.bytes.len())]);
        }
        return Err(StreamError::Syntax {
            line: place.line,
            message: finding.message.clone(),
        });
    }
    let mut documents = Vec::new();
    for (line, json) in texts {
        let value = serde_json::from_str(&json)?;
        documents.push(Document { line, value });
    }
    Ok(documents)
}

/// Returns the few fields that the state keeps of a copied CSV, if this is one. Copies are nearly
/// all of a real cluster's List, and converting them whole would take most of the time.
fn outline_of_copied_csv<'a>(object: &format::Value<'a>) -> Option<format::Value<'a>> {
    use format::Value;

    let labels = object.get_exact("metadata").get_exact("labels");
    let is_copy = object.get_exact("kind").text() == "ClusterServiceVersion"
        && !labels.get_exact("olm.copiedFrom").text().is_empty();
    if !is_copy {
        return None;
    }
    let whole = |key: &'static str| (key, object.get_exact(key).clone());
    let part = |key: &'static str, fields: &[&'static str]| {
        let map = object.get_exact(key);
        let kept = fields
            .iter()
            .map(|&name| (name, map.get_exact(name).clone()));
        (key, Value::map(kept))
    };
    Some(Value::map([
        whole("apiVersion"),
        whole("kind"),
        part("metadata", &["labels", "name", "namespace", "uid"]),
        part("spec", &["replaces"]),
        part("status", &["phase"]),
    ]))
}
