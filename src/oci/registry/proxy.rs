//! Chooses the proxy for a URL from the environment, as Go's programs do.

use std::net::IpAddr;

use hyper_util::client::proxy::matcher::Matcher;
use reqwest::Url;

/// Returns the address of the proxy to go through, if there is one.
pub fn for_url(url: &Url) -> Option<String> {
    let for_scheme = variable(&format!("{}_proxy", url.scheme()));
    let proxy = for_scheme.or_else(|| variable("all_proxy"))?;
    let no_proxy = variable("no_proxy").unwrap_or_default();
    is_proxied(url, &no_proxy).then_some(proxy)
}

/// Reads a variable by its name in capitals, or else as it is given.
fn variable(name: &str) -> Option<String> {
    let values = [name.to_uppercase(), name.to_owned()].map(std::env::var);
    values.into_iter().flatten().find(|value| !value.is_empty())
}

/// hyper's matcher knows domains and networks. It knows no loopback, `*` or port.
fn is_proxied(url: &Url, no_proxy: &str) -> bool {
    let entries = no_proxy.split(',').map(str::trim);
    if is_loopback(url) || entries.clone().any(|entry| entry == "*") {
        return false;
    }
    let port = format!(":{}", url.port_or_known_default().unwrap_or_default());
    let hosts: Vec<_> = entries
        .map(|entry| entry.strip_suffix(&port).unwrap_or(entry))
        .map(|host| host.trim_start_matches('*').trim_matches(['[', ']']))
        .collect();
    let matcher = Matcher::builder().all("any").no(hosts.join(",")).build();
    let uri = url.as_str().parse();
    uri.is_ok_and(|uri| matcher.intercept(&uri).is_some())
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost"
        || host
            .parse()
            .is_ok_and(|address: IpAddr| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_means_what_it_does_in_go() {
        let cases = [
            ("https://quay.example", "", true),
            ("https://localhost:5000", "", false),
            ("https://127.0.0.2", "", false),
            ("https://[::1]:5000", "", false),
            ("https://10.0.0.1", "a.example, *", false),
            ("https://10.0.0.1", "10.0.0.0/8", false),
            ("https://10.0.0.1:5000", "10.0.0.1:5000", false),
            ("https://[fd00::1]:5000", "[fd00::1]:5000", false),
            ("https://quay.example", "quay.example:443", false),
            ("https://quay.example", "quay.example:5000", true),
            ("https://cdn.quay.example", "*.quay.example", false),
            ("https://cdn.quay.example", "quay.example", false),
            ("https://notquay.example", "quay.example", true),
        ];
        for (url, no_proxy, expected) in cases {
            let is_proxied = is_proxied(&url.parse().unwrap(), no_proxy);
            assert_eq!(is_proxied, expected, "{url} with NO_PROXY={no_proxy}");
        }
    }
}
