//! What `examples/fit.rs` needs in order to fit the ranking's weights. Not part of the stable API.

use inquest_sources::{Case, CaseError};

use crate::Knowledge;
use crate::chart::Chart;
pub use crate::differential::{Feature, Features};

/// Every disease's id, with its features for the patient of a case.
pub fn measure<'a>(
    knowledge: &'a Knowledge,
    case: &Case,
) -> Result<Vec<(&'a str, Features)>, CaseError> {
    let Chart { patient, findings, .. } = Chart::read(case, &knowledge.ontology, true)?;
    let ids = knowledge.diseases.iter().map(|disease| disease.id.as_str());
    Ok(ids.zip(crate::differential::measure(knowledge, &patient, &findings)).collect())
}
