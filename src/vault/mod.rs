//! Keys, and the sealing of everything about a participant under that participant's own key.

mod errand;
mod home;
mod keys;
mod passphrase;
mod sealed;

pub(crate) use errand::ErrandKey;
pub(crate) use home::{
    KeyFolder, create_private_folder, write_new, write_private, write_private_bytes,
};
pub(crate) use keys::{
    BankKeys, KeyFile, NewKey, NewKeys, PublicKeys, Successors, Wrapped, Wrapping,
};
pub use passphrase::Passphrase;
pub(crate) use sealed::{Address, ItemKind, ParticipantKey, Sealed};
