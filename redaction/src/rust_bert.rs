//! The name model on rust-bert and libtorch, in f32: a second opinion on the default engine.
//!
//! Only the forward pass is rust-bert's. Its pipeline reports one label a word, where detection
//! needs every label's probability, and it tells a weights file's format from a name that the
//! Hugging Face cache does not keep.

use agentbank_inference::engine::{self, Labeller, Weights};
use agentbank_inference::{self as inference, ModelFiles, Word};
use rayon::prelude::*;
use rust_bert::RustBertError;
use rust_bert::bert::BertForTokenClassification;
use rust_bert::distilbert::DistilBertForTokenClassification;
use tch::nn::VarStore;
use tch::{Device, Kind, Tensor};

use crate::{Error, NameModel};

/// Tokens in one forward pass, padding included.
const BATCH_TOKENS: usize = 1024;

/// A BERT or DistilBERT token classifier. The texts that share a call change each other's
/// probabilities by rounding only.
pub struct RustBert {
    labeller: Labeller,
    network: Network,
}

impl RustBert {
    /// Has libtorch load the code that it would otherwise load on first use, and keep to its
    /// caller's thread. Call it before entering a sandbox.
    pub fn prepare() {
        tch::set_num_threads(1);
        // Its generator is seeded from a file.
        let noise = Tensor::randn([64, 64], (Kind::Float, Device::Cpu));
        // MKL has one library for products and another for functions, chosen by processor.
        let _ = noise.matmul(&noise).erf();
    }

    /// Reads the whole model into memory.
    pub fn load(files: &ModelFiles) -> Result<Self, inference::Error> {
        let labeller = Labeller::load(files)?;
        let weights = Weights::open(files)?;
        let mut store = VarStore::new(Device::Cpu);
        let network = Network::new(&store, &engine::config(files)?).map_err(|cause| {
            inference::Error::Unsupported {
                model: files.name().to_owned(),
                cause: format!("rust-bert cannot use its config.json ({cause})"),
            }
        })?;
        store.freeze();
        for (name, mut variable) in store.variables() {
            let shape: Vec<_> = variable.size().iter().map(|&n| n as usize).collect();
            let values = Tensor::from_slice(&weights.values(&name, &shape)?);
            variable.copy_(&values.view_as(&variable));
        }
        Ok(Self { labeller, network })
    }

    /// Batches sequences of like length, to pad little, and gives each batch to one thread.
    fn logits(&self, sequences: &[Vec<u32>]) -> Result<Vec<Vec<f32>>, RustBertError> {
        let mut order: Vec<_> = sequences.iter().enumerate().collect();
        order.sort_by_key(|(_, sequence)| std::cmp::Reverse(sequence.len()));
        let (mut batches, mut rest) = (Vec::new(), &order[..]);
        while let Some((_, longest)) = rest.first() {
            let alike = rest.partition_point(|(_, other)| 5 * other.len() >= 4 * longest.len());
            let (batch, later) = rest.split_at((BATCH_TOKENS / longest.len()).clamp(1, alike));
            batches.push(batch);
            rest = later;
        }
        let results = batches.into_par_iter().map(|batch| {
            let (places, sequences): (Vec<_>, Vec<_>) = batch.iter().copied().unzip();
            Ok(places.into_iter().zip(self.network.logits(&sequences)?))
        });
        let results: Vec<_> = results.collect::<Result<_, RustBertError>>()?;
        let mut results: Vec<_> = results.into_iter().flatten().collect();
        results.sort_by_key(|(place, _)| *place);
        Ok(results.into_iter().map(|(_, logits)| logits).collect())
    }
}

impl NameModel for RustBert {
    fn labels(&self) -> &[String] {
        self.labeller.labels()
    }

    fn classify(&self, texts: &[&str]) -> Result<Vec<Vec<Word>>, Error> {
        // libtorch's own message may quote token ids.
        let failed = |_| inference::Error::Failed("libtorch refused a text");
        let words = (self.labeller).classify(texts, |ids| self.logits(ids).map_err(failed));
        words.map_err(|error| Error::Model(error.to_string()))
    }

    fn vocabulary_id(&self, word: &str) -> Option<u32> {
        self.labeller.vocabulary_id(word)
    }
}

enum Network {
    Bert(Box<BertForTokenClassification>),
    DistilBert(Box<DistilBertForTokenClassification>),
}

// SAFETY: tch's tensors are not `Sync` because one may be written through a shared reference.
// These are frozen weights that nothing else refers to, a forward pass only reads them, and
// libtorch allows any number of threads to read a tensor.
#[allow(
    unsafe_code,
    reason = "the alternative is one copy of the model a thread"
)]
unsafe impl Sync for Network {}

impl Network {
    fn new(store: &VarStore, config: &str) -> Result<Self, Box<dyn std::error::Error>> {
        let config: serde_json::Value = serde_json::from_str(config)?;
        Ok(if config["model_type"] == "distilbert" {
            let config = serde_json::from_value(config)?;
            Self::DistilBert(DistilBertForTokenClassification::new(store.root(), &config)?.into())
        } else {
            let config = serde_json::from_value(config)?;
            Self::Bert(BertForTokenClassification::new(store.root(), &config)?.into())
        })
    }

    fn logits(&self, sequences: &[&Vec<u32>]) -> Result<Vec<Vec<f32>>, RustBertError> {
        let longest = sequences.iter().map(|ids| ids.len()).max().unwrap_or(0);
        let padded = |value: fn(&u32) -> i64| {
            let rows = sequences.iter().flat_map(|ids| {
                (0..longest).map(move |position| ids.get(position).map_or(0, value))
            });
            Tensor::from_slice(&rows.collect::<Vec<_>>()).view([-1, longest as i64])
        };
        let (ids, mask) = (padded(|&id| id.into()), padded(|_| 1));
        let (ids, mask) = (Some(&ids), Some(&mask));
        let logits = match self {
            Self::Bert(model) => model.forward_t(ids, mask, None, None, None, false).logits,
            Self::DistilBert(model) => model.forward_t(ids, mask, None, false)?.logits,
        };
        let rows = sequences.iter().zip(0..).map(|(ids, row)| {
            let unpadded = logits.get(row).narrow(0, 0, ids.len() as i64);
            Ok(Vec::try_from(unpadded.reshape([-1]))?)
        });
        rows.collect()
    }
}
