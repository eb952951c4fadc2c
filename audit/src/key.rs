//! Keys, signed notes and checkpoints.

use std::{fmt, str::FromStr};

use base64::{Engine, prelude::BASE64_STANDARD};
use ed25519_dalek::SigningKey;
use signed_note::{Note, NoteError, StandardSigner, StandardVerifier, Verifier, VerifierList};
use tlog_tiles::{checkpoint, tlog};
use zeroize::Zeroizing;

use crate::{Error, Hash, Result, Tree};

/// What a checkpoint says about a log.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checkpoint {
    /// The log's name, which is also its key's name.
    pub origin: String,
    /// How many entries the log had.
    pub size: u64,
    /// The tree hash of those entries.
    pub root: Hash,
}

/// The Ed25519 key that signs a log's checkpoints. It is wiped when dropped.
pub struct LogKey {
    secret: Zeroizing<String>,
    signer: StandardSigner,
    public: PublicKey,
}

impl LogKey {
    /// Makes a key for the log named `origin`, which by convention is a URL without its scheme.
    pub fn generate(origin: &str) -> Result<Self> {
        if !is_valid_origin(origin) {
            return Err(Error::BadOrigin);
        }
        // `signed_note::generate_key` would leave unwiped copies of the seed on the heap.
        let mut tagged = Zeroizing::new([ED25519; 33]);
        let [_, seed @ ..] = &mut *tagged;
        getrandom::fill(seed).map_err(|_| Error::NoRandomness)?;
        let label = PublicKey::derive(origin, seed)?.label();
        let encoded = Zeroizing::new(BASE64_STANDARD.encode(tagged.as_slice()));
        let secret = Zeroizing::new([SECRET_PREFIX, &label, "+", &encoded].concat());
        Self::from_secret(&secret)
    }

    /// Reads what [`LogKey::expose_secret`] gave, ignoring white space around it.
    pub fn from_secret(secret: &str) -> Result<Self> {
        Self::parse(secret.trim()).ok_or(Error::MalformedSecretKey)
    }

    /// The key in the signer format of Go's `note` package: `PRIVATE+KEY+NAME+ID+KEY`.
    pub fn expose_secret(&self) -> &str {
        &self.secret
    }

    /// The key that checks this one's signatures.
    pub fn public(&self) -> PublicKey {
        self.public.clone()
    }

    /// Signs the tree's size and root as a C2SP checkpoint.
    pub fn sign_checkpoint(&self, tree: &Tree) -> Result<String> {
        let root = tlog::Hash(tree.root());
        let body = checkpoint::Checkpoint::new(self.public.origin(), tree.size(), root, "")
            .map_err(|_| Error::BadOrigin)?;
        self.sign(&body.to_bytes())
    }

    /// Signs `text`, which must end in a newline and hold no other ASCII control character.
    ///
    /// Text that would pass for a checkpoint of this log is refused, so that whoever can choose
    /// a note's text cannot forge one.
    pub fn sign_note(&self, text: &str) -> Result<String> {
        if self.public.parse_checkpoint(text).is_some() {
            return Err(Error::Unsignable("it would pass for a checkpoint"));
        }
        self.sign(text.as_bytes())
    }

    fn sign(&self, text: &[u8]) -> Result<String> {
        let unsignable = Error::Unsignable(
            "it must be under 1 MB, end in a newline and hold no other control character",
        );
        let signed = Note::new(text, &[]).and_then(|mut note| {
            note.add_sigs(&[&self.signer])?;
            let signed = note.to_bytes();
            // The signature counts towards the readers' size limit.
            Note::from_bytes(&signed).map(|_| signed)
        });
        let signed = signed.ok().and_then(|bytes| String::from_utf8(bytes).ok());
        signed.ok_or(unsignable)
    }

    fn parse(secret: &str) -> Option<Self> {
        let signer = StandardSigner::new(secret).ok()?;
        // The signer does not reveal its public half, so derive that from the seed.
        let (origin, rest) = secret.strip_prefix(SECRET_PREFIX)?.split_once('+')?;
        let (_id, encoded) = rest.split_once('+')?;
        let tagged = Zeroizing::new(BASE64_STANDARD.decode(encoded).ok()?);
        let public = PublicKey::derive(origin, tagged.last_chunk()?).ok()?;
        Some(Self {
            secret: Zeroizing::new(secret.to_owned()),
            signer,
            public,
        })
    }
}

impl fmt::Debug for LogKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LogKey")
            .field("public", &self.public)
            .finish_non_exhaustive()
    }
}

/// The key that checks a log's signatures. It prints and parses as `NAME+ID+KEY`.
#[derive(Clone)]
pub struct PublicKey {
    text: String,
    verifier: StandardVerifier,
}

impl PublicKey {
    /// Checks a checkpoint's signature and origin, and returns what it says.
    pub fn open_checkpoint(&self, signed: &str) -> Result<Checkpoint> {
        let text = self.open_note(signed)?;
        self.parse_checkpoint(&text).ok_or(Error::NotACheckpoint)
    }

    /// Checks a note's signature and returns its text. Signatures by other keys are ignored.
    pub fn open_note(&self, signed: &str) -> Result<String> {
        let note = Note::from_bytes(signed.as_bytes()).map_err(|_| Error::MalformedNote)?;
        match note.verify(&VerifierList::new(vec![Box::new(self.verifier.clone())])) {
            Ok(_) => String::from_utf8(note.text().to_vec()).map_err(|_| Error::MalformedNote),
            Err(NoteError::UnverifiedNote) => Err(Error::WrongKey { key: self.label() }),
            Err(_) => Err(Error::BadSignature),
        }
    }

    fn derive(origin: &str, seed: &[u8; 32]) -> Result<Self> {
        let key = SigningKey::from_bytes(seed).verifying_key();
        signed_note::new_ed25519_verifier_key(origin, &key).parse()
    }

    fn origin(&self) -> &str {
        self.verifier.name()
    }

    fn label(&self) -> String {
        format!("{}+{:08x}", self.origin(), self.verifier.key_id())
    }

    fn parse_checkpoint(&self, text: &str) -> Option<Checkpoint> {
        let body = checkpoint::Checkpoint::from_bytes(text.as_bytes()).ok()?;
        (body.origin() == self.origin()).then(|| Checkpoint {
            origin: body.origin().to_owned(),
            size: body.size(),
            root: body.hash().0,
        })
    }
}

impl FromStr for PublicKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        match StandardVerifier::new(text) {
            Ok(verifier) if is_valid_origin(verifier.name()) => Ok(Self {
                text: text.to_owned(),
                verifier,
            }),
            _ => Err(Error::MalformedPublicKey),
        }
    }
}

impl PartialEq for PublicKey {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for PublicKey {}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PublicKey").field(&self.text).finish()
    }
}

const SECRET_PREFIX: &str = "PRIVATE+KEY+";

/// The byte that precedes an Ed25519 key in the note formats.
const ED25519: u8 = 1;

fn is_valid_origin(origin: &str) -> bool {
    signed_note::is_key_name_valid(origin) && !origin.contains(char::is_control)
}
