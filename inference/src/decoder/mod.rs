//! Llama-architecture language models: scoring given options, and greedy generation.

mod config;
mod head;
mod llama;
mod scoring;
mod template;
mod tree;
mod vocabulary;

use std::sync::atomic::{AtomicU64, Ordering};

use crate::files::Weights;
use crate::{Error, ModelFiles, Precision};
use config::Config;
use head::Head;
use llama::{Cache, Llama};
pub use scoring::{Choice, Score};
use template::Template;
use tree::Branch;
use vocabulary::Vocabulary;

/// A Llama-architecture model, with its tokenizer and chat template.
pub struct LanguageModel {
    name: String,
    /// Unique among the models that this process loads, and never zero.
    id: u64,
    vocabulary: Vocabulary,
    template: Option<Template>,
    llama: Llama,
    head: Head,
}

/// What a model has already read. A prompt that starts the same way costs only its remainder, and
/// gets the same result as with a fresh context.
///
/// It holds the last prompt's tokens, so treat it as that text.
#[derive(Clone, Default)]
pub struct Context {
    model: u64,
    tokens: Vec<u32>,
    cache: Cache,
}

impl LanguageModel {
    /// Reads the whole model into memory.
    pub fn load(files: &ModelFiles, precision: Precision) -> Result<Self, Error> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let config = Config::read(files)?;
        let vocabulary = Vocabulary::load(files, config.vocabulary)?;
        let template = Template::load(files)?;
        let weights = Weights::open(files)?;
        let llama = Llama::load(&weights, config, precision)?;
        Ok(Self {
            name: files.name().to_owned(),
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            head: Head::load(&weights, &llama, precision)?,
            vocabulary,
            template,
            llama,
        })
    }

    /// A prompt in the model's own chat format, ending in the assistant's open turn and
    /// `reply_start`.
    ///
    /// A special token's spelling in any argument stays plain text: it is broken with U+FDD0,
    /// which this model's other methods read as a token boundary and nothing more.
    pub fn chat(&self, system: &str, user: &str, reply_start: &str) -> Result<String, Error> {
        let template = self.template.as_ref().ok_or_else(|| Error::Unsupported {
            model: self.name.clone(),
            cause: "it has no chat template, as instruction-tuned models do".into(),
        })?;
        let escape = |text| self.vocabulary.escape(text);
        Ok(template.render(&escape(system), &escape(user))? + &escape(reply_start))
    }

    /// A prompt with no chat format. Special tokens' spellings stay plain, as in [`Self::chat`].
    pub fn plain(&self, text: &str) -> String {
        self.vocabulary.escape(text)
    }

    /// The most tokens that a prompt and an option or reply may have together.
    pub fn context_limit(&self) -> usize {
        self.llama.config.positions
    }

    /// The length of `text` as a prompt.
    pub fn count_tokens(&self, text: &str) -> usize {
        // A text that cannot be encoded fails when used. Until then, bytes are the safe estimate.
        let tokens = self.vocabulary.encode(text);
        tokens.map_or(text.len(), |tokens| tokens.len())
    }

    /// The likeliest next token, again and again, until the model ends its turn, `max_tokens`
    /// are written or the context is full.
    pub fn generate(
        &self,
        context: &mut Context,
        prompt: &str,
        max_tokens: usize,
    ) -> Result<String, Error> {
        let mut tokens = self.encode_prompt(prompt, 1)?;
        let start = tokens.len();
        while tokens.len() - start < max_tokens && tokens.len() < self.context_limit() {
            let state = self.read(context, &tokens, &[])?;
            let next = self.head.predict(&self.llama, &state)?[0].likeliest;
            if self.llama.config.stop_tokens.contains(&next) {
                break;
            }
            tokens.push(next);
        }
        self.vocabulary.decode_continuation(&tokens[start..])
    }

    fn encode_prompt(&self, prompt: &str, room: usize) -> Result<Vec<u32>, Error> {
        let ids = self.vocabulary.encode(prompt)?;
        let (tokens, limit) = (ids.len() + room, self.context_limit());
        if ids.is_empty() {
            Err(Error::Empty("prompt"))
        } else if tokens > limit {
            Err(Error::TooLong { tokens, limit })
        } else {
            Ok(ids)
        }
    }

    /// Brings `context` to the end of `prompt`, and returns the states of [`Llama::forward`].
    fn read(
        &self,
        context: &mut Context,
        prompt: &[u32],
        branches: &[Branch],
    ) -> Result<Vec<f32>, Error> {
        if context.model != self.id {
            *context = Context {
                model: self.id,
                tokens: Vec::new(),
                cache: self.llama.empty_cache(),
            };
        }
        // The last token is always read again, since its state is not kept.
        let pairs = context.tokens.iter().zip(&prompt[..prompt.len() - 1]);
        let cached = pairs.take_while(|(old, new)| old == new).count();
        context.tokens.truncate(cached);
        for memory in context.cache.iter_mut().flatten() {
            memory.truncate(cached);
        }
        let trunk = &prompt[cached..];
        let states = (self.llama).forward(&mut context.cache, cached, trunk, branches)?;
        // Only now, so that the next call discards whatever a failed pass left in the cache.
        context.tokens.extend(trunk);
        Ok(states)
    }
}
