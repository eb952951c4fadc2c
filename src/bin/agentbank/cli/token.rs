//! `agentbank token`.

use agentbank::Result;
use agentbank::domain::{Name, parse_date};
use jiff::civil::Date;
use serde_json::json;

use super::output::say;
use super::{AnySession, Output};
use crate::present::counted;

#[derive(clap::Subcommand)]
pub enum TokenCommand {
    /// List every account's tokens, by id
    List,
    /// Give an account another token, and print it
    Issue {
        /// An account, from `agentbank user list`
        name: Name,
        /// The last day on which it works
        #[arg(long, value_name = "DATE", value_parser = parse_date)]
        expires: Option<Date>,
    },
    /// Stop an account's tokens from working
    Revoke {
        /// An account, from `agentbank user list`
        name: Name,
        /// Only this one, from `agentbank token list`
        #[arg(long)]
        id: Option<String>,
    },
    /// Put a new token of yours beside the bank's keys, for use when AGENTBANK_TOKEN is not set
    Renew,
}

impl TokenCommand {
    pub fn run(self, session: &AnySession, out: Output) -> Result<()> {
        match self {
            Self::List => {
                let tokens = session.tokens()?;
                let rows = tokens.iter().map(|token| {
                    [
                        token.id.clone(),
                        token.account.to_string(),
                        token.expires.map_or("none".into(), |day| day.to_string()),
                        if token.expired { "expired" } else { "works" }.into(),
                    ]
                });
                out.table(&tokens, ["id", "account", "expires", "state"], rows)
            }
            Self::Issue { name, expires } => {
                let (token, record) = session.issue_token(&name, expires)?;
                say(&format!(
                    "Issued token {} to {name}. It is shown only once. Their other tokens still work.",
                    record.id
                ));
                let result = json!({"id": record.id, "account": name, "expires": expires, "token": token.expose()});
                out.result(&result, || token.expose().into())
            }
            Self::Revoke { name, id } => {
                let revoked = session.revoke_tokens(&name, id.as_deref())?;
                out.result(&json!({"revoked": revoked}), || {
                    format!("Revoked {} of {name}.", counted(revoked, "token"))
                })
            }
            Self::Renew => {
                let record = session.local("`token renew`")?.renew_local_token()?;
                out.result(&record, || {
                    format!(
                        "This machine now uses token {}. Revoke the old one with `agentbank token revoke {} --id ID`.",
                        record.id, record.account
                    )
                })
            }
        }
    }
}
