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
        let notice =
            self.notice.iter().map(|it| Node::new("notice".into(), Shape::Notice, [it, ""]));
        nodes.extend(notice.filter(|node| node.lines.iter().any(|line| !line.is_empty())));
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
/// the plainest becomes a decimal entity code, such as `#34;`.
fn mermaid_escaped(line: &str) -> String {
    let escape = |(at, c): (usize, char)| {
        let before = &line[..at];
        let is_markup = match c {
            // Its lexer takes any line that holds `direction LR` for that statement.
            _ if before.ends_with("direction") => !c.is_alphanumeric(),
            // These start a list or a bare link, where a label is Markdown.
            '-' => at == 0,
            '.' => before.bytes().all(|b| b.is_ascii_digit()) || before.ends_with("www"),
            ',' | '/' => false,
            // It writes entity codes with these while it works, and decodes any that it finds.
            'ﬂ' | '¶' => true,
            _ => c.is_ascii_punctuation(),
        };
        if is_markup { format!("#{};", u32::from(c)) } else { c.into() }
    };
    line.char_indices().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_mermaid_would_read_as_syntax_becomes_an_entity_code() {
        for (text, escaped) in [
            (r#"say "hi" #quot;"#, "say #34;hi#34; #35;quot#59;"),
            ("wrong direction LR", "wrong direction#32;LR"),
            ("- item", "#45; item"),
            ("12. item", "12#46; item"),
            ("www.a.test", "www#46;a.test"),
            ("ﬂ°lt¶ß", "#64258;°lt#182;ß"),
            ("app/cart-1, at 0.5 s 磁盘", "app/cart-1, at 0.5 s 磁盘"),
        ] {
            assert_eq!(mermaid_escaped(text), escaped);
        }
    }

    #[test]
    fn a_blank_notice_is_no_box_since_mermaid_refuses_an_empty_label() {
        let report = Report { notice: Some(" ".into()), ..Report::default() };
        assert!(report.mermaid().ends_with("\n  symptom([\"Symptom\"])"), "{}", report.mermaid());
    }
}
