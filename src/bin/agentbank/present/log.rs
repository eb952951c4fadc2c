//! Log entries as sentences.

use agentbank::bank::LoggedEntry;
use agentbank::domain::{Action, Details, Entry, Outcome};

use super::counted;

pub const COLUMNS: [&str; 8] = [
    "entry",
    "time",
    "account",
    "action",
    "outcome",
    "participants",
    "protocol",
    "what_happened",
];

pub fn row(logged: &LoggedEntry) -> [String; 8] {
    let entry = &logged.entry;
    let participants: Vec<_> = entry
        .details
        .participants
        .iter()
        .map(|id| id.as_str())
        .collect();
    [
        entry.index.to_string(),
        format!("{:.0}", entry.time),
        entry
            .account
            .as_ref()
            .map(ToString::to_string)
            .unwrap_or_default(),
        entry.action.to_string(),
        entry.outcome.to_string(),
        participants.join(" "),
        entry
            .details
            .protocol
            .as_ref()
            .map(ToString::to_string)
            .unwrap_or_default(),
        sentence(logged),
    ]
}

/// One line, whatever a note holds, so that no note can pass for an entry.
pub fn line(logged: &LoggedEntry) -> String {
    let Entry { index, time, .. } = &logged.entry;
    let sentence = sentence(logged).replace('\n', " ");
    format!(
        "{index:>6}  {}  {sentence}",
        time.strftime("%Y-%m-%d %H:%M:%S UTC")
    )
}

pub fn sentence(LoggedEntry { entry, note, .. }: &LoggedEntry) -> String {
    let who = entry.actor();
    let outcome = match entry.outcome {
        Outcome::Refused => "REFUSED",
        Outcome::Failed => "FAILED",
        Outcome::Opened => "text opened",
        Outcome::Progressed => "a batch stored",
        Outcome::Charged => "charged to the privacy budget",
        Outcome::Resumed => "run again under an earlier charge",
        Outcome::Replayed => "shown again",
        other => other.as_str(),
    };
    let note = match (note, entry.action, entry.outcome) {
        (Some(note), Action::ChangeConsent, Outcome::Done) => format!(" It is now: {note}."),
        (Some(note), ..) => format!(" {note}"),
        (None, ..) => String::new(),
    };
    format!(
        "{who} asked to {}{}: {outcome}.{note}",
        entry.action.phrase(),
        about(&entry.details)
    )
}

fn about(details: &Details) -> String {
    let mut about: Vec<String> = details.subject.iter().map(ToString::to_string).collect();
    about.extend(details.role.map(|role| format!("as {role}")));
    match &details.participants[..] {
        [] => {}
        [only] => about.push(format!("participant {only}")),
        several => about.push(counted(several.len(), "participant")),
    }
    about.extend(details.bulk.then(|| "in bulk".into()));
    about.extend(details.widened.then(|| "wider than before".into()));
    about.extend(
        details
            .protocol
            .as_ref()
            .map(|name| format!("protocol {name}")),
    );
    about.extend(details.request.as_ref().map(|id| format!("request {id}")));
    about.extend(details.release.as_ref().map(|id| format!("release {id}")));
    about.extend(details.rho.map(|rho| format!("rho {rho}")));
    about.extend(
        details
            .concludes
            .map(|index| format!("begun in entry {index}")),
    );
    about.extend(
        details
            .worker
            .as_ref()
            .map(|name| format!("on worker {name}")),
    );
    about.extend(details.held.then(|| "queries held".into()));
    if about.is_empty() {
        String::new()
    } else {
        format!(" ({})", about.join(", "))
    }
}
