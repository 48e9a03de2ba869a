//! The reports that flags ask for.

use std::time::Duration;

use comber::KernelResources;
use serde_json::json;

const HEADINGS: [&str; 11] = [
    "kernel",
    "SGPRs",
    "VGPRs",
    "AGPRs",
    "SGPR spills",
    "VGPR spills",
    "LDS",
    "scratch",
    "code",
    "waves",
    "limited by",
];

fn cells(kernel: &KernelResources) -> [String; HEADINGS.len()] {
    let more_scratch = if kernel.uses_dynamic_stack { "+" } else { "" };
    [
        kernel.name.clone(),
        kernel.sgprs.to_string(),
        kernel.vgprs.to_string(),
        kernel.agprs.to_string(),
        kernel.spilled_sgprs.to_string(),
        kernel.spilled_vgprs.to_string(),
        kernel.lds_bytes.to_string(),
        format!("{}{more_scratch}", kernel.scratch_bytes),
        kernel.code_bytes.to_string(),
        kernel.occupancy.to_string(),
        kernel.limited_by.to_string(),
    ]
}

pub fn resource_table(kernels: &[KernelResources]) -> String {
    let mut rows = vec![HEADINGS.map(str::to_owned)];
    rows.extend(kernels.iter().map(cells));
    let mut widths = [0; HEADINGS.len()];
    for row in &rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().max(*width);
        }
    }
    let mut table = String::new();
    for [name, numbers @ .., limit] in &rows {
        // A name may be longer than a width in a format can be.
        table += name;
        table.extend(std::iter::repeat_n(' ', widths[0] - name.chars().count()));
        table.extend(numbers.iter().zip(&widths[1..]).map(|(number, width)| format!("  {number:>width$}")));
        table += &format!("  {limit}\n");
    }
    table
}

pub fn resource_json(kernels: &[KernelResources]) -> String {
    let entry = |kernel: &KernelResources| {
        json!({
            "name": kernel.name,
            "sgprs": kernel.sgprs,
            "vgprs": kernel.vgprs,
            "agprs": kernel.agprs,
            "spilled_sgprs": kernel.spilled_sgprs,
            "spilled_vgprs": kernel.spilled_vgprs,
            "lds_bytes": kernel.lds_bytes,
            "scratch_bytes": kernel.scratch_bytes,
            "uses_dynamic_stack": kernel.uses_dynamic_stack,
            "code_bytes": kernel.code_bytes,
            "occupancy": kernel.occupancy,
            "limited_by": kernel.limited_by.to_string(),
        })
    };
    format!("{:#}\n", json!({ "kernels": kernels.iter().map(entry).collect::<Vec<_>>() }))
}

/// The passes in the order in which they ran, then their total.
pub fn pass_times(times: &[(&str, Duration)]) -> String {
    let total: Duration = times.iter().map(|(_, time)| *time).sum();
    let mut report = String::new();
    for &(name, time) in times.iter().chain([&("total", total)]) {
        let milliseconds = 1e3 * time.as_secs_f64();
        let percent = 100.0 * time.div_duration_f64(total.max(Duration::from_nanos(1)));
        report += &format!("{milliseconds:10.3} ms {percent:5.1}%  {name}\n");
    }
    report
}
