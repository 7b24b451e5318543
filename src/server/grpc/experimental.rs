//! `api.ExperimentalRegistry`.

use tonic::{Request, Response, Status};

use super::status::{GoQuoted, internal};
use super::{Current, Replies, replies};
use crate::model::names::{CUSTOM_NAME_PATTERN, is_custom_name};
use crate::wire::api::ExperimentalListPackageCustomSchemasRequest;
use crate::wire::api::experimental_registry_server::ExperimentalRegistry;

#[tonic::async_trait]
impl ExperimentalRegistry for Current {
    type ExperimentalListPackageCustomSchemasStream = Replies<prost_types::Struct>;

    async fn experimental_list_package_custom_schemas(
        &self,
        request: Request<ExperimentalListPackageCustomSchemasRequest>,
    ) -> Result<Response<Replies<prost_types::Struct>>, Status> {
        if request
            .metadata()
            .get("x-acknowledge-experimental")
            .is_none_or(|value| value != "true")
        {
            return Ok(Response::new(Box::pin(futures_util::stream::empty())));
        }
        let ExperimentalListPackageCustomSchemasRequest {
            schema,
            package_name,
        } = request.into_inner();
        if schema.is_empty() {
            return Err(Status::invalid_argument("schema is required"));
        }
        let invalid = |field: &str, value: &str| {
            let cause = format!(
                "invalid {field} {}: must match {CUSTOM_NAME_PATTERN}",
                GoQuoted(value)
            );
            Err(Status::invalid_argument(format!(
                "invalid custom schema query: {cause}"
            )))
        };
        let mut documents = self.get().custom_documents(&schema, &package_name);
        // A schema with a `/` is served if the catalog has it. Otherwise the answer is opm's.
        if !is_custom_name(&schema) && documents.is_spent().map_err(internal)? {
            return invalid("schema", &schema);
        }
        if !package_name.is_empty() && !is_custom_name(&package_name) {
            return invalid("packageName", &package_name);
        }
        Ok(replies(documents))
    }
}
