//! The flags that give `serve` many catalogs.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::Args;

use crate::cli::plan::catalogs::{CatalogArgument, parse_catalog};
use crate::cli::sources;
use crate::format::catalog_list::check_name;
use crate::load::follow::many::{CatalogDefinition, CatalogList};

#[derive(Args)]
#[command(next_help_heading = "Many catalogs")]
pub struct CatalogFlags {
    /// Serve SOURCE to the clients whose address begins with NAME, as NAME.olm.svc:50051 does. May
    /// be repeated; the sources of one NAME are merged into one catalog
    #[arg(long = "catalog", value_name = "NAME=SOURCE", value_parser = parse_named)]
    named: Vec<(String, Vec<PathBuf>)>,
    /// Also serve the catalog NAME on a port of its own, to any address. May be repeated
    #[arg(
        long = "catalog-port",
        value_name = "NAME=PORT",
        value_parser = parse_port,
        requires = "named"
    )]
    ports: Vec<(String, u16)>,
    /// Serve the catalogs that this YAML file lists, and reload it when it changes. It has a list
    /// `catalogs`, whose items have a `name`, a `source` and perhaps a `port`
    #[arg(long = "catalogs", value_name = "FILE", conflicts_with_all = ["named", "ports"])]
    list_file: Option<PathBuf>,
}

impl CatalogFlags {
    /// Returns `None` if none of these flags is given.
    pub fn to_list(&self) -> anyhow::Result<Option<CatalogList>> {
        if self.named.is_empty() {
            return Ok(self.list_file.clone().map(CatalogList::File));
        }
        let mut catalogs: Vec<CatalogDefinition> = Vec::new();
        for (name, arguments) in &self.named {
            let sources = sources::parse(arguments)?;
            match catalogs.iter_mut().find(|catalog| catalog.name == *name) {
                Some(catalog) => catalog.sources.extend(sources),
                None => catalogs.push(CatalogDefinition {
                    name: name.clone(),
                    sources,
                    port: None,
                }),
            }
        }
        for &(ref name, port) in &self.ports {
            let is_taken = port != 0 && catalogs.iter().any(|other| other.port == Some(port));
            ensure!(!is_taken, "--catalog-port gives the port {port} twice");
            let catalog = catalogs.iter_mut().find(|catalog| catalog.name == *name);
            let catalog = catalog.with_context(|| {
                format!("--catalog-port names `{name}`, which no --catalog does")
            })?;
            let earlier = catalog.port.replace(port);
            ensure!(earlier.is_none(), "--catalog-port names `{name}` twice");
        }
        Ok(Some(CatalogList::Fixed(catalogs)))
    }
}

fn parse_named(text: &str) -> anyhow::Result<(String, Vec<PathBuf>)> {
    let Ok(CatalogArgument {
        namespace: None,
        name: Some(name),
        sources,
    }) = parse_catalog(text)
    else {
        anyhow::bail!("write it as NAME=SOURCE, with the name of the catalog's Service");
    };
    check_name(&name)?;
    Ok((name, sources))
}

fn parse_port(text: &str) -> anyhow::Result<(String, u16)> {
    let (name, port) = text.split_once('=').context("write it as NAME=PORT")?;
    let port = port.parse().ok().context("a port is 0 to 65535")?;
    Ok((name.to_owned(), port))
}
