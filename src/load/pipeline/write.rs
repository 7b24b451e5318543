//! The last stage of the pipeline, which inserts the rows and merges the findings in catalog order.

use super::parse::{Parsed, ReusedFile, TaskOutput};
use crate::check::Assessment;
use crate::store::{self, Writer};

/// Takes the output of each task in turn.
pub struct WriteStage<'a> {
    writer: &'a mut Writer,
    assessment: &'a mut Assessment,
}

impl<'a> WriteStage<'a> {
    pub fn new(writer: &'a mut Writer, assessment: &'a mut Assessment) -> Self {
        Self { writer, assessment }
    }

    pub fn write(&mut self, output: TaskOutput) -> Result<(), store::Error> {
        match output {
            TaskOutput::Parsed(parsed) => self.insert(parsed),
            TaskOutput::Reused(reused) => self.keep(reused),
        }
    }

    fn insert(&mut self, parsed: Parsed) -> Result<(), store::Error> {
        self.assessment.append(parsed.assessment);
        for document in parsed.documents {
            self.writer.add(document)?;
        }
        Ok(())
    }

    fn keep(&mut self, reused: ReusedFile) -> Result<(), store::Error> {
        for mut warning in reused.warnings {
            warning.origin.file = reused.file;
            if let Some(other) = &mut warning.other {
                other.file = reused.file;
            }
            self.assessment.findings.push(warning);
        }
        self.writer.pass_file(reused.rows)
    }
}
