//! The tensors of one numbered layer.

use super::{Linear, Precision};
use crate::Error;
use crate::files::Weights;

pub(crate) struct LayerWeights<'a> {
    pub weights: &'a Weights<'a>,
    /// Such as `layers.3`.
    pub prefix: String,
    pub precision: Precision,
}

impl LayerWeights<'_> {
    pub fn name(&self, part: &str) -> String {
        format!("{}.{part}", self.prefix)
    }

    /// As [`Linear::load`], with names from within this layer.
    pub fn linear(&self, parts: &[(&str, usize)], inputs: usize) -> Result<Linear, Error> {
        let parts = parts.iter().map(|&(part, n)| (self.name(part), n));
        let parts: Vec<_> = parts.collect();
        Linear::load(self.weights, &parts, inputs, self.precision)
    }
}
