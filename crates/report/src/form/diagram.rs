//! The causal graph, for Graphviz and for Mermaid.

use std::collections::BTreeSet;

use crate::model::{Report, Standing};
use crate::words::{one_line, percent, shortened};

/// A box stays legible at about four lines of this many columns.
const COLUMNS: usize = 40;
const CHARS: usize = 4 * COLUMNS;

#[derive(Clone, Copy)]
enum Shape {
    Symptom,
    Notice,
    Hypothesis(Standing),
    Evidence,
}

#[derive(Clone, Copy)]
enum Arrow {
    Refines,
    Supports,
    Refutes,
}

struct Node {
    id: String,
    shape: Shape,
    lines: Vec<String>,
}

impl Node {
    fn new(id: String, shape: Shape, paragraphs: [&str; 2]) -> Self {
        let limit = if matches!(shape, Shape::Notice) { usize::MAX } else { CHARS };
        let lines = paragraphs.iter().filter(|it| !it.is_empty()).flat_map(|paragraph| {
            let text = shortened(&one_line(paragraph), limit);
            textwrap::wrap(&text, COLUMNS).into_iter().map(String::from).collect::<Vec<_>>()
        });
        Self { id, shape, lines: lines.collect() }
    }
}

struct Edge {
    from: String,
    to: String,
    arrow: Arrow,
    label: String,
}

impl Report {
    /// The causal graph in the DOT language.
    pub fn dot(&self) -> String {
        let mut lines = vec![
            "digraph inquest {".into(),
            "  rankdir=RL;".into(),
            r#"  node [shape=box, style=rounded, fontname="sans-serif"];"#.into(),
            r#"  edge [fontname="sans-serif", fontsize=10];"#.into(),
        ];
        for Node { id, shape, lines: label } in self.nodes() {
            let style = match shape {
                Shape::Notice => ", shape=plaintext",
                Shape::Symptom => ", shape=ellipse, style=bold",
                Shape::Hypothesis(Standing::Cause) => ", peripheries=2, color=darkgreen",
                Shape::Hypothesis(Standing::Open) => "",
                Shape::Hypothesis(_) => r#", style="rounded,dashed", fontcolor=gray40"#,
                Shape::Evidence => ", shape=note, style=solid, fontsize=10",
            };
            let label: Vec<_> = label.iter().map(|line| dot_escaped(line)).collect();
            lines.push(format!("  {id} [label=\"{}\"{style}];", label.join("\\n")));
        }
        for Edge { from, to, arrow, label } in self.edges() {
            let style = match arrow {
                Arrow::Refines => "",
                Arrow::Supports => ", color=darkgreen",
                Arrow::Refutes => ", color=firebrick, style=dashed, arrowhead=tee",
            };
            lines.push(format!("  {from} -> {to} [label=\"{label}\"{style}];"));
        }
        lines.push("}".into());
        lines.join("\n")
    }

    /// The causal graph as a Mermaid flowchart.
    pub fn mermaid(&self) -> String {
        let mut lines = vec![
            "flowchart RL".into(),
            "  classDef cause stroke:darkgreen,stroke-width:3px".into(),
            "  classDef out stroke-dasharray:4".into(),
        ];
        for Node { id, shape, lines: label } in self.nodes() {
            let (open, close) = match shape {
                Shape::Notice => ("[", "]"),
                Shape::Symptom => ("([", "])"),
                Shape::Hypothesis(Standing::Cause) => ("[[", "]]:::cause"),
                Shape::Hypothesis(Standing::Open) => ("(", ")"),
                Shape::Hypothesis(_) => ("(", "):::out"),
                Shape::Evidence => ("[/", "/]"),
            };
            let label: Vec<_> = label.iter().map(|line| mermaid_escaped(line)).collect();
            lines.push(format!("  {id}{open}\"{}\"{close}", label.join("<br>")));
        }
        for Edge { from, to, arrow, label } in self.edges() {
            let arrow = if matches!(arrow, Arrow::Refutes) { "-.-x" } else { "-->" };
            lines.push(format!("  {from} {arrow}|\"{label}\"| {to}"));
        }
        lines.join("\n")
    }

    fn nodes(&self) -> Vec<Node> {
        let mut nodes =
            vec![Node::new("symptom".into(), Shape::Symptom, ["Symptom", &self.symptom])];
        nodes.extend(
            self.notice
                .iter()
                .map(|notice| Node::new("notice".into(), Shape::Notice, [notice, ""])),
        );
        let mut linked = BTreeSet::new();
        for hypothesis in &self.hypotheses {
            let figures = percent(hypothesis.confidence) + hypothesis.standing.suffix();
            let (id, shape) =
                (format!("h{}", hypothesis.id), Shape::Hypothesis(hypothesis.standing));
            nodes.push(Node::new(id, shape, [&hypothesis.label, &figures]));
            linked.extend(hypothesis.claims.iter().map(|claim| claim.evidence));
        }
        nodes.extend(self.evidence.iter().filter(|it| linked.contains(&it.id)).map(|it| {
            Node::new(
                format!("e{}", it.id),
                Shape::Evidence,
                [&format!("$ {}", it.call), &it.quote],
            )
        }));
        nodes
    }

    fn edges(&self) -> Vec<Edge> {
        let mut edges = Vec::new();
        for hypothesis in &self.hypotheses {
            let id = format!("h{}", hypothesis.id);
            let to = hypothesis.parent.map_or("symptom".into(), |parent| format!("h{parent}"));
            edges.push(Edge {
                from: id.clone(),
                to,
                arrow: Arrow::Refines,
                label: "refines".into(),
            });
            edges.extend(hypothesis.claims.iter().map(|claim| {
                let (arrow, verb) = match claim.weight.refutes() {
                    true => (Arrow::Refutes, "refutes"),
                    false => (Arrow::Supports, "supports"),
                };
                let label = format!("{verb} {}", claim.weight);
                Edge { from: format!("e{}", claim.evidence), to: id.clone(), arrow, label }
            }));
        }
        edges
    }
}

/// Graphviz reads backslash escapes in a label, and HTML entities too.
fn dot_escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

/// Mermaid reads HTML, Markdown, icons and directives even within quotes, so every ASCII sign but
/// the plainest becomes an entity code.
fn mermaid_escaped(text: &str) -> String {
    let escape = |c: char| match c.is_ascii_punctuation() && !matches!(c, '.' | ',' | '/' | '-') {
        true => format!("#{};", u32::from(c)),
        false => c.into(),
    };
    text.chars().map(escape).collect()
}
