//! Gathers the files and layouts of all the sources of one load, and reads them in catalog order.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::detect::detect;
use super::digest::Digest;
use super::fetch::{self, Content, CopyCache, LocalCopy};
use super::files::{FileRole, FileTable, report_file, report_unreadable};
use super::layout::Layout;
use super::read::bundle_folders::{self, BundleFolder, DeclaredBundle};
use super::read::template::{KnownPaths, TemplateFiles};
use super::read::{Context, ReadOptions, Sink, Stopped};
use super::spec::{self, SourceSpec};
use crate::check::{Code, Findings};
use crate::model::FileId;

/// A source could not be brought to this machine. What is wrong with its files is a finding.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Fetch(#[from] fetch::Error),
    /// A template names a bundle by a misspelt source.
    #[error(transparent)]
    Spec(#[from] spec::Error),
}

/// The files of some sources, and the layouts that they have.
#[derive(Debug, Default)]
pub struct Inventory {
    files: FileTable,
    /// These are in catalog order. At most one is [`Layout::BundleFolders`], because the bundles
    /// of all sources make packages together.
    layouts: Vec<Layout>,
    /// The files of each source start with this id.
    first_files: Vec<FileId>,
    options: ReadOptions,
    lacks_a_source: bool,
}

impl Inventory {
    /// Fetches the sources that are not local, and lists the files of all.
    pub fn list(
        sources: &[SourceSpec],
        copies: &CopyCache,
        known_paths: &KnownPaths,
        fetch_options: &fetch::Options,
        options: ReadOptions,
        findings: &mut Findings,
    ) -> Result<Self, Error> {
        let mut builder = Builder {
            inventory: Self {
                options,
                ..Self::default()
            },
            copies,
            known_paths,
            fetch_options,
            findings,
        };
        for source in sources {
            builder.add_source(source)?;
        }
        let mut inventory = builder.inventory;
        inventory.layouts.sort_by_key(Layout::read_order);
        if inventory.files.is_empty()
            && let Some(source) = sources.first()
        {
            // The warning of an empty catalog needs something to name.
            inventory.files.mention(source.as_written());
        }
        Ok(inventory)
    }

    pub fn files(&self) -> &FileTable {
        &self.files
    }

    /// Returns the position, among the sources that were listed, of the one that a file is from.
    pub fn source_of(&self, file: FileId) -> usize {
        self.first_files.partition_point(|&first| first <= file) - 1
    }

    /// Tells whether a whole source could not be read.
    pub fn lacks_a_source(&self) -> bool {
        self.lacks_a_source
    }

    /// Returns the file of a snapshot that is the only source.
    pub fn lone_snapshot(&self) -> Option<FileId> {
        match self.layouts[..] {
            [Layout::Snapshot(file)] if self.files.len() == 1 => Some(file),
            _ => None,
        }
    }

    /// Tells whether some bundle is read with no package around it, as the options may ask.
    pub fn has_bundle_without_package(&self) -> bool {
        self.options.bundles_alone && self.bundle_folders().iter().any(|folder| folder.is_lone)
    }

