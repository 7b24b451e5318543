//! Findings as people and programs read them: with file, line and excerpt, in file order.

mod rereader;

use std::collections::HashSet;
use std::fs::File;
use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;

use self::rereader::DocumentRereader;
use crate::check::{Code, Finding, Findings, Severity, Spot};
use crate::format::{Locator, utf8};
use crate::model::names::Plain;
use crate::model::{FileId, Origin};
use crate::source::FileTable;

/// A log gets this many findings. `opshelf validate` shows the rest.
pub(super) const MAX_LOGGED: usize = 100;
/// A quick report finds the exact places in this many bytes of documents.
const QUICK_REPORT_BYTES: u64 = 2 << 20;

/// The errors and warnings of a catalog.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Report {
    pub errors: usize,
    pub warnings: usize,
    /// The list is shorter than the counts say if there were very many findings.
    pub findings: Vec<LocatedFinding>,
}

/// The errors and warnings of a catalog, and whether it passed validation.
#[derive(Serialize, JsonSchema)]
pub struct ValidationResult<'a> {
    pub passed: bool,
    #[serde(flatten)]
    pub report: &'a Report,
}

/// An error or a warning, with its place in a file.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct LocatedFinding {
    pub severity: Severity,
    /// The code names the kind of finding, and stays the same between releases.
    pub code: &'static str,
    pub file: String,
    /// A finding about a whole file has no line, column or excerpt.
    pub line: Option<usize>,
    pub column: Option<usize>,
    pub excerpt: Option<String>,
    /// These bytes of the excerpt are the ones to underline.
    #[serde(skip)]
    pub marked: Range<usize>,
    pub message: String,
    pub hint: String,
}

impl Report {
    /// Locates the findings. It reads again each file that has some, once and from start to end.
    pub fn new(findings: &Findings, files: &FileTable) -> Self {
        Self::within_budget(findings, files, u64::MAX)
    }

    /// Does what [`Self::new`] does at a bounded cost, for a report that nobody may ever read. Past
    /// the bound, a finding has the first line of its document, and no excerpt.
    pub(super) fn quick(findings: &Findings, files: &FileTable) -> Self {
        Self::within_budget(findings, files, QUICK_REPORT_BYTES)
    }

    /// Parses again at most `budget` bytes of documents.
    fn within_budget(findings: &Findings, files: &FileTable, mut budget: u64) -> Self {
        let mut report = Self {
            errors: findings.errors(),
            warnings: findings.warnings(),
            findings: Vec::new(),
        };
        let mut sorted: Vec<&Finding> = findings.kept().iter().collect();
        sorted.sort_by_key(|finding| finding.origin);
        for of_file in sorted.chunk_by(|a, b| a.origin.file == b.origin.file) {
            report.add_file(locate_in_file(of_file, files, &mut budget));
        }
        report
    }

    /// Makes the report of a source that has no files to point into.
    pub(super) fn of_unreadable_source(source: &str, cause: &impl ToString) -> Self {
        let finding = Finding::new(
            Code::UnreadableFile,
            Origin::default(),
            Spot::Offset(0),
            cause.to_string(),
            "check the source's name, and that you have access to it",
        );
        Self {
            errors: 1,
            warnings: 0,
            findings: vec![LocatedFinding::at_document(&finding, |_| source.to_owned())],
        }
    }

    /// Adds the findings of another report after these.
    pub fn append(&mut self, other: Self) {
        self.errors += other.errors;
        self.warnings += other.warnings;
        self.findings.extend(other.findings);
    }

    /// Logs the first findings that are wanted, one line for each.
    pub(super) fn log(&self, is_wanted: impl Fn(&LocatedFinding) -> bool) {
        let wanted = self.findings.iter().filter(|finding| is_wanted(finding));
        for finding in wanted.take(MAX_LOGGED) {
            let place = finding.place();
            tracing::warn!(
                code = finding.code,
                "{}: {}",
                Plain(&place),
                Plain(&finding.message)
            );
        }
    }

