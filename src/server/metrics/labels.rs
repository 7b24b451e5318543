//! The labels of a series.

pub type Labels = Vec<(&'static str, String)>;

/// Puts the `catalog` label before the others. The series of a sole catalog have none.
pub fn labels(catalog: Option<&str>, others: &[(&'static str, &str)]) -> Labels {
    let catalog = catalog.map(|name| ("catalog", name));
    let all = catalog.iter().chain(others);
    all.map(|&(key, value)| (key, value.to_owned())).collect()
}
