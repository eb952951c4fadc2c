//! A label for each word, as named-entity recognition needs.

use super::bert::Bert;
use super::config::Config;
use super::{Labeller, Word};
use crate::files::Weights;
use crate::math::Linear;
use crate::{Error, ModelFiles, Precision};

/// A BERT or DistilBERT token classifier.
pub struct TokenClassifier {
    labeller: Labeller,
    bert: Bert,
    head: Linear,
}

impl TokenClassifier {
    /// Reads the whole model into memory.
    pub fn load(files: &ModelFiles, precision: Precision) -> Result<Self, Error> {
        let config = Config::read(files)?;
        let labeller = Labeller::load(files)?;
        let weights = Weights::open(files)?;
        let head = [("classifier".to_owned(), labeller.labels().len())];
        Ok(Self {
            head: Linear::load(&weights, &head, config.width, Precision::F32)?,
            bert: Bert::load(&weights, config, precision)?,
            labeller,
        })
    }

    /// The classes, in the order of a [`Word`]'s probabilities.
    pub fn labels(&self) -> &[String] {
        self.labeller.labels()
    }

    /// The id of `word` if the vocabulary holds it whole, in exactly this case.
    pub fn vocabulary_id(&self, word: &str) -> Option<u32> {
        self.labeller.vocabulary_id(word)
    }

    /// The words of each text, in order. Texts may have any length; pass many at once for speed.
    pub fn classify(&self, texts: &[&str]) -> Result<Vec<Vec<Word>>, Error> {
        self.labeller.classify(texts, |sequences| {
            self.bert.run(sequences, |states| self.head.apply(states))
        })
    }
}
