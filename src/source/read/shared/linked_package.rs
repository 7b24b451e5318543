//! A package whose channels a reader has worked out, and the documents that it gives.

use std::collections::BTreeSet;

use crate::format::manifests::{AssembledBundle, Manifest, PackageDisplay, documents};
use crate::model::{Channel, Entry, FileId, Origin, Rules};
use crate::source::read::sink::JobOutput;

/// A package with its channels. It still lacks its icon, which is in the manifests of one bundle,
/// so the job that reads that bundle writes the package too.
#[derive(Debug)]
pub struct LinkedPackage {
    /// Findings about the package and its channels name this file.
    pub file: FileId,
    pub name: String,
    pub default_channel: String,
    pub channels: Vec<Channel>,
    /// The package of a template has a description, and is checked by the file-based rules.
    pub is_from_template: bool,
}

impl LinkedPackage {
    pub fn default_channel_head(&self) -> Option<&str> {
        let is_default = |channel: &&Channel| channel.name == self.default_channel;
        self.channels
            .iter()
            .find(is_default)?
            .declared_head
            .as_deref()
    }

    /// Returns the names of the bundles that are in any of its channels.
    pub fn bundle_names(&self) -> BTreeSet<&str> {
        let entries = self.channels.iter().flat_map(|channel| &channel.entries);
        entries.map(|entry| entry.name.as_str()).collect()
    }

    /// Writes one of the package's bundles. If that is the head of the default channel, the package
    /// and its channels are written first.
    pub fn write_bundle(&self, bundle: &AssembledBundle, output: &mut dyn JobOutput) {
        if self.default_channel_head() == Some(bundle.name()) {
            self.write(&bundle.manifests, output);
        }
        write_bundle(bundle, &self.name, &self.rules(None), output);
    }

    /// Writes the package and its channels. The manifests of the default channel's head give the
    /// package its icon.
    pub fn write(&self, head_manifests: &[Manifest], output: &mut dyn JobOutput) {
        let mut display = PackageDisplay::of(head_manifests);
        if !self.is_from_template {
            display.description.clear();
        }
        let origin = Origin::file(self.file);
        let package = documents::package(&self.name, &self.default_channel, &display);
        output.add_document(origin, &package, &self.rules(None));
        for channel in &self.channels {
            let rules = self.rules(channel.declared_head.clone());
            output.add_document(origin, &documents::channel(channel), &rules);
        }
    }

    fn rules(&self, head: Option<String>) -> Rules {
        if self.is_from_template {
            Rules::FileBased
        } else {
            Rules::Legacy { head }
        }
    }
}

/// Writes the `olm.bundle` of a bundle, and nothing else of its package.
pub fn write_bundle(
    assembled: &AssembledBundle,
    package: &str,
    rules: &Rules,
    output: &mut dyn JobOutput,
) {
    let bundle = assembled.in_package(package);
    let document = documents::bundle(&bundle, &assembled.manifests);
    output.add_document(bundle.origin, &document, rules);
}

/// Makes a channel whose head is declared.
pub fn channel(package: &str, name: &str, head: &str, entries: Vec<Entry>) -> Channel {
    Channel {
        package: package.to_owned(),
        name: name.to_owned(),
        entries,
        declared_head: Some(head.to_owned()),
        ..Channel::default()
    }
}
