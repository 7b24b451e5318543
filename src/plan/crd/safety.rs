//! The outcome of the CRD checks, as data and as text.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::names::{Plain, counted};

/// OLM v1's check for newly required fields, which is the only one whose outcome can be random.
pub(super) const REQUIRED_CHECK: &str = "required";

/// Whether OLM would apply a bundle's CRDs.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[schemars(rename = "CrdSafety")]
pub struct Safety {
    /// The worst verdict on any of the CRDs.
    pub verdict: Verdict,
    pub findings: Vec<CrdFinding>,
}

/// How safe a change is, in rising order of concern.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "CrdVerdict")]
pub enum Verdict {
    Safe,
    /// The catalog lacks the manifests, or they were not looked at.
    #[default]
    Unknown,
    /// It depends on the objects that the cluster holds, or OLM v1 blocks it at random.
    Risky,
    Blocked,
}

/// One change to a CRD that may stop an upgrade.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CrdFinding {
    pub crd: String,
    /// The name of the check, which is OLM v1's own where it has one.
    pub check: &'static str,
    pub verdict: Verdict,
    pub message: String,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Safe => "safe",
            Self::Unknown => "unknown",
            Self::Risky => "risky",
            Self::Blocked => "blocked",
        })
    }
}

impl Safety {
    /// Writes a line for each finding and each note, to stand below the line of their bundle.
    pub(in crate::plan) fn write_details(
        &self,
        notes: &[impl fmt::Display],
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        for finding in &self.findings {
            let crd = Plain(&finding.crd);
            let message = Plain(&finding.message);
            write!(f, "\n      {}: CRD {crd}: {message}", finding.verdict)?;
        }
        for note in notes {
            write!(f, "\n      note: {note}")?;
        }
        Ok(())
    }
}

/// Writes one line on the CRDs of several bundles, if there are any.
pub(in crate::plan) fn write_summary<'s>(
    all: impl Iterator<Item = &'s Safety>,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    let all: Vec<&Safety> = all.collect();
    let Some(worst) = all.iter().map(|safety| safety.verdict).max() else {
        return Ok(());
    };
    let mut findings = all.iter().flat_map(|safety| &safety.findings);
    let is_random = findings.any(|finding| finding.check == REQUIRED_CHECK);
    let meaning = match worst {
        Verdict::Safe => "",
        Verdict::Unknown => return write_unchecked(&all, f),
        Verdict::Risky if is_random => ", because OLM v1 rejects the change on some attempts",
        Verdict::Risky => ", depending on what is stored in the cluster",
        Verdict::Blocked => ", so OLM stops at the first bundle marked \"blocked\"",
    };
    write!(f, "\nCRD safety: {worst}{meaning}")
}

fn write_unchecked(all: &[&Safety], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let verdicts = all.iter().map(|safety| safety.verdict);
    let unchecked = verdicts.filter(|&own| own == Verdict::Unknown).count();
    f.write_str("\nCRDs not checked")?;
    if unchecked < all.len() {
        write!(f, " for {unchecked} of {}", counted(all.len(), "bundle"))?;
    }
    f.write_str(": the catalog has no manifests to compare")
}
