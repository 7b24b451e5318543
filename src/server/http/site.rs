//! The page and the JSON API, which each catalog has under `/catalogs/NAME/`.
//!
//! They are at the root too. There the API is that of a sole catalog. With many catalogs it only
//! lists them, and the page offers the choice.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Redirect, Response};
use http::Uri;
use tower::ServiceExt;

use super::{api, catalogd, page};
use crate::server::catalogs::{Catalogs, LookupError};

const API_PREFIX: &str = "/api/v1";

struct Site {
    catalogs: Arc<Catalogs>,
    /// These routes need no catalog.
    common_api: Router,
    page: Router,
}

pub fn router(catalogs: Arc<Catalogs>) -> Router {
    let site = Site {
        common_api: api::common_router(Arc::clone(&catalogs)),
        page: page::router().fallback(async || catalogd::Error::UnknownPath),
        catalogs,
    };
    Router::new().fallback(answer).with_state(Arc::new(site))
}

async fn answer(State(site): State<Arc<Site>>, request: Request) -> Response {
    let uri = request.uri().clone();
    let Some(rest) = uri.path().strip_prefix("/catalogs/") else {
        return site
            .answer(site.catalogs.sole_name(), uri.path(), request)
            .await;
    };
    let (name, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let is_unknown = matches!(site.catalogs.get(name), Err(LookupError::Unknown(_)));
    if is_unknown && !path.starts_with(API_PREFIX) {
        return catalogd::Error::UnknownPath.into_response();
    }
    if path.is_empty() {
        // The page's addresses are relative, so its own must end in a slash.
        return Redirect::temporary(&format!("{name}/")).into_response();
    }
    let response = site.answer(Some(name), path, request).await;
    // This prefix is catalogd's too, whose clients expect its error for an unknown route.
    match response.extensions().get::<api::NoSuchRoute>() {
        Some(_) => catalogd::Error::UnknownPath.into_response(),
        None => response,
    }
}

impl Site {
    /// Answers for a catalog, if one is named. `path` is what follows that name.
    async fn answer(&self, name: Option<&str>, path: &str, mut request: Request) -> Response {
        let (router, path) = match path.strip_prefix(API_PREFIX) {
            Some("") => (self.common_api.clone(), "/"),
            Some(route) if route.starts_with('/') => match self.api_of(name, route) {
                Ok(router) => (router, route),
                Err(error) => return error.into_response(),
            },
            _ => (self.page.clone(), path),
        };
        *request.uri_mut() = with_path(request.uri(), path);
        router.oneshot(request).await.into_response()
    }

    fn api_of(&self, name: Option<&str>, route: &str) -> Result<Router, api::Error> {
        let name = match name {
            _ if api::is_common(route) => return Ok(self.common_api.clone()),
            Some(name) => name,
            None => return Err(api::Error::NoCatalogNamed),
        };
        let served = self.catalogs.get(name)?;
        let build = || api::router(name, served.catalog.clone(), Arc::clone(&served.cache));
        Ok(served.api.get_or_init(build).clone())
    }
}

fn with_path(uri: &Uri, path: &str) -> Uri {
    let target = match uri.query() {
        Some(query) => format!("{path}?{query}"),
        None => path.to_owned(),
    };
    target.parse().unwrap_or_else(|_| uri.clone())
}
