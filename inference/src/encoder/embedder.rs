//! A vector for each text, as retrieval needs.

use rayon::prelude::*;

use super::bert::Bert;
use super::config::Config;
use super::wordpiece::WordPieces;
use crate::files::Weights;
use crate::math::{add, dot};
use crate::{Error, ModelFiles, Precision};

/// A BERT or DistilBERT sentence-embedding model that was trained with mean pooling.
pub struct Embedder {
    pieces: WordPieces,
    bert: Bert,
}

impl Embedder {
    /// Reads the whole model into memory.
    pub fn load(files: &ModelFiles, precision: Precision) -> Result<Self, Error> {
        let config = Config::read(files)?;
        Ok(Self {
            pieces: WordPieces::load(files, config.vocabulary)?,
            bert: Bert::load(&Weights::open(files)?, config, precision)?,
        })
    }

    /// The mean of each text's token states, at unit length. A long text is read in several
    /// windows, and all of them count.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, Error> {
        let texts = texts.par_iter().map(|text| self.sequences(text));
        let texts: Vec<_> = texts.collect::<Result<_, _>>()?;
        let counts: Vec<_> = texts.iter().map(Vec::len).collect();
        let sequences: Vec<_> = texts.into_iter().flatten().collect();
        let width = self.bert.width();
        let sums = self.bert.run(&sequences, |states| {
            Ok(sum(states.chunks_exact(width), width))
        })?;

        let mut sums = sums.iter().map(Vec::as_slice);
        let vectors = counts.into_iter().map(|count| {
            let mut vector = sum(sums.by_ref().take(count), width);
            let length = dot(&vector, &vector).sqrt().max(f32::MIN_POSITIVE);
            vector.iter_mut().for_each(|x| *x /= length);
            vector
        });
        Ok(vectors.collect())
    }

    fn sequences(&self, text: &str) -> Result<Vec<Vec<u32>>, Error> {
        let ids = self.pieces.encode(text)?.ids;
        if ids.is_empty() {
            return Ok(vec![self.pieces.sequence(&[])]);
        }
        let count = ids.len().div_ceil(self.bert.capacity());
        let windows = ids.chunks(ids.len().div_ceil(count));
        Ok(windows.map(|ids| self.pieces.sequence(ids)).collect())
    }
}

fn sum<'a>(rows: impl Iterator<Item = &'a [f32]>, width: usize) -> Vec<f32> {
    let mut sum = vec![0.0; width];
    rows.for_each(|row| add(&mut sum, row));
    sum
}
