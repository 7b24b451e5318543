//! Kubernetes objects, from files or from the API server.
