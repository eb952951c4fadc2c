//! Who in a transcript is the participant. An agent must hold nobody else's words.

use std::collections::BTreeMap;

use agentbank_redaction::{SpeakerRole, Transcript};

use crate::domain::text::fold;

/// Gives a role to each speaker whose label did not settle it, and says whether exactly one
/// speaker is then the participant.
///
/// `own_names` are the participant's code and name; `interviewers` are labels that a steward gave.
pub(crate) fn assign_roles(
    transcript: &mut Transcript,
    own_names: &[String],
    interviewers: &[String],
) -> bool {
    let mut speakers: BTreeMap<String, Speaker> = BTreeMap::new();
    for turn in &transcript.turns {
        let speaker = speakers.entry(fold(&turn.speaker)).or_insert(Speaker {
            role: turn.role,
            turns: 0,
            questions: 0,
        });
        speaker.turns += 1;
        speaker.questions += usize::from(turn.text.contains('?'));
    }
    // Beside labelled turns, unlabelled text is a heading or a transcriber's note.
    if speakers.len() > 1 {
        speakers.remove("");
    }
    for (label, speaker) in &mut speakers {
        if interviewers.iter().any(|name| is_called(label, name)) {
            speaker.role = SpeakerRole::Interviewer;
        } else if speaker.role == SpeakerRole::Unknown
            && own_names.iter().any(|name| is_called(label, name))
        {
            speaker.role = SpeakerRole::Participant;
        }
    }
    infer(&mut speakers.values_mut().collect::<Vec<_>>());
    for turn in &mut transcript.turns {
        turn.role = speakers
            .get(&fold(&turn.speaker))
            .map_or(SpeakerRole::Unknown, |speaker| speaker.role);
    }
    let others: Vec<_> = speakers
        .values()
        .map(|speaker| speaker.role)
        .filter(|role| *role != SpeakerRole::Interviewer)
        .collect();
    others == [SpeakerRole::Participant]
}

struct Speaker {
    role: SpeakerRole,
    turns: usize,
    questions: usize,
}

impl Speaker {
    fn question_share(&self) -> f64 {
        self.questions as f64 / self.turns as f64
    }
}

fn infer(speakers: &mut [&mut Speaker]) {
    use SpeakerRole::{Interviewer, Participant, Unknown};
    if let [a, b] = speakers {
        let asks = |a: &Speaker, b: &Speaker| {
            a.question_share() >= 0.4 && a.question_share() >= 2.0 * b.question_share()
        };
        match (a.role, b.role) {
            (Unknown, Participant) => a.role = Interviewer,
            (Participant, Unknown) => b.role = Interviewer,
            (Unknown, Unknown) if asks(a, b) => a.role = Interviewer,
            (Unknown, Unknown) if asks(b, a) => b.role = Interviewer,
            _ => {}
        }
    }
    let mut others = speakers
        .iter_mut()
        .filter(|speaker| speaker.role != Interviewer);
    if let (Some(only), None) = (others.next(), others.next()) {
        only.role = Participant;
    }
}

/// Whether every word of one is in the other, as "Ana" is in "Ana Ruiz (she/her)".
fn is_called(label: &str, name: &str) -> bool {
    let name = fold(name);
    let words = |text| {
        str::split(text, |c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
    };
    let (label, name) = (words(label), words(&name));
    let within = |part: &[&str], whole: &[&str]| {
        !part.is_empty() && part.iter().all(|word| whole.contains(word))
    };
    within(&label, &name) || within(&name, &label)
}

#[cfg(test)]
mod tests {
    use agentbank_redaction::Turn;

    use super::*;

    fn participant(turns: &[(&str, &str)], own: &[&str], interviewers: &[&str]) -> Option<String> {
        let mut transcript = Transcript::new(
            turns
                .iter()
                .map(|(speaker, text)| Turn::new(speaker, text))
                .collect(),
        );
        let owned = |names: &[&str]| {
            names
                .iter()
                .map(|name| name.to_string())
                .collect::<Vec<_>>()
        };
        let single = assign_roles(&mut transcript, &owned(own), &owned(interviewers));
        let turn = transcript
            .turns
            .iter()
            .find(|turn| turn.role == SpeakerRole::Participant);
        turn.filter(|_| single).map(|turn| turn.speaker.clone())
    }

    #[test]
    fn the_participant_is_found_by_label_name_or_questions() {
        let flat = [("Ana Ruiz", "Hello."), ("Bo", "Hello.")];
        assert_eq!(
            participant(&[("AI", "Hi."), ("User", "Hi.")], &[], &[]).unwrap(),
            "User"
        );
        assert_eq!(participant(&[("", "Just prose.")], &[], &[]).unwrap(), "");
        assert_eq!(
            participant(&[("Ana", "Why?"), ("Bo", "Because.")], &[], &[]).unwrap(),
            "Bo"
        );
        assert_eq!(participant(&flat, &["Bo Lind"], &[]).unwrap(), "Bo");
        assert_eq!(participant(&flat, &[], &["bo"]).unwrap(), "Ana Ruiz");
        assert_eq!(participant(&flat, &[], &[]), None);
    }

    #[test]
    fn a_group_has_no_single_participant() {
        assert_eq!(
            participant(
                &[("Moderator", "Why?"), ("P1", "So."), ("P2", "No.")],
                &[],
                &[]
            ),
            None
        );
        assert_eq!(
            participant(
                &[("Moderator", "Why?"), ("Bo", "So."), ("Cy", "No.")],
                &["Bo"],
                &[]
            ),
            None
        );
    }
}
