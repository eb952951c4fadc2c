//! Reading and changing what a participant agreed to.

use std::collections::BTreeSet;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::Session;
use super::lookup::ERASED;
use crate::domain::{Action, Consent, Details, Id, Outcome, Scope, today};
use crate::store::Participant;
use crate::{Error, Result};

/// What is left out stays as it is.
#[derive(Default)]
#[non_exhaustive]
pub struct ConsentChange {
    pub scopes: Option<BTreeSet<Scope>>,
    /// The last day, or `Some(None)` for no last day.
    pub expires: Option<Option<Date>>,
    /// The participant has agreed anew. Without this, consent can only be narrowed.
    pub renewed: bool,
}

#[derive(Debug, Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct ConsentRecord {
    pub participant: Id,
    pub scopes: BTreeSet<Scope>,
    #[schemars(with = "Option<String>")]
    pub expires: Option<Date>,
    pub expired: bool,
}

impl ConsentRecord {
    fn new(participant: Id, consent: Consent) -> Self {
        Self {
            participant,
            expired: !consent.is_current(today()),
            scopes: consent.scopes,
            expires: consent.expires,
        }
    }
}

impl Session<'_> {
    pub fn consent(&self, participant: &str) -> Result<ConsentRecord> {
        let permit = self.gate.permit(Action::ReadConsent)?;
        let mut enclave = self.gate.enclave(&permit, &[])?;
        let Participant { id, consent, .. } = self.find_held(&permit, &mut enclave, participant)?;
        self.gate.record(&permit, Outcome::Done, Details::of(&id))?;
        Ok(ConsentRecord::new(id, consent))
    }

    /// Those whom [`Self::sweep_expired`] would erase.
    pub fn expired(&self) -> Result<Vec<ConsentRecord>> {
        let permit = self.gate.permit(Action::ReadConsent)?;
        self.gate
            .record(&permit, Outcome::Done, Details::default())?;
        let everyone = self.holdings.store.participants()?.into_iter();
        let records = everyone.map(|held| ConsentRecord::new(held.id, held.consent));
        Ok(records.filter(|record| record.expired).collect())
    }

    pub fn change_consent(
        &self,
        participant: &str,
        change: &ConsentChange,
    ) -> Result<ConsentRecord> {
        let permit = self.gate.permit(Action::ChangeConsent)?;
        let mut enclave = self.gate.enclave(&permit, &[])?;
        let id = self.find_held(&permit, &mut enclave, participant)?.id;
        self.gate.commit_returning(&permit, |transaction| {
            let held = transaction.participant(&id)?;
            let before = held.ok_or_else(|| Error::not_found(ERASED))?.consent;
            let after = change.applied_to(&before)?;
            transaction.change_consent(&id, &after)?;
            let details = Details {
                // A restore reads this back.
                note: Some(transaction.add_note(&after.to_string())?),
                widened: !before.covers(&after),
                ..Details::of(&id)
            };
            Ok((
                Outcome::Done,
                details,
                ConsentRecord::new(id.clone(), after),
            ))
        })
    }
}

impl ConsentChange {
    fn applied_to(&self, before: &Consent) -> Result<Consent> {
        let after = Consent {
            scopes: self.scopes.as_ref().unwrap_or(&before.scopes).clone(),
            expires: self.expires.unwrap_or(before.expires),
        };
        if after.scopes.is_empty() {
            return Err(Error::invalid(
                "consent to nothing is a withdrawal; use `agentbank withdraw`",
            ));
        }
        if !self.renewed && !before.covers(&after) {
            return Err(Error::invalid(format!(
                "this is wider than the consent on record ({before}). \
                 If the participant has agreed anew, add --renewed"
            )));
        }
        Ok(after)
    }
}
