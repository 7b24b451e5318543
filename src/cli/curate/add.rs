//! The flags and the messages of `opshelf add`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;

use super::edit::{
    describe_edges, print_patch, tell_files, tell_findings, tell_moved_default_channel,
};
use crate::cli::output::tell;
use crate::cli::sources::SourceFlags;
use crate::curate;
use crate::curate::add::openshift::parse_release;
use crate::curate::add::routing::LeftOut;
use crate::curate::add::{ByVersion, DefaultChannel, Overrides, Placement, Replaces};
use crate::model::names::Quoted;
use crate::model::{Graph, image};
use crate::publish::add::{self, Addition, Destination, Note};
use crate::publish::edit;

/// Add a release to a catalog folder or a template, with its channels and upgrade edges
///
/// The channels and edges come from the bundle's release-config.yaml, or else from its annotations
/// and its CSV. Nothing is written unless the package is valid with it. Other documents, and their
/// comments, stay as they are.
#[derive(Args)]
pub struct Add {
    /// A bundle folder, a bundle image, or the name of a bundle in the catalog to promote
    bundle: PathBuf,
    /// The catalog folder, which is created if it does not exist, or a basic or semver template. If
    /// repeated for each OpenShift release, as in 4.18=DIR, the bundle is added to the releases
    /// that it supports
    #[arg(long, value_name = "[RELEASE=]PATH", required = true)]
    to: Vec<PathBuf>,
    /// The image that a bundle folder is published as. Without one, the manifests are embedded in
    /// the catalog
    #[arg(long, value_name = "REF", conflicts_with = "image_template")]
    image: Option<image::Template>,
    /// Add it to this channel, or this tier of a semver template, instead of those that the bundle
    /// declares. May be repeated
    #[arg(long = "channel", value_name = "CHANNEL")]
    channels: Vec<String>,
    /// The bundle that it replaces, instead of the one that it declares
    #[arg(long, value_name = "BUNDLE")]
    replaces: Option<String>,
    /// A bundle that it skips, in addition to those that it declares. May be repeated
    #[arg(long, value_name = "BUNDLE")]
    skips: Vec<String>,
    /// The versions that upgrade straight to it, instead of the range that it declares
    #[arg(long, value_name = "RANGE")]
    skip_range: Option<String>,
    /// The package of the bundle to promote, if several have one of that name
    #[arg(long, value_name = "PACKAGE")]
    package: Option<String>,
    /// Make this the package's default channel
    #[arg(long, value_name = "CHANNEL")]
    default_channel: Option<String>,
    /// Print the change as a patch, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    flags: SourceFlags,
}

