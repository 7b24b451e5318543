pub fn router(_: super::Current, _: &str) -> axum::Router {
    axum::Router::new()
}
