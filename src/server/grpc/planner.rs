//! Implements `opshelf.v1.Planner`. Its answers are those of the commands, worked out in the solver
//! pool.

use tonic::{Request, Response};

use super::reply::Reply;
use super::status;
use crate::plan::status::StatusQuestion;
use crate::plan::{self, Budget, Source};
use crate::server::catalog::LiveCatalog;
use crate::server::solver;
use crate::store::Snapshot;
use crate::wire::v1::{self, planner_server::Planner};

pub struct PlannerService(pub LiveCatalog);

#[tonic::async_trait]
impl Planner for PlannerService {
    async fn get_upgrade_path(
        &self,
        request: Request<v1::GetUpgradePathRequest>,
    ) -> Reply<v1::UpgradePath> {
        let request = request.into_inner();
        self.solve(|catalog, budget| {
            let path = plan::path(catalog, &request.try_into()?, budget)?;
            Ok(path.into())
        })
        .await
    }

    async fn resolve(&self, request: Request<v1::ResolveRequest>) -> Reply<v1::Resolution> {
        let request = request.into_inner();
        self.solve(|catalog, budget| {
            let resolution = plan::resolve(&[Source::only(catalog)], &request.try_into()?, budget)?;
            Ok(resolution.into())
        })
        .await
    }

    async fn get_status(&self, request: Request<v1::GetStatusRequest>) -> Reply<v1::StatusReport> {
        let request = request.into_inner();
        self.solve(|catalog, budget| {
            let question = StatusQuestion::try_from(request)?;
            Ok(question.answer(catalog, budget)?.into())
        })
        .await
    }

    async fn get_channel_graph(
        &self,
        request: Request<v1::GetChannelGraphRequest>,
    ) -> Reply<v1::ChannelGraph> {
        let v1::GetChannelGraphRequest { package, channel } = request.into_inner();
        self.solve(move |catalog, budget| {
            let graph = plan::channel_graph(catalog, &package, &channel, budget)?;
            Ok(graph.into())
        })
        .await
    }

    async fn get_catalog_info(
        &self,
        _: Request<v1::GetCatalogInfoRequest>,
    ) -> Reply<v1::CatalogInfo> {
        let snapshot = self.0.snapshot();
        let counts = snapshot.graph_counts().map_err(status::internal)?;
        Ok(Response::new(v1::CatalogInfo {
            digest: snapshot.digest.clone(),
            packages: snapshot.packages as u32,
            channels: counts.channels,
            bundles: snapshot.bundles as u32,
            entries: counts.entries,
            warnings: snapshot.warnings as u32,
        }))
    }
}

impl PlannerService {
    /// Runs a job on the snapshot in service, in the solver pool.
    async fn solve<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Snapshot, &Budget) -> Result<T, solver::Error> + Send + 'static,
    ) -> Reply<T> {
        let snapshot = self.0.snapshot();
        let answer = solver::solve(move |budget| job(&snapshot, budget)).await;
        answer.map(Response::new).map_err(status::unsolved)
    }
}
