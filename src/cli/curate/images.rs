//! `opshelf images`.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use serde::Serialize;

use super::{SourceFlags, inspect, print_json};
use crate::cli::{Output, print, tell, verdict};
use crate::curate::images::{Image, Mirror};
use crate::load;
use crate::model::image::Reference;
use crate::model::names::{Quoted, counted, listed};

/// List each distinct bundle image and related image, which is what a mirror must hold
#[derive(Args)]
pub struct Images {
    /// The catalog. Several merge into one
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// List only the images of this package. May be repeated
    #[arg(long = "package", value_name = "PACKAGE")]
    packages: Vec<String>,
    /// Leave out the images that this other catalog has too
    #[arg(long, value_name = "SOURCE")]
    since: Option<PathBuf>,
    /// Print SOURCE=DESTINATION for copies below this registry and path. `{host}` stands for the source's registry
    #[arg(long, value_name = "HOST[/PATH]")]
    mirror: Option<Mirror>,
    /// The format of the list
    #[arg(short, long, value_enum, default_value_t)]
    output: Output,
    #[command(flatten)]
    flags: SourceFlags,
}

#[derive(Serialize)]
struct Report<'a> {
    images: Vec<Row<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    #[serde(flatten)]
    image: &'a Image,
    has_digest: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    destination: Option<&'a str>,
}

impl Images {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let images = self.wanted()?;
        let mut sound = Vec::new();
        for image in &images {
            match Reference::parse(&image.image) {
                Ok(reference) => sound.push((image, reference)),
                Err(cause) => {
                    let (packages, image) = (
                        listed(image.packages.iter().map(String::as_str)),
                        Quoted(&image.image),
                    );
                    tell(&format!(
                        "error: {image} in {packages} is left out, as it is no image reference: {cause}"
                    ));
                }
            }
        }
        let references = sound.iter().map(|&(_, reference)| reference);
        let transfers = self
            .mirror
            .as_ref()
            .map(|mirror| mirror.transfers(references))
            .transpose()?;

        match (self.output, &transfers) {
            (Output::Json, _) => {
                let rows = sound
                    .iter()
                    .enumerate()
                    .map(|(index, &(image, reference))| Row {
                        image,
                        has_digest: reference.digest.is_some(),
                        destination: transfers
                            .as_ref()
                            .map(|transfers| &*transfers[index].destination),
                    });
                print_json(&Report {
                    images: rows.collect(),
                })?;
            }
            _ if sound.is_empty() => {}
            (Output::Text, Some(transfers)) => {
                let lines: BTreeSet<String> = transfers
                    .iter()
                    .map(|transfer| format!("{}={}", transfer.source, transfer.destination))
                    .collect();
                print(&Vec::from_iter(lines).join("\n"))?;
            }
            (Output::Text, None) => print(
                &sound
                    .iter()
                    .map(|(image, _)| &*image.image)
                    .collect::<Vec<_>>()
                    .join("\n"),
            )?,
        }

        let tagged: Vec<&Image> = sound
            .iter()
            .filter(|(_, at)| at.digest.is_none())
            .map(|&(image, _)| image)
            .collect();
        if let Some(first) = tagged.first() {
            let packages: BTreeSet<&str> = tagged
                .iter()
                .flat_map(|image| &image.packages)
                .map(String::as_str)
                .collect();
            tell(&format!(
                "warning: {} of {} named by tag, such as {}, in {}\n\
                 hint: mirror rules by digest (ImageDigestMirrorSet) do not cover a tag: add an ImageTagMirrorSet",
                tagged.len(),
                counted(sound.len(), "image") + if tagged.len() == 1 { " is" } else { " are" },
                Quoted(&first.image),
                listed(packages),
            ));
        }
        Ok(verdict(sound.len() == images.len()))
    }

    fn wanted(&self) -> anyhow::Result<Vec<Image>> {
        let mut images = load::inspect(&self.flags.request(&self.sources))?.read(|reader| {
            let named = Vec::from_iter(BTreeSet::from_iter(self.packages.iter().cloned()));
            for name in &named {
                reader.known_package(name)??;
            }
            anyhow::Ok(reader.images(&if named.is_empty() {
                reader.named_packages()?
            } else {
                named
            })?)
        })?;
        if let Some(since) = &self.since {
            let old = inspect(&self.flags, since)?
                .read(|reader| reader.images(&reader.named_packages()?))?;
            let old: HashSet<String> = old.into_iter().map(|image| image.image).collect();
            images.retain(|image| !old.contains(&image.image));
        }
        Ok(images)
    }
}
