//! Requests that are turned away with no log entry of their own, summed up for the auditor.
//!
//! The first summary comes within seconds. While more follow, the pause doubles up to an hour, so
//! no flood makes more than 12 an hour for any one account, or for all strangers together.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use agentbank::bank::Bank;
use agentbank::domain::Name;
use agentbank::{Error, Result};
use jiff::Timestamp;

use super::{App, locked};
use crate::present::counted;

const SHORTEST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_hours(1);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cause {
    FailedSignIn,
    OverRate,
    FromElsewhere,
}

#[derive(Default)]
pub(super) struct Excess(Mutex<BTreeMap<Option<Name>, Tally>>);

struct Tally {
    counts: BTreeMap<Cause, usize>,
    since: Timestamp,
    due: Instant,
    pause: Duration,
}

impl Excess {
    pub(super) fn count(&self, account: Option<&Name>, cause: Cause) {
        self.count_at(account, cause, Instant::now());
    }

    fn count_at(&self, account: Option<&Name>, cause: Cause, now: Instant) {
        let mut tallies = locked(&self.0);
        let tally = tallies.entry(account.cloned()).or_insert_with(|| Tally {
            counts: BTreeMap::new(),
            since: Timestamp::now(),
            due: now + SHORTEST_PAUSE,
            pause: SHORTEST_PAUSE,
        });
        if tally.counts.is_empty() {
            tally.since = Timestamp::now();
        }
        *tally.counts.entry(cause).or_default() += 1;
    }

    /// What cannot be logged now is kept for the next try.
    fn report(&self, now: Instant, log: impl FnOnce(&[(Option<Name>, String)]) -> Result<()>) {
        let mut tallies = locked(&self.0);
        tallies.retain(|_, tally| !tally.counts.is_empty() || now < tally.due + LONGEST_PAUSE);
        let (mut summaries, mut reported) = (Vec::new(), Vec::new());
        for (account, tally) in tallies.iter_mut().filter(|(_, it)| it.is_due(now)) {
            tally.pause = (tally.pause * 2).min(LONGEST_PAUSE);
            tally.due = now + tally.pause;
            summaries.push((account.clone(), tally.summary()));
            reported.push((account.clone(), tally.counts.clone()));
        }
        // Requests go on being counted while the bank is written.
        drop(tallies);
        if summaries.is_empty() || log(&summaries).is_err() {
            return;
        }
        let mut tallies = locked(&self.0);
        for (account, counts) in reported {
            if let Some(tally) = tallies.get_mut(&account) {
                tally.counts.retain(|cause, count| {
                    *count -= counts.get(cause).unwrap_or(&0);
                    *count > 0
                });
            }
        }
    }
}

impl Tally {
    fn is_due(&self, now: Instant) -> bool {
        now >= self.due && !self.counts.is_empty()
    }

    fn summary(&self) -> String {
        let parts = self.counts.iter().map(|(cause, &count)| match cause {
            Cause::FailedSignIn => counted(count, "more failed sign-in"),
            Cause::OverRate => format!("{} over the rate limit", counted(count, "request")),
            Cause::FromElsewhere => {
                format!(
                    "{} from another site or host name",
                    counted(count, "request")
                )
            }
        });
        let since = self.since.strftime("%Y-%m-%d %H:%M:%S UTC");
        format!(
            "Turned away since {since}: {}.",
            Vec::from_iter(parts).join("; ")
        )
    }
}

pub(super) fn keep_reporting(app: Arc<App>, bank: Bank) -> Result<()> {
    let report = move || {
        loop {
            std::thread::sleep(Duration::from_secs(1));
            (app.limits.excess).report(Instant::now(), |summaries| bank.log_excess(summaries));
        }
    };
    match std::thread::Builder::new().spawn(report) {
        Ok(_) => Ok(()),
        Err(cause) => Err(Error::failed(format!("cannot start a thread: {cause}"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_flood_makes_few_entries_and_every_request_is_counted_once() {
        let (excess, start, mut logged) = (Excess::default(), Instant::now(), Vec::new());
        for second in 0..5 * 3_600 {
            let now = start + Duration::from_secs(second);
            if second < 3 * 3_600 {
                excess.count_at(None, Cause::FailedSignIn, now);
            }
            excess.report(now, |summaries| {
                if second < 10 {
                    return Err(Error::failed("the disk is full"));
                }
                let count = summaries[0].1.split(' ').nth(6).unwrap();
                logged.push((second, count.parse::<u64>().unwrap()));
                Ok(())
            });
        }
        assert!(logged.len() <= 13 && logged[0].0 < 20, "{logged:?}");
        assert_eq!(logged.iter().map(|it| it.1).sum::<u64>(), 3 * 3_600);
    }
}
