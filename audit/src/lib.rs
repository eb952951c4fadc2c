#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod error;
mod key;
mod proof;
mod tree;
mod verify;

pub use error::{Error, Result};
pub use key::{Checkpoint, LogKey, PublicKey};
pub use proof::{check_consistency, check_inclusion, consistency_proof, inclusion_proof};
pub use tree::{Hash, Tree, leaf_hash};
pub use verify::Verifier;
