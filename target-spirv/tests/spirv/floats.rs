//! Float operations on real runtimes, bit for bit against Rust's, in each width and on both kinds of module.

use half::f16;

use crate::oracles::{launch_groups, save, validate};
use crate::support::{Module, verifying};

const GROUP: usize = 64;
/// What the module stores for any NaN.
const NAN: u64 = u64::MAX;

#[derive(Clone, Copy, PartialEq)]
enum Width {
    Half = 16,
    Single = 32,
    Double = 64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Kernel,
    Shader,
}

const EVERY_WIDTH: &[Width] = &[Width::Half, Width::Single, Width::Double];

impl Width {
    fn name(self) -> &'static str {
        match self {
            Width::Half => "half",
            Width::Single => "float",
            Width::Double => "double",
        }
    }

    fn value(self, bits: u64) -> f64 {
        match self {
            Width::Half => f16::from_bits(bits as u16).into(),
            Width::Single => f32::from_bits(bits as u32).into(),
            Width::Double => f64::from_bits(bits),
        }
    }

    fn bits(self, value: f64) -> u64 {
        match self {
            // Of the two neighbours, the nearer: a conversion by way of `f32` would round twice.
            Width::Half => {
                let single = value as f32;
                let is_exact = f64::from(single) == value || value.is_nan();
                let toward_zero = single.to_bits() - u32::from(f64::from(single).abs() > value.abs());
                f16::from_f32(f32::from_bits(toward_zero | u32::from(!is_exact))).to_bits().into()
            }
            Width::Single => (value as f32).to_bits().into(),
            Width::Double => value.to_bits(),
        }
    }

    fn mask(self) -> u64 {
        u64::MAX >> (64 - self as u32)
    }
}

/// Instructions that compute `%r` from `%a`, `%b` and `%c` of type `T`, whose integer type is `I`.
struct Operation {
    name: &'static str,
    code: &'static str,
    expected: fn(Width, [f64; 3]) -> f64,
}

fn source(operation: &Operation, width: Width, kind: Kind, lanes: u32) -> String {
    let buffer = r#"target("spirv.VulkanBuffer", [0 x [4 x i64]], 12, 1)"#;
    let (start, pointer) = if kind == Kind::Shader {
        let start = format!(
            r#"target triple = "spirv1.6-unknown-vulkan1.3-compute"
            define void @test() "hlsl.shader"="compute" "hlsl.numthreads"="{GROUP},1,1" {{
            %buffer = call {buffer} @llvm.spv.resource.handlefrombinding(i32 0, i32 0, i32 1, i32 0, ptr null)
            %item = call i32 @llvm.spv.thread.id(i32 0)
            %row = call ptr addrspace(11) @llvm.spv.resource.getpointer({buffer} %buffer, i32 %item)"#
        );
        (start, "ptr addrspace(11)")
    } else {
        let start = "define spir_kernel void @test(ptr addrspace(1) %buffer) {
            %item = call i64 @llvm.spv.thread.id(i32 0)
            %row = getelementptr [4 x i64], ptr addrspace(1) %buffer, i64 %item";
        (start.to_owned(), "ptr addrspace(1)")
    };
    let float = width.name();
    let int = format!("i{}", width as u32);
    let vector = format!("<{lanes} x {float}>");
    let mut text = start;
    for (index, name) in ["a", "b", "c"].into_iter().enumerate() {
        text += &format!(
            "\n%{name}.at = getelementptr i64, {pointer} %row, i32 {index}
            %{name}.own = load {float}, {pointer} %{name}.at
            %{name} = insertelement {vector} splat ({float} 1.0), {float} %{name}.own, i32 {}",
            lanes - 1
        );
    }
    let code = operation.code.replace('T', &vector).replace('I', &format!("<{lanes} x i32>"));
    let code = code.replace('B', &format!("<{lanes} x i8>"));
    text + &format!(
        "\n{code}
        %own = extractelement {vector} %r, i32 {}
        %bits = bitcast {float} %own to {int}
        %wide = zext {int} %bits to i65
        %long = trunc i65 %wide to i64
        %nan = fcmp uno {float} %own, 0.0
        %out = select i1 %nan, i64 -1, i64 %long
        %out.at = getelementptr i64, {pointer} %row, i32 3
        store i64 %out, {pointer} %out.at
        ret void
        }}",
        lanes - 1
    )
}

