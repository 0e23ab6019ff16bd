//! The settings file. Its keys are the names of flags, and its values become their defaults, so a
//! flag beats a variable and a variable beats the file.

use std::collections::BTreeMap;
use std::error::Error as _;
use std::fs;
use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction, Args, Command, Parser};
use toml::{Spanned, Value};

use crate::error::{Error, Result};

/// Each section, and the command whose flags are its keys. Every other command reads `[client]`.
const SECTIONS: [(&str, &str); 3] =
    [("coordinator", "coordinator"), ("worker", "worker"), (CLIENT, "status")];

const CLIENT: &str = "client";

type Sections = BTreeMap<Spanned<String>, Value>;
type Keys = BTreeMap<String, BTreeMap<Spanned<String>, Value>>;

/// Lets a command take its settings from a file.
#[derive(Args)]
pub struct ConfigArgs {
    /// A TOML file of settings, whose keys are the names of flags
    #[arg(long, value_name = "FILE", env = "INQUEST_CONFIG")]
    config: Option<PathBuf>,
}

/// Gives a flag that has no variable the one that its name implies. A worker needs this for the
/// flags that it shares with `solve`.
pub fn with_variable(arg: Arg) -> Arg {
    let Some(long) = arg.get_long().filter(|_| arg.get_env().is_none()) else { return arg };
    let variable = format!("INQUEST_{}", long.to_uppercase().replace('-', "_"));
    match arg.get_action() {
        ArgAction::SetTrue => arg.env(variable).value_parser(BoolishValueParser::new()),
        _ => arg.env(variable),
    }
}

/// Parses the command line, with the defaults of the file that it names.
pub fn parse<T: Parser>() -> Result<T> {
    let mut command = T::command();
    if let Some((name, path)) = named_file(command.clone()) {
        let section =
            SECTIONS.iter().find(|(section, _)| *section == name).map_or(CLIENT, |found| found.0);
        for (id, values) in File::read(path)?.defaults(&command, section)? {
            let set = |arg: Arg| {
                if *arg.get_id() == id {
                    arg.default_values(&values).hide_default_value(true)
                } else {
                    arg
                }
            };
            command = command.mut_subcommand(&name, |subcommand| subcommand.mut_args(set));
        }
    }
    Ok(T::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit()))
}

/// The subcommand and its file. Mistakes in the line are left for the real parse to report.
fn named_file(command: Command) -> Option<(String, PathBuf)> {
    let (name, mut matches) =
        command.ignore_errors(true).try_get_matches().ok()?.remove_subcommand()?;
    Some((name, matches.try_remove_one("config").ok()??))
}

struct File {
    path: PathBuf,
    text: String,
}

impl File {
    fn read(path: PathBuf) -> Result<Self> {
        match fs::read_to_string(&path) {
            Ok(text) => Ok(Self { path, text }),
            Err(error) => {
                Err(Error::input(error).context(format!("cannot read {}", path.display())))
            }
        }
    }

    /// Checks every section, and gives the values of one, by the id of their flag.
    fn defaults(&self, root: &Command, wanted: &str) -> Result<Vec<(clap::Id, Vec<String>)>> {
        for (name, value) in self.parse::<Sections>()? {
            if !value.is_table() || SECTIONS.iter().all(|(section, _)| section != name.get_ref()) {
                let error =
                    self.error(name.span().start, format!("{:?} is not a section", name.get_ref()));
                return Err(error.hint("settings go under [coordinator], [worker] or [client]"));
            }
        }
        let (mut sections, mut defaults) = (self.parse::<Keys>()?, Vec::new());
        for (section, command) in SECTIONS {
            let Some((keys, command)) = sections.remove(section).zip(root.find_subcommand(command))
            else {
                continue;
            };
            for (key, value) in keys {
                let default = self.setting(command, &key, &value)?;
                defaults.extend((section == wanted).then_some(default));
            }
        }
        Ok(defaults)
    }

    fn setting(
        &self,
        command: &Command,
        key: &Spanned<String>,
        value: &Value,
    ) -> Result<(clap::Id, Vec<String>)> {
        let (name, place) = (key.get_ref().replace('_', "-"), key.span().start);
        let settable = |arg: &&Arg| arg.get_long() == Some(&name) && name != "config";
        let Some(arg) = command.get_arguments().find(settable) else {
            let error = self.error(place, format!("{:?} is not a setting here", key.get_ref()));
            return Err(error.hint(format!(
                "the keys are the flags of `inquest {} --help`",
                command.get_name()
            )));
        };
        let values = words(value);
        check(arg, &values).map_err(|why| self.error(place, format!("{name}: {why}")))?;
        Ok((arg.get_id().clone(), values))
    }

    fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| {
            self.error(error.span().map_or(0, |span| span.start), error.message().to_owned())
        })
    }

    fn error(&self, offset: usize, message: String) -> Error {
        let line = 1 + self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        Error::input(message).context(format!("{}:{line}", self.path.display()))
    }
}

/// A value as it would be typed after its flag: a list once for each item, a table as `KEY=VALUE`.
fn words(value: &Value) -> Vec<String> {
    let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    match value {
        Value::Array(items) => items.iter().map(word).collect(),
        Value::Table(table) => {
            table.iter().map(|(key, value)| format!("{key}={}", word(value))).collect()
        }
        other => vec![word(other)],
    }
}

/// Tries values on their flag alone, so that a mistake is reported with its line.
fn check(arg: &Arg, values: &[String]) -> Result<(), String> {
    if values.len() != 1 && !matches!(arg.get_action(), ArgAction::Append) {
        return Err("takes one value".into());
    }
    let parser = match arg.get_action() {
        ArgAction::SetTrue => clap::value_parser!(bool),
        _ => arg.get_value_parser().clone(),
    };
    let alone = Arg::new("value")
        .long("value")
        .value_parser(parser)
        .value_delimiter(arg.get_value_delimiter());
    for value in values {
        let tried = Command::new("")
            .arg(alone.clone())
            .try_get_matches_from(["", &format!("--value={value}")]);
        if let Err(error) = tried {
            let choices: Vec<_> =
                alone.get_possible_values().iter().map(|one| one.get_name().to_owned()).collect();
            return Err(match error.source() {
                Some(why) => format!("{value:?}: {why}"),
                None if choices.is_empty() => format!("{value:?} is not valid"),
                None => format!("{value:?} is not one of {}", choices.join(", ")),
            });
        }
    }
    Ok(())
}
