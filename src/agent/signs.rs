//! What a participant's own memories say for each option, by embeddings alone. Both signs are
//! scaled like log-likelihoods, so that they can be added to the model's.

use super::Perception;
use super::answer::Asked;
use super::memory::{MemoryStream, dot};
use crate::Result;
use crate::domain::text::fold;

const AFFINITY: f32 = 15.0;
const ECHO: f32 = 15.0;
/// A memory whose cosine with the question is higher by 0.1 counts over twice as much.
const SHARPNESS: f32 = 8.0;
/// The cosine above which two questions are of one battery.
const BATTERY: f32 = 0.7;

pub(super) struct Signs {
    /// The question followed by each option, embedded.
    meanings: Vec<Vec<f32>>,
    leanings: Vec<Vec<f32>>,
}

impl Signs {
    pub(super) fn new(asked: &Asked, perception: &Perception) -> Result<Self> {
        let meanings =
            (asked.options.iter()).map(|it| perception.embed(&format!("{} {it}", asked.text)));
        Ok(Self {
            meanings: meanings.collect::<Result<_>>()?,
            leanings: perception.leanings(&asked.options)?,
        })
    }

    /// How near each option is to what the participant said on the subject.
    pub(super) fn affinity(&self, asked: &Asked, stream: &MemoryStream) -> Vec<f32> {
        let spoken = stream.memories.iter().filter(|it| it.choice.is_none());
        let spoken = spoken.map(|it| (dot(it.vector(), &asked.focus), it.vector()));
        let gist = blend(&spoken.collect::<Vec<_>>());
        (self.meanings.iter().map(|it| AFFINITY * dot(it, &gist))).collect()
    }

    /// How far each option is like those that the participant chose for alike questions. It counts
    /// for more, the more alike the nearest of them is.
    pub(super) fn echo(&self, asked: &Asked, stream: &MemoryStream) -> Vec<f32> {
        let chosen: Vec<_> = (stream.memories.iter())
            .filter_map(|it| Some((it.leaning()?, it.vector())))
            .map(|(leaning, question)| (dot(question, &asked.focus), leaning))
            .collect();
        let nearest = chosen.iter().map(|it| it.0).fold(0.0, f32::max);
        let habit = blend(&chosen);
        (self
            .leanings
            .iter()
            .map(|it| ECHO * nearest * dot(it, &habit)))
        .collect()
    }
}

/// Whether the most relevant memory of all is an answer to another item of the same battery.
pub(super) fn continues_battery(asked: &Asked, stream: &MemoryStream) -> bool {
    let memories = stream.memories.iter();
    let relevance = memories.map(|it| (dot(it.vector(), &asked.focus), it));
    let nearest = relevance.max_by(|a, b| a.0.total_cmp(&b.0));
    let choice = nearest
        .filter(|(relevance, it)| *relevance > BATTERY && it.leaning().is_some())
        .and_then(|(_, it)| it.choice.as_deref().map(fold));
    choice.is_some_and(|choice| asked.options.iter().any(|option| fold(option) == choice))
}

/// The mean of vectors, each weighted by its relevance. With none it is empty, and near nothing.
fn blend(vectors: &[(f32, &[f32])]) -> Vec<f32> {
    let weight = |relevance: f32| (SHARPNESS * relevance).exp();
    let total: f32 = vectors.iter().map(|it| weight(it.0)).sum();
    let mut mean = vec![0.0; vectors.first().map_or(0, |it| it.1.len())];
    for &(relevance, vector) in vectors {
        let share = weight(relevance) / total;
        for (mean, x) in mean.iter_mut().zip(vector) {
            *mean += share * x;
        }
    }
    mean
}
