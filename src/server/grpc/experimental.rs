//! Implements `api.ExperimentalRegistry`, which gives the documents of custom schemas.

use futures_util::stream;
use prost_types::Struct;
use tonic::{Request, Response, Status};

use super::reply::{Messages, Reply, stream_rows};
use super::status::{self, GoQuoted};
use crate::model::names::{CUSTOM_NAME_PATTERN, is_custom_name};
use crate::server::catalog::LiveCatalog;
use crate::wire::api::ExperimentalListPackageCustomSchemasRequest;
use crate::wire::api::experimental_registry_server::ExperimentalRegistry;

/// A call that does not set this to `true` gets an empty stream.
const OPT_IN_HEADER: &str = "x-acknowledge-experimental";

pub struct ExperimentalService(pub LiveCatalog);

#[tonic::async_trait]
impl ExperimentalRegistry for ExperimentalService {
    type ExperimentalListPackageCustomSchemasStream = Messages<Struct>;

    async fn experimental_list_package_custom_schemas(
        &self,
        request: Request<ExperimentalListPackageCustomSchemasRequest>,
    ) -> Reply<Messages<Struct>> {
        let opt_in = request.metadata().get(OPT_IN_HEADER);
        if opt_in.is_none_or(|value| value != "true") {
            return Ok(Response::new(Box::pin(stream::empty())));
        }
        let request = request.into_inner();
        let schema = &request.schema;
        let package = &request.package_name;
        if schema.is_empty() {
            return Err(Status::invalid_argument("schema is required"));
        }
        let mut documents = self.0.snapshot().custom_documents(schema, package);
        // A schema with a `/` is served if the catalog has it. Otherwise the answer is opm's.
        if !is_custom_name(schema) && documents.is_exhausted().map_err(status::internal)? {
            return Err(invalid_name("schema", schema));
        }
        if !package.is_empty() && !is_custom_name(package) {
            return Err(invalid_name("packageName", package));
        }
        Ok(stream_rows(documents))
    }
}

fn invalid_name(field: &str, value: &str) -> Status {
    Status::invalid_argument(format!(
        "invalid custom schema query: invalid {field} {}: must match {CUSTOM_NAME_PATTERN}",
        GoQuoted(value)
    ))
}
