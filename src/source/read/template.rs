//! Expands opm's templates. The result is a file-based catalog, and is checked as one.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::bundle_folders::{BundleFolder, BundleHeader, PackageLink, ranking};
use super::context::Context;
use super::shared::linked_package::{LinkedPackage, channel};
use super::shared::whole_file;
use super::sink::{Sink, Stopped};
use super::substitutes;
use crate::check::{Code, Finding, Findings, at};
use crate::format::manifests::first_document;
use crate::format::template::{Body, BundleReference, ChannelType, Semver, Template, Tier};
use crate::format::template_entries::for_each_entry;
use crate::model::names::Quoted;
use crate::model::version::Version;
use crate::model::{Channel, Entry, FileId, Rules, linking, schema};
use crate::source::files::FileTable;
use crate::source::spec::{self, SourceSpec};

/// A template, and the files of the bundles that it names.
#[derive(Debug)]
pub struct TemplateFiles {
    pub template: Template,
    /// This is the text of the template's file.
    text: Vec<u8>,
    /// The template's file is in this folder.
    folder: PathBuf,
    /// These follow the order of [`Template::bundles`], less any that turned out to be no bundle.
    pub bundles: Vec<BundleFolder>,
}

/// The paths that templates have named in earlier loads. A bundle folder that goes missing is still
/// a folder, even if its name could be that of an image. Clones share the paths.
#[derive(Clone, Debug, Default)]
pub struct KnownPaths(Arc<Mutex<HashSet<PathBuf>>>);

impl KnownPaths {
    /// Tells whether something is at the path, or was when this was asked before.
    fn has_existed(&self, path: &Path) -> bool {
        let mut known = self.0.lock();
        if path.symlink_metadata().is_ok() {
            known.insert(path.to_owned());
        }
        known.contains(path)
    }
}

/// Parses a template. Its bundles are sources of their own, so it is for the caller to add them.
pub fn list(file: FileId, files: &FileTable, findings: &mut Findings) -> Option<TemplateFiles> {
    let text = whole_file::read(file, files, findings)?;
    let first = first_document(&text, file, |location, value| {
        Template::read(location, value, findings)
    });
    let second_document = first.next;
    let template = first.or_report(findings)?;
    if let Some(origin) = second_document {
        findings.add(
            Code::InvalidTemplate,
            origin,
            at![],
            "a template is one document, but here is another",
            "keep one template to a file, and give the other documents as a SOURCE of their own",
        );
    }
    let folder = files
        .path(file)
        .parent()
        .unwrap_or(Path::new(""))
        .to_owned();
    Some(TemplateFiles {
        template,
        text,
        folder,
        bundles: Vec::new(),
    })
}

impl TemplateFiles {
    /// Returns the source that a reference names, or `None` for a path that is not a folder. A path
    /// is relative to the template.
    pub fn source_of(
        &self,
        reference: &BundleReference,
        known_paths: &KnownPaths,
    ) -> Result<Option<SourceSpec>, spec::Error> {
        let path = self.folder.join(&reference.image);
        let source = if known_paths.has_existed(&path) {
            SourceSpec::on_disk(&path)
        } else {
            SourceSpec::parse(Path::new(&reference.image))?
        };
        Ok(if source.local_path().is_none() {
            Some(source)
        } else if path.is_dir() {
            Some(SourceSpec::Path(path))
        } else {
            None
        })
    }

    /// Makes the finding for a reference whose source is not exactly one bundle.
    pub fn not_a_bundle(reference: &BundleReference) -> Finding {
        let image = Quoted(&reference.image);
        reference.location.finding(
            Code::InvalidTemplate,
            at![],
            format!("{image} is neither a bundle image nor a bundle folder"),
            "name an image with its registry and a tag or digest, or a folder beside the template \
             that holds `manifests/` and `metadata/`",
        )
    }
}

/// Expands a template, unless one of its bundles is missing or has an error.
pub fn read<'a>(
    files: &'a TemplateFiles,
    context: Context<'a>,
    sink: &mut impl Sink<'a>,
) -> Result<(), Stopped> {
    let template = &files.template;
    if files.bundles.len() != template.bundles.len() {
        return Ok(());
    }
    let headers = BundleHeader::read_all(&files.bundles, context, sink);
    let Some(bundles) = headers.into_iter().collect::<Option<Vec<_>>>() else {
        return Ok(());
    };
    let file = template.location.file();
    let link = match &template.body {
        Body::Basic => {
            add_basic_entries(&files.text, file, sink)?;
            PackageLink::Standalone(Rules::FileBased)
        }
        Body::Semver(semver) => match link_semver(template, semver, &bundles, sink.findings()) {
            Some(package) => PackageLink::Member(Arc::new(package)),
            None => PackageLink::Discarded,
        },
        Body::Substitutes(substitutions) => {
            substitutes::add_entries(&files.text, file, substitutions, &bundles, sink)?;
            PackageLink::Standalone(Rules::FileBased)
        }
    };
    for bundle in bundles {
        bundle.submit(link.clone(), context.files, sink)?;
    }
    Ok(())
}