fn check(operation: &Operation, width: Width, kind: Kind, lanes: u32, rows: &[[u64; 3]]) {
    let words = |row: [u64; 4]| row.into_iter().flat_map(|long| [long as u32, (long >> 32) as u32]);
    let rows = rows.iter().cycle().take(rows.len().next_multiple_of(GROUP));
    let mut before = Vec::new();
    let mut after = Vec::new();
    for &[a, b, c] in rows.clone() {
        let result = (operation.expected)(width, [a, b, c].map(|bits| width.value(bits)));
        before.extend(words([a, b, c, 0]));
        after.extend(words([a, b, c, if result.is_nan() { NAN } else { width.bits(result) }]));
    }
    let name = format!("{}-{}-{kind:?}-{lanes}", operation.name, width.name());
    let module = Module { source: source(operation, width, kind, lanes), name };
    let path = save(&format!("{}.spv", module.name), &module.compile(&verifying(2)));
    validate(&path, &module.source);
    launch_groups(&path, rows.count() / GROUP, GROUP, &before, &after);
}

fn triples(values: &[u64]) -> Vec<[u64; 3]> {
    let pairs = values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b]));
    pairs.flat_map(|[a, b]| values.iter().map(move |&c| [a, b, c])).collect()
}

/// Every triple of edge cases, then random bits, then random products with sums that nearly cancel them.
fn hard_rows(width: Width) -> Vec<[u64; 3]> {
    let infinity = width.bits(f64::INFINITY);
    let least_normal = infinity & infinity.wrapping_neg();
    let magnitudes = [0, 1, least_normal - 1, least_normal, width.bits(1.0), width.bits(3.0), infinity - 1, infinity];
    let sign = width.bits(-0.0);
    let mut edges: Vec<u64> = magnitudes.into_iter().flat_map(|bits| [bits, bits | sign]).collect();
    edges.push(width.bits(f64::NAN));
    let mut rows = triples(&edges);

    let mut state = 0x9e37_79b9_7f4a_7c15_u64;
    let mut random = move || {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        let bits = state & width.mask();
        if width.value(bits).is_nan() { bits >> 2 } else { bits }
    };
    for _ in 0..4096 {
        let [a, b, c] = [random(), random(), random()];
        let product = width.bits(-width.value(a) * width.value(b));
        rows.extend([
            [a, b, c],
            [a >> 4, b, c >> 5],
            [a, b, product],
            [a, b, product.saturating_sub(c % least_normal)],
        ]);
    }
    rows.retain(|row| !width.value(row[2]).is_nan() || row[2] == width.bits(f64::NAN));
    rows
}

fn fused(width: Width, [a, b, c]: [f64; 3]) -> f64 {
    match width {
        Width::Single => (a as f32).mul_add(b as f32, c as f32).into(),
        // A double loses a part of such a sum only where that is far from any tie between halves, or beyond them all.
        Width::Half | Width::Double => a.mul_add(b, c),
    }
}

const EXACT: &[Operation] = &[
    Operation { name: "fdiv", code: "%r = fdiv T %a, %b", expected: |_, [a, b, _]| a / b },
    Operation { name: "frem", code: "%r = frem T %a, %b", expected: |_, [a, b, _]| a % b },
    Operation { name: "sqrt", code: "%r = call T @llvm.sqrt(T %a)", expected: |_, [a, ..]| a.sqrt() },
    Operation { name: "fma", code: "%r = call T @llvm.fma(T %a, T %b, T %c)", expected: fused },
    Operation {
        name: "frexp-and-ldexp",
        code: "%p = call {T, I} @llvm.frexp(T %a)
            %f = extractvalue {T, I} %p, 0
            %e = extractvalue {T, I} %p, 1
            %lower = sub I %e, splat (i32 3)
            %r = call T @llvm.ldexp(T %f, I %lower)",
        expected: |_, [a, ..]| a / 8.0,
    },
];

