//! The last stage of the pipeline, which inserts the rows and merges the findings in catalog order.

use super::parse::{Parsed, ReusedFile, TaskOutput};
use crate::check::{Assessment, Findings, Severity};
use crate::model::FileId;
use crate::store::{self, RowCopier, Writer};

/// Takes the output of each task in turn.
pub struct WriteStage<'a> {
    writer: &'a mut Writer,
    /// This is set if there is a previous snapshot.
    copier: Option<RowCopier<'a>>,
    assessment: &'a mut Assessment,
    warnings: WarningCounts,
}

impl<'a> WriteStage<'a> {
    pub fn new(
        writer: &'a mut Writer,
        copier: Option<RowCopier<'a>>,
        assessment: &'a mut Assessment,
        file_count: usize,
    ) -> Self {
        let warnings = WarningCounts {
            by_file: vec![0; file_count],
            is_exact: true,
        };
        Self {
            writer,
            copier,
            assessment,
            warnings,
        }
    }

    pub fn write(&mut self, output: TaskOutput) -> Result<(), store::Error> {
        match output {
            TaskOutput::Parsed(parsed) => self.insert(parsed),
            TaskOutput::Reused(reused) => self.copy(reused),
        }
    }

    /// Takes in what the read stage has found, after all tasks, and completes the copied rows.
    pub fn finish(mut self, of_reading: Assessment) -> Result<WarningCounts, store::Error> {
        self.merge(of_reading);
        if let Some(copier) = self.copier {
            copier.finish(self.writer)?;
        }
        Ok(self.warnings)
    }

    fn insert(&mut self, parsed: Parsed) -> Result<(), store::Error> {
        self.merge(parsed.assessment);
        for document in &parsed.documents {
            self.writer.add(document)?;
        }
        Ok(())
    }

    fn copy(&mut self, ReusedFile { file, rows }: ReusedFile) -> Result<(), store::Error> {
        self.warnings.by_file[file.index()] = rows.warnings as u32;
        self.assessment.add_reused_warnings(rows.warnings);
        let copier = self
            .copier
            .as_mut()
            .expect("only a previous snapshot has rows to reuse");
        copier.copy(rows, file, self.writer)
    }

    fn merge(&mut self, assessment: Assessment) {
        self.warnings.add(&assessment.findings);
        self.assessment.append(assessment);
    }
}

/// How many warnings each file gave. A reload needs that for the files that it does not parse.
pub struct WarningCounts {
    by_file: Vec<u32>,
    /// Past a limit, findings are counted but not kept, and then their files are not known.
    is_exact: bool,
}

impl WarningCounts {
    /// Returns the count of one file, or `None` if there were too many warnings to tell.
    pub fn of(&self, file: FileId) -> Option<u32> {
        self.is_exact.then_some(self.by_file[file.index()])
    }

    fn add(&mut self, findings: &Findings) {
        let mut kept = 0;
        for finding in findings.kept() {
            if finding.code.severity() == Severity::Warning {
                self.by_file[finding.origin.file.index()] += 1;
                kept += 1;
            }
        }
        if kept < findings.warnings() {
            self.is_exact = false;
        }
    }
}
