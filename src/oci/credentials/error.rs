//! Why the logins cannot be read. No message holds a credential.

use std::io;
use std::path::PathBuf;

use crate::model::names::Quoted;
use crate::oci::mirrors;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    RegistriesConf(#[from] mirrors::Error),
    #[error("cannot use {}: there is no such file", .path.display())]
    Missing { path: PathBuf },
    #[error("cannot use {}: {cause}", .path.display())]
    Read { path: PathBuf, cause: io::Error },
    /// serde's own message is left out, because it quotes the value that it stumbled on.
    #[error(
        "cannot use {}: it is not the JSON that `docker login` writes, at line {line}, column \
         {column}; log in again",
        .path.display()
    )]
    Parse {
        path: PathBuf,
        line: usize,
        column: usize,
    },
    #[error(
        "cannot use {}: the `auth` of {} is not USER:PASSWORD in base64; log in again",
        .path.display(), Quoted(.scope)
    )]
    Decode { path: PathBuf, scope: String },
}
