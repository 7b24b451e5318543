//! `opshelf.v1.Planner`.

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde_json::json;
use tonic::Code;
use tonic::transport::Channel;

use self::v1::planner_client::PlannerClient;
use super::{bundles, with};
use crate::curate::api;
use crate::support::{Folder, Server, eventually, package, run};

#[allow(clippy::all, reason = "generated")]
mod v1 {
    tonic::include_proto!("opshelf.v1");
}

async fn planner(server: &Server) -> PlannerClient<Channel> {
    PlannerClient::new(server.channel().await)
}

fn subscribing(packages: &[&str]) -> v1::ResolveRequest {
    let subscription = |package: &&str| v1::Subscription {
        package: (*package).into(),
        ..Default::default()
    };
    v1::ResolveRequest {
        subscriptions: packages.iter().map(subscription).collect(),
        ..Default::default()
    }
}

fn from(package: &str, from: &str) -> v1::GetUpgradePathRequest {
    v1::GetUpgradePathRequest {
        package: package.into(),
        from: from.into(),
        ..Default::default()
    }
}

fn catalog() -> Folder {
    let base = package(
        "base",
        "1.0.0; 2.0.0 replaces 1.0.0; 3.0.0 replaces 2.0.0 skipRange >=2.0.0-0 <3.0.0",
    );
    let app = with(
        package("app", "1.0.0"),
        "app.v1.0.0",
        "olm.gvk.required",
        api("Widget"),
    );
    Folder::of(&[app, with(base, "base.v2.0.0", "olm.gvk", api("Widget"))].concat())
}

#[tokio::test]
async fn the_answers_are_those_of_the_commands() {
    let catalog = catalog();
    let server = Server::start(&[catalog.arg()]);
    let mut planner = planner(&server).await;

    let path = planner
        .get_upgrade_path(from("base", "1.0.0"))
        .await
        .unwrap()
        .into_inner();
    let printed = run(&[
        "path",
        catalog.arg(),
        "base",
        "--from",
        "1.0.0",
        "-o",
        "json",
    ])
    .json();
    assert_eq!(
        path.steps
            .iter()
            .map(|step| &*step.bundle)
            .collect::<Vec<_>>(),
        bundles(&printed, "steps")
    );
    assert_eq!(
        (path.outcome(), path.steps[1].via()),
        (v1::Outcome::ReachesHead, v1::Via::Replaces)
    );
    assert_eq!(
        path.steps[0].crds.as_ref().unwrap().verdict(),
        v1::Verdict::Unknown
    );

    let plan = planner
        .resolve(subscribing(&["app"]))
        .await
        .unwrap()
        .into_inner();
    let printed = run(&["resolve", catalog.arg(), "--subscribe", "app", "-o", "json"]).json();
    assert_eq!(
        plan.install
            .iter()
            .map(|install| &*install.bundle)
            .collect::<Vec<_>>(),
        bundles(&printed, "install")
    );
    assert_eq!(
        printed["heldBack"][0]["causes"],
        json!(plan.held_back[0].causes)
    );
    assert!(plan.install[1].is_dependency && !plan.install[0].is_dependency);

    let mut upgrade = v1::ResolveRequest {
        all_rounds: true,
        ..subscribing(&["base"])
    };
    (
        upgrade.subscriptions[0].installed_csv,
        upgrade.subscriptions[0].manual,
    ) = ("base.v1.0.0".into(), true);
    upgrade.installed.push(v1::InstalledCsv {
        name: "base.v1.0.0".into(),
        version: "1.0.0".into(),
        ..Default::default()
    });
    let plan = planner.resolve(upgrade).await.unwrap().into_inner();
    assert_eq!(
        (
            &*plan.install[0].replaces,
            plan.needs_approval,
            plan.later_rounds.len()
        ),
        ("base.v1.0.0", true, 2)
    );

    let request = v1::GetChannelGraphRequest {
        package: "base".into(),
        channel: String::new(),
    };
    let graph = planner
        .get_channel_graph(request)
        .await
        .unwrap()
        .into_inner();
    assert_eq!(
        (&*graph.head, graph.nodes.len(), graph.edges.len()),
        ("base.v3.0.0", 3, 3)
    );

    let info = planner
        .get_catalog_info(v1::GetCatalogInfoRequest {})
        .await
        .unwrap()
        .into_inner();
    assert_eq!(
        (info.packages, info.channels, info.bundles, info.entries),
        (2, 2, 4, 4)
    );
    assert!(!info.digest.is_empty());
}

