//! Published vectors, and input that must be refused.

use agentbank_audit::*;

/// The leaves and roots that Certificate Transparency implementations test RFC 6962 with.
const LEAVES: [&[u8]; 8] = [
    b"",
    b"\x00",
    b"\x10",
    b"\x20\x21",
    b"\x30\x31",
    b"\x40\x41\x42\x43",
    b"\x50\x51\x52\x53\x54\x55\x56\x57",
    b"\x60\x61\x62\x63\x64\x65\x66\x67\x68\x69\x6a\x6b\x6c\x6d\x6e\x6f",
];
const ROOTS: [&str; 9] = [
    "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
    "6e340b9cffb37a989ca544e6bb780a2c78901d3fb33738768511a30617afa01d",
    "fac54203e7cc696cf0dfcb42c92a1d9dbaf70ad9e621f4bd8d98662f00e3c125",
    "aeb6bcfe274b70a14fb067a5e5578264db0fa9b51af5e0ba159158f329e06e77",
    "d37ee418976dd95753c1c73862b9398fa2a2cf9b4ff0fdfe8b30cd95209614b7",
    "4e3bbb1f7b478dcfe71fb631631519a3bca12c9aefca1612bfce4c13a86264d4",
    "76e67dadbcdf1e10e1b74ddc608abd2f98dfb16fbce75277b5232a127f2087ef",
    "ddb89be403809e325750d3d263cd78929c2942b7942a34b77e122c9594a74c8c",
    "5dc9da79a70659a9ad559cb701ded9a2ab9d823aad2f4960cfe370eff4604328",
];

#[test]
fn roots_match_the_rfc_6962_vectors() {
    let mut tree = Tree::default();
    assert_eq!(hex::encode(tree.root()), ROOTS[0]);
    for (leaf, root) in LEAVES.iter().zip(&ROOTS[1..]) {
        tree.push(leaf);
        assert_eq!(hex::encode(tree.root()), *root);
    }
}

#[test]
fn proofs_match_the_rfc_6962_vectors() {
    let leaves = LEAVES.map(leaf_hash);
    let as_hex = |proof: Result<Vec<Hash>>| Vec::from_iter(proof.unwrap().iter().map(hex::encode));
    assert_eq!(
        as_hex(inclusion_proof(&leaves, 5)),
        [
            "bc1a0643b12e4d2d7c77918f44e0f4f79a838b6cf9ec5b5c283e1f4d88599e6b",
            "ca854ea128ed050b41b35ffc1b87b8eb2bde461e9e3b5596ece6b9d5975a0ae0",
            ROOTS[4],
        ]
    );
    assert_eq!(
        as_hex(consistency_proof(&leaves, 6)),
        [
            "0ebc5d3437fbe2db158b9f126a1d118e308181031d0a949f8dededebc558ef6a",
            "ca854ea128ed050b41b35ffc1b87b8eb2bde461e9e3b5596ece6b9d5975a0ae0",
            ROOTS[4],
        ]
    );
}

#[test]
fn keys_and_notes_match_the_example_of_gos_note_package() {
    let secret = "PRIVATE+KEY+PeterNeumann+c74f20a3+AYEKFALVFGyNhPJEMzD1QIDr+Y7hfZx09iUvxdXHKDFz";
    let public = "PeterNeumann+c74f20a3+ARpc2QcUPDhMQegwxbzhKqiBfsVkmqq/LDE4izWy10TW";
    let text = "If you think cryptography is the answer to your problem,\n\
                then you don't know what your problem is.\n";
    let signature = "— PeterNeumann x08go/ZJkuBS9UG/SffcvIAQxVBtiFupLLr8pAcElZInNIuGUgYN1FFYC2pZSNXgKvqfqdngotpRZb6KE6RyyBwJnAM=\n";

    let key = LogKey::from_secret(secret).unwrap();
    assert_eq!(key.public().to_string(), public);
    let signed = key.sign_note(text).unwrap();
    assert_eq!(signed, format!("{text}\n{signature}"));
    let public: PublicKey = public.parse().unwrap();
    assert_eq!(public.open_note(&signed).unwrap(), text);
    assert_eq!(public.open_checkpoint(&signed), Err(Error::NotACheckpoint));
}

#[test]
fn a_checkpoint_is_origin_size_and_root() {
    let key = LogKey::generate("example.org/log").unwrap();
    let signed = key.sign_checkpoint(&Tree::default()).unwrap();
    let body = "example.org/log\n0\n47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=\n";
    assert!(signed.starts_with(&format!("{body}\n— example.org/log ")));

    let open = |text: &str| key.public().open_checkpoint(text);
    let edited = signed.replace("\n0\n", "\n1\n");
    assert_eq!(open(&edited), Err(Error::BadSignature));
    assert_eq!(open(body), Err(Error::MalformedNote));
    assert!(matches!(key.sign_note(body), Err(Error::Unsignable(_))));
    let other_log = key.sign_note(&body.replace("/log", "/other")).unwrap();
    assert_eq!(open(&other_log), Err(Error::NotACheckpoint));
}

#[test]
fn keys_survive_being_written_down() {
    let key = LogKey::generate("log").unwrap();
    let secret = key.expose_secret();
    let read = LogKey::from_secret(&format!("{secret}\n")).unwrap();
    assert_eq!(read.public(), key.public());
    assert_eq!(format!("{}\n", key.public()).parse(), Ok(key.public()));
    assert_ne!(LogKey::generate("log").unwrap().public(), key.public());
    assert!(!format!("{key:?}").contains(&secret[secret.len() - 20..]));
}

#[test]
fn bad_keys_names_and_text_are_refused() {
    for origin in ["", "two words", "a+b", "bell\u{7}"] {
        assert_eq!(LogKey::generate(origin).unwrap_err(), Error::BadOrigin);
    }
    let key = LogKey::generate("log").unwrap();
    let (secret, public) = (key.expose_secret(), key.public().to_string());
    for end in 0..secret.len() {
        assert!(LogKey::from_secret(&secret[..end]).is_err());
    }
    assert!(LogKey::from_secret(&public).is_err());
    assert_eq!(secret.parse::<PublicKey>(), Err(Error::MalformedPublicKey));
    for text in ["", "no newline", "a\ttab\n", &"123456789\n".repeat(100_000)] {
        assert!(matches!(key.sign_note(text), Err(Error::Unsignable(_))));
    }
}

#[test]
fn a_damaged_tree_is_refused() {
    let mut tree = Tree::default();
    LEAVES[..7].iter().for_each(|leaf| tree.push(leaf));
    let bytes = tree.to_bytes();
    for end in 0..bytes.len() {
        assert_eq!(Tree::from_bytes(&bytes[..end]), Err(Error::MalformedTree));
    }
    assert!(Tree::from_bytes(&[&bytes[..], &[0]].concat()).is_err());
    assert!(Tree::from_bytes(&[0xff; 8 + 64 * 32]).is_err());
}
