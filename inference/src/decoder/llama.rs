//! The decoder's forward pass, over a trunk of tokens and any branches from its end.

use std::ops::Range;

use rayon::prelude::*;
use rten_simd::SimdUnaryOp;
use rten_vecmath::Silu;

use super::config::Config;
use super::tree::Branch;
use crate::files::{Table, Weights};
use crate::math::{LayerWeights, Linear, Memory, Norm, Query, attend, block_rows, vectorized};
use crate::{Error, Precision};

/// Tokens in one task of attention. Later tokens cost more, so small tasks balance better.
const ATTENTION_ROWS: usize = 12;

pub(super) struct Llama {
    pub config: Config,
    pub embeddings: Table,
    layers: Vec<Layer>,
    norm: Norm,
}

struct Layer {
    attention_norm: Norm,
    query_key_value: Linear,
    attention_output: Linear,
    inner_norm: Norm,
    gate_up: Linear,
    down: Linear,
}

/// The trunk's keys and values, by layer and head.
pub(super) type Cache = Vec<Vec<Memory>>;

/// Consecutive rows of a pass that belong to the trunk or to one branch.
struct Run {
    rows: Range<usize>,
    /// The first row's position in its text.
    position: usize,
    /// The branches that lead to it, and then itself, by their places among the runs.
    path: Vec<usize>,
}

impl Llama {
    pub fn load(weights: &Weights, config: Config, precision: Precision) -> Result<Self, Error> {
        let layers = (0..config.layers).into_par_iter();
        let layers = layers.map(|index| Layer::load(weights, &config, index, precision));
        Ok(Self {
            layers: layers.collect::<Result<_, _>>()?,
            embeddings: weights.table("embed_tokens.weight", config.vocabulary, config.width)?,
            norm: Norm::rms(weights, "norm", config.width, config.epsilon)?,
            config,
        })
    }

    pub fn empty_cache(&self) -> Cache {
        let heads = vec![Memory::new(self.config.head_width); self.config.memory_heads];
        vec![heads; self.layers.len()]
    }

    /// Appends `trunk`, which must not be empty, to the `cached` tokens in `cache`. Each branch
    /// sees all that leads to it, and is not kept. Returns the final states of the trunk's last
    /// token and then of every branch token.
    pub fn forward(
        &self,
        cache: &mut Cache,
        cached: usize,
        trunk: &[u32],
        branches: &[Branch],
    ) -> Result<Vec<f32>, Error> {
        let config = &self.config;
        let (mut states, mut angles, mut runs) = (Vec::new(), Vec::new(), Vec::<Run>::new());
        let branches = (branches.iter()).map(|branch| (&branch.tokens[..], Some(branch.parent)));
        for (ids, parent) in [(trunk, None)].into_iter().chain(branches) {
            let parent = parent.map(|place| &runs[place]);
            let position = parent.map_or(cached, |run| run.position + run.rows.len());
            let path = parent.map_or(Vec::new(), |run| [&run.path[..], &[runs.len()]].concat());
            let start = states.len() / config.width;
            runs.push(Run {
                rows: start..start + ids.len(),
                position,
                path,
            });
            for (&id, position) in ids.iter().zip(position..) {
                states.extend(self.embeddings.row(id as usize));
                let turned = config.frequencies.iter().map(|f| f * position as f32);
                angles.extend(turned.clone().map(f32::cos).chain(turned.map(f32::sin)));
            }
        }

        let mut projected = Vec::new();
        for (index, (layer, shared)) in self.layers.iter().zip(cache).enumerate() {
            layer.project(&mut projected, &states, &angles, config)?;
            let own = self.remember(&projected, &runs, shared);
            if index + 1 == self.layers.len() {
                // Of the trunk's earlier tokens, only keys and values are ever read again.
                let unread = trunk.len() - 1;
                states.drain(..unread * config.width);
                runs[0].rows.start += unread;
                runs[0].position += unread;
            }
            let mixed = self.attention(&projected, &runs, shared, &own);
            let block = block_rows(states.len() / config.width);
            let blocks = states.par_chunks_mut(block * config.width);
            (blocks.zip(mixed.par_chunks(block * config.heads * config.head_width)))
                .try_for_each(|(states, mixed)| layer.finish(states, mixed))?;
        }
        self.norm.apply(&mut states);
        if !states.iter().all(|x| x.is_finite()) {
            return Err(Error::Failed("the model's output is not finite"));
        }
        Ok(states)
    }

    /// Adds the trunk's keys and values to `shared`, and returns those that each run keeps apart.
    fn remember(&self, projected: &[f32], runs: &[Run], shared: &mut [Memory]) -> Vec<Vec<Memory>> {
        let config = &self.config;
        let (width, heads) = (config.head_width, config.memory_heads);
        let row_width = (config.heads + 2 * heads) * width;
        let mut own = vec![vec![Memory::new(width); heads]; runs.len()];
        for (index, (run, own)) in runs.iter().zip(&mut own).enumerate() {
            let memories = if index == 0 { &mut *shared } else { own };
            for (head, memory) in memories.iter_mut().enumerate() {
                for row in run.rows.clone() {
                    let key = &projected[row * row_width + (config.heads + head) * width..];
                    memory.push(&key[..width], &key[heads * width..][..width]);
                }
            }
        }
        own
    }

