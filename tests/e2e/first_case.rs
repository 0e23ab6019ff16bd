//! `inquest example` and `inquest init`, in a folder away from the repository.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::harness::{ROOT, Ran, Run, folder, inquest};

fn run_in(place: &Path, args: &[&str]) -> Ran {
    inquest(args).current_dir(place).run()
}

/// Runs the `inquest solve` that a command printed.
fn follow(place: &Path, printed: &Ran) -> Ran {
    inquest(&shlex::split(&printed.stdout).unwrap()[1..]).arg("--json").current_dir(place).run()
}

/// Every file under a folder, by its path from there.
fn files(root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(root).unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        match fs::read(entry.path()) {
            Ok(bytes) => found.extend([(name, bytes)]),
            Err(_) => {
                found.extend(files(&entry.path()).into_iter().map(|(p, b)| (name.join(p), b)))
            }
        }
    }
    found
}

#[test]
fn the_printed_command_solves_an_example() {
    for (name, status, outcome) in [
        ("checkout-outage", 0, "concluded"),
        ("misleading-symptom", 0, "concluded"),
        ("healthy-cluster", 3, "inconclusive"),
        ("pasted-ticket", 0, "concluded"),
        ("made-up-patient", 0, "concluded"),
    ] {
        let place = folder(&[]);
        let written = run_in(place.path(), &["example", name, "Ann's case"]).exits(0);
        assert_eq!(follow(place.path(), &written).exits(status).json()[0]["outcome"], outcome);
    }
}

#[test]
fn every_case_of_the_repository_is_listed_and_written_whole() {
    let (place, examples) = (folder(&[]), Path::new(ROOT).join("examples"));
    let listing = inquest(["example"]).run().exits(0).stdout;
    let manifests = files(&examples).into_keys().filter(|path| path.ends_with("case.toml"));
    let names: Vec<_> =
        manifests.map(|path| path.parent().unwrap().display().to_string()).collect();
    assert!(names.len() > 1);
    for name in names {
        assert!(listing.lines().any(|line| line.starts_with(&name)), "{name}: {listing}");
        run_in(place.path(), &["example", &name]).exits(0);
        let mut written = files(&place.path().join(&name));
        written.retain(|path, _| !path.starts_with("knowledge"));
        assert_eq!(written, files(&examples.join(&name)), "{name}");
    }
}

#[test]
fn nothing_is_overwritten_or_half_written() {
    for (args, mine) in
        [(&["example", "checkout-outage", "."][..], "topology.csv"), (&["init"], "case.toml")]
    {
        let place = folder(&[(mine, "mine")]);
        let ran = run_in(place.path(), args).exits(2);
        assert!(ran.stderr.contains(&format!("{mine} exists")), "{}", ran.stderr);
        assert_eq!(files(place.path()), [(mine.into(), b"mine".into())].into());
    }
}

#[test]
fn an_unknown_example_or_domain_is_refused_with_the_choices() {
    let place = folder(&[]);
    let ran = run_in(place.path(), &["example", "checkout"]).exits(2);
    assert!(ran.stderr.contains("checkout-outage"), "{}", ran.stderr);
    let ran = run_in(place.path(), &["init", "new", "--domain", "medecine"]).exits(2);
    assert!(ran.stderr.contains("`medicine`"), "{}", ran.stderr);
    assert!(!place.path().join("new").exists());
}

#[test]
fn a_new_case_asks_for_its_symptom_and_is_solved_once_filled_in() {
    let place = folder(&[]);
    let started = run_in(place.path(), &["init", "outage"]).exits(0);
    let untouched = follow(place.path(), &started).exits(2);
    assert!(untouched.stderr.contains("has no symptom"), "{}", untouched.stderr);

    let (case, manifest) = (place.path().join("outage"), place.path().join("outage/case.toml"));
    let text = fs::read_to_string(&manifest).unwrap().replace("\"\"", "\"No invoices\"");
    fs::write(manifest, text.replace("# started_at", "started_at")).unwrap();
    fs::copy(Path::new(ROOT).join("examples/pasted-ticket.txt"), case.join("commands/ticket.txt"))
        .unwrap();
    assert_eq!(follow(place.path(), &started).exits(0).json()[0]["symptom"], "No invoices");
}

#[test]
fn a_new_case_finds_its_domain_from_any_folder() {
    let garden = "name = 'garden'\nlead = { name = 'gardener' }\nroles = [{ name = 'soil' }]";
    let place = folder(&[("beans/it's", garden)]);
    for (case, domain, message) in [
        ("beans", "beans/it's", "`garden` has no built-in experts"),
        ("plots/peas", "beans/it's", "`garden` has no built-in experts"),
        ("patient", "Medicine", "nowhere"),
    ] {
        run_in(place.path(), &["init", case, "--domain", domain]).exits(0);
        let mut solve = inquest(["solve", "--symptom=Wilt", "--experts=builtin"]);
        let ran = solve.arg("--knowledge=nowhere").arg(place.path().join(case)).run().exits(2);
        assert!(ran.stderr.contains(message), "{case}: {}", ran.stderr);
    }
}
