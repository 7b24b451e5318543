//! Registry logins, from the files and the credential helpers of Docker and Podman.

mod auth_file;
mod error;
mod helper;
mod login;
mod search;

pub use error::Error;
pub use login::Login;
pub use search::find_all;
