//! Publishing an evaluation. Each participant's own accuracy is tallied like an answer of theirs,
//! so it is charged, noised, stored and signed as any query is.

use super::plan::Plan;
use super::query::Admitted;
use super::{Answered, Gate};
use crate::Result;
use crate::domain::{Action, Digest, Query};
use crate::enclave::Enclave;

impl Gate<'_> {
    /// `query` describes the tables. `exam` names what was held out, and `count` fills the tally.
    pub(crate) fn publish_accuracy(
        &self,
        query: &Query,
        exam: Digest,
        count: impl Fn(&mut Enclave) -> Result<()>,
    ) -> Result<Answered> {
        let permit = self.permit(Action::Query)?;
        let mut plan = Plan::new(query, &self.holdings.store, &self.policy.rules)?;
        // No question that a researcher words can then share this release's place in the ledger.
        plan.key = Digest::of_parts([plan.key, exam]);
        let admitted = Admitted {
            permit,
            plan,
            request: None,
        };
        self.release(&admitted, query.fresh, |survey| count(&mut survey.enclave))
    }
}
