//! `opshelf search`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::common::{PackagesView, head_cell, inspect, name_cell};
use crate::cli::output::{Output, print, print_json};
use crate::cli::sources::SourceFlags;
use crate::cli::table::Column::{Fixed, Flexible};
use crate::cli::table::table;
use crate::curate::{SearchHitView, SearchIndex, SearchQuery};
use crate::model::names::Quoted;

/// Find packages by words, or by an API that they provide
#[derive(Args)]
pub struct Search {
    /// The catalog. It does not have to be valid
    source: PathBuf,
    /// Words that must all be in a package's name, display name, keywords, provider, APIs or
    /// description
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
        let index = SearchIndex::build(&inspect(&self.flags, &self.source)?)?;
        let query = SearchQuery {
            words: &self.words.join(" "),
            api: self.api.as_deref(),
        };
        let hits = index.search(query);
        match self.output {
            Output::Json => print_json(&PackagesView { packages: &hits })?,
            Output::Text if hits.is_empty() => {}
            Output::Text if query.api.is_some() => print(&apis_table(&hits))?,
            Output::Text => print(&packages_table(&hits))?,
        }
        if hits.is_empty() {
            anyhow::bail!(no_hits_message(&index, query));
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn no_hits_message(index: &SearchIndex, query: SearchQuery<'_>) -> String {
    let mut conditions = Vec::new();
    if !query.words.is_empty() {
        conditions.push(format!("matches {}", Quoted(query.words)));
    }
    if let Some(api) = query.api {
        conditions.push(format!("provides {}", Quoted(api)));
    }
    let message = format!("no package {}", conditions.join(" and "));
    match index.suggestion(query) {
        Some(suggestion) => format!("{message}: {suggestion}"),
        None => message,
    }
}

fn packages_table(hits: &[SearchHitView<'_>]) -> String {
    let columns = [
        Fixed("PACKAGE"),
        Fixed("HEAD"),
        Flexible("DISPLAY NAME"),
        Flexible("SUMMARY"),
    ];
    let rows = hits.iter().map(|hit| {
        let header = &hit.package.header;
        [
            name_cell(header),
            head_cell(header),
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
                "not at the head".to_owned()
            };
            rows.push([name_cell(header), api.to_api().to_string(), version]);
        }
    }
    table([Fixed("PACKAGE"), Fixed("API"), Flexible("VERSION")], rows)
}
