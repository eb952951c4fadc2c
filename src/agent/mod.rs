//! Agents: a participant's approved words as memories, and answers given from them.
//! All of it runs inside the enclave.

mod answer;
mod embedded;
mod evaluation;
mod experts;
mod likelihood;
mod material;
mod memory;
mod prompt;
mod reasoning;
mod reflection;
mod signs;
mod speakers;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub(crate) use answer::{ANSWERING_METHOD, Answer, Answers, Asked, Posed, Working};
pub(crate) use embedded::Embedded;
pub(crate) use evaluation::{Case, Design, Predictor, Trial};
pub(crate) use material::{Material, Observation};
pub(crate) use memory::{MEMORY_METHOD, Perception};
pub(crate) use prompt::{Generator, Prompt, Shape, Stop};
pub(crate) use speakers::assign_roles;

use crate::domain::{AgentKind, ModelSettings, Recall};
use experts::Expert;
use memory::MemoryStream;

#[derive(Serialize, Deserialize)]
pub(crate) struct Agent {
    kind: AgentKind,
    /// All that it was made from, as a model reads it in full.
    record: String,
    memories: MemoryStream,
    notes: BTreeMap<Expert, Vec<String>>,
    pub shortfall: Shortfall,
}

/// Where building had to depart from the model's settings.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Shortfall {
    /// The record does not fit the model's context, so memories are retrieved from it.
    pub too_long: bool,
    /// The model gave no usable reply to a request for notes, ratings or reflections.
    pub unreflected: bool,
}

impl Agent {
    /// `generator` is needed for reflections, and to tell whether a full record fits.
    pub(crate) fn build(
        material: Material,
        perception: &Perception,
        settings: &ModelSettings,
        generator: Option<&mut dyn Generator>,
    ) -> Result<Self, Stop> {
        let mut agent = Self {
            kind: material.kind,
            record: material.record,
            memories: MemoryStream::observe(material.observations, perception)?,
            notes: BTreeMap::new(),
            shortfall: Shortfall::default(),
        };
        let Some(generator) = generator.filter(|_| !agent.is_empty()) else {
            return Ok(agent);
        };
        agent.shortfall.too_long =
            settings.recall == Recall::Full && !generator.fits(&experts::full_request(&agent));
        // A list of attributes or one paragraph is a baseline, and gives little to reflect on.
        let baseline = matches!(agent.kind, AgentKind::Demographic | AgentKind::Persona);
        if settings.reflections && !baseline {
            experts::consult(&mut agent, perception, settings, generator)?;
            // Importance and reflections serve only retrieval.
            if settings.recall == Recall::Retrieval || agent.shortfall.too_long {
                reflection::reflect(&mut agent, perception, settings, generator)?;
            }
        }
        Ok(agent)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.memories.is_empty()
    }
}
