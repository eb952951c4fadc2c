//! Issuing, listing and revoking the tokens of existing accounts.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{Session, Token};
use crate::domain::{Account, Action, Details, Digest, Name, Outcome, Role, today};
use crate::gate::Permit;
use crate::store::{Store, StoredToken};
use crate::vault::write_private;
use crate::{Error, Result};

#[derive(Debug, Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct TokenRecord {
    /// Names the token without giving it away.
    pub id: String,
    pub account: Name,
    /// The last day, in UTC, on which it works.
    #[schemars(with = "Option<String>")]
    pub expires: Option<Date>,
    pub expired: bool,
}

impl From<&StoredToken> for TokenRecord {
    fn from(token: &StoredToken) -> Self {
        Self {
            id: format!("{:.8}", token.digest),
            account: token.account.clone(),
            expires: token.expires,
            expired: token.expires.is_some_and(|last_day| last_day < today()),
        }
    }
}

impl Session<'_> {
    pub fn tokens(&self) -> Result<Vec<TokenRecord>> {
        let permit = self.gate.permit(Action::ListUsers)?;
        self.gate
            .record(&permit, Outcome::Done, Details::default())?;
        Ok(self
            .holdings
            .store
            .tokens()?
            .iter()
            .map(Into::into)
            .collect())
    }

    /// Adds a token to an account. Its other tokens go on working.
    pub fn issue_token(&self, name: &Name, expires: Option<Date>) -> Result<(Token, TokenRecord)> {
        let token = Token::generate()?;
        let record = self.add_credential(name, token.digest(), expires)?;
        Ok((token, record))
    }

    pub(super) fn add_credential(
        &self,
        name: &Name,
        digest: Digest,
        expires: Option<Date>,
    ) -> Result<TokenRecord> {
        let permit = self.gate.permit(Action::IssueToken)?;
        self.check_may_equip(&permit, name)?;
        check_last_day(expires)?;
        let stored = StoredToken {
            digest,
            account: name.clone(),
            expires,
        };
        self.gate.commit(&permit, Outcome::Done, |transaction| {
            account_named(transaction, name)?;
            transaction.add_token(&stored)?;
            Ok(Details {
                digests: vec![stored.digest],
                ..Details::about(name)
            })
        })?;
        Ok((&stored).into())
    }

    pub(super) fn check_may_equip(&self, permit: &Permit, name: &Name) -> Result<()> {
        let account = account_named(&self.holdings.store, name)?;
        if account.role == Role::Steward && *name != self.account().name {
            let reason = "a steward may not issue another steward's token, or link their identity, or one \
                          person could give two approvals. Add a new account, or use `agentbank key recover --steward`";
            return Err(self.gate.refuse(permit, Details::about(name), reason));
        }
        Ok(())
    }

    /// Replaces the token that lies beside the bank's keys with a new one for this account.
    pub fn renew_local_token(&self) -> Result<TokenRecord> {
        let (token, record) = self.issue_token(&self.account().name, None)?;
        write_private(&self.holdings.keys.token_file(), token.expose())?;
        Ok(record)
    }

    /// Revokes one of an account's tokens, or all of them, and says how many that was.
    pub fn revoke_tokens(&self, name: &Name, id: Option<&str>) -> Result<usize> {
        let permit = self.gate.permit(Action::RevokeToken)?;
        self.revoke_where(&permit, name, |token| {
            id.is_none_or(|id| id.eq_ignore_ascii_case(&TokenRecord::from(token).id))
        })
    }

    pub(super) fn revoke_where(
        &self,
        permit: &Permit,
        name: &Name,
        is_meant: impl Fn(&StoredToken) -> bool,
    ) -> Result<usize> {
        self.gate.commit_returning(permit, |transaction| {
            account_named(transaction, name)?;
            let (revoked, kept): (Vec<_>, Vec<_>) = transaction
                .tokens()?
                .into_iter()
                .partition(|token| token.account == *name && is_meant(token));
            if revoked.is_empty() {
                return Err(Error::not_found(format!(
                    "{name} has no such token; see `agentbank token list`"
                )));
            }
            if !some_steward_can_sign_in(transaction, &kept)? {
                return Err(Error::invalid(
                    "no steward could sign in after this; first run `agentbank token issue`",
                ));
            }
            let digests: Vec<_> = revoked.iter().map(|token| token.digest).collect();
            for digest in &digests {
                transaction.revoke_token(*digest)?;
            }
            let details = Details {
                digests,
                ..Details::about(name)
            };
            Ok((Outcome::Done, details, revoked.len()))
        })
    }
}

pub(super) fn some_steward_can_sign_in(store: &Store, tokens: &[StoredToken]) -> Result<bool> {
    let can_sign_in = |account: &Account| {
        let mut own = tokens.iter().filter(|token| token.account == account.name);
        account.role == Role::Steward && own.any(|token| !TokenRecord::from(token).expired)
    };
    Ok(store.accounts()?.iter().any(can_sign_in))
}

pub(super) fn account_named(store: &Store, name: &Name) -> Result<Account> {
    let mut accounts = store.accounts()?.into_iter();
    accounts
        .find(|account| account.name == *name)
        .ok_or_else(|| {
            Error::not_found(format!(
                "there is no account named {name}; see `agentbank user list`"
            ))
        })
}

pub(super) fn check_last_day(expires: Option<Date>) -> Result<()> {
    if expires.is_some_and(|last_day| last_day < today()) {
        return Err(Error::invalid("the token's last day has passed already"));
    }
    Ok(())
}
