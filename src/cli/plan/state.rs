//! Reads `--state` files: Kubernetes objects in YAML or JSON.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

use crate::check::{Findings, Spot};
use crate::format::{Splitter, canonical, utf8};
use crate::plan::Objects;

pub fn read(paths: &[PathBuf]) -> anyhow::Result<Objects> {
    let mut objects = Objects::default();
    for path in paths {
        let (name, outcome) = if path == Path::new("-") {
            ("standard input".to_owned(), add(io::stdin(), &mut objects))
        } else {
            (
                path.display().to_string(),
                File::open(path)
                    .map_err(Into::into)
                    .and_then(|file| add(file, &mut objects)),
            )
        };
        outcome.with_context(|| format!("cannot read the state in {name}"))?;
    }
    Ok(objects)
}

fn add(file: impl Read, objects: &mut Objects) -> anyhow::Result<()> {
    let (mut splitter, mut is_empty) = (Splitter::new(utf8(file), 0, false), true);
    while let Some(piece) = splitter.next_piece()? {
        let (mut findings, mut documents) = (Findings::default(), Vec::new());
        piece.parse(&mut findings, &mut |origin, value, _| {
            documents.push((origin.line, canonical::to_string(value)))
        });
        if let Some(finding) = findings
            .kept()
            .iter()
            .find(|finding| finding.code.loses_data())
        {
            let offset = if let Spot::Offset(offset) = finding.spot {
                offset.min(piece.bytes.len())
            } else {
                0
            };
            bail!(
                "line {}: {}",
                piece.origin.after(&piece.bytes[..offset]).line,
                finding.message
            );
        }
        for (line, json) in documents {
            is_empty = false;
            objects
                .add(serde_json::from_str(&json)?)
                .map_err(|cause| anyhow::anyhow!("line {line}: {cause}"))?;
        }
    }
    // As when the command that should have written it failed.
    ensure!(!is_empty, "it is empty");
    Ok(())
}
