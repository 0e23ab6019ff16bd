//! The medical team, as a crew takes it on.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use inquest_belief::{Digest, Role};
use inquest_experts::{Expert, Team};
use inquest_reasoning::Driver;
use inquest_sources::{Case, CaseError, Toolbox};

use crate::chart::{Chart, Phenopacket};
use crate::experts::{Attending, Specialist};
use crate::record::{Coded, OrderTool, Record};
use crate::tools::{AnnotationsTool, DifferentialTool};
use crate::{Department, Knowledge, KnowledgeError};

/// An attending physician, and a specialist for each [`Department`].
#[derive(Debug, Default)]
pub struct Medicine {
    folder: Option<PathBuf>,
    digest: OnceLock<Option<Digest>>,
    knowledge: OnceLock<Result<Arc<Knowledge>, KnowledgeError>>,
}

impl Medicine {
    /// A team whose knowledge files are in `folder`. They are loaded when a case first needs them.
    /// With no folder, the team serves only free-text cases with a model.
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self { folder, ..Self::default() }
    }

    fn load(&self) -> Result<&Arc<Knowledge>, CaseError> {
        let Some(folder) = &self.folder else {
            let missing =
                CaseError::new("case.toml", "this case needs the medical knowledge files");
            return Err(missing.hint(KnowledgeError::HINT));
        };
        let loaded = self.knowledge.get_or_init(|| Knowledge::load(folder).map(Arc::new));
        loaded.as_ref().map_err(|error| {
            let error = match error {
                KnowledgeError::Unreadable { path, reason } => {
                    CaseError::new(path.display().to_string(), reason)
                }
                KnowledgeError::Malformed { file, line, reason } => {
                    CaseError::new(folder.join(file).display().to_string(), reason)
                        .at(*line as usize)
                }
            };
            error.hint(KnowledgeError::HINT)
        })
    }
}

impl Team for Medicine {
    fn domain_file(&self) -> &str {
        include_str!("medicine.toml")
    }

    fn experts(&self) -> BTreeMap<Role, Arc<dyn Expert>> {
        let loaded = self.knowledge.get().and_then(|loaded| loaded.as_ref().ok());
        // With no knowledge there is no hypothesis, and a model takes over.
        let Some(knowledge) = loaded else { return BTreeMap::new() };
        let attending = Attending(Arc::clone(knowledge));
        let specialists = Department::ALL.map(|department| {
            let specialist = Specialist { department, knowledge: Arc::clone(knowledge) };
            (department.name().into(), Arc::new(specialist) as Arc<dyn Expert>)
        });
        specialists
            .into_iter()
            .chain([(Attending::ROLE.into(), Arc::new(attending) as _)])
            .collect()
    }

    fn knowledge(&self) -> Option<Digest> {
        *self.digest.get_or_init(|| {
            let mut hasher = blake3::Hasher::new();
            for name in Knowledge::FILES {
                hasher.update_reader(File::open(self.folder.as_ref()?.join(name)).ok()?).ok()?;
            }
            Some(Digest::of(hasher.finalize().to_string()))
        })
    }

    fn equip(
        &self,
        case: &Arc<Case>,
        drivers: &[Driver],
        toolbox: Toolbox,
    ) -> Result<Toolbox, CaseError> {
        self.equip_again(case, &[], drivers, toolbox)
    }

    fn equip_again(
        &self,
        case: &Arc<Case>,
        added: &[&str],
        drivers: &[Driver],
        mut toolbox: Toolbox,
    ) -> Result<Toolbox, CaseError> {
        let mut record = Record::read(case)?;
        let has_model = drivers.contains(&Driver::Model);
        let wanted = drivers.contains(&Driver::Builtin) && self.folder.is_some();
        if wanted || !has_model || case.file(Phenopacket::FILE).is_some() {
            let knowledge = self.load()?;
            // A warning quotes the text that it is about, and a model must see no unordered result.
            let mut chart = Chart::read(case, &knowledge.ontology, !has_model)?;
            added.iter().for_each(|text| chart.amend(&knowledge.ontology, text));
            record = record.with(Coded::new(&chart, &knowledge.ontology));
            toolbox = toolbox
                .with(Arc::new(DifferentialTool(Arc::clone(knowledge))))
                .with(Arc::new(AnnotationsTool(Arc::clone(knowledge))));
        }
        let record = Arc::new(record);
        let orders =
            Department::ALL.map(|department| OrderTool { department, record: Arc::clone(&record) });
        Ok(orders.into_iter().fold(toolbox, |toolbox, tool| toolbox.with(Arc::new(tool))))
    }
}
