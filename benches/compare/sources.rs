//! Loading package manifests, beside upstream's `initializer`.

use crate::Bench;
use crate::measure::command;
use crate::table::Table;

const TIME: &str = "From the folder to a database, ms";
const MEMORY: &str = "Peak memory, MiB";

pub async fn run(bench: &Bench) {
    let manifests = bench.catalog("package-manifests");
    let mut table = Table::default();
    for _ in 0..bench.runs {
        let folder = tempfile::tempdir().expect("there is a temporary folder");
        let [ours, theirs] =
            ["ours.db", "theirs.db"].map(|name| folder.path().join(name).display().to_string());
        let run = command(&bench.ours, &["build", &manifests, "--to", &ours]);
        assert_eq!(run.code, Some(0), "opshelf loads the package manifests");
        table.ours(TIME, run.ms);
        table.ours(MEMORY, run.peak_mib);
        if let Some(initializer) = &bench.initializer {
            let run = command(initializer, &["-m", &manifests, "-o", &theirs]);
            assert_eq!(run.code, Some(0), "initializer loads the package manifests");
            table.other(TIME, run.ms);
            table.other(MEMORY, run.peak_mib);
        }
    }
    table.print_beside("package-manifests", "initializer");
}
