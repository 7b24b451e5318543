//! Writes documents into a new snapshot, in catalog order.

use rusqlite::Connection;

use super::compress::compress;
use super::error::Result;
use super::ids::DocumentId;
use super::reader::{self, Reader};
use super::schema;
use super::tables::api::ProviderWriter;
use super::tables::bundle::{self, BundleBlobs};
use super::tables::csv::{self, CompressedCsv};
use super::tables::document::{self, DocumentRow};
use super::tables::{channel, deprecation, listing, load_record, package};
use super::unsealed::{Storage, UnsealedSnapshot};
use crate::format::fbc::{Content, Document};
use crate::model::{Api, Bundle, Channel, Deprecations, FileId, Icon, Meaning, Package};

/// A snapshot that fails is thrown away whole, so it needs no journal. A negative cache size is in
/// kibibytes.
const PRAGMAS: &str = "
    PRAGMA page_size = 16384;
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    PRAGMA foreign_keys = OFF;
    PRAGMA temp_store = MEMORY;
    PRAGMA cache_size = -2048";

/// A document whose blobs are encoded and compressed. That is the costly part of storing it, so the
/// parser threads do it, and not the one thread that writes.
pub struct EncodedDocument {
    row: DocumentRow,
    content: EncodedContent,
}

enum EncodedContent {
    Package(Package, Option<Icon>),
    Channel(Channel),
    Bundle(Bundle, BundleBlobs),
    Deprecations(Deprecations),
    Custom,
}

impl EncodedDocument {
    /// Encodes a document. A legacy one was made from a legacy source, and is held to those rules.
    pub fn new(document: Document, is_legacy: bool) -> Self {
        let compressed_json = compress(&document.json);
        // The text may have megabytes, which are freed before the manifests are encoded.
        drop(document.json);
        let row = DocumentRow {
            origin: document.origin,
            schema: document.schema,
            package: document.package,
            name: document.name,
            is_legacy,
            compressed_json,
        };
        let content = match document.content {
            Content::Package(package, icon) => EncodedContent::Package(package, icon),
            Content::Channel(channel) => EncodedContent::Channel(channel),
            Content::Bundle(bundle, manifests) => {
                let blobs = BundleBlobs::new(&bundle, &manifests);
                EncodedContent::Bundle(bundle, blobs)
            }
            Content::Deprecations(deprecations) => EncodedContent::Deprecations(deprecations),
            Content::Custom => EncodedContent::Custom,
        };
        Self { row, content }
    }
}

/// Writes one snapshot in one transaction.
///
/// Add every document, call [`Self::derive`], add the CSVs and files, and call [`Self::finish`].
pub struct Writer {
    connection: Connection,
    unsealed: UnsealedSnapshot,
    providers: ProviderWriter,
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
        })
    }

    /// Returns a reader that sees the rows written so far.
    pub fn reader(&self) -> Reader<'_> {
        Reader(&self.connection)
    }

    pub fn add(&mut self, document: &EncodedDocument) -> Result<()> {
        let connection = &self.connection;
        let id = document::write(connection, &document.row)?;
        match &document.content {
            EncodedContent::Package(package, icon) => {
                package::write(connection, id, package, icon.as_ref())
            }
            EncodedContent::Channel(channel) => channel::write(connection, id, channel),
            EncodedContent::Bundle(bundle, blobs) => self.add_bundle(id, bundle, blobs),
            EncodedContent::Deprecations(deprecations) => {
                deprecation::write(connection, id, &document.row.package, deprecations)
            }
            EncodedContent::Custom => Ok(()),
        }
    }

    fn add_bundle(&mut self, id: DocumentId, bundle: &Bundle, blobs: &BundleBlobs) -> Result<()> {
        bundle::write(&self.connection, id, bundle, blobs)?;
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
    pub fn derive(&self) -> Result<()> {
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

    /// Records the catalog's digest and its number of warnings, and commits.
    pub fn finish(self, digest: &str, warnings: usize) -> Result<UnsealedSnapshot> {
        load_record::write_catalog(&self.connection, digest, warnings)?;
        self.connection.execute_batch("COMMIT")?;
        self.connection.close().map_err(|(_, error)| error)?;
        Ok(self.unsealed)
    }
}
