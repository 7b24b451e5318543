//! Lists the files of a request's sources, once a load: remote ones are fetched, and templates are followed.

use std::path::Path;

use super::{Error, Request, legacy, threads};
use crate::check::{Code, Findings, at};
use crate::format::legacy::first_document;
use crate::format::template::Template;
use crate::model::names::Quoted;
use crate::source::fetch::Content;
use crate::source::{Digest, Group, Kind, Listing, SourceSpec, digest_files};
use crate::store::{self, Snapshot};

/// The files of some sources, and what listing them found.
pub struct Input<'a> {
    pub request: &'a Request,
    pub listing: Listing,
    pub findings: Findings,
}

impl<'a> Input<'a> {
    pub fn list(request: &'a Request) -> Result<Self, Error> {
        let mut input = Self {
            request,
            listing: Listing::default(),
            findings: Findings::default(),
        };
        for source in &request.sources() {
            let first = input.listing.files.len();
            input.add(source)?;
            if input
                .listing
                .files
                .get(first)
                .is_some_and(|file| file.kind == Kind::Template)
            {
                input.follow_template(first as u32)?;
            }
        }
        if let ([], [source, ..]) = (&input.listing.files[..], &request.sources()[..]) {
            // So that the warning of an empty catalog has something to name.
            input.listing.mention(source.as_written());
        }
        Ok(input)
    }

    fn add(&mut self, source: &SourceSpec) -> Result<(), Error> {
        let Self {
            listing,
            findings,
            request,
        } = self;
        let (files, bundles) = (listing.files.len(), listing.bundles.len());
        let fetched = request.copies.fetch(source, &request.remote)?;
        listing.add_source(&fetched.path, store::is_own_file, findings);
        match &fetched.content {
            Content::Unknown => {
                (bundles..listing.bundles.len()).for_each(|bundle| listing.add_ci_file(bundle))
            }
            Content::Bundle { image } => listing.bundles[bundles..]
                .iter_mut()
                .for_each(|it| it.image = image.clone().unwrap_or_default()),
            // The server may have read a legacy catalog, and what it serves is in use whatever the rules say.
            Content::Server => {
                let documents = listing.files[files..]
                    .iter_mut()
                    .filter(|file| file.kind == Kind::Documents);
                documents.for_each(|file| file.kind = Kind::Answers);
            }
            Content::Catalog | Content::Database | Content::ConfigMap => {}
        }
        listing.fetched.push(fetched);
        Ok(())
    }

    /// A folder that a template names is relative to the template.
    fn follow_template(&mut self, file: u32) -> Result<(), Error> {
        let Some(text) = legacy::read(&self.listing, file, &mut self.findings) else {
            return Ok(());
        };
        let first = first_document(&text, file, |site, value| {
            Template::read(site, value, &mut self.findings)
        });
        first
            .errors
            .into_iter()
            .for_each(|error| self.findings.push(error));
        let Some(template) = first.read else {
            return Ok(());
        };
        if let Some(origin) = first.next {
            let hint = "keep one template to a file, and give the other documents as a SOURCE of their own";
            self.findings.add(
                Code::InvalidTemplate,
                origin,
                at![],
                "a template is one document, but here is another",
                hint,
            );
        }
        let folder = self.listing.files[file as usize]
            .path
            .parent()
            .unwrap_or(Path::new(""))
            .to_owned();
        let mut bundles = Vec::new();
        for (name, site) in &template.bundles {
            let (path, before) = (folder.join(name), self.listing.bundles.len());
            let source = SourceSpec::parse(if path.exists() {
                &path
            } else {
                Path::new(name)
            })?;
            if source.local_path().is_none() {
                self.add(&source)?;
            } else if path.is_dir() {
                self.add(&SourceSpec::Path(path))?;
            }
            match &self.listing.bundles.split_off(before)[..] {
                [bundle] if bundle.is_lone => bundles.push(bundle.clone()),
                _ => {
                    let message = format!(
                        "{} is neither a bundle image nor a bundle folder",
                        Quoted(name)
                    );
                    let hint = "name an image with its registry and a tag or digest, or a folder beside the template \
                                that holds `manifests/` and `metadata/`";
                    self.findings
                        .push(site.finding(Code::InvalidTemplate, at![], message, hint));
                }
            }
        }
        if bundles.len() == template.bundles.len() {
            self.listing.groups.push(Group::Template(template, bundles));
        }
        Ok(())
    }

    /// A snapshot that is the only source needs no loading.
    pub fn lone_snapshot(&self) -> Option<Result<Snapshot, Error>> {
        let [only] = &self.listing.files[..] else {
            return None;
        };
        let open = || {
            Snapshot::open(&only.path).map_err(|cause| Error::Snapshot {
                path: self.listing.shown(0),
                cause,
            })
        };
        (only.kind == Kind::Snapshot).then(open)
    }

    /// The digest of each listed file, or a blank for one that is not `wanted` or cannot be read.
    pub fn digests(&self, wanted: impl Fn(Kind) -> bool + Sync) -> Vec<Digest> {
        digest_files(
            &self.listing.files,
            |kind| kind != Kind::Mentioned && wanted(kind),
            threads(),
        )
    }

    /// The catalog's digest: of its files, and of whatever else shapes its bundles.
    pub fn digest(&self, digests: &[Digest]) -> String {
        let mut settings = Vec::new();
        for bundle in self.listing.all_bundles() {
            let Request {
                mode,
                image_template,
                bundles_alone,
                ..
            } = self.request;
            let template = image_template.as_ref().map(|template| template.as_str());
            settings.push(format!(
                "{} {template:?} {mode:?} {bundles_alone}",
                bundle.image
            ));
        }
        let files = self
            .listing
            .readable()
            .map(|(id, file)| (file.name.as_str(), digests[id as usize]));
        Digest::of_catalog(
            files.chain(
                settings
                    .iter()
                    .map(|text| (text.as_str(), Digest::default())),
            ),
        )
        .to_string()
    }
}
