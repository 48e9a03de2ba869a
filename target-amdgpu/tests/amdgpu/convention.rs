//! Callers and callees in separate modules: both compiled by comber, and each against the other compiled by llc.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use comber_amdgpu_sim::Kernel;
use comber_target_amdgpu::{FileType, Input, compile, compile_linked};

use crate::support::{kernel, launch_on, run, verifying, words_left_by};

const WAVE64: &str = "+wavefrontsize64";
const TARGETS: [(&str, &str); 5] =
    [("gfx90a", ""), ("gfx942", ""), ("gfx1100", ""), ("gfx1100", WAVE64), ("gfx1201", "")];
const IN_SCALAR_REGISTERS: &str = "in scalar registers";
const MUTUAL_RECURSION: &str = "mutual recursion";
const ITEMS: u32 = 96;

struct Pair {
    name: &'static str,
    /// The module of a kernel that turns `%x` into `%result`.
    caller: String,
    callee: String,
    expected: fn(u32) -> u32,
}

fn pair(name: &'static str, [body, rest, callee]: [&str; 3], expected: fn(u32) -> u32) -> Pair {
    let caller = format!("{}\n{rest}", kernel("", body));
    Pair { name, caller, callee: callee.to_owned(), expected }
}

fn lines(count: u32, line: impl Fn(u32) -> String) -> String {
    (0..count).map(line).collect::<Vec<_>>().join("\n")
}

fn narrow_and_aggregate() -> Pair {
    let body = "%byte = trunc i32 %x to i8
        %flag = trunc i32 %x to i1
        %short = trunc i32 %x to i16
        %shorts = insertelement <3 x i16> <i16 1, i16 2, i16 0>, i16 %short, i32 2
        %bytes = insertelement <3 x i8> <i8 3, i8 0, i8 5>, i8 %byte, i32 1
        %long = zext i32 %x to i48
        %both = insertvalue {i48, [2 x half]} {i48 0, [2 x half] [half 1.0, half 8.0]}, i48 %long, 0
        %got = call {i16, <2 x i8>, double} @f(i8 signext %byte, i1 %flag, <3 x i16> %shorts, <3 x i8> %bytes,
                                               {i48, [2 x half]} %both)
        %first = extractvalue {i16, <2 x i8>, double} %got, 0
        %pair = extractvalue {i16, <2 x i8>, double} %got, 1
        %second = bitcast <2 x i8> %pair to i16
        %real = extractvalue {i16, <2 x i8>, double} %got, 2
        %low = add i16 %first, %second
        %wide = zext i16 %low to i32
        %whole = fptosi double %real to i32
        %negative = call signext i8 @negate(i8 zeroext %byte)
        %extended = sext i8 %negative to i32
        %sum = add i32 %wide, %whole
        %result = add i32 %sum, %extended";
    let rest = "declare {i16, <2 x i8>, double} @f(i8 signext, i1, <3 x i16>, <3 x i8>, {i48, [2 x half]})
        declare signext i8 @negate(i8 zeroext)";
    let callee = "define {i16, <2 x i8>, double} @f(i8 signext %byte, i1 %flag, <3 x i16> %shorts, <3 x i8> %bytes,
                                                    {i48, [2 x half]} %both) noinline {
          %short = extractelement <3 x i16> %shorts, i32 2
          %chosen = select i1 %flag, i16 %short, i16 7
          %pair = shufflevector <3 x i8> %bytes, <3 x i8> poison, <2 x i32> <i32 1, i32 2>
          %long = extractvalue {i48, [2 x half]} %both, 0
          %eight = extractvalue {i48, [2 x half]} %both, 1, 1
          %signed = sext i8 %byte to i48
          %total = add i48 %long, %signed
          %real = sitofp i48 %total to double
          %scale = fpext half %eight to double
          %scaled = fmul double %real, %scale
          %a = insertvalue {i16, <2 x i8>, double} poison, i16 %chosen, 0
          %b = insertvalue {i16, <2 x i8>, double} %a, <2 x i8> %pair, 1
          %c = insertvalue {i16, <2 x i8>, double} %b, double %scaled, 2
          ret {i16, <2 x i8>, double} %c
        }
        define signext i8 @negate(i8 zeroext %byte) noinline {
          %negative = sub i8 0, %byte
          ret i8 %negative
        }";
    pair("narrow and aggregate", [body, rest, callee], |x| {
        let low = if x % 2 == 1 { x } else { 7 } + (x & 0xff) + 0x500;
        (low as i32 + 8 * (x as i32 + i32::from(x as i8)) + i32::from((x as i8).wrapping_neg())) as u32
    })
}

