//! Edits a semver template, which lists bundles in tiers and generates their channels and edges.

use super::error::Error;
use super::template::TemplateFile;
use crate::format::edit::{Edit, Fragment};
use crate::format::{Value, parse_json};
use crate::model::{Catalog, Detail, PackageContents};
use crate::store;

/// Collects the changes to a semver template.
pub struct SemverEditor {
    pub file: TemplateFile,
}

/// One level of maturity in a semver template.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tier(&'static str);

impl Tier {
    pub const ALL: [Self; 3] = [Self("Candidate"), Self("Fast"), Self("Stable")];

    /// Finds a tier by its name, in any letter case.
    pub fn named(name: &str) -> Result<Self, Error> {
        let mut all = Self::ALL.into_iter();
        let tier = all.find(|tier| tier.0.eq_ignore_ascii_case(name));
        tier.ok_or_else(|| Error::NotATier(name.to_owned()))
    }

    /// Tells whether a channel is named as those that are generated from the tier.
    pub fn generates(self, channel: &str) -> bool {
        channel.starts_with(&format!("{}-v", self.0.to_ascii_lowercase()))
    }
}

impl SemverEditor {
    pub(super) fn new(file: TemplateFile) -> Self {
        Self { file }
    }

    /// Puts a bundle in a tier, unless it is there. A missing tier is made.
    pub fn add(&mut self, tier: Tier, reference: &str) -> Result<(), Error> {
        let json = self.file.json()?;
        let template = parse_json(&json).map_err(store::Error::from)?;
        let images = images_in(&template, tier);
        if images.contains(&reference) {
            return Ok(());
        }
        // opm reads keys in any letter case, and its examples have both.
        let is_lower_case = json.contains("\"image\":");
        let spelt = |key: &str| match is_lower_case {
            true => key.to_ascii_lowercase(),
            false => key.to_owned(),
        };
        let item = Fragment::Map(vec![(spelt("Image"), reference.into())]);
        let edit = if let Value::Map(_) = template.get_ignore_case(tier.0) {
            Edit::append(&spelt("Bundles"), images.len(), item).under(tier.0)
        } else {
            let bundles = (spelt("Bundles"), Fragment::List(vec![item]));
            Edit::set(&spelt(tier.0), Fragment::Map(vec![bundles]))
        };
        self.file.edit(&[edit])
    }

    /// Takes a bundle out of a tier, if it is there.
    pub fn remove(&mut self, tier: Tier, reference: &str) -> Result<(), Error> {
        let json = self.file.json()?;
        let template = parse_json(&json).map_err(store::Error::from)?;
        let images = images_in(&template, tier);
        let mut length = images.len();
        for (index, image) in images.iter().enumerate().rev() {
            if self.file.is_same_reference(image, reference) {
                let edit = Edit::remove_item("bundles", index, length).under(tier.0);
                self.file.edit(&[edit])?;
                length -= 1;
            }
        }
        Ok(())
    }

    /// Returns the package as the template generates it after the edits so far.
    pub fn render(&self, package: &str) -> Result<PackageContents, Error> {
        Ok(self.file.render()?.package(package, Detail::Graph)?)
    }
}

fn images_in<'a>(template: &'a Value<'a>, tier: Tier) -> Vec<&'a str> {
    let bundles = template.get_ignore_case(tier.0).get_ignore_case("bundles");
    let items = bundles.items().iter();
    items
        .map(|item| item.get_ignore_case("image").text())
        .collect()
}
