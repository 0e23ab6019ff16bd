//! The work that every side does, and the state that it must come to.

use std::collections::BTreeSet;

pub const REPLICAS: usize = 8;
pub const HYPOTHESES: usize = 64;
pub const QUOTES: usize = 256;
pub const OPERATIONS: usize = 10;

const REASONS: [&str; 4] = [
    "the Service has no endpoints",
    "the last exit code was 137",
    "latency rose after the deployment",
    "the probe asks for a port that is closed",
];

/// One operation, on the hypothesis with this number.
#[derive(Clone, Copy)]
pub enum Edit {
    Visit { on: usize },
    Link { on: usize, quote: usize, weight: i32, reason: &'static str },
    Version { on: usize, confidence: u32, reason: &'static str },
}

/// The change of each replica in one step. They are concurrent, and all are exchanged before the next.
pub type Step = [Vec<Edit>; REPLICAS];

/// Each change has two visits, five links and three versions. No link comes twice.
pub fn steps(changes: usize) -> Vec<Step> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut links = BTreeSet::new();
    let mut change = |replica: usize| {
        let mut hypotheses: Vec<usize> = (0..HYPOTHESES).collect();
        random.shuffle(&mut hypotheses);
        let mut edits: Vec<_> = hypotheses[..2].iter().map(|&on| Edit::Visit { on }).collect();
        while edits.len() < 7 {
            let (on, quote) = (hypotheses[random.usize(..3)], random.usize(..QUOTES));
            let (weight, reason) = (random.i32(-40..=40) * 100, REASONS[random.usize(..4)]);
            if links.insert((on, quote, replica, weight)) {
                edits.push(Edit::Link { on, quote, weight, reason });
            }
        }
        edits.extend(hypotheses[..3].iter().map(|&on| Edit::Version {
            on,
            confidence: random.u32(..=1_000_000),
            reason: REASONS[random.usize(..4)],
        }));
        edits
    };
    (0..changes / REPLICAS).map(|_| std::array::from_fn(&mut change)).collect()
}

/// What a replica reads of one hypothesis at the end.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub visits: u64,
    links: u64,
    weights: i64,
    versions: u64,
    confidences: i64,
    reason_bytes: usize,
}

impl Totals {
    pub fn link(&mut self, weight: i64, reason: &[u8]) {
        self.links += 1;
        self.weights += weight;
        self.reason_bytes += reason.len();
    }

    pub fn version(&mut self, confidence: i64, reason: &[u8]) {
        self.versions += 1;
        self.confidences += confidence;
        self.reason_bytes += reason.len();
    }
}

/// The totals of each hypothesis, with no replication.
pub fn expected(steps: &[Step]) -> Vec<Totals> {
    let mut totals = vec![Totals::default(); HYPOTHESES];
    for &edit in steps.iter().flatten().flatten() {
        match edit {
            Edit::Visit { on } => totals[on].visits += 1,
            Edit::Link { on, weight, reason, .. } => {
                totals[on].link(weight.into(), reason.as_bytes());
            }
            Edit::Version { on, confidence, reason } => {
                totals[on].version(confidence.into(), reason.as_bytes());
            }
        }
    }
    totals
}
