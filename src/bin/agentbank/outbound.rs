//! This program's own calls to a bank's server or a sign-on provider.

use std::sync::Arc;
use std::time::Duration;

use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy};
use url::{Host, Url};

const TO_CONNECT: Duration = Duration::from_secs(20);

/// Whether nobody on the network can read what is sent there.
pub fn is_private(url: &Url) -> bool {
    url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url))
}

/// For `url`'s host. It follows no redirect, since that could carry a secret elsewhere.
pub fn agent(url: &Url, patience: Option<Duration>) -> Agent {
    // Deprecated for having no post-quantum key exchange, which docs/web.md says.
    #[allow(deprecated)]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(provider));
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("agentbank/", env!("CARGO_PKG_VERSION")))
        .max_redirects(0)
        .proxy(Proxy::try_from_env().filter(|_| !is_loopback(url)))
        .http_status_as_error(false)
        .timeout_connect(Some(TO_CONNECT))
        .timeout_global(patience);
    config.build().into()
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only decides. No socket is opened.
    #[test]
    fn only_loopback_is_called_in_the_clear() {
        let is_called = |url: &str| is_private(&url.parse().unwrap());
        for url in ["https://bank.invalid", "http://LOCALHOST:1", "http://[::1]"] {
            assert!(is_called(url), "{url}");
        }
        for url in [
            "http://bank.invalid",
            "http://localhost.invalid",
            "http://127.0.0.1@bank.invalid",
            "ftp://localhost",
        ] {
            assert!(!is_called(url), "{url}");
        }
    }
}
