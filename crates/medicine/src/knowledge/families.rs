//! Which diseases belong together, by the Disease Ontology and by their names.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{CROSS_REFERENCES, Disease, FAMILIES, KnowledgeError, table};
use crate::words::words;

/// Classes that say how a disease is inherited or named, and nothing of what it looks like.
const SHAPELESS: [&str; 5] = ["autosomal", "X-linked", "Y-linked", "monogenic", "genetic"];

/// Words that two catalogues add to, or drop from, the name of the same disease.
const FILLER: [&str; 15] = [
    "and",
    "autosomal",
    "disease",
    "dominant",
    "due",
    "familial",
    "hereditary",
    "linked",
    "of",
    "recessive",
    "susceptibility",
    "syndrome",
    "to",
    "type",
    "with",
];

/// A disease's entry in the Disease Ontology.
struct Entry {
    label: String,
    family: Option<String>,
}

/// The Disease Ontology, by the ids that the annotations use.
pub(super) struct Classification(HashMap<String, Entry>);

/// What a disease has to do with others.
#[derive(Debug)]
pub(crate) struct Kin {
    /// Its family in the Disease Ontology.
    pub family: Option<String>,
    /// The other diseases of its family or of its numbered series, by their place.
    pub siblings: Vec<usize>,
    /// Orphanet's descriptions of the same disease, by their place.
    pub descriptions: Vec<usize>,
}

impl Classification {
    pub(super) fn parse(classes: &str, references: &str) -> Result<Self, KnowledgeError> {
        let mut families = HashMap::new();
        table::read(FAMILIES, classes, ["id", "subClassOf"], |[id, parent]| {
            if has_a_shape(parent) {
                families.entry(id.to_owned()).or_insert_with(|| parent.to_owned());
            }
            Ok(())
        })?;
        let mut entries = HashMap::new();
        table::read(CROSS_REFERENCES, references, ["id", "label", "xrefs"], |[id, label, ids]| {
            for other in ids.split(',').map(str::trim) {
                let other =
                    if other.starts_with("MIM:") { format!("O{other}") } else { other.into() };
                let entry = || Entry { label: label.to_owned(), family: families.get(id).cloned() };
                entries.entry(other).or_insert_with(entry);
            }
            Ok(())
        })?;
        Ok(Self(entries))
    }

    /// The kin of each of `diseases`.
    pub(super) fn kin(&self, diseases: &[Disease], descriptions: &[Disease]) -> Vec<Kin> {
        let entry = |disease: &Disease| self.0.get(&disease.id);
        let family = |disease: &Disease| entry(disease).and_then(|entry| entry.family.clone());
        let by_family = group(diseases, family);
        let by_series = group(diseases, |disease| series(&disease.name));
        let described = group(descriptions, |disease| series(&disease.name));
        let kin = diseases.iter().enumerate().map(|(place, disease)| {
            let (family, own_series) = (family(disease), series(&disease.name));
            let groups = [(&by_family, &family), (&by_series, &own_series)];
            let members = groups.into_iter().filter_map(|(groups, key)| groups.get(key.as_ref()?));
            let siblings: BTreeSet<_> =
                members.flatten().copied().filter(|&d| d != place).collect();
            let names = [own_series, entry(disease).and_then(|entry| series(&entry.label))];
            let descriptions = names.iter().flatten().find_map(|name| described.get(name));
            Kin {
                family,
                siblings: siblings.into_iter().collect(),
                descriptions: descriptions.cloned().unwrap_or_default(),
            }
        });
        kin.collect()
    }
}

fn has_a_shape(class: &str) -> bool {
    let by_inheritance =
        class.ends_with(" disease") && SHAPELESS.iter().any(|word| class.starts_with(word));
    !(by_inheritance || matches!(class, "" | "syndrome" | "disease"))
}

fn group(
    diseases: &[Disease],
    key: impl Fn(&Disease) -> Option<String>,
) -> BTreeMap<String, Vec<usize>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (place, disease) in diseases.iter().enumerate() {
        if let Some(key) = key(disease) {
            groups.entry(key).or_default().push(place);
        }
    }
    groups
}

/// A name without its numbering, which "Stickler syndrome, type II" shares with its series.
fn series(name: &str) -> Option<String> {
    let numbering = |word: &str| {
        let roman = word.trim_end_matches(['a', 'b', 'c', 'd']);
        word.len() == 1
            || word.starts_with(|c: char| c.is_ascii_digit())
            || (!roman.is_empty() && roman.chars().all(|c| "ivx".contains(c)))
    };
    let kept: BTreeSet<_> =
        words(name).filter(|word| !numbering(word) && !FILLER.contains(&word.as_str())).collect();
    (!kept.is_empty()).then(|| Vec::from_iter(kept).join(" "))
}
