/// Why a redaction stopped. No variant holds any of a transcript's text.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error("the profile is not valid: {0}")]
    Profile(String),
    #[error("there is no such label; use one of: {}", crate::Label::ALL.iter().map(|label| label.as_str()).collect::<Vec<_>>().join(", "))]
    UnknownLabel,
    #[error("the model has no label for persons; name a model trained for named entities")]
    NotANameModel,
    #[error("the name model failed, so nothing was redacted: {0}")]
    Model(String),
    #[error("the {0} detector failed, so nothing was redacted")]
    Detector(&'static str),
    #[error("decision {0} has no letter or digit to look for; give the words that it is about")]
    EmptyDecision(usize),
    #[error("the draft was made from a different transcript; de-identify the transcript again")]
    StaleDraft,
}
