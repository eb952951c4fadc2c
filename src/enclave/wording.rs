//! Screens the wording of closed survey questions, which may name someone as free text may.
//!
//! A question in whose wording or options anything would be removed joins the participant's draft,
//! with their answer, and reaches their agent only as the steward approved it. The others would
//! bury the review, so the draft only pins their wording.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use agentbank_redaction::{Label, Redactor, Transcript, Turn};
use serde::{Deserialize, Serialize};

use crate::domain::text::fold;
use crate::domain::{Digest, Item};
use crate::{Error, Result};

/// Shorter parts of a name, such as initials, are in too many questions.
const SHORTEST_NAME: usize = 3;

/// A redactor that remembers what it found in codebooks, which are the same for every participant.
pub(super) struct Screen {
    pub redactor: Arc<Redactor>,
    found: Mutex<HashMap<Digest, Vec<Label>>>,
}

/// What a draft holds of one closed answer. It is a stored format.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Screened {
    wording: Digest,
    /// The place of the question among its document's turns, if it is there. The answer follows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    turn: Option<usize>,
    /// The question or any of its options points to a person.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub names_someone: bool,
}

impl Screen {
    pub(super) fn new(redactor: Arc<Redactor>) -> Self {
        Self {
            redactor,
            found: Mutex::default(),
        }
    }

    /// Adds the question and `answer` to `turns`, if they need review. `own` are the participant's
    /// names.
    pub(super) fn check(
        &self,
        item: &Item,
        answer: &str,
        own: &[&String],
        turns: &mut Vec<Turn>,
    ) -> Result<Screened> {
        let texts = texts(item, answer);
        let wording = Digest::of_parts(&texts);
        let labels = self.labels(wording, &texts)?;
        let mut screened = Screened {
            wording,
            turn: None,
            names_someone: labels.iter().copied().any(is_personal),
        };
        let mut has_own = false;
        if !own.is_empty() {
            let used = words(&texts.join(" "));
            for name in own.iter().map(|name| words(name)) {
                has_own |= !name.is_disjoint(&used);
                screened.names_someone |= name.len() > 1 && name.is_subset(&used);
            }
        }
        if has_own || !labels.is_empty() {
            screened.turn = Some(turns.len());
            turns.extend([
                Turn::new("Interviewer", &question(item)),
                Turn::new("Participant", answer),
            ]);
        }
        Ok(screened)
    }

    /// The labels of what the profile would remove.
    fn labels(&self, wording: Digest, texts: &[String]) -> Result<Vec<Label>> {
        let found = || self.found.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(labels) = found().get(&wording) {
            return Ok(labels.clone());
        }
        let speakers = std::iter::once("Interviewer").chain(std::iter::repeat("Participant"));
        let turns = speakers.zip(texts).map(|(who, text)| Turn::new(who, text));
        let transcript = Transcript::new(turns.collect());
        let entities = self.redactor.detect(&transcript, &[])?.entities;
        let removed = entities.iter().filter(|entity| entity.remove);
        let labels: Vec<Label> = removed.map(|entity| entity.label).collect();
        found().insert(wording, labels.clone());
        Ok(labels)
    }
}

impl Screened {
    /// Fails unless this very wording was screened for the draft.
    pub(super) fn of<'a>(held: Option<&'a Self>, item: &Item, answer: &str) -> Result<&'a Self> {
        let wording = Digest::of_parts(texts(item, answer));
        held.filter(|it| it.wording == wording).ok_or_else(|| {
            Error::invalid(format!(
                "the wording of {} was not checked for names when this draft was made; \
                 run `agentbank deidentify --again`, and approve it again",
                item.variable
            ))
        })
    }

    /// The question and the answer as an agent may see them. `turns` are its document's, redacted.
    pub(super) fn approved(
        &self,
        item: &Item,
        answer: &str,
        turns: &[Turn],
    ) -> Result<(Item, String)> {
        let Some(place) = self.turn else {
            return Ok((item.clone(), answer.to_owned()));
        };
        let Some([question, answer]) = turns.get(place..place + 2) else {
            return Err(Error::failed("the draft is damaged"));
        };
        let whole = question.text.as_str();
        let (title, text) = whole.split_once('\n').unwrap_or((whole, whole));
        let item = Item {
            title: title.to_owned(),
            text: text.to_owned(),
            ..item.clone()
        };
        Ok((item, answer.text.clone()))
    }
}

fn question(item: &Item) -> String {
    let [title, text] = [&item.title, &item.text].map(|it| it.replace('\n', " "));
    if title == text {
        text
    } else {
        format!("{title}\n{text}")
    }
}

/// The question and its options. An answer may be an option that the codebook has since lost.
fn texts(item: &Item, answer: &str) -> Vec<String> {
    let former = item.value(answer).is_none().then(|| answer.to_owned());
    let options = item.options.iter().cloned().chain(former);
    [question(item)].into_iter().chain(options).collect()
}

fn words(text: &str) -> HashSet<String> {
    let folded = fold(text);
    let words = folded.split(|c: char| !c.is_alphanumeric());
    let long = words.filter(|word| word.len() >= SHORTEST_NAME);
    long.map(str::to_owned).collect()
}

/// A place, a body or a date in a list of options says nothing about anyone until it is chosen.
fn is_personal(label: Label) -> bool {
    use Label::{
        Age, Brand, Calendar, Date, Nationality, OldAge, Organization, OtherName, Place,
        PublicFigure, Region, Topic, Year,
    };
    let when = matches!(label, Age | OldAge | Calendar | Date | Year);
    let whereabouts = matches!(label, Place | Region | Organization | Brand);
    !(when || whereabouts || matches!(label, Nationality | Topic | OtherName | PublicFigure))
}
