//! Detection with no bank.

use agentbank_inference::ModelFiles;
use agentbank_redaction::{Draft, Transcript};
use serde::{Deserialize, Serialize};

use super::SourceFile;
use crate::Result;
use crate::domain::{NerEngine, RedactionProfile};
use crate::enclave::inside::{Inside, each};
use crate::enclave::protocol::Job;

#[derive(Serialize, Deserialize)]
pub(crate) struct Redact {
    pub profile: RedactionProfile,
    pub model: ModelFiles,
    pub engine: NerEngine,
    pub known_names: Vec<String>,
    /// A REDCap data dictionary, for the exports among the files.
    #[serde(with = "serde_bytes")]
    pub dictionary: Option<Vec<u8>>,
    pub sources: Vec<ToRedact>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum ToRedact {
    File(SourceFile),
    Text(String),
}

impl Job for Redact {
    const NAME: &'static str = "redact";
    type Output = Vec<Result<(Transcript, Draft)>>;

    fn run(self, inside: &mut Inside) -> Result<Self::Output> {
        let redactor = inside
            .models
            .redactor(&self.profile, &self.model, self.engine)?;
        Ok(each(self.sources, |source| {
            let transcript = match source {
                ToRedact::File(file) => file.parse(self.dictionary.as_deref())?,
                ToRedact::Text(text) => Transcript::from_text(&text),
            };
            let draft = redactor.detect(&transcript, &self.known_names)?;
            Ok((transcript, draft))
        }))
    }
}
