//! Builds and schedules graphs of 100 to 100,000 nodes. The time for each node should not grow with their number.

#[path = "../../sched/tests/sched/toy.rs"]
mod toy;

use comber_mir::{Arena, VReg};
use comber_sched::Schedule;
use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};

use self::toy::{Program, Toy};

const SIZES: [usize; 4] = [100, 1_000, 10_000, 100_000];
const REGISTERS: i32 = 64;
const LIVE_VALUES: usize = 1500;

/// Writes a block of about this many instructions.
type Shape = fn(&mut Program, usize);

const SHAPES: [(&str, Shape); 3] = [
    // Every load has to rise above earlier stores.
    ("serial", |program, size| program.double_words(size / 3, 1)),
    // The source order needs far too many registers.
    ("wide", |program, size| program.double_words(size / 3, LIVE_VALUES)),
    ("tangled", tangled),
];

/// Values that all depend on each other, so that no order makes do with few registers.
fn tangled(program: &mut Program, size: usize) {
    let (base, count) = (program.constant(0), LIVE_VALUES.min(size / 4));
    let mut values: Vec<VReg> = (0..count).map(|word| program.load(base, word)).collect();
    for step in 0..size - 2 * count {
        values[step % count] = program.add(values[step % count], values[(7 * step + step / count + 1) % count]);
    }
    values.into_iter().enumerate().for_each(|(word, value)| program.store(value, base, word));
}

fn scheduler(criterion: &mut Criterion) {
    let toy = Toy::with_registers(REGISTERS);
    for (name, shape) in SHAPES {
        let mut group = criterion.benchmark_group(name);
        for size in SIZES {
            let arena = Arena::new();
            let mut program = Program::new(&arena);
            shape(&mut program, size);
            group.throughput(Throughput::Elements(program.func.inst_count() as u64));
            group.bench_function(BenchmarkId::new("build", size), |bencher| {
                bencher.iter(|| Schedule::new(&program.func, &toy))
            });
            group.bench_function(BenchmarkId::new("build and schedule", size), |bencher| {
                bencher.iter(|| {
                    let mut schedule = Schedule::new(&program.func, &toy);
                    schedule.raise_occupancy();
                    schedule.shorten();
                    schedule
                });
            });
        }
        group.finish();
    }
}

criterion_group!(benches, scheduler);
criterion_main!(benches);
