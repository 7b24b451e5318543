//! `opshelf add`.

mod catalog;
mod files;
mod layout;
mod patch;
mod text;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, anyhow, bail, ensure};
use clap::Args;
use serde_json::{Value, json};

use self::catalog::Catalog;
use self::layout::written;
use self::text::Edit;
use super::{SourceFlags, document};
use crate::check::{self, Finding, Findings, Severity};
use crate::cli::{print, tell};
use crate::curate::add::{self, Newcomer, Placement};
use crate::format::fbc::{self, Content};
use crate::format::parse_json;
use crate::format::write::Style;
use crate::load::{self, Release};
use crate::model::names::{Plain, Quoted, listed};
use crate::model::{Bundle, Entry, Mode, Origin, PackageContents, image, schema};

/// Put a release in a catalog folder, in its channels and with its upgrade edges
///
/// Nothing is written unless the package is valid with it. Other documents, and their comments, stay as they are.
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
        let release = self.release()?;
        let (bundle, mut findings) = decode(&release)?;
        let mut catalog = Catalog::open(&self.to, &release.package)?;
        let before = catalog.contents.clone();
        let stored = catalog.bundle_document(&bundle.name)?;
        if let Some(stored) = &stored {
            ensure_same(&bundle, &release.document, stored)?;
        }

        let mut after = before.clone();
        let mode = release.mode.unwrap_or_default();
        let newcomer = Newcomer {
            bundle: &bundle,
            entry: &release.entry,
            channels: &release.channels,
            mode,
        };
        let placements = add::place(&newcomer, &mut after);
        let default_channel = self.default_channel(&release, &after);
        default_channel
            .iter()
            .for_each(|channel| add::set_default_channel(&mut after, channel));
        findings.append(add::judge(&after));
        if findings.errors() > 0 {
            findings
                .kept()
                .iter()
                .filter(|finding| finding.code.severity() == Severity::Error)
                .for_each(tell_of);
            bail!(
                "nothing is written, since {} would not be valid with {}; \
                 --replaces, --skips and --channel change where it goes",
                Quoted(&after.name),
                Quoted(&bundle.name)
            );
        }

        let mut new_documents = Vec::new();
        match (before.declarations.first(), &default_channel) {
            (None, _) => new_documents.push(package_document(&release, &after)),
            (Some(package), Some(channel)) => {
                catalog.edit(package.origin, &Edit::DefaultChannel(channel))?
            }
            (Some(_), None) => {}
        }
        for placement in &placements {
            match before
                .channels
                .iter()
                .find(|channel| channel.name == placement.channel)
            {
                Some(channel) => catalog.edit(channel.origin, &Edit::Place(placement))?,
                None => new_documents.push(channel_document(&after.name, placement)),
            }
        }
        new_documents.extend(
            stored
                .is_none()
                .then(|| serde_json::from_slice(&release.document))
                .transpose()?,
        );
        new_documents
            .iter()
            .try_for_each(|document| catalog.insert(document))?;

        let changes = catalog.changes();
        if changes.is_empty() {
            tell(&format!(
                "{} is in {} already: nothing to change",
                Quoted(&bundle.name),
                self.to.display()
            ));
            return Ok(ExitCode::SUCCESS);
        }
        let known: HashSet<String> = add::judge(&before)
            .kept()
            .iter()
            .map(|it| it.message.clone())
            .collect();
        findings
            .kept()
            .iter()
            .filter(|finding| !known.contains(&finding.message))
            .for_each(tell_of);
        if self.dry_run {
            let patches = changes
                .iter()
                .map(patch::unified)
                .collect::<anyhow::Result<String>>()?;
            print(patches.strip_suffix('\n').unwrap_or(&patches))?;
        } else {
            files::commit(&changes, &self.to)?;
        }
        placements
            .iter()
            .for_each(|placement| tell(&describe(placement)));
        let paths: Vec<String> = changes
            .iter()
            .map(|change| Plain(&change.path.to_string_lossy()).to_string())
            .collect();
        tell(&format!(
            "{} {}",
            if self.dry_run { "would write" } else { "wrote" },
            paths.join(", ")
        ));
        Ok(ExitCode::SUCCESS)
    }

    /// The bundle, with what the flags say in place of what it says itself.
    fn release(&self) -> anyhow::Result<Release> {
        let mut request = self.flags.request(std::slice::from_ref(&self.bundle));
        request.image_template = self.image.clone().or(request.image_template);
        let mut release = load::read_bundle(&request)?;
        if !self.channels.is_empty() {
            release.channels = self.channels.clone();
        }
        ensure!(
            !release.channels.is_empty(),
            "{} names no channel: give --channel",
            self.bundle.display()
        );
        if self.replaces.is_some() || !self.skips.is_empty() {
            if release
                .mode
                .replace(Mode::Replaces)
                .is_some_and(|mode| mode != Mode::Replaces)
            {
                release.entry = release.entry.without_edges();
            }
            release.entry.replaces = self
                .replaces
                .clone()
                .map_or(release.entry.replaces, crate::model::names::non_empty);
            let others: Vec<_> = self
                .skips
                .iter()
                .filter(|skip| !release.entry.skips.contains(skip))
                .cloned()
                .collect();
            release.entry.skips.extend(others);
        }
        Ok(release)
    }

    /// The default channel to set, if any. A bundle decides that only for a new package.
    fn default_channel(&self, release: &Release, contents: &PackageContents) -> Option<String> {
        let named = Some(&release.default_channel)
            .filter(|name| contents.channels.iter().any(|it| it.name == **name));
        match (contents.declarations.first(), &self.default_channel) {
            (None, asked) => asked
                .as_ref()
                .or(named)
                .or(release.channels.first())
                .cloned(),
            (Some(package), Some(asked)) => Some(asked.clone())
                .filter(|asked| asked != package.default_channel.as_deref().unwrap_or_default()),
            (Some(package), None) => {
                if let Some(named) =
                    named.filter(|named| Some(*named) != package.default_channel.as_ref())
                {
                    let (kept, named) = (
                        Quoted(package.default_channel.as_deref().unwrap_or_default()),
                        Quoted(named),
                    );
                    tell(&format!(
                        "note: the default channel stays {kept}; for the bundle's {named}, give --default-channel"
                    ));
                }
                None
            }
        }
    }
}

