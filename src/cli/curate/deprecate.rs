//! The flags and the messages of `opshelf deprecate`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use clap::builder::NonEmptyStringValueParser;

use super::edit::{print_patch, tell_files, tell_findings};
use crate::cli::output::tell;
use crate::cli::sources::SourceFlags;
use crate::curate;
use crate::model::names::Quoted;
use crate::model::{PackageSelector, SelectorError, schema};
use crate::publish::{deprecate, edit};

/// Mark a package, a channel or a bundle as deprecated, with a message for its users
///
/// OLM shows the message on their Subscriptions, and installs and upgrades as before. Other
/// documents, and their comments, stay as they are.
#[derive(Args)]
pub struct Deprecate {
    /// What to mark. A bundle is given by its name or its version
    #[arg(value_name = "PACKAGE[/CHANNEL][@BUNDLE]", value_parser = checked_selector)]
    selector: String,
    /// The message for its users, such as what to migrate to. It replaces an earlier message
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    message: String,
    /// The catalog folder, or a basic template
    #[arg(long = "in", value_name = "PATH")]
    catalog: PathBuf,
    /// Print the change as a patch, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    flags: SourceFlags,
}

impl Deprecate {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let selector = PackageSelector::parse(&self.selector)?;
        let request = deprecate::Request {
            selector,
            message: &self.message,
            catalog: &self.catalog,
            options: self.flags.to_request(&[])?,
            dry_run: self.dry_run,
        };
        let outcome = deprecate::run(&request).map_err(report_error)?;

        let name = Quoted(outcome.notice.name.as_deref().unwrap_or(selector.package));
        let subject = match outcome.notice.schema.as_str() {
            schema::BUNDLE if selector.channel.is_some() => {
                format!("bundle {name}, in every channel,")
            }
            schema::BUNDLE => format!("bundle {name}"),
            schema::CHANNEL => format!("channel {name}"),
            _ => format!("package {name}"),
        };
        if outcome.committed.files.is_empty() {
            tell(&format!(
                "{subject} is deprecated already: nothing to change"
            ));
            return Ok(ExitCode::SUCCESS);
        }
        print_patch(&outcome.committed)?;
        tell(&format!("{subject} is now deprecated"));
        tell_files(&outcome.committed);
        Ok(ExitCode::SUCCESS)
    }
}

fn checked_selector(text: &str) -> Result<String, SelectorError> {
    PackageSelector::parse(text)?;
    Ok(text.to_owned())
}

/// Prints the findings that an error carries, and returns the error to end with.
fn report_error(error: deprecate::Error) -> anyhow::Error {
    if let deprecate::Error::Rule(curate::deprecate::Error::Invalid(invalid)) = &error {
        tell_findings(&invalid.errors);
    }
    match error {
        // A failed load is recognised by its type, and printed with its findings.
        deprecate::Error::Edit(edit::Error::Load(cause)) => cause.into(),
        other => other.into(),
    }
}
