use std::collections::BTreeSet;
use std::fs;

use prost::Message;
use serde_json::Value;

use super::HERE;
use crate::support::{Folder, Outcome, opshelf, run};

/// The record only grows. `EXTEND_SURFACE=1 cargo test` adds what is new to it, and nothing takes a
/// line away.
#[test]
fn no_flag_rpc_route_or_json_key_disappears() {
    let path = format!("{HERE}/surface.txt");
    let recorded: BTreeSet<String> = fs::read_to_string(&path)
        .unwrap()
        .lines()
        .map(str::to_owned)
        .collect();
    let current: BTreeSet<String> = [flags(), rpcs(), routes(), json_keys()]
        .concat()
        .into_iter()
        .collect();
    assert_eq!(
        recorded.difference(&current).collect::<Vec<_>>(),
        [""; 0],
        "these were promised, and are gone"
    );
    if std::env::var_os("EXTEND_SURFACE").is_some() {
        return fs::write(
            path,
            current
                .iter()
                .map(|line| format!("{line}\n"))
                .collect::<String>(),
        )
        .unwrap();
    }
    assert_eq!(
        current.difference(&recorded).collect::<Vec<_>>(),
        [""; 0],
        "to promise these, set EXTEND_SURFACE=1"
    );
}

fn flags() -> Vec<String> {
    let help = run(&["-h"]).succeeds().stdout;
    let listed = help
        .split_once("Commands:\n")
        .unwrap()
        .1
        .split("\n\n")
        .next()
        .unwrap()
        .lines();
    let commands = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let of_command = |command: &str| {
        let help = run(&[command, "--help"]).succeeds().stdout;
        let options = help
            .lines()
            .filter(|line| line.starts_with("  -") || line.starts_with("      --"));
        let names =
            options.flat_map(|line| line.split([' ', ',']).filter(|word| word.starts_with('-')));
        names
            .map(|name| format!("flag {command} {name}"))
            .collect::<Vec<_>>()
    };
    commands
        .filter(|command| !["", "help"].contains(command))
        .flat_map(of_command)
        .collect()
}

fn rpcs() -> Vec<String> {
    let descriptors = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));
    let mut lines = Vec::new();
    for file in prost_types::FileDescriptorSet::decode(&descriptors[..])
        .unwrap()
        .file
    {
        let package = file.package();
        for service in &file.service {
            lines.extend(service.method.iter().map(|rpc| {
                let stream = if rpc.server_streaming() {
                    "stream "
                } else {
                    ""
                };
                format!(
                    "rpc {package}.{}/{} {} {stream}{}",
                    service.name(),
                    rpc.name(),
                    rpc.input_type(),
                    rpc.output_type()
                )
            }));
        }
        for message in file
            .message_type
            .iter()
            .filter(|_| package != "google.protobuf")
        {
            let fields = message.field.iter();
            lines.extend(fields.map(|field| {
                format!(
                    "field {package}.{}.{} {}",
                    message.name(),
                    field.name(),
                    field.number()
                )
            }));
        }
    }
    lines
}

/// From the OpenAPI description, which the HTTP tests hold to the server.
fn routes() -> Vec<String> {
    let description: Value =
        serde_json::from_str(include_str!("../../../web/openapi.json")).unwrap();
    let mut lines = Vec::new();
    for (route, item) in description["paths"].as_object().unwrap() {
        lines.push(format!("route {route}"));
        let operation = item.get("get").unwrap_or(&item["post"]);
        for parameter in operation["parameters"].as_array().into_iter().flatten() {
            let shared = parameter["$ref"]
                .as_str()
                .and_then(|pointer| description.pointer(&pointer[1..]));
            lines.push(format!(
                "route {route}?{}",
                shared.unwrap_or(parameter)["name"].as_str().unwrap()
            ));
        }
    }
    for (name, schema) in description["components"]["schemas"].as_object().unwrap() {
        lines.extend(
            schema["properties"]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(key, _)| format!("key http {name}.{key}")),
        );
    }
    lines
}

fn json_keys() -> Vec<String> {
    let scratch = Folder::new();
    let filter = format!("filter catalog --keep topics --to {}/kept", scratch.arg());
    let filter_for_cluster = format!(
        "filter catalog --state state.yaml --to {}/site",
        scratch.arg()
    );
    let push = format!("push catalog --to oci:{}/image", scratch.arg());
    let commands = [
        "validate imageset.yaml",
        "list catalog",
        "list catalog vault",
        "list ../../catalogs/cluster-extension --olm-v1",
        "list ../../catalogs/cluster-extension till --olm-v1",
        "search catalog vault",
        "graph catalog vault",
        "path catalog vault --from 3.0.0",
        "path catalog vault --from 0.0.1",
        "resolve catalog --subscribe topics",
        "resolve catalog --subscribe absent",
        "status ../../catalogs/stuck --state ../../catalogs/stuck/state.yaml -A --olm-v1",
        "plan --state ../../catalogs/releases/state.yaml \
         --release 4.16=../../catalogs/releases/4.16 --release 4.17=../../catalogs/releases/4.17",
        "diff catalog next",
        "images catalog",
        &filter,
        &filter_for_cluster,
        &push,
    ];
    let mut lines = Vec::new();
    for command in commands {
        let args: Vec<&str> = command.split(' ').chain(["-o", "json"]).collect();
        let outcome = Outcome::of(
            opshelf(&args).current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/examples")),
        );
        keys(&outcome.json(), &format!("key {} ", args[0]), &mut lines);
    }
    lines
}

fn keys(value: &Value, path: &str, lines: &mut Vec<String>) {
    value
        .as_array()
        .into_iter()
        .flatten()
        .for_each(|item| keys(item, path, lines));
    for (key, value) in value.as_object().into_iter().flatten() {
        lines.push(format!("{path}.{key}"));
        keys(value, &format!("{path}.{key}"), lines);
    }
}
