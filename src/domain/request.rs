//! Requests: whatever needs the yes of stewards other than the one who asks.

use jiff::Timestamp;
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::question::fits;
use super::{Digest, Id, Name, Query, ReleaseMethod, Rho, keywords, today};
use crate::{Error, Result};

const LONGEST_TEXT: usize = 2_000;
const LONGEST_IRB_NUMBER: usize = 60;

/// Why a researcher asks, under whose approval, and until when.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Protocol {
    pub purpose: String,
    pub irb: String,
    /// The last day, in UTC, on which it holds.
    #[schemars(with = "String")]
    pub expires: Date,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Request {
    pub id: Id,
    #[schemars(with = "String")]
    pub created: Timestamp,
    pub requester: Name,
    pub subject: Subject,
    pub status: RequestStatus,
    #[schemars(with = "String")]
    pub expires: Date,
    /// A digest of exactly what is asked, and of `policy`. An approval covers nothing else.
    pub binding: Digest,
    pub policy: Digest,
    /// How many stewards must approve. The requester is never one of them.
    pub needed: usize,
    pub approvals: Vec<Name>,
    /// Individual answers are reviewed again once they exist: who has read them, and approved.
    pub output_readers: Vec<Name>,
    pub output_approvals: Vec<Name>,
    pub rejection: Option<Rejection>,
    pub release: Option<Id>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Subject {
    /// With its questions, model and protocol written out.
    Query {
        query: Box<Query>,
    },
    Steward {
        name: Name,
    },
    StewardRemoval {
        name: Name,
    },
    Policy {
        access: String,
        release: String,
    },
    Ceiling {
        from: Rho,
        to: Rho,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Rejection {
    pub by: Name,
    pub reason: String,
}

keywords! {
    #[non_exhaustive]
    pub enum RequestStatus as "a status" {
        Pending = "pending",
        Approved = "approved",
        /// Its individual answers wait for review.
        OutputPending = "output-pending",
        OutputApproved = "output-approved",
        /// What it allowed, once, has been done.
        Done = "done",
        Rejected = "rejected",
        Expired = "expired",
        /// The policy has changed since it was made.
        Outdated = "outdated",
    }
}

impl Protocol {
    pub fn new(purpose: &str, irb: &str, expires: Date) -> Self {
        Self {
            purpose: purpose.trim().into(),
            irb: irb.trim().into(),
            expires,
        }
    }

    /// The IRB number as the log holds it: in lower case, with hyphens for spaces and signs.
    pub(crate) fn name(&self) -> Option<Name> {
        Self::name_for(&self.irb).ok()
    }

    /// The name under which the log knows the protocol with this IRB number.
    pub fn name_for(irb: &str) -> Result<Name> {
        let parts = irb.split(|c: char| !(c.is_alphanumeric() || "._".contains(c)));
        let parts: Vec<&str> = parts.filter(|part| !part.is_empty()).collect();
        parts.join("-").parse()
    }

    pub(crate) fn check(&self) -> Result<()> {
        if fits(&self.purpose, LONGEST_TEXT)
            && fits(&self.irb, LONGEST_IRB_NUMBER)
            && self.name().is_some()
        {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "a protocol needs a purpose of 1 to {LONGEST_TEXT} characters, and an IRB number of 1 to {LONGEST_IRB_NUMBER}"
        )))
    }
}

impl Request {
    pub fn query(&self) -> Option<&Query> {
        match &self.subject {
            Subject::Query { query } => Some(query),
            _ => None,
        }
    }

    pub fn protocol(&self) -> Option<&Protocol> {
        self.query()?.protocol.as_ref()
    }

    /// As it stands today, under the policy now in force.
    pub(crate) fn under(mut self, policy: Digest) -> Self {
        if self.status.is_open() && today() > self.expires {
            self.status = RequestStatus::Expired;
        } else if self.status.is_open() && self.policy != policy {
            self.status = RequestStatus::Outdated;
        }
        self
    }
}

impl RequestStatus {
    /// Whether anything can still come of it.
    pub fn is_open(self) -> bool {
        use RequestStatus::{Approved, OutputApproved, OutputPending, Pending};
        matches!(self, Pending | Approved | OutputPending | OutputApproved)
    }
}

impl Subject {
    /// Completes "… asks to".
    pub fn summary(&self) -> String {
        match self {
            Self::Query { query } => match query.method {
                ReleaseMethod::Noised => format!("run {}", query.task),
                ReleaseMethod::Classical => format!("run {} under classical rules", query.task),
                ReleaseMethod::Individual => format!("run {} for individual answers", query.task),
            },
            Self::Steward { name } => format!("add the steward {name}"),
            Self::StewardRemoval { name } => format!("remove the steward {name}"),
            Self::Policy { .. } => "change the policy".into(),
            Self::Ceiling { from, to } => format!("raise the ceiling from rho {from} to {to}"),
        }
    }
}

impl Rejection {
    pub(crate) fn new(by: Name, reason: &str) -> Result<Self> {
        if !fits(reason, LONGEST_TEXT) {
            return Err(Error::invalid(format!(
                "a rejection needs a reason of 1 to {LONGEST_TEXT} characters"
            )));
        }
        let reason = reason.trim().into();
        Ok(Self { by, reason })
    }
}
