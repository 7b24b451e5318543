//! `opshelf search`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::list::{head_cell, name_cell};
use super::table::Column::{Prose, Whole};
use super::table::table;
use super::{Packages, SourceFlags, inspect, print_json};
use crate::cli::{Output, print};
use crate::curate::{self, Hit, ProvidedApi};
use crate::model::names::Quoted;

/// Find packages by words, or by an API that they provide
#[derive(Args)]
pub struct Search {
    /// The catalog, which need not be valid
    source: PathBuf,
    /// Words that must all be in a package's name, display name, keywords, provider, APIs or description
    #[arg(required_unless_present = "api")]
    words: Vec<String>,
    /// An API that some bundle must provide: KIND, GROUP, GROUP/KIND or GROUP/VERSION/KIND
    #[arg(long)]
    api: Option<String>,
    /// The format of the list
    #[arg(short, long, value_enum, default_value_t)]
    output: Output,
    #[command(flatten)]
    flags: SourceFlags,
}

impl Search {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let packages = inspect(&self.flags, &self.source)?.read(|reader| reader.summaries())?;
        let (words, api) = (self.words.join(" "), self.api.as_deref());
        let hits = curate::search(&packages, &words, api);
        match self.output {
            Output::Json => print_json(&Packages { packages: &hits })?,
            Output::Text if hits.is_empty() => {}
            Output::Text if api.is_some() => print(&apis_table(&hits))?,
            Output::Text => print(&words_table(&hits))?,
        }
        if hits.is_empty() {
            let matches = (!words.is_empty()).then(|| format!("matches {}", Quoted(&words)));
            let provides = api.map(|api| format!("provides {}", Quoted(api)));
            let wanted = matches
                .into_iter()
                .chain(provides)
                .collect::<Vec<_>>()
                .join(" and ");
            let cure = curate::suggestion(&packages, &words, api).map(|cure| format!(": {cure}"));
            anyhow::bail!("no package {wanted}{}", cure.unwrap_or_default());
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn words_table(hits: &[Hit<'_>]) -> String {
    let rows = hits.iter().map(|hit| &hit.package.about);
    let rows = rows.map(|about| {
        [
            name_cell(about),
            head_cell(about),
            about.display_name.clone(),
            about.summary.clone(),
        ]
    });
    table(
        [
            Whole("PACKAGE"),
            Whole("HEAD"),
            Prose("DISPLAY NAME"),
            Prose("SUMMARY"),
        ],
        rows,
    )
}

fn apis_table(hits: &[Hit<'_>]) -> String {
    let row = |hit: &Hit<'_>, api: &ProvidedApi| {
        let provider = if api.at_head {
            head_cell(&hit.package.about)
        } else {
            "not at the head".to_owned()
        };
        [
            name_cell(&hit.package.about),
            api.api().to_string(),
            provider,
        ]
    };
    let rows = hits
        .iter()
        .flat_map(|hit| hit.apis.iter().map(|api| row(hit, api)));
    table([Whole("PACKAGE"), Whole("API"), Prose("VERSION")], rows)
}
