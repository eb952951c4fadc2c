//! After a doubtful restore, nothing leaves the bank, whatever the policy permits.

use super::{Gate, Permit};
use crate::Result;
use crate::domain::{Action, Details};

impl Gate<'_> {
    pub(super) fn unless_held(&self, permit: Permit) -> Result<Permit> {
        let sends_data_out = matches!(
            permit.action,
            Action::Query | Action::CallModel | Action::Export
        );
        if sends_data_out && self.holdings.store.hold()?.is_some() {
            let reason = "the bank was restored from a backup, and may have forgotten withdrawals or \
                          spent budget. A steward must restore it again with a newer log, or accept \
                          the risk with `agentbank restore --accept-risk REASON`";
            return Err(self.refuse(&permit, Details::default(), reason));
        }
        Ok(permit)
    }
}
