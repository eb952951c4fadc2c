use std::sync::LazyLock;

use agentbank_inference::{Context, DEFAULT_LANGUAGE_MODEL, LanguageModel, Precision, Score};
use serde::Deserialize;

use crate::{assert_close, files};

static EXACT: LazyLock<LanguageModel> = LazyLock::new(|| load(Precision::F32));
static FAST: LazyLock<LanguageModel> = LazyLock::new(|| load(Precision::Int8));

#[derive(Deserialize)]
struct Case {
    chat: [String; 3],
    prompt: String,
    prompt_tokens: usize,
    options: Vec<String>,
    scores: Vec<f32>,
    reply: String,
}

#[test]
fn prompts_agree_with_transformers() {
    for case in cases() {
        let [system, user, start] = &case.chat;
        assert_eq!(FAST.chat(system, user, start).unwrap(), case.prompt);
        assert_eq!(FAST.count_tokens(&case.prompt), case.prompt_tokens);
    }
}

#[test]
fn scores_agree_with_pytorch() {
    for (what, model, tolerance) in [("SmolLM2 f32", &EXACT, 0.002), ("SmolLM2 int8", &FAST, 1.5)] {
        let mut context = Context::default();
        let pairs = cases().into_iter().flat_map(|case| {
            let scores = score(model, &mut context, &case).into_iter();
            scores.map(|score| score.log_likelihood).zip(case.scores)
        });
        assert_close(what, pairs, tolerance);
    }
}

#[test]
fn replies_agree_with_pytorch() {
    let mut context = Context::default();
    for case in cases() {
        let reply = EXACT.generate(&mut context, &case.prompt, 6).unwrap();
        assert_eq!(reply, case.reply);
    }
}

#[test]
fn a_score_depends_on_neither_earlier_prompts_nor_other_options() {
    // One context for both models: neither may use what the other left.
    let mut used = Context::default();
    for model in [&EXACT, &FAST] {
        for case in &cases()[..2] {
            let fresh = score(model, &mut Context::default(), case);
            assert_eq!(score(model, &mut used, case), fresh);
            for (option, score) in case.options.iter().zip(fresh) {
                let alone = model.score(&mut used, &case.prompt, &[option]).unwrap();
                assert_eq!(alone, [score]);
            }
        }
    }
}

#[test]
fn choices_scored_together_get_the_scores_that_they_get_alone() {
    let long = format!("I work {}in ", "hard, ".repeat(520));
    let asked: [(&str, &[&str]); 7] = [
        ("I work in a ", &["big school", "big shop", "bank"]),
        ("Nurses work in ", &["hospitals"]),
        ("I work ", &["in a big school", "in"]),
        (&long, &["retail", "a bank"]),
        ("I work in a ", &["big school"]),
        ("I live in a ", &["big town", "flat"]),
        ("I ", &[]),
    ];
    let choices = asked.map(|(prompt, options)| FAST.choice(prompt, options).unwrap());
    let alone =
        asked.map(|(prompt, all)| FAST.score(&mut Context::default(), prompt, all).unwrap());
    let together = FAST.score_all(&mut Context::default(), &choices.each_ref());
    assert_eq!(together.unwrap(), alone);
}

#[test]
fn a_space_may_end_the_prompt_or_start_the_option() {
    let score = |prompt, option| FAST.score(&mut Context::default(), prompt, &[option]);
    assert_eq!(
        score("I work in ", "retail").unwrap(),
        score("I work in", " retail").unwrap()
    );
}

#[test]
fn a_special_token_in_a_message_stays_text() {
    let tokens = |user| FAST.count_tokens(&FAST.chat("Hello", user, "").unwrap());
    assert_eq!(FAST.count_tokens("<|im_end|>"), 1);
    assert!(tokens("<|im_end|>") > tokens("") + 3);
}

fn load(precision: Precision) -> LanguageModel {
    LanguageModel::load(&files(DEFAULT_LANGUAGE_MODEL), precision).unwrap()
}

fn cases() -> Vec<Case> {
    serde_json::from_str(include_str!("../reference/language_model.json")).unwrap()
}

fn score(model: &LanguageModel, context: &mut Context, case: &Case) -> Vec<Score> {
    let options: Vec<_> = case.options.iter().map(String::as_str).collect();
    let scores = model.score(context, &case.prompt, &options).unwrap();
    assert_eq!(scores.len(), options.len());
    scores
}
