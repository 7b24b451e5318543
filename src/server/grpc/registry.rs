//! `api.Registry`. Each call is a few indexed reads, so it runs on the async thread that received it.

use tonic::{Request, Response, Status};

use super::status::{self, internal};
use super::{Current, Replies, replies};
use crate::model::Api;
use crate::store::{Lookup, Pages};
use crate::wire::EncodedBundle;
use crate::wire::api::{self, ChannelEntry, registry_server::Registry};

type Answer<T> = Result<Response<T>, Status>;

#[tonic::async_trait]
impl Registry for Current {
    type ListPackagesStream = Replies<api::PackageName>;
    type ListBundlesStream = Replies<EncodedBundle>;
    type GetChannelEntriesThatReplaceStream = Replies<ChannelEntry>;
    type GetChannelEntriesThatProvideStream = Replies<ChannelEntry>;
    type GetLatestChannelEntriesThatProvideStream = Replies<ChannelEntry>;

    async fn list_packages(
        &self,
        _: Request<api::ListPackageRequest>,
    ) -> Answer<Replies<api::PackageName>> {
        Ok(replies(self.get().list_packages()))
    }

    async fn list_bundles(
        &self,
        _: Request<api::ListBundlesRequest>,
    ) -> Answer<Replies<EncodedBundle>> {
        Ok(replies(self.get().list_bundles()))
    }

    async fn get_package(&self, request: Request<api::GetPackageRequest>) -> Answer<api::Package> {
        let name = request.into_inner().name;
        let package = self
            .get()
            .read(|reader| reader.get_package(&name))
            .map_err(internal)?;
        package
            .map(Response::new)
            .map_err(|miss| status::miss(miss, &name, "", Lookup::Head))
    }

    async fn get_bundle(&self, request: Request<api::GetBundleRequest>) -> Answer<EncodedBundle> {
        let request = request.into_inner();
        self.bundle(
            &request.pkg_name,
            &request.channel_name,
            Lookup::Named(&request.csv_name),
        )
    }

    async fn get_bundle_for_channel(
        &self,
        request: Request<api::GetBundleInChannelRequest>,
    ) -> Answer<EncodedBundle> {
        let request = request.into_inner();
        self.bundle(&request.pkg_name, &request.channel_name, Lookup::Head)
    }

    async fn get_bundle_that_replaces(
        &self,
        request: Request<api::GetReplacementRequest>,
    ) -> Answer<EncodedBundle> {
        let request = request.into_inner();
        self.bundle(
            &request.pkg_name,
            &request.channel_name,
            Lookup::Replacing(&request.csv_name),
        )
    }

    async fn get_channel_entries_that_replace(
        &self,
        request: Request<api::GetAllReplacementsRequest>,
    ) -> Answer<Replies<ChannelEntry>> {
        let name = request.into_inner().csv_name;
        some_entries(self.get().replacers(&name), || status::no_replacer(&name))
    }

    async fn get_channel_entries_that_provide(
        &self,
        request: Request<api::GetAllProvidersRequest>,
    ) -> Answer<Replies<ChannelEntry>> {
        let api::GetAllProvidersRequest {
            group,
            version,
            kind,
            ..
        } = request.into_inner();
        self.providers(
            &Api {
                group,
                version,
                kind,
            },
            false,
        )
    }

    async fn get_latest_channel_entries_that_provide(
        &self,
        request: Request<api::GetLatestProvidersRequest>,
    ) -> Answer<Replies<ChannelEntry>> {
        let api::GetLatestProvidersRequest {
            group,
            version,
            kind,
            ..
        } = request.into_inner();
        self.providers(
            &Api {
                group,
                version,
                kind,
            },
            true,
        )
    }

    async fn get_default_bundle_that_provides(
        &self,
        request: Request<api::GetDefaultProviderRequest>,
    ) -> Answer<EncodedBundle> {
        let api::GetDefaultProviderRequest {
            group,
            version,
            kind,
            ..
        } = request.into_inner();
        let (api, snapshot) = (
            Api {
                group,
                version,
                kind,
            },
            self.get(),
        );
        match snapshot
            .read(|reader| reader.default_provider(&api))
            .map_err(internal)?
        {
            Some(bundle) => Ok(Response::new(bundle)),
            None if snapshot
                .providers(&api, true)
                .is_spent()
                .map_err(internal)? =>
            {
                Err(status::no_provider(&api))
            }
            None => Err(status::no_default_provider(&api)),
        }
    }
}

impl Current {
    fn bundle(&self, package: &str, channel: &str, lookup: Lookup<'_>) -> Answer<EncodedBundle> {
        let bundle = self
            .get()
            .read(|reader| reader.get_bundle(package, channel, lookup))
            .map_err(internal)?;
        bundle
            .map(Response::new)
            .map_err(|miss| status::miss(miss, package, channel, lookup))
    }

    fn providers(&self, api: &Api, only_heads: bool) -> Answer<Replies<ChannelEntry>> {
        some_entries(self.get().providers(api, only_heads), || {
            status::no_provider(api)
        })
    }
}

/// A stream of entries is never empty: as from opm, it fails instead.
fn some_entries(
    mut pages: Pages<ChannelEntry>,
    none: impl FnOnce() -> Status,
) -> Answer<Replies<ChannelEntry>> {
    if pages.is_spent().map_err(internal)? {
        Err(none())
    } else {
        Ok(replies(pages))
    }
}
