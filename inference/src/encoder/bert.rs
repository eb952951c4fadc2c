//! The encoder's forward pass, over sequences packed end to end with no padding.

use rayon::prelude::*;
use rten_simd::SimdUnaryOp;
use rten_vecmath::{ApproxGelu, Gelu};

use super::config::{Activation, Config};
use crate::files::{Table, Weights};
use crate::math::{LayerWeights, Linear, Memory, Norm, Query, add, attend, block_rows};
use crate::{Error, Precision};

const BATCH_TOKENS: usize = 512;

pub(super) struct Bert {
    config: Config,
    words: Table,
    /// With the first token type's embedding added, since every text is a single segment.
    positions: Vec<f32>,
    norm: Norm,
    layers: Vec<Layer>,
}

struct Layer {
    query_key_value: Linear,
    attention_output: Linear,
    attention_norm: Norm,
    up: Linear,
    down: Linear,
    output_norm: Norm,
}

impl Bert {
    pub fn load(weights: &Weights, config: Config, precision: Precision) -> Result<Self, Error> {
        let width = config.width;
        let table = |kind: &str, rows| {
            weights.table(&format!("embeddings.{kind}_embeddings.weight"), rows, width)
        };
        let mut positions = table("position", config.positions)?.rows(0..config.window());
        if weights.has("embeddings.token_type_embeddings.weight") {
            let first = table("token_type", config.token_types)?.row(0);
            for row in positions.chunks_exact_mut(width) {
                add(row, &first);
            }
        }
        let layers = (0..config.layers).into_par_iter();
        let layers = layers.map(|index| Layer::load(weights, &config, index, precision));
        Ok(Self {
            layers: layers.collect::<Result<_, _>>()?,
            words: table("word", config.vocabulary)?,
            positions,
            norm: Norm::layer(weights, "embeddings.LayerNorm", width, config.epsilon)?,
            config,
        })
    }

    pub fn width(&self) -> usize {
        self.config.width
    }

    /// The most tokens in one sequence, apart from its two markers.
    pub fn capacity(&self) -> usize {
        self.config.window() - 2
    }

    /// Encodes each sequence and reduces its final states with `finish`, so that memory holds the
    /// states of only a few batches at once.
    pub fn run<T: Send>(
        &self,
        sequences: &[Vec<u32>],
        finish: impl Fn(&[f32]) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let results = batches(sequences).into_par_iter().map(|batch| {
            let mut states = self.forward(batch)?;
            if !states.iter().fold(true, |finite, x| finite & x.is_finite()) {
                return Err(Error::Failed("the model's output is not finite"));
            }
            let states = split(&mut states, batch, self.width());
            states.into_iter().map(|states| finish(states)).collect()
        });
        let results: Vec<Vec<T>> = results.with_max_len(1).collect::<Result<_, _>>()?;
        Ok(results.into_iter().flatten().collect())
    }

    fn forward(&self, batch: &[Vec<u32>]) -> Result<Vec<f32>, Error> {
        let width = self.width();
        let mut states = Vec::new();
        for sequence in batch {
            let start = states.len();
            for &token in sequence {
                states.extend(self.words.row(token as usize));
            }
            add(&mut states[start..], &self.positions);
        }
        self.norm.apply(&mut states);

        let block = block_rows(states.len() / width) * width;
        let mut projected = vec![0.0; 3 * states.len()];
        let mut mixed = vec![0.0; states.len()];
        for layer in &self.layers {
            let blocks = projected.par_chunks_mut(3 * block);
            (blocks.zip(states.par_chunks(block))).try_for_each(|(projected, states)| {
                projected.fill(0.0);
                layer.query_key_value.add_to(projected, states)
            })?;
            let sequences = split(&mut projected, batch, 3 * width).into_par_iter();
            (sequences.zip(split(&mut mixed, batch, width)))
                .for_each(|(projected, mixed)| self.self_attention(projected, mixed));
            (states.par_chunks_mut(block).zip(mixed.par_chunks(block)))
                .try_for_each(|(states, mixed)| layer.finish(states, mixed, &self.config))?;
        }
        Ok(states)
    }

    fn self_attention(&self, projected: &[f32], mixed: &mut [f32]) {
        let width = self.width();
        let head_width = width / self.config.heads;
        let visible = mixed.len() / width;
        let mut memory = Memory::new(head_width);
        for start in (0..width).step_by(head_width) {
            memory.truncate(0);
            let mut queries = Vec::with_capacity(visible);
            let rows = projected.chunks_exact(3 * width);
            for (row, output) in rows.zip(mixed.chunks_exact_mut(width)) {
                let part = |index: usize| &row[index * width + start..][..head_width];
                memory.push(part(1), part(2));
                queries.push(Query {
                    vector: part(0),
                    visible,
                    output: &mut output[start..][..head_width],
                });
            }
            attend(&[&memory], &mut queries);
        }
    }
}

impl Layer {
    fn load(
        weights: &Weights,
        config: &Config,
        index: usize,
        precision: Precision,
    ) -> Result<Self, Error> {
        let (names, width, inner) = (config.names, config.width, config.inner_width);
        let layer = LayerWeights {
            weights,
            prefix: format!("{}.{index}", names.layer),
            precision,
        };
        let norm = |part| Norm::layer(weights, &layer.name(part), width, config.epsilon);
        let query_key_value = names.query_key_value.map(|name| (name, width));
        Ok(Self {
            query_key_value: layer.linear(&query_key_value, width)?,
            attention_output: layer.linear(&[(names.attention_output, width)], width)?,
            attention_norm: norm(names.attention_norm)?,
            up: layer.linear(&[(names.up, inner)], width)?,
            down: layer.linear(&[(names.down, width)], inner)?,
            output_norm: norm(names.output_norm)?,
        })
    }

    /// Everything after attention, which treats each token alone.
    fn finish(&self, states: &mut [f32], mixed: &[f32], config: &Config) -> Result<(), Error> {
        self.attention_output.add_to(states, mixed)?;
        self.attention_norm.apply(states);
        let mut inner = self.up.apply(states)?;
        match config.activation {
            Activation::Gelu => Gelu {}.map_mut(&mut inner),
            Activation::TanhGelu => ApproxGelu {}.map_mut(&mut inner),
            Activation::Relu => inner.iter_mut().for_each(|x| *x = x.max(0.0)),
        }
        self.down.add_to(states, &inner)?;
        self.output_norm.apply(states);
        Ok(())
    }
}

fn batches(sequences: &[Vec<u32>]) -> Vec<&[Vec<u32>]> {
    let mut batches = Vec::new();
    let (mut start, mut tokens) = (0, 0);
    for (index, sequence) in sequences.iter().enumerate() {
        tokens += sequence.len();
        let next = sequences.get(index + 1);
        if next.is_none_or(|next| tokens + next.len() > BATCH_TOKENS) {
            batches.push(&sequences[start..=index]);
            (start, tokens) = (index + 1, 0);
        }
    }
    batches
}

/// Each sequence's rows.
fn split<'a>(mut rows: &'a mut [f32], batch: &[Vec<u32>], width: usize) -> Vec<&'a mut [f32]> {
    let parts = batch.iter();
    let parts = parts.filter_map(|sequence| rows.split_off_mut(..sequence.len() * width));
    parts.collect()
}
