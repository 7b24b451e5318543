//! Answers the route that lists the server's catalogs.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use http::Uri;
use schemars::JsonSchema;
use serde::Serialize;

use super::error::Error;
use super::parameters::Parameters;
use super::routes;
use crate::server::catalogs::Catalogs;

/// Lists the catalogs that the server has.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CatalogsAnswer {
    /// These are in the order of their names.
    catalogs: Vec<CatalogAnswer>,
    /// The file of --catalogs is not used as it is now, for this reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    list_error: Option<String>,
}

/// Describes one of the server's catalogs.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ServedCatalog")]
struct CatalogAnswer {
    /// Its routes are under /catalogs/NAME/.
    name: String,
    /// It has been loaded, and answers calls.
    ready: bool,
    /// Its last load failed for this reason. If it is ready, the last good catalog is in service.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    /// It has this many packages, once it has been loaded.
    #[serde(skip_serializing_if = "Option::is_none")]
    packages: Option<usize>,
}

pub async fn list(catalogs: State<Arc<Catalogs>>, uri: Uri) -> Result<Json<CatalogsAnswer>, Error> {
    Parameters::parse(&uri, &routes::CATALOGS)?;
    let table = catalogs.table();
    let entries = table.entries.into_iter();
    let catalogs = entries.map(|(name, entry)| CatalogAnswer {
        name,
        ready: entry.is_ready(),
        error: entry.error(),
        packages: entry.status().map(|status| status.snapshot.packages),
    });
    Ok(Json(CatalogsAnswer {
        catalogs: catalogs.collect(),
        list_error: table.list_error,
    }))
}
