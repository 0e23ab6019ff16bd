//! The verdict in a few lines, for a chat channel.

use crate::model::Report;
use crate::outline::Headline;
use crate::words::{one_line, percent, shortened};

/// Slack folds a message of more than about 700 characters, and cuts one at 4,000.
const LINE_CHARS: usize = 400;
/// Enough to check the verdict at a glance.
const QUOTES: usize = 2;

impl Report {
    /// The verdict, the next step and the leading quotes, as plain text.
    pub fn message(&self) -> String {
        let headline = Headline::of(self);
        let mut lines = vec![
            format!("Inquest on {}: {}", self.case, self.symptom),
            format!("{}: {}", headline.status, headline.title),
        ];
        lines.extend(headline.detail);
        if let Some(best) = self.candidates.first() {
            let what = if headline.cause.is_some() { "Cause" } else { "Best candidate" };
            let label = self.hypothesis(best.hypothesis).map_or("", |best| &best.label);
            lines.push(format!("{what}: {label} ({})", percent(best.confidence)));
            let claims = self.lineage(best.hypothesis).flat_map(|hypothesis| &hypothesis.claims);
            let support: Vec<_> = claims.filter(|claim| claim.weight.supports()).collect();
            let quotes = self.evidence.iter().filter(|evidence| {
                !evidence.quote.is_empty() && support.iter().any(|c| c.evidence == evidence.id)
            });
            lines.extend(quotes.take(QUOTES).map(|it| format!("{}: {}", it.call, it.quote)));
        }
        lines.extend(self.next_steps.first().map(|step| format!("{}: {step}", headline.next)));
        lines.extend(headline.cautions);
        lines.push(format!("Task {}", self.task));
        let lines: Vec<_> = lines.iter().map(|l| shortened(&one_line(l), LINE_CHARS)).collect();
        lines.join("\n")
    }
}
