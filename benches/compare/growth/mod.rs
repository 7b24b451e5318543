//! Runs each command on an input of one and of ten times the size, along one dimension at a time.
//!
//! A ratio near 10 means that the cost follows the input, and one near 100 that it is quadratic.

mod catalogs;
mod dimension;
pub mod documents;
mod files;
mod requirements;

use std::fs;
use std::path::Path;

use crate::Bench;
use crate::measure::{Run, Server, command, ended_children_cpu_ms};
use dimension::Dimension;

const FACTOR: usize = 10;
/// A quick command is repeated until it has cost this much, since CPU time is counted in ticks.
const MIN_CPU_MS: f64 = 200.0;

/// What one run of a command takes.
struct Cost {
    cpu_ms: f64,
    peak_mib: f64,
}

pub fn run(bench: &Bench) {
    let wanted = bench.dimension.as_deref().unwrap_or_default();
    for dimension in [
        catalogs::DIMENSIONS,
        requirements::DIMENSIONS,
        files::DIMENSIONS,
    ]
    .concat()
    {
        if dimension.name.contains(wanted) {
            print_table(&bench.ours, &dimension);
        }
    }
}

fn print_table(binary: &Path, dimension: &Dimension) {
    let sizes = [dimension.size, dimension.size * FACTOR];
    let folders = sizes.map(|size| {
        let folder = tempfile::tempdir().expect("there is a temporary folder");
        (dimension.write)(folder.path(), size);
        folder
    });
    println!(
        "\n| From {} to {} {} | CPU, ms | CPU at ten times | Ratio | Peak, MiB | Peak at ten times | Ratio |\n\
         |---|--:|--:|--:|--:|--:|--:|",
        sizes[0], sizes[1], dimension.name
    );
    for line in dimension.commands.concat() {
        let [small, large] = folders.each_ref().map(|it| cost(binary, it.path(), line));
        let (Some(small), Some(large)) = (small, large) else {
            println!("| `{line}` | It ended with another exit code | | | | | |");
            continue;
        };
        println!(
            "| `{line}` | {:.0} | {:.0} | {:.1} | {:.0} | {:.0} | {:.1} |",
            small.cpu_ms,
            large.cpu_ms,
            large.cpu_ms / small.cpu_ms,
            small.peak_mib,
            large.peak_mib,
            large.peak_mib / small.peak_mib,
        );
    }
}

/// Measures a line of [`Dimension::commands`]. Returns `None` if it does not end as the line says.
fn cost(binary: &Path, folder: &Path, line: &str) -> Option<Cost> {
    let (line, expected_code) = line.strip_prefix("! ").map_or((line, 0), |rest| (rest, 1));
    let prefix = format!("{}/", folder.display());
    let words: Vec<String> = line
        .split(' ')
        .map(|it| it.replace("./", &prefix))
        .collect();
    let args: Vec<&str> = words.iter().map(String::as_str).collect();

    let mut cpu_ms = 0.0;
    let mut count = 0.0;
    loop {
        let _ = fs::remove_dir_all(folder.join("out"));
        let run = run_once(binary, &args);
        if run.code != Some(expected_code) {
            return None;
        }
        cpu_ms += run.cpu_ms;
        count += 1.0;
        if cpu_ms >= MIN_CPU_MS {
            return Some(Cost {
                cpu_ms: cpu_ms / count,
                peak_mib: run.peak_mib,
            });
        }
    }
}

/// Runs a command to its end, or a server until its port opens.
fn run_once(binary: &Path, args: &[&str]) -> Run {
    let ["serve", flags @ ..] = args else {
        return command(binary, args);
    };
    // A server's own count is rounded down by about a tick, which is much of a short start. In a
    // total that goes on from run to run, the rounding cancels out.
    let cpu_before = ended_children_cpu_ms();
    let server = Server::ours(binary, flags);
    let ms = server.start_ms;
    let peak_mib = server.peak_mib();
    drop(server);
    Run {
        ms,
        cpu_ms: ended_children_cpu_ms() - cpu_before,
        peak_mib,
        code: Some(0),
    }
}
