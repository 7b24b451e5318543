//! The queries for a package's icon, and for the documents that `filter` and `add` rewrite.

use super::{Error, Reader, Result, compress};
use crate::model::{FileId, Icon, Origin};

impl Reader<'_> {
    pub fn package_icon(self, name: &str) -> Result<Option<Icon>> {
        let sql = "SELECT media_type, base64 FROM package CROSS JOIN icon ON package_id = id
                   WHERE name = ? AND octet_length(base64) > 0 ORDER BY id";
        self.one(sql, [name], |row| {
            Ok(Icon {
                media_type: row.get(0)?,
                base64: row.get(1)?,
            })
        })
    }

    /// The header of every document, in catalog order.
    pub fn headers(self) -> Result<Vec<Header>> {
        let sql = "SELECT id, schema, iif(schema = 'olm.package', name, package), name,
                          file_id, byte_offset, byte_length, line
                   FROM document ORDER BY id";
        self.map(sql, [], |row| {
            let (id, schema, package, name, file, offset, length, line): (
                _,
                _,
                _,
                _,
                _,
                i64,
                _,
                _,
            ) = row.try_into()?;
            Ok(Header {
                id,
                schema,
                package,
                name,
                origin: Origin {
                    file: FileId(file),
                    offset: offset as u64,
                    length,
                    line,
                },
            })
        })
    }

    /// The whole of a document, as canonical JSON.
    pub fn json_of(self, header: &Header) -> Result<Vec<u8>> {
        let sql = "SELECT zstd FROM document_json WHERE document_id = ?";
        self.one(sql, [header.id], |row| {
            compress::unpack(row.get_ref(0)?.as_blob()?)
        })?
        .ok_or(Error::Damaged)
    }

    /// A file's path below its source.
    pub fn file_name(self, file: FileId) -> Result<String> {
        self.one("SELECT name FROM file WHERE id = ?", [file.0], |row| {
            Ok(row.get(0)?)
        })?
        .ok_or(Error::Damaged)
    }
}

/// What tells one document from another.
pub struct Header {
    id: i64,
    pub schema: String,
    /// The one that it declares or belongs to.
    pub package: String,
    pub name: String,
    pub origin: Origin,
}

// TRANSITIONAL: the server should call `curate` with the snapshot.
mod transitional {
    use super::{Error, Reader, Result};
    use crate::curate::{self, PackageListingView, SearchIndex};
    use crate::model::{
        Api, Catalog, CatalogError, Detail, NotFound, PackageContents, PackageLabel,
    };

    struct Browsed<'a>(Reader<'a>);

    impl Reader<'_> {
        pub fn summaries(self) -> Result<Vec<SearchIndex>> {
            let index = SearchIndex::build(&Browsed(self)).map_err(std::io::Error::other)?;
            Ok(vec![index])
        }

        pub fn package_listing(self, name: &str) -> Result<Result<PackageListingView, NotFound>> {
            match curate::list_package(&Browsed(self), name, None) {
                Ok(listing) => Ok(Ok(listing)),
                Err(curate::Error::NotFound(error)) => Ok(Err(error)),
                Err(curate::Error::Catalog(error)) => Err(Error::Io(std::io::Error::other(error))),
            }
        }
    }

    fn unsupported() -> CatalogError {
        CatalogError::new(std::io::Error::from(std::io::ErrorKind::Unsupported))
    }

    impl Catalog for Browsed<'_> {
        fn package_names(&self) -> Result<Vec<String>, CatalogError> {
            self.0.named_packages().map_err(CatalogError::new)
        }

        fn package(&self, name: &str, detail: Detail) -> Result<PackageContents, CatalogError> {
            self.0.package(name, detail).map_err(CatalogError::new)
        }

        fn csv(&self, package: &str, bundle: &str) -> Result<Option<String>, CatalogError> {
            self.0.csv_json(package, bundle).map_err(CatalogError::new)
        }

        fn providers(&self, _: &Api) -> Result<Vec<String>, CatalogError> {
            Err(unsupported())
        }

        fn labels(&self) -> Result<Vec<PackageLabel>, CatalogError> {
            Err(unsupported())
        }

        fn manifests(&self, _: &str, _: &str) -> Result<Vec<String>, CatalogError> {
            Err(unsupported())
        }
    }
}
