//! Writes documents into a new snapshot, in catalog order.

use base64::Engine;
use rusqlite::Connection;

use super::compress::FrameWriter;
use super::error::Result;
use super::ids::DocumentId;
use super::numbering::Numbering;
use super::reader::{self, Reader};
use super::reuse::{self, ReusableRows};
use super::snapshot::Snapshot;
use super::tables::api::ProviderWriter;
use super::tables::body::BodyWriter;
use super::tables::csv::{self, CompressedCsv};
use super::tables::dictionary::{DictionaryWriter, Frame};
use super::tables::document::{self, DocumentRow, Elided};
use super::tables::{bundle, channel, deprecation, icon, listing, load_record, manifests, package};
use super::unsealed::{Storage, UnsealedSnapshot};
use super::{delete, elide, schema};
use crate::format::BASE64;
use crate::format::fbc::{Content, Document};
use crate::model::{Bundle, Channel, Deprecations, FileId, Icon, Meaning, Package};
use crate::wire;

/// A snapshot that fails is thrown away whole, so it needs no journal. A negative cache size is in
/// kibibytes.
///
/// A reload copies a file over the empty one after these have run, so none of them may write a page.
const PRAGMAS: &str = "
    PRAGMA page_size = 8192;
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    PRAGMA foreign_keys = OFF;
    PRAGMA temp_store = MEMORY;
    PRAGMA cache_size = -1024";

/// A document whose blobs are encoded, which the parser threads do. They are compressed when they
/// are written, since that depends on the documents before them.
pub struct EncodedDocument {
    row: DocumentRow,
    /// This is the canonical JSON, less what the row says is elided.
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
        let elided = elide_base64(&mut json, &document.content);
        let row = DocumentRow {
            origin: document.origin,
            schema: document.schema,
            package: document.package,
            name: document.name,
            is_legacy,
            json_length,
            elided,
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

/// Removes from a document's JSON the base64 that another table will hold. It stays if it is spelt in
/// another way than it would be restored, as that of a manifest in YAML is.
fn elide_base64(json: &mut Vec<u8>, content: &Content) -> Option<Elided> {
    match content {
        Content::Package(_, Some(icon)) => elide::remove(json, [&icon.base64]).map(Elided::Icon),
        Content::Bundle(_, manifests) if !manifests.objects.is_empty() => {
            let in_base64 = manifests.objects.iter().map(|object| BASE64.encode(object));
            elide::remove(json, in_base64).map(Elided::Manifests)
        }
        _ => None,
    }
}

/// Writes one snapshot in one transaction.
///
/// Add every document, check the [`Self::packages_to_check`], call [`Self::derive`], add the CSVs and
/// files, and call [`Self::finish`].
pub struct Writer {
    connection: Connection,
    unsealed: UnsealedSnapshot,
    numbering: Numbering,
    /// This package was the last to be marked for its checks.
    last_marked: Option<String>,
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
        Self::begin(connection, unsealed, Numbering::default())
    }

    /// Starts with the rows that `previous` has of some files, which come with their new ids and in
    /// catalog order. Call [`Self::pass_file`] when the turn of each comes.
    pub fn keeping(
        storage: &Storage,
        previous: &Snapshot,
        kept: &[(FileId, ReusableRows)],
    ) -> Result<Self> {
        let (unsealed, mut connection) = UnsealedSnapshot::create(storage)?;
        connection.execute_batch(PRAGMAS)?;
        reuse::copy(previous, &unsealed, &mut connection)?;
        let numbering = Numbering::around(kept.iter().map(|(_, rows)| rows.ids));
        let writer = Self::begin(connection, unsealed, numbering)?;
        reuse::keep_only(&writer.connection, kept)?;
        Ok(writer)
    }

    fn begin(
        connection: Connection,
        unsealed: UnsealedSnapshot,
        numbering: Numbering,
    ) -> Result<Self> {
        reader::configure(&connection)?;
        connection.execute_batch("BEGIN")?;
        Ok(Self {
            connection,
            unsealed,
            numbering,
            last_marked: None,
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
        let id = self.numbering.next(row.origin.file)?;
        self.mark_for_checks(match &content {
            EncodedContent::Package(package, _) => &package.name,
            _ => &row.package,
        })?;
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
        document::write(connection, id, &row, &frame)?;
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
            manifests::write(connection, id, embeds_csv, manifests.len(), &frame)?;
        }
        for meaning in bundle.meanings() {
            if let Meaning::Provides(api) = meaning {
                self.providers.write(connection, api, id)?;
            }
        }
        Ok(())
    }

    fn mark_for_checks(&mut self, package: &str) -> Result<()> {
        if self.last_marked.as_deref() != Some(package) {
            load_record::mark_package_to_check(&self.connection, package)?;
            self.last_marked = Some(package.to_owned());
        }
        Ok(())
    }

    /// Passes over a file whose rows have been kept.
    pub fn pass_file(&mut self, rows: ReusableRows) -> Result<()> {
        self.numbering.pass(rows.ids)
    }

    /// Returns, by name, the packages whose checks may have something to report.
    pub fn packages_to_check(&self) -> Result<Vec<String>> {
        load_record::packages_to_check(self.reader())
    }

    /// Records the packages that the next reload must check even if they have not changed.
    pub fn set_packages_to_check(&self, names: &[String]) -> Result<()> {
        load_record::clear_packages_to_check(&self.connection)?;
        for name in names {
            load_record::mark_package_to_check(&self.connection, name)?;
        }
        Ok(())
    }

    /// Deletes the documents of these packages, for `--permissive`. Call it before [`Self::derive`].
    pub fn leave_out<'a>(&self, packages: impl IntoIterator<Item = &'a str>) -> Result<()> {
        delete::packages(&self.connection, packages)
    }

    /// Works out the answers that depend on several documents. Call it once, after the last.
    pub fn derive(&mut self) -> Result<()> {
        self.numbering.finish()?;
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
