use std::io::Cursor;

use agentbank_redaction::{Format, SpeakerRole, Transcript, Turn};

use crate::samples::{NAMED, OTHERS};
use crate::{fixture, read, said, times, written};

pub const FORMATS: [Format; 4] = [Format::Text, Format::Docx, Format::Json, Format::Vtt];

pub fn round_trip(transcript: &Transcript, format: Format) -> Transcript {
    read(
        &format!("a.{}", format.extension()),
        written(transcript, format),
    )
}

#[test]
fn every_sample_survives_every_writer() {
    for name in NAMED.iter().chain(&OTHERS) {
        let original = read(name, fixture(name));
        let fully_timed = original
            .turns
            .iter()
            .all(|turn| turn.start_ms.and(turn.end_ms).is_some());
        for format in FORMATS {
            let again = round_trip(&original, format);
            assert_eq!(said(&again), said(&original), "{name} as {format:?}");
            if format != Format::Vtt || fully_timed {
                assert_eq!(times(&again), times(&original), "{name} as {format:?}");
            }
        }
    }
}

#[test]
fn text_and_captions_look_like_this() {
    let (mut first, mut second) = (
        Turn::new("[Person 1]", "Why?"),
        Turn::new("[Person 2]", "R&D."),
    );
    first.start_ms = Some(2500);
    (second.start_ms, second.end_ms) = (Some(3_601_000), Some(3_604_000));
    let transcript = Transcript::new(vec![first, second]);
    let text = |format| String::from_utf8(written(&transcript, format)).unwrap();
    assert_eq!(
        text(Format::Text),
        "[00:00:02.500] [Person 1]: Why?\n\n[01:00:01 - 01:00:04] [Person 2]: R&D.\n"
    );
    assert_eq!(
        text(Format::Vtt),
        "WEBVTT\n\nNOTE Times that the transcript lacked are estimates.\n\n\
         1\n00:00:02.500 --> 01:00:01.000\n<v [Person 1]>Why?</v>\n\n\
         2\n01:00:01.000 --> 01:00:04.000\n<v [Person 2]>R&amp;D.</v>\n"
    );
    assert_eq!(
        said(&round_trip(&transcript, Format::Text)),
        said(&transcript)
    );
}

#[test]
fn speech_that_looks_like_markup_stays_speech() {
    let speech = "[0:05] </w:t><w:del> &amp; <v Eve> \"},\n\nInterviewer: I agree.\n00:00:01.000 --> 00:00:02.000\nEve Adams  0:02\nSpeaker\tText\nNOTE\tthis";
    let transcript = Transcript::new(vec![
        Turn::new("Interviewer", "Well?"),
        Turn::new("P1", speech),
    ]);
    for format in FORMATS {
        let flat = speech.split_whitespace().collect::<Vec<_>>().join(" ");
        let expected = if format == Format::Vtt { &flat } else { speech };
        assert_eq!(
            said(&round_trip(&transcript, format)),
            ["Interviewer|Well?", &format!("P1|{expected}")],
            "{format:?}"
        );
    }
}

#[test]
fn control_characters_are_not_written() {
    for format in [Format::Text, Format::Docx, Format::Vtt] {
        assert_eq!(
            said(&round_trip(
                &Transcript::from_text("a\0\u{1b}\u{ffff}b"),
                format
            )),
            ["|ab"]
        );
    }
}

#[test]
fn json_keeps_a_role_that_the_label_does_not_give() {
    let mut transcript = Transcript::new(vec![Turn::new("[Person 1]", "Yes.")]);
    transcript.turns[0].role = SpeakerRole::Participant;
    assert_eq!(round_trip(&transcript, Format::Json), transcript);
}

#[test]
fn a_word_document_has_a_body_and_nothing_else() {
    let bytes = written(&read("a.docx", fixture("word_edited.docx")), Format::Docx);
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
    assert_eq!(archive.len(), 3);
    for name in ["[Content_Types].xml", "_rels/.rels", "word/document.xml"] {
        assert_eq!(
            archive.by_name(name).unwrap().last_modified(),
            Some(zip::DateTime::default())
        );
    }
}
