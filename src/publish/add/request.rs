//! What `add` is asked to do, what it has done, and how it fails.

use std::path::PathBuf;

use crate::curate::add::routing::{self, LeftOut};
use crate::curate::add::{Changes, Overrides};
use crate::curate::{self, lookup};
use crate::load;
use crate::model::names::Quoted;
use crate::plan::OpenShiftRelease;
use crate::publish::edit::{self, Committed};

/// A release to add, and the catalogs to add it to.
#[derive(Debug)]
pub struct Request {
    /// The bundle folder or image, as the one source of a load. A plain word that names nothing on
    /// disk is the name of a bundle to promote.
    pub bundle: load::Request,
    /// The package of the bundle to promote, if several have that name.
    pub package: Option<String>,
    pub destinations: Vec<Destination>,
    pub overrides: Overrides,
    /// The channel to make the package's default.
    pub default_channel: Option<String>,
    /// Whether to return a patch, and write nothing.
    pub dry_run: bool,
}

/// A catalog folder, which is made if it does not exist, a template, or a folder of templates.
#[derive(Clone, Debug)]
pub struct Destination {
    pub path: PathBuf,
    /// The release of OpenShift that it is for. Without one, the path may tell.
    pub release: Option<OpenShiftRelease>,
}

/// What became of one catalog folder or template.
#[derive(Debug)]
pub struct Outcome {
    pub path: PathBuf,
    pub result: Result<Addition, LeftOut>,
}

/// What was added to one catalog or, in a dry run, would be.
#[derive(Debug)]
pub struct Addition {
    /// The name of the bundle.
    pub bundle: String,
    pub changes: Changes,
    pub notes: Vec<Note>,
    pub committed: Committed,
}

/// Something that the user may not expect of an addition.
#[derive(Debug)]
pub enum Note {
    /// The channels and edges are those that the release config gives this template.
    FollowsReleaseConfig(String),
    IgnoresReleaseConfig,
    /// The bundle goes in because this is the only destination.
    AddedDespite(LeftOut),
    /// The bundle is in this channel already, with other edges than the flags ask for.
    KeepsEdges(String),
}

/// A release could not be added.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    ReadBundle(#[from] load::Error),
    #[error("{} names no channel: give --channel", .0.display())]
    NoChannel(PathBuf),
    #[error("there is no such file or folder, and {0}")]
    UnknownName(lookup::UnknownBundle),
    #[error("there is no file or folder {}, and no catalog with a bundle of that name", Quoted(.0))]
    NoCatalogForName(String),
    #[error(transparent)]
    Lookup(lookup::Error),
    #[error("to promote {}, give --channel or --default-channel", Quoted(.0))]
    NothingToPromote(String),
    #[error("cannot add to {}: {cause}", .path.display())]
    Route {
        path: PathBuf,
        cause: routing::Error,
    },
    #[error("nothing was written, because the bundle does not belong in any destination")]
    NoDestination(Vec<(PathBuf, LeftOut)>),
    #[error("a template must name the bundle's image: give --image")]
    NoImage,
    #[error(
        "a semver template generates the edges and the default channel: leave out --replaces, \
         --skips, --skip-range and --default-channel"
    )]
    FlagsForSemver,
    #[error("a semver template describes one package, and this one is not for {}", Quoted(.0))]
    OtherPackage(String),
    #[error(transparent)]
    Rule(#[from] curate::add::Error),
    #[error(transparent)]
    Edit(#[from] edit::Error),
    /// This is the one of several destinations that failed.
    #[error("in {}: {cause}", .path.display())]
    In { path: PathBuf, cause: Box<Error> },
}
