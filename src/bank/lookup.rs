//! Finding participants by the codes that the study gave them.

use super::Session;
use crate::domain::{Details, Id, today};
use crate::enclave::Enclave;
use crate::enclave::jobs::LookUp;
use crate::gate::Permit;
use crate::store::Participant;
use crate::{Error, Result};

pub(super) const ERASED: &str = "this participant has withdrawn or been erased";

pub(super) enum Found {
    Held(Participant),
    Erased(Id),
}

impl Found {
    pub(super) fn id(self) -> Id {
        match self {
            Self::Held(participant) => participant.id,
            Self::Erased(id) => id,
        }
    }
}

impl Session<'_> {
    /// A participant whose data may be used.
    pub(super) fn find(
        &self,
        permit: &Permit,
        enclave: &mut Enclave,
        code: &str,
    ) -> Result<Participant> {
        let participant = self.find_held(permit, enclave, code)?;
        if !participant.consent.is_current(today()) {
            let reason = "this participant's consent has expired. Erase them with `agentbank retention \
                          sweep`, or record a new consent with `agentbank consent set --renewed`";
            return Err(self.refuse_for(permit, &participant.id, code, reason));
        }
        Ok(participant)
    }

    /// A participant who is still in the bank, whatever their consent.
    pub(super) fn find_held(
        &self,
        permit: &Permit,
        enclave: &mut Enclave,
        code: &str,
    ) -> Result<Participant> {
        match self.look_up(enclave, code)? {
            Found::Held(participant) => Ok(participant),
            Found::Erased(id) => Err(self.refuse_for(permit, &id, code, ERASED)),
        }
    }

    /// The caller is told the code. The log gets only the id.
    fn refuse_for(&self, permit: &Permit, id: &Id, code: &str, reason: &str) -> Error {
        let refusal = self.gate.refuse(permit, Details::of(id), reason);
        Error::new(refusal.kind(), format!("{code}: {refusal}"))
    }

    /// `code` is a roster's code, or the id that the log and errors use.
    pub(super) fn look_up(&self, enclave: &mut Enclave, code: &str) -> Result<Found> {
        let store = &self.holdings.store;
        for hash in enclave.run(LookUp(vec![code.to_owned()]))? {
            if let Some(participant) = store.participant_with_code(hash)? {
                return Ok(Found::Held(participant));
            }
            if let Some(id) = store.erased_with_code(hash)? {
                return Ok(Found::Erased(id));
            }
        }
        self.look_up_id(code)?.ok_or_else(|| {
            Error::not_found(format!(
                "the bank has no participant {code}; use the code in the roster's participant column"
            ))
        })
    }

    pub(super) fn look_up_id(&self, id: &str) -> Result<Option<Found>> {
        let (store, Ok(id)) = (&self.holdings.store, id.parse::<Id>()) else {
            return Ok(None);
        };
        Ok(match store.participant(&id)? {
            Some(participant) => Some(Found::Held(participant)),
            None => store.erasure(&id)?.map(|_| Found::Erased(id)),
        })
    }
}
