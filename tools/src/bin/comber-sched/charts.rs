//! The SVG charts of one order: a timeline by unit, and under it each bank's pressure against the steps of occupancy.

use comber_sched::report::{BankReport, OrderReport, RegionReport};
use comber_target_amdgpu::ScheduleReport;

use crate::page::escape;

const WIDTH: f64 = 640.0;
/// The margin for the names of units and banks.
const LEFT: f64 = 52.0;
/// The margin for the labels of the steps of occupancy.
const RIGHT: f64 = 88.0;
const ROW: f64 = 16.0;
const BAR: f64 = 12.0;
const CURVE_HEIGHT: f64 = 76.0;
/// Labels that are closer than this would overlap.
const LABEL_HEIGHT: f64 = 10.0;
/// A bar is wide enough to see, however long the region.
const THINNEST: f64 = 0.6;
/// The space between a label and what it names.
const GAP: f64 = 4.0;
/// A label whose baseline is this far below a line looks level with it.
const BASELINE_DROP: f64 = 3.0;
/// The axis of cycles has about this many labels.
const TICKS: u64 = 6;
/// A curve's scale reaches to the next step of occupancy if that is within this many times the peak.
const NEAR: i32 = 3;

/// A count of registers above which something gets worse.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Threshold {
    count: i32,
    text: String,
}

/// A bank's steps of occupancy and its limit, in ascending order.
fn thresholds(bank: &BankReport) -> Vec<Threshold> {
    let mut thresholds = Vec::new();
    for &(count, waves) in &bank.steps {
        thresholds.push(Threshold { count, text: format!("{count}: {waves} waves") });
    }
    if let Some(count) = bank.limit {
        thresholds.push(Threshold { count, text: format!("{count}: spills above") });
    }
    thresholds.sort();
    thresholds
}

/// The scales that both orders of a region share.
pub struct Charts<'c> {
    function: &'c ScheduleReport,
    region: &'c RegionReport,
    classes: &'c [&'c str],
    /// The unit of each row.
    units: Vec<u8>,
    cycles: u64,
}

fn label(x: f64, y: f64, anchor: &str, text: &str) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\">{}</text>", escape(text))
}

impl<'c> Charts<'c> {
    pub fn new(function: &'c ScheduleReport, region: &'c RegionReport, classes: &'c [&'c str]) -> Self {
        let mut units: Vec<u8> =
            region.nodes.iter().filter(|node| node.timing.slots > 0).map(|node| node.timing.unit).collect();
        units.sort_unstable();
        units.dedup();
        Charts { function, region, classes, units, cycles: region.before.cycles.max(region.after.cycles).max(1) }
    }

    fn x(&self, cycle: u64) -> f64 {
        LEFT + (WIDTH - LEFT - RIGHT) * cycle.min(self.cycles) as f64 / self.cycles as f64
    }

    pub fn draw(&self, order: &OrderReport) -> String {
        let mut out = self.timeline(order);
        let mut top = ROW * (self.units.len() + 1) as f64;
        for (index, bank) in self.function.schedule.banks.iter().enumerate() {
            let peak = self.region.before.peak[index].max(self.region.after.peak[index]);
            if peak > 0 {
                out += &self.curve(order, index, bank, peak, top + LABEL_HEIGHT);
                top += LABEL_HEIGHT + CURVE_HEIGHT;
            }
        }
        let step = self.cycles.div_ceil(TICKS);
        let step = step.next_multiple_of(10u64.pow(step.ilog10()));
        for cycle in (0..=self.cycles).step_by(step as usize) {
            out += &label(self.x(cycle), top + BAR, "middle", &cycle.to_string());
        }
        out += &label(WIDTH, top + BAR, "end", "cycles");
        format!("<svg viewBox=\"0 0 {WIDTH} {}\" role=\"img\">{out}</svg>\n", top + ROW)
    }

    fn bar(&self, row: usize, from: u64, cycles: u64, attributes: &str) -> String {
        let x = self.x(from);
        let y = ROW * row as f64;
        let width = (self.x(from + cycles) - x).max(THINNEST);
        format!("<rect x=\"{x:.1}\" y=\"{y}\" width=\"{width:.1}\" height=\"{BAR}\" {attributes}/>")
    }

    /// A bar lasts while its instruction issues or holds the unit. The last row has the stalls.
    fn timeline(&self, order: &OrderReport) -> String {
        let name = |&unit: &u8| self.function.units.get(usize::from(unit)).map_or("other", String::as_str);
        let mut out = String::new();
        for (row, name) in self.units.iter().map(name).chain(["stall"]).enumerate() {
            out += &label(LEFT - GAP, ROW * row as f64 + LABEL_HEIGHT, "end", name);
        }
        for issue in &order.issues {
            let node = issue.node;
            let timing = self.region.nodes[node].timing;
            if issue.stall > 0 {
                let attributes = format!("data-node=\"{node}\" class=\"stall\"");
                out += &self.bar(self.units.len(), issue.cycle - issue.stall, issue.stall, &attributes);
            }
            if timing.slots > 0
                && let Ok(row) = self.units.binary_search(&timing.unit)
            {
                let attributes = format!("data-node=\"{node}\" class=\"{}\"", self.classes[node]);
                out += &self.bar(row, issue.cycle, timing.held.max(timing.slots).into(), &attributes);
            }
        }
        out
    }

    /// The scale reaches to the first step above the peak, if that is near.
    fn curve(&self, order: &OrderReport, index: usize, bank: &BankReport, peak: i32, top: f64) -> String {
        let thresholds = thresholds(bank);
        let next_step = thresholds.iter().find(|threshold| (peak..=NEAR * peak).contains(&threshold.count));
        let most = next_step.map_or(peak, |threshold| threshold.count);
        let y = |count: i32| top + CURVE_HEIGHT * (1.0 - f64::from(count) / f64::from(most));
        let mut out = format!("<path class=\"pressure\" d=\"M{LEFT} {:.1}", y(0));
        for issues in order.issues.chunk_by(|one, next| one.pressure[index] == next.pressure[index]) {
            out += &format!("H{:.1}V{:.1}", self.x(issues[0].cycle), y(issues[0].pressure[index]));
        }
        out += &format!("H{:.1}V{:.1}Z\"/>", self.x(order.cycles), y(0));
        out += &label(LEFT - GAP, top + CURVE_HEIGHT / 2.0, "end", bank.name);
        out += &label(LEFT - GAP, top + CURVE_HEIGHT / 2.0 + BAR, "end", &format!("≤ {}", order.peak[index]));
        let mut labelled = f64::MIN;
        for Threshold { count, text } in thresholds.iter().rev().filter(|threshold| threshold.count <= most) {
            out += &format!("<path class=\"step\" d=\"M{LEFT} {:.1}H{}\"/>", y(*count), WIDTH - RIGHT);
            if y(*count) - labelled >= LABEL_HEIGHT {
                labelled = y(*count);
                out += &label(WIDTH - RIGHT + GAP, labelled + BASELINE_DROP, "start", text);
            }
        }
        out
    }
}
