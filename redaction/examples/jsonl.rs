//! Redacts `{"id", "text"}` lines from standard input, for scoring and benchmarks.
//!
//!     cargo run --release -p agentbank-redaction --example jsonl -- strict < in.jsonl > out.jsonl

use std::error::Error;
use std::io::{self, Write};
use std::time::Instant;

use agentbank_redaction::{Profile, Redactor, Transcript};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

/// Enough documents to keep every core busy.
const BATCH: usize = 64;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

#[derive(Deserialize)]
struct Line {
    id: Value,
    text: String,
}

fn main() -> Result<()> {
    let name = std::env::args().nth(1).unwrap_or_else(|| "research".into());
    let profile = match Profile::named(&name) {
        Some(profile) => profile,
        None => Profile::from_toml(&std::fs::read_to_string(name)?)?,
    };
    let redactor = Redactor::load(profile)?;

    let (began, mut words) = (Instant::now(), 0);
    let mut lines = serde_json::Deserializer::from_reader(io::stdin().lock())
        .into_iter::<Line>()
        .peekable();
    while lines.peek().is_some() {
        let batch = lines
            .by_ref()
            .take(BATCH)
            .collect::<serde_json::Result<Vec<_>>>()?;
        words += batch
            .iter()
            .map(|line| line.text.split_whitespace().count())
            .sum::<usize>();
        let results: Vec<_> = batch
            .par_iter()
            .map(|line| redact(&redactor, line))
            .collect();
        for result in results {
            writeln!(io::stdout(), "{}", result?)?;
        }
    }
    eprintln!(
        "{:.0} words/s",
        words as f64 / began.elapsed().as_secs_f64()
    );
    Ok(())
}

fn redact(redactor: &Redactor, line: &Line) -> Result<Value> {
    let transcript = Transcript::from_text(&line.text);
    let draft = redactor.detect(&transcript, &[])?;
    let text = draft.apply(&transcript).turns.pop().map(|turn| turn.text);
    Ok(json!({"id": line.id, "text": text, "spans": draft.spans(&transcript, 0)}))
}
