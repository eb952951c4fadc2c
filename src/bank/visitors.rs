//! What a server needs in order to let people in: invitations, and checks that precede a workflow.

use jiff::ToSpan;
use jiff::civil::Date;

use super::{Bank, Location, Session, Token};
use crate::domain::{Action, Details, Digest, Name, Outcome, today};
use crate::gate::{CommitGroup, Gate};
use crate::store::StoredToken;
use crate::{Error, ErrorKind, Result};

const DAYS_TO_ACCEPT: i32 = 7;
const DAYS_OF_ACCESS: i32 = 90;

/// A secret that is shown once, and the last day, in UTC, on which it works.
#[derive(serde::Deserialize)]
#[non_exhaustive]
pub struct Pass {
    pub secret: Token,
    pub expires: Date,
}

/// What a server keeps in place of a token or an identity. It signs in for as long as that does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Credential(pub(super) Digest);

impl Credential {
    pub fn of_token(token: &str) -> Self {
        Self(Digest::of(token.trim()))
    }
}

#[doc(hidden)]
impl Bank {
    /// One for each of a server's threads. Log entries that they make together commit together.
    pub fn open_several(location: &Location, count: usize) -> Result<Vec<Self>> {
        let group = (count > 1).then(CommitGroup::default);
        let open = |_| {
            let mut bank = Self::open(location)?;
            bank.holdings.group = group.clone();
            Ok(bank)
        };
        (0..count).map(open).collect()
    }

    /// Logs no failure, so that a server can limit how many it logs.
    pub fn session_for(&self, Credential(digest): Credential) -> Result<Option<Session<'_>>> {
        let holdings = &self.holdings;
        let Some(account) = holdings.store.account_with_token(digest)? else {
            return Ok(None);
        };
        holdings.resume()?;
        let gate = Gate::of(holdings, account)?;
        Ok(Some(Session { holdings, gate }))
    }

    /// The reason must be the server's own words, never the caller's.
    pub fn log_failed_single_sign_on(&self, reason: &'static str) -> Result<()> {
        (self.holdings).log_turned_away(Action::SignIn, &[(None, reason.into())])
    }

    /// Sums up requests that were turned away with no entry: each account's, and strangers'.
    pub fn log_excess(&self, summaries: &[(Option<Name>, String)]) -> Result<()> {
        (self.holdings).log_turned_away(Action::ExceedLimits, summaries)
    }

    /// Swaps an invitation for a token. Nothing, and no log entry, if it is unknown or used up.
    pub fn accept_invitation(&self, code: &str) -> Result<Option<Pass>> {
        let invitation = invitation_digest(code);
        self.holdings.resume()?;
        let Some(account) = self.holdings.store.account_with_token(invitation)? else {
            return Ok(None);
        };
        let gate = Gate::of(&self.holdings, account)?;
        let permit = gate.permit(Action::AcceptInvitation)?;
        let pass = Pass::lasting(DAYS_OF_ACCESS)?;
        let token = StoredToken {
            digest: pass.secret.digest(),
            account: gate.account().name.clone(),
            expires: Some(pass.expires),
        };
        gate.commit(&permit, Outcome::Done, |transaction| {
            if transaction.account_with_token(invitation)?.is_none() {
                let cause = "this invitation has just been used";
                return Err(Error::new(ErrorKind::Unauthenticated, cause));
            }
            transaction.revoke_token(invitation)?;
            transaction.add_token(&token)?;
            Ok(Details {
                digests: vec![invitation, token.digest],
                ..Details::default()
            })
        })?;
        Ok(Some(pass))
    }
}

#[doc(hidden)]
impl Session<'_> {
    /// For choosing what to show. It records nothing, and allows nothing.
    pub fn may(&self, action: Action) -> bool {
        self.gate.would_permit(action)
    }

    /// Refuses now, and logs it, what a workflow would refuse later.
    pub fn require(&self, action: Action) -> Result<()> {
        self.gate.permit(action).map(drop)
    }

    /// The entry names the token or link, by the digest that its own entry gave.
    pub fn record_sign_in(&self, Credential(digest): Credential) -> Result<()> {
        let permit = self.gate.permit(Action::SignIn)?;
        let details = Details {
            digests: vec![digest],
            ..Details::default()
        };
        self.gate.record(&permit, Outcome::Done, details)
    }

    /// A code that gives an account a token, once. It is listed and revoked as tokens are.
    pub fn invite(&self, name: &Name) -> Result<Pass> {
        let pass = Pass::lasting(DAYS_TO_ACCEPT)?;
        let digest = invitation_digest(pass.secret.expose());
        self.add_credential(name, digest, Some(pass.expires))?;
        Ok(pass)
    }
}

impl Pass {
    fn lasting(days: i32) -> Result<Self> {
        Ok(Self {
            secret: Token::generate()?,
            expires: today().saturating_add(days.days()),
        })
    }
}

/// No text holds the byte 0xff, so no token has an invitation's digest.
fn invitation_digest(code: &str) -> Digest {
    Digest::of([&[0xff], code.trim().as_bytes()].concat())
}
