//! What a bank offers: its tasks, models and past releases.

use agentbank_inference::{ModelFiles, ModelSource};
use serde::{Deserialize, Serialize};

use super::{Allowance, Session};
use crate::domain::{
    Action, Codebook, Details, Digest, Id, Name, Outcome, Progress, Release, Task,
};
use crate::error::Context;
use crate::{Error, Result};

#[derive(Debug, Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Catalogue {
    pub tasks: Vec<Task>,
    pub codebook: Codebook,
    pub models: Vec<Name>,
    /// The agents that can be queried, as kind/model. The first is the default.
    pub agents: Vec<String>,
    /// About how many participants a steward says there are.
    pub declared_size: Option<u32>,
    pub agreement: String,
    pub budget: Allowance,
    /// The key that signs releases.
    pub log_key: String,
}

impl Session<'_> {
    /// Publishes a task, in place of any of the same name. Past releases stay as they are.
    pub fn add_task(&self, task: &Task) -> Result<()> {
        let permit = self.gate.permit(Action::AddTask)?;
        task.check()?;
        let digest = Digest::of(serde_json::to_vec(task).context("cannot encode a task")?);
        self.gate.commit(&permit, Outcome::Done, |transaction| {
            transaction.put_task(task)?;
            Ok(Details {
                digests: vec![digest],
                ..Details::about(&task.name)
            })
        })
    }

    pub fn catalogue(&self) -> Result<Catalogue> {
        let permit = self.gate.permit(Action::ReadCatalogue)?;
        self.gate
            .record(&permit, Outcome::Done, Details::default())?;
        let store = &self.holdings.store;
        let models = store
            .models()?
            .into_iter()
            .map(|model| model.name)
            .collect();
        Ok(Catalogue {
            tasks: store.tasks()?,
            codebook: store.codebook()?,
            models,
            agents: store.populations()?.iter().map(|it| it.slot()).collect(),
            declared_size: store.declared_size()?,
            agreement: self.gate.policy().rules.agreement.text.trim().into(),
            budget: Allowance::of(self.account(), store, self.gate.policy())?,
            log_key: self.holdings.charter.keys.log_key.clone(),
        })
    }

    pub fn releases(&self) -> Result<Vec<Release>> {
        let permit = self.gate.permit(Action::ReadRelease)?;
        self.gate
            .record(&permit, Outcome::Done, Details::default())?;
        let mut releases = self.holdings.store.releases()?;
        releases.retain(|release| self.may_read(release));
        Ok(releases)
    }

    /// Tables without noise are only for the one who asked, and for those who oversee.
    fn may_read(&self, release: &Release) -> bool {
        let request = release.request.as_ref();
        release.privacy.is_some()
            || request.is_some_and(|id| {
                self.holdings
                    .store
                    .request(id)
                    .is_ok_and(|it| self.may_see(&it))
            })
    }

    pub fn release(&self, id: &Id) -> Result<Release> {
        let permit = self.gate.permit(Action::ReadRelease)?;
        let release = self.holdings.store.release(id)?;
        let release = release.filter(|it| self.may_read(it)).ok_or_else(|| {
            Error::not_found(format!(
                "there is no release {id}; see `agentbank release list`"
            ))
        })?;
        self.gate.record(
            &permit,
            Outcome::Done,
            Details {
                release: Some(id.clone()),
                ..Details::default()
            },
        )?;
        Ok(release)
    }
}

pub(super) fn locate(source: &ModelSource, progress: &dyn Progress) -> Result<ModelFiles> {
    progress.begin(&format!("Finding {source} (downloaded on first use)"), None);
    Ok(source.locate()?)
}

/// A source that will give the same files later, from any working folder.
pub(super) fn pinned(source: &ModelSource, files: &ModelFiles) -> Result<ModelSource> {
    Ok(match source {
        ModelSource::Hub { id, .. } => ModelSource::Hub {
            id: id.clone(),
            revision: files.revision().map(str::to_owned),
        },
        ModelSource::Folder(folder) => {
            ModelSource::Folder(folder.canonicalize().context(folder.display())?)
        }
        other => other.clone(),
    })
}
