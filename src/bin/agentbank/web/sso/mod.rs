//! Single sign-on. The provider says who someone is, and only a steward's link lets them in.
//!
//! An attempt's state, nonce and verifier all derive from one cookie. So they are bound to the
//! browser that began it, and strangers cannot fill the server's memory with attempts.

mod provider;

use std::time::{Duration, Instant};

use agentbank::bank::{Bank, Location};
use agentbank::{Error, Result};
use axum::http::StatusCode;
use axum::http::header::SET_COOKIE;
use axum::response::{AppendHeaders, IntoResponse};
use ring::hmac;
use serde::Deserialize;

use super::cookies::{Cookie, same_secret};
use super::reply::{self, Answer, Stop};
use super::route::{Call, Handler, Route};
use super::workers::Workers;
use super::{pages, random_hex};
use provider::Attempt;
pub use provider::Provider;

const LONGEST_ATTEMPT: Duration = Duration::from_mins(15);
const THREADS: usize = 2;

pub(super) struct SingleSignOn {
    pub provider: Provider,
    /// A slow provider must not hold up other requests.
    pub workers: Workers,
    key: hmac::Key,
    began: Instant,
}

/// What the provider sends the browser back with.
#[derive(Deserialize)]
struct Returned {
    state: Option<String>,
    code: Option<String>,
}

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::new("GET /sso", Handler::Entrance(leave)),
        Route::new("GET /sso/return", Handler::Entrance(come_back)),
    ]
}

impl SingleSignOn {
    pub(super) fn start(provider: Provider, location: &Location) -> Result<Self> {
        Ok(Self {
            provider,
            workers: Workers::start(location, THREADS)?,
            key: hmac::Key::new(hmac::HMAC_SHA256, random_hex()?.as_bytes()),
            began: Instant::now(),
        })
    }

    pub(super) fn of(call: &Call) -> Answer<&Self> {
        let absent = || Stop::new(StatusCode::NOT_FOUND, "this server has no single sign-on");
        call.app.sso.as_ref().ok_or_else(absent)
    }

    /// It begins with its time. Changing that changes the state, which then matches nothing.
    fn new_seed(&self) -> Result<String> {
        Ok(format!(
            "{}.{}",
            self.began.elapsed().as_secs(),
            random_hex()?
        ))
    }

    fn attempt(&self, seed: &str) -> Option<Attempt> {
        let made = Duration::from_secs(seed.split_once('.')?.0.parse().ok()?);
        let derive = |part| hex::encode(hmac::sign(&self.key, format!("{part} {seed}").as_bytes()));
        (self.began.elapsed().checked_sub(made)? < LONGEST_ATTEMPT).then(|| Attempt {
            state: derive("state"),
            nonce: derive("nonce"),
            verifier: derive("verifier"),
        })
    }
}

/// Reached by a link. A form's redirect to the provider would break `form-action 'self'`.
fn leave(_: &Bank, call: &Call) -> Answer {
    let sso = SingleSignOn::of(call)?;
    let seed = sso.new_seed()?;
    let attempt = sso.attempt(&seed);
    let attempt = attempt.ok_or_else(|| Error::failed("the clock has jumped; try again"))?;
    let address = sso
        .provider
        .address(attempt, return_url(call))
        .map_err(|cause| {
            let cause =
                format!("single sign-on is not working: {cause}. A token still signs you in");
            Stop::new(StatusCode::BAD_GATEWAY, cause)
        })?;
    let cookie = Cookie::SIGN_ON.set(&call.app.address, &seed, LONGEST_ATTEMPT);
    Ok(reply::with(
        SET_COOKIE,
        cookie,
        reply::redirect(address.as_str()),
    ))
}

fn come_back(bank: &Bank, call: &Call) -> Answer {
    let (sso, address) = (SingleSignOn::of(call)?, &call.app.address);
    let forget = (SET_COOKIE, Cookie::SIGN_ON.set(address, "", Duration::ZERO));
    let refuse = |reason: &'static str, subject: Option<&str>| -> Answer {
        if call.app.limits.admits_failure() {
            bank.log_failed_single_sign_on(reason)?;
        }
        let page = reply::html(pages::not_signed_on(reason, subject));
        Ok((StatusCode::FORBIDDEN, [forget.clone()], page).into_response())
    };

    let Returned { state, code } = call.input()?;
    let attempt = Cookie::SIGN_ON
        .find(address, &call.headers)
        .and_then(|seed| sso.attempt(seed))
        .filter(|attempt| state.is_some_and(|state| same_secret(&state, &attempt.state)));
    let Some(attempt) = attempt else {
        return refuse(
            "the sign-in was not begun in this browser, or took too long",
            None,
        );
    };
    let Some(code) = code else {
        return refuse("the provider refused, or the sign-in was cancelled", None);
    };
    let person = match sso.provider.person(code, attempt, return_url(call)) {
        Ok(person) => person,
        Err(reason) => return refuse(reason, None),
    };
    let email = person.verified_email.as_deref();
    let credential = bank.credential_for(&sso.provider.issuer, &person.subject, email)?;
    let session = credential.map(|it| bank.session_for(it)).transpose()?;
    let Some((credential, session)) = credential.zip(session.flatten()) else {
        let reason = match email {
            Some(_) => "no steward has linked this identity to an account",
            None => {
                "no steward has linked this subject to an account, and the provider gave no verified address"
            }
        };
        return refuse(reason, Some(&person.subject));
    };
    call.app.limits.admit_request(&session.account().name)?;
    session.record_sign_in(credential)?;
    let visit = (SET_COOKIE, call.app.visits.begin(address, credential)?);
    // After a redirect the browser would still count this as the provider's doing, and would hold
    // back the visit's strict cookie. A page of ours makes the next step our own.
    Ok((
        AppendHeaders([forget, visit]),
        reply::html(pages::signed_on()),
    )
        .into_response())
}

fn return_url(call: &Call) -> String {
    format!("{}/sso/return", call.app.address.url())
}
