//! The command line itself.

use std::fs;

use crate::harness::{Run, folder, inquest};

#[test]
fn an_unknown_command_is_bad_usage() {
    let ran = inquest(["divine"]).run().exits(2);
    assert!(ran.stderr.contains("divine"), "{}", ran.stderr);
}

#[test]
fn help_states_the_exit_statuses() {
    let ran = inquest(["--help"]).run().exits(0);
    assert!(ran.stdout.contains("3 some inconclusive"), "{}", ran.stdout);
}

#[test]
fn every_shell_gets_completions() {
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = inquest(["completions", shell]).run().exits(0).stdout;
        assert!(script.contains("drain-timeout"), "{shell}");
    }
}

#[test]
fn every_command_gets_a_man_page_that_holds_no_setting_of_its_writer() {
    let pages = folder(&[]);
    let mut man = inquest(["man"]);
    man.arg(pages.path()).env("INQUEST_STORE", "hunter2").run().exits(0);
    let page = |name| fs::read_to_string(pages.path().join(name)).unwrap();
    assert!(page("inquest.1").contains(r"inquest\-doctor(1)"));
    assert!(page("inquest-steer-veto.1").contains(r"\-\-reason"));
    let coordinator = page("inquest-coordinator.1");
    assert!(coordinator.contains("INQUEST_STORE") && !coordinator.contains("hunter2"));
}
