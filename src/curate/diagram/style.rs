//! The colours that Mermaid, DOT and SVG diagrams share.

use super::shapes::{Shape, ShapeKind};

pub const PATH_COLOUR: &str = "#d9480f";
pub const PATH_STROKE_WIDTH: usize = 3;
pub const PROBLEM_COLOUR: &str = "#c92a2a";

pub struct ShapeStyle {
    pub fill: &'static str,
    pub outline: &'static str,
    pub is_dashed: bool,
}

impl ShapeStyle {
    pub fn of(shape: &Shape) -> Self {
        let mut style = if shape.is_head {
            Self::solid("#d3f9d8", "#2b8a3e")
        } else {
            Self::of_kind(shape.kind)
        };
        if shape.is_on_path {
            style.outline = PATH_COLOUR;
        }
        style
    }

    fn of_kind(kind: ShapeKind) -> Self {
        match kind {
            ShapeKind::Entry => Self::solid("#e7f5ff", "#1864ab"),
            ShapeKind::Skipped => Self::solid("#f1f3f5", "#868e96"),
            ShapeKind::Range => Self::solid("#f3f0ff", "#7048e8"),
            ShapeKind::Absent => Self {
                fill: "#ffffff",
                outline: PROBLEM_COLOUR,
                is_dashed: true,
            },
        }
    }

    fn solid(fill: &'static str, outline: &'static str) -> Self {
        Self {
            fill,
            outline,
            is_dashed: false,
        }
    }
}
