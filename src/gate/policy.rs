//! A policy: Cedar for who may do what, TOML for what may be released, and cases that test both.

use std::fs;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::access::Access;
use super::ruling::{Ruling, Situation, Verdict};
use crate::domain::{Account, Action, Digest, Rho, user_file};
use crate::error::Context;
use crate::privacy::ClassicalRules;
use crate::{Error, Result};

const ACCESS_FILE: &str = "access.cedar";
const RELEASE_FILE: &str = "release.toml";
const CASES_FILE: &str = "cases.toml";

macro_rules! shipped {
    ($name:literal) => {
        [
            $name,
            include_str!(concat!("../../policies/", $name, "/access.cedar")),
            include_str!(concat!("../../policies/", $name, "/release.toml")),
            include_str!(concat!("../../policies/", $name, "/cases.toml")),
        ]
    };
}
const SHIPPED: [[&str; 4]; 3] = [
    shipped!("default"),
    shipped!("strict"),
    shipped!("restricted"),
];

/// A validated policy. A bank keeps its own copy, so editing the files later changes nothing.
#[derive(Clone)]
pub struct Policy {
    stored: String,
    pub(crate) texts: Texts,
    pub(super) access: Access,
    pub(crate) rules: ReleaseRules,
}

/// One of a policy's cases, and what the policy said to it.
#[derive(Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Tested {
    pub name: String,
    pub expected: Verdict,
    pub ruling: Ruling,
    pub passed: bool,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReleaseRules {
    pub budget: BudgetRules,
    pub tables: TableRules,
    pub review: ReviewRules,
    pub agreement: Agreement,
    /// Without these, such releases are refused.
    pub classical: Option<ClassicalRules>,
    pub individual: Option<IndividualRules>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct BudgetRules {
    pub ceiling: Rho,
    pub per_question: Rho,
    pub most_per_question: Option<Rho>,
    pub researcher_share: f64,
    pub delta: f64,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TableRules {
    pub suppress_below: u32,
    pub warn_below: u32,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReviewRules {
    pub reviewers: usize,
    pub longest_protocol_days: u16,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Agreement {
    pub text: String,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct IndividualRules {
    /// An answer that shares a run of this many words with the transcript is withheld.
    pub copied_words: usize,
    /// A hub id or folder, in place of the default model for finding names.
    pub name_model: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Texts {
    pub access: String,
    pub release: String,
    cases: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Cases {
    #[serde(default)]
    cases: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    name: String,
    when: Situation,
    expect: Verdict,
    rule: Option<String>,
}

impl Policy {
    /// The shipped policy of this name, or else the one in this folder.
    pub fn find(name_or_folder: &str) -> Result<Self> {
        if let Some(shipped) = SHIPPED.iter().find(|[name, ..]| *name == name_or_folder) {
            let [_, access, release, cases] = shipped;
            return Self::from_texts(access, release, cases);
        }
        let folder = Path::new(name_or_folder);
        if !folder.is_dir() {
            let names = SHIPPED.map(|[name, ..]| name).join(", ");
            return Err(Error::invalid(format!(
                "is neither a folder nor one of the policies {names}"
            ))
            .in_file(folder));
        }
        let read = |file, check: fn(&str) -> Result<()>| {
            user_file::parse(&folder.join(file), |text| {
                check(text).map(|()| text.to_owned())
            })
        };
        let cases = folder.join(CASES_FILE).exists();
        let cases = cases.then(|| {
            read(CASES_FILE, |text| {
                user_file::from_toml::<Cases>(text).map(drop)
            })
        });
        Self::from_texts(
            &read(ACCESS_FILE, |text| Access::parse(text).map(drop))?,
            &read(RELEASE_FILE, |text| ReleaseRules::parse(text).map(drop))?,
            &cases.transpose()?.unwrap_or_default(),
        )
    }

    /// From the contents of its three files. `cases` may be empty.
    pub(crate) fn from_texts(access: &str, release: &str, cases: &str) -> Result<Self> {
        let texts = Texts {
            access: access.into(),
            release: release.into(),
            cases: cases.into(),
        };
        Self::from_stored(&serde_json::to_string(&texts).context("cannot encode a policy")?)
    }

    /// Runs the policy's own cases.
    pub fn test(&self) -> Result<Vec<Tested>> {
        let Cases { cases } = user_file::from_toml(&self.texts.cases)?;
        let run = |case: Case| {
            let ruling = self.explain(&case.when)?;
            Ok(Tested {
                passed: ruling.verdict == case.expect
                    && case.rule.is_none_or(|rule| ruling.rules.contains(&rule)),
                name: case.name,
                expected: case.expect,
                ruling,
            })
        };
        cases.into_iter().map(run).collect()
    }

    /// Each file's name and content.
    pub fn files(&self) -> [(&'static str, &str); 3] {
        [
            (ACCESS_FILE, &self.texts.access),
            (RELEASE_FILE, &self.texts.release),
            (CASES_FILE, &self.texts.cases),
        ]
    }

    /// Writes its files into a new folder, to be edited.
    pub fn save(&self, folder: &Path) -> Result<()> {
        let write = |(name, text)| fs::write(folder.join(name), text);
        fs::create_dir(folder)
            .and_then(|()| self.files().into_iter().try_for_each(write))
            .map_err(|cause| Error::invalid(format!("cannot be made: {cause}")).in_file(folder))
    }

    /// For an audit: whether this policy lets the account take the action at all.
    pub(crate) fn could_permit(&self, account: &Account, action: Action) -> bool {
        self.access.decide(account, action).allowed
    }

    pub(crate) fn stored(&self) -> &str {
        &self.stored
    }

    pub(crate) fn digest(&self) -> Digest {
        Digest::of(&self.stored)
    }

    pub(crate) fn from_stored(stored: &str) -> Result<Self> {
        let texts: Texts = serde_json::from_str(stored).context("the bank's policy is damaged")?;
        Ok(Self {
            stored: stored.into(),
            access: Access::parse(&texts.access)?,
            rules: ReleaseRules::parse(&texts.release)?,
            texts,
        })
    }
}

impl ReleaseRules {
    fn parse(text: &str) -> Result<Self> {
        let rules: Self = user_file::from_toml(text)?;
        let Self { budget, review, .. } = &rules;
        let is_share = |share: f64| share > 0.0 && share <= 1.0;
        let is_sound = |it: ClassicalRules| {
            it.threshold >= 3 && (1..=it.threshold).contains(&it.round_to) && is_share(it.dominance)
        };
        let fault = if budget.per_question.units() == 0 {
            "per_question must be at least 0.000001"
        } else if budget
            .most_per_question
            .is_some_and(|most| most < budget.per_question)
        {
            "most_per_question must be at least per_question"
        } else if !(budget.delta > 0.0 && budget.delta < 1.0) {
            "delta must be between 0 and 1"
        } else if !is_share(budget.researcher_share) {
            "researcher_share must be over 0, and at most 1"
        } else if review.reviewers == 0 {
            "reviewers must be at least 1"
        } else if !rules.classical.is_none_or(is_sound) {
            "classical needs a threshold of at least 3, round_to from 1 to the threshold, and a dominance between 0 and 1"
        } else if (rules.individual.as_ref()).is_some_and(|it| !(3..=50).contains(&it.copied_words))
        {
            "copied_words must be from 3 to 50"
        } else {
            return Ok(rules);
        };
        Err(Error::invalid(fault))
    }
}
