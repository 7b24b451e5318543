//! Writes, for each release of a plan, the part of its catalogs that the cluster then needs.

use std::path::PathBuf;

use super::{Request, check_destination, write};
use crate::curate::filter::Selection;
use crate::format::write::Syntax;
use crate::load;
use crate::model::names::{Quoted, is_dns_subdomain};
use crate::plan::needs::ClusterScope;
use crate::plan::releases::{CatalogNeeds, ReleasePlan};
use crate::plan::{ClusterState, OpenShiftRelease, Source};
use crate::publish::destination::ExistingCatalog;
use crate::source::SourceSpec;
use crate::store::Snapshot;

/// Where to write the cuts of a plan.
pub struct CutRequest<'a> {
    pub plan: &'a ReleasePlan,
    pub cluster: &'a ClusterState,
    /// For each stage, this has the catalogs in the order in which the plan was given them.
    pub catalogs: Vec<Vec<(Source<'a>, &'a Snapshot)>>,
    /// This has the sources of all those catalogs, which are never overwritten.
    pub sources: load::Request,
    pub folder: PathBuf,
    pub existing_catalog: ExistingCatalog,
}

/// A cut that has been written.
pub struct Cut {
    pub stage: usize,
    /// The index of its source among the stage's catalogs.
    pub catalog: usize,
    pub folder: PathBuf,
    /// The result, as it was read back.
    pub snapshot: Snapshot,
    /// Where OLM may do otherwise with it than with its source.
    pub uncertain: Vec<String>,
}

/// The cuts of a plan could not all be written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no folder can be named after catalog {}", Quoted(.0))]
    CatalogName(String),
    #[error("cannot write the catalog of {release}")]
    Filter {
        release: OpenShiftRelease,
        source: Box<super::Error>,
    },
}

/// Writes a folder for each catalog that a stage needs, having checked that all may be written.
pub fn write_cuts(request: &CutRequest<'_>) -> Result<Vec<Cut>, Error> {
    let stages = &request.plan.stages;
    let failed = |stage: usize, cause: super::Error| Error::Filter {
        release: stages[stage].release,
        source: Box::new(cause),
    };
    let mut checked = Vec::new();
    for (stage, catalogs) in request.catalogs.iter().enumerate() {
        for (&catalog, needs) in &stages[stage].needs {
            let source = Some(&catalogs[catalog].0).filter(|_| catalogs.len() > 1);
            let filter = Request {
                source: request.sources.clone(),
                selection: selection(needs, request.cluster),
                folder: request
                    .folder
                    .join(folder_name(stages[stage].release, source)?),
                existing_catalog: request.existing_catalog,
                syntax: Syntax::default(),
            };
            let destination = check_destination(&filter).map_err(|cause| failed(stage, cause))?;
            checked.push((stage, catalog, filter, destination));
        }
    }

    let mut cuts = Vec::new();
    for (stage, catalog, filter, destination) in checked {
        let (_, snapshot) = request.catalogs[stage][catalog];
        let result = write(snapshot, &filter, destination).map_err(|cause| failed(stage, cause))?;
        let written = load::Request::new(vec![SourceSpec::Path(filter.folder.clone())]);
        cuts.push(Cut {
            stage,
            catalog,
            snapshot: load::inspect(&written).map_err(|cause| failed(stage, cause.into()))?,
            folder: filter.folder,
            uncertain: result.uncertain,
        });
    }
    Ok(cuts)
}

fn selection(needs: &CatalogNeeds, cluster: &ClusterState) -> Selection {
    let state = ClusterState {
        operator_groups: cluster.operator_groups.clone(),
        ..needs.state.clone()
    };
    Selection {
        cluster: Some(ClusterScope {
            state,
            ..ClusterScope::default()
        }),
        entries: needs.entries.clone(),
        ..Selection::default()
    }
}

/// Joins the release with what is known of the catalog's namespace and name, by `_`.
fn folder_name(release: OpenShiftRelease, source: Option<&Source<'_>>) -> Result<String, Error> {
    let mut folder = release.to_string();
    for part in source
        .iter()
        .flat_map(|own| [own.namespace, own.name])
        .flatten()
    {
        if !is_dns_subdomain(part) {
            return Err(Error::CatalogName(part.to_owned()));
        }
        folder = format!("{folder}_{part}");
    }
    Ok(folder)
}
