//! A region's dependency graph in Graphviz's language.

use std::collections::BTreeSet;

use comber_sched::DependenceKind;
use comber_sched::report::RegionReport;

use crate::summary::{critical_nodes, region_title};

/// A longer label makes the drawing too wide to read.
const LABEL_CHARS: usize = 100;
const CRITICAL: &str = ", color=red, penwidth=2";

/// Graphviz gives a meaning to backslashes and to HTML's entities, even in quotes.
fn quoted(text: &str) -> String {
    let plain = text.replace(char::is_control, " ");
    format!("\"{}\"", plain.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"))
}

pub fn graph(function: &str, number: usize, region: &RegionReport) -> String {
    let title = quoted(&format!("{function}, {}", region_title(number, region)));
    let mut out =
        format!("digraph region {{\n  label={title};\n  labelloc=t;\n  node [shape=box, fontname=monospace];\n");
    let is_critical = critical_nodes(region);
    for issue in &region.after.issues {
        let id = issue.node;
        let node = &region.nodes[id];
        let label = quoted(&format!("cycle {}: {:.LABEL_CHARS$}", issue.cycle, node.text));
        let emphasis = if is_critical[id] { CRITICAL } else { "" };
        out += &format!("  n{id} [label={label}{emphasis}];\n");
        if let Some(next) = node.cluster_next {
            out += &format!("  n{id} -> n{next} [label=cluster, color=blue, dir=none, constraint=false];\n");
        }
    }
    let critical_edges: BTreeSet<_> = region.critical_path.windows(2).map(|pair| (pair[0], pair[1])).collect();
    for &(from, to, dependence) in &region.edges {
        let style = match dependence.kind {
            DependenceKind::Data => "solid",
            DependenceKind::Artificial => "dotted",
            _ => "dashed",
        };
        let emphasis = if critical_edges.contains(&(from, to)) { CRITICAL } else { "" };
        out += &format!("  n{from} -> n{to} [label={}, style={style}{emphasis}];\n", dependence.latency);
    }
    out + "}\n"
}
