//! The planning RPCs on a served `community-full`, for every package and not a chosen few.

use std::time::Instant;

use tonic::transport::Channel;

use self::v1::planner_client::PlannerClient;
use crate::measure::{Server, ms_since};
use crate::table::Table;
use crate::{Bench, api};

#[allow(clippy::all, reason = "generated")]
mod v1 {
    tonic::include_proto!("opshelf.v1");
}

type Planner = PlannerClient<Channel>;

pub async fn run(bench: &Bench) {
    let server = Server::ours(&bench.ours, &[&bench.catalog("community-full")]);
    let planner = Planner::new(server.channel().await).max_decoding_message_size(usize::MAX);
    let mut names = server
        .client()
        .await
        .list_packages(api::ListPackageRequest {})
        .await
        .expect("it lists")
        .into_inner();
    let mut paths = Vec::new();
    let mut singles = Vec::new();
    while let Some(api::PackageName { name: package }) = names.message().await.expect("it lists") {
        let request = v1::GetChannelGraphRequest {
            package: package.clone(),
            ..Default::default()
        };
        let graph = planner
            .clone()
            .get_channel_graph(request)
            .await
            .expect("it has a graph")
            .into_inner();
        let from = graph
            .nodes
            .last()
            .expect("a channel has an entry")
            .bundle
            .clone();
        paths.push(v1::GetUpgradePathRequest {
            package: package.clone(),
            from,
            ..Default::default()
        });
        singles.push(resolve_request(&[v1::Subscription {
            package,
            ..Default::default()
        }]));
    }

    // Only packages that can be installed together, since a refusal is less work than a plan.
    let mut fifties = Vec::new();
    let mut group = Vec::new();
    for single in &singles {
        group.extend(single.subscriptions.clone());
        if !resolve(&planner, &resolve_request(&group)).await {
            group.pop();
        } else if group.len() == 50 {
            fifties.push(resolve_request(&std::mem::take(&mut group)));
        }
    }

    let mut table = Table::default();
    for _ in 0..bench.runs {
        let path = async |request: &v1::GetUpgradePathRequest| {
            planner
                .clone()
                .get_upgrade_path(request.clone())
                .await
                .expect("it answers")
                .into_inner()
                .reaches_head
        };
        measure(
            &server,
            &mut table,
            "A path from a package's oldest entry",
            &paths,
            path,
        )
        .await;
        measure(
            &server,
            &mut table,
            "One subscription",
            &singles,
            async |request| resolve(&planner, request).await,
        )
        .await;
        measure(
            &server,
            &mut table,
            "Fifty subscriptions",
            &fifties,
            async |request| resolve(&planner, request).await,
        )
        .await;
    }
    table.print("community-full, planning");
}

async fn measure<R>(
    server: &Server,
    table: &mut Table,
    name: &str,
    requests: &[R],
    ask: impl AsyncFn(&R) -> bool,
) {
    // Each request keeps the least of a few tries, so that the slowest request is slow by its own
    // work.
    let mut waits = vec![f64::MAX; requests.len()];
    let pass = async || {
        for (request, wait) in requests.iter().zip(&mut waits) {
            let asked = Instant::now();
            ask(request).await;
            *wait = wait.min(ms_since(asked));
        }
    };
    table.ours(
        &format!("{name}, mean CPU, ms"),
        server.cpu_ms_each(pass).await / requests.len() as f64,
    );
    table.ours(
        &format!("{name}, slowest round trip, ms"),
        waits.into_iter().fold(0.0, f64::max),
    );
}

fn resolve_request(subscriptions: &[v1::Subscription]) -> v1::ResolveRequest {
    v1::ResolveRequest {
        subscriptions: subscriptions.to_vec(),
        ..Default::default()
    }
}

async fn resolve(planner: &Planner, request: &v1::ResolveRequest) -> bool {
    planner
        .clone()
        .resolve(request.clone())
        .await
        .expect("it answers")
        .into_inner()
        .satisfiable
}
