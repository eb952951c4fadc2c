//! Talking to an OpenID Connect provider: the authorisation code flow, with PKCE and a nonce.

use std::io;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use agentbank::{Error, Result};
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreProviderMetadata,
    CoreUserInfoClaims,
};
use openidconnect::{
    AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet,
    EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, IssuerUrl, Nonce, OAuth2TokenResponse,
    PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, Scope, TokenResponse,
};
use url::Url;

use crate::outbound;
use crate::web::locked;

const SECRET_VARIABLE: &str = "AGENTBANK_OIDC_CLIENT_SECRET";
const PATIENCE: Duration = Duration::from_secs(10);
/// A provider publishes a new key well before it signs with it.
const KEYS_LAST: Duration = Duration::from_mins(5);
const LARGEST_REPLY: u64 = 1 << 20;

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

pub struct Provider {
    pub(in crate::web) issuer: IssuerUrl,
    client_id: ClientId,
    secret: ClientSecret,
    discovered: Mutex<Option<(Instant, CoreProviderMetadata)>>,
}

/// The secrets of one browser's try at signing in.
pub(super) struct Attempt {
    pub state: String,
    pub nonce: String,
    pub verifier: String,
}

/// Someone whom the provider has vouched for.
pub(super) struct Person {
    pub subject: String,
    pub verified_email: Option<String>,
}

impl Provider {
    pub fn new(issuer: &str, client_id: &str) -> Result<Self> {
        let issuer = IssuerUrl::new(issuer.trim().into()).ok();
        let issuer = issuer
            .filter(|it| outbound::is_private(it.url()))
            .ok_or_else(|| {
                Error::invalid("--oidc-issuer must be an address like https://login.example.edu")
            })?;
        let secret = std::env::var(SECRET_VARIABLE).ok();
        let secret = secret.filter(|it| !it.trim().is_empty()).ok_or_else(|| {
            Error::invalid(format!(
                "single sign-on needs the client's secret in {SECRET_VARIABLE}"
            ))
        })?;
        Ok(Self {
            issuer,
            client_id: ClientId::new(client_id.into()),
            secret: ClientSecret::new(secret.trim().into()),
            discovered: Mutex::default(),
        })
    }

    /// Where to send the browser.
    pub(super) fn address(&self, attempt: Attempt, return_url: String) -> Result<Url> {
        let verifier = PkceCodeVerifier::new(attempt.verifier);
        let (address, ..) = self
            .client(return_url)?
            .authorize_url(
                CoreAuthenticationFlow::AuthorizationCode,
                || CsrfToken::new(attempt.state),
                || Nonce::new(attempt.nonce),
            )
            .add_scope(Scope::new("email".into()))
            .set_pkce_challenge(PkceCodeChallenge::from_code_verifier_sha256(&verifier))
            .url();
        match self.may_call(&address) {
            true => Ok(address),
            false => Err(Error::failed("the provider's sign-in page has no TLS")),
        }
    }

    /// An error is for the log, so it holds nothing that the browser or the provider said.
    pub(super) fn person(
        &self,
        code: String,
        attempt: Attempt,
        return_url: String,
    ) -> Result<Person, &'static str> {
        let client = (self.client(return_url)).map_err(|_| "the provider could not be reached")?;
        let http = |request| self.fetch(request);
        let tokens = client
            .exchange_code(AuthorizationCode::new(code))
            .map_err(|_| "the provider has no token endpoint")?
            .set_pkce_verifier(PkceCodeVerifier::new(attempt.verifier))
            .request(&http)
            .map_err(|_| "the provider did not accept the code, or this bank's client secret")?;
        let token = tokens.id_token().ok_or("the provider sent no ID token")?;
        let claims = token
            .claims(&client.id_token_verifier(), &Nonce::new(attempt.nonce))
            .map_err(
                |_| "the ID token failed a check of its signature, issuer, audience, nonce or time",
            )?;
        let subject = claims.subject();
        let (mut email, mut is_verified) = (claims.email().cloned(), claims.email_verified());
        // Many providers give the address only on request.
        if is_verified.is_none()
            && let Ok(request) =
                client.user_info(tokens.access_token().clone(), Some(subject.clone()))
            && let Ok::<CoreUserInfoClaims, _>(more) = request.request(&http)
        {
            (email, is_verified) = (more.email().cloned(), more.email_verified());
        }
        Ok(Person {
            subject: subject.to_string(),
            verified_email: email
                .filter(|_| is_verified == Some(true))
                .map(String::from),
        })
    }

    fn client(&self, return_url: String) -> Result<Client> {
        let metadata = self.metadata()?;
        let methods = metadata.token_endpoint_auth_methods_supported();
        let takes_basic =
            methods.is_none_or(|all| all.contains(&CoreClientAuthMethod::ClientSecretBasic));
        let (id, secret) = (self.client_id.clone(), self.secret.clone());
        Ok(
            CoreClient::from_provider_metadata(metadata, id, Some(secret))
                .set_redirect_uri(RedirectUrl::new(return_url).map_err(Error::failed)?)
                .set_auth_type(match takes_basic {
                    true => AuthType::BasicAuth,
                    false => AuthType::RequestBody,
                }),
        )
    }

    fn metadata(&self) -> Result<CoreProviderMetadata> {
        let known = locked(&self.discovered).clone();
        if let Some((_, metadata)) = known.filter(|(since, _)| since.elapsed() < KEYS_LAST) {
            return Ok(metadata);
        }
        let metadata = CoreProviderMetadata::discover(&self.issuer, &|request| self.fetch(request))
            .map_err(|cause| {
                let detail = std::error::Error::source(&cause);
                let detail = detail.map_or(String::new(), |detail| format!(": {detail}"));
                Error::failed(format!(
                    "{} gave no usable settings ({cause}{detail})",
                    *self.issuer
                ))
            })?;
        *locked(&self.discovered) = Some((Instant::now(), metadata.clone()));
        Ok(metadata)
    }

    /// A provider elsewhere may not point at this machine's unencrypted ports.
    fn may_call(&self, url: &Url) -> bool {
        url.scheme() == "https"
            || (self.issuer.url().scheme() == "http" && outbound::is_private(url))
    }

    fn fetch(&self, request: HttpRequest) -> io::Result<HttpResponse> {
        let url = Url::parse(&request.uri().to_string()).map_err(io::Error::other)?;
        if !self.may_call(&url) {
            return Err(io::Error::other("one of its addresses has no TLS"));
        }
        let (agent, (head, body)) = (outbound::agent(&url, Some(PATIENCE)), request.into_parts());
        let response = match body.is_empty() {
            true => agent.run(ureq::http::Request::from_parts(head, ())),
            false => agent.run(HttpRequest::from_parts(head, body)),
        };
        let (head, body) = response.map_err(io::Error::other)?.into_parts();
        let body = body.into_with_config().limit(LARGEST_REPLY).read_to_vec();
        Ok(HttpResponse::from_parts(
            head,
            body.map_err(io::Error::other)?,
        ))
    }
}
