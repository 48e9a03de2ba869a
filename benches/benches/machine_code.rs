//! The assembler and the disassembler, on 100,000 instructions.

use comber_amdgpu_mc::code_object::{Abi, Product, assemble};
use comber_amdgpu_mc::{Subtarget, decode, encode, parse};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};

const INSTRUCTIONS: usize = 100_000;
const SAMPLES: [(&str, &str); 2] =
    [("gfx942", include_str!("../data/gfx942.s")), ("gfx1100", include_str!("../data/gfx1100.s"))];

fn listing(mut code: &[u8], subtarget: &Subtarget) -> String {
    let mut text = String::new();
    while let Ok((inst, size)) = decode(code, subtarget) {
        inst.display(subtarget).write_line(None, &mut text);
        code = &code[size..];
    }
    text
}

fn machine_code(criterion: &mut Criterion) {
    for (processor, sample) in SAMPLES {
        let subtarget: Subtarget = processor.parse().unwrap();
        let lines: Vec<&str> =
            sample.lines().filter(|line| !line.starts_with(';')).cycle().take(INSTRUCTIONS).collect();
        let source = lines.join("\n");
        let mut code = Vec::new();
        for line in lines {
            encode(&parse(line, &subtarget).unwrap(), &subtarget, &mut code).unwrap();
        }
        let mut group = criterion.benchmark_group(processor);
        group.throughput(Throughput::Elements(INSTRUCTIONS as u64)).sample_size(20);
        group.bench_function("assemble", |bencher| {
            bencher.iter(|| assemble(&source, &subtarget, Abi::HsaV6, Product::Relocatable));
        });
        group.bench_function("disassemble", |bencher| bencher.iter(|| listing(&code, &subtarget)));
    }
}

criterion_group!(benches, machine_code);
criterion_main!(benches);
