//! `opshelf search`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::common::{head_cell, inspect, name_cell};
use crate::cli::output::{Output, print, print_json, tell};
use crate::cli::sources::SourceFlags;
use crate::cli::table::Column::{Fixed, Flexible};
use crate::cli::table::table;
use crate::curate::{SearchHitView, SearchIndex, SearchQuery, SearchView};
use crate::model::names::{Quoted, did_you_mean};

/// Find packages by words, or by an API that they provide
#[derive(Args)]
pub struct Search {
    /// The catalog. It does not have to be valid
    source: PathBuf,
    /// Words to look for in a package's name, display name, keywords, provider, APIs and
    /// description. Packages that have more of them come first
    #[arg(required_unless_present = "api")]
    words: Vec<String>,
    /// An API that some bundle must provide: KIND, GROUP, GROUP/KIND, GROUP/VERSION/KIND or the
    /// name of a CRD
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
        let index = SearchIndex::build(&inspect(&self.flags, &self.source)?)?;
        let query = SearchQuery::parse(&self.words.join(" "), self.api.as_deref());
        let found = index.search(&query);
        match self.output {
            Output::Json => print_json(&found)?,
            Output::Text => print_table(&found, &query)?,
        }

        let suggestion = found.suggestion.as_ref();
        let question = did_you_mean(suggestion.map(|suggestion| suggestion.query.as_str()));
        match (found.packages.is_empty(), question) {
            (true, Some(question)) => anyhow::bail!("{}: {question}", no_hits_message(&query)),
            (true, None) => anyhow::bail!(no_hits_message(&query)),
            (false, Some(question)) => tell(&format!("note: {question}")),
            (false, None) => {}
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Prints the hits or, if there are none, those of the corrected search.
fn print_table(found: &SearchView<'_>, query: &SearchQuery) -> anyhow::Result<()> {
    let hits = match &found.suggestion {
        Some(suggestion) if found.packages.is_empty() => &suggestion.packages,
        _ => &found.packages,
    };
    if hits.is_empty() {
        return Ok(());
    }
    if query.apis.is_empty() {
        print(&packages_table(hits))?;
    } else {
        print(&apis_table(hits))?;
    }
    Ok(())
}

fn no_hits_message(query: &SearchQuery) -> String {
    let mut conditions = Vec::new();
    if !query.words.is_empty() {
        conditions.push(format!("matches {}", Quoted(&query.words.join(" "))));
    }
    for api in &query.apis {
        conditions.push(format!("provides {}", Quoted(api)));
    }
    if conditions.is_empty() {
        return "the catalog has no packages".to_owned();
    }
    format!("no package {}", conditions.join(" and "))
}

fn packages_table(hits: &[SearchHitView<'_>]) -> String {
    let columns = [
        Fixed("PACKAGE"),
        Fixed("HEAD"),
        Fixed("MISSING WORDS"),
        Flexible("DISPLAY NAME"),
        Flexible("SUMMARY"),
    ];
    let rows = hits.iter().map(|hit| {
        let header = &hit.package.header;
        [
            name_cell(header),
            head_cell(header),
            hit.missing_words.join(" "),
            header.display_name.clone(),
            header.summary.clone(),
        ]
    });
    table(columns, rows)
}

fn apis_table(hits: &[SearchHitView<'_>]) -> String {
    let mut rows = Vec::new();
    for hit in hits {
        let header = &hit.package.header;
        for api in &hit.apis {
            let version = if api.at_head {
                head_cell(header)
            } else {
                format!("{}, not at the head", api.bundle_version)
            };
            rows.push([
                name_cell(header),
                api.to_api().to_string(),
                hit.missing_words.join(" "),
                version,
            ]);
        }
    }
    table(
        [
            Fixed("PACKAGE"),
            Fixed("API"),
            Fixed("MISSING WORDS"),
            Flexible("VERSION"),
        ],
        rows,
    )
}