impl Add {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let request = self.into_request()?;
        for outcome in add::run(&request).map_err(report_error)? {
            match &outcome.result {
                Ok(addition) => report(&outcome.path, addition)?,
                Err(reason) => tell_left_out(&outcome.path, reason),
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    fn into_request(self) -> anyhow::Result<add::Request> {
        let mut bundle = self.flags.to_request(&[self.bundle])?;
        if self.image.is_some() {
            bundle.image_template = self.image;
        }
        let replaces = self.replaces.map(|name| {
            if name.is_empty() {
                Replaces::Nothing
            } else {
                Replaces::Bundle(name)
            }
        });
        Ok(add::Request {
            bundle,
            package: self.package,
            destinations: self.to.into_iter().map(parse_destination).collect(),
            overrides: Overrides {
                channels: self.channels,
                replaces,
                skips: self.skips,
                skip_range: self.skip_range,
            },
            default_channel: self.default_channel,
            dry_run: self.dry_run,
        })
    }
}

/// Splits `4.18=PATH`. Anything else, and whatever exists on disk, is a path as a whole.
fn parse_destination(argument: PathBuf) -> Destination {
    if let Some((release, path)) = argument.to_str().and_then(|text| text.split_once('='))
        && let Some(release) = parse_release(release)
        && !path.is_empty()
        && !argument.exists()
    {
        return Destination {
            path: path.into(),
            release: Some(release),
        };
    }
    Destination {
        path: argument,
        release: None,
    }
}

/// Prints the details that an error carries, and returns the error to end with.
fn report_error(error: add::Error) -> anyhow::Error {
    tell_details(&error);
    match error {
        // A failed load is recognised by its type, and printed with its findings.
        add::Error::ReadBundle(cause) | add::Error::Edit(edit::Error::Load(cause)) => cause.into(),
        other => other.into(),
    }
}

fn tell_details(error: &add::Error) {
    match error {
        add::Error::Rule(curate::add::Error::Invalid { errors, .. }) => tell_findings(errors),
        add::Error::In { cause, .. } => tell_details(cause),
        add::Error::NoDestination(reasons) => {
            for (path, reason) in reasons {
                tell_left_out(path, reason);
            }
        }
        _ => {}
    }
}

fn tell_left_out(path: &Path, reason: &LeftOut) {
    tell(&format!("skipped {}: {reason}", path.display()));
}

fn report(path: &Path, addition: &Addition) -> anyhow::Result<()> {
    let changes = &addition.changes;
    for note in &addition.notes {
        tell(&describe_note(path, note));
    }
    if let DefaultChannel::KeptOverBundle { kept, declared } = &changes.default_channel {
        tell(&format!(
            "note: the default channel is still {}; to change it to the bundle's {}, use \
             --default-channel",
            Quoted(kept.as_deref().unwrap_or_default()),
            Quoted(declared)
        ));
    }
    if addition.committed.files.is_empty() {
        tell(&format!(
            "{} is in {} already: nothing to change",
            Quoted(&addition.bundle),
            path.display()
        ));
        return Ok(());
    }
    tell_findings(&changes.revision.warnings);
    print_patch(&addition.committed)?;
    let before = &changes.revision.before;
    for placement in &changes.placements {
        tell(&describe_placement(placement));
        if let Some(channel) = before.channel(&placement.channel) {
            if let Some(index) = Graph::new(&channel.entries).skipper(&addition.bundle) {
                let skipper = Quoted(&channel.entries[index].name);
                tell(&format!(
                    "  {skipper} skips it, so OLM v0 never upgrades to it"
                ));
            }
        } else if before.exists() {
            tell("  the channel is new, so no cluster follows it yet");
        }
    }
    tell_moved_default_channel(&changes.revision);
    tell_files(&addition.committed);
    Ok(())
}

fn describe_note(path: &Path, note: &Note) -> String {
    match note {
        Note::FollowsReleaseConfig(template) => format!(
            "note: following the bundle's release-config.yaml for {}",
            Quoted(template)
        ),
        Note::IgnoresReleaseConfig => format!(
            "note: the bundle's release-config.yaml is not used for {}, so the upgrade edges come \
             from its CSV",
            path.display()
        ),
        Note::AddedDespite(reason) => {
            format!("warning: adding to {}, although {reason}", path.display())
        }
        Note::KeepsEdges(channel) => format!(
            "warning: its existing entry in channel {} keeps its upgrade edges: edit the entry to \
             change them",
            Quoted(channel)
        ),
    }
}

fn describe_placement(placement: &Placement) -> String {
    let mut lines = vec![format!(
        "channel {}: {} {}",
        Quoted(&placement.channel),
        Quoted(&placement.entry.name),
        describe_edges(&placement.entry)
    )];
    if let Some((_, successor)) = &placement.successor {
        let edges = describe_edges(successor);
        lines.push(format!("  {} now {edges}", Quoted(&successor.name)));
    }
    if let Some(reason) = &placement.by_version {
        let reason = match reason {
            ByVersion::ReplacesNothing => "it names no release to replace".to_owned(),
            ByVersion::ReplacesOutsideChannel(name) => {
                format!("it replaces {}, which is not in this channel", Quoted(name))
            }
            ByVersion::EdgesOfAnotherChannel => {
                "its upgrade edges do not fit this channel".to_owned()
            }
        };
        lines.push(format!("  {reason}, so it is placed by its version"));
    }
    lines.join("\n")
}
