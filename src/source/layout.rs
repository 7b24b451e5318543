//! The layouts that a source can have, and the reader of each.
//!
//! A new source format is a variant here, a rule in `detect`, and a module in `read`.

use super::read::bundle_folders::{self, BundleFolder};
use super::read::config_map_volume::{self, Volume};
use super::read::template::{self, TemplateFiles};
use super::read::{
    Context, Sink, Stopped, config_map_manifest, file_based, index_db, package_manifests,
    server_answers, snapshot,
};
use crate::model::FileId;

/// What a source's files are, with the files themselves.
#[derive(Debug)]
pub(super) enum Layout {
    /// The files hold JSON or YAML documents, as `opm serve` reads them.
    FileBased(Vec<FileId>),
    /// The files hold documents that were made from the answers of a running server.
    ServerAnswers(Vec<FileId>),
    /// The file is a snapshot from `opshelf build`.
    Snapshot(FileId),
    /// The file is opm's SQLite catalog.
    IndexDb(FileId),
    /// The file holds Kubernetes objects, with a ConfigMap catalog among them.
    ConfigMapManifest(FileId),
    /// The folder is a mounted ConfigMap catalog.
    ConfigMapVolume(Volume),
    /// The files are CSVs, CRDs and package manifests.
    PackageManifests(Vec<FileId>),
    /// The file is one of opm's templates.
    Template(TemplateFiles),
    /// Each folder has a bundle's `manifests/` and `metadata/`.
    BundleFolders(Vec<BundleFolder>),
}

impl Layout {
    /// Hands all documents to the sink.
    pub fn read<'a>(
        &'a self,
        context: Context<'a>,
        sink: &mut impl Sink<'a>,
    ) -> Result<(), Stopped> {
        let files = context.files;
        match self {
            Self::FileBased(ids) => file_based::read(ids, files, sink),
            Self::ServerAnswers(ids) => server_answers::read(ids, files, sink),
            Self::Snapshot(id) => snapshot::read(*id, files, sink),
            Self::IndexDb(id) => index_db::read(*id, files, sink),
            Self::ConfigMapManifest(id) => config_map_manifest::read(*id, files, sink),
            Self::ConfigMapVolume(volume) => config_map_volume::read(volume, files, sink),
            Self::PackageManifests(ids) => package_manifests::read(ids, files, sink),
            Self::Template(template) => template::read(template, context, sink),
            Self::BundleFolders(folders) => bundle_folders::read(folders, context, sink),
        }
    }

    /// Returns the layout's rank in catalog order. Sources of one rank are read as they were given.
    pub fn read_order(&self) -> u8 {
        match self {
            Self::FileBased(_) | Self::ServerAnswers(_) | Self::Snapshot(_) => 0,
            Self::IndexDb(_) | Self::ConfigMapManifest(_) => 1,
            Self::ConfigMapVolume(_) | Self::PackageManifests(_) | Self::Template(_) => 2,
            Self::BundleFolders(_) => 3,
        }
    }
}
