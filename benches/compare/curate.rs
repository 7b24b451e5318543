//! The commands that browse and cut catalogs: each beside a cold start of its sources, and on a
//! snapshot.

use std::fs;
use std::path::Path;

use crate::Bench;
use crate::growth::documents::{catalog_source, installed, operator_group, write_json};
use crate::measure::{Server, command};
use crate::table::Table;

pub async fn run(bench: &Bench) {
    let scratch = tempfile::tempdir().expect("the temporary folder is writable");
    let place = |name: &str| scratch.path().join(name).display().to_string();
    let full = bench.catalog("community-full");
    let bundle = bench.catalog("bundles/etcd/0.9.4");
    let snapshot = place("full.db");
    let result = place("result");
    let copy = place("copy");
    assert_eq!(
        command(&bench.ours, &["build", &full, "--to", &snapshot]).code,
        Some(0)
    );

    let folders = fs::read_dir(&full).expect("the catalog is readable");
    let packages: Vec<String> = folders
        .flatten()
        .map(|folder| folder.file_name().display().to_string())
        .collect();
    let releases = ["4.16", "4.17"].map(|release| format!("{release}={full}"));
    let state = place("state.json");
    let mut objects = vec![catalog_source(), operator_group("default")];
    objects.extend(installed("default", "datadog-operator", 1));
    write_json(Path::new(&state), objects);

    let mut cold = Table::default();
    let mut memory = Table::default();
    let mut warm = Table::default();
    let timed = |args: &[&str]| {
        let _ = fs::remove_dir_all(&result);
        let run = command(&bench.ours, args);
        assert_eq!(run.code, Some(0), "{args:?}");
        run
    };
    for _ in 0..bench.runs {
        // Without the package, `add` has it to write.
        let _ = fs::remove_dir_all(&copy);
        copy_folder(Path::new(&full), Path::new(&copy));
        fs::remove_dir_all(Path::new(&copy).join("etcd")).expect("the catalog has etcd");
        let topology = "rabbitmq-messaging-topology-operator";
        let commands: [(&str, u32, &[&str]); _] = [
            ("list", 1, &["list", &full]),
            ("search", 1, &["search", &full, "message", "queue"]),
            ("graph", 1, &["graph", &full, "hive-operator", "-o", "svg"]),
            ("diff, beside two cold starts", 2, &["diff", &full, &full]),
            (
                "filter",
                1,
                &[
                    "filter",
                    &full,
                    "--keep",
                    "infinispan",
                    "--keep",
                    topology,
                    "--to",
                    &result,
                ],
            ),
            (
                "images",
                1,
                &["images", &full, "--mirror", "mirror.example.com/{host}"],
            ),
            ("add", 1, &["add", &bundle, "--to", &copy]),
        ];
        for (name, loads, args) in commands {
            let run = timed(args);
            cold.ours(name, run.ms);
            cold.other(
                name,
                (0..loads)
                    .map(|_| Server::ours(&bench.ours, &[&full]).start_ms)
                    .sum(),
            );
            memory.ours(args[0], run.peak_mib);
        }
        let mut whole_filter = vec!["filter", &full, "--to", &result];
        whole_filter.extend(packages.iter().flat_map(|name| ["--keep", name]));
        let layout = format!("oci:{result}:latest");
        let mirror = "mirror.example.com/{host}";
        let for_memory_only: [(&str, &[&str]); _] = [
            ("validate", &["validate", &full]),
            ("render", &["render", &full]),
            ("render, as YAML", &["render", &full, "-o", "yaml"]),
            ("push", &["push", &full, "--to", &layout]),
            ("filter, keeping every package", &whole_filter),
            (
                "images, as JSON with mirror sets",
                &[
                    "images",
                    &full,
                    "--mirror",
                    mirror,
                    "--manifests",
                    &result,
                    "-o",
                    "json",
                ],
            ),
            (
                "remove",
                &["remove", "hive-operator.v1.1.6", "--from", &copy, "--force"],
            ),
            (
                "deprecate",
                &["deprecate", "etcd", "--message", "old", "--in", &copy],
            ),
            ("path", &["path", &full, "etcd", "--from", "0.9.0"]),
            ("resolve", &["resolve", &full, "--subscribe", topology]),
            ("status", &["status", &full, "-A", "--state", &state]),
            (
                "plan",
                &[
                    "plan",
                    "--state",
                    &state,
                    "--release",
                    &releases[0],
                    "--release",
                    &releases[1],
                ],
            ),
        ];
        for (name, args) in for_memory_only {
            memory.ours(name, timed(args).peak_mib);
        }
        let of_one_package: [&[&str]; _] = [
            &["list", &snapshot, "hive-operator"],
            &["graph", &snapshot, "hive-operator"],
            &["diff", &snapshot, &snapshot, "--package", "hive-operator"],
            &["filter", &snapshot, "--keep", topology, "--to", &result],
            &["images", &snapshot, "--package", "hive-operator"],
        ];
        for args in of_one_package {
            warm.ours(args[0], timed(args).ms);
        }
        warm.ours(
            "search, of every package",
            timed(&["search", &snapshot, "message", "queue"]).ms,
        );
    }
    cold.print_beside("On community-full, ms", "cold start");
    memory.print("Peak resident memory on community-full, MiB");
    warm.print("One package of a snapshot of community-full, ms");
}

pub fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).expect("the temporary folder is writable");
    for entry in fs::read_dir(from)
        .expect("the catalog is readable")
        .flatten()
    {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &target);
        } else {
            fs::copy(entry.path(), target).expect("the temporary folder has room");
        }
    }
}
