//! Adds a release to a catalog folder. `curate::add` decides how the package changes, and
//! [`PackageEditor`] changes its files.

use std::path::PathBuf;

use super::edit::{self, PackageEditor};
use crate::check::Findings;
use crate::curate;
use crate::curate::add::{Changes, DefaultChannel, NewRelease, Overrides, Placement};
use crate::format::edit::{Edit, document, to_text};
use crate::format::write::Style;
use crate::format::{Value, fbc, parse_json};
use crate::load::{self, DeclaredBundle};
use crate::model::{Origin, PackageContents, schema};

/// Each document is written before any that names it, so an interrupted `add` never leaves a
/// channel that offers a missing bundle. A rerun finds some of the work done, and does the rest.
const WRITE_ORDER: [&str; 3] = [schema::BUNDLE, schema::CHANNEL, schema::PACKAGE];

/// A release to add, and the catalog to add it to.
#[derive(Debug)]
pub struct Request {
    /// The bundle folder or image, as the one source of a load.
    pub bundle: load::Request,
    /// The catalog folder, which is made if it does not exist.
    pub catalog: PathBuf,
    pub overrides: Overrides,
    /// The channel to make the package's default.
    pub default_channel: Option<String>,
    /// Whether to return a patch, and write nothing.
    pub dry_run: bool,
}

/// What was added or, in a dry run, would be.
#[derive(Debug)]
pub struct Outcome {
    /// The name of the bundle.
    pub bundle: String,
    pub changes: Changes,
    /// The files that are created or changed. There are none if the catalog has the release.
    pub files: Vec<PathBuf>,
    /// The unified diff of a dry run.
    pub patch: Option<String>,
}

/// A release could not be added.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    ReadBundle(#[from] load::Error),
    #[error("{} names no channel: give --channel", .0.display())]
    NoChannel(PathBuf),
    #[error(transparent)]
    Rule(#[from] curate::add::Error),
    #[error(transparent)]
    Edit(#[from] edit::Error),
}

/// Adds a release. Nothing is written unless the package is valid with it.
pub fn run(request: &Request) -> Result<Outcome, Error> {
    let declared = load::read_declared_bundle(&request.bundle)?;
    let bundle_json = String::from_utf8_lossy(&declared.document);
    let bundle_document = parse_json(&bundle_json).expect("canonical JSON parses");
    // The bundle is checked as a load will find it, with its manifests among its properties.
    let mut findings = Findings::default();
    let decoded = fbc::decode(Origin::default(), &bundle_document, &mut findings);
    let Some(fbc::Content::Bundle(bundle, _)) = decoded.map(|document| document.content) else {
        unreachable!("the document is an `olm.bundle`");
    };
    let mut release = NewRelease {
        bundle,
        entry: declared.entry.clone(),
        channels: declared.channels.clone(),
        default_channel: declared.default_channel.clone(),
        mode: declared.mode,
    };
    release.apply(&request.overrides);
    if release.channels.is_empty() {
        let source = request.bundle.sources[0].as_written().to_owned();
        return Err(Error::NoChannel(source));
    }
    let add = || {
        add_to_folder(
            request,
            &declared,
            &release,
            &bundle_document,
            findings.clone(),
        )
    };
    match add() {
        // A folder that exists is locked before it is read, so this happens at most once.
        Err(Error::Edit(edit::Error::FolderAppeared(_))) => add(),
        outcome => outcome,
    }
}

fn add_to_folder(
    request: &Request,
    declared: &DeclaredBundle,
    release: &NewRelease,
    bundle_document: &Value<'_>,
    findings: Findings,
) -> Result<Outcome, Error> {
    let bundle = &release.bundle;
    let mut editor = PackageEditor::open(&request.catalog, &bundle.package)?;
    let before = editor.contents()?;
    let published = before
        .bundles
        .iter()
        .find(|other| other.name == bundle.name);
    if let Some(published) = published {
        let published_json = editor.document_json(published.origin)?;
        let has_same_document = is_same_document(bundle_document, &published_json);
        curate::add::check_same_as_published(bundle, published, has_same_document)?;
    }
    let requested_default = request.default_channel.as_deref();
    let changes = curate::add::plan(&before, release, requested_default, findings)?;

    if let DefaultChannel::Set(channel) = &changes.default_channel {
        set_default_channel(&mut editor, &before, channel, declared)?;
    }
    for placement in &changes.placements {
        place(&mut editor, &before, placement)?;
    }
    if published.is_none() {
        editor.insert(bundle_document)?;
    }

    let change_set = editor.finish()?;
    let files = change_set.paths();
    let patch = if request.dry_run {
        Some(change_set.to_patch()?)
    } else {
        change_set.write(&WRITE_ORDER)?;
        None
    };
    Ok(Outcome {
        bundle: bundle.name.clone(),
        changes,
        files,
        patch,
    })
}

/// Compares two bundle documents in one form, since a catalog may hold a bundle either with its
/// manifests or with `olm.csv.metadata`.
fn is_same_document(new: &Value<'_>, published_json: &str) -> bool {
    let style = Style {
        csv_metadata: true,
        ..Style::default()
    };
    let Ok(published) = parse_json(published_json) else {
        return false;
    };
    match (to_text(new, style), to_text(&published, style)) {
        (Ok(new), Ok(published)) => new == published,
        (Err(_), _) | (_, Err(_)) => false,
    }
}

/// Sets the default channel. A new package takes its description and icon from the bundle.
fn set_default_channel(
    editor: &mut PackageEditor,
    before: &PackageContents,
    channel: &str,
    declared: &DeclaredBundle,
) -> Result<(), edit::Error> {
    match before.declarations.first() {
        Some(package) => editor.edit(package.origin, &[Edit::SetDefaultChannel(channel)]),
        None => {
            let icon = declared.icon.as_ref();
            editor.insert(&document::package(
                &before.name,
                channel,
                &declared.description,
                icon,
            ))
        }
    }
}

fn place(
    editor: &mut PackageEditor,
    before: &PackageContents,
    placement: &Placement,
) -> Result<(), edit::Error> {
    let name = &placement.channel;
    let Some(channel) = before.channels.iter().find(|channel| channel.name == *name) else {
        return editor.insert(&document::channel(&before.name, name, &placement.entry));
    };
    let mut edits = vec![Edit::AppendEntry(&placement.entry)];
    if let Some((index, successor)) = &placement.successor {
        edits.push(Edit::ReplaceEntry(*index, successor));
    }
    editor.edit(channel.origin, &edits)
}
