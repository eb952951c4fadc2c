//! The workflows. Each is one straight function: decide, act, record.

mod accounts;
mod approve;
mod audit;
mod backup;
mod batch;
mod build;
mod catalogue;
mod check;
mod consent;
mod deidentify;
#[doc(hidden)]
pub mod demo;
mod disclosures;
mod doctor;
mod evaluate;
mod export;
mod folder;
mod held_out;
mod identities;
mod ingest;
mod init;
mod intake;
mod keys;
mod log;
mod lookup;
mod migrate;
mod models;
mod policy;
mod pull;
mod queue;
mod redact;
mod redaction;
mod removal;
mod requests;
mod restore;
mod review;
mod status;
mod tokens;
mod visitors;
mod vitals;
mod withdraw;
mod worker;

use std::path::{Path, PathBuf};

pub use accounts::Token;
pub use approve::Selection;
pub use audit::{
    AccountActivity, Activity, AuditReport, Bundle, EndpointUse, Flag, FlagKind, Inclusion,
    ParticipantAccounting, Proof, Reading, ReleaseRecord, ReportOptions, Section, Spending,
    Trusted, Verified,
};
pub use backup::{BackedUp, BackupFile};
pub use batch::Problem;
pub use build::{BuildOptions, Built};
pub use catalogue::Catalogue;
pub use check::Checked;
pub use consent::{ConsentChange, ConsentRecord};
pub use deidentify::{Deidentified, DeidentifyOptions};
pub use disclosures::{Disclosure, DisclosureKind};
pub use evaluate::{EvaluateOptions, Evaluated};
pub use export::{ExportReport, Exported, Mentions};
pub use folder::Location;
pub use ingest::Ingested;
pub use init::{Created, InitOptions};
pub use intake::{IngestOptions, SourceKind};
pub use keys::{KeyStatus, Recovery, Rotated};
pub use log::{LogFilter, LogPage, LoggedEntry};
pub use migrate::Migrated;
pub use policy::PolicyInForce;
pub use redaction::Redaction;
pub use restore::{RestoreOptions, Restored};
pub use review::{Amendment, Enrolled, Review};
pub use status::{Budget, Stages, Status};
pub use tokens::TokenRecord;
pub use withdraw::{Erased, verify_erasure_receipt};
pub use worker::StopWorker;

pub use crate::gate::{
    Allowance, Answered, DryRun, ExpectedError, Policy, Ruling, Situation, Tested, Verdict,
    VerifiedRelease, verify_release,
};
pub use crate::vault::Passphrase;

// For the `agentbank` program alone, which is a crate of its own. These may change in any release.
#[doc(hidden)]
pub use {
    crate::gate::LongJob,
    doctor::{Check, Diagnosis, diagnose},
    identities::{Identity, IdentityLink},
    intake::{Upload, draft_codebook, list_files},
    pull::{Pulled, pull_models},
    redact::{RedactOptions, Redactor},
    redaction::{Finding, Flagged, MarkedTurn, Piece},
    visitors::{Credential, Pass},
    vitals::Vitals,
};

use crate::Result;
use crate::domain::{Account, IndividualAnswers, Progress, Query};
use crate::gate::{Gate, Holdings};

/// An open bank. It holds its own database connections, so open one for each thread.
pub struct Bank {
    holdings: Holdings,
    folder: PathBuf,
}

/// One account's use of a bank. Every method asks the policy, and leaves an entry in the log.
pub struct Session<'a> {
    holdings: &'a Holdings,
    gate: Gate<'a>,
}

impl Bank {
    pub fn open(location: &Location) -> Result<Self> {
        let mut holdings = location.holdings(&location.read_marker()?)?;
        if let Some(databases) = holdings.store.moved_to()? {
            holdings = migrate::follow(location, &holdings, databases)?;
        }
        migrate::clear_old_files(location, &holdings)?;
        holdings.finish_pending()?;
        Ok(Self {
            holdings,
            folder: location.folder.clone(),
        })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn sign_in(&self, token: &str) -> Result<Session<'_>> {
        self.holdings.resume()?;
        Ok(Session {
            holdings: &self.holdings,
            gate: Gate::sign_in(&self.holdings, token)?,
        })
    }

    /// Signs in with the token that `init` left beside the bank's keys.
    pub fn sign_in_as_first_steward(&self) -> Result<Session<'_>> {
        self.sign_in(&self.holdings.keys.token()?)
    }
}

impl Session<'_> {
    pub fn account(&self) -> &Account {
        self.gate.account()
    }

    /// Answers a query with a stored release if there is one, and pays for a new one if not.
    pub fn query(&self, query: &Query, progress: &dyn Progress) -> Result<Answered> {
        self.gate.query(query, progress)
    }

    /// The decision, cost and expected error of a query. It costs nothing, and submits nothing.
    pub fn dry_run(&self, query: &Query) -> Result<DryRun> {
        self.gate.dry_run(query)
    }

    /// Waits twice: for review of the request, and then of the answers.
    pub fn individual_answers(
        &self,
        query: &Query,
        progress: &dyn Progress,
    ) -> Result<IndividualAnswers> {
        self.gate.individual_answers(query, progress)
    }
}
