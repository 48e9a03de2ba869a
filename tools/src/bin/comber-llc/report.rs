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

pub fn resource_table(kernels: &[KernelResources]) -> String {
    let cells = |kernel: &KernelResources| {
        [
            kernel.name.clone(),
            kernel.sgprs.to_string(),
            kernel.vgprs.to_string(),
            kernel.agprs.to_string(),
            kernel.spilled_sgprs.to_string(),
            kernel.spilled_vgprs.to_string(),
            kernel.lds_bytes.to_string(),
            format!("{}{}", kernel.scratch_bytes, if kernel.uses_dynamic_stack { "+" } else { "" }),
            kernel.code_bytes.to_string(),
            kernel.occupancy.to_string(),
            kernel.limited_by.to_string(),
        ]
    };
    let rows: Vec<_> = std::iter::once(HEADINGS.map(str::to_owned)).chain(kernels.iter().map(cells)).collect();
    let widths: [usize; HEADINGS.len()] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let mut table = String::new();
    for [name, numbers @ .., limit] in &rows {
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
    let line = |&(name, time): &(&str, Duration)| {
        let share = 100.0 * time.div_duration_f64(total.max(Duration::from_nanos(1)));
        format!("{:10.3} ms {share:5.1}%  {name}\n", 1e3 * time.as_secs_f64())
    };
    times.iter().chain([&("total", total)]).map(line).collect()
}
