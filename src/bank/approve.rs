//! Approving drafts. An approval names the draft's digest, so it covers that draft and no other.

use super::Session;
use super::review::draft_has_changed;
use crate::domain::{Action, Details, Digest, Outcome};
use crate::enclave::Enclave;
use crate::gate::Permit;
use crate::store::{Participant, Stage};
use crate::vault::ItemKind;
use crate::{Error, Result};

#[derive(Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Selection {
    /// By the roster's codes.
    Participants(Vec<String>),
    /// Everyone at the right stage. The log marks such an approval as bulk.
    #[default]
    All,
}

impl Session<'_> {
    /// Approves all of the selection or none, and says how many were not approved before.
    pub fn approve(&self, selection: &Selection) -> Result<usize> {
        self.approve_drafts(selection, None)
    }

    /// Approves the very draft that the steward read, and fails if it has changed since.
    pub fn approve_as_seen(&self, participant: &str, seen: Digest) -> Result<usize> {
        self.approve_drafts(
            &Selection::Participants(vec![participant.to_owned()]),
            Some(seen),
        )
    }

    /// The selected participants with their codes, unless the selection is everyone.
    pub(super) fn named<'a>(
        &self,
        permit: &Permit,
        enclave: &mut Enclave,
        selection: &'a Selection,
    ) -> Result<Option<Vec<(&'a str, Participant)>>> {
        let Selection::Participants(codes) = selection else {
            return Ok(None);
        };
        codes
            .iter()
            .map(|code| Ok((code.as_str(), self.find(permit, enclave, code)?)))
            .collect::<Result<_>>()
            .map(Some)
    }

    fn approve_drafts(&self, selection: &Selection, seen: Option<Digest>) -> Result<usize> {
        let permit = self.gate.permit(Action::Approve)?;
        let named = self.named(&permit, &mut self.gate.enclave(&permit, &[])?, selection)?;
        self.gate.commit_returning(&permit, |transaction| {
            let drafts = transaction.holders(ItemKind::Draft, "")?;
            for (code, participant) in named.iter().flatten() {
                let draft = drafts.get(&participant.id);
                let draft = draft.ok_or_else(|| {
                    Error::invalid(format!(
                        "{code} has no draft yet; run `agentbank deidentify`"
                    ))
                })?;
                if seen.is_some_and(|seen| seen != draft.digest) {
                    return Err(draft_has_changed());
                }
            }
            let mut details = Details {
                bulk: named.is_none(),
                ..Details::default()
            };
            for participant in transaction.participants()? {
                if participant.stage == Stage::Draft
                    && named.as_ref().is_none_or(|named| {
                        named.iter().any(|(_, named)| named.id == participant.id)
                    })
                    && let Some(draft) = drafts.get(&participant.id)
                {
                    transaction.approve(&participant.id, draft.digest)?;
                    details.add(&participant.id, draft.digest);
                }
            }
            let approved = details.participants.len();
            Ok((Outcome::Done, details, approved))
        })
    }
}
