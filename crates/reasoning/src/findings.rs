//! An attempt in the making. Each operation is checked as it is added, and repeats are left out.

use std::{collections::BTreeSet, ops::Range, sync::Arc};

use inquest_belief::{
    Attempt, Belief, Checker, Confidence, EvidenceId, Flaw, HypothesisId, JobId, Link, LinkId,
    Note, NoteKind, Observation, ObservationId, Op, Outputs, Proposal, Revision, Role, Status,
    VersionKind, Weight,
};

use crate::{Brief, Duty};

/// What one job has found so far. A method that fails adds nothing, and the job can go on.
#[derive(Clone, Debug)]
pub struct Findings {
    belief: Arc<Belief>,
    outputs: Outputs,
    checker: Checker,
    attempt: Attempt,
    links: BTreeSet<LinkId>,
}

impl Findings {
    /// Begins a role's job, on the settled view at its brief's vector and the outputs that this cites.
    pub fn for_brief(brief: &Brief, belief: Arc<Belief>, outputs: Outputs) -> Self {
        let mut findings = Self::new(brief.job.clone(), belief, outputs);
        if let Duty::Investigate { focus, .. } = brief.duty {
            findings.attempt.ops.push(Op::Visit(focus));
        }
        findings
    }

    pub(crate) fn new(job: JobId, belief: Arc<Belief>, outputs: Outputs) -> Self {
        let checker = Checker::new(job.clone(), Arc::clone(&belief));
        Self {
            belief,
            outputs,
            checker,
            attempt: Attempt::new(job, Vec::new()),
            links: BTreeSet::new(),
        }
    }

    /// The belief that the job began from. It does not hold these findings.
    pub fn belief(&self) -> &Arc<Belief> {
        &self.belief
    }

    /// A copy of the belief with these findings in it.
    pub fn preview(&self) -> Belief {
        self.belief.preview(self.attempt.clone())
    }

    /// The outputs of the belief's observations, and of the job's own.
    pub fn outputs(&self) -> &Outputs {
        &self.outputs
    }

    /// The operations so far.
    pub fn attempt(&self) -> &Attempt {
        &self.attempt
    }

    /// Who is at work.
    pub fn role(&self) -> &Role {
        &self.attempt.job.role
    }

    /// Adds any operation: a challenge, an answer, an aggregation, a revision.
    pub fn push(&mut self, op: Op) -> Result<(), Flaw> {
        self.checker.check(&op, &self.outputs)?;
        self.attempt.ops.push(op);
        Ok(())
    }

    /// States the symptom.
    pub fn state_symptom(&mut self, statement: impl Into<String>) {
        self.attempt.ops.push(Op::Symptom(statement.into()));
    }

    /// Records a tool call and its output.
    pub fn observe(
        &mut self,
        call: String,
        status: Status,
        output: Arc<str>,
        guidance: bool,
    ) -> Observation {
        let observation =
            Observation { call, status, output: self.outputs.insert(output), guidance };
        // The check asks only that the output be there, and it now is.
        let _ = self.push(Op::Observe(observation.clone()));
        observation
    }

    /// Quotes a range of bytes of an observation's output.
    pub fn quote(
        &mut self,
        observation: ObservationId,
        range: Range<usize>,
    ) -> Result<EvidenceId, Flaw> {
        let evidence = self.checker.quote(observation, range, &self.outputs)?;
        let id = evidence.id();
        if self.checker.line_of(id).is_none() {
            self.push(Op::Quote(evidence))?;
        }
        Ok(id)
    }

    /// Adds a hypothesis, unless it is there.
    pub fn propose(&mut self, proposal: Proposal) -> Result<HypothesisId, Flaw> {
        let id = proposal.id();
        if !self.checker.knows_hypothesis(id) {
            self.push(Op::Propose(proposal.into()))?;
        }
        Ok(self.standing_for(id))
    }

