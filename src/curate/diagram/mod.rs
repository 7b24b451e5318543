//! Draws upgrade graphs for people. A skipRange is one arrow, however many bundles it holds.
//!
//! `builder` decides which shapes and arrows to draw, and each format has a file that writes them.

mod builder;
mod dot;
mod mermaid;
mod shapes;
mod style;
mod svg;
mod text;

pub use shapes::Diagram;
