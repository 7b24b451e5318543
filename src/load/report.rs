//! Findings as people and programs read them: with file, line and excerpt, in file order.

mod window;

use std::collections::HashSet;
use std::fs::File;
use std::ops::Range;

use serde::Serialize;

use self::window::Window;
use crate::check::{Code, Finding, Findings, Severity};
use crate::format::{Locator, utf8};
use crate::model::Origin;
use crate::model::names::Plain;
use crate::source::Listing;

/// How many findings a log gets. `opshelf validate` shows the rest.
pub(super) const MOST_LOGGED: usize = 100;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    pub errors: usize,
    pub warnings: usize,
    /// Fewer than the counts say, if there were very many.
    pub findings: Vec<Located>,
}

/// A report as JSON.
#[derive(Serialize)]
pub struct Verdict<'a> {
    pub passed: bool,
    #[serde(flatten)]
    pub report: &'a Report,
}

#[derive(Clone, Debug, Serialize)]
pub struct Located {
    pub severity: Severity,
    pub code: &'static str,
    pub file: String,
    /// `None` for a finding about a whole file.
    pub line: Option<usize>,
    pub column: Option<usize>,
    pub excerpt: Option<String>,
    /// The spot, in bytes of the excerpt.
    #[serde(skip)]
    pub marked: Range<usize>,
    pub message: String,
    pub hint: String,
}

impl Report {
    /// Reads again those files that have findings, each once and from start to end.
    pub(super) fn new(findings: &Findings, listing: &Listing) -> Self {
        let mut sorted: Vec<&Finding> = findings.kept().iter().collect();
        sorted.sort_by_key(|finding| finding.origin);
        let mut report = Self {
            errors: findings.errors(),
            warnings: findings.warnings(),
            findings: Vec::new(),
        };
        for of_file in sorted.chunk_by(|a, b| a.origin.file == b.origin.file) {
            let mut window = File::open(&listing.files[of_file[0].origin.file.index()].path)
                .map(|file| Window::new(utf8(file)));
            let mut located = Vec::new();
            for of_document in of_file.chunk_by(|a, b| a.origin == b.origin) {
                let origin = of_document[0].origin;
                let text = window
                    .as_mut()
                    .ok()
                    .filter(|_| origin.line > 0)
                    .and_then(|window| window.text(origin).ok());
                let locator = text
                    .as_ref()
                    .map(|(text, indent)| (Locator::new(text), *indent));
                located.extend(
                    of_document
                        .iter()
                        .map(|finding| Located::new(finding, locator.as_ref(), listing)),
                );
            }
            located.sort_by_key(|finding| (finding.line, finding.column));
            report.add_without_echoes(located);
        }
        report
    }

    pub(super) fn log(&self, is_wanted: impl Fn(&Located) -> bool) {
        for finding in self
            .findings
            .iter()
            .filter(|finding| is_wanted(finding))
            .take(MOST_LOGGED)
        {
            tracing::warn!(
                code = finding.code,
                "{}: {}",
                Plain(&finding.place()),
                Plain(&finding.message)
            );
        }
    }

    /// Tells of input that a command's result lacks, though that is no error.
    pub(super) fn log_ignored(findings: &Findings, listing: &Listing) {
        if findings
            .kept()
            .iter()
            .any(|finding| finding.code == Code::IgnoredContent)
        {
            Self::new(findings, listing)
                .log(|finding| finding.code == Code::IgnoredContent.as_str());
        }
    }

    /// A value of the wrong type breaks other rules too, and one cure ends them all.
    fn add_without_echoes(&mut self, located: Vec<Located>) {
        let is_cause =
            |finding: &Located| finding.code == Code::WrongType.as_str() && finding.line.is_some();
        let causes: HashSet<_> = located
            .iter()
            .filter(|f| is_cause(f))
            .map(|f| (f.line, f.column))
            .collect();
        for finding in located {
            match finding.severity {
                _ if is_cause(&finding) || !causes.contains(&(finding.line, finding.column)) => {
                    self.findings.push(finding)
                }
                Severity::Error => self.errors -= 1,
                Severity::Warning => self.warnings -= 1,
            }
        }
    }
}

impl Located {
    /// `FILE:LINE`, or only `FILE`.
    pub(super) fn place(&self) -> String {
        self.line
            .map_or_else(|| self.file.clone(), |line| format!("{}:{line}", self.file))
    }

    fn new(finding: &Finding, locator: Option<&(Locator<'_>, usize)>, listing: &Listing) -> Self {
        let file = |origin: Origin| listing.shown(origin.file.0).display().to_string();
        let message = match finding.other {
            Some(other @ Origin { line: 0, .. }) => {
                format!("{} (the other is in {})", finding.message, file(other))
            }
            Some(other) => format!(
                "{} (the other is at {}:{})",
                finding.message,
                file(other),
                other.line
            ),
            None => finding.message.clone(),
        };
        let position = locator.map(|(locator, indent)| {
            let mut position = locator.locate(&finding.spot);
            position.column += if position.line == 0 { *indent } else { 0 };
            position
        });
        Self {
            severity: finding.code.severity(),
            code: finding.code.as_str(),
            file: file(finding.origin),
            line: position
                .as_ref()
                .map(|position| finding.origin.line as usize + position.line),
            column: position.as_ref().map(|position| position.column),
            marked: position
                .as_ref()
                .map(|position| position.marked.clone())
                .unwrap_or_default(),
            excerpt: position.map(|position| position.excerpt),
            message,
            hint: finding.hint.clone(),
        }
    }
}
