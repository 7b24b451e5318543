//! `opshelf images`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use serde::Serialize;

use super::common::inspect;
use super::state::StateFlags;
use crate::cli::output::{Output, print_json, print_lines, tell, verdict};
use crate::cli::sources::SourceFlags;
use crate::curate::images::{ImageInventory, InvalidImage, ValidImage};
use crate::curate::mirror::{ImageMapping, Mirror, MirrorRules};
use crate::curate::running_images;
use crate::load;
use crate::model::names::{Quoted, counted, listed};
use crate::publish::mirror_sets;

/// List the bundle images and related images that a mirror of the catalog needs
///
/// Given a cluster, it leaves out the images of the releases that run there.
#[derive(Args)]
pub struct Images {
    /// The catalog. Several sources are merged into one
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// List only the images of this package. May be repeated
    #[arg(long = "package", value_name = "PACKAGE")]
    packages: Vec<String>,
    /// Leave out the images that this other catalog has too
    #[arg(long, value_name = "SOURCE")]
    since: Option<PathBuf>,
    #[command(flatten)]
    cluster: StateFlags,
    /// Print SOURCE=DESTINATION for copies below this registry and path. `{host}` stands for the
    /// source's registry
    #[arg(long, value_name = "HOST[/PATH]")]
    mirror: Option<Mirror>,
    /// Write the mirror's ImageDigestMirrorSet and ImageTagMirrorSet in this folder. They cover the
    /// images that are left out too
    #[arg(long, value_name = "DIR", requires = "mirror")]
    manifests: Option<PathBuf>,
    /// The format of the list
    #[arg(short, long, value_enum, default_value_t)]
    output: Output,
    #[command(flatten)]
    flags: SourceFlags,
}

/// The JSON that `images` prints.
#[derive(Serialize)]
struct ImagesView<'a> {
    images: Vec<ImageView<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ImageView<'a> {
    image: &'a str,
    is_bundle: bool,
    packages: &'a [String],
    has_digest: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    destination: Option<&'a str>,
}

impl Images {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        self.check_manifests_folder()?;
        let (mut inventory, running) = self.read_images()?;
        let rules = self.mirror_rules(&inventory)?;
        for image in &running {
            inventory.remove(image);
        }
        if let Some(since) = &self.since {
            inventory.subtract(&inspect(&self.flags, since)?)?;
        }
        let (images, invalid_images) = inventory.parse();
        for image in &invalid_images {
            report_invalid(image);
        }
        let mappings = match &self.mirror {
            Some(mirror) => Some(mirror.map(images.iter().map(|image| image.reference))?),
            None => None,
        };
        let written = match (&rules, &self.manifests) {
            (Some(rules), Some(folder)) => mirror_sets::write(rules, folder)?,
            _ => Vec::new(),
        };
        match (self.output, mappings) {
            (Output::Json, mappings) => print_json(&to_view(&images, mappings.as_deref()))?,
            (Output::Text, Some(mappings)) => print_lines(to_lines(mappings))?,
            (Output::Text, None) => print_lines(images.iter().map(|image| image.name))?,
        }
        if self.manifests.is_none() {
            warn_of_tags(&images);
        }
        for file in written {
            tell(&format!("wrote {}", file.display()));
        }
        Ok(verdict(invalid_images.is_empty()))
    }

    fn check_manifests_folder(&self) -> anyhow::Result<()> {
        let Some(folder) = &self.manifests else {
            return Ok(());
        };
        let request = self.flags.to_request(&self.sources)?;
        if let Some(catalog) = mirror_sets::source_around(folder, &request.sources) {
            anyhow::bail!(
                "{} is inside the catalog {}, which the manifests would make invalid: name a \
                 folder outside it",
                folder.display(),
                catalog.display()
            );
        }
        Ok(())
    }

    /// Returns the catalog's images and those that the cluster runs. The catalog is dropped, since
    /// only one at a time needs to take up memory.
    fn read_images(&self) -> anyhow::Result<(ImageInventory, BTreeSet<String>)> {
        let scope = self.cluster.read(&self.flags)?;
        let snapshot = load::inspect(&self.flags.to_request(&self.sources)?)?;
        let inventory = ImageInventory::collect(&snapshot, &self.packages)?;
        let running = scope.map(|scope| running_images(&snapshot, &scope));
        Ok((inventory, running.transpose()?.unwrap_or_default()))
    }

    fn mirror_rules(&self, inventory: &ImageInventory) -> anyhow::Result<Option<MirrorRules>> {
        let (Some(mirror), Some(_)) = (&self.mirror, &self.manifests) else {
            return Ok(None);
        };
        let (images, _) = inventory.parse();
        Ok(Some(mirror.rules(images.iter().map(|it| it.reference))?))
    }
}

/// Pairs each image with the mapping at the same index.
fn to_view<'a>(images: &[ValidImage<'a>], mappings: Option<&'a [ImageMapping]>) -> ImagesView<'a> {
    let views = images.iter().enumerate().map(|(index, image)| ImageView {
        image: image.name,
        is_bundle: image.usage.is_bundle,
        packages: &image.usage.packages,
        has_digest: image.reference.digest.is_some(),
        destination: mappings.map(|mappings| mappings[index].destination.as_str()),
    });
    ImagesView {
        images: views.collect(),
    }
}

fn to_lines(mappings: Vec<ImageMapping>) -> Vec<String> {
    let mut lines: Vec<String> = mappings
        .into_iter()
        .map(|mapping| [mapping.source, mapping.destination].join("="))
        .collect();
    // Two spellings of one image give the same line.
    lines.sort();
    lines.dedup();
    lines
}

fn report_invalid(image: &InvalidImage<'_>) {
    tell(&format!(
        "error: {} in {} is left out, because it is not a valid image reference: {}",
        Quoted(image.name),
        listed(image.usage.packages.iter().map(String::as_str)),
        image.error,
    ));
}

fn warn_of_tags(images: &[ValidImage<'_>]) {
    let tagged: Vec<&ValidImage<'_>> = images
        .iter()
        .filter(|image| image.reference.digest.is_none())
        .collect();
    let Some(example) = tagged.first() else {
        return;
    };
    let packages: BTreeSet<&str> = tagged
        .iter()
        .flat_map(|image| &image.usage.packages)
        .map(String::as_str)
        .collect();
    let verb = if tagged.len() == 1 { "is" } else { "are" };
    tell(&format!(
        "warning: {} of {} {verb} named by tag, such as {}, in {}\n\
         hint: mirror rules by digest (ImageDigestMirrorSet) do not cover a tag: \
         add an ImageTagMirrorSet",
        tagged.len(),
        counted(images.len(), "image"),
        Quoted(example.name),
        listed(packages),
    ));
}
