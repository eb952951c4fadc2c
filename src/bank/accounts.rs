//! Accounts and their tokens.

use zeroize::Zeroizing;

use super::tokens::account_named;
use super::{Allowance, Session};
use crate::domain::{
    Account, Action, Details, Digest, Name, Outcome, Rho, Role, Subject, random_bytes,
};
use crate::store::Transaction;
use crate::{Error, Result};

/// Shown once. The bank keeps only its digest.
#[derive(serde::Deserialize)]
pub struct Token(Zeroizing<String>);

impl Token {
    pub fn expose(&self) -> &str {
        &self.0
    }

    pub(super) fn generate() -> Result<Self> {
        Ok(Self(Zeroizing::new(format!(
            "abk_{}",
            hex::encode(random_bytes::<32>()?)
        ))))
    }

    pub(super) fn digest(&self) -> Digest {
        Digest::of(self.expose())
    }
}

impl Session<'_> {
    /// A researcher is recorded as having accepted the data-use agreement. Once a bank has two
    /// stewards, adding another waits for a second one's approval.
    pub fn add_user(&self, name: &Name, role: Role) -> Result<Token> {
        self.add_account(name, role, role == Role::Researcher, None)
    }

    /// Accepts the text that the catalogue shows.
    pub fn accept_agreement(&self) -> Result<()> {
        let permit = self.gate.permit(Action::AcceptAgreement)?;
        self.gate.commit(&permit, Outcome::Done, |transaction| {
            transaction.record_agreement(&self.account().name)?;
            Ok(Details {
                digests: vec![self.agreement_digest()],
                ..Details::default()
            })
        })
    }

    /// The most that a researcher may spend in all, with what they have spent already.
    pub fn set_quota(&self, name: &Name, quota: Rho) -> Result<Allowance> {
        let permit = self.gate.permit(Action::SetQuota)?;
        self.gate.commit_returning(&permit, |transaction| {
            let account = account_named(transaction, name)?;
            if account.role != Role::Researcher {
                return Err(Error::invalid("only a researcher has a quota"));
            }
            transaction.set_quota(name, quota)?;
            let details = Details {
                rho: Some(quota),
                ..Details::about(name)
            };
            let allowance = Allowance::of(&account, transaction, self.gate.policy())?;
            Ok((Outcome::Done, details, allowance))
        })
    }

    /// Each researcher's agreement, quota and spending.
    pub fn allowances(&self) -> Result<Vec<Allowance>> {
        let researchers = self
            .users()?
            .into_iter()
            .filter(|it| it.role == Role::Researcher);
        researchers
            .map(|account| Allowance::of(&account, &self.holdings.store, self.gate.policy()))
            .collect()
    }

    pub fn users(&self) -> Result<Vec<Account>> {
        let permit = self.gate.permit(Action::ListUsers)?;
        self.gate
            .record(&permit, Outcome::Done, Details::default())?;
        self.holdings.store.accounts()
    }

    /// As [`Self::add_user`], saying whether they have accepted the data-use agreement, and the
    /// last day on which their token works.
    pub fn add_account(
        &self,
        name: &Name,
        role: Role,
        agreed: bool,
        expires: Option<jiff::civil::Date>,
    ) -> Result<Token> {
        let permit = self.gate.permit(Action::AddUser)?;
        super::tokens::check_last_day(expires)?;
        if account_named(&self.holdings.store, name).is_ok() {
            return Err(Error::invalid(format!(
                "there is already an account named {name}"
            )));
        }
        if self.holdings.store.removed_accounts()?.contains(name) {
            return Err(Error::invalid(format!(
                "an account named {name} was removed, and the log keeps that name for it; choose another"
            )));
        }
        let token = Token::generate()?;
        let account = Account {
            name: name.clone(),
            role,
            created_by: Some(self.account().name.clone()),
        };
        let add = |transaction: &Transaction| {
            transaction.add_account(&account, token.digest())?;
            transaction.set_token_expiry(token.digest(), expires)?;
            let mut details = Details::about(name);
            details.role = Some(role);
            if agreed {
                transaction.record_agreement(name)?;
                details.digests.push(self.agreement_digest());
            }
            Ok(details)
        };
        if role == Role::Steward {
            let subject = Subject::Steward { name: name.clone() };
            self.gate.change_with_review(&permit, subject, false, add)?;
        } else {
            self.gate.commit(&permit, Outcome::Done, add)?;
        }
        Ok(token)
    }

    fn agreement_digest(&self) -> Digest {
        Digest::of(&self.gate.policy().rules.agreement.text)
    }
}
