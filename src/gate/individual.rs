//! Individual answers: one of the doors through which a participant's material leaves the enclave.
//!
//! The request is reviewed, the answers are made and sealed, and then they are reviewed too.

use agentbank_inference::{DEFAULT_NER, ModelSource};

use super::plan::{SIMULATED, UNSANDBOXED};
use super::query::Admitted;
use super::survey::Survey;
use super::{Gate, Permit, Work, signing};
use crate::domain::{
    Action, Details, IndividualAnswers, Outcome, Progress, Query, ReleaseMethod, Request,
    RequestStatus, Scope, today,
};
use crate::enclave::jobs::{MakeOutputs, ReadOutputs, Screening, ToOutput};
use crate::store::{Population, Transaction};
use crate::vault::ItemKind;
use crate::{Error, ErrorKind, Result};

const SCREENED_TOGETHER: usize = 32;
const UNPROTECTED: &str = "These are individual answers, outside the bank's privacy guarantee. \
    They are pseudonymised, not anonymous.";

impl Gate<'_> {
    pub(crate) fn individual_answers(
        &self,
        query: &Query,
        progress: &dyn Progress,
    ) -> Result<IndividualAnswers> {
        let admitted = self.admit(&Query {
            method: ReleaseMethod::Individual,
            ..query.clone()
        })?;
        let unreviewed = || Error::failed("individual answers always need review");
        let request = admitted.request.as_ref().ok_or_else(unreviewed)?;
        if request.status != RequestStatus::OutputApproved {
            let waiting = self.make_outputs(&admitted, request, progress)?;
            return Err(Error::new(ErrorKind::Waiting, super::standing(&waiting)));
        }
        let permit = self.permit(Action::ReleaseIndividual)?;
        let mut answers = self.open_outputs(&permit, request, |_| Ok(()))?;
        answers.signature = signing::sign(self.holdings, &answers)?;
        Ok(answers)
    }

    /// Logs whose answers are about to leave, and then opens them. Consent is checked each time.
    pub(crate) fn open_outputs(
        &self,
        permit: &Permit,
        request: &Request,
        once_opened: impl FnOnce(&Transaction) -> Result<()>,
    ) -> Result<IndividualAnswers> {
        let query = request
            .query()
            .ok_or_else(|| Error::failed("the request has no query"))?;
        let is_asked = |it: &Population| {
            Some(&it.model) == query.model.as_ref() && Some(it.kind) == query.kind
        };
        let slot = self
            .holdings
            .store
            .populations()?
            .into_iter()
            .find(is_asked);
        let slot = slot.map(|population| population.slot()).unwrap_or_default();
        let mut enclave = self.enclave(permit, &[])?;
        let (outputs, log_root) = self.commit_returning(permit, |transaction| {
            self.check_still_allowed(transaction, Some(request))?;
            let agents = transaction.holders(ItemKind::Agent, &slot)?;
            let (mut outputs, mut details) = (Vec::new(), of(request));
            for participant in transaction.participants()? {
                let id = &participant.id;
                // An agent goes when its draft is corrected, and what it said goes with it.
                if participant.consent.allows(Scope::Individual, today())
                    && let Some(output) =
                        transaction.item(id, ItemKind::Output, request.id.as_str())?
                    && agents
                        .get(id)
                        .is_some_and(|agent| agent.digest == output.basis)
                    && let Some(person) = self.holdings.keyed_if_held(id)?
                {
                    details.add(id, output.digest());
                    outputs.push((person, output));
                }
            }
            Ok((Outcome::Opened, details, (outputs, transaction.log_root())))
        })?;
        let respondents = enclave.run(ReadOutputs(outputs))?;
        let details = of(request).with_receipt(enclave.receipt()?);
        self.commit(permit, Outcome::Done, |transaction| {
            once_opened(transaction).map(|()| details)
        })?;
        let charter = &self.holdings.charter;
        let notes = [SIMULATED, UNPROTECTED].into_iter();
        let notes = notes.chain(charter.unsandboxed.then_some(UNSANDBOXED));
        Ok(IndividualAnswers {
            request: request.id.clone(),
            task: query.task.clone(),
            notes: notes.map(str::to_owned).collect(),
            respondents,
            log_root,
            log_key: charter.keys.log_key.clone(),
            signature: String::new(),
        })
    }

    fn make_outputs(
        &self,
        admitted: &Admitted,
        request: &Request,
        progress: &dyn Progress,
    ) -> Result<Request> {
        let Admitted { permit, plan, .. } = admitted;
        let rules = self.policy.rules.individual.as_ref();
        let rules =
            rules.ok_or_else(|| Error::failed("the policy has no rules for individual answers"))?;
        let named = rules.name_model.as_deref().map(ModelSource::parse);
        let name_model = named
            .unwrap_or_else(|| ModelSource::hub(DEFAULT_NER))
            .locate()?;
        let mut survey = Survey::prepare(self, permit, plan, Some(&name_model))?;
        let query = request
            .query()
            .ok_or_else(|| Error::failed("the request holds no query"))?;
        survey.ask_everyone(Work::answer(query, plan), progress)?;
        let screening = Screening {
            request: request.id.clone(),
            task: plan.task.clone(),
            name_model,
            copied_words: rules.copied_words,
        };
        for members in survey.members()?.chunks(SCREENED_TOGETHER) {
            let mut people = Vec::new();
            for respondent in survey.to_count(members)? {
                let draft = self
                    .holdings
                    .store
                    .item(&respondent.person.id, ItemKind::Draft, "")?;
                people.extend(draft.map(|draft| ToOutput { respondent, draft }));
            }
            let screening = screening.clone();
            let outputs = survey.enclave.run(MakeOutputs { screening, people })?;
            let mut details = of(request).with_receipt(survey.enclave.receipt()?);
            self.commit(permit, Outcome::Progressed, |transaction| {
                // Once the answers are under review, nothing may replace them.
                self.check_still_allowed(transaction, Some(request))?;
                for (participant, _) in members {
                    let own = outputs
                        .iter()
                        .find(|it| it.address.participant == participant.id);
                    if let Some(output) = own
                        && transaction.is_unchanged(participant)?
                    {
                        transaction.put_item(output)?;
                        details.add(&participant.id, output.digest());
                    }
                }
                Ok(details)
            })?;
        }
        self.commit_returning(permit, |transaction| {
            self.check_still_allowed(transaction, Some(request))?;
            let mut request = transaction.request(&request.id)?;
            request.status = RequestStatus::OutputPending;
            transaction.put_request(&request)?;
            Ok((Outcome::Waiting, of(&request), request))
        })
    }
}

/// Here the digests are those of the participants' items.
fn of(request: &Request) -> Details {
    Details {
        digests: Vec::new(),
        ..Details::of_request(request)
    }
}
