//! The links of one hypothesis: an OR-Set whose actors are jobs.

use std::collections::BTreeMap;

use crdts::{CmRDT, Dot, Orswot, VClock, orswot};

use crate::{JobId, Link, LinkId, Retraction};

/// A link that is gone, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Retracted {
    /// The link as it was.
    pub link: Link,
    /// The job that retracted it.
    pub by: JobId,
    /// The reason given.
    pub reason: String,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct LinkSet {
    /// Decides membership. It is never iterated: its order is random, and reading it copies it.
    members: Orswot<LinkId, JobId>,
    pub(crate) present: BTreeMap<LinkId, Link>,
    pub(crate) retracted: BTreeMap<LinkId, Retracted>,
}

impl LinkSet {
    /// `counter` must grow with each addition of one job: the set drops a dot that is out of order.
    pub(crate) fn add(&mut self, job: &JobId, counter: u64, link: &Link) {
        let id = link.id();
        self.members
            .apply(orswot::Op::Add { dot: Dot::new(job.clone(), counter), members: vec![id] });
        self.retracted.remove(&id);
        self.present.entry(id).or_insert_with(|| link.clone());
    }

    pub(crate) fn retract(&mut self, job: &JobId, retraction: &Retraction) {
        let id = retraction.link;
        // Only dots that are here, or the set would defer the removal and apply it to a later addition.
        let mut dots = self.dots(id);
        dots.retain(|actor, counter| {
            retraction.seen.get(actor).is_some_and(|seen| seen >= counter)
        });
        self.members.apply(orswot::Op::Rm { clock: VClock { dots }, members: vec![id] });
        if !self.members.contains(&id).val
            && let Some(link) = self.present.remove(&id)
        {
            self.retracted
                .insert(id, Retracted { link, by: job.clone(), reason: retraction.reason.clone() });
        }
    }

    pub(crate) fn dots(&self, link: LinkId) -> BTreeMap<JobId, u64> {
        self.members.contains(&link).rm_clock.dots
    }
}
