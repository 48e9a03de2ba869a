//! Builds and schedules graphs of 100 to 100,000 nodes. The time for each node should not grow with their number.

#[path = "../../sched/tests/sched/toy.rs"]
mod toy;

use comber_mir::{Arena, VReg};
use comber_sched::Schedule;
use criterion::{BatchSize, BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};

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
    let base = program.constant(0);
    let count = LIVE_VALUES.min(size / 4);
    let mut values: Vec<VReg> = (0..count).map(|word| program.load(base, word)).collect();
    for step in 0..size - 2 * count {
        let own = step % count;
        // The partner differs from one round to the next.
        let partner = (7 * step + step / count + 1) % count;
        values[own] = program.add(values[own], values[partner]);
    }
    for (word, value) in values.into_iter().enumerate() {
        program.store(value, base, word);
    }
}

struct Stage {
    name: &'static str,
    /// Brings a schedule to where the stage starts.
    prepare: fn(&mut Schedule),
    run: fn(&mut Schedule),
}

/// Each stage runs its own strategies: the lean orders, the list scheduler, and the random order.
const STAGES: [Stage; 3] = [
    Stage { name: "occupancy", prepare: |_| (), run: |schedule| schedule.raise_occupancy() },
    Stage { name: "latency", prepare: |schedule| schedule.raise_occupancy(), run: |schedule| schedule.shorten() },
    Stage { name: "shuffle", prepare: |_| (), run: |schedule| schedule.shuffle(1) },
];

fn scheduler(criterion: &mut Criterion) {
    let clustering = Toy::with_registers(REGISTERS);
    let plain = Toy { registers: REGISTERS, mutations: &[] };
    for (name, shape) in SHAPES {
        let mut group = criterion.benchmark_group(name);
        for size in SIZES {
            let arena = Arena::new();
            let mut program = Program::new(&arena);
            shape(&mut program, size);
            group.throughput(Throughput::Elements(program.func.inst_count() as u64));
            for (name, toy) in [("build", &plain), ("build and cluster", &clustering)] {
                group.bench_function(BenchmarkId::new(name, size), |bencher| {
                    bencher.iter(|| Schedule::new(&program.func, toy))
                });
            }
            for Stage { name, prepare, run } in STAGES {
                let start = || {
                    let mut schedule = Schedule::new(&program.func, &clustering);
                    prepare(&mut schedule);
                    schedule
                };
                group.bench_function(BenchmarkId::new(name, size), |bencher| {
                    bencher.iter_batched_ref(start, run, BatchSize::LargeInput)
                });
            }
        }
        group.finish();
    }
}

criterion_group!(benches, scheduler);
criterion_main!(benches);
