//! The list that checks add their findings to.

use std::collections::BTreeMap;

use super::code::{Code, Severity};
use super::finding::{Finding, Spot};
use crate::model::Origin;
use crate::model::names::{self, Quoted};

/// A list keeps this many findings of each severity. Of the rest it keeps the first of each code,
/// so that no kind of finding is hidden by a flood of another.
const MAX_KEPT: usize = 10_000;
/// Past this many errors, hints no longer search for a similar name. The reader has enough to do,
/// and a catalog with a fault in every line then costs no more than its size.
const MAX_ERRORS_WITH_SUGGESTIONS: usize = 100;

/// A list of findings in bounded memory. Its counts include the findings that it did not keep.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    kept: Vec<Finding>,
    counts: BTreeMap<Code, usize>,
}

impl Findings {
    pub fn push(&mut self, finding: Finding) {
        let is_first_of_code = !self.contains(finding.code);
        *self.counts.entry(finding.code).or_default() += 1;
        if is_first_of_code || self.count(finding.code.severity()) <= MAX_KEPT {
            self.kept.push(finding);
        }
    }

    /// Pushes a new finding.
    pub fn add(
        &mut self,
        code: Code,
        origin: Origin,
        spot: Spot,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) {
        self.push(Finding::new(code, origin, spot, message, hint));
    }

    /// Adds the findings of another list after these.
    pub fn append(&mut self, other: Self) {
        let mut not_kept = other.counts;
        for finding in other.kept {
            not_kept.entry(finding.code).and_modify(|count| *count -= 1);
            self.push(finding);
        }
        for (code, count) in not_kept {
            *self.counts.entry(code).or_default() += count;
        }
    }

    /// Turns each error against a rule that only file-based catalogs have into a `legacy-only`
    /// warning. Call it on the findings about a document or package from a legacy source.
    pub fn downgrade_legacy_errors(&mut self) {
        for finding in &mut self.kept {
            if finding.code.is_waived_for_legacy() {
                finding.code = Code::LegacyOnly;
                finding.message += "; a file-based catalog would be refused for that";
            }
        }
        for (code, count) in std::mem::take(&mut self.counts) {
            let is_waived = code.is_waived_for_legacy();
            let code = if is_waived { Code::LegacyOnly } else { code };
            *self.counts.entry(code).or_default() += count;
        }
    }

    /// Counts the errors, kept or not.
    pub fn errors(&self) -> usize {
        self.count(Severity::Error)
    }

    /// Counts the warnings, kept or not.
    pub fn warnings(&self) -> usize {
        self.count(Severity::Warning)
    }

    /// Tells whether any finding, kept or not, has this code.
    pub fn contains(&self, code: Code) -> bool {
        self.counts.contains_key(&code)
    }

    /// Tells whether any finding, kept or not, means that some input could not be loaded.
    pub fn has_lost_data(&self) -> bool {
        self.counts.keys().any(|code| code.loses_data())
    }

    /// Returns the findings that were kept, in the order in which they were added.
    pub fn kept(&self) -> &[Finding] {
        &self.kept
    }

    /// Returns the errors that were kept, in the order in which they were added.
    pub fn kept_errors(&self) -> impl Iterator<Item = &Finding> {
        self.kept
            .iter()
            .filter(|finding| finding.code.severity() == Severity::Error)
    }

    /// Returns the errors that were kept, for their hints and spots to be improved.
    pub fn kept_errors_mut(&mut self) -> impl Iterator<Item = &mut Finding> {
        self.kept
            .iter_mut()
            .filter(|finding| finding.code.severity() == Severity::Error)
    }

    /// Makes a hint that offers the candidate nearest to `name`, if one is near, and `otherwise`.
    pub fn suggest<'a>(
        &self,
        name: &str,
        candidates: impl IntoIterator<Item = &'a str>,
        otherwise: &str,
    ) -> String {
        if self.errors() < MAX_ERRORS_WITH_SUGGESTIONS
            && let Some(nearest) = names::nearest(name, candidates)
        {
            return format!("did you mean {}? If not, {otherwise}", Quoted(nearest));
        }
        otherwise.to_owned()
    }

    fn count(&self, severity: Severity) -> usize {
        self.counts
            .iter()
            .filter(|(code, _)| code.severity() == severity)
            .map(|(_, count)| count)
            .sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repeated(code: Code, count: usize) -> Findings {
        let mut findings = Findings::default();
        for _ in 0..count {
            findings.add(code, Origin::default(), Spot::Offset(0), "wrong", "");
        }
        findings
    }

    #[test]
    fn findings_past_the_limit_are_counted_and_not_kept() {
        let mut findings = repeated(Code::EmptySkip, MAX_KEPT + 1);
        assert!(!findings.has_lost_data());
        findings.append(repeated(Code::Syntax, MAX_KEPT + 2));
        findings.append(repeated(Code::MisspeltKey, 1));

        assert_eq!(findings.errors(), 2 * MAX_KEPT + 3);
        assert_eq!(findings.warnings(), 1);
        assert_eq!(findings.kept().len(), MAX_KEPT + 2);
        assert_eq!(findings.kept()[MAX_KEPT].code, Code::Syntax);
        assert!(findings.has_lost_data());
    }

    #[test]
    fn downgrading_covers_the_findings_that_were_not_kept() {
        let mut findings = repeated(Code::MissingBundle, 1);
        findings.append(repeated(Code::EmptySkip, MAX_KEPT + 5));
        findings.downgrade_legacy_errors();

        assert_eq!(findings.errors(), 1);
        assert_eq!(findings.warnings(), MAX_KEPT + 5);
        assert_eq!(findings.kept_errors().count(), 1);
    }
}
