//! Writes documents into a new snapshot, in catalog order.

use rusqlite::Connection;

use super::compress::FrameWriter;
use super::error::Result;
use super::ids::DocumentId;
use super::reader::{self, Reader};
use super::schema;
use super::tables::api::ProviderWriter;
use super::tables::body::BodyWriter;
use super::tables::csv::{self, CompressedCsv};
use super::tables::dictionary::{DictionaryWriter, Frame};
use super::tables::document::{self, DocumentRow};
use super::tables::{bundle, channel, deprecation, icon, listing, load_record, package};
use super::unsealed::{Storage, UnsealedSnapshot};
use crate::format::fbc::{Content, Document};
use crate::model::{Api, Bundle, Channel, Deprecations, FileId, Icon, Meaning, Package};
use crate::wire;

/// A snapshot that fails is thrown away whole, so it needs no journal. A negative cache size is in
/// kibibytes.
const PRAGMAS: &str = "
    PRAGMA page_size = 16384;
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    PRAGMA foreign_keys = OFF;
    PRAGMA temp_store = MEMORY;
    PRAGMA cache_size = -2048";

/// A document whose blobs are encoded, which the parser threads do. They are compressed when they
/// are written, since that depends on the documents before them.
pub struct EncodedDocument {
    row: DocumentRow,
    /// This is the canonical JSON, less any icon.
    json: Vec<u8>,
    content: EncodedContent,
}

enum EncodedContent {
    Package(Package, Option<Icon>),
    Channel(Channel),
    Bundle(EncodedBundle),
    Deprecations(Deprecations),
    Custom,
}

struct EncodedBundle {
    bundle: Bundle,
    body: wire::bundle::Body,
    /// This is empty if the bundle embeds no manifest.
    manifests: Vec<u8>,
    embeds_csv: bool,
}

impl EncodedDocument {
    /// Encodes a document. A legacy one was made from a legacy source, and is held to those rules.
    pub fn new(document: Document, is_legacy: bool) -> Self {
        let mut json = document.json;
        let json_length = json.len();
        let icon_at = match &document.content {
            Content::Package(_, Some(icon)) => cut_out(&mut json, icon.base64.as_bytes()),
            _ => None,
        };
        let row = DocumentRow {
            origin: document.origin,
            schema: document.schema,
            package: document.package,
            name: document.name,
            is_legacy,
            json_length,
            icon_at,
        };
        let content = match document.content {
            Content::Package(package, icon) => EncodedContent::Package(package, icon),
            Content::Channel(channel) => EncodedContent::Channel(channel),
            Content::Bundle(bundle, manifests) => EncodedContent::Bundle(EncodedBundle {
                body: wire::bundle::body(&bundle),
                manifests: wire::bundle::manifests(&manifests),
                embeds_csv: manifests.csv.is_some(),
                bundle,
            }),
            Content::Deprecations(deprecations) => EncodedContent::Deprecations(deprecations),
            Content::Custom => EncodedContent::Custom,
        };
        Self { row, json, content }
    }
}

/// Removes `part` from `text` if it is at the first place that looks like it, and returns where it was.
fn cut_out(text: &mut Vec<u8>, part: &[u8]) -> Option<usize> {
    // Preparing a search for the whole of a long part would cost more than the search.
    let prefix = &part[..part.len().min(32)];
    let start = memchr::memmem::find(text, prefix).filter(|&at| text[at..].starts_with(part))?;
    text.drain(start..start + part.len());
    Some(start)
}

/// Writes one snapshot in one transaction.
///
/// Add every document, call [`Self::derive`], add the CSVs and files, and call [`Self::finish`].
pub struct Writer {
    connection: Connection,
    unsealed: UnsealedSnapshot,
    providers: ProviderWriter,
    bodies: BodyWriter,
    bundle_documents: DictionaryWriter,
    manifests: DictionaryWriter,
    other_documents: FrameWriter,
}

