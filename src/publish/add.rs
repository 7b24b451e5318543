//! Adds a release to catalog folders and templates, or promotes one that they have. `curate::add`
//! decides how the package changes, and an editor changes its files.

mod destinations;
mod incoming;
mod insertion;
mod request;

use std::path::PathBuf;

use destinations::Target;
use incoming::IncomingBundle;
use insertion::Insertion;
pub use request::{Addition, Destination, Error, Note, Outcome, Request};

use super::edit::{self, ChangeSet, Editor, OpenCatalog, Tier};
use crate::curate::add::routing::{self, LeftOut, Route, Router};
use crate::curate::add::{Changes, NewRelease};
use crate::curate::lookup;
use crate::model::{PackageContents, schema};
use crate::source::SourceSpec;

/// Each document is written before any that names it, so an interrupted `add` never leaves a
/// channel that offers a missing bundle. A rerun finds some of the work done, and does the rest.
const WRITE_ORDER: [&str; 3] = [schema::BUNDLE, schema::CHANNEL, schema::PACKAGE];

/// The bundle that a request is about.
enum Subject<'a> {
    Incoming(Box<IncomingBundle>),
    /// The catalogs have a bundle of this name.
    Published(&'a str),
}

/// The changes to one target, which are valid and not yet written.
struct Prepared {
    bundle: String,
    changes: Changes,
    notes: Vec<Note>,
    change_set: ChangeSet,
}

/// Adds a release. Nothing is written unless the package is valid with it in every destination.
pub fn run(request: &Request) -> Result<Vec<Outcome>, Error> {
    let subject = match name_to_promote(request) {
        Some(name) => Subject::Published(name),
        None => Subject::Incoming(Box::new(IncomingBundle::read(&request.bundle)?)),
    };
    // A folder that exists is locked before it is read, so each appears at most once.
    for _ in &request.destinations {
        match add_to_all(request, &subject) {
            Err(Error::Edit(edit::Error::FolderAppeared(_))) => {}
            outcome => return outcome,
        }
    }
    add_to_all(request, &subject)
}

fn name_to_promote(request: &Request) -> Option<&str> {
    let [SourceSpec::Path(path)] = &request.bundle.sources[..] else {
        return None;
    };
    let name = path.to_str().filter(|name| !name.contains('/'))?;
    path.symlink_metadata().is_err().then_some(name)
}

fn add_to_all(request: &Request, subject: &Subject<'_>) -> Result<Vec<Outcome>, Error> {
    let config = match subject {
        Subject::Incoming(incoming) => incoming.declared.release_config.as_ref(),
        Subject::Published(_) => None,
    };
    let targets = destinations::resolve(&request.destinations, config)?;
    let is_one_of_several = targets.len() > 1;

    let mut results = Vec::new();
    for target in &targets {
        let path = target.location.path().to_owned();
        let result = match subject {
            Subject::Incoming(new) => prepare_addition(request, new, target, is_one_of_several),
            Subject::Published(name) => prepare_promotion(request, name, target, is_one_of_several),
        };
        match result {
            Ok(result) => results.push((path, result)),
            Err(cause @ Error::Rule(_)) if is_one_of_several => {
                let cause = Box::new(cause);
                return Err(Error::In { path, cause });
            }
            Err(error) => return Err(error),
        }
    }
    commit_all(results, request.dry_run)
}

fn commit_all(
    results: Vec<(PathBuf, Result<Prepared, LeftOut>)>,
    dry_run: bool,
) -> Result<Vec<Outcome>, Error> {
    if results.iter().all(|(_, result)| result.is_err()) {
        let results = results.into_iter();
        let reasons = results.filter_map(|(path, result)| Some((path, result.err()?)));
        return Err(Error::NoDestination(reasons.collect()));
    }
    let mut outcomes = Vec::new();
    for (path, result) in results {
        let result = match result {
            Ok(prepared) => Ok(Addition {
                bundle: prepared.bundle,
                changes: prepared.changes,
                notes: prepared.notes,
                committed: prepared.change_set.commit(&WRITE_ORDER, dry_run)?,
            }),
            Err(reason) => Err(reason),
        };
        outcomes.push(Outcome { path, result });
    }
    Ok(outcomes)
}

