//! Removing an account. Its row stays, since the log and the ledger name it.

use super::Session;
use super::tokens::{account_named, some_steward_can_sign_in};
use crate::domain::{Account, Action, Details, Name, Outcome, Rejection, RequestStatus};
use crate::domain::{Role, Subject};
use crate::store::{Store, Transaction};
use crate::{Error, ErrorKind, Result};

impl Session<'_> {
    /// Ends an account for good, with its tokens and open requests.
    ///
    /// A steward may resign, but removes another only with a second steward's approval: whoever
    /// could make themselves the only steward could then change the policy unreviewed.
    pub fn remove_user(&self, name: &Name) -> Result<Account> {
        let permit = self.gate.permit(Action::RemoveUser)?;
        let account = account_named(&self.holdings.store, name)?;
        let remove = |transaction: &Transaction| {
            account_named(transaction, name)?;
            check_a_steward_remains(transaction, name)?;
            self.close_requests(transaction, name)?;
            Ok(Details {
                role: Some(account.role),
                digests: transaction.remove_account(name)?,
                ..Details::about(name)
            })
        };
        match check_a_steward_remains(&self.holdings.store, name) {
            Err(error) if error.kind() == ErrorKind::Refused => {
                let reason = error.to_string();
                return Err(self.gate.refuse(&permit, Details::about(name), &reason));
            }
            checked => checked?,
        }
        if account.role == Role::Steward && *name != self.account().name {
            let subject = Subject::StewardRemoval { name: name.clone() };
            (self.gate).change_with_review(&permit, subject, true, remove)?;
        } else {
            self.gate.commit(&permit, Outcome::Done, remove)?;
        }
        Ok(account)
    }

    /// Their approvals of queries stand. Those of changes lapse, or one steward could gather two
    /// approvals to remove each other, and use both.
    fn close_requests(&self, transaction: &Transaction, name: &Name) -> Result<()> {
        let policy = self.gate.policy().digest();
        for request in transaction.requests()? {
            let mut request = request.under(policy);
            if !request.status.is_open() {
                continue;
            } else if request.requester == *name {
                let by = self.account().name.clone();
                request.rejection = Some(Rejection::new(by, "the account was removed")?);
                request.status = RequestStatus::Rejected;
            } else if request.query().is_none() && request.approvals.contains(name) {
                request.approvals.clear();
                request.status = RequestStatus::Pending;
            } else {
                continue;
            }
            transaction.put_request(&request)?;
        }
        Ok(())
    }
}

fn check_a_steward_remains(store: &Store, without: &Name) -> Result<()> {
    let mut tokens = store.tokens()?;
    tokens.retain(|token| token.account != *without);
    if some_steward_can_sign_in(store, &tokens)? {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::Refused,
        "this is the last steward who can sign in; first add another, with `agentbank user add`",
    ))
}
