//! Holding something back until other stewards have approved exactly that.

use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};

use super::plan::Plan;
use super::ruling::{Ruling, Verdict};
use super::{Gate, Permit};
use crate::domain::{
    Action, Details, Digest, Id, Outcome, Protocol, Query, ReleaseMethod, Request, RequestStatus,
    Role, Subject, today,
};
use crate::error::Context;
use crate::store::{Store, Transaction};
use crate::{Error, ErrorKind, Result};

const DAYS_FOR_A_CHANGE: u16 = 30;

impl Gate<'_> {
    /// The approved request for a query. If there is none, it asks for one or says why not.
    pub(super) fn approved_query(
        &self,
        permit: &Permit,
        query: &Query,
        plan: &Plan,
    ) -> Result<Request> {
        match self.standing_request(query, plan)? {
            Some(request) => self.approved(permit, request),
            None => Err(self.submit_query(query, plan).unwrap_or_else(|error| error)),
        }
    }

    /// The request that speaks for a query, unless the query calls for a new one.
    pub(super) fn standing_request(&self, query: &Query, plan: &Plan) -> Result<Option<Request>> {
        let request = self.own_request(plan.binding(self.policy.digest())?)?;
        Ok(request.filter(|request| {
            // Without noise, a second look at a bank that has changed shows who changed it.
            let used = matches!(
                request.status,
                RequestStatus::Done | RequestStatus::OutputApproved
            );
            let same = (query.protocol.as_ref()).is_none_or(|it| Some(it) == request.protocol());
            same && !(query.fresh && used)
        }))
    }

    /// Commits a change of the bank's own rules. With two stewards or more, or where
    /// `always_reviewed`, it waits for another steward's approval, which serves once.
    pub(crate) fn change_with_review(
        &self,
        permit: &Permit,
        subject: Subject,
        always_reviewed: bool,
        change: impl FnOnce(&Transaction) -> Result<Details>,
    ) -> Result<()> {
        let needs_review = |store: &Store| Ok::<_, Error>(always_reviewed || stewards(store)? > 1);
        let asked = Digest::of(serde_json::to_vec(&subject).context("cannot encode a request")?);
        let binding = Digest::of_parts([asked, self.policy.digest()]);
        let request = match self.own_request(binding)? {
            _ if !needs_review(&self.holdings.store)? => None,
            Some(request) if request.status.is_open() => Some(self.approved(permit, request)?),
            _ => {
                let permit = Permit {
                    action: Action::RequestReview,
                    rules: permit.rules.clone(),
                };
                let expires = days_ahead(DAYS_FOR_A_CHANGE);
                return Err(self.submit(&permit, subject, binding, 1, expires)?);
            }
        };
        self.commit(permit, Outcome::Done, |transaction| {
            self.check_still_allowed(transaction, request.as_ref())?;
            if request.is_none() && needs_review(transaction)? {
                return Err(changed_meanwhile());
            }
            let details = change(transaction)?;
            let Some(mut request) = request else {
                return Ok(details);
            };
            request.status = RequestStatus::Done;
            transaction.put_request(&request)?;
            Ok(Details {
                request: Some(request.id),
                ..details
            })
        })
    }

    /// Under the write lock: the policy and the approval are still those that decided.
    pub(crate) fn check_still_allowed(
        &self,
        store: &Store,
        request: Option<&Request>,
    ) -> Result<()> {
        let policy = Digest::of(store.policy()?);
        let now = request
            .map(|request| store.request(&request.id))
            .transpose()?;
        let status = now.map(|now| now.under(policy).status);
        (policy == self.policy.digest() && status == request.map(|request| request.status))
            .then_some(())
            .ok_or_else(changed_meanwhile)
    }

    pub(super) fn approved(&self, permit: &Permit, request: Request) -> Result<Request> {
        use RequestStatus::{Approved, Done, OutputApproved, OutputPending, Pending};
        match request.status {
            Approved | OutputApproved | Done => Ok(request),
            Pending | OutputPending => {
                self.record(permit, Outcome::Waiting, Details::of_request(&request))?;
                Err(Error::new(ErrorKind::Waiting, standing(&request)))
            }
            _ => Err(self.refuse(permit, Details::of_request(&request), &standing(&request))),
        }
    }

    fn own_request(&self, binding: Digest) -> Result<Option<Request>> {
        let request = (self.holdings.store).latest_request(&self.account.name, binding)?;
        Ok(request.map(|request| request.under(self.policy.digest())))
    }

    /// Returns the notice that the query now waits.
    fn submit_query(&self, query: &Query, plan: &Plan) -> Result<Error> {
        let permit = self.permit(Action::RequestReview)?;
        let refuse = |reason: String| {
            self.refuse_by(&permit, plan, Ruling::by("review", Verdict::Refuse, reason))
        };
        let review = &self.policy.rules.review;
        let protocol = query.protocol.as_ref().ok_or_else(|| {
            refuse(
                "this query needs review, and no request covers these very questions, filters, model and \
                 policy. Give its protocol: --purpose TEXT --irb NUMBER --expires DATE"
                    .into(),
            )
        })?;
        protocol.check()?;
        let latest = days_ahead(review.longest_protocol_days);
        if !(today()..=latest).contains(&protocol.expires) {
            return Err(refuse(format!(
                "the protocol has expired, or runs too long. Give an expiry from today to {latest}"
            )));
        }
        let store = &self.holdings.store;
        if self.paid_for(plan, None, query.fresh, store)?.is_none()
            && let Some(shortfall) = self.shortfall(plan, store)?
        {
            return Err(self.refuse_by(&permit, plan, shortfall));
        }
        let subject = Subject::Query {
            query: Box::new(plan.written_out(query)),
        };
        let binding = plan.binding(self.policy.digest())?;
        self.submit(
            &permit,
            subject,
            binding,
            review.reviewers,
            protocol.expires,
        )
    }

    fn submit(
        &self,
        permit: &Permit,
        subject: Subject,
        binding: Digest,
        needed: usize,
        expires: Date,
    ) -> Result<Error> {
        let request = Request {
            id: Id::random()?,
            created: Timestamp::now(),
            requester: self.account.name.clone(),
            subject,
            status: RequestStatus::Pending,
            expires,
            binding,
            policy: self.policy.digest(),
            needed,
            approvals: Vec::new(),
            output_readers: Vec::new(),
            output_approvals: Vec::new(),
            rejection: None,
            release: None,
        };
        let mut note = format!("To {}, until {expires}.", request.subject.summary());
        if let Some(protocol) = request.protocol() {
            note += &format!(" IRB {}: {}", protocol.irb, protocol.purpose);
        }
        self.commit(permit, Outcome::Done, |transaction| {
            transaction.put_request(&request)?;
            Ok(Details {
                note: Some(transaction.add_note(&note)?),
                ..Details::of_request(&request)
            })
        })?;
        let mut notice = standing(&request);
        let others = stewards(&self.holdings.store)?;
        let others = others.saturating_sub(usize::from(self.account.role == Role::Steward));
        if others < needed {
            notice += &format!(
                ". Only {others} of the bank's stewards can approve it, so a steward must first be added"
            );
        }
        Ok(Error::new(ErrorKind::Waiting, notice))
    }
}

