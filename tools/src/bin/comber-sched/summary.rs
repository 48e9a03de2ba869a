//! The sentences that describe a function and its regions, for the terminal and for the page.

use comber_sched::Pressure;
use comber_sched::report::{OrderReport, RegionReport};
use comber_target_amdgpu::ScheduleReport;

use crate::View;

pub fn text(view: &View) -> String {
    let function = &view.function;
    let mut lines = vec![format!("{}: {}", function.function.escape_debug(), overview(function))];
    lines.extend(attempts(function, None).map(|(line, _)| format!("  {line}")));
    for (number, region) in view.regions() {
        lines.push(format!("\n  {}", region_title(number, region)));
        lines.push(format!("    before: {}", figures(function, &region.before)));
        lines.extend(attempts(function, Some(number)).map(|(line, _)| format!("    {line}")));
        lines.push(format!("    after: {}", figures(function, &region.after)));
    }
    lines.join("\n") + "\n"
}

pub fn overview(function: &ScheduleReport) -> String {
    let schedule = &function.schedule;
    let total = |cycles: fn(&RegionReport) -> u64| {
        schedule
            .regions
            .iter()
            .map(|region| cycles(region).saturating_mul(region.frequency))
            .fold(0, u64::saturating_add)
    };
    let (before, after) = (total(|region| region.before.cycles), total(|region| region.after.cycles));
    let cycles = format!("{before} → {after} modelled cycles, weighted by runs");
    match function.is_after_allocation {
        true => cycles,
        false => format!("occupancy {} → {} waves; {cycles}", schedule.source_occupancy, schedule.occupancy),
    }
}

pub fn region_title(number: usize, region: &RegionReport) -> String {
    let RegionReport { block, frequency, critical_cycles, .. } = region;
    let count = region.nodes.len();
    format!(
        "region {number} in {block}: {count} instructions, {frequency}× estimated runs, critical path {critical_cycles} cycles"
    )
}

pub fn figures(function: &ScheduleReport, order: &OrderReport) -> String {
    let cycles = format!("{} cycles, {} stalled", order.cycles, order.stalls);
    match function.is_after_allocation {
        true => cycles,
        false => format!("{cycles}; {}; {} waves", pressure(function, order.peak), order.occupancy),
    }
}

/// Leaves out the banks that are not used.
fn pressure(function: &ScheduleReport, pressure: Pressure) -> String {
    let used = function.schedule.banks.iter().zip(pressure.0).filter(|&(_, count)| count != 0);
    let counts: Vec<String> = used.map(|(bank, count)| format!("{} {count}", bank.name)).collect();
    if counts.is_empty() { "no registers".into() } else { counts.join(", ") }
}

/// What the stages tried on a region, or on the whole function, and whether each was kept.
pub fn attempts(function: &ScheduleReport, region: Option<usize>) -> impl Iterator<Item = (String, bool)> {
    function.schedule.attempts.iter().filter(move |attempt| attempt.region == region).map(|attempt| {
        let cycles = attempt.cycles.map(|cycles| format!("{cycles} cycles"));
        let registers = (!function.is_after_allocation).then(|| pressure(function, attempt.pressure));
        let figures = cycles.into_iter().chain(registers).collect::<Vec<_>>().join("; ");
        (format!("{} {}: {figures}", if attempt.is_kept { "kept" } else { "dropped" }, attempt.stage), attempt.is_kept)
    })
}

/// For each node, whether it is on the critical path.
pub fn critical_nodes(region: &RegionReport) -> Vec<bool> {
    let mut is_critical = vec![false; region.nodes.len()];
    region.critical_path.iter().for_each(|&node| is_critical[node] = true);
    is_critical
}

/// For each node of a cluster, that cluster's number.
pub fn clusters(region: &RegionReport) -> Vec<Option<usize>> {
    let mut is_follower = vec![false; region.nodes.len()];
    region.nodes.iter().filter_map(|node| node.cluster_next).for_each(|next| is_follower[next] = true);
    let leaders =
        (0..region.nodes.len()).filter(|&node| !is_follower[node] && region.nodes[node].cluster_next.is_some());
    let mut clusters = vec![None; region.nodes.len()];
    for (number, leader) in leaders.enumerate() {
        let mut next = Some(leader);
        while let Some(node) = next.filter(|&node| clusters[node].is_none()) {
            (clusters[node], next) = (Some(number), region.nodes[node].cluster_next);
        }
    }
    clusters
}