    /// Logs the input that a command's result lacks, though that is no error.
    pub fn log_ignored(findings: &Findings, files: &FileTable) {
        if findings.contains(Code::IgnoredContent) {
            let report = Self::new(findings, files);
            report.log(|finding| finding.is(Code::IgnoredContent));
        }
    }

    /// Adds the findings of one file. A value of the wrong type breaks other rules too, and one
    /// change corrects them all, so the other findings at such a value are dropped.
    fn add_file(&mut self, findings: Vec<LocatedFinding>) {
        let wrong_values: HashSet<(usize, usize)> = findings
            .iter()
            .filter(|finding| finding.is(Code::WrongType))
            .filter_map(LocatedFinding::line_and_column)
            .collect();
        for finding in findings {
            let is_at_wrong_value = finding
                .line_and_column()
                .is_some_and(|position| wrong_values.contains(&position));
            if finding.is(Code::WrongType) || !is_at_wrong_value {
                self.findings.push(finding);
                continue;
            }
            match finding.severity {
                Severity::Error => self.errors -= 1,
                Severity::Warning => self.warnings -= 1,
            }
        }
    }
}

/// Locates findings of one file, which are sorted by origin. If the file can no longer be read,
/// or `budget` is spent, they have only the line on which their document starts.
fn locate_in_file(
    findings: &[&Finding],
    files: &FileTable,
    budget: &mut u64,
) -> Vec<LocatedFinding> {
    let file_name = |file| files.display_path(file).display().to_string();
    let file = File::open(files.path(findings[0].origin.file)).ok();
    let mut rereader = file.map(|file| DocumentRereader::new(utf8(file)));

    let mut located = Vec::new();
    for of_document in findings.chunk_by(|a, b| a.origin == b.origin) {
        let origin = of_document[0].origin;
        let mut document = None;
        if origin.line > 0
            && let Some(rereader) = &mut rereader
            && let Some(rest) = budget.checked_sub(origin.length.into())
        {
            *budget = rest;
            document = rereader.read(origin).ok();
        }
        let Some(document) = document else {
            let unplaced = of_document
                .iter()
                .map(|finding| LocatedFinding::at_document(finding, file_name));
            located.extend(unplaced);
            continue;
        };
        let locator = Locator::indented(&document.text, document.indent);
        for finding in of_document {
            let position = locator.locate(&finding.spot);
            let indent = if position.line == 0 {
                document.indent
            } else {
                0
            };
            located.push(LocatedFinding {
                line: Some(origin.line as usize + position.line),
                column: Some(indent + position.column),
                excerpt: Some(position.excerpt),
                marked: position.marked,
                ..LocatedFinding::at_document(finding, file_name)
            });
        }
    }
    located.sort_by_key(LocatedFinding::line_and_column);
    located
}

impl LocatedFinding {
    /// Returns `FILE:LINE`, or only `FILE`.
    pub fn place(&self) -> String {
        match self.line {
            Some(line) => format!("{}:{line}", self.file),
            None => self.file.clone(),
        }
    }

    pub fn is(&self, code: Code) -> bool {
        self.code == code.as_str()
    }

    fn line_and_column(&self) -> Option<(usize, usize)> {
        self.line.zip(self.column)
    }

    /// Locates a finding no closer than the first line of its document, which takes no reading.
    pub(super) fn at_document(finding: &Finding, file_name: impl Fn(FileId) -> String) -> Self {
        let file_of = |origin: Origin| file_name(origin.file);
        let mut message = finding.message.clone();
        if let Some(other) = finding.other {
            message += &match other.line {
                0 => format!(" (the other is in {})", file_of(other)),
                line => format!(" (the other is at {}:{line})", file_of(other)),
            };
        }
        Self {
            severity: finding.code.severity(),
            code: finding.code.as_str(),
            file: file_of(finding.origin),
            line: Some(finding.origin.line as usize).filter(|&line| line > 0),
            column: None,
            excerpt: None,
            marked: 0..0,
            message,
            hint: finding.hint.clone(),
        }
    }
}
