//! Implements `api.Registry`. Each call is a few indexed reads, so it runs on the async thread that
//! received it.

use tonic::{Request, Response, Status};

use super::reply::{Messages, Reply, stream_rows};
use super::status;
use crate::model::Api;
use crate::server::catalog::LiveCatalog;
use crate::store::{Lookup, Pages};
use crate::wire::EncodedBundle;
use crate::wire::api::{self, ChannelEntry, registry_server::Registry};

pub struct RegistryService(pub LiveCatalog);

#[tonic::async_trait]
impl Registry for RegistryService {
    type ListPackagesStream = Messages<api::PackageName>;
    type ListBundlesStream = Messages<EncodedBundle>;
    type GetChannelEntriesThatReplaceStream = Messages<ChannelEntry>;
    type GetChannelEntriesThatProvideStream = Messages<ChannelEntry>;
    type GetLatestChannelEntriesThatProvideStream = Messages<ChannelEntry>;

    async fn list_packages(
        &self,
        _: Request<api::ListPackageRequest>,
    ) -> Reply<Messages<api::PackageName>> {
        Ok(stream_rows(self.0.snapshot().list_packages()))
    }

    async fn list_bundles(
        &self,
        _: Request<api::ListBundlesRequest>,
    ) -> Reply<Messages<EncodedBundle>> {
        Ok(stream_rows(self.0.snapshot().list_bundles()))
    }

    async fn get_package(&self, request: Request<api::GetPackageRequest>) -> Reply<api::Package> {
        let name = request.into_inner().name;
        let snapshot = self.0.snapshot();
        snapshot
            .get_package(&name)
            .map(Response::new)
            .map_err(|error| status::failed_lookup(error, &name, "", Lookup::Head))
    }

    async fn get_bundle(&self, request: Request<api::GetBundleRequest>) -> Reply<EncodedBundle> {
        let request = request.into_inner();
        let lookup = Lookup::Named(&request.csv_name);
        self.bundle(&request.pkg_name, &request.channel_name, lookup)
    }

    async fn get_bundle_for_channel(
        &self,
        request: Request<api::GetBundleInChannelRequest>,
    ) -> Reply<EncodedBundle> {
        let request = request.into_inner();
        self.bundle(&request.pkg_name, &request.channel_name, Lookup::Head)
    }

    async fn get_bundle_that_replaces(
        &self,
        request: Request<api::GetReplacementRequest>,
    ) -> Reply<EncodedBundle> {
        let request = request.into_inner();
        let lookup = Lookup::Replacing(&request.csv_name);
        self.bundle(&request.pkg_name, &request.channel_name, lookup)
    }

    async fn get_channel_entries_that_replace(
        &self,
        request: Request<api::GetAllReplacementsRequest>,
    ) -> Reply<Messages<ChannelEntry>> {
        let name = request.into_inner().csv_name;
        let entries = self.0.snapshot().entries_replacing(&name);
        stream_entries(entries, || status::no_replacer(&name))
    }

    async fn get_channel_entries_that_provide(
        &self,
        request: Request<api::GetAllProvidersRequest>,
    ) -> Reply<Messages<ChannelEntry>> {
        let request = request.into_inner();
        let api = Api {
            group: request.group,
            version: request.version,
            kind: request.kind,
        };
        let entries = self.0.snapshot().entries_providing(&api);
        stream_entries(entries, || status::no_provider(&api))
    }

    async fn get_latest_channel_entries_that_provide(
        &self,
        request: Request<api::GetLatestProvidersRequest>,
    ) -> Reply<Messages<ChannelEntry>> {
        let request = request.into_inner();
        let api = Api {
            group: request.group,
            version: request.version,
            kind: request.kind,
        };
        let heads = self.0.snapshot().heads_providing(&api);
        stream_entries(heads, || status::no_provider(&api))
    }

    async fn get_default_bundle_that_provides(
        &self,
        request: Request<api::GetDefaultProviderRequest>,
    ) -> Reply<EncodedBundle> {
        let request = request.into_inner();
        let api = Api {
            group: request.group,
            version: request.version,
            kind: request.kind,
        };
        let snapshot = self.0.snapshot();
        let bundle = snapshot.default_provider(&api).map_err(status::internal)?;
        if let Some(bundle) = bundle {
            return Ok(Response::new(bundle));
        }
        let mut heads = snapshot.heads_providing(&api);
        if heads.is_exhausted().map_err(status::internal)? {
            Err(status::no_provider(&api))
        } else {
            Err(status::no_default_provider(&api))
        }
    }
}

impl RegistryService {
    fn bundle(&self, package: &str, channel: &str, lookup: Lookup<'_>) -> Reply<EncodedBundle> {
        let snapshot = self.0.snapshot();
        snapshot
            .get_bundle(package, channel, lookup)
            .map(Response::new)
            .map_err(|error| status::failed_lookup(error, package, channel, lookup))
    }
}

/// A stream of entries is never empty: as from opm, the call fails instead.
fn stream_entries(
    mut entries: Pages<ChannelEntry>,
    if_empty: impl FnOnce() -> Status,
) -> Reply<Messages<ChannelEntry>> {
    if entries.is_exhausted().map_err(status::internal)? {
        return Err(if_empty());
    }
    Ok(stream_rows(entries))
}
