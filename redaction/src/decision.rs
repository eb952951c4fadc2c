//! A steward's amendments to a draft.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::detect::forms_of;
use crate::document::{Document, fold};
use crate::phrases::Phrases;
use crate::{Draft, Entity, Error, Label, Mention, Profile, Transcript, replace};

/// Each decision names its subject by its words, whatever their case or accents, so it still
/// applies after detection is run again. One whose words no longer occur does nothing.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "action")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Decision {
    /// Leaves in the entity that `text` mentions, in all its forms.
    Keep { text: String },
    /// Removes `text` everywhere it occurs, whether or not it was found. For a person, the parts,
    /// nicknames and near spellings of the name go too.
    Remove { text: String, label: Label },
    /// Changes the label. What was removed stays so; what was kept follows the profile.
    Retype { text: String, label: Label },
    /// Makes `text` another form of the entity that `into` mentions. If either was removed, both are.
    Merge { text: String, into: String },
}

impl Draft {
    /// Applies `decisions` in order. Entities that they leave alone keep their ids and pseudonyms.
    pub fn decide(
        &self,
        transcript: &Transcript,
        profile: &Profile,
        decisions: &[Decision],
    ) -> Result<Self, Error> {
        let mut mentions = self.entities.iter().flat_map(|entity| &entity.mentions);
        if mentions.any(|mention| mention.text(transcript).is_none()) {
            return Err(Error::StaleDraft);
        }
        let document = Document::new(transcript);
        let mut draft = self.clone();
        for (decision, number) in decisions.iter().zip(1..) {
            let key = fold(decision.text());
            if key.is_empty() {
                return Err(Error::EmptyDecision(number));
            }
            let is_subject = |entity: &Entity| is_called(entity, &key, transcript);
            for entity in draft
                .entities
                .iter_mut()
                .filter(|entity| is_subject(entity))
            {
                entity.confidence = 1.0;
                match decision {
                    Decision::Keep { .. } => entity.remove = false,
                    Decision::Remove { label, .. } => retype(entity, *label, true),
                    Decision::Retype { label, .. } => {
                        retype(entity, *label, profile.removes(*label))
                    }
                    Decision::Merge { .. } => {}
                }
            }
            match decision {
                Decision::Remove { text, label } => {
                    let subject = draft.entities.iter().position(is_subject);
                    draft.add(subject, *label, occurrences(&document, text)?, transcript);
                    if *label == Label::Person {
                        let forms = forms_of(&document, text)?.into_iter();
                        let forms = forms.flat_map(|bytes| document.mentions(bytes)).collect();
                        let subject = draft.entities.iter().position(is_subject);
                        draft.add(subject, *label, forms, transcript);
                    }
                }
                Decision::Merge { text, into } => {
                    let into = fold(into);
                    let target = draft
                        .entities
                        .iter()
                        .position(|e| is_called(e, &into, transcript));
                    let target = target.or_else(|| only_holder(&draft.entities, &into, transcript));
                    draft.merge(target, is_subject);
                    // The other form may be one that detection missed.
                    let removed = target
                        .and_then(|at| draft.entities.get(at))
                        .filter(|e| e.remove);
                    if let Some(label) = removed.map(|entity| entity.label)
                        && !removed.is_some_and(is_subject)
                    {
                        draft.add(target, label, occurrences(&document, text)?, transcript);
                    }
                }
                Decision::Keep { .. } | Decision::Retype { .. } => {}
            }
            draft.entities.retain(|entity| !entity.mentions.is_empty());
            replace::assign(&mut draft.entities, transcript, profile);
        }
        Ok(draft)
    }

