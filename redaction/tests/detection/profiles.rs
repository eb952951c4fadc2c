use agentbank_redaction::Profile;

use crate::{redact, redactor};

const TEXT: &str = "I'm 67, Irish, and left Ohio in May. Dad is 94. On March 3, 1998 I met Obama.";

#[test]
fn each_shipped_profile_removes_more_than_the_last() {
    assert_eq!(
        ["research", "safe-harbor", "strict"].map(|name| redact(&redactor(name), TEXT)),
        [
            "I'm 67, Irish, and left Ohio in May. Dad is [age 90+]. On [1998] I met Obama.",
            "I'm 67, Irish, and left Ohio in [date]. Dad is [age 90+]. On [1998] I met [Person 1].",
            "I'm [Age 1], [Nationality 1], and left [Place 1] in [Date 1]. Dad is [age 90+]. On [Date 2] I met [Person 1].",
        ]
    );
}

#[test]
fn spoken_dates_and_ages_are_generalised() {
    let redactor = redactor("actions.age = 'generalize'");
    assert_eq!(
        redact(
            &redactor,
            "I'm sixty-two. We wed June fifth, nineteen ninety-one. Mom was born May 2, 1930."
        ),
        "I'm [age 60s]. We wed [1991]. Mom was born [date]."
    );
}

#[test]
fn a_study_adds_its_own_lists_patterns_and_actions() {
    let redactor = redactor(
        r#"
        always_remove = ["night owl program"]
        never_remove = ["Mercy"]
        patterns = [{ regex = 'ward \d+', label = "place" }]
        never_remove_patterns = ['555-0100']
        actions.email = "remove"
        "#,
    );
    assert_eq!(
        redact(
            &redactor,
            "The Night-Owl Program on ward 7 at Mercy: call 555-0100 or a@example.org."
        ),
        "The [Detail 1] on [Place 1] at Mercy: call 555-0100 or [removed]."
    );
    assert_eq!(
        redact(&redactor, "I met Mercy Okafor."),
        "I met [Person 1]."
    );
}

#[test]
fn a_faulty_profile_is_refused_without_quoting_its_lists() {
    for text in [
        "always_remov = ['Odile']",
        "always_remove = 'Odile'",
        "always_remove = [Odile]",
        "patterns = [{ regex = '(Odile' }]",
        "actions.person = 'Odile'",
        "extends = 'Odile'",
        "threshold = 1.5",
    ] {
        let message = Profile::from_toml(text).unwrap_err().to_string();
        assert!(!message.contains("Odile"), "{message}");
    }
}
