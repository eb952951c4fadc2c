//! Screens the wording of closed survey questions, which may name someone as free text may.
//!
//! Where anything would be removed from a question or its answer, or any option names a person,
//! the question and the answer join the participant's draft, and reach their agent only as the
//! steward approved them. The others would bury the review, so the draft only pins their wording.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use agentbank_redaction::{Label, Mention, Redactor, Transcript, Turn};
use serde::{Deserialize, Serialize};

use crate::domain::text::fold;
use crate::domain::{Digest, Item};
use crate::{Error, Result};

/// Shorter parts of a name, such as initials, are in too many questions.
const SHORTEST_NAME: usize = 3;

/// A redactor that remembers what it found in codebooks, which are the same for every participant.
pub(super) struct Screen {
    pub redactor: Arc<Redactor>,
    found: Mutex<HashMap<Digest, Vec<Finding>>>,
}

/// Something to remove, and the place of its text among a question's [`texts`].
type Finding = (Label, usize);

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
        let findings = self.findings(wording, &texts)?;
        let mut screened = Screened {
            wording,
            turn: None,
            names_someone: findings.iter().any(|&(label, _)| is_personal(label)),
        };
        let mut has_own = false;
        if !own.is_empty() {
            let used = words(&texts.join(" "));
            for name in own.iter().map(|name| words(name)) {
                has_own |= !name.is_disjoint(&used);
                screened.names_someone |= name.len() > 1 && name.is_subset(&used);
            }
        }
        let is_shown = |&(_, place): &Finding| place == 0 || fold(&texts[place]) == fold(answer);
        if has_own || screened.names_someone || findings.iter().any(is_shown) {
            screened.turn = Some(turns.len());
            turns.extend([
                Turn::new("Interviewer", &question(item)),
                Turn::new("Participant", answer),
            ]);
        }
        Ok(screened)
    }

    /// Codebooks are full of capitals that mark no name, as in "Pretty Happy". So a finding must
    /// hold in lower case too, unless a study listed it or it is a person in a running sentence.
    fn findings(&self, wording: Digest, texts: &[String]) -> Result<Vec<Finding>> {
        let known = || self.found.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(findings) = known().get(&wording) {
            return Ok(findings.clone());
        }
        let mut mentions = self.detect(texts.iter().cloned())?;
        if !mentions.is_empty() {
            let in_lower_case = self.detect(texts.iter().map(|text| text.to_lowercase()))?;
            mentions.retain(
                |(
                    label,
                    Mention {
                        turn, start, end, ..
                    },
                )| {
                    let written = texts[*turn].get(*start..*end).unwrap_or_default();
                    *label == Label::Custom
                        || (*label == Label::Person
                            && *turn == 0
                            && written != written.to_uppercase())
                        || in_lower_case.iter().any(|(_, other)| other.turn == *turn)
                },
            );
        }
        let findings: Vec<_> = (mentions.iter().map(|(label, at)| (*label, at.turn))).collect();
        known().insert(wording, findings.clone());
        Ok(findings)
    }

    /// What the profile would remove.
    fn detect(&self, texts: impl Iterator<Item = String>) -> Result<Vec<(Label, Mention)>> {
        let speakers = std::iter::once("Interviewer").chain(std::iter::repeat("Participant"));
        let turns = speakers.zip(texts).map(|(who, text)| Turn::new(who, &text));
        let draft = (self.redactor).detect(&Transcript::new(turns.collect()), &[])?;
        let removed = draft.entities.iter().filter(|entity| entity.remove);
        Ok((removed.flat_map(|it| it.mentions.iter().map(|at| (it.label, *at)))).collect())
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
