//! Hands the packages of an `index.db` to the sink, with one job for each bundle.

use std::path::Path;
use std::sync::Arc;

use super::bundle::BundleRows;
use super::database::IndexDb;
use super::error::Error;
use crate::check::Code;
use crate::format::manifests::AssembledBundle;
use crate::model::names::Quoted;
use crate::model::{Bundle, FileId, Origin};
use crate::source::files::{FileTable, report_file};
use crate::source::read::shared::linked_package::LinkedPackage;
use crate::source::read::shared::whole_file;
use crate::source::read::sink::{JobOutput, Sink, Stopped};

pub fn read<'a>(file: FileId, files: &FileTable, sink: &mut impl Sink<'a>) -> Result<(), Stopped> {
    let Err(error) = read_packages(file, files.path(file), sink) else {
        return Ok(());
    };
    let hint = match error {
        Error::Stopped(stopped) => return Err(stopped),
        Error::UnmergedLog => {
            "close the program that has it open, or run `PRAGMA wal_checkpoint(TRUNCATE)` on it"
        }
        Error::NotACatalog => {
            "give a file from `opshelf build`, or the `/database/index.db` of a catalog image"
        }
        Error::Locate(_) | Error::Query(_) => "it is damaged or truncated: fetch it again",
    };
    report_file(
        Code::UnknownSource,
        file,
        error.to_string(),
        hint,
        sink.findings(),
    );
    Ok(())
}

fn read_packages<'a>(file: FileId, path: &Path, sink: &mut impl Sink<'a>) -> Result<(), Error> {
    let database = IndexDb::open(file, path)?;
    for row in database.packages()? {
        let package = LinkedPackage {
            file,
            channels: database.channels(&row.name)?,
            name: row.name,
            default_channel: row.default_channel,
            is_from_template: false,
        };
        read_package(&Arc::new(package), &database, sink)?;
    }
    Ok(())
}

fn read_package<'a>(
    package: &Arc<LinkedPackage>,
    database: &IndexDb,
    sink: &mut impl Sink<'a>,
) -> Result<(), Error> {
    let names = package.bundle_names();
    if !package
        .default_channel_head()
        .is_some_and(|head| names.contains(head))
    {
        // No bundle's job will write the package, and the checks must see what is wrong with it.
        let package = Arc::clone(package);
        sink.add_job(0, move |output| package.write(&[], output))?;
    }
    let origin = Origin::file(package.file);
    for name in names {
        let Some(rows) = database.bundle(name)? else {
            whole_file::report_large_bundle(origin, sink.findings());
            sink.assessment().mark_invalid(&package.name);
            continue;
        };
        let bytes = rows.manifests.len();
        if !whole_file::check_bundle_size(bytes, origin, sink.findings()) {
            sink.assessment().mark_invalid(&package.name);
            continue;
        }
        let package = Arc::clone(package);
        sink.add_job(bytes, move |output| write_bundle(rows, &package, output))?;
    }
    Ok(())
}

fn write_bundle(rows: BundleRows, package: &LinkedPackage, output: &mut dyn JobOutput) {
    let name = rows.bundle.name.clone();
    let bundle = match rows.assemble() {
        Ok(bundle) => bundle,
        Err(error) => {
            let message = format!(
                "bundle {} of package {} {error}",
                Quoted(&name),
                Quoted(&package.name)
            );
            let hint = "build the database again";
            report_file(
                Code::InvalidBundle,
                package.file,
                message,
                hint,
                output.findings(),
            );
            output.assessment().mark_invalid(&package.name);
            placeholder(name, package.file)
        }
    };
    package.write_bundle(&bundle, output);
}

/// Makes a stand-in for a bundle that cannot be read, so that its package has no other error.
fn placeholder(name: String, file: FileId) -> AssembledBundle {
    let bundle = Bundle {
        origin: Origin::file(file),
        name,
        version: "0.0.0".to_owned().into(),
        image: Some("unreadable".to_owned()),
        ..Bundle::default()
    };
    AssembledBundle::new(bundle, Vec::new(), [])
}
