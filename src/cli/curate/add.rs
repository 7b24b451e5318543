//! The flags and the messages of `opshelf add`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use crate::check::{Finding, Severity};
use crate::cli::output::{print, tell};
use crate::cli::sources::SourceFlags;
use crate::curate;
use crate::curate::add::{ByVersion, DefaultChannel, Overrides, Placement, Replaces};
use crate::model::names::{Plain, Quoted, listed};
use crate::model::{Entry, image};
use crate::publish::{add, edit};

/// Put a release in a catalog folder, in its channels and with its upgrade edges
///
/// Nothing is written unless the package is valid with it. Other documents, and their comments,
/// stay as they are.
#[derive(Args)]
pub struct Add {
    /// A bundle folder, or a bundle image
    bundle: PathBuf,
    /// The catalog folder, which is made if it does not exist
    #[arg(long, value_name = "DIR")]
    to: PathBuf,
    /// The image that a bundle folder is published as. Without one, the catalog holds its manifests
    #[arg(long, value_name = "REF", conflicts_with = "image_template")]
    image: Option<image::Template>,
    /// A channel to put it in, instead of those that it names. May be repeated
    #[arg(long = "channel", value_name = "CHANNEL")]
    channels: Vec<String>,
    /// The bundle that it replaces, instead of the one that it names
    #[arg(long, value_name = "BUNDLE")]
    replaces: Option<String>,
    /// A bundle that it skips, beside those that it names. May be repeated
    #[arg(long, value_name = "BUNDLE")]
    skips: Vec<String>,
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
        let outcome = add::run(&request).map_err(report_error)?;
        report(&request, &outcome)?;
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
            catalog: self.to,
            overrides: Overrides {
                channels: self.channels,
                replaces,
                skips: self.skips,
            },
            default_channel: self.default_channel,
            dry_run: self.dry_run,
        })
    }
}

/// Prints the findings that an error carries, and returns the error to end with.
fn report_error(error: add::Error) -> anyhow::Error {
    if let add::Error::Rule(curate::add::Error::Invalid { errors, .. }) = &error {
        for finding in errors {
            tell(&describe_finding(finding));
        }
    }
    match error {
        // A failed load is recognised by its type, and printed with its findings.
        add::Error::ReadBundle(cause) | add::Error::Edit(edit::Error::Load(cause)) => cause.into(),
        other => other.into(),
    }
}

fn report(request: &add::Request, outcome: &add::Outcome) -> anyhow::Result<()> {
    let changes = &outcome.changes;
    if let DefaultChannel::KeptOverBundle { kept, declared } = &changes.default_channel {
        tell(&format!(
            "note: the default channel stays {}; for the bundle's {}, give --default-channel",
            Quoted(kept.as_deref().unwrap_or_default()),
            Quoted(declared)
        ));
    }
    if outcome.files.is_empty() {
        tell(&format!(
            "{} is in {} already: nothing to change",
            Quoted(&outcome.bundle),
            request.catalog.display()
        ));
        return Ok(());
    }
    for warning in &changes.warnings {
        tell(&describe_finding(warning));
    }
    if let Some(patch) = &outcome.patch {
        print(patch.strip_suffix('\n').unwrap_or(patch))?;
    }
    for placement in &changes.placements {
        tell(&describe_placement(placement));
    }
    let verb = if request.dry_run {
        "would write"
    } else {
        "wrote"
    };
    let files: Vec<_> = outcome
        .files
        .iter()
        .map(|file| file.to_string_lossy())
        .collect();
    tell(&format!("{verb} {}", Plain(&files.join(", "))));
    Ok(())
}

fn describe_finding(finding: &Finding) -> String {
    let level = match finding.code.severity() {
        Severity::Error => "error",
        Severity::Warning => "warning",
    };
    format!(
        "{level}[{}]: {}\nhint: {}",
        finding.code.as_str(),
        Plain(&finding.message),
        Plain(&finding.hint)
    )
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
        };
        lines.push(format!("  {reason}, so it is placed by its version"));
    }
    lines.join("\n")
}

fn describe_edges(entry: &Entry) -> String {
    let mut edges = Vec::new();
    if let Some(name) = &entry.replaces {
        edges.push(format!("replaces {}", Quoted(name)));
    }
    if !entry.skips.is_empty() {
        let names = entry.skips.iter().map(String::as_str);
        edges.push(format!("skips {}", listed(names)));
    }
    if let Some(range) = &entry.skip_range {
        edges.push(format!("has the skipRange {}", Quoted(range)));
    }
    if edges.is_empty() {
        return "follows nothing".to_owned();
    }
    edges.join("; ")
}
