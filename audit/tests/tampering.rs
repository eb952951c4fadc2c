//! Honest logs verify and tampered ones do not, over logs drawn from fixed seeds.
#![cfg(test)]

use std::time::Instant;

use std::sync::LazyLock;

use agentbank_audit::*;

#[test]
fn an_honest_log_continues_every_earlier_checkpoint() {
    for log in logs() {
        let sizes = (0..=log.entries.len()).rev().step_by(7).chain([0, 0]);
        let earlier: Vec<_> = sizes.map(|size| log.sign(&log.entries[..size])).collect();
        let earlier: Vec<_> = earlier.iter().map(String::as_str).collect();
        let verified = log.verify(&log.entries, &log.latest, &earlier);
        assert_eq!(verified, Ok(checkpoint(&log.entries)));
    }
}

#[test]
fn changing_an_entry_shows_and_an_earlier_checkpoint_places_it() {
    for mut log in logs() {
        let (at, mut entries) = (log.position(), log.entries.clone());
        let byte = log.random.below(entries[at].len());
        entries[at][byte] ^= 1 << log.random.below(8);
        let (before, after) = (log.sign(&entries[..at]), log.sign(&log.entries[..=at]));
        let verified = log.verify(&entries, &log.latest, &[&before, &after]);
        assert_eq!(verified, Err(Error::Changed { intact: at as u64 }));
    }
}

#[test]
fn reordering_shows() {
    for mut log in logs() {
        let (at, mut entries) = (log.position(), log.entries.clone());
        let other = (at + 1 + log.random.below(entries.len() - 1)) % entries.len();
        entries.swap(at, other);
        let verified = log.verify(&entries, &log.latest, &[]);
        assert_eq!(verified, Err(Error::Changed { intact: 0 }));
    }
}

#[test]
fn removing_or_truncating_shows() {
    for mut log in logs() {
        let (at, mut removed) = (log.position(), log.entries.clone());
        removed.remove(at);
        for entries in [&removed[..], &log.entries[..at]] {
            let (signed, found) = (log.entries.len() as u64, entries.len() as u64);
            let verified = log.verify(entries, &log.latest, &[]);
            assert_eq!(verified, Err(Error::CutShort { signed, found }));
        }
    }
}

#[test]
fn an_unsigned_entry_shows_even_if_the_first_error_is_ignored() {
    let key = LogKey::generate(ORIGIN).unwrap();
    let latest = key.sign_checkpoint(&Tree::default()).unwrap();
    let mut verifier = Verifier::new(&key.public(), &latest, &[]).unwrap();
    let beyond = Error::BeyondCheckpoint { signed: 0 };
    assert_eq!(verifier.push(b"extra"), Err(beyond.clone()));
    assert_eq!(verifier.finish(), Err(beyond));
}

#[test]
fn the_keys_holder_cannot_rewrite_history_before_a_kept_checkpoint() {
    for mut log in logs() {
        let (at, mut entries) = (log.position(), log.entries.clone());
        let (earlier, latest) = (entries.len() as u64, at as u64);
        let verified = log.verify(&entries[..at], &log.sign(&entries[..at]), &[&log.latest]);
        assert_eq!(verified, Err(Error::RolledBack { earlier, latest }));

        entries[at] = b"rewritten".to_vec();
        entries.extend(vec![b"later".to_vec(); log.random.below(3)]);
        let resigned = log.sign(&entries);
        assert!(log.verify(&entries, &resigned, &[]).is_ok());
        let verified = log.verify(&entries, &resigned, &[&log.latest]);
        assert_eq!(verified, Err(Error::Forked { earlier }));
    }
}

#[test]
fn another_key_of_the_same_name_is_the_wrong_key() {
    let (log, other) = (Log::new(1), Log::new(1));
    for (latest, earlier) in [(&other.latest, &log.latest), (&log.latest, &other.latest)] {
        let verified = log.verify(&log.entries, latest, &[earlier]);
        assert!(matches!(verified, Err(Error::WrongKey { .. })));
    }
}

#[test]
fn a_stored_tree_carries_on_where_it_stopped() {
    for mut log in logs() {
        let (at, whole) = (log.position(), tree(&log.entries));
        let mut resumed = Tree::from_bytes(&tree(&log.entries[..at]).to_bytes()).unwrap();
        for entry in &log.entries[at..] {
            resumed.push(entry);
        }
        assert_eq!(resumed, whole);
    }
}