#[tokio::test]
async fn each_kind_of_bad_request_has_its_status() {
    let catalog = catalog();
    let server = Server::start(&[catalog.arg()]);
    let mut planner = planner(&server).await;
    let cluster = Some(v1::Cluster {
        crds: vec!["{".into()],
        ..Default::default()
    });
    for (request, code, words) in [
        (
            from("bsae", "1.0.0"),
            Code::NotFound,
            "did you mean `base`?",
        ),
        (from(&"x".repeat(1 << 20), "1.0.0"), Code::NotFound, "…"),
        (
            from("base", ""),
            Code::InvalidArgument,
            "`from` is required",
        ),
        (
            v1::GetUpgradePathRequest {
                cluster,
                ..from("base", "1")
            },
            Code::InvalidArgument,
            "`cluster.crds[0]`",
        ),
    ] {
        let status = planner.get_upgrade_path(request).await.unwrap_err();
        assert!(
            status.code() == code && status.message().contains(words),
            "{status:?}"
        );
    }
    assert_eq!(
        planner.resolve(subscribing(&[])).await.unwrap_err().code(),
        Code::InvalidArgument
    );
    let status = planner
        .resolve(subscribing(&["app"; 501]))
        .await
        .unwrap_err();
    assert!(
        status.code() == Code::ResourceExhausted && status.message().contains("500 subscriptions"),
        "{status:?}"
    );
    let unknown = planner
        .resolve(subscribing(&["bsae"]))
        .await
        .unwrap()
        .into_inner();
    assert_eq!(
        (unknown.satisfiable, unknown.failure.unwrap().hints),
        (false, vec!["did you mean `base`?".to_owned()])
    );
}

fn with_rule(name: &str, rule: &str) -> Vec<serde_json::Value> {
    with(
        package(name, "1.0.0"),
        &format!("{name}.v1.0.0"),
        "olm.constraint",
        json!({"cel": {"rule": rule}}),
    )
}

#[tokio::test]
async fn the_deepest_cel_rules_fit_the_solvers_stack() {
    let lists = format!("size({}1{}) > 0", "[".repeat(30), "]".repeat(30));
    let catalog = Folder::of(
        &[
            with_rule("sums", &("1+".repeat(31) + "1>0")),
            with_rule("lists", &lists),
        ]
        .concat(),
    );
    let server = Server::start(&[catalog.arg()]);
    assert!(
        planner(&server)
            .await
            .resolve(subscribing(&["sums", "lists"]))
            .await
            .unwrap()
            .into_inner()
            .satisfiable
    );
}

#[tokio::test]
async fn the_registry_answers_while_hard_requests_fill_the_solver() {
    let endless = "[0,1,2,3,4,5,6,7,8,9].all(i, ".repeat(12) + "true" + &")".repeat(12);
    let catalog = Folder::of(&[with_rule("hard", &endless), package("plain", "1.0.0")].concat());
    let server = Server::start(&[catalog.arg()]);
    let mut flood = FuturesUnordered::new();
    for _ in 0..70 {
        let mut planner = planner(&server).await;
        flood.push(async move {
            planner
                .resolve(subscribing(&["hard"]))
                .await
                .unwrap_err()
                .code()
        });
    }
    // Those past the queue's bound are turned away before any other ends.
    assert_eq!(
        flood.by_ref().take(6).collect::<Vec<_>>().await,
        [Code::Unavailable; 6]
    );
    tokio::select! {
        packages = server.packages() => assert_eq!(packages, ["hard", "plain"]),
        code = flood.next() => panic!("the registry waited for a plan, which ended with {code:?}"),
    }
    drop(flood);
    eventually("the solver is free", async || {
        planner(&server)
            .await
            .resolve(subscribing(&["plain"]))
            .await
            .ok()
    })
    .await;
}
