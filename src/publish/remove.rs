//! Withdraws a release from a catalog folder or a template. `curate::remove` decides how the
//! package changes, and an [`Editor`] changes its files.

use std::path::PathBuf;

use super::edit::{
    self, Committed, DocumentEditor, Editor, Location, OpenCatalog, SemverEditor, Tier,
};
use crate::check::Findings;
use crate::curate::lookup::{self, UnknownBundle};
use crate::curate::remove::{self, Dependent, Stranded};
use crate::curate::revision::Revision;
use crate::load;
use crate::model::names::Quoted;
use crate::model::{PackageContents, schema};

/// Each document goes before any that it names, so an interrupted `remove` never leaves a channel
/// that offers a missing bundle. A rerun finds the bundle in no channel, and removes it.
const WRITE_ORDER: [&str; 4] = [
    schema::DEPRECATIONS,
    schema::CHANNEL,
    schema::PACKAGE,
    schema::BUNDLE,
];

/// A release to withdraw, and the catalog to withdraw it from.
#[derive(Debug)]
pub struct Request {
    /// The name of the bundle.
    pub bundle: String,
    pub package: Option<String>,
    /// A catalog folder or a template.
    pub catalog: PathBuf,
    /// The channels, or the tiers of a semver template, to leave. If there are none, it leaves all.
    pub channels: Vec<String>,
    /// Whether to go on although releases are stranded.
    pub force: bool,
    /// How to pull the bundles of a template.
    pub options: load::Request,
    /// Whether to return a patch, and write nothing.
    pub dry_run: bool,
}

/// What became of a request.
#[derive(Debug)]
pub enum Outcome {
    Removed(Box<Removal>),
    /// The catalog has no such bundle, as after an earlier run.
    Absent(UnknownBundle),
}

/// What was withdrawn or, in a dry run, would be.
#[derive(Debug)]
pub struct Removal {
    pub revision: Revision,
    pub stranded: Vec<Stranded>,
    /// These bundles need what the catalog no longer has.
    pub dependents: Vec<Dependent>,
    pub committed: Committed,
}

/// A release could not be withdrawn.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Lookup(#[from] lookup::Error),
    #[error(transparent)]
    Rule(#[from] remove::Error),
    #[error(
        "nothing was written, because some releases could no longer upgrade: first add a release \
         that upgrades from {}, or use --force",
        Quoted(.bundle)
    )]
    WouldStrand {
        bundle: String,
        stranded: Vec<Stranded>,
    },
    #[error(
        "nothing was written, because some releases could no longer upgrade, and a semver \
         template cannot skip a release that it does not list: convert it to a basic template, or \
         use --force"
    )]
    WouldStrandInSemver(Vec<Stranded>),
    #[error("a semver template cannot lose its last bundle: delete the file instead")]
    LastOfSemver,
    #[error(transparent)]
    Edit(#[from] edit::Error),
}

/// Withdraws a release. Nothing is written unless the package is valid without it.
pub fn run(request: &Request) -> Result<Outcome, Error> {
    let bundle = &request.bundle;
    let location = Location::find(&request.catalog)?;
    let open = OpenCatalog::open(&location, &request.options, None)?;
    let catalog = open.catalog()?;
    let before = match lookup::package_of(catalog, bundle, request.package.as_deref()) {
        // A forced removal leaves no trace by which to tell a second run from a misspelt name.
        Err(lookup::Error::Unknown(unknown)) if unknown.is_former_release || request.force => {
            return Ok(Outcome::Absent(unknown));
        }
        outcome => outcome?,
    };
    let mut dependents =
        remove::dependents(catalog, &before.name, bundle).map_err(edit::Error::from)?;

    let mut editor = open.into_editor(&before.name)?;
    let revision = match &mut editor {
        Editor::Folder(editor) => remove_from_documents(editor, &before, request)?,
        Editor::Basic(editor) => remove_from_documents(editor, &before, request)?,
        Editor::Semver(editor) => remove_from_tiers(editor, &before, request)?,
    };
    let stranded = remove::stranded(&revision);
    if !stranded.is_empty() && !request.force {
        let bundle = bundle.clone();
        return Err(match editor {
            Editor::Folder(_) | Editor::Basic(_) => Error::WouldStrand { bundle, stranded },
            Editor::Semver(_) => Error::WouldStrandInSemver(stranded),
        });
    }
    if revision.after.bundle(bundle).is_some() {
        dependents.clear();
    }
    Ok(Outcome::Removed(Box::new(Removal {
        committed: editor.finish()?.commit(&WRITE_ORDER, request.dry_run)?,
        revision,
        stranded,
        dependents,
    })))
}

fn remove_from_documents(
    editor: &mut impl DocumentEditor,
    before: &PackageContents,
    request: &Request,
) -> Result<Revision, Error> {
    let revision = match remove::plan(before, &request.bundle, &request.channels) {
        // An earlier run may have removed a channel along with its last entry.
        Err(remove::Error::NotFound(_)) if request.force => {
            let mut channels = request.channels.clone();
            channels.retain(|name| before.channel(name).is_some());
            if channels.is_empty() {
                unchanged(before)?
            } else {
                remove::plan(before, &request.bundle, &channels)?
            }
        }
        outcome => outcome?,
    };
    editor.revise(&revision)?;
    Ok(revision)
}

fn unchanged(package: &PackageContents) -> Result<Revision, remove::Error> {
    Ok(Revision::new(
        package,
        package.clone(),
        Findings::default(),
    )?)
}

fn remove_from_tiers(
    editor: &mut SemverEditor,
    before: &PackageContents,
    request: &Request,
) -> Result<Revision, Error> {
    let Some(bundle) = before.bundle(&request.bundle) else {
        return Ok(unchanged(before)?);
    };
    let named: Result<Vec<Tier>, _> = request
        .channels
        .iter()
        .map(|name| Tier::named(name))
        .collect();
    let mut tiers = named?;
    if tiers.is_empty() {
        tiers.extend(Tier::ALL);
    }
    let is_left = |channel: &str| tiers.iter().any(|tier| tier.generates(channel));
    if before.bundles.len() == 1 && before.channel_names().into_iter().all(is_left) {
        return Err(Error::LastOfSemver);
    }

    let reference = editor.file.reference_to(bundle)?;
    for tier in tiers {
        editor.remove(tier, &reference)?;
    }
    let after = editor.render(&before.name)?;
    let revision = Revision::new(before, after, Findings::default());
    Ok(revision.map_err(remove::Error::from)?)
}