fn on_the_stack() -> Pair {
    let body = "%one = insertelement <48 x i32> splat (i32 1), i32 %x, i32 35
        %object = alloca [5 x i32], align 16, addrspace(5)
        %filled = alloca [2 x i32], addrspace(5)
        %last = getelementptr i32, ptr addrspace(5) %object, i32 4
        store i32 %x, ptr addrspace(5) %last
        %short = trunc i32 %x to i16
        %got = call <48 x i32> @f(<48 x i32> %one, ptr addrspace(5) byval([5 x i32]) align 16 %object, i16 %short, i1 true)
        call void @fill(ptr addrspace(5) sret([2 x i32]) %filled, i32 %x)
        %a = extractelement <48 x i32> %got, i32 35
        %b = extractelement <48 x i32> %got, i32 47
        %unchanged = load i32, ptr addrspace(5) %last
        %second = getelementptr i32, ptr addrspace(5) %filled, i32 1
        %c = load i32, ptr addrspace(5) %second
        %ab = add i32 %a, %b
        %abc = add i32 %ab, %c
        %result = add i32 %abc, %unchanged";
    let rest = "declare <48 x i32> @f(<48 x i32>, ptr addrspace(5) byval([5 x i32]) align 16, i16, i1)
        declare void @fill(ptr addrspace(5) sret([2 x i32]), i32)";
    let callee = "define <48 x i32> @f(<48 x i32> %v, ptr addrspace(5) byval([5 x i32]) align 16 %object, i16 %short,
                                       i1 %flag) noinline {
          %last = getelementptr i32, ptr addrspace(5) %object, i32 4
          %x = load i32, ptr addrspace(5) %last
          store volatile i32 0, ptr addrspace(5) %last
          %wide = zext i16 %short to i32
          %bit = zext i1 %flag to i32
          %sum = add i32 %x, %wide
          %all = add i32 %sum, %bit
          %doubled = add <48 x i32> %v, %v
          %result = insertelement <48 x i32> %doubled, i32 %all, i32 47
          ret <48 x i32> %result
        }
        define void @fill(ptr addrspace(5) sret([2 x i32]) %out, i32 %x) noinline {
          %local = alloca i32, align 128, addrspace(5)
          store volatile i32 %x, ptr addrspace(5) %local
          %address = ptrtoint ptr addrspace(5) %local to i32
          %misalignment = and i32 %address, 127
          %again = load volatile i32, ptr addrspace(5) %local
          %sum = add i32 %again, %misalignment
          %second = getelementptr i32, ptr addrspace(5) %out, i32 1
          store i32 %sum, ptr addrspace(5) %second
          ret void
        }";
    pair("on the stack", [body, rest, callee], |x| 6 * x + 1)
}

/// The attributes free the registers of implicit inputs for `inreg` arguments, but never `v31`.
fn in_scalar_registers() -> Pair {
    let waived = r#""amdgpu-no-queue-ptr" "amdgpu-no-dispatch-id" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y"
        "amdgpu-no-workitem-id-z""#;
    let values: Vec<String> = (0..24).map(|index| format!("i32 {}", 1 << index)).collect();
    let body = format!(
        "%many = insertelement <32 x i32> zeroinitializer, i32 %x, i32 29
        %result = call i32 @f(<24 x i32> inreg <{}>, <32 x i32> %many)",
        values.join(", ")
    );
    let rest = format!("declare i32 @f(<24 x i32> inreg, <32 x i32>) {waived}");
    let terms = lines(24, |index| {
        let before = if index == 0 { "%x".to_owned() } else { format!("%sum{}", index - 1) };
        let factor = index + 1;
        format!(
            "%word{index} = extractelement <24 x i32> %scalars, i32 {index}
            %term{index} = mul i32 %word{index}, {factor}
            %sum{index} = add i32 {before}, %term{index}"
        )
    });
    let callee = format!(
        "define i32 @f(<24 x i32> inreg %scalars, <32 x i32> %many) noinline {waived} {{
          %x = extractelement <32 x i32> %many, i32 29
          {terms}
          ret i32 %sum23
        }}"
    );
    let expected = |x| x + (0..24).map(|index| (index + 1) << index).sum::<u32>();
    pair(IN_SCALAR_REGISTERS, [&body, &rest, &callee], expected)
}

