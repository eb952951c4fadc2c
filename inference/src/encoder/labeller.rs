//! From texts to token sequences, and from their logits back to words.

use std::ops::Range;

use rayon::prelude::*;
use rten_simd::SimdOp;
use rten_vecmath::Softmax;

use super::config::{Config, read_labels};
use super::wordpiece::WordPieces;
use crate::{Error, ModelFiles};

/// All of a token classifier but its forward pass, which any engine may supply.
pub struct Labeller {
    pieces: WordPieces,
    labels: Vec<String>,
    /// The most tokens in one sequence, apart from its two markers.
    capacity: usize,
}

/// A word as the tokenizer sees it: each punctuation mark is a word of its own.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Word {
    /// The offset of its first byte in the text.
    pub start: usize,
    /// The offset just past its last byte.
    pub end: usize,
    /// One for each of the model's labels, from the word's first sub-token.
    pub probabilities: Vec<f32>,
}

impl Word {
    /// The word at these bytes of its text.
    pub fn new(bytes: Range<usize>, probabilities: Vec<f32>) -> Self {
        Self {
            start: bytes.start,
            end: bytes.end,
            probabilities,
        }
    }
}

impl Labeller {
    /// Reads the tokenizer and the labels, and no weights.
    pub fn load(files: &ModelFiles) -> Result<Self, Error> {
        let config = Config::read(files)?;
        Ok(Self {
            labels: read_labels(files)?,
            pieces: WordPieces::load(files, config.vocabulary)?,
            capacity: config.window() - 2,
        })
    }

    /// The classes, in the order of a [`Word`]'s probabilities.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// The id of `word` if the vocabulary holds it whole, in exactly this case.
    pub fn vocabulary_id(&self, word: &str) -> Option<u32> {
        self.pieces.id(word)
    }

    /// The words of each text, in order. `forward` returns each sequence's logits: for each token,
    /// one a label.
    pub fn classify(
        &self,
        texts: &[&str],
        forward: impl FnOnce(&[Vec<u32>]) -> Result<Vec<Vec<f32>>, Error>,
    ) -> Result<Vec<Vec<Word>>, Error> {
        let texts = texts.par_iter().map(|text| self.pieces.encode(text));
        let texts: Vec<_> = texts.collect::<Result<_, _>>()?;
        let (mut sequences, mut plans) = (Vec::new(), Vec::new());
        for text in &texts {
            let plan = windows(text.ids.len(), self.capacity);
            let first = sequences.len();
            for window in &plan {
                sequences.push(self.pieces.sequence(&text.ids[window.read.clone()]));
            }
            plans.push((first, plan));
        }
        let logits = forward(&sequences)?;

        let count = self.labels.len();
        let expected = sequences.iter().map(|sequence| sequence.len() * count);
        if !expected.eq(logits.iter().map(Vec::len)) {
            return Err(Error::Failed("the model's output has the wrong size"));
        }
        let texts = texts.into_iter().zip(plans).map(|(text, (first, plan))| {
            let words = text.words.into_iter().map(|(token, bytes)| {
                let index = plan.partition_point(|window| window.labels_until <= token);
                // The sequence opens with a marker.
                let row = 1 + token - plan[index].read.start;
                let mut probabilities = logits[first + index][row * count..][..count].to_vec();
                Softmax::new_mut(&mut probabilities).dispatch();
                Word::new(bytes, probabilities)
            });
            words.collect()
        });
        Ok(texts.collect())
    }
}

struct Window {
    read: Range<usize>,
    /// It labels the tokens before this one that no earlier window labelled.
    labels_until: usize,
}

/// Covers a text with windows of even size that overlap, so that each token is labelled with
/// context on both sides.
fn windows(tokens: usize, capacity: usize) -> Vec<Window> {
    let margin = capacity / 10;
    let count = if tokens <= capacity {
        1
    } else {
        tokens.div_ceil(capacity - 2 * margin)
    };
    let step = tokens.div_ceil(count).max(1);
    let windows = (0..tokens).step_by(step).map(|start| Window {
        read: start.saturating_sub(margin)..tokens.min(start + step + margin),
        labels_until: start + step,
    });
    windows.collect()
}
