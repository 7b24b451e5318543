//! Everything that a load learns about the soundness of its input.

use std::collections::BTreeSet;

use super::findings::Findings;
use super::lost_document::{self, UnownedDocuments};
use super::unread::UnreadNames;
use crate::model::Origin;

/// The findings of a load, with what they imply for its packages.
///
/// Each thread of a load fills one, and they are appended in catalog order. Code that only reports
/// a fault needs no more than the [`Findings`].
#[derive(Clone, Debug, Default)]
pub struct Assessment {
    pub findings: Findings,
    pub unread: UnreadNames,
    pub unowned: UnownedDocuments,
    /// Several sources declare these packages. One error says so, and they are checked no further.
    pub in_several_sources: BTreeSet<String>,
    /// These packages have an error or have lost a document. `--permissive` leaves them out.
    invalid_packages: BTreeSet<String>,
}

impl Assessment {
    /// Adds findings about one package, which is invalid if any of them is an error.
    pub fn add_for_package(&mut self, package: &str, findings: Findings) {
        if findings.errors() > 0 {
            self.mark_invalid(package);
        }
        self.findings.append(findings);
    }

    pub fn mark_invalid(&mut self, package: &str) {
        self.invalid_packages.insert(package.to_owned());
    }

    pub fn is_invalid(&self, package: &str) -> bool {
        self.invalid_packages.contains(package)
    }

    /// Returns the invalid packages by name. The empty name stands for documents that name none.
    pub fn invalid_packages(&self) -> impl Iterator<Item = &str> {
        self.invalid_packages.iter().map(String::as_str)
    }

    /// Remembers the names in text that could not be read.
    pub fn note_unreadable(&mut self, text: &str) {
        self.unread.add_words_of(text);
    }

    /// Notes the text of a catalog document that could not be read. Its package becomes invalid,
    /// even if what is left of that is valid.
    pub fn note_lost_document(&mut self, origin: Origin, text: &str) {
        self.note_unreadable(text);
        for package in lost_document::owners(origin, text, &mut self.unowned) {
            self.mark_invalid(package);
        }
    }

    /// Adds what another part of the same load has learnt.
    pub fn append(&mut self, other: Self) {
        self.findings.append(other.findings);
        self.unread.append(other.unread);
        self.invalid_packages.extend(other.invalid_packages);
        self.in_several_sources.extend(other.in_several_sources);
        self.unowned.append(other.unowned);
    }
}

impl From<Findings> for Assessment {
    fn from(findings: Findings) -> Self {
        Self {
            findings,
            ..Self::default()
        }
    }
}
