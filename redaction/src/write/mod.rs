//! From a transcript to a fresh file. Only the turns are at hand, so nothing else can come along.

mod docx;
mod text;
mod vtt;

use std::io;

use crate::Transcript;
use crate::read::{LITERAL, could_be_markup};

/// A kind of file that a transcript can be written as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Labelled paragraphs.
    Text,
    /// A Word document.
    Docx,
    /// WebVTT captions.
    Vtt,
    /// `{"turns": [...]}`.
    Json,
}

impl Format {
    /// The usual extension, without its dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Text => "txt",
            Self::Docx => "docx",
            Self::Vtt => "vtt",
            Self::Json => "json",
        }
    }
}

impl Transcript {
    /// Writes the turns and their times. The same transcript always gives the same bytes.
    pub fn write(&self, format: Format, mut out: impl io::Write) -> io::Result<()> {
        match format {
            Format::Text => out.write_all(text::render(&self.turns).as_bytes()),
            Format::Docx => out.write_all(&docx::render(&self.turns)?),
            Format::Vtt => out.write_all(vtt::render(&self.turns).as_bytes()),
            Format::Json => {
                serde_json::to_writer_pretty(&mut out, self)?;
                out.write_all(b"\n")
            }
        }
    }
}

/// `hh:mm:ss.mmm`
fn clock(ms: u64) -> String {
    let seconds = ms / 1000;
    format!(
        "{:02}:{:02}:{:02}.{:03}",
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60,
        ms % 1000
    )
}

/// Control characters would drive a terminal, and XML allows neither them nor two non-characters.
fn printable(text: &str) -> String {
    let kept = |c: &char| {
        !(c.is_control() && !matches!(c, '\n' | '\t') || matches!(c, '\u{fffe}' | '\u{ffff}'))
    };
    text.replace("\r\n", "\n")
        .replace(['\r', '\u{b}', '\u{c}', '\u{85}'], "\n")
        .chars()
        .filter(kept)
        .collect()
}

fn one_line(text: &str) -> String {
    printable(text)
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

/// Keeps a line of speech from being read back as a speaker or a time.
fn literal(line: &str) -> String {
    if could_be_markup(line) {
        format!("{LITERAL}{line}")
    } else {
        line.to_owned()
    }
}