    fn attention(
        &self,
        projected: &[f32],
        runs: &[Run],
        shared: &[Memory],
        own: &[Vec<Memory>],
    ) -> Vec<f32> {
        let config = &self.config;
        let width = config.heads * config.head_width;
        let row_width = width + 2 * config.memory_heads * config.head_width;
        let group = width / config.memory_heads;
        let mut mixed = vec![0.0; runs.iter().map(|run| run.rows.len() * width).sum()];
        let mut tasks = Vec::new();
        let mut rest = &mut mixed[..];
        for run in runs {
            let (rows, later) = rest.split_at_mut(run.rows.len() * width);
            rest = later;
            let blocks = rows.chunks_mut(ATTENTION_ROWS * width).enumerate();
            tasks.extend(blocks.map(|(index, rows)| (run, index * ATTENTION_ROWS, rows)));
        }
        tasks.into_par_iter().for_each(|(run, first, rows)| {
            for (head, shared) in shared.iter().enumerate() {
                let mut queries = Vec::new();
                for (row, offset) in rows.chunks_exact_mut(width).zip(first..) {
                    let vectors = &projected[(run.rows.start + offset) * row_width..];
                    let vectors = vectors[head * group..].chunks_exact(config.head_width);
                    let outputs = row[head * group..][..group].chunks_exact_mut(config.head_width);
                    queries.extend(outputs.zip(vectors).map(|(output, vector)| Query {
                        vector,
                        visible: run.position + offset + 1,
                        output,
                    }));
                }
                let branches = run.path.iter().map(|&place| &own[place][head]);
                let seen: Vec<_> = [shared].into_iter().chain(branches).collect();
                attend(&seen, &mut queries);
            }
        });
        mixed
    }
}

impl Layer {
    fn load(
        weights: &Weights,
        config: &Config,
        index: usize,
        precision: Precision,
    ) -> Result<Self, Error> {
        let (width, inner) = (config.width, config.inner_width);
        let queries = config.heads * config.head_width;
        let keys = config.memory_heads * config.head_width;
        let layer = LayerWeights {
            weights,
            prefix: format!("layers.{index}"),
            precision,
        };
        let norm = |part| Norm::rms(weights, &layer.name(part), width, config.epsilon);
        let query_key_value = [
            ("self_attn.q_proj", queries),
            ("self_attn.k_proj", keys),
            ("self_attn.v_proj", keys),
        ];
        Ok(Self {
            attention_norm: norm("input_layernorm")?,
            query_key_value: layer.linear(&query_key_value, width)?,
            attention_output: layer.linear(&[("self_attn.o_proj", width)], queries)?,
            inner_norm: norm("post_attention_layernorm")?,
            gate_up: layer.linear(&[("mlp.gate_proj", inner), ("mlp.up_proj", inner)], width)?,
            down: layer.linear(&[("mlp.down_proj", width)], inner)?,
        })
    }

    /// Writes each token's queries, keys and values, the first two turned by its position.
    fn project(
        &self,
        projected: &mut Vec<f32>,
        states: &[f32],
        angles: &[f32],
        config: &Config,
    ) -> Result<(), Error> {
        let (rows, width) = (states.len() / config.width, self.query_key_value.outputs());
        let turned = (config.heads + config.memory_heads) * config.head_width;
        let block = block_rows(rows);
        projected.resize(rows * width, 0.0);
        let blocks = (
            projected.par_chunks_mut(block * width),
            states.par_chunks(block * config.width),
            angles.par_chunks(block * config.head_width),
        );
        (blocks.into_par_iter()).try_for_each(|(projected, states, angles)| {
            projected.fill(0.0);
            let normed = self.attention_norm.applied(states);
            self.query_key_value.add_to(projected, &normed)?;
            let rows = projected.chunks_exact_mut(width);
            for (row, angles) in rows.zip(angles.chunks_exact(config.head_width)) {
                rotate(&mut row[..turned], angles);
            }
            Ok(())
        })
    }

    /// Everything after attention, which treats each token alone.
    fn finish(&self, states: &mut [f32], mixed: &[f32]) -> Result<(), Error> {
        self.attention_output.add_to(states, mixed)?;
        let mut gate_up = self.gate_up.apply(&self.inner_norm.applied(states))?;
        let mut inner = Vec::with_capacity(gate_up.len() / 2);
        for row in gate_up.chunks_exact_mut(self.gate_up.outputs()) {
            let (gate, up) = row.split_at_mut(row.len() / 2);
            Silu {}.map_mut(gate);
            inner.extend(gate.iter().zip(up).map(|(gate, up)| gate * *up));
        }
        self.down.add_to(states, &inner)
    }
}

/// The rotary embedding. `angles` holds half a head of cosines, then as many sines.
fn rotate(heads: &mut [f32], angles: &[f32]) {
    let (cosines, sines) = angles.split_at(angles.len() / 2);
    vectorized(
        #[inline(always)]
        || {
            for head in heads.chunks_exact_mut(angles.len()) {
                let (low, high) = head.split_at_mut(cosines.len());
                for ((x, y), (cos, sin)) in low.iter_mut().zip(high).zip(cosines.iter().zip(sines))
                {
                    (*x, *y) = (*x * cos - *y * sin, *y * cos + *x * sin);
                }
            }
        },
    );
}
