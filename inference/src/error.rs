/// Why a model could not be found, loaded or run. Never holds input text.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error("cannot get model {model}: {cause}. {advice}")]
    Unavailable {
        model: String,
        cause: String,
        advice: &'static str,
    },
    #[error(
        "model {model} is damaged: {cause}. Replace its files, or delete it from the Hugging Face \
         cache to download it again"
    )]
    Damaged { model: String, cause: String },
    #[error("model {model} is not supported: {cause}. Choose another model")]
    Unsupported { model: String, cause: String },
    #[error(
        "{tokens} tokens do not fit the model's limit of {limit}. Shorten the prompt, or choose a \
         model with a longer context"
    )]
    TooLong { tokens: usize, limit: usize },
    #[error("the {0} is empty. Give it some text")]
    Empty(&'static str),
    #[error("inference failed: {0}. Check the model's files")]
    Failed(&'static str),
}
