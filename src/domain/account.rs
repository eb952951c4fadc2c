//! Who uses a bank.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Name, keywords};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Account {
    pub name: Name,
    pub role: Role,
    /// Nobody created the first steward.
    pub created_by: Option<Name>,
}

keywords! {
    #[non_exhaustive]
    pub enum Role as "a role" {
        Steward = "steward",
        Auditor = "auditor",
        Researcher = "researcher",
    }
}
