//! Everything that a load learns about the soundness of its input.

use std::collections::BTreeSet;

use super::findings::Findings;
use super::unread::{self, UnreadNames};

/// The findings of a load, with what they imply for its packages.
///
/// Each thread of a load fills one, and they are appended in catalog order. Code that only reports
/// a fault needs no more than the [`Findings`].
#[derive(Clone, Debug, Default)]
pub struct Assessment {
    pub findings: Findings,
    pub unread: UnreadNames,
    /// These packages have an error or have lost a document. `--permissive` leaves them out.
    invalid_packages: BTreeSet<String>,
    /// An earlier load found this many warnings in files that were not parsed again.
    reused_warnings: usize,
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

    /// Remembers the names in the text of a document that could not be read. The packages that it
    /// names become invalid: they have lost a document, even if what is left of them is valid.
    pub fn note_unreadable(&mut self, text: &str) {
        self.unread.add_words_of(text);
        for package in unread::packages_named_in(text) {
            self.mark_invalid(package);
        }
    }

    /// Counts the warnings of a file whose rows were copied from the previous snapshot.
    pub fn add_reused_warnings(&mut self, count: usize) {
        self.reused_warnings += count;
    }

    /// Returns how many warnings are known only by their number, and are not among the findings.
    pub fn reused_warnings(&self) -> usize {
        self.reused_warnings
    }

    /// Adds what another part of the same load has learnt.
    pub fn append(&mut self, other: Self) {
        self.findings.append(other.findings);
        self.unread.append(other.unread);
        self.invalid_packages.extend(other.invalid_packages);
        self.reused_warnings += other.reused_warnings;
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