fn implicit_inputs() -> Pair {
    let callee = "define i32 @f() noinline {
          %inner = call i32 @inner()
          ret i32 %inner
        }
        define internal i32 @inner() noinline {
          %item = call i32 @llvm.amdgcn.workitem.id.x()
          %row = call i32 @llvm.amdgcn.workitem.id.y()
          %group = call i32 @llvm.amdgcn.workgroup.id.z()
          %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
          %grid = getelementptr i8, ptr addrspace(4) %packet, i32 12
          %items = load i32, ptr addrspace(4) %grid
          %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
          %groups = load i32, ptr addrspace(4) %hidden
          %a = add i32 %item, %row
          %b = add i32 %a, %group
          %c = add i32 %b, %items
          %d = add i32 %c, %groups
          ret i32 %d
        }";
    pair("implicit inputs", ["%result = call i32 @f()", "declare i32 @f()", callee], |x| x / 3 + ITEMS + 1)
}

/// The two sides call each other in turn, through a pointer that differs between lanes.
fn mutual_recursion() -> Pair {
    let body = "%depth = and i32 %x, 7
        %result = call i32 @down(i32 %depth, ptr @doubling, ptr @adding)";
    let step = |name: &str, operation: &str| {
        format!(
            "define i32 @{name}(i32 %n) noinline {{
              %less = sub i32 %n, 1
              %below = call i32 @down(i32 %less, ptr @doubling, ptr @adding)
              %result = {operation}
              ret i32 %result
            }}"
        )
    };
    let steps = [step("doubling", "shl i32 %below, 1"), step("adding", "add i32 %below, %n")];
    let callee = "define i32 @down(i32 %n, ptr %if_odd, ptr %if_even) noinline {
          %is_done = icmp eq i32 %n, 0
          br i1 %is_done, label %done, label %more
        more:
          %is_odd = trunc i32 %n to i1
          %next = select i1 %is_odd, ptr %if_odd, ptr %if_even
          %result = call i32 %next(i32 %n)
          ret i32 %result
        done:
          ret i32 1
        }";
    let rest = format!("declare i32 @down(i32, ptr, ptr)\n{}", steps.join("\n"));
    pair(MUTUAL_RECURSION, [body, &rest, callee], |x| {
        (1..=x & 7).fold(1, |below, n| if n % 2 == 1 { 2 * below } else { below + n })
    })
}

/// Values of both banks live across a call that only some lanes make, of a function that overwrites every register.
fn preserved_registers() -> Pair {
    let define = lines(30, |n| {
        format!(
            "%v{n} = call i32 asm sideeffect \"v_or_b32 $0, {n}, $1\", \"=v,v\"(i32 %x)
            %s{n} = call i32 asm sideeffect \"s_mov_b32 $0, {n}\", \"=s\"()"
        )
    });
    let sums = lines(30, |n| {
        let before = if n == 0 { "%got".to_owned() } else { format!("%sum{}", n - 1) };
        format!("%both{n} = add i32 %v{n}, %s{n}\n%sum{n} = add i32 {before}, %both{n}")
    });
    let body = format!(
        "{define}
          %is_odd = trunc i32 %x to i1
          br i1 %is_odd, label %call, label %join
        call:
          %called = call i32 @f(i32 %x)
          br label %join
        join:
          %got = phi i32 [ %called, %call ], [ 0, %entry ]
          {sums}
          %result = add i32 %sum29, 0"
    );
    let mut text = String::new();
    let mut clobbers = Vec::new();
    // gfx90a keeps the stack's resource in s0 to s3. The stack, frame and base pointers are s32 to s34.
    for number in (4..32).chain(35..96) {
        text += &format!("s_mov_b32 s{number}, -1\\0A");
        clobbers.push(format!("~{{s{number}}}"));
    }
    for number in 0..56 {
        text += &format!("v_mov_b32 v{number}, -1\\0A");
        clobbers.push(format!("~{{v{number}}}"));
    }
    let callee = format!(
        "define i32 @f(i32 %x) noinline {{
          call void asm sideeffect \"{text}\", \"{}\"()
          ret i32 %x
        }}",
        clobbers.join(",")
    );
    let expected = |x| x % 2 * x + (0..30).map(|n| (x | n) + n).sum::<u32>();
    pair("preserved registers", [&body, "declare i32 @f(i32)", &callee], expected)
}

fn pairs() -> [Pair; 6] {
    [narrow_and_aggregate, on_the_stack, in_scalar_registers, implicit_inputs, mutual_recursion, preserved_registers]
        .map(|make| make())
}

