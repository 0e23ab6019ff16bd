//! Groups statements into results, one for each test.

use std::collections::BTreeMap;

use inquest_medicine::{Department, TestName};

/// A test is named at the start of its statement. Later words are what it showed.
const LEADING_WORDS: usize = 7;

/// Headings that belong to the test before them, unless what follows them names another.
const CAPTIONS: [&str; 6] = ["image", "figure", "title", "table", "description", "finding"];

/// The result that statements are going to.
struct Open {
    department: Department,
    test: Option<TestName>,
    /// Whether a heading opened it, so that the statements below are its parts.
    headed: bool,
}

/// The statements of each test, by its title. A title is made of the vocabulary's words alone, so
/// that it tells nothing of the result.
pub(super) fn group(statements: Vec<String>) -> BTreeMap<String, Vec<String>> {
    let mut results = BTreeMap::<_, Vec<_>>::new();
    let mut open = Open { department: Department::Outpatient, test: None, headed: false };
    let mut preface = String::new();
    for statement in statements {
        open = open.next(&statement);
        if statement.ends_with(':') && open.test.is_none() {
            // "Normal results for:" must go with each value below it, wherever that is filed.
            let names_a_department =
                is_bare(&statement) && TestName::recognise(&statement).is_some();
            preface = if names_a_department { String::new() } else { statement + " " };
            continue;
        }
        if statement.contains(':') {
            preface.clear();
        }
        results.entry(open.title()).or_default().push(format!("{preface}{statement}"));
    }
    for lines in results.values_mut() {
        while lines.pop_if(|line| is_bare(line)).is_some() {}
    }
    results.retain(|_, lines| !lines.is_empty());
    results
}

/// Whether a statement is a heading that says nothing by itself.
fn is_bare(statement: &str) -> bool {
    statement.ends_with(':') && statement.split_whitespace().count() <= 3
}

impl Open {
    fn next(self, statement: &str) -> Self {
        let split = statement.split_once(':');
        let (head, rest) = split.unwrap_or((statement, ""));
        let lower = head.to_lowercase();
        let caption = split.is_some() && CAPTIONS.iter().any(|word| lower.starts_with(word));
        let headed = split.is_some() && rest.trim().is_empty();
        if caption && lower.contains("description") && self.test.is_some() {
            return self;
        }
        let by_head = TestName::recognise(&leading(head));
        let by_rest = TestName::recognise(&leading(rest)).filter(|name| name.kind().is_some());
        let name = match by_head {
            Some(name) if name.kind().is_some() => Some(name),
            // As in "Imaging studies: chest CT showed...".
            Some(name) if split.is_some() && !caption => {
                let department = name.department();
                let test = by_rest.filter(|test| {
                    test.department() == department || department == Department::Outpatient
                });
                return Self {
                    department: test.as_ref().map_or(department, TestName::department),
                    test,
                    headed,
                };
            }
            _ if caption || self.test.is_none() || self.department == Department::Laboratory => {
                by_rest
            }
            _ => None,
        };
        match name {
            Some(name) if !self.holds(&name, split.is_some() && !caption) => {
                Self { department: name.department(), test: Some(name), headed }
            }
            // In a list of laboratory values, each line stands alone.
            None if self.department == Department::Laboratory && (headed || !self.headed) => {
                Self { test: None, ..self }
            }
            _ => self,
        }
    }

    /// Whether a statement that names a test is still part of this result.
    fn holds(&self, name: &TestName, titled: bool) -> bool {
        let Some(test) = &self.test else { return false };
        let same = test.kind() == name.kind() && (name.sites().is_empty() || !titled);
        // A biopsy has lymphocytes too, and spinal fluid has glucose.
        let value = matches!(name.kind(), Some("blood count" | "blood chemistry"));
        let specimen = self.headed && matches!(test.kind(), Some("lumbar puncture" | "urinalysis"));
        let elsewhere = name.department() == Department::Laboratory
            && self.department != Department::Laboratory;
        same || (value && specimen && !name.sites().contains(&"blood")) || (elsewhere && !titled)
    }

    fn title(&self) -> String {
        match self.test.as_ref().and_then(|test| Some((test.sites(), test.kind()?))) {
            Some((sites, kind)) => {
                let sited =
                    self.department != Department::Laboratory || matches!(kind, "culture" | "PCR");
                let sites = sites.iter().copied().filter(|site| sited && !kind.contains(site));
                sites.chain([kind]).collect::<Vec<_>>().join(" ")
            }
            None => match self.department {
                Department::Outpatient => "other tests",
                Department::Laboratory => "laboratory tests",
                Department::Radiology => "imaging",
                Department::Pathology => "pathology",
            }
            .to_owned(),
        }
    }
}

fn leading(text: &str) -> String {
    text.split_whitespace().take(LEADING_WORDS).collect::<Vec<_>>().join(" ")
}
