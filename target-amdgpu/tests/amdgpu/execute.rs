//! Kernels compute the right values on the simulator.

use comber_target_amdgpu::{KernelResources, compile};

use crate::support::{COLLATZ, PROCESSORS, kernel, run, verifying};

/// Checks every processor, with and without optimisation.
fn check(source: &str, expected: impl Fn(u32) -> u32) -> Vec<KernelResources> {
    let inputs: Vec<u32> = (0..100).collect();
    let results: Vec<u32> = inputs.iter().map(|&x| expected(x)).collect();
    let mut kernels = Vec::new();
    for cpu in PROCESSORS {
        for level in [0, 2] {
            let mut options = verifying(cpu);
            options.opt_level = level;
            let output = compile(source, &options).unwrap();
            assert_eq!(run(&output.bytes, &inputs), results, "{cpu} -O{level}");
            kernels.extend(output.kernels);
        }
    }
    kernels
}

#[test]
fn lanes_leave_a_loop_at_different_times() {
    let step = |&n: &u32| match n {
        0 | 1 => None,
        _ if n % 2 == 1 => Some(3 * n + 1),
        _ => Some(n / 2),
    };
    check(&kernel("", COLLATZ), |x| std::iter::successors(Some(x), step).count() as u32 - 1);
}

#[test]
fn lanes_enter_a_cycle_at_different_blocks() {
    let body = "
          %is_odd = trunc i32 %x to i1
          br i1 %is_odd, label %double, label %add
        add:
          %a = phi i32 [ %x, %entry ], [ %result, %double ]
          %sum = add i32 %a, 7
          br label %double
        double:
          %b = phi i32 [ %x, %entry ], [ %sum, %add ]
          %result = shl i32 %b, 1
          %is_small = icmp ult i32 %result, 500
          br i1 %is_small, label %add, label %exit
        exit:";
    check(&kernel("", body), |x| {
        let mut value = if x % 2 == 1 { x * 2 } else { (x + 7) * 2 };
        while value < 500 {
            value = (value + 7) * 2;
        }
        value
    });
}

#[test]
fn spills_keep_the_values_of_inactive_lanes() {
    const VALUES: u32 = 40;
    let lines = |line: &dyn Fn(u32) -> String| (0..VALUES).map(line).collect::<Vec<_>>().join("\n");
    let load = |name: &str| lines(&|i| format!("%{name}{i} = load volatile i32, ptr addrspace(1) %own"));
    let fold = |name: &str, start: &str| {
        let steps = lines(&|i| {
            format!(
                "%{name}.scaled{i} = mul i32 %{name}.sum{i}, 3\n%{name}.sum{} = add i32 %{name}.scaled{i}, %{name}{i}",
                i + 1
            )
        });
        format!("%{name}.sum0 = add i32 {start}, 1\n{steps}")
    };
    let body = format!(
        "{}
          %is_odd = trunc i32 %x to i1
          br i1 %is_odd, label %then, label %join
        then:
          {}
          store volatile i32 0, ptr addrspace(1) %own
          {}
          br label %join
        join:
          %start = phi i32 [ 0, %entry ], [ %inner.sum{VALUES}, %then ]
          {}
          %result = add i32 %outer.sum{VALUES}, 0",
        load("outer"),
        load("inner"),
        fold("inner", "%x"),
        fold("outer", "%start"),
    );
    let fold =
        |x: u32, start: u32| (0..VALUES).fold(start.wrapping_add(1), |sum, _| sum.wrapping_mul(3).wrapping_add(x));
    let resources =
        check(&kernel(r#""amdgpu-num-vgpr"="12""#, &body), |x| fold(x, if x % 2 == 1 { fold(x, x) } else { 0 }));
    assert!(resources.iter().all(|kernel| kernel.spilled_vgprs > 0));
}

#[test]
fn the_exponent_of_frexp_keeps_its_sign_in_any_width() {
    for ty in ["i16", "i64", "i128"] {
        let body = format!(
            "%whole = uitofp i32 %x to float
            %small = fmul float %whole, 0x3F50000000000000
            %pair = call {{float, {ty}}} @llvm.frexp(float %small)
            %exponent = extractvalue {{float, {ty}}} %pair, 1
            %is_negative = icmp slt {ty} %exponent, 0
            %result = zext i1 %is_negative to i32"
        );
        check(&kernel("", &body), |x| (x != 0).into());
    }
}

#[test]
fn what_cannot_be_compiled_is_named_and_located() {
    for (line, name) in [
        ("%result = frobnicate i32 %x", "frobnicate"),
        ("%result = add i32 %x, %missing", "missing"),
        ("%result = call i32 @llvm.amdgcn.nothing(i32 %x)", "llvm.amdgcn.nothing"),
        ("%result = va_arg ptr null, i32", "va_arg"),
    ] {
        let source = kernel("", line);
        let error = compile(&source, &verifying("gfx942")).err().unwrap();
        let start = source.find(line).unwrap();
        assert!(error.message.contains(name), "{error}");
        assert!((start..start + line.len()).contains(&(error.loc.0 as usize)), "{error}");
    }
}
