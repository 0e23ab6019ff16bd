//! The ways in which servers differ on what a request may hold.

use serde::Serialize;
use serde_json::{Value, json};

use super::{Request, Schema};

/// What one model's server accepts. It starts as the common form, and each refusal narrows it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Dialect {
    wants_max_completion_tokens: bool,
    refuses_temperature: bool,
    refuses_system_role: bool,
    constraint: Constraint,
}

/// How a reply is held to its shape, strongest first. The prompt always states the shape too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Constraint {
    #[default]
    Schema,
    UnboundedSchema,
    AnyObject,
    None,
}

/// A request as it is sent.
#[derive(Serialize)]
pub(super) struct Body<'a> {
    model: &'a str,
    messages: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_completion_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_format: Option<Format>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Format {
    JsonSchema { json_schema: Named },
    JsonObject,
}

#[derive(Serialize)]
struct Named {
    name: String,
    strict: bool,
    schema: Schema,
}

impl Dialect {
    pub fn body<'a>(self, request: &Request<'a>) -> Body<'a> {
        let Request { model, system, user, schema, reply_tokens } = *request;
        let strictly = |schema: Schema| Format::JsonSchema {
            json_schema: Named { name: schema.name().to_owned(), strict: true, schema },
        };
        Body {
            model,
            messages: if self.refuses_system_role {
                json!([{"role": "user", "content": format!("{system}\n\n{user}")}])
            } else {
                json!([{"role": "system", "content": system}, {"role": "user", "content": user}])
            },
            max_tokens: (!self.wants_max_completion_tokens).then_some(reply_tokens),
            max_completion_tokens: self.wants_max_completion_tokens.then_some(reply_tokens),
            temperature: (!self.refuses_temperature).then_some(0),
            response_format: match self.constraint {
                Constraint::Schema => Some(strictly(schema.clone())),
                Constraint::UnboundedSchema => Some(strictly(schema.unbounded())),
                Constraint::AnyObject => Some(Format::JsonObject),
                Constraint::None => None,
            },
        }
    }

    /// The dialect without what the server complained of, if that is something to do without.
    /// Every step gives something up for good, so trying again must end.
    pub fn after(mut self, complaint: &str) -> Option<Self> {
        const FORMAT: [&str; 6] = [
            "response_format",
            "response format",
            "schema",
            "json_object",
            "grammar",
            "structured",
        ];

        let complaint = complaint.to_lowercase();
        let names = |word: &str| complaint.contains(word);
        if names("max_tokens") && !self.wants_max_completion_tokens {
            self.wants_max_completion_tokens = true;
        } else if names("temperature") && !self.refuses_temperature {
            self.refuses_temperature = true;
        } else if FORMAT.into_iter().any(names) {
            self.constraint = match self.constraint {
                Constraint::Schema => Constraint::UnboundedSchema,
                Constraint::UnboundedSchema => Constraint::AnyObject,
                Constraint::AnyObject => Constraint::None,
                Constraint::None => return None,
            };
        } else if names("role") && !self.refuses_system_role {
            self.refuses_system_role = true;
        } else {
            return None;
        }
        Some(self)
    }
}