/// Hands the sink the entries of a basic template that are not bundles.
fn add_basic_entries<'a>(
    text: &'a [u8],
    file: FileId,
    sink: &mut impl Sink<'a>,
) -> Result<(), Stopped> {
    sink.add_job(text.len(), move |output| {
        for_each_entry(text, file, |origin, entry| {
            if entry.string("schema") != schema::BUNDLE {
                output.add_document(origin, entry, &Rules::FileBased);
            }
        });
    })
}

/// Makes the package of a semver template, or returns `None` if that gives errors.
fn link_semver(
    template: &Template,
    semver: &Semver,
    bundles: &[BundleHeader<'_>],
    findings: &mut Findings,
) -> Option<LinkedPackage> {
    let errors_before = findings.errors();
    let package = &bundles.first()?.annotations.package;
    check_one_package(package, template, bundles, findings);

    let mut channels = Vec::new();
    let mut default_channel = String::new();
    for tier in &semver.tiers {
        let entries = link_tier(tier, bundles, findings);
        let generated = generate_channels(package, tier, &semver.channel_types, &entries);
        // The default is in the highest tier that has bundles. It is the channel there whose
        // lowest version is the highest, and the last of those wins a tie.
        if let Some(newest) = generated
            .iter()
            .max_by_key(|generated| generated.lowest_version)
        {
            default_channel.clone_from(&newest.channel.name);
        }
        channels.extend(generated.into_iter().map(|generated| generated.channel));
    }
    if findings.errors() > errors_before {
        return None;
    }
    Some(LinkedPackage {
        file: template.location.file(),
        name: package.clone(),
        default_channel,
        channels,
        is_from_template: true,
    })
}

fn check_one_package(
    package: &str,
    template: &Template,
    bundles: &[BundleHeader<'_>],
    findings: &mut Findings,
) {
    for (bundle, reference) in bundles.iter().zip(&template.bundles) {
        if bundle.annotations.package != package {
            let message = format!(
                "this bundle is of package {}, and the first is of {}",
                Quoted(&bundle.annotations.package),
                Quoted(package)
            );
            let hint = "write one semver template for each package";
            findings.push(
                reference
                    .location
                    .finding(Code::InvalidTemplate, at![], message, hint),
            );
        }
    }
}

struct VersionedEntry {
    version: Version,
    entry: Entry,
}

/// Returns the entries of a tier in rising order. No edge leads from one major version to another.
fn link_tier(
    tier: &Tier,
    bundles: &[BundleHeader<'_>],
    findings: &mut Findings,
) -> Vec<VersionedEntry> {
    let members = tier.bundles.iter().map(|index| &bundles[index.0]);
    let ranked = ranking::rank(members, ranking::NoVersion::IsAnError, findings);
    let rising = ranking::distinct_versions(&ranked, findings);
    let mut entries = Vec::new();
    for major in rising.chunk_by(|(a, _), (b, _)| a.major == b.major) {
        for (&(version, _), entry) in major.iter().zip(linking::by_minor_version(major, true)) {
            entries.push(VersionedEntry {
                version: version.clone(),
                // Unlike `opm registry add`, the template takes no edge at all from a CSV.
                entry: Entry {
                    skip_range: None,
                    ..entry
                },
            });
        }
    }
    entries
}

struct GeneratedChannel<'a> {
    lowest_version: &'a Version,
    channel: Channel,
}

/// Divides a tier's entries into channels, once for each type of channel.
fn generate_channels<'a>(
    package: &str,
    tier: &Tier,
    channel_types: &[ChannelType],
    rising: &'a [VersionedEntry],
) -> Vec<GeneratedChannel<'a>> {
    let mut generated = Vec::new();
    for &channel_type in channel_types {
        let name_of = |member: &VersionedEntry| channel_name(tier, channel_type, &member.version);
        for members in rising.chunk_by(|a, b| name_of(a) == name_of(b)) {
            let lowest = &members[0];
            let head = &members[members.len() - 1].entry.name;
            let entries = members.iter().map(|member| member.entry.clone()).collect();
            generated.push(GeneratedChannel {
                lowest_version: &lowest.version,
                channel: channel(package, &name_of(lowest), head, entries),
            });
        }
    }
    generated
}

fn channel_name(tier: &Tier, channel_type: ChannelType, version: &Version) -> String {
    match channel_type {
        ChannelType::Major => format!("{}-v{}", tier.name, version.major),
        ChannelType::Minor => format!("{}-v{}.{}", tier.name, version.major, version.minor),
    }
}