impl Writer {
    pub fn create(storage: &Storage) -> Result<Self> {
        let (unsealed, mut connection) = UnsealedSnapshot::create(storage)?;
        connection.execute_batch(PRAGMAS)?;
        schema::create(&mut connection)?;
        reader::configure(&connection)?;
        connection.execute_batch("BEGIN")?;
        Ok(Self {
            connection,
            unsealed,
            providers: ProviderWriter::default(),
            bodies: BodyWriter::default(),
            bundle_documents: DictionaryWriter::default(),
            manifests: DictionaryWriter::default(),
            other_documents: FrameWriter::default(),
        })
    }

    /// Returns a reader that sees the rows written so far.
    pub fn reader(&self) -> Reader<'_> {
        Reader(&self.connection)
    }

    pub fn add(&mut self, document: EncodedDocument) -> Result<()> {
        let EncodedDocument { row, json, content } = document;
        let connection = &self.connection;
        let frame = match content {
            EncodedContent::Bundle(_) => {
                self.bundle_documents
                    .compress(connection, &row.package, &json)?
            }
            _ => Frame {
                dictionary_id: None,
                zstd: Some(self.other_documents.compress(&json)),
            },
        };
        // The text may have megabytes, which are freed before the manifests are compressed.
        drop(json);
        let id = document::write(connection, &row, &frame)?;
        match content {
            EncodedContent::Package(package, icon) => {
                package::write(connection, id, &package)?;
                icon.map_or(Ok(()), |icon| icon::write(connection, id, &icon))
            }
            EncodedContent::Channel(channel) => channel::write(connection, id, &channel),
            EncodedContent::Bundle(bundle) => self.add_bundle(id, bundle),
            EncodedContent::Deprecations(deprecations) => {
                deprecation::write(connection, id, &row.package, &deprecations)
            }
            EncodedContent::Custom => Ok(()),
        }
    }

    fn add_bundle(&mut self, id: DocumentId, encoded: EncodedBundle) -> Result<()> {
        let EncodedBundle {
            bundle,
            body,
            manifests,
            embeds_csv,
        } = encoded;
        let connection = &self.connection;
        bundle::write(connection, id, &bundle)?;
        self.bodies.write(connection, id, &bundle.package, body)?;
        if !manifests.is_empty() {
            let frame = self
                .manifests
                .compress(connection, &bundle.package, &manifests)?;
            bundle::write_manifests(connection, id, embeds_csv, manifests.len(), &frame)?;
        }
        for meaning in bundle.meanings() {
            if let Meaning::Provides(api) = meaning {
                self.add_provider(api, id)?;
            }
        }
        Ok(())
    }

    pub(super) fn add_provider(&mut self, api: &Api, bundle: DocumentId) -> Result<()> {
        self.providers.write(&self.connection, api, bundle)
    }

    /// Works out the answers that depend on several documents. Call it once, after the last.
    pub fn derive(&mut self) -> Result<()> {
        // The open dictionaries take megabytes, and no more documents come.
        self.bundle_documents = DictionaryWriter::default();
        self.manifests = DictionaryWriter::default();
        listing::derive(&self.connection)
    }

    pub fn add_csv(&self, csv: &CompressedCsv) -> Result<()> {
        csv::write(&self.connection, csv)
    }

    /// Records a source file. `warnings` is how many parsing it gave, or `None` if a reload may not
    /// reuse its rows.
    pub fn add_file(
        &self,
        id: FileId,
        name: &str,
        digest: &str,
        warnings: Option<u32>,
    ) -> Result<()> {
        load_record::write_file(&self.connection, id, name, digest, warnings)
    }

    /// Records the catalog's digest, what has built it and its number of warnings, and commits.
    pub fn finish(self, digest: &str, built_by: &str, warnings: usize) -> Result<UnsealedSnapshot> {
        load_record::write_catalog(&self.connection, digest, built_by, warnings)?;
        self.connection.execute_batch("COMMIT")?;
        self.connection.close().map_err(|(_, error)| error)?;
        Ok(self.unsealed)
    }
}