    /// Links evidence to a hypothesis with a log-likelihood ratio: positive for it, negative against.
    pub fn link(
        &mut self,
        hypothesis: HypothesisId,
        evidence: EvidenceId,
        weight: f64,
        reason: impl Into<String>,
    ) -> Result<(), Flaw> {
        self.add(self.claim(hypothesis, evidence, weight, reason.into()))
    }

    /// Links a sign that is enough by itself. Admission refuses this from a model.
    pub fn link_decisive(
        &mut self,
        hypothesis: HypothesisId,
        evidence: EvidenceId,
        weight: f64,
        reason: impl Into<String>,
    ) -> Result<(), Flaw> {
        self.add(Link { decisive: true, ..self.claim(hypothesis, evidence, weight, reason.into()) })
    }

    /// Withdraws a link that the belief holds.
    pub fn retract(
        &mut self,
        hypothesis: HypothesisId,
        link: LinkId,
        reason: impl Into<String>,
    ) -> Result<(), Flaw> {
        let retraction = self
            .belief
            .hypothesis(hypothesis)
            .and_then(|hypothesis| hypothesis.retraction(link, reason));
        self.push(Op::Retract(retraction.ok_or(Flaw::Unknown("link"))?))
    }

    /// Gives the role's own confidence in a hypothesis, supposing that its parent is true.
    pub fn judge(
        &mut self,
        hypothesis: HypothesisId,
        confidence: f64,
        reason: impl Into<String>,
    ) -> Result<(), Flaw> {
        self.opine(Revision::new(hypothesis, VersionKind::Judged, reason), confidence)
    }

    /// Gives the lead's ruling on a disputed hypothesis. Admission allows it in a `Rule` job only.
    pub fn rule(
        &mut self,
        hypothesis: HypothesisId,
        confidence: f64,
        reason: impl Into<String>,
    ) -> Result<(), Flaw> {
        self.opine(Revision::new(hypothesis, VersionKind::Ruled, reason), confidence)
    }

    /// Tells the reader something that is not evidence.
    pub fn note(&mut self, kind: NoteKind, text: impl Into<String>) {
        let note = Note { kind, text: text.into() };
        if !self.attempt.notes().any(|earlier| *earlier == note) {
            self.attempt.ops.push(Op::Note(note));
        }
    }

    /// The attempt, and the outputs of its own observations.
    pub fn finish(self) -> (Attempt, Outputs) {
        let outputs =
            self.outputs.only(self.attempt.observations().map(|observation| observation.output));
        (self.attempt, outputs)
    }

    fn opine(&mut self, revision: Revision, confidence: f64) -> Result<(), Flaw> {
        let hypothesis = self.standing_for(revision.hypothesis);
        self.push(Op::Revise(
            Revision { hypothesis, confidence: Some(Confidence::new(confidence)), ..revision }
                .into(),
        ))
    }

    fn claim(
        &self,
        hypothesis: HypothesisId,
        evidence: EvidenceId,
        weight: f64,
        reason: String,
    ) -> Link {
        let (hypothesis, author) = (self.standing_for(hypothesis), self.role().clone());
        Link { hypothesis, evidence, author, weight: Weight::new(weight), reason, decisive: false }
    }

    /// Leaves out a link that is there, and one whose line was withdrawn: a role that reads the same
    /// output again must not undo its own retraction, or a person's.
    fn add(&mut self, link: Link) -> Result<(), Flaw> {
        let id = link.id();
        let line = self.checker.line_of(link.evidence);
        let is_old = self.belief.hypothesis(link.hypothesis).is_some_and(|hypothesis| {
            hypothesis.link(id).is_some()
                || hypothesis.retracted_links().any(|(gone, evidence)| {
                    gone.author == link.author
                        && Some(evidence.line) == line
                        && gone.weight.supports() == link.weight.supports()
                })
        });
        if !is_old && !self.links.contains(&id) {
            self.push(Op::Link(link))?;
            self.links.insert(id);
        }
        Ok(())
    }

    fn standing_for(&self, id: HypothesisId) -> HypothesisId {
        self.belief.hypothesis(id).map_or(id, |hypothesis| hypothesis.id())
    }
}
