//! Goes through the namespaces of a cluster, and gathers their rows and notes.

use super::catalogs::Contents;
use super::diagnosis::Diagnosis;
use super::forecast::Forecast;
use super::index::ClusterIndex;
use super::namespace::{Context, Namespace};
use super::notes::Notes;
use crate::plan::budget::Budget;
use crate::plan::resolve::{ClusterState, Error, Source};
use crate::plan::status::report::Report;
use crate::plan::status::request::StatusRequest;

/// Reports on the Subscriptions and CSVs of a cluster.
pub fn report(
    state: &ClusterState,
    sources: &[Source<'_>],
    request: &StatusRequest,
    budget: &Budget,
) -> Result<Report, Error> {
    let index = ClusterIndex::new(state, request)?;
    let contents = Contents::new(sources, state)?;
    let context = Context {
        index: &index,
        contents: &contents,
        cluster: &request.cluster,
        budget,
    };
    let mut operators = Vec::new();
    let mut notes = Notes::default();
    for (&name, objects) in &index.namespaces {
        let is_wanted = request
            .namespace
            .as_deref()
            .is_none_or(|wanted| wanted == name);
        if !is_wanted || (objects.subscriptions.is_empty() && objects.csvs.is_empty()) {
            continue;
        }
        let namespace = Namespace::new(name, objects, context)?;
        let forecast = Forecast::of(&namespace)?;
        let mut rows = Diagnosis::new(&namespace, &forecast)?.rows()?;
        notes.add_catalogs(&namespace);
        if rows.iter().any(|row| !row.next.is_empty()) {
            notes.add_unchecked(&namespace, &forecast);
        }
        operators.append(&mut rows);
    }
    Ok(Report {
        operators,
        notes: notes.finish(),
    })
}
