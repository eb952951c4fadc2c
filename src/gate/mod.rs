//! Every use of a bank passes here: decide, act, record.

mod access;
mod accuracy;
mod broker;
mod budget;
mod crew;
mod design;
mod dry_run;
mod effects;
mod group;
mod hold;
mod holdings;
mod individual;
mod pending;
mod plan;
mod policy;
mod query;
mod queue;
mod review;
mod ruling;
mod signing;
#[cfg(test)]
mod statistics;
mod survey;
mod tables;
mod turned_away;

use std::sync::Arc;

use agentbank_inference::ModelFiles;
use jiff::Timestamp;

pub(crate) use broker::Broker;
pub use budget::Allowance;
pub(crate) use crew::{Crew, Order, Remarks, Work};
pub use dry_run::{DryRun, ExpectedError};
pub(crate) use group::CommitGroup;
pub(crate) use holdings::Holdings;
pub use policy::{Policy, Tested};
pub use query::Answered;
pub use queue::LongJob;
pub(crate) use queue::Queued;
pub(crate) use review::standing;
pub use ruling::{Ruling, Situation, Verdict};
pub use signing::{VerifiedRelease, verify_release};

use crate::domain::text::listed;
use crate::domain::{Account, Action, Details, Digest, Entry, Outcome, Role};
use crate::enclave::{Enclave, Launch};
use crate::store::{Store, Transaction};
use crate::{Error, ErrorKind, Result};

/// One account's way into a bank, under the policy in force.
pub(crate) struct Gate<'a> {
    holdings: &'a Holdings,
    account: Account,
    policy: Arc<Policy>,
}

/// The policy's yes to one action. Only the gate makes one, and nothing is written without one.
pub(crate) struct Permit {
    action: Action,
    rules: Vec<String>,
}

impl<'a> Gate<'a> {
    /// For an account that has proved itself already, by an invitation or a server's credential.
    pub(crate) fn of(holdings: &'a Holdings, account: Account) -> Result<Self> {
        check_not_removed(&holdings.store, &account)?;
        Ok(Self {
            holdings,
            account,
            policy: holdings.policy()?,
        })
    }

    pub(crate) fn sign_in(holdings: &'a Holdings, token: &str) -> Result<Self> {
        if let Some(account) = holdings
            .store
            .account_with_token(Digest::of(token.trim()))?
        {
            return Self::of(holdings, account);
        }
        let policy = holdings.policy()?;
        holdings.write(|transaction| {
            transaction.append(&entry(
                transaction,
                None,
                &policy,
                Action::SignIn,
                Outcome::Refused,
            ))
        })?;
        Err(Error::new(
            ErrorKind::Unauthenticated,
            "this token has expired, was revoked or belongs to no account of this bank; ask a steward for one",
        ))
    }

    pub(crate) fn account(&self) -> &Account {
        &self.account
    }

    pub(crate) fn policy(&self) -> &Policy {
        &self.policy
    }

    /// Decides. A refusal is in the log before it is returned.
    pub(crate) fn permit(&self, action: Action) -> Result<Permit> {
        let decision = self.policy.access.decide(&self.account, action);
        let permit = Permit {
            action,
            rules: decision.rules,
        };
        if decision.allowed {
            return self.unless_held(permit);
        }
        let Account { name, role, .. } = &self.account;
        let may = |role: &&Role| {
            self.policy
                .access
                .decide(
                    &Account {
                        role: **role,
                        ..self.account.clone()
                    },
                    action,
                )
                .allowed
        };
        let reason = format!(
            "{name} ({role}) may not {}. Roles that may: {}",
            action.phrase(),
            listed(Role::ALL.iter().filter(may))
        );
        Err(self.refuse(&permit, Details::default(), &reason))
    }

    /// For choosing what to show. It records nothing, and allows nothing.
    pub(crate) fn would_permit(&self, action: Action) -> bool {
        self.policy.access.decide(&self.account, action).allowed
    }

    /// Logs a refusal with its reason, which must hold nothing about a participant.
    pub(crate) fn refuse(&self, permit: &Permit, details: Details, reason: &str) -> Error {
        let logged = self.commit(permit, Outcome::Refused, |transaction| {
            Ok(Details {
                note: Some(transaction.add_note(reason)?),
                ..details
            })
        });
        logged
            .err()
            .unwrap_or_else(|| Error::new(ErrorKind::Refused, reason))
    }

    /// Commits a change together with its log entry, or neither.
    pub(crate) fn commit(
        &self,
        permit: &Permit,
        outcome: Outcome,
        change: impl FnOnce(&Transaction) -> Result<Details>,
    ) -> Result<()> {
        self.commit_returning(permit, |transaction| {
            Ok((outcome, change(transaction)?, ()))
        })
    }

    /// As [`Self::commit`], where the outcome depends on what the transaction finds.
    pub(crate) fn commit_returning<T>(
        &self,
        permit: &Permit,
        change: impl FnOnce(&Transaction) -> Result<(Outcome, Details, T)>,
    ) -> Result<T> {
        self.holdings.write(|transaction| {
            check_not_removed(transaction, &self.account)?;
            let (outcome, details, value) = change(transaction)?;
            transaction.append(&self.entry(transaction, permit, outcome, details))?;
            Ok(value)
        })
    }

    /// As [`Self::commit`], for a change that has any number of entries.
    fn commit_all(
        &self,
        permit: &Permit,
        change: impl FnOnce(&Transaction) -> Result<Vec<(Outcome, Details)>>,
    ) -> Result<()> {
        self.holdings.write(|transaction| {
            check_not_removed(transaction, &self.account)?;
            let numbered = change(transaction)?
                .into_iter()
                .zip(transaction.next_index()..);
            let entries = numbered.map(|((outcome, details), index)| Entry {
                index,
                ..self.entry(transaction, permit, outcome, details)
            });
            transaction.append_all(&entries.collect::<Vec<_>>())
        })
    }

    fn entry(
        &self,
        transaction: &Transaction,
        permit: &Permit,
        outcome: Outcome,
        details: Details,
    ) -> Entry {
        let account = Some(&self.account);
        Entry {
            rules: permit.rules.clone(),
            details: Details {
                worker: self.holdings.worker.clone(),
                ..details
            },
            ..entry(transaction, account, &self.policy, permit.action, outcome)
        }
    }

    /// Starts an enclave that holds the bank's keys and can read only these models.
    pub(crate) fn enclave(&self, _permit: &Permit, models: &[&ModelFiles]) -> Result<Enclave> {
        Enclave::launch(&Launch {
            unlock: Some(self.holdings.unlock(self.policy.digest())?),
            models: models.iter().copied().cloned().collect(),
            may_run_unsandboxed: self.holdings.charter.unsandboxed,
        })
    }
}

/// Every write asks this, so a removal also stops the account's jobs that are under way.
fn check_not_removed(store: &Store, account: &Account) -> Result<()> {
    if store.removed_accounts()?.contains(&account.name) {
        let cause = format!("the account {} has been removed", account.name);
        return Err(Error::new(ErrorKind::Unauthenticated, cause));
    }
    Ok(())
}

/// The next entry of the log, with no details yet.
pub(crate) fn entry(
    transaction: &Transaction,
    account: Option<&Account>,
    policy: &Policy,
    action: Action,
    outcome: Outcome,
) -> Entry {
    Entry {
        index: transaction.next_index(),
        time: Timestamp::now(),
        account: account.map(|account| account.name.clone()),
        action,
        outcome,
        policy: policy.digest(),
        rules: Vec::new(),
        details: Details::default(),
    }
}
