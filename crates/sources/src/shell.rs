//! As much of a shell's syntax as it takes to tell that two command lines mean the same.

use std::borrow::Cow;

use crate::{kubectl, text::one_line};

/// The first word of a line, and the rest.
pub(crate) fn first_word(line: &str) -> (&str, &str) {
    let line = line.trim();
    line.split_once(char::is_whitespace)
        .map_or((line, ""), |(word, rest)| (word, rest.trim_start()))
}

/// The canonical spelling of a call of plain words, if it is one for a tool.
pub(crate) fn call_for(tool: &str, call: &str) -> Option<String> {
    (first_word(call).0 == tool).then(|| one_line(call))
}

/// A command without what only says how to run it: `sudo`, `watch`, variables.
pub(crate) fn unwrapped(mut line: &str) -> &str {
    let mut is_wrapped = false;
    loop {
        let (word, rest) = first_word(line);
        let is_variable = word.split_once('=').is_some_and(|(name, _)| {
            !name.is_empty() && name.bytes().all(|b| b.is_ascii_uppercase() || b == b'_')
        });
        let is_wrapper = ["sudo", "watch", "time", "env"].contains(&word);
        let is_option = is_wrapped && word.starts_with(|c: char| c == '-' || c.is_ascii_digit());
        if rest.is_empty() || !(is_wrapper || is_variable || is_option) {
            return line.trim();
        }
        is_wrapped |= is_wrapper;
        line = if word == "-u" { first_word(rest).1 } else { rest };
    }
}

/// The stages of a pipeline, or `None` if the line uses any other power of the shell.
pub(crate) fn pipeline(line: &str) -> Option<Vec<String>> {
    let line = line.replace(" 2>&1", "").replace(" 2>/dev/null", "");
    let mut stages = vec![String::new()];
    let mut quote = None;
    for c in line.chars() {
        match (quote, c) {
            (None, '\'' | '"') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            (None, ';' | '&' | '<' | '>' | '`' | '$') => return None,
            (None, '|') => {
                stages.push(String::new());
                continue;
            }
            _ => {}
        }
        stages.last_mut()?.push(c);
    }
    Some(stages.iter().map(|stage| stage.trim().to_owned()).collect())
}

/// A word as it has to be typed.
pub(crate) fn quote(word: &str) -> Cow<'_, str> {
    let is_plain = |b: u8| b.is_ascii_alphanumeric() || b"-_./:=,@+%".contains(&b);
    match !word.is_empty() && word.bytes().all(is_plain) {
        true => word.into(),
        false => format!("'{}'", word.replace('\'', r#"'"'"'"#)).into(),
    }
}

/// The host of `ssh HOST COMMAND`, and the command.
pub(crate) fn remote(line: &str) -> (Option<&str>, &str) {
    let (program, rest) = first_word(line);
    let (login, command) = first_word(rest);
    if program != "ssh" || login.starts_with('-') || command.is_empty() {
        return (None, line);
    }
    let unquoted = ['\'', '"'].into_iter().find_map(|quote| {
        command.strip_prefix(quote)?.strip_suffix(quote).filter(|inside| !inside.contains(quote))
    });
    (login.rsplit('@').next(), unquoted.unwrap_or(command))
}

/// The canonical spelling of a command that [`crate::Kubectl`] does not understand.
pub(crate) fn canonical(line: &str, host: Option<&str>) -> String {
    let (named_host, command) = remote(unwrapped(line));
    if let Some(arguments) = kubectl::arguments(command) {
        return one_line(&format!("kubectl {arguments}"));
    }
    let (path, rest) = first_word(unwrapped(command));
    let program = path.rsplit_once("bin/").map_or(path, |(_, program)| program);
    let is_systemd = ["systemctl", "journalctl"].contains(&program);
    let arguments = rest
        .split_whitespace()
        .filter(|word| *word != "--no-pager")
        .map(|word| word.strip_suffix(".service").filter(|_| is_systemd).unwrap_or(word));
    let prefix = named_host.or(host).into_iter().flat_map(|host| ["ssh", host]);
    prefix.chain([program]).chain(arguments).collect::<Vec<_>>().join(" ")
}

/// A command's words with its short flags apart and in order, so that `df -hP` is `df -P -h`.
pub(crate) fn meaning(command: &str) -> (Vec<&str>, Vec<char>) {
    let is_short = |word: &&str| word.starts_with('-') && !word.starts_with("--");
    let (flags, words): (Vec<&str>, Vec<&str>) = command.split(' ').partition(is_short);
    let mut letters: Vec<char> = flags.iter().flat_map(|flags| flags.chars().skip(1)).collect();
    letters.sort_unstable();
    (words, letters)
}
