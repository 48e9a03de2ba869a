//! The bytes depend neither on what a compiler did before nor on the threads.

use comber_target_amdgpu::{Compiler, Options, compile};

use crate::support::{COLLATZ, kernel};

/// Enough kernels to be worth threads. `body` gives each one's.
fn many_kernels(body: impl Fn(usize) -> String) -> String {
    let define = |index| kernel("", &body(index)).replace("@k(", &format!("@k{index}(")).replace("declare", ";");
    (0..800).map(define).collect::<Vec<_>>().join("\n")
}

#[test]
fn a_reused_compiler_gives_the_bytes_of_a_fresh_one() {
    let sources = [kernel("", COLLATZ), kernel("", "%result = mul i32 %x, %x")];
    let options = Options::for_cpu("gfx942");
    let fresh = sources.each_ref().map(|source| compile(source, &options).unwrap().bytes);
    let check = || {
        let mut compiler = Compiler::new();
        for index in [0, 1, 1, 0] {
            assert!(compiler.compile("define", &options).is_err());
            assert_eq!(compiler.compile(&sources[index], &options).unwrap().bytes, fresh[index]);
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(check);
        }
    });
}

#[test]
fn threads_change_neither_the_bytes_nor_the_error() {
    let good = many_kernels(|index| COLLATZ.replace("%n, 3", &format!("%n, {index}")));
    let bad = many_kernels(|index| {
        let control = if index < 90 { 1 } else { 0x200 + index };
        let shuffle = format!("call i32 @llvm.amdgcn.mov.dpp.i32(i32 %x, i32 {control}, i32 15, i32 15, i1 true)");
        format!("%moved = {shuffle}\n{}", COLLATZ.replace("%x", "%moved"))
    });
    let mut options = Options::for_cpu("gfx1100");
    let bytes = compile(&good, &options).unwrap().bytes;
    let error = compile(&bad, &options).unwrap_err();
    options.parallel = true;
    for threads in [1, 2, 5] {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            assert_eq!(compile(&good, &options).unwrap().bytes, bytes);
            assert_eq!(compile(&bad, &options).unwrap_err().loc, error.loc);
        });
    }
}
