// TRANSITIONAL: goes with why_stuck.
pub struct Listed {
    pub entries: Vec<crate::model::Entry>,
    pub versions: Vec<String>,
}