    /// Hands the documents of all sources to the sink, in catalog order.
    pub fn read<'a>(&'a self, sink: &mut impl Sink<'a>) -> Result<(), Stopped> {
        for layout in &self.layouts {
            layout.read(self.context(), sink)?;
        }
        Ok(())
    }

    /// Reads the one bundle that `source` was to hold, or reports why there is none.
    pub fn read_declared_bundle(
        &mut self,
        source: &Path,
        findings: &mut Findings,
    ) -> Option<DeclaredBundle> {
        if findings.errors() == 0 && self.bundle_folders().len() != 1 {
            let file = self.files.mention(source);
            let hint = "give a bundle image, or one folder that holds `manifests/` and `metadata/`";
            report_file(
                Code::UnknownSource,
                file,
                "this is not one bundle",
                hint,
                findings,
            );
        }
        let Some(Layout::BundleFolders(folders)) = self.layouts.last() else {
            return None;
        };
        let folder = folders.first()?;
        let config = bundle_folders::read_release_config(folder, &mut self.files, findings);
        bundle_folders::read_declared(folder, config, self.context(), findings)
    }

    /// Returns a digest for each file of the table, hashing those that are wanted. Any other
    /// file, and one that cannot be read, gets the default digest.
    pub fn file_digests(
        &self,
        is_wanted: impl Fn(FileId, FileRole) -> bool,
        threads: usize,
    ) -> Vec<Digest> {
        let (ids, paths): (Vec<FileId>, Vec<&Path>) = self
            .files
            .readable()
            .filter(|(id, file)| is_wanted(*id, file.role))
            .map(|(id, file)| (id, file.path.as_path()))
            .unzip();
        let mut digests = vec![Digest::default(); self.files.len()];
        for (id, digest) in ids.into_iter().zip(Digest::of_files(&paths, threads)) {
            digests[id.index()] = digest;
        }
        digests
    }

    /// Returns the digest of the catalog: of its files, and of whatever else shapes its bundles.
    pub fn catalog_digest(&self, file_digests: &[Digest]) -> Digest {
        let mut folders: Vec<&BundleFolder> = self.bundle_folders().iter().collect();
        for layout in &self.layouts {
            if let Layout::Template(template) = layout {
                folders.extend(&template.bundles);
            }
        }
        let settings: Vec<String> = folders
            .iter()
            .map(|folder| folder.settings(&self.options))
            .collect();

        let mut parts = Vec::new();
        for (id, file) in self.files.readable() {
            parts.push((file.name.as_str(), file_digests[id.index()]));
        }
        for text in &settings {
            parts.push((text, Digest::default()));
        }
        Digest::of_catalog(parts)
    }

    /// Returns the bundle folders of all sources, less those that templates name.
    fn bundle_folders(&self) -> &[BundleFolder] {
        for layout in &self.layouts {
            if let Layout::BundleFolders(folders) = layout {
                return folders;
            }
        }
        &[]
    }

    fn context(&self) -> Context<'_> {
        Context {
            files: &self.files,
            options: &self.options,
        }
    }

    fn add_layout(&mut self, mut layout: Layout) {
        for earlier in &mut self.layouts {
            if let (Layout::BundleFolders(all), Layout::BundleFolders(new)) = (earlier, &mut layout)
            {
                all.append(new);
                return;
            }
        }
        self.layouts.push(layout);
    }
}

struct Builder<'a> {
    inventory: Inventory,
    copies: &'a CopyCache,
    known_paths: &'a KnownPaths,
    fetch_options: &'a fetch::Options,
    findings: &'a mut Findings,
}

impl Builder<'_> {
    fn add_source(&mut self, source: &SourceSpec) -> Result<(), Error> {
        let first_file = FileId(self.inventory.files.len() as u32);
        self.inventory.first_files.push(first_file);
        let copy = self.copies.fetch(source, self.fetch_options)?;
        let Some(mut layout) = self.detect(copy) else {
            return Ok(());
        };
        if let Layout::Template(template) = &mut layout {
            self.add_bundles_of(template)?;
        }
        self.inventory.add_layout(layout);
        Ok(())
    }

    /// Lists the bundles that a template names. Each is a source of its own.
    fn add_bundles_of(&mut self, files: &mut TemplateFiles) -> Result<(), Error> {
        let mut sources = Vec::new();
        for reference in &files.template.bundles {
            sources.push(files.source_of(reference, self.known_paths)?);
        }
        let wanted: Vec<&SourceSpec> = sources.iter().flatten().collect();
        let mut copies = fetch::fetch_all(&wanted, self.copies, self.fetch_options)?.into_iter();
        for (reference, source) in files.template.bundles.iter().zip(&sources) {
            let layout = match source {
                Some(_) => copies.next().and_then(|copy| self.detect(copy)),
                None => None,
            };
            match layout {
                Some(Layout::BundleFolders(folders))
                    if folders.iter().all(|folder| folder.is_lone) =>
                {
                    files.bundles.extend(folders);
                    continue;
                }
                Some(Layout::BundleFolders(_) | Layout::Template(_)) | None => {}
                // Reading it reports what else is wrong with it.
                Some(other) => self.inventory.add_layout(other),
            }
            self.findings.push(TemplateFiles::not_a_bundle(reference));
        }
        Ok(())
    }

    fn detect(&mut self, copy: Arc<LocalCopy>) -> Option<Layout> {
        let files = &mut self.inventory.files;
        files.keep_copy(Arc::clone(&copy));
        match detect(&copy.path, &copy.content, files, self.findings) {
            Ok(layout) => layout,
            Err(error) => {
                report_unreadable(files.mention(&copy.path), &error, self.findings);
                self.inventory.lacks_a_source = true;
                None
            }
        }
    }
}

/// Returns the files that a load of a folder reads, or `None` if they are not a file-based catalog.
pub fn file_based_catalog_files(folder: &Path) -> Option<Vec<PathBuf>> {
    let mut files = FileTable::default();
    // A folder that is absent or cannot be read has no files of any other layout.
    let layout = detect(
        folder,
        &Content::Unknown,
        &mut files,
        &mut Findings::default(),
    )
    .unwrap_or_default();
    if !matches!(layout, None | Some(Layout::FileBased(_))) {
        return None;
    }
    Some(
        files
            .readable()
            .map(|(_, file)| file.path.clone())
            .collect(),
    )
}
