//! `opshelf.v1.Planner`. The answers are those of the commands, worked out off the async threads.

use tonic::{Request, Response, Status};

use super::Current;
use super::solving::{Refusal, solve};
use super::status::internal;
use crate::plan::{self, Budget, Source};
use crate::store::Snapshot;
use crate::wire::v1::{self, planner_server::Planner};

type Answer<T> = Result<Response<T>, Status>;

#[tonic::async_trait]
impl Planner for Current {
    async fn get_upgrade_path(
        &self,
        request: Request<v1::GetUpgradePathRequest>,
    ) -> Answer<v1::UpgradePath> {
        let request = request.into_inner();
        self.planned(
            |catalog, budget| Ok(plan::path(catalog, &request.try_into()?, budget)?.into()),
        )
        .await
    }

    async fn resolve(&self, request: Request<v1::ResolveRequest>) -> Answer<v1::Resolution> {
        let request = request.into_inner();
        self.planned(|catalog, budget| {
            Ok(plan::resolve(&[Source::only(catalog)], &request.try_into()?, budget)?.into())
        })
        .await
    }

    async fn get_channel_graph(
        &self,
        request: Request<v1::GetChannelGraphRequest>,
    ) -> Answer<v1::ChannelGraph> {
        let v1::GetChannelGraphRequest { package, channel } = request.into_inner();
        self.planned(move |catalog, budget| {
            Ok(plan::channel_graph(catalog, &package, &channel, budget)?.into())
        })
        .await
    }

    async fn get_catalog_info(
        &self,
        _: Request<v1::GetCatalogInfoRequest>,
    ) -> Answer<v1::CatalogInfo> {
        let snapshot = self.get();
        let (channels, entries) = snapshot.graph_size().map_err(internal)?;
        let [packages, bundles, warnings] =
            [snapshot.packages, snapshot.bundles, snapshot.warnings].map(|it| it as u32);
        Ok(Response::new(v1::CatalogInfo {
            digest: snapshot.digest.clone(),
            packages,
            channels,
            bundles,
            entries,
            warnings,
        }))
    }
}

impl Current {
    async fn planned<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Snapshot, &Budget) -> Result<T, plan::Error> + Send + 'static,
    ) -> Answer<T> {
        let snapshot = self.get();
        solve(move |budget| job(&snapshot, budget))
            .await
            .map(Response::new)
            .map_err(|refusal| {
                let message = refusal.to_string();
                match refusal {
                    Refusal::Busy => Status::unavailable(message),
                    Refusal::Plan(plan::Error::NotFound(_)) => Status::not_found(message),
                    Refusal::Plan(plan::Error::Invalid(_)) => Status::invalid_argument(message),
                    Refusal::Plan(plan::Error::OverBudget(_)) => {
                        Status::resource_exhausted(message)
                    }
                    Refusal::Plan(plan::Error::Store(_)) => {
                        tracing::error!("{message}");
                        Status::internal(message)
                    }
                }
            })
    }
}
