//! One load, from listed files to a finished draft, and the verdict on it.

use std::path::Path;

use tracing::warn;

use super::input::Input;
use super::pipeline::{self, Previous};
use super::report::MOST_LOGGED;
use super::{Error, Report, csvs, memory, verify, write_error};
use crate::check::{Code, Findings, Severity};
use crate::model::names::{Quoted, counted};
use crate::source::Kind;
use crate::store::{self, Draft, Place, Snapshot, Writer};

/// A catalog in a draft, valid or not.
pub struct Built<'a> {
    input: &'a Input<'a>,
    pub draft: Draft,
    pub place: Place,
    pub findings: Findings,
}

impl<'a> Built<'a> {
    /// Builds in the first place that has room: the cache folder, the temporary folder, or memory.
    pub fn anywhere(
        input: &'a Input<'a>,
        cache_dir: Option<&Path>,
        previous: Option<Previous<'_>>,
    ) -> Result<Self, Error> {
        for folder in cache_dir
            .map(Path::to_owned)
            .into_iter()
            .chain([std::env::temp_dir()])
        {
            match Self::at(input, Place::Folder(folder), previous) {
                Err(error @ Error::Write { .. }) => warn!("{error}"),
                outcome => return outcome,
            }
        }
        Self::at(input, Place::Memory, previous)
    }

    pub fn at(
        input: &'a Input<'a>,
        place: Place,
        previous: Option<Previous<'_>>,
    ) -> Result<Self, Error> {
        memory::before_load();
        let mut findings = input.findings.clone();
        let draft = write(input, &place, previous, &mut findings).map_err(write_error(&place))?;
        Ok(Self {
            input,
            draft,
            place,
            findings,
        })
    }

    pub fn report(&self) -> Report {
        Report::new(&self.findings, &self.input.listing)
    }

    /// Refuses a catalog with errors or, if the request is permissive, logs them.
    pub fn accept(&self) -> Result<(), Error> {
        if self.findings.errors() == 0 {
            return Ok(());
        }
        let report = self.report();
        let is_unknown = self
            .findings
            .kept()
            .iter()
            .any(|finding| finding.code == Code::UnknownSource);
        if !self.input.request.permissive || self.input.listing.lacks_a_source || is_unknown {
            return Err(Error::Invalid(report));
        }
        report.log(|finding| finding.severity == Severity::Error);
        let left_out = self
            .findings
            .blamed()
            .iter()
            .filter(|name| !name.is_empty());
        left_out
            .clone()
            .take(MOST_LOGGED)
            .for_each(|name| warn!("package {} is left out", Quoted(name)));
        let (errors, packages) = (
            counted(report.errors, "error"),
            counted(left_out.count(), "package"),
        );
        warn!(
            "--permissive passes over {errors} and leaves out {packages}; `opshelf validate` shows the cures"
        );
        Ok(())
    }

    pub fn open(&self) -> Result<Snapshot, Error> {
        self.draft.open().map_err(write_error(&self.place))
    }
}

fn write(
    input: &Input<'_>,
    place: &Place,
    previous: Option<Previous<'_>>,
    findings: &mut Findings,
) -> Result<Draft, store::Error> {
    let mut writer = Writer::create(place)?;
    let read = pipeline::run(input, previous, &mut writer, findings)?;
    let alone =
        input.request.bundles_alone && input.listing.bundles.iter().any(|bundle| bundle.is_lone);
    verify::packages(writer.reader(), alone, findings)?;
    if input.request.permissive && findings.errors() > 0 {
        // The findings keep quiet about what an unreadable document may hold. What is served must do without it.
        let mut strict = Findings::default();
        verify::packages(writer.reader(), alone, &mut strict)?;
        strict
            .blamed()
            .iter()
            .for_each(|package| findings.blame(package));
        writer.leave_out(findings.blamed().iter().map(String::as_str))?;
    }
    writer.derive()?;
    csvs::store(&mut writer)?;
    verify::catalog(writer.reader(), findings)?;
    for (id, file) in input.listing.readable() {
        let warnings = read
            .warnings
            .as_ref()
            .filter(|_| file.kind == Kind::Documents && findings.errors() == 0);
        let digest = read.digests[id as usize].to_string();
        writer.add_file(
            id,
            &file.name,
            &digest,
            warnings.map(|counts| counts[id as usize]),
        )?;
    }
    writer.finish(&input.digest(&read.digests), findings.warnings())
}