impl Pair {
    fn sources(&self) -> [String; 2] {
        [self.caller.clone(), self.callee.clone()]
    }

    fn expected_words(&self) -> Vec<u32> {
        inputs().into_iter().map(self.expected).collect()
    }

    fn check(&self, code: &[u8], how: &str) {
        assert_eq!(run(code, &inputs()), self.expected_words(), "{}, {how}", self.name);
    }

    /// In wave64, llc's `down` makes a call while its select still reads VCC, and its next activation rewrites VCC
    /// without a wait. No code in between can be blamed for that.
    fn check_despite_llcs_erratum(&self, code: &[u8]) {
        let mut launch = launch_on(&inputs());
        launch.tolerate_errata = true;
        let outcome = Kernel::load(code, "k").unwrap().run(&launch).unwrap();
        let erratum = outcome.erratum().expect("llc's code meets the erratum");
        assert!(erratum.instruction.starts_with("v_cndmask_b32"), "{erratum}");
        assert_eq!(words_left_by(&outcome), self.expected_words());
    }
}

fn inputs() -> Vec<u32> {
    (0..ITEMS).map(|item| 3 * item).collect()
}

#[test]
fn callers_and_callees_agree() {
    for pair in pairs() {
        for (cpu, features) in TARGETS {
            for level in [0, 2] {
                let mut options = verifying(cpu);
                let sources = pair.sources();
                options.features = features.to_owned();
                options.opt_level = level;
                let code = compile_linked(&sources.each_ref().map(|source| Input::text("", source)), &options).unwrap();
                pair.check(&code.bytes, &format!("{cpu} {features} -O{level}"));
            }
        }
    }
}

fn llc(source: &str, cpu: &str, features: &str, object: &Path) {
    // llc takes an unknown callee to use no more registers than the functions that it sees.
    let most = if cpu.starts_with("gfx9") { "~{v63},~{a63},~{s101}" } else { "~{v127},~{s105}" };
    let greedy = format!("define void @greedy() {{\n call void asm sideeffect \"\", \"{most}\"()\n ret void\n}}");
    let mut command = Command::new("llc-22");
    command.args(["-mtriple=amdgcn-amd-amdhsa", "-filetype=obj", "-mcpu", cpu, "-mattr", features, "-o"]).arg(object);
    let mut child = command.stdin(Stdio::piped()).spawn().expect("llc-22 is installed");
    child.stdin.take().unwrap().write_all(format!("{source}\n{greedy}").as_bytes()).unwrap();
    assert!(child.wait().unwrap().success());
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Side {
    Caller,
    Callee,
}

/// Compiles one of the two sides with llc.
fn check_with_llc(side: Side) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let objects = ["comber", "llc"].map(|name| folder.join(format!("convention-{side:?}-{name}.o")));
    for pair in pairs() {
        for (cpu, features) in TARGETS {
            // llc's callers there put `inreg` arguments in s0 to s3, where its own callees expect the stack's resource.
            if side == Side::Caller && pair.name == IN_SCALAR_REGISTERS && cpu == "gfx90a" {
                continue;
            }
            let mut options = verifying(cpu);
            let [caller, callee] = pair.sources();
            let [for_llc, for_comber] = if side == Side::Caller { [caller, callee] } else { [callee, caller] };
            options.features = features.to_owned();
            options.file_type = FileType::Relocatable;
            std::fs::write(&objects[0], compile(&for_comber, &options).unwrap().bytes).unwrap();
            llc(&for_llc, cpu, features, &objects[1]);
            let linked = Command::new("ld.lld-22").args(["-shared", "-o", "-"]).args(&objects).output().unwrap();
            assert!(linked.status.success(), "{}", String::from_utf8_lossy(&linked.stderr));
            if side == Side::Callee && pair.name == MUTUAL_RECURSION && features == WAVE64 {
                pair.check_despite_llcs_erratum(&linked.stdout);
            } else {
                pair.check(&linked.stdout, &format!("{cpu} {features}"));
            }
        }
    }
}

#[test]
#[ignore = "needs llc-22 and ld.lld-22"]
fn a_kernel_from_llc_calls_functions_from_comber() {
    check_with_llc(Side::Caller);
}

#[test]
#[ignore = "needs llc-22 and ld.lld-22"]
fn a_kernel_from_comber_calls_functions_from_llc() {
    check_with_llc(Side::Callee);
}
