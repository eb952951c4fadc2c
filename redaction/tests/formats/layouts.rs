use agentbank_redaction::{ReadError, SpeakerRole};

use crate::{exceeded, read, refusal, said, times};

const TWO_TURNS: [&str; 2] = ["Ana Ruiz|Where were you born?", "Tom Bell|By the sea."];

#[test]
fn labels_and_times_come_in_many_arrangements() {
    for layout in [
        "NAME: TEXT",
        "NAME:TEXT",
        "NAME:\nTEXT",
        "NAME\tTEXT",
        "**NAME:** TEXT",
        "[NAME]: TEXT",
        "NAME：TEXT",
        "[00:01:02] NAME: TEXT",
        "00:01:02.0NAME: TEXT",
        "#00:01:02-0# NAME: TEXT",
        "NAME [1:02]: TEXT",
        "NAME: (01:02)\nTEXT",
        "NAME:    01:02    TEXT",
        "NAME  1:02  TEXT",
        "NAME 1:02\nTEXT",
        "00:01:02 NAME\nTEXT",
        "[NAME] 00:01:02\nTEXT",
        "0:1:2.0 --> 0:1:9.0\nNAME\nTEXT",
        "[01:02.000 --> 01:09.000]  NAME: TEXT",
        "1:02\tNAME\tTEXT",
        "1:02 - 1:09\tTEXT\tNAME",
    ] {
        let fill = |turn: &str| {
            let (name, text) = turn.split_once('|').unwrap();
            layout.replace("NAME", name).replace("TEXT", text)
        };
        let transcript = read("a.txt", TWO_TURNS.map(fill).join("\n"));
        assert_eq!(said(&transcript), TWO_TURNS, "{layout}");
        assert_eq!(
            transcript.turns[0].start_ms,
            layout.contains('1').then_some(62_000),
            "{layout}"
        );
    }
}

#[test]
fn a_typed_answer_keeps_its_own_headings() {
    let answer = "Two ways.\n\nNote: both are slow.\n\nFor example: drafts.\nData Cleaning: often.\nA: one\nMaria: a character";
    let transcript = read(
        "a.txt",
        format!("Assistant: How?\n\nUser: {answer}\n\nAI: When?\n\nUser: 6:30"),
    );
    assert_eq!(
        said(&transcript),
        [
            "Assistant|How?",
            &format!("User|{answer}"),
            "AI|When?",
            "User|6:30"
        ]
    );
    let roles: Vec<_> = transcript.turns.iter().map(|turn| turn.role).collect();
    assert_eq!(
        roles,
        [SpeakerRole::Interviewer, SpeakerRole::Participant].repeat(2)
    );
}

#[test]
fn somebody_who_speaks_once_is_a_speaker_and_a_heading_is_not() {
    let text = "I: Ready?\nP1: Yes.\nNote: door opens.\nMaria Lopez: Tea?\nP1: No.\nNote: door shuts.\nI: Go on.\nMain Reasons: none.";
    let expected = [
        "I|Ready?",
        "P1|Yes.\nNote: door opens.",
        "Maria Lopez|Tea?",
        "P1|No.\nNote: door shuts.",
        "I|Go on.\nMain Reasons: none.",
    ];
    assert_eq!(said(&read("a.txt", text)), expected);
}

#[test]
fn header_fields_are_left_out() {
    let header = "Harbour Study\nInterviewer: Ana Ruiz\nParticipant: P07\nDate: 4 March 2026\nLocation: Dunmore Gap\n\n";
    let transcript = read(
        "a.txt",
        format!("{header}Interviewer: Hello\nParticipant: Hi"),
    );
    assert_eq!(said(&transcript), ["Interviewer|Hello", "Participant|Hi"]);
}

#[test]
fn sentences_above_the_first_speaker_are_a_turn() {
    let transcript = read(
        "a.txt",
        "We met at the dock.\n\nAna Ruiz: Where were you born?\nTom Bell: By the sea.",
    );
    assert_eq!(
        said(&transcript),
        ["|We met at the dock.", TWO_TURNS[0], TWO_TURNS[1]]
    );
}

#[test]
fn prose_is_one_turn() {
    let prose = "My diary\n\nBackground: we moved a lot.\n\nI woke at 6:30\nUntil 7:15\nand then: nothing. See https://example.org";
    assert_eq!(said(&read("a.md", prose)), [format!("|{prose}")]);
}

#[test]
fn a_time_alone_continues_the_speaker() {
    let rev =
        "Ana Ruiz (00:02):\nWhere were\n\n(00:04):\nyou born?\n\nTom Bell (00:07):\nBy the sea.";
    assert_eq!(said(&read("a.txt", rev)), TWO_TURNS);
    let otter = read(
        "a.txt",
        "0:02  \nWhere were you born?\n\n0:07  \nBy the sea.",
    );
    assert_eq!(times(&otter), [(Some(2000), None), (Some(7000), None)]);
}

