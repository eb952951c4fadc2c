//! Scoring given options, for one prompt or for many that begin alike.

use super::tree::{Row, Tree};
use super::{Context, LanguageModel};
use crate::Error;

/// Bounds the memory of one pass, beyond what its first prompt needs.
const PASS_TOKENS: usize = 1024;

/// How likely the model finds one option.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Score {
    /// The sum of the natural logarithms of its tokens' probabilities.
    pub log_likelihood: f32,
    /// How many tokens it has.
    pub tokens: usize,
}

/// A prompt and its options, which are known to fit the model. Treat it as that text.
pub struct Choice {
    model: u64,
    prompt: Vec<u32>,
    options: Vec<Vec<u32>>,
}

impl LanguageModel {
    /// The likelihood of each option as the text that follows `prompt`.
    ///
    /// Options are plain text. No space is added: end the prompt with one or start each option
    /// with one, which come to the same.
    pub fn score(
        &self,
        context: &mut Context,
        prompt: &str,
        options: &[&str],
    ) -> Result<Vec<Score>, Error> {
        let choice = self.choice(prompt, options)?;
        Ok(self.score_all(context, &[&choice])?.concat())
    }

    /// Prepares the arguments of [`Self::score`] for [`Self::score_all`].
    pub fn choice(&self, prompt: &str, options: &[&str]) -> Result<Choice, Error> {
        // Tokenizers attach a space to the word after it.
        let (prompt, space) = prompt.strip_suffix(' ').map_or((prompt, ""), |p| (p, " "));
        let options = options.iter().map(|option| {
            let text = self.vocabulary.escape(&format!("{space}{option}"));
            let tokens = self.vocabulary.encode_continuation(&text)?;
            if option.is_empty() || tokens.is_empty() {
                return Err(Error::Empty("option"));
            }
            Ok(tokens)
        });
        let options: Vec<_> = options.collect::<Result<_, _>>()?;
        let longest = options.iter().map(Vec::len).max().unwrap_or(0);
        Ok(Choice {
            model: self.id,
            prompt: self.encode_prompt(prompt, longest)?,
            options,
        })
    }

    /// Exactly the scores that each choice gets alone. Whatever several begin with is read once,
    /// and the rest in a few large passes, which is faster than in many small ones.
    pub fn score_all(
        &self,
        context: &mut Context,
        choices: &[&Choice],
    ) -> Result<Vec<Vec<Score>>, Error> {
        if choices.iter().any(|choice| choice.model != self.id) {
            return Err(Error::Failed("a choice was prepared for another model"));
        }
        let mut sorted: Vec<_> = choices.iter().copied().enumerate().collect();
        sorted.sort_by_key(|(_, choice)| &choice.prompt);
        let mut scores = vec![Vec::new(); choices.len()];
        let mut rest = &sorted[..];
        while !rest.is_empty() {
            let (pass, later) = rest.split_at(pass_length(rest));
            let together: Vec<_> = pass.iter().map(|(_, choice)| *choice).collect();
            for ((place, _), own) in pass.iter().zip(self.pass(context, &together)?) {
                scores[*place] = own;
            }
            rest = later;
        }
        Ok(scores)
    }

    /// `choices` is not empty, and its prompts begin with the same token.
    fn pass(&self, context: &mut Context, choices: &[&Choice]) -> Result<Vec<Vec<Score>>, Error> {
        let first = choices[0];
        let trunk = (choices.iter().map(|it| first.shared(it))).fold(usize::MAX, usize::min);
        let mut tree = Tree::default();
        // For each token of each option, the row that predicts it.
        let mut sources: Vec<Row> = Vec::new();
        for Choice {
            prompt, options, ..
        } in choices
        {
            let end = (prompt[trunk..].iter()).fold(0, |row, &token| tree.follow(row, token));
            for option in options {
                sources.push(end);
                // Nothing is predicted from an option's last token.
                option[..option.len() - 1].iter().fold(end, |row, &token| {
                    let next = tree.follow(row, token);
                    sources.push(next);
                    next
                });
            }
        }
        let states = self.read(context, &first.prompt[..trunk], &tree.branches())?;

        let mut rows = sources.clone();
        rows.sort_unstable();
        rows.dedup();
        let width = self.llama.config.width;
        let wanted: Vec<_> = (rows.iter().map(|row| &states[row * width..][..width])).collect();
        let wanted = wanted.concat();
        let predictions = self.head.predict(&self.llama, &wanted)?;
        let mut predictions =
            (sources.iter()).map(|source| &predictions[rows.partition_point(|row| row < source)]);
        let mut score = |option: &Vec<u32>| Score {
            log_likelihood: (option.iter().zip(&mut predictions))
                .map(|(&token, next)| next.log_probability(token))
                .sum(),
            tokens: option.len(),
        };
        let scores = choices
            .iter()
            .map(|choice| choice.options.iter().map(&mut score).collect());
        Ok(scores.collect())
    }
}

impl Choice {
    /// How many tokens both prompts begin with.
    fn shared(&self, other: &Self) -> usize {
        let pairs = self.prompt.iter().zip(&other.prompt);
        pairs.take_while(|(own, other)| own == other).count()
    }
}

/// How many of these, which are sorted by their prompts, go in the next pass.
fn pass_length(choices: &[(usize, &Choice)]) -> usize {
    let mut tokens = 0;
    let joining = choices.windows(2).take_while(|pair| {
        let (before, next) = (pair[0].1, pair[1].1);
        let shared = before.shared(next);
        tokens += next.prompt.len() - shared + next.options.iter().map(Vec::len).sum::<usize>();
        shared > 0 && tokens <= PASS_TOKENS
    });
    1 + joining.count()
}
