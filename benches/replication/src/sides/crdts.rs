//! The floor: bare `crdts` types and `postcard`, with no log, no causal delivery and no admission.

use anyhow::Result;
use crdts::{CmRDT, Dot, GCounter, GSet, Orswot, orswot};
use serde::{Deserialize, Serialize};

use super::Side;
use crate::work::{Edit, HYPOTHESES, REPLICAS, Totals};

/// Its quote, author, weight and reason.
type Link = (usize, usize, i32, String);
/// Its step, author, confidence and reason.
type Version = (usize, usize, u32, String);

#[derive(Clone, Default)]
struct Hypothesis {
    visits: GCounter<usize>,
    links: Orswot<Link, usize>,
    versions: GSet<Version>,
}

#[derive(Clone, Serialize, Deserialize)]
enum Op {
    Visit(Dot<usize>),
    Link(orswot::Op<Link, usize>),
    Version(Version),
}

pub struct Crdts {
    replica: usize,
    links_made: u64,
    hypotheses: Vec<Hypothesis>,
}

impl Crdts {
    fn apply(&mut self, on: usize, op: Op) {
        let hypothesis = &mut self.hypotheses[on];
        match op {
            Op::Visit(dot) => hypothesis.visits.apply(dot),
            Op::Link(op) => hypothesis.links.apply(op),
            Op::Version(version) => hypothesis.versions.insert(version),
        }
    }
}

impl Side for Crdts {
    fn replicas() -> Result<Vec<Self>> {
        let hypotheses = vec![Hypothesis::default(); HYPOTHESES];
        let replica = |replica| Self { replica, links_made: 0, hypotheses: hypotheses.clone() };
        Ok((0..REPLICAS).map(replica).collect())
    }

    fn make(&mut self, step: usize, edits: &[Edit]) -> Result<Vec<u8>> {
        let (replica, mut ops) = (self.replica, Vec::new());
        for &edit in edits {
            let (on, op) = match edit {
                Edit::Visit { on } => (on, Op::Visit(self.hypotheses[on].visits.inc(replica))),
                Edit::Link { on, quote, weight, reason } => {
                    self.links_made += 1;
                    let dot = Dot::new(replica, self.links_made);
                    let members = vec![(quote, replica, weight, reason.into())];
                    (on, Op::Link(orswot::Op::Add { dot, members }))
                }
                Edit::Version { on, confidence, reason } => {
                    (on, Op::Version((step, replica, confidence, reason.into())))
                }
            };
            self.apply(on, op.clone());
            ops.push((on, op));
        }
        Ok(postcard::to_stdvec(&ops)?)
    }

    fn receive(&mut self, changes: &[Vec<u8>]) -> Result<()> {
        for change in changes {
            let ops: Vec<(usize, Op)> = postcard::from_bytes(change)?;
            ops.into_iter().for_each(|(on, op)| self.apply(on, op));
        }
        Ok(())
    }

    fn read(&self) -> Result<Vec<Totals>> {
        let read = |hypothesis: &Hypothesis| {
            let mut totals = Totals::default();
            totals.visits = hypothesis.visits.read().try_into()?;
            for (_, _, weight, reason) in hypothesis.links.read().val {
                totals.link(weight.into(), reason.as_bytes());
            }
            for (_, _, confidence, reason) in hypothesis.versions.read() {
                totals.version(confidence.into(), reason.as_bytes());
            }
            Ok(totals)
        };
        self.hypotheses.iter().map(read).collect()
    }
}
