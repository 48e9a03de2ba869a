//! Compiles and runs kernels for the other tests.

use comber_amdgpu_sim::{Kernel, Launch, Outcome};
use comber_target_amdgpu::{FileType, Options, compile};

/// One of each family.
pub const PROCESSORS: [&str; 5] = ["gfx942", "gfx1100", "gfx90a", "gfx950", "gfx1201"];

/// Options that check the code after each pass.
pub fn verifying(cpu: &str) -> Options {
    let mut options = Options::for_cpu(cpu);
    options.instrumentation.verify = true;
    options
}

pub fn text(source: &str, options: &Options) -> String {
    String::from_utf8(compile(source, options).unwrap_or_else(|error| panic!("{error}\n{source}")).bytes).unwrap()
}

pub fn assembly(source: &str, cpu: &str) -> String {
    let mut options = verifying(cpu);
    options.file_type = FileType::Assembly;
    text(source, &options)
}

/// Runs `@k` on a buffer with one word for each work-item, and gives what it leaves there.
pub fn run(code: &[u8], words: &[u32]) -> Vec<u32> {
    let outcome = Kernel::load(code, "k").unwrap().run(&launch_on(words)).unwrap();
    words_left_by(&outcome)
}

/// One work-group, and a buffer with one word for each work-item.
pub fn launch_on(words: &[u32]) -> Launch {
    let buffer: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let mut launch = Launch::new([1, 1, 1], [words.len() as u32, 1, 1]).buffer(buffer);
    launch.allowed.clear();
    launch
}

pub fn words_left_by(outcome: &Outcome) -> Vec<u32> {
    outcome.buffer(0).unwrap().as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect()
}

/// Runs `@k` on the numbers below 64, on each processor and with and without optimisation.
pub fn check_results(source: &str, expected: impl Fn(u32) -> u32) {
    let inputs: Vec<u32> = (0..64).collect();
    let expected: Vec<u32> = inputs.iter().copied().map(expected).collect();
    for (cpu, level) in PROCESSORS.into_iter().flat_map(|cpu| [(cpu, 0), (cpu, 2)]) {
        let mut options = verifying(cpu);
        options.opt_level = level;
        let code = compile(source, &options).unwrap_or_else(|error| panic!("{error}\n{source}")).bytes;
        assert_eq!(run(&code, &inputs), expected, "{cpu} -O{level}\n{source}");
    }
}

/// A kernel in which each work-item replaces its word, `%x`, with `%result`.
pub fn kernel(attributes: &str, body: &str) -> String {
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %buffer) {attributes} {{
        entry:
          %item = call i32 @llvm.amdgcn.workitem.id.x()
          %own = getelementptr i32, ptr addrspace(1) %buffer, i32 %item
          %x = load i32, ptr addrspace(1) %own
          {body}
          store i32 %result, ptr addrspace(1) %own
          ret void
        }}
        declare i32 @llvm.amdgcn.workitem.id.x()"
    )
}

/// Counts the steps from `%x` to 1, in a loop that lanes leave at different times.
pub const COLLATZ: &str = "
      br label %loop
    loop:
      %n = phi i32 [ %x, %entry ], [ %next, %latch ]
      %result = phi i32 [ 0, %entry ], [ %more, %latch ]
      %is_done = icmp ule i32 %n, 1
      br i1 %is_done, label %exit, label %step
    step:
      %is_odd = trunc i32 %n to i1
      br i1 %is_odd, label %odd, label %even
    odd:
      %tripled = mul i32 %n, 3
      %up = add i32 %tripled, 1
      br label %latch
    even:
      %down = udiv i32 %n, 2
      br label %latch
    latch:
      %next = phi i32 [ %up, %odd ], [ %down, %even ]
      %more = add i32 %result, 1
      br label %loop
    exit:";
