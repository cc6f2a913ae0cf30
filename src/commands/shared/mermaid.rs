use clap::Args;

#[derive(Args)]
pub struct DiagramArgs {
    /// Print the page as a fenced Mermaid diagram
    #[arg(long, conflicts_with = "files_only")]
    pub mermaid: bool,
}

/// A flowchart, whose possible edges are dotted.
#[derive(Default)]
pub struct Diagram {
    /// Each node's id and label.
    nodes: Vec<(String, String)>,
    edges: Vec<(usize, usize, bool)>,
}

impl Diagram {
    fn node(&mut self, (id, label): (&str, String)) -> usize {
        self.nodes.iter().position(|(other, _)| other == id).unwrap_or_else(|| {
            self.nodes.push((id.to_owned(), label));
            self.nodes.len() - 1
        })
    }

    pub fn edge(&mut self, from: (&str, String), to: (&str, String), exact: bool) {
        let (from, to) = (self.node(from), self.node(to));
        match self.edges.iter_mut().find(|edge| (edge.0, edge.1) == (from, to)) {
            Some(edge) => edge.2 |= exact,
            None => self.edges.push((from, to, exact)),
        }
    }

    pub fn finish(self) -> String {
        let escaped = |label: &str| -> String {
            label
                .chars()
                .map(|c| {
                    if c.is_alphanumeric() || "._/-".contains(c) {
                        c.to_string()
                    } else {
                        format!("#{};", u32::from(c))
                    }
                })
                .collect()
        };
        let nodes = self.nodes.iter().enumerate().map(|(at, (_, label))| format!("  n{at}[\"{}\"]\n", escaped(label)));
        let edges = self
            .edges
            .iter()
            .map(|&(from, to, exact)| format!("  n{from} {} n{to}\n", if exact { "-->" } else { "-.->" }));
        format!("```mermaid\nflowchart LR\n{}```", nodes.chain(edges).collect::<String>())
    }
}