#[test]
fn proofs_hold_at_every_position_and_fail_when_changed() {
    let entries: Vec<_> = (0..34).map(|byte| vec![byte]).collect();
    for size in 0..=entries.len() {
        let leaves: Vec<_> = entries[..size].iter().map(|e| leaf_hash(e)).collect();
        let new = checkpoint(&entries[..size]);
        for (index, leaf) in (0..).zip(&leaves) {
            let proof = inclusion_proof(&leaves, index).unwrap();
            assert_only_this_proof_holds(&proof, |p| check_inclusion(p, leaf, index, &new));
            assert!(check_inclusion(&proof, leaf, index + 1, &new).is_err());
            assert!(check_inclusion(&proof, &leaf_hash(b"other"), index, &new).is_err());
        }
        for old_size in 0..=size {
            let mut old = checkpoint(&entries[..old_size]);
            let proof = consistency_proof(&leaves, old.size).unwrap();
            assert_only_this_proof_holds(&proof, |p| check_consistency(p, &old, &new));
            old.root[0] ^= 1;
            assert_eq!(check_consistency(&proof, &old, &new), Err(Error::BadProof));
        }
        assert!(inclusion_proof(&leaves, new.size).is_err());
        assert!(consistency_proof(&leaves, new.size + 1).is_err());
    }
}

#[test]
#[ignore = "a measurement: run with --ignored --nocapture"]
fn a_million_entries_verify_in_seconds() {
    let (key, entry) = (LogKey::generate(ORIGIN).unwrap(), [b'x'; 300]);
    let mut tree = Tree::default();
    (0..1_000_000).for_each(|_| tree.push(&entry));
    let latest = key.sign_checkpoint(&tree).unwrap();

    let start = Instant::now();
    let mut verifier = Verifier::new(&key.public(), &latest, &[]).unwrap();
    (0..1_000_000).for_each(|_| verifier.push(&entry).unwrap());
    verifier.finish().unwrap();
    println!("a million 300-byte entries: {:.2?}", start.elapsed());
    assert!(start.elapsed().as_secs() < 10);
}

const ORIGIN: &str = "example.org/log";

fn logs() -> impl Iterator<Item = Log> {
    (0..100).map(Log::new)
}

/// At least two distinct entries, and their checkpoint.
struct Log {
    key: LogKey,
    entries: Vec<Vec<u8>>,
    latest: String,
    random: Random,
}

impl Log {
    fn new(seed: u64) -> Self {
        let mut random = Random(seed, 0);
        let entries: Vec<_> = (0..2 + random.below(130))
            .map(|index| format!("{index} {}", "x".repeat(random.below(80))).into_bytes())
            .collect();
        let key = LogKey::generate(ORIGIN).unwrap();
        let latest = key.sign_checkpoint(&tree(&entries)).unwrap();
        Self {
            key,
            entries,
            latest,
            random,
        }
    }

    fn position(&mut self) -> usize {
        self.random.below(self.entries.len())
    }

    fn sign(&self, entries: &[Vec<u8>]) -> String {
        self.key.sign_checkpoint(&tree(entries)).unwrap()
    }

    fn verify(&self, entries: &[Vec<u8>], latest: &str, earlier: &[&str]) -> Result<Checkpoint> {
        let mut verifier = Verifier::new(&self.key.public(), latest, earlier)?;
        entries.iter().try_for_each(|entry| verifier.push(entry))?;
        verifier.finish()
    }
}

/// A seed and a counter, hashed: the same draws on every machine and version.
struct Random(u64, u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.1 += 1;
        let [high, low, ..] = leaf_hash(format!("{} {}", self.0, self.1).as_bytes());
        usize::from(u16::from_be_bytes([high, low])) % bound
    }
}

fn tree(entries: &[Vec<u8>]) -> Tree {
    let mut tree = Tree::default();
    entries.iter().for_each(|entry| tree.push(entry));
    tree
}

fn checkpoint(entries: &[Vec<u8>]) -> Checkpoint {
    static KEY: LazyLock<LogKey> = LazyLock::new(|| LogKey::generate(ORIGIN).unwrap());
    let signed = KEY.sign_checkpoint(&tree(entries)).unwrap();
    KEY.public().open_checkpoint(&signed).unwrap()
}

fn assert_only_this_proof_holds(proof: &[Hash], check: impl Fn(&[Hash]) -> Result<()>) {
    assert_eq!(check(proof), Ok(()));
    assert_eq!(check(&[proof, &[[0; 32]]].concat()), Err(Error::BadProof));
    for at in 0..proof.len() {
        let mut changed = proof.to_vec();
        changed[at][0] ^= 1;
        assert_eq!(check(&changed), Err(Error::BadProof));
        assert_eq!(check(&proof[..at]), Err(Error::BadProof));
    }
}
