//! The registry client: logins, mirrors and pulling. Knows nothing of catalogs.
