//! The state of a bank, for monitoring.

use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::Serialize;

use super::Session;
use crate::Result;
use crate::domain::{Action, Details, Name, Outcome, today};
use crate::store::Store;

const LAST_READ: &str = "metrics-last-read";

/// Nothing here is about a participant, but the log's size hints at how many there are.
#[derive(Debug, Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Vitals {
    pub log_entries: u64,
    /// In rho.
    pub budget_ceiling: f64,
    pub budget_spent: f64,
    pub waiting_requests: usize,
    /// A restore holds back queries and exports.
    pub held: bool,
}

#[doc(hidden)]
impl Session<'_> {
    /// A monitor asks every few seconds, so only an account's first reading of each day is logged.
    pub fn vitals(&self) -> Result<Vitals> {
        let permit = self.gate.permit(Action::ReadMetrics)?;
        let (store, name) = (&self.holdings.store, &self.account().name);
        if last_read(store)?.get(name) != Some(&today()) {
            self.gate.commit(&permit, Outcome::Done, |transaction| {
                let mut days = last_read(transaction)?;
                days.insert(name.clone(), today());
                transaction.set(LAST_READ, &days)?;
                Ok(Details::default())
            })?;
        }
        Ok(Vitals {
            log_entries: store.log_size()?,
            budget_ceiling: store.charter()?.ceiling.into(),
            budget_spent: store.spent()?.into(),
            waiting_requests: self.waiting_requests()?,
            held: store.hold()?.is_some(),
        })
    }
}

fn last_read(store: &Store) -> Result<BTreeMap<Name, Date>> {
    Ok(store.setting(LAST_READ)?.unwrap_or_default())
}