#[test]
fn stamps_inside_a_paragraph_do_not_split_a_name() {
    let transcript = read("a.txt", "I: Odile #00:00:04-2# Voss, #1? #00:00:06-5#");
    assert_eq!(said(&transcript), ["I|Odile Voss, #1?"]);
    assert_eq!(times(&transcript), [(None, Some(6500))]);
}

#[test]
fn line_numbers_and_labels_without_colons() {
    let numbered = "1 Q: Where?\n2 A: By\n3 the sea.\n4 Q: When?";
    assert_eq!(
        said(&read("a.txt", numbered)),
        ["Q|Where?", "A|By\nthe sea.", "Q|When?"]
    );
    let bare = "Ana Ruiz\nWhere were you born?\nTom Bell\nBy the sea.\n".repeat(2);
    assert_eq!(said(&read("a.txt", bare)), TWO_TURNS.repeat(2));
}

#[test]
fn captions_lose_their_markup_and_notes() {
    let vtt = "WEBVTT - Tom's call\n\nNOTE by Casimir Voss\n\nintro\n00:01.000 --> 00:02.000 align:start\n\
        <v.loud Ana Ruiz><i>R&amp;D</i> <00:01.500>& <inaudible></v> <v Tom N&#250;&#241;ez>Look: 1 < 2\n\n\
        NOTE\nask Henrietta\n\nsecond part\n00:02.000 --> 00:03.000\n42\n";
    assert_eq!(
        said(&read("a.vtt", vtt)),
        ["Ana Ruiz|R&D & <inaudible>", "Tom Núñez|Look: 1 < 2 42"]
    );
}

#[test]
fn a_caption_label_is_whatever_name_was_shown() {
    let labels = ["Ruiz, Ana (she/her)", "tom's iPad", "16145550173", "王小明"];
    let cue = |label: &&str| format!("00:01.000 --> 00:02.000\n{label}: Yes.\n\n");
    let transcript = read("a.vtt", labels.iter().map(cue).collect::<String>());
    assert_eq!(
        said(&transcript),
        labels.map(|label| format!("{label}|Yes."))
    );
    let webex = "WEBVTT\n\n1 \"Ana Ruiz\" (11)\n00:01.000 --> 00:02.000\nWhere were you born?\n\n2 \"Tom Bell\" (12)\n00:02.000 --> 00:03.000\nBy the sea.";
    assert_eq!(said(&read("a.vtt", webex)), TWO_TURNS);
}

#[test]
fn a_title_does_not_end_an_unlabelled_sentence() {
    let srt =
        "1\n00:00:01,000 --> 00:00:02,000\nI saw Dr.\n2\n00:00:02,000 --> 00:00:03,000\nVoss.\n";
    assert_eq!(said(&read("a.srt", srt)), ["|I saw Dr. Voss."]);
}

#[test]
fn recognisers_write_json_in_several_shapes() {
    for json in [
        r#"{"segments": [{"start": 1.5, "end": 2, "text": " NaN \" NaN", "words": [{"start": NaN}]}]}"#,
        r#"{"transcription": [{"offsets": {"from": 1500, "to": 2000}, "text": "NaN \" NaN"}]}"#,
        r#"{"chunks": [{"timestamp": [1.5, 2.0], "text": "NaN \" NaN"}]}"#,
        r#"{"utterances": [{"speaker": "A", "start": 1500, "end": 2000, "text": "NaN \" NaN"}]}"#,
        r#"{"monologues": [{"speaker": 0, "elements": [{"value": "NaN", "ts": 1.5, "end_ts": 2}, {"value": " \" NaN"}]}]}"#,
        r#"[{"Start": "00:00:01.5", "End": "2", "Text": "NaN \" NaN"}]"#,
    ] {
        let transcript = read("a.json", json);
        assert_eq!(times(&transcript), [(Some(1500), Some(2000))], "{json}");
        assert_eq!(
            (transcript.turns[0].text.as_str(), transcript.turns[0].role),
            ("NaN \" NaN", SpeakerRole::Unknown)
        );
    }
}

#[test]
fn text_has_limits() {
    assert_eq!(exceeded("a.txt", vec![0; (64 << 20) + 1]), "bytes");
    assert_eq!(
        exceeded("a.txt", "a".repeat((16 << 20) + 1)),
        "bytes of text"
    );
    assert_eq!(exceeded("a.txt", "a\n".repeat(1_000_001)), "lines");
    assert_eq!(exceeded("a.json", "[0,".repeat(1_000_001)), "values");
    assert!(matches!(
        refusal("a.json", "[".repeat(100_000)),
        ReadError::Json { line: 1, .. }
    ));
}
