//! Decides whether a loaded catalog may be used.

use crate::check::{Assessment, Code};

/// What a catalog is loaded for, which decides the errors that it may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// OLM will take the catalog for the truth, so it must be valid.
    Serve,
    /// The catalog may break rules, since that is when people have questions. But every document
    /// must be readable, because an answer from half a catalog would mislead.
    Query,
}

/// What the errors of a load amount to. It covers every finding, not only those that were kept.
#[derive(Debug)]
pub struct Verdict<'a> {
    pub errors: usize,
    /// These packages have an error, or have lost a document.
    pub invalid_packages: Vec<&'a str>,
    /// Some document could not be loaded.
    pub has_lost_data: bool,
    /// A whole source could not be read or recognised, so nothing tells which packages it has.
    pub lacks_a_source: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Accept,
    AcceptWithoutInvalidPackages,
    Refuse,
}

impl<'a> Verdict<'a> {
    pub fn new(assessment: &'a Assessment, has_unreadable_source: bool) -> Self {
        let findings = &assessment.findings;
        let packages = assessment.invalid_packages();
        Self {
            errors: findings.errors(),
            invalid_packages: packages.filter(|name| !name.is_empty()).collect(),
            has_lost_data: findings.has_lost_data(),
            lacks_a_source: has_unreadable_source || findings.contains(Code::UnknownSource),
        }
    }

    pub fn decide(&self, purpose: Purpose, is_permissive: bool) -> Decision {
        if self.errors == 0 {
            Decision::Accept
        } else if is_permissive && self.lacks_a_source {
            Decision::Refuse
        } else if is_permissive {
            Decision::AcceptWithoutInvalidPackages
        } else if purpose == Purpose::Query && !self.has_lost_data {
            Decision::Accept
        } else {
            Decision::Refuse
        }
    }
}