#[test]
#[ignore = "needs spirv-val and a Vulkan runtime"]
fn shaders_round_once_and_keep_denormals() {
    for (operation, lanes) in EXACT.iter().zip([2, 3, 1, 5, 2]) {
        for &width in EVERY_WIDTH {
            check(operation, width, Kind::Shader, lanes, &hard_rows(width));
        }
    }
}

#[test]
#[ignore = "needs spirv-val and an OpenCL runtime"]
fn kernels_divide_and_take_roots_exactly() {
    for operation in &EXACT[..3] {
        check(operation, Width::Single, Kind::Kernel, 2, &hard_rows(Width::Single));
    }
}

fn rows_of(width: Width, values: &[f64]) -> Vec<[u64; 3]> {
    let bits: Vec<u64> = values.iter().flat_map(|&value| [width.bits(value), width.bits(-value)]).collect();
    bits.iter().flat_map(|&a| bits.iter().map(move |&b| [a, b, 0])).collect()
}

/// The first of two numbers in an order that puts -0 below +0. A NaN is passed over.
fn first_by(a: f64, b: f64, order: std::cmp::Ordering) -> f64 {
    if b.is_nan() || (!a.is_nan() && a.total_cmp(&b) == order) { a } else { b }
}

#[test]
#[ignore = "needs spirv-val, an OpenCL and a Vulkan runtime"]
fn zeros_are_ordered_and_narrow_conversions_wrap() {
    use std::cmp::Ordering::{Greater, Less};
    let operations = [
        Operation {
            name: "minimumnum",
            code: "%r = call T @llvm.minimumnum(T %a, T %b)",
            expected: |_, [a, b, _]| first_by(a, b, Less),
        },
        Operation {
            name: "maxnum",
            code: "%r = call T @llvm.maxnum(T %a, T %b)",
            expected: |_, [a, b, _]| first_by(a, b, Greater),
        },
        Operation { name: "round", code: "%r = call T @llvm.round(T %a)", expected: |_, [a, ..]| a.round() },
        Operation {
            name: "byte",
            code: "%n = fptoui T %a to B\n%r = uitofp B %n to T",
            expected: |_, [a, ..]| (a as i32 as u8).into(),
        },
    ];
    let values = [0.0, 0.25, 0.5, 2.5, 3.0, 300.0, f64::INFINITY, f64::NAN];
    for operation in &operations {
        for &width in EVERY_WIDTH {
            check(operation, width, Kind::Shader, 2, &rows_of(width, &values));
        }
        check(operation, Width::Single, Kind::Kernel, 2, &rows_of(Width::Single, &values));
    }
}

#[test]
#[ignore = "needs spirv-val and a Vulkan runtime"]
fn shaders_have_the_special_cases_of_c() {
    let power =
        Operation { name: "pow", code: "%r = call T @llvm.pow(T %a, T %b)", expected: |_, [a, b, _]| a.powf(b) };
    let logarithm = Operation { name: "log2", code: "%r = call T @llvm.log2(T %a)", expected: |_, [a, ..]| a.log2() };
    let specials = [0.0, 1.0, f64::INFINITY, f64::NAN];
    let numbers = [1e-40, 0.1, 0.5, 0.999, 1.001, 2.0, 3.0, 5.0, 10.0, 33.0, 1000.0, 1e30];
    for width in [Width::Half, Width::Single] {
        check(&power, width, Kind::Shader, 3, &rows_of(width, &[&specials[..], &numbers].concat()));
        let powers_of_two = [0.25, 1024.0, width.value(1)];
        check(&logarithm, width, Kind::Shader, 1, &rows_of(width, &[&specials[..], &powers_of_two].concat()));
    }
}
