//! A workflow's advice names commands and flags. In a browser it should name pages and fields.

use serde_json::Value;

/// What a workflow says, and what a page says in its place.
#[rustfmt::skip]
const PHRASES: &[(&str, &str)] = &[
    ("Read it with `agentbank user agreement`, and accept it with --accept", "Read and accept it under Catalogue"),
    ("Ask with --method individual, or set tabulate = false on that question", "Ask for each agent's answers, under More options"),
    ("Drop --method, and use --rho for less noise", "Ask for tables with noise, and spend more budget for less of it"),
    ("drop --by,", "break it down by nothing,"),
    ("Lower --rho", "Lower the budget to spend, under More options"),
    ("with a lower --rho", "by spending less"),
    ("--rho applies", "a budget to spend applies"),
    ("with `agentbank release list`", "under Results"),
    ("see `agentbank release list`", "see Results"),
    ("to run `agentbank build`", "to build them"),
    ("run `agentbank build` first", "build them under Interviews"),
    (": --purpose TEXT --irb NUMBER --expires DATE", ": its purpose, IRB number and last day"),
    ("run `agentbank request run *`", "run it under Requests"),
    ("with `agentbank request approve *`", "under Requests"),
    (", with `agentbank request output *`", ", under Requests"),
    ("with `agentbank request output *`", "under Requests"),
    ("see `agentbank request list`", "see Requests"),
    ("name it, or another, with --profile", "choose another under “What to remove”, or give yours on the command line"),
    ("with `agentbank retention sweep`", "under Consent"),
    (" with `agentbank consent set --renewed`", " there"),
    ("add --renewed", "tick the box that says so"),
    ("use `agentbank withdraw`", "use “Withdraw a participant”"),
    ("see `agentbank status`", "see Interviews"),
    ("run `agentbank deidentify`", "find identifying details under Interviews"),
    ("Choose another --kind", "Choose another kind of agent"),
    ("see `agentbank task list`", "see Catalogue"),
    ("see `agentbank token list`", "see Accounts"),
    ("see `agentbank user list`", "see Accounts"),
    ("first run `agentbank token issue`", "first add another steward"),
    (", with `agentbank user add`", ""),
    (", such as --consent aggregate", ""),
    ("use --consent aggregate", "tick what they agreed to"),
    ("use --replace", "allow changes, under More options,"),
    ("with --id-column", "under More options"),
    ("with --survey-codebook", "under More options"),
    ("leave out --wave", "leave the wave blank"),
    ("another --wave", "another wave"),
    ("leave out --roster", "leave out the roster"),
    ("--survey-codebook, --id-column and --wave go with --as survey", "a codebook, a column of codes and a wave go only with survey answers"),
    ("see `agentbank ingest --as survey`", "add a survey under Interviews"),
    ("with --items", "as the questions to hold out"),
    ("with --since next time", "next time"),
    ("with --key next time", "next time"),
    ("one from `agentbank audit checkpoint`", "today's checkpoint"),
    ("run the command again", "try again"),
];

pub(super) fn for_browser(message: &str) -> String {
    let mut message = message.to_owned();
    for (said, shown) in PHRASES {
        message = match said.split_once('*') {
            None => message.replace(said, shown),
            Some((start, end)) => replace_between(&message, (start, end), shown),
        };
    }
    let message = message.trim_end_matches(',');
    if message.contains("`agentbank ") || message.contains(" --") {
        let message = message.trim_end_matches('.');
        return format!("{message} (on the command line of the bank's machine)");
    }
    message.to_owned()
}

/// Rewords the advice in a job or a dry run.
pub(super) fn within(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(within),
        Value::Object(fields) => {
            for (name, value) in fields {
                match (name.as_str(), value) {
                    ("message" | "cause" | "reason", Value::String(text)) => {
                        *text = for_browser(text)
                    }
                    (_, value) => within(value),
                }
            }
        }
        _ => {}
    }
}

fn replace_between(text: &str, (start, end): (&str, &str), with: &str) -> String {
    let replaced = text.split_once(start).and_then(|(before, rest)| {
        rest.split_once(end)
            .map(|(_, after)| [before, with, after].concat())
    });
    replaced.unwrap_or_else(|| text.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn advice_names_a_page_or_says_that_it_needs_the_command_line() {
        let shown = [
            "read the answers first, with `agentbank request output 0a1b`",
            "give another --wave, or use --replace",
            "The file is damaged: use `agentbank restore`",
        ];
        assert_eq!(
            shown.map(for_browser),
            [
                "read the answers first, under Requests",
                "give another wave, or allow changes, under More options",
                "The file is damaged: use `agentbank restore` (on the command line of the bank's machine)",
            ]
        );
    }
}
