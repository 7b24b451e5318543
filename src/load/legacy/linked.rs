//! What every legacy source makes of a package, and the documents that come of it.

use super::Output;
use crate::format::legacy::{Draft, Manifest, Presentation, channel_document, package_document};
use crate::model::{Channel, Entry, Origin, Rules};

/// A package and its channels, waiting for the icon of one of its bundles.
#[derive(Debug)]
pub struct Linked {
    pub origin: Origin,
    pub name: String,
    pub default_channel: String,
    pub channels: Vec<Channel>,
    /// Whether it comes from a template, and so is file-based and has a description.
    pub is_from_template: bool,
}

impl Linked {
    /// The head of the default channel.
    pub fn face(&self) -> Option<&str> {
        self.channels
            .iter()
            .find(|channel| channel.name == self.default_channel)?
            .declared_head
            .as_deref()
    }

    fn rules(&self, head: Option<String>) -> Rules {
        if self.is_from_template {
            Rules::FileBased
        } else {
            Rules::Legacy { head }
        }
    }

    /// `face` is the manifests of [`Self::face`].
    pub fn write(&self, face: &[Manifest], output: &mut Output) {
        let mut shown = Presentation::of(face);
        if !self.is_from_template {
            shown.description.clear();
        }
        output.add(
            self.origin,
            &package_document(&self.name, &self.default_channel, &shown),
            &self.rules(None),
        );
        for channel in &self.channels {
            output.add(
                self.origin,
                &channel_document(channel),
                &self.rules(channel.declared_head.clone()),
            );
        }
    }

    /// Writes one of its bundles and, with its face, the package itself.
    pub fn write_bundle(&self, origin: Origin, draft: &Draft, output: &mut Output) {
        if self.face() == Some(&draft.name) {
            self.write(&draft.manifests, output);
        }
        draft.document(&self.name, |document| {
            output.add(Origin::file(origin.file), document, &self.rules(None))
        });
    }
}

pub fn channel(package: &str, name: &str, head: &str, entries: Vec<Entry>) -> Channel {
    let (package, name, declared_head) =
        (package.to_owned(), name.to_owned(), Some(head.to_owned()));
    Channel {
        package,
        name,
        entries,
        declared_head,
        ..Channel::default()
    }
}