impl Details {
    pub(crate) fn of_request(request: &Request) -> Self {
        Self {
            request: Some(request.id.clone()),
            subject: match &request.subject {
                Subject::Query { query } => Some(query.task.clone()),
                Subject::Steward { name } | Subject::StewardRemoval { name } => Some(name.clone()),
                _ => None,
            },
            protocol: request.protocol().and_then(Protocol::name),
            digests: vec![request.binding],
            ..Self::default()
        }
    }
}

/// Where a request stands, and what its requester can do about it.
pub(crate) fn standing(request: &Request) -> String {
    let Request { id, needed, .. } = request;
    let individual = (request.query()).is_some_and(|it| it.method == ReleaseMethod::Individual);
    let then = match request.query() {
        Some(_) => format!("run `agentbank request run {id}`"),
        None => format!("{} runs the original command again", request.requester),
    };
    let state = match (request.status, &request.rejection) {
        (_, Some(rejection)) => format!("was rejected by {}: {}", rejection.by, rejection.reason),
        (RequestStatus::Pending, _) => format!(
            "has {} of the {needed} approvals that it needs. Stewards give them with `agentbank request approve {id}`; then {then}",
            request.approvals.len()
        ),
        (RequestStatus::OutputPending, _) => format!(
            "has its answers, with {} of the {needed} approvals that they need. Stewards read them with `agentbank request output {id}`, and approve again; then {then}",
            request.output_approvals.len()
        ),
        (RequestStatus::Approved, _) if individual => {
            format!("is approved. To have its answers made and reviewed, {then}")
        }
        (RequestStatus::Approved | RequestStatus::OutputApproved, _) => {
            format!("is approved; {then}")
        }
        (RequestStatus::Expired, _) => format!(
            "expired after {}. Ask again, with a protocol that is current",
            request.expires
        ),
        (RequestStatus::Outdated, _) => "was made under an earlier policy. Ask again".into(),
        _ => "has been carried out".into(),
    };
    format!("request {id} {state}")
}

fn stewards(store: &Store) -> Result<usize> {
    let accounts = store.accounts()?.into_iter();
    Ok(accounts.filter(|it| it.role == Role::Steward).count())
}

fn days_ahead(days: u16) -> Date {
    today().saturating_add(i32::from(days).days())
}

fn changed_meanwhile() -> Error {
    Error::failed("the policy, the stewards or the request changed while this ran; run it again")
}
