//! What a cause is blamed on.

use std::fmt;

/// The thing at fault. An empty name means that no output names it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Object {
    App(String),
    Node(String),
    Namespace(String),
}

impl Object {
    pub fn name(&self) -> &str {
        let (Self::App(name) | Self::Node(name) | Self::Namespace(name)) = self;
        name
    }

    /// Its spelling in a verdict, such as `app/cart`.
    pub fn id(&self) -> Option<String> {
        let kind = match self {
            Self::App(_) => "app",
            Self::Node(_) => "node",
            Self::Namespace(_) => "namespace",
        };
        (!self.name().is_empty()).then(|| format!("{kind}/{}", self.name()))
    }
}

/// Its spelling in a sentence.
impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, self.name()) {
            (Self::App(_), "") => f.write_str("the workload"),
            (Self::Node(_), "") => f.write_str("the node"),
            (Self::Namespace(_), "") => f.write_str("the namespace"),
            (Self::App(_), name) => f.write_str(name),
            (Self::Node(_), name) => write!(f, "node {name}"),
            (Self::Namespace(_), name) => write!(f, "namespace {name}"),
        }
    }
}
