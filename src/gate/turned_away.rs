//! Entries for callers whom a server turns away before the policy is asked.

use super::{Holdings, entry};
use crate::Result;
use crate::domain::{Action, Entry, Name, Outcome};

impl Holdings {
    /// One refusal for each account and reason, all in one commit.
    pub(crate) fn log_turned_away(
        &self,
        action: Action,
        refusals: &[(Option<Name>, String)],
    ) -> Result<()> {
        self.resume()?;
        let policy = self.policy()?;
        self.write(|transaction| {
            let removed = transaction.removed_accounts()?;
            refusals.iter().try_for_each(|(account, reason)| {
                let mut refusal = Entry {
                    account: account.clone(),
                    ..entry(transaction, None, &policy, action, Outcome::Refused)
                };
                // No entry may be by an account that has been removed since.
                refusal.details.subject = refusal.account.take_if(|name| removed.contains(name));
                refusal.details.note = Some(transaction.add_note(reason)?);
                transaction.append(&refusal)
            })
        })
    }
}
