//! What is said of a hypothesis when it enters the graph.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{HypothesisId, Role, id::Content};

/// A new hypothesis.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proposal {
    /// The hypothesis that this one refines, or `None` for the symptom.
    pub parent: Option<HypothesisId>,
    /// The thing at fault, such as `app/cart`.
    pub object: Option<String>,
    /// A short name, such as `oom_killed`: a verdict's `cause`. Empty if only the object is known.
    pub name: String,
    /// The claim, as a sentence.
    pub statement: String,
    /// Whether it is precise enough to act on.
    pub specific: bool,
    /// What to do if it is true.
    pub remedy: Option<String>,
    /// What to look at to confirm it or rule it out.
    pub check: Option<String>,
    /// The roles that bear on it. Empty means all.
    pub roles: BTreeSet<Role>,
}

impl Proposal {
    /// A coarse hypothesis with no object, on which every role bears.
    pub fn new(
        parent: Option<HypothesisId>,
        name: impl Into<String>,
        statement: impl Into<String>,
    ) -> Self {
        Self { parent, name: name.into(), statement: statement.into(), ..Self::default() }
    }

    /// The id that its parent, object and name give it. Letter case and the way that words are
    /// joined in the name make no difference.
    pub fn id(&self) -> HypothesisId {
        let name = self.name.to_lowercase();
        let words = name
            .split(|c: char| c.is_whitespace() || c == '_' || c == '-')
            .filter(|word| !word.is_empty());
        let object = self.object.as_deref().map(str::trim);
        HypothesisId(Content::new("hypothesis").list(self.parent).list(object).list(words).finish())
    }
}