fn prepare_addition(
    request: &Request,
    incoming: &IncomingBundle,
    target: &Target,
    is_one_of_several: bool,
) -> Result<Result<Prepared, LeftOut>, Error> {
    let declared = &incoming.declared;
    let router = Router {
        config: declared.release_config.as_ref(),
        openshift_versions: declared.openshift_versions.as_deref(),
        has_several_destinations: is_one_of_several,
        has_channel_flags: !request.overrides.channels.is_empty(),
    };
    let unroutable = |cause| Error::Route {
        path: target.location.path().to_owned(),
        cause,
    };
    let mut release = incoming.to_release();
    let mut notes = Vec::new();
    let mut followed_template = None;
    let route = router.route(target.location.template_name(), target.release);
    match (route.map_err(unroutable)?, router.config) {
        (Route::LeftOut(reason), _) => return Ok(Err(reason)),
        (Route::Configured(items), Some(config)) => {
            release.follow_config(&items, config.default_channel.as_deref());
            release.mode = request.bundle.mode;
            followed_template = items.first().map(|item| item.template.clone());
            notes.extend(followed_template.clone().map(Note::FollowsReleaseConfig));
        }
        (Route::Declared, Some(_)) => notes.push(Note::IgnoresReleaseConfig),
        (Route::Declared | Route::Configured(_), None) => {}
    }
    if let Some(openshift) = target.release
        && let Ok(Some(reason)) = router.by_openshift_versions(openshift)
    {
        notes.push(Note::AddedDespite(reason));
    }
    release.apply(&request.overrides);
    if release.channels.is_empty() {
        let source = request.bundle.sources[0].as_written().to_owned();
        return Err(Error::NoChannel(source));
    }

    let open = OpenCatalog::open(&target.location, &request.bundle, incoming.unpushed())?;
    let before = open.package(&release.bundle.package)?;
    let editor = open.into_editor(&before.name)?;
    if let Some(template) = followed_template
        && !router.has_channel_flags
        && !matches!(editor, Editor::Semver(_))
        && names_tiers_of(&before, &release.channels)
    {
        return Err(unroutable(routing::Error::RenderedFromSemver(template)));
    }
    let insertion = Insertion {
        request,
        before: &before,
        release: &release,
        incoming: Some(incoming),
    };
    prepare(&insertion, editor, notes).map(Ok)
}

/// Tells whether some name is no channel of a package, but a tier that its channels come from.
fn names_tiers_of(package: &PackageContents, names: &[String]) -> bool {
    let is_generated = |channel: &str| Tier::ALL.iter().any(|tier| tier.generates(channel));
    let is_tier = |name: &String| package.channel(name).is_none() && Tier::named(name).is_ok();
    let channels = package.channel_names();
    !channels.is_empty() && channels.into_iter().all(is_generated) && names.iter().any(is_tier)
}

fn prepare_promotion(
    request: &Request,
    name: &str,
    target: &Target,
    is_one_of_several: bool,
) -> Result<Result<Prepared, LeftOut>, Error> {
    let open = OpenCatalog::open(&target.location, &request.bundle, None)?;
    let Ok(catalog) = open.catalog() else {
        return Err(Error::NoCatalogForName(name.to_owned()));
    };
    let before = match lookup::package_of(catalog, name, request.package.as_deref()) {
        Ok(package) => package,
        Err(lookup::Error::Unknown(_) | lookup::Error::Package(_)) if is_one_of_several => {
            return Ok(Err(LeftOut::NoSuchBundle));
        }
        Err(lookup::Error::Unknown(unknown)) => return Err(Error::UnknownName(unknown)),
        Err(error) => return Err(Error::Lookup(error)),
    };
    let Some(mut release) = NewRelease::promoted(&before, name) else {
        return Ok(Err(LeftOut::NoSuchBundle));
    };
    if request.overrides.channels.is_empty() && request.default_channel.is_none() {
        return Err(Error::NothingToPromote(name.to_owned()));
    }
    release.mode = request.bundle.mode;
    release.apply(&request.overrides);
    let insertion = Insertion {
        request,
        before: &before,
        release: &release,
        incoming: None,
    };
    prepare(&insertion, open.into_editor(&before.name)?, Vec::new()).map(Ok)
}

fn prepare(
    insertion: &Insertion<'_>,
    mut editor: Editor,
    mut notes: Vec<Note>,
) -> Result<Prepared, Error> {
    let changes = insertion.apply(&mut editor)?;
    let bundle = insertion.release.bundle.name.clone();
    for channel in &insertion.release.channels {
        let existing = insertion.before.channel(channel);
        if let Some(entry) = existing.and_then(|channel| channel.entry(&bundle))
            && !insertion.request.overrides.are_met_by(entry)
        {
            notes.push(Note::KeepsEdges(channel.clone()));
        }
    }
    Ok(Prepared {
        bundle,
        changes,
        notes,
        change_set: editor.finish()?,
    })
}
