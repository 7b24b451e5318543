//! opm's SQLite catalog.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::files::fits;
use super::{Feed, Linked, Output, Stopped};
use crate::check::{Code, Findings, Spot};
use crate::format::legacy::{Csv, Draft, Property, Site, requirement, split_stored};
use crate::format::parse_json;
use crate::load::pipeline::Failure;
use crate::model::names::Quoted;
use crate::model::{Origin, property_type};
use crate::store::{self, IndexDb, StoredBundle};

pub fn feed(file: u32, path: &Path, feed: &mut Feed<'_, '_, '_>) -> Result<(), Stopped> {
    let origin = Origin::file(file);
    let mut log = path.as_os_str().to_owned();
    log.push("-wal");
    let (message, hint) = if Path::new(&log).metadata().is_ok_and(|log| log.len() > 0) {
        let hint =
            "close the program that has it open, or run `PRAGMA wal_checkpoint(TRUNCATE)` on it";
        (
            "part of this database is still in its `-wal` file".to_owned(),
            hint,
        )
    } else {
        match feed_packages(origin, path, feed) {
            Ok(()) => return Ok(()),
            Err(Failure::Stopped) => return Err(Stopped),
            Err(Failure::Store(store::Error::Foreign)) => (
                "this SQLite database is not an opshelf snapshot, and lacks the tables of opm's `index.db`".to_owned(),
                "give a file from `opshelf build`, or the `/database/index.db` of a catalog image",
            ),
            Err(error) => {
                (format!("the database cannot be read: {error}"), "it is damaged or cut short: fetch it again")
            }
        }
    };
    feed.findings
        .add(Code::UnknownSource, origin, Spot::Offset(0), message, hint);
    Ok(())
}

fn feed_packages(origin: Origin, path: &Path, feed: &mut Feed<'_, '_, '_>) -> Result<(), Failure> {
    let database = IndexDb::open(path)?;
    let from_csv = FromCsv {
        requirements: database.lacks_requirements,
        images: database.lacks_images,
    };
    for (name, default_channel) in database.packages()? {
        let channels = database.channels(&name)?;
        let linked = Arc::new(Linked {
            origin,
            name,
            default_channel,
            channels,
            is_from_template: false,
        });
        let members: BTreeSet<&str> = linked
            .channels
            .iter()
            .flat_map(|it| &it.entries)
            .map(|it| &*it.name)
            .collect();
        if !linked.face().is_some_and(|face| members.contains(face)) {
            let linked = Arc::clone(&linked);
            feed.job(0, move |output| linked.write(&[], output))?;
        }
        for name in members {
            let stored = database.bundle(name)?;
            let bytes = stored
                .as_ref()
                .map_or(usize::MAX, |stored| stored.manifests.len());
            let (true, Some(stored)) = (fits(bytes, origin, &mut feed.findings), stored) else {
                feed.findings.blame(&linked.name);
                continue;
            };
            let linked = Arc::clone(&linked);
            feed.job(bytes, move |output| {
                write(stored, &linked, from_csv, output)
            })?;
        }
    }
    Ok(())
}

/// What an old database has no table for.
#[derive(Clone, Copy)]
struct FromCsv {
    requirements: bool,
    images: bool,
}

fn write(stored: StoredBundle, linked: &Linked, from_csv: FromCsv, output: &mut Output) {
    let name = stored.name.clone();
    let draft = draft(stored, from_csv).unwrap_or_else(|cause| {
        let message = format!(
            "bundle {} of package {} {cause}",
            Quoted(&name),
            Quoted(&linked.name)
        );
        output.findings.add(
            Code::InvalidBundle,
            linked.origin,
            Spot::Offset(0),
            message,
            "build the database again",
        );
        output.findings.blame(&linked.name);
        // It stands in, so that the package has this one error and no other.
        Draft {
            image: "unreadable".to_owned(),
            version: "0.0.0".to_owned(),
            name,
            ..Draft::default()
        }
    });
    linked.write_bundle(linked.origin, &draft, output);
}

fn draft(stored: StoredBundle, from_csv: FromCsv) -> Result<Draft, String> {
    let StoredBundle {
        name,
        version,
        image,
        manifests,
        properties,
        dependencies,
        images,
    } = stored;
    let manifests = split_stored(&manifests)
        .map_err(|error| format!("has manifests that are not JSON: {error}"))?;
    let csv = match manifests.iter().find(|manifest| manifest.is_csv) {
        Some(csv) => {
            let value = parse_json(&csv.json)
                .map_err(|remark| format!("has a CSV that cannot be read: {}", remark.message))?;
            // The tables are what is served, so a fault in the CSV does no harm.
            Csv::read(Site::default(), &value, &mut Findings::default())
        }
        None if manifests.is_empty() => Csv::default(),
        None => return Err("has manifests, but no CSV among them".to_owned()),
    };
    let property = |(kind, json): &(String, String)| match parse_json(json) {
        Ok(value) => Ok(Property::new(kind, &value)),
        Err(remark) => Err(format!(
            "has a value for {} that is {}",
            Quoted(kind),
            remark.message
        )),
    };
    let declared = properties
        .iter()
        .filter(|(kind, _)| kind != property_type::PACKAGE)
        .map(property);
    let required = dependencies
        .iter()
        .map(|dependency| property(dependency).map(|it| requirement(&it)));
    let mut properties = declared
        .chain(required)
        .collect::<Result<BTreeSet<_>, _>>()?;
    let apis = csv.required.iter().filter(|_| from_csv.requirements);
    properties.extend(apis.map(|api| Property::api(property_type::GVK_REQUIRED, api)));

    let (properties, related_images) = (properties.into_iter().collect(), csv.related_images);
    let mut draft = Draft {
        name,
        version,
        release: String::new(),
        image,
        properties,
        related_images,
        manifests,
    };
    draft.relate(if from_csv.images {
        &csv.container_images
    } else {
        &images
    });
    Ok(draft)
}