/// The bundle, and what the rules of one document find in it.
fn decode(release: &Release) -> anyhow::Result<(Bundle, Findings)> {
    let mut findings = Findings::default();
    let value = parse_json(std::str::from_utf8(&release.document)?)
        .map_err(|remark| anyhow!(remark.message))?;
    let document = fbc::decode(Origin::default(), &value, &mut findings)
        .context("the bundle has no schema")?;
    let Content::Bundle(bundle, _) = document.content else {
        bail!("it is not a bundle")
    };
    check::bundle(&bundle, &mut findings);
    Ok((bundle, findings))
}

/// Clusters that have installed a name never look at it again, so what it stands for must not change.
fn ensure_same(bundle: &Bundle, new: &[u8], stored: &[u8]) -> anyhow::Result<()> {
    let image = document::text(&mut serde_json::from_slice(stored)?, "image");
    let normal = |json: &[u8]| {
        written(
            std::str::from_utf8(json)?,
            Style {
                csv_metadata: true,
                ..Style::default()
            },
        )
    };
    let is_pinned =
        image::Reference::parse(&image).is_ok_and(|reference| reference.digest.is_some());
    let difference = match &*image {
        "" if bundle.image.is_some() => "no image".to_owned(),
        image if image != bundle.image.as_deref().unwrap_or_default() => {
            format!("the image {}", Quoted(image))
        }
        _ if is_pinned || normal(new)? == normal(stored)? => return Ok(()),
        _ => "other contents".to_owned(),
    };
    bail!(
        "the catalog has {} already, with {difference}: give the release a new version, or remove that document first",
        Quoted(&bundle.name)
    )
}

fn package_document(release: &Release, contents: &PackageContents) -> Value {
    let default_channel = &contents.declarations[0].default_channel;
    let mut package = json!({"schema": schema::PACKAGE, "name": contents.name, "defaultChannel": default_channel});
    package["description"] = release.description.clone().into();
    if let Some(icon) = &release.icon {
        package["icon"] = json!({"base64data": icon.base64, "mediatype": icon.media_type});
    }
    package
}

fn channel_document(package: &str, placement: &Placement) -> Value {
    let entries = [document::entry(&placement.entry)];
    json!({"schema": schema::CHANNEL, "package": package, "name": placement.channel, "entries": entries})
}

fn tell_of(finding: &Finding) {
    let level = if finding.code.severity() == Severity::Error {
        "error"
    } else {
        "warning"
    };
    tell(&format!(
        "{level}[{}]: {}\nhint: {}",
        finding.code.as_str(),
        Plain(&finding.message),
        Plain(&finding.hint)
    ));
}

fn describe(
    Placement {
        channel,
        entry,
        rewired,
        remark,
    }: &Placement,
) -> String {
    let edges = |entry: &Entry| {
        let edges = [
            entry
                .replaces
                .as_ref()
                .map(|name| format!(" replaces {}", Quoted(name))),
            (!entry.skips.is_empty())
                .then(|| format!(" skips {}", listed(entry.skips.iter().map(String::as_str)))),
            entry
                .skip_range
                .as_ref()
                .map(|range| format!(" has the skipRange {}", Quoted(range))),
        ];
        let edges = edges.into_iter().flatten().collect::<Vec<_>>().join(";");
        if edges.is_empty() {
            " follows nothing".to_owned()
        } else {
            edges
        }
    };
    let mut lines = vec![format!(
        "channel {}: {}{}",
        Quoted(channel),
        Quoted(&entry.name),
        edges(entry)
    )];
    lines.extend(
        rewired
            .iter()
            .map(|(_, above)| format!("  {} now{}", Quoted(&above.name), edges(above))),
    );
    lines.extend(remark.iter().map(|remark| format!("  {remark}")));
    lines.join("\n")
}

fn cannot(verb: &str, path: &Path) -> String {
    format!("cannot {verb} {}", path.display())
}
