pub async fn run(_: &crate::Bench) {}
