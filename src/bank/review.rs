//! A steward's reading and amending of drafts: a door through which text leaves the enclave.

use agentbank_redaction::Decision;
use serde::{Deserialize, Serialize};

use super::{Redaction, Session};
use crate::domain::{Action, Details, Digest, Id, Outcome, today};
use crate::enclave::Enclave;
use crate::enclave::jobs::{Amend, OpenDraft, ReadCodes, ReadDraft, SealedDraft};
use crate::gate::Permit;
use crate::store::{Participant, Stage};
use crate::vault::ItemKind;
use crate::{Error, Result};

/// A participant's draft, with the original text.
#[derive(Serialize, Deserialize)]
#[non_exhaustive]
pub struct Review {
    pub id: Id,
    pub code: String,
    /// Names this very draft. Give it back with a decision or an approval.
    pub digest: Digest,
    pub approved: bool,
    /// How many decisions stewards have made on it.
    pub decisions: usize,
    pub redaction: Redaction,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Amendment {
    Decide(Vec<Decision>),
    /// Takes back the last decision.
    Undo,
}

#[derive(Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Enrolled {
    pub id: Id,
    /// Absent if the participant's roster row cannot be opened.
    pub code: Option<String>,
    /// `sealed`, `draft` or `approved`.
    pub stage: String,
    pub consent_current: bool,
}

impl Session<'_> {
    /// Everyone in the bank, in order of code.
    pub fn participants(&self) -> Result<Vec<Enrolled>> {
        let permit = self.gate.permit(Action::ListParticipants)?;
        let mut enclave = self.gate.enclave(&permit, &[])?;
        self.gate
            .record(&permit, Outcome::Opened, Details::default())?;
        let mut enrolled = Vec::new();
        for batch in self.holdings.store.participants()?.chunks(256) {
            let (mut held, mut identities) = (Vec::new(), Vec::new());
            for participant in batch {
                if let Some(person) = self.holdings.keyed_if_held(&participant.id)?
                    && let Some(identity) =
                        self.holdings
                            .store
                            .item(&participant.id, ItemKind::Identity, "")?
                {
                    held.push(participant);
                    identities.push((person, identity));
                }
            }
            enrolled.extend(
                held.into_iter()
                    .zip(enclave.run(ReadCodes(identities))?)
                    .map(|(participant, code)| Enrolled {
                        id: participant.id.clone(),
                        code: code.ok(),
                        stage: participant.stage.as_str().into(),
                        consent_current: participant.consent.is_current(today()),
                    }),
            );
        }
        enrolled.sort_by(|a, b| a.code.cmp(&b.code));
        Ok(enrolled)
    }

    pub fn review(&self, participant: &str) -> Result<Review> {
        let permit = self.gate.permit(Action::Review)?;
        let mut enclave = self.gate.enclave(&permit, &[])?;
        let (participant, sealed) = self.open_door(&permit, &mut enclave, participant)?;
        let digest = sealed.draft.digest();
        let opened = enclave.run(ReadDraft(sealed))?;
        self.gate.record(
            &permit,
            Outcome::Done,
            about(&participant.id, digest).with_receipt(enclave.receipt()?),
        )?;
        Ok(Review::new(
            participant.id,
            digest,
            participant.approved_draft == Some(digest),
            opened,
        ))
    }

    /// Stores all of the amendment or none. It withdraws any approval, and the agent built on it.
    ///
    /// With `seen`, it fails if the draft has changed since the steward read that one.
    pub fn amend(
        &self,
        participant: &str,
        seen: Option<Digest>,
        amendment: Amendment,
    ) -> Result<Review> {
        let permit = self.gate.permit(Action::Amend)?;
        let decisions = match amendment {
            Amendment::Decide(decisions) if decisions.is_empty() => {
                return Err(Error::invalid("there is no decision to store"));
            }
            Amendment::Decide(decisions) => decisions,
            Amendment::Undo => Vec::new(),
        };
        let mut enclave = self.gate.enclave(&permit, &[])?;
        let (participant, sealed) = self.open_door(&permit, &mut enclave, participant)?;
        if seen.is_some_and(|seen| seen != sealed.draft.digest()) {
            return Err(draft_has_changed());
        }
        let (opened, items) = enclave.run(Amend { sealed, decisions })?;
        let digest = items[0].digest();
        let details = about(&participant.id, digest).with_receipt(enclave.receipt()?);
        self.gate.commit(&permit, Outcome::Done, |transaction| {
            if !transaction.is_unchanged(&participant)? {
                return Err(draft_has_changed());
            }
            transaction.return_to(&participant.id, Stage::Draft)?;
            items
                .iter()
                .try_for_each(|item| transaction.put_item(item))?;
            Ok(details)
        })?;
        Ok(Review::new(participant.id, digest, false, opened))
    }

    pub(super) fn sealed_draft(&self, id: &Id) -> Result<SealedDraft> {
        let store = &self.holdings.store;
        let draft = store.item(id, ItemKind::Draft, "")?;
        Ok(SealedDraft {
            person: self.holdings.keyed(id)?,
            identity: store.required_item(id, ItemKind::Identity, "")?,
            draft: draft.ok_or_else(|| {
                Error::not_found("this participant has no draft yet; run `agentbank deidentify`")
            })?,
            decisions: store.item(id, ItemKind::Decisions, "")?,
        })
    }

    /// Logs the reading before anything is opened.
    fn open_door(
        &self,
        permit: &Permit,
        enclave: &mut Enclave,
        code: &str,
    ) -> Result<(Participant, SealedDraft)> {
        let participant = self.find(permit, enclave, code)?;
        let sealed = self.sealed_draft(&participant.id)?;
        self.gate.record(
            permit,
            Outcome::Opened,
            about(&participant.id, sealed.draft.digest()),
        )?;
        Ok((participant, sealed))
    }
}

impl Review {
    fn new(id: Id, digest: Digest, approved: bool, opened: OpenDraft) -> Self {
        let OpenDraft {
            code,
            original,
            draft,
            decisions,
        } = opened;
        Self {
            id,
            code,
            digest,
            approved,
            decisions,
            redaction: Redaction { original, draft },
        }
    }
}

pub(super) fn draft_has_changed() -> Error {
    Error::new(
        crate::ErrorKind::Conflict,
        "the draft has changed since you read it, so nothing was stored. Read it again",
    )
}

fn about(id: &Id, draft: Digest) -> Details {
    let mut details = Details::default();
    details.add(id, draft);
    details
}