    /// Makes sure that every one of `found` is removed.
    fn add(
        &mut self,
        subject: Option<usize>,
        label: Label,
        mut found: Vec<Mention>,
        transcript: &Transcript,
    ) {
        let removed = self.removed(|_| true);
        found.retain(|new| {
            let after = removed
                .partition_point(|(old, _)| (old.part(), old.start) <= (new.part(), new.start));
            let before = after.checked_sub(1).and_then(|at| removed.get(at));
            !before.is_some_and(|(old, _)| old.part() == new.part() && old.end >= new.end)
        });
        found.sort_by_key(|new| (new.part(), new.start));
        found.dedup_by(|next, last| {
            let overlaps = next.part() == last.part() && next.start < last.end;
            if overlaps {
                last.end = last.end.max(next.end);
            }
            overlaps
        });
        for entity in &mut self.entities {
            // What sticks out of a new mention stays with its old entity, so nothing is uncovered.
            let remove = entity.remove;
            entity.mentions.retain_mut(|old| {
                let first =
                    found.partition_point(|new| (new.part(), new.end) <= (old.part(), old.start));
                for new in found.iter().skip(first) {
                    if new.part() != old.part() || new.start >= old.end {
                        break;
                    } else if !remove {
                        return false;
                    } else if new.start <= old.start {
                        old.start = new.end.min(old.end);
                    } else {
                        old.end = new.start;
                    }
                }
                old.text(transcript)
                    .is_some_and(|text| text.contains(char::is_alphanumeric))
            });
        }
        match subject.and_then(|at| self.entities.get_mut(at)) {
            Some(entity) => {
                entity.mentions.extend(found);
                entity
                    .mentions
                    .sort_by_key(|mention| (mention.part(), mention.start));
            }
            None => self.entities.push(Entity {
                id: self
                    .entities
                    .iter()
                    .map(|e| e.id.saturating_add(1))
                    .max()
                    .unwrap_or(1),
                label,
                confidence: 1.0,
                remove: true,
                replacement: String::new(),
                mentions: found,
            }),
        }
    }

    fn merge(&mut self, target: Option<usize>, is_subject: impl Fn(&Entity) -> bool) {
        let Some(target) = target else { return };
        let (mut mentions, mut remove) = (Vec::new(), false);
        for (at, entity) in self.entities.iter_mut().enumerate() {
            if at == target || is_subject(entity) {
                mentions.append(&mut entity.mentions);
                remove |= entity.remove;
            }
        }
        mentions.sort_by_key(|mention| (mention.part(), mention.start));
        if let Some(entity) = self.entities.get_mut(target) {
            (entity.mentions, entity.remove) = (mentions, remove);
        }
    }
}

impl Decision {
    /// The words that the decision is about.
    pub fn text(&self) -> &str {
        let (Self::Keep { text }
        | Self::Remove { text, .. }
        | Self::Retype { text, .. }
        | Self::Merge { text, .. }) = self;
        text
    }
}

fn occurrences(document: &Document, text: &str) -> Result<Vec<Mention>, Error> {
    let found = Phrases::new([text])?.find(document).into_iter();
    Ok(found
        .flat_map(|found| document.mentions(found.bytes))
        .collect())
}

fn is_called(entity: &Entity, key: &str, transcript: &Transcript) -> bool {
    entity
        .mentions
        .iter()
        .filter_map(|mention| mention.text(transcript))
        .any(|text| fold(text) == key)
}

/// The one entity with these words in its name: "Ana" for Ana Cruz.
fn only_holder(entities: &[Entity], key: &str, transcript: &Transcript) -> Option<usize> {
    let words = format!(" {key} ");
    let mut holders = entities.iter().enumerate().filter(|(_, entity)| {
        let mut texts = entity
            .mentions
            .iter()
            .filter_map(|mention| mention.text(transcript));
        texts.any(|text| format!(" {} ", fold(text)).contains(&words))
    });
    let (at, _) = holders.next()?;
    holders.next().is_none().then_some(at)
}

fn retype(entity: &mut Entity, label: Label, remove: bool) {
    if entity.label != label {
        entity.replacement.clear();
    }
    entity.label = label;
    entity.remove |= remove;
}

impl fmt::Debug for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Keep { .. } => "Keep",
            Self::Remove { .. } => "Remove",
            Self::Retype { .. } => "Retype",
            Self::Merge { .. } => "Merge",
        })
    }
}
