//! The sentences that describe a function and its regions, for the terminal and for the page.

use comber_sched::Pressure;
use comber_sched::report::{OrderReport, RegionReport};
use comber_target_amdgpu::ScheduleReport;

use crate::{View, weight};

pub fn text(view: &View) -> String {
    let function = &view.function;
    let mut lines = vec![format!("{}: {}", function.function.escape_debug(), overview(function))];
    lines.extend(attempts(function, None).map(|attempt| format!("  {}", attempt.text)));
    for (number, region) in view.regions() {
        lines.push(format!("\n  {}", region_title(number, region)));
        lines.push(format!("    before: {}", figures(function, &region.before)));
        lines.extend(attempts(function, Some(number)).map(|attempt| format!("    {}", attempt.text)));
        lines.push(format!("    after: {}", figures(function, &region.after)));
    }
    lines.join("\n") + "\n"
}

pub fn overview(function: &ScheduleReport) -> String {
    let schedule = &function.schedule;
    let mut before = 0u64;
    let mut after = 0u64;
    for region in &schedule.regions {
        before = before.saturating_add(region.before.cycles.saturating_mul(region.frequency));
        after = after.saturating_add(weight(region));
    }
    let cycles = format!("{before} → {after} modelled cycles, weighted by runs");
    if function.is_after_allocation {
        return cycles;
    }
    format!("occupancy {} → {} waves; {cycles}", schedule.source_occupancy, schedule.occupancy)
}

pub fn region_title(number: usize, region: &RegionReport) -> String {
    let RegionReport { block, frequency, critical_cycles, .. } = region;
    let size = format!("{} instructions, {frequency}× estimated runs", region.nodes.len());
    format!("region {number} in {block}: {size}, critical path {critical_cycles} cycles")
}

pub fn figures(function: &ScheduleReport, order: &OrderReport) -> String {
    let cycles = format!("{} cycles, {} stalled", order.cycles, order.stalls);
    if function.is_after_allocation {
        return cycles;
    }
    format!("{cycles}; {}; {} waves", pressure(function, order.peak), order.occupancy)
}

/// Leaves out the banks that are not used.
fn pressure(function: &ScheduleReport, pressure: Pressure) -> String {
    let used = function.schedule.banks.iter().zip(pressure.0).filter(|&(_, count)| count != 0);
    let counts: Vec<String> = used.map(|(bank, count)| format!("{} {count}", bank.name)).collect();
    if counts.is_empty() { "no registers".into() } else { counts.join(", ") }
}

/// A line on something that a stage tried.
pub struct AttemptLine {
    pub text: String,
    /// The word `kept` or `dropped`, which starts the text.
    pub verdict: &'static str,
}

/// What the stages tried on a region, or on the whole function.
pub fn attempts(function: &ScheduleReport, region: Option<usize>) -> impl Iterator<Item = AttemptLine> {
    function.schedule.attempts.iter().filter(move |attempt| attempt.region == region).map(|attempt| {
        let mut figures = Vec::new();
        if let Some(cycles) = attempt.cycles {
            figures.push(format!("{cycles} cycles"));
        }
        if !function.is_after_allocation {
            figures.push(pressure(function, attempt.pressure));
        }
        let verdict = if attempt.is_kept { "kept" } else { "dropped" };
        AttemptLine { text: format!("{verdict} {}: {}", attempt.stage, figures.join("; ")), verdict }
    })
}

/// For each node, whether it is on the critical path.
pub fn critical_nodes(region: &RegionReport) -> Vec<bool> {
    let mut is_critical = vec![false; region.nodes.len()];
    for &node in &region.critical_path {
        is_critical[node] = true;
    }
    is_critical
}

/// For each node of a cluster, that cluster's number.
pub fn clusters(region: &RegionReport) -> Vec<Option<usize>> {
    let nodes = &region.nodes;
    let mut is_follower = vec![false; nodes.len()];
    for next in nodes.iter().filter_map(|node| node.cluster_next) {
        is_follower[next] = true;
    }
    let leaders = (0..nodes.len()).filter(|&node| !is_follower[node] && nodes[node].cluster_next.is_some());
    let mut clusters = vec![None; nodes.len()];
    for (number, leader) in leaders.enumerate() {
        let mut next = Some(leader);
        while let Some(node) = next
            && clusters[node].is_none()
        {
            clusters[node] = Some(number);
            next = nodes[node].cluster_next;
        }
    }
    clusters
}
