//! The last stage of the pipeline, which inserts the rows and merges the findings in catalog order.

use super::parse::{Parsed, ReusedFile, TaskOutput};
use crate::check::Assessment;
use crate::store::{self, RowCopier, Writer};

/// Takes the output of each task in turn.
pub struct WriteStage<'a> {
    writer: &'a mut Writer,
    /// This is set if there is a previous snapshot.
    copier: Option<RowCopier<'a>>,
    assessment: &'a mut Assessment,
}

impl<'a> WriteStage<'a> {
    pub fn new(
        writer: &'a mut Writer,
        copier: Option<RowCopier<'a>>,
        assessment: &'a mut Assessment,
    ) -> Self {
        Self {
            writer,
            copier,
            assessment,
        }
    }

    pub fn write(&mut self, output: TaskOutput) -> Result<(), store::Error> {
        match output {
            TaskOutput::Parsed(parsed) => self.insert(parsed),
            TaskOutput::Reused(reused) => self.copy(reused),
        }
    }

    /// Takes in what the read stage has found, after all tasks, and completes the copied rows.
    pub fn finish(self, of_reading: Assessment) -> Result<(), store::Error> {
        self.assessment.append(of_reading);
        if let Some(copier) = self.copier {
            copier.finish(self.writer)?;
        }
        Ok(())
    }

    fn insert(&mut self, parsed: Parsed) -> Result<(), store::Error> {
        self.assessment.append(parsed.assessment);
        for document in parsed.documents {
            self.writer.add(document)?;
        }
        Ok(())
    }

    fn copy(&mut self, reused: ReusedFile) -> Result<(), store::Error> {
        for mut warning in reused.warnings {
            warning.origin.file = reused.file;
            if let Some(other) = &mut warning.other {
                other.file = reused.file;
            }
            self.assessment.findings.push(warning);
        }
        let copier = self
            .copier
            .as_mut()
            .expect("only a previous snapshot has rows to reuse");
        copier.copy(reused.rows, reused.file, self.writer)
    }
}
