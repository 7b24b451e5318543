//! The forms of the answer: text, JSON and gRPC.

use serde_json::{Value, json};
use tonic::Code;

use self::v1::planner_client::PlannerClient;
use super::cluster::{Cluster, catalog_source, phase};
use crate::support::{Server, package, package_with};

#[allow(clippy::all, reason = "generated")]
mod v1 {
    tonic::include_proto!("opshelf.v1");
}

#[test]
fn a_cause_that_operators_share_is_printed_once() {
    let text = Cluster::without_catalog()
        .running("kiln", "1.0.0")
        .running("loom", "1.0.0")
        .with([catalog_source("olm", "down", "TRANSIENT_FAILURE")])
        .run(&[])
        .fails_with(&[])
        .stdout;
    assert_eq!(text.matches("[catalog-unreachable]").count(), 1, "{text}");
    assert!(
        text.contains("shop/kiln, shop/loom are blocked: "),
        "{text}"
    );
}

#[test]
fn text_from_the_cluster_or_the_catalog_steers_no_terminal_and_no_shell() {
    let text = Cluster::new(&package_with(
        "kiln",
        &[("it's $(new)", "2.0.0 replaces 1.0.0")],
    ))
    .running("kiln", "1.0.0")
    .patch(
        "ClusterServiceVersion",
        "kiln.v1.0.0",
        phase("Failed", "\u{1b}[2J", "a\n  kubectl delete \u{1b}[2J"),
    )
    .patch(
        "Subscription",
        "kiln",
        json!({"spec": {"channel": "\u{1b}[2J"}}),
    )
    .run(&[])
    .stdout;
    assert!(
        !text.contains('\u{1b}') && !text.contains("\n  kubectl delete"),
        "{text}"
    );
    assert!(
        text.contains(r#"-p '{"spec":{"channel":"it'\''s $(new)"}}'"#),
        "{text}"
    );
}

#[tokio::test]
async fn grpc_gives_the_answer_of_the_command() {
    let renamed = package_with("kiln", &[("new", "2.0.0 replaces 1.0.0")]);
    let cluster = Cluster::new(&[renamed, package("loom", "1.0.0; 2.0.0 replaces 1.0.0")].concat())
        .running("kiln", "1.0.0")
        .running("loom", "1.0.0")
        .patch(
            "Subscription",
            "loom",
            json!({"metadata": {"namespace": "lab"}}),
        )
        .patch(
            "ClusterServiceVersion",
            "loom.v1.0.0",
            json!({"metadata": {"namespace": "lab"}}),
        );
    let rows = cluster.rows(&[]);
    let server = Server::start(&[cluster.catalog()]);
    let mut planner = PlannerClient::new(server.channel().await);
    let mut request = v1::GetStatusRequest {
        objects: cluster.objects.iter().map(Value::to_string).collect(),
        ..v1::GetStatusRequest::default()
    };

    let report = planner
        .get_status(request.clone())
        .await
        .unwrap()
        .into_inner();
    let [loom, kiln] = &report.operators[..] else {
        panic!("{report:?}");
    };
    assert_eq!(loom.condition(), v1::Condition::Behind);
    assert_eq!(loom.next[0].version, rows[0].next()[0]);
    assert_eq!(kiln.condition(), v1::Condition::Blocked);
    let reason = &kiln.reasons[0];
    let as_json = json!({
        "code": reason.code,
        "summary": reason.summary,
        "effect": "blocked",
        "message": reason.message,
        "objects": reason.objects,
        "remedy": reason.remedy,
        "commands": reason.commands,
        "deletes": reason.deletes,
    });
    assert_eq!(as_json, rows[1].0["reasons"][0]);

    request.namespace = "lab".to_owned();
    let report = planner
        .get_status(request.clone())
        .await
        .unwrap()
        .into_inner();
    assert_eq!(report.operators, std::slice::from_ref(loom));

    request.objects.push("{}".to_owned());
    let refusal = planner.get_status(request).await.unwrap_err();
    assert_eq!(refusal.code(), Code::InvalidArgument);
    assert!(refusal.message().contains("`objects[6]`"), "{refusal}");
}
