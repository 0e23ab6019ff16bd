//! Live sources: a real control plane, a real MCP server, and a model that asks for too much.

mod cluster;
mod models;

use crate::harness::{Run, folder, inquest};

#[test]
fn no_live_source_is_touched_unless_it_is_turned_on() {
    let case = folder(&[
        ("case.toml", "symptom = 'slow'"),
        ("sources.toml", "[[command]]\nrun = 'echo alive'"),
    ]);
    let look = || {
        let mut command = inquest(["look", ".", "echo alive"]);
        command.current_dir(case.path());
        command
    };
    assert!(look().run().exits(1).stderr.contains("was not recorded"));
    assert_eq!(look().arg("--sources=sources.toml").run().exits(0).stdout, "alive\n");
    assert!(look().arg("--namespace=shop").run().exits(2).stderr.contains("add --live"));
}

#[test]
fn settings_that_cannot_work_are_bad_input() {
    let files = folder(&[
        ("typo.toml", "\n[kubernets]"),
        ("absent.toml", "[kubernetes]\nprogram = './no-kubectl'"),
        ("used/notes.txt", "mine"),
        ("none.toml", ""),
    ]);
    for (flags, message) in [
        ("--sources=typo.toml", "typo.toml:2: unknown field `kubernets`"),
        ("--sources=absent.toml", "cannot run ./no-kubectl"),
        ("--sources=none.toml --record=used", "used: is not empty"),
        ("--record=new a b", "--record saves one case"),
        ("--symptom=slow", "<CASE>"),
    ] {
        let ran = inquest(["solve"]).args(flags.split(' ')).current_dir(files.path()).run();
        assert!(ran.status == Some(2) && ran.stderr.contains(message), "{flags}: {ran:?}");
    }
}
