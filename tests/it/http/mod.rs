//! `serve --http`. What needs a browser is in `tests/browser`.

mod api;
mod catalogd;
mod client;
mod openapi;
mod page;
