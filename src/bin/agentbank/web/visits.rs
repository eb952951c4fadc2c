//! Browsers that are signed in. A cookie names a visit, and its credential stays in the server's memory.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use agentbank::Result;
use agentbank::bank::Credential;
use axum::http::HeaderMap;

use super::cookies::{Cookie, hashed, same_secret};
use super::{Address, locked, random_hex};

const LONGEST_VISIT: Duration = Duration::from_hours(8);
const LONGEST_PAUSE: Duration = Duration::from_hours(1);
const MOST_VISITS_A_TOKEN: usize = 20;

/// Kept under the digest of each cookie, so that the time of a look-up tells nothing.
#[derive(Default)]
pub(super) struct Visits(Mutex<HashMap<Vec<u8>, Visit>>);

#[derive(Clone)]
pub(super) struct Visit {
    key: Vec<u8>,
    pub credential: Credential,
    /// Our pages send this with each change. Another site's cannot read it.
    pub csrf: String,
    began: Instant,
    seen: Instant,
}

impl Visits {
    /// Returns the `Set-Cookie` header.
    pub(super) fn begin(&self, address: &Address, credential: Credential) -> Result<String> {
        let (secret, now) = (random_hex()?, Instant::now());
        let visit = Visit {
            key: hashed(&secret),
            credential,
            csrf: random_hex()?,
            began: now,
            seen: now,
        };
        let mut visits = locked(&self.0);
        visits.retain(|_, visit| visit.lasts(now));
        let same_token = || {
            visits
                .values()
                .filter(|other| other.credential == credential)
        };
        if same_token().count() >= MOST_VISITS_A_TOKEN
            && let Some(stalest) = same_token().min_by_key(|other| other.seen).cloned()
        {
            visits.remove(&stalest.key);
        }
        visits.insert(visit.key.clone(), visit);
        Ok(Cookie::VISIT.set(address, &secret, LONGEST_VISIT))
    }

    pub(super) fn find(&self, address: &Address, headers: &HeaderMap) -> Option<Visit> {
        let (secret, now) = (Cookie::VISIT.find(address, headers)?, Instant::now());
        let mut visits = locked(&self.0);
        visits.retain(|_, visit| visit.lasts(now));
        let visit = visits.get_mut(&hashed(secret))?;
        visit.seen = now;
        Some(visit.clone())
    }

    /// Returns the `Set-Cookie` header that clears the cookie.
    pub(super) fn end(&self, address: &Address, visit: &Visit) -> String {
        locked(&self.0).remove(&visit.key);
        Cookie::VISIT.set(address, "", Duration::ZERO)
    }
}

impl Visit {
    pub(super) fn is_proved_by(&self, csrf: &str) -> bool {
        same_secret(csrf, &self.csrf)
    }

    fn lasts(&self, now: Instant) -> bool {
        now - self.began < LONGEST_VISIT && now - self.seen < LONGEST_PAUSE
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_visit_ends_after_a_pause_and_at_the_end_of_a_day() {
        let began = Instant::now();
        let at = |minutes| began + Duration::from_mins(minutes);
        let lasts = |seen, now| {
            let visit = Visit {
                key: Vec::new(),
                credential: Credential::of_token(""),
                csrf: String::new(),
                began,
                seen: at(seen),
            };
            visit.lasts(at(now))
        };
        assert!(lasts(400, 459));
        assert!(!lasts(400, 460));
        assert!(!lasts(479, 480));
    }
}
