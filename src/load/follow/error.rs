//! Why a follower could not load its sources.

use crate::check::{Code, Severity};
use crate::load::{self, Report};
use crate::source::fetch::Fault;

/// A reload failed. The message is one line, for the log and the status.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}", summarise(.0))]
    Invalid(Report),
    #[error(transparent)]
    Load(load::Error),
    #[error("the files keep changing; list any that are not part of the catalog in `.indexignore`")]
    FilesKeepChanging,
    #[error("the catalog has become empty; restart the server if that is intended")]
    SuddenlyEmpty,
    #[error("the source {0} has become empty; restart the server if that is intended")]
    SourceSuddenlyEmpty(String),
    #[error("the catalog has no packages yet; restart the server if it is meant to be empty")]
    StillEmpty,
    #[error("an internal error stopped the load, which will be retried; see the log")]
    Panicked,
}

impl From<load::Error> for Error {
    fn from(error: load::Error) -> Self {
        if let load::Error::Invalid(report) = error {
            Self::Invalid(report)
        } else {
            Self::Load(error)
        }
    }
}

impl Error {
    /// Tells whether the cause may go away with no change to the sources, as a full disk may.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Invalid(report) => report
                .findings
                .iter()
                .any(|finding| finding.is(Code::UnreadableFile)),
            Self::Load(load::Error::Fetch(error)) => error.fault() != Fault::BadImage,
            Self::Load(_) | Self::FilesKeepChanging | Self::Panicked => true,
            Self::SuddenlyEmpty | Self::SourceSuddenlyEmpty(_) | Self::StillEmpty => false,
        }
    }
}

/// Describes a report's first error, and says how many there are.
fn summarise(report: &Report) -> String {
    let first_error = report
        .findings
        .iter()
        .find(|finding| finding.severity == Severity::Error);
    let first_error = match first_error {
        Some(error) => format!(
            "{}: {} (hint: {})",
            error.place(),
            error.message,
            error.hint
        ),
        None => String::new(),
    };
    match report.errors {
        0 | 1 => first_error,
        count => format!("{first_error}; `opshelf validate` shows all {count} errors"),
    }
}
