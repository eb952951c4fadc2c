//! A proposed redaction: what was found, where, and what replaces it.

use std::collections::{BTreeSet, HashMap};
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::document::fold;
use crate::{Label, Transcript};

/// Positions in one transcript. It holds none of the transcript's words.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Draft {
    /// All that was found, whether it is removed or kept.
    pub entities: Vec<Entity>,
    /// Passages for a reviewer to read. They are not replaced.
    pub flags: Vec<Flag>,
}

/// One person, place or other detail, in all the forms that it takes.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entity {
    /// Unique within its draft.
    pub id: u32,
    /// What kind of detail it is.
    pub label: Label,
    /// From 0 to 1. It orders a review, and is not a calibrated probability.
    pub confidence: f32,
    /// False for what was found but is kept, such as a public figure.
    pub remove: bool,
    /// Empty for an entity that has never been marked for removal.
    pub replacement: String,
    /// Where it occurs.
    pub mentions: Vec<Mention>,
}

/// Bytes of a turn's text, or of its speaker label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Mention {
    /// An index into the transcript's turns.
    pub turn: usize,
    /// Whether the bytes are of the speaker label.
    pub in_speaker: bool,
    /// The first byte.
    pub start: usize,
    /// Just past the last byte.
    pub end: usize,
}

/// Bytes of a turn's text that name no one, but may single someone out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Flag {
    /// An index into the transcript's turns.
    pub turn: usize,
    /// The first byte.
    pub start: usize,
    /// Just past the last byte.
    pub end: usize,
    /// Why, in words that quote nothing.
    pub reason: String,
}

/// A removed stretch, in Unicode code points of the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Span {
    /// The first code point.
    pub start: usize,
    /// Just past the last code point.
    pub end: usize,
    /// What kind of detail it is.
    pub label: Label,
}

impl Draft {
    /// The transcript with every removed mention replaced, in speaker labels too.
    ///
    /// A text that the draft does not fit is removed whole, so a mix-up cannot leave half a name.
    pub fn apply(&self, transcript: &Transcript) -> Transcript {
        let mut redacted = transcript.clone();
        let removed = self.removed(|_| true);
        for group in removed.chunk_by(|a, b| a.0.part() == b.0.part()) {
            let Some((first, _)) = group.first() else {
                continue;
            };
            let Some(turn) = redacted.turns.get_mut(first.turn) else {
                continue;
            };
            let text = if first.in_speaker {
                &mut turn.speaker
            } else {
                &mut turn.text
            };
            *text = splice(text, group).unwrap_or_else(|| crate::replace::REMOVED.to_owned());
        }
        redacted
    }

    /// What is removed from one turn's text, in order.
    pub fn spans(&self, transcript: &Transcript, turn: usize) -> Vec<Span> {
        let text = transcript.turns.get(turn).map_or("", |turn| &turn.text);
        let (mut byte, mut point) = (0, 0);
        let mut advance = |to: usize| {
            point += text.get(byte..to)?.chars().count();
            byte = to;
            Some(point)
        };
        self.removed(|mention| mention.turn == turn && !mention.in_speaker)
            .into_iter()
            .filter_map(|(mention, entity)| {
                let (start, end) = (advance(mention.start)?, advance(mention.end)?);
                Some(Span {
                    start,
                    end,
                    label: entity.label,
                })
            })
            .collect()
    }

    /// Adds entities that were found in this draft's own output.
    pub(crate) fn absorb(&mut self, mut found: Vec<Entity>, transcript: &Transcript) {
        // For each replacement: its part, where it ends in the output, and where in the original.
        let mut ends: Vec<(usize, usize, usize)> = Vec::new();
        for (mention, entity) in self.removed(|_| true) {
            let last = ends.last().filter(|(part, ..)| *part == mention.part());
            let (output, original) =
                last.map_or((0, 0), |(_, output, original)| (*output, *original));
            let end = output + mention.start.saturating_sub(original) + entity.replacement.len();
            ends.push((mention.part(), end, mention.end));
        }
        let mut starts = BTreeSet::new();
        for mention in found.iter_mut().flat_map(|entity| &mut entity.mentions) {
            let passed = ends
                .partition_point(|(part, end, _)| (*part, *end) <= (mention.part(), mention.start));
            if let Some((part, output, original)) = ends.get(passed.wrapping_sub(1))
                && *part == mention.part()
            {
                mention.start = mention.start - output + original;
                mention.end = mention.end - output + original;
            }
            starts.insert((mention.part(), mention.start, mention.end));
        }
        let is_free = |old: &Mention| {
            let before = starts.range(..(old.part(), old.end, 0)).next_back();
            !before.is_some_and(|(part, _, end)| *part == old.part() && *end > old.start)
        };
        let name = |entity: &Entity| {
            Some((
                entity.label,
                fold(entity.mentions.first()?.text(transcript)?),
            ))
        };
        let mut places = HashMap::new();
        for (place, entity) in self.entities.iter_mut().enumerate() {
            if entity.remove {
                places.insert(name(entity), place);
            } else {
                entity.mentions.retain(is_free);
            }
        }
        for mut new in found {
            match places
                .get(&name(&new))
                .and_then(|place| self.entities.get_mut(*place))
            {
                Some(old) => {
                    old.mentions.append(&mut new.mentions);
                    old.mentions
                        .sort_by_key(|mention| (mention.part(), mention.start));
                }
                None => {
                    new.id = self
                        .entities
                        .last()
                        .map_or(1, |last| last.id.saturating_add(1));
                    self.entities.push(new);
                }
            }
        }
        self.entities.retain(|entity| !entity.mentions.is_empty());
    }

    /// Removed mentions in reading order.
    pub(crate) fn removed(&self, wanted: impl Fn(&Mention) -> bool) -> Vec<(Mention, &Entity)> {
        let mut removed: Vec<_> = self
            .entities
            .iter()
            .filter(|entity| entity.remove)
            .flat_map(|entity| {
                entity
                    .mentions
                    .iter()
                    .map(move |mention| (*mention, entity))
            })
            .filter(|(mention, _)| wanted(mention))
            .collect();
        removed.sort_by_key(|(mention, _)| (mention.part(), mention.start));
        removed
    }
}

impl Mention {
    /// The original words, or `None` if this is not the draft's transcript.
    pub fn text<'a>(&self, transcript: &'a Transcript) -> Option<&'a str> {
        let turn = transcript.turns.get(self.turn)?;
        let text = if self.in_speaker {
            &turn.speaker
        } else {
            &turn.text
        };
        text.get(self.start..self.end)
    }

    /// Numbers speaker labels and texts in reading order.
    pub(crate) fn part(&self) -> usize {
        self.turn
            .saturating_mul(2)
            .saturating_add(usize::from(!self.in_speaker))
    }
}

fn splice(text: &str, removed: &[(Mention, &Entity)]) -> Option<String> {
    let mut spliced = String::with_capacity(text.len());
    let mut at = 0;
    for (mention, entity) in removed {
        spliced.extend([text.get(at..mention.start)?, &entity.replacement]);
        at = mention.end;
    }
    spliced.push_str(text.get(at..)?);
    Some(spliced)
}

impl fmt::Debug for Entity {
    // A generalised replacement holds a year or an age band.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entity")
            .field("id", &self.id)
            .field("label", &self.label)
            .field("remove", &self.remove)
            .field("mentions", &self.mentions)
            .finish_non_exhaustive()
    }
}
