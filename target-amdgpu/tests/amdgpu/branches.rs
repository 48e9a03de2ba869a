//! Control flow by the hundred, and more scalars than the VGPRs have lanes for.

use comber_target_amdgpu::{KernelResources, compile};

use crate::support::{PROCESSORS, check_results, kernel, verifying};

fn resources(source: &str, cpu: &str) -> KernelResources {
    compile(source, &verifying(cpu)).unwrap().kernels.remove(0)
}

fn assert_no_spills(source: &str) {
    for cpu in PROCESSORS {
        let resources = resources(source, cpu);
        assert_eq!((resources.spilled_sgprs, resources.spilled_vgprs), (0, 0), "{cpu}");
    }
}

/// A kernel that calls `body`, which makes `%result` of `%x`, in its odd lanes. The even ones keep their value.
fn in_callee(attributes: &str, body: &str) -> String {
    let call = "%is_odd = trunc i32 %x to i1
          br i1 %is_odd, label %call, label %join
        call:
          %called = call i32 @f(i32 %x)
          br label %join
        join:
          %result = phi i32 [ %x, %entry ], [ %called, %call ]";
    let callee =
        format!("define internal i32 @f(i32 %x) noinline {attributes} {{\nentry:\n{body}\nret i32 %result\n}}");
    format!("{}\n{callee}\n{OPAQUE}", kernel("", call))
}

fn in_odd_lanes(expected: impl Fn(u32) -> u32) -> impl Fn(u32) -> u32 {
    move |x| if x % 2 == 1 { expected(x) } else { x }
}

const OPAQUE: &str = "define internal i32 @opaque(i32 %x) noinline { %y = xor i32 %x, 1\n ret i32 %y }";

const EXITS: u32 = 120;

/// Where the exits of a loop lead.
#[derive(Clone, Copy, PartialEq)]
enum Exits {
    ToOneBlock,
    ToOwnBlocks,
}

/// Each trip tests `%x + 150 * trip` against many numbers. Every exit has a value of its own.
fn loop_with_exits(exits: Exits) -> String {
    let own_code = exits == Exits::ToOwnBlocks;
    let mut body = format!(
        "br label %head
        head:
          %trip = phi i32 [ 0, %entry ], [ %next, %step{EXITS} ]
          %shift = mul i32 %trip, 150
          %probe = add i32 %x, %shift
          br label %step0\n"
    );
    let mut results = Vec::new();
    for exit in 0..EXITS {
        let target = if own_code { format!("exit{exit}") } else { "end".to_owned() };
        body += &format!(
            "step{exit}:
              %value{exit} = load volatile i32, ptr addrspace(4) @zero
              %sum{exit} = add i32 %probe, %value{exit}
              %hit{exit} = icmp eq i32 %sum{exit}, {}
              br i1 %hit{exit}, label %{target}, label %step{}\n",
            exit_number(exit),
            exit + 1
        );
        if own_code {
            body += &format!("exit{exit}:\n %own{exit} = mul i32 %sum{exit}, {exit}\n br label %end\n");
            results.push(format!("[ %own{exit}, %exit{exit} ]"));
        } else {
            results.push(format!("[ {exit}, %step{exit} ]"));
        }
    }
    body + &format!(
        "step{EXITS}:
          %next = add i32 %trip, 1
          %goes_on = icmp ult i32 %next, 3
          br i1 %goes_on, label %head, label %end
        end:
          %result = phi i32 [ 999, %step{EXITS} ], {}",
        results.join(", ")
    )
}

fn exit_number(exit: u32) -> u32 {
    exit * 37 % 400
}

fn exit_taken(x: u32) -> Option<u32> {
    (0..3).find_map(|trip| (0..EXITS).find(|&exit| exit_number(exit) == x + 150 * trip))
}

const ZERO: &str = "\n@zero = addrspace(4) global i32 0";

#[test]
fn lanes_that_break_to_one_block_wait_in_one_mask() {
    let source = kernel("", &loop_with_exits(Exits::ToOneBlock)) + ZERO;
    check_results(&source, |x| exit_taken(x).unwrap_or(999));
    assert_no_spills(&source);
}

#[test]
fn lanes_that_leave_for_many_blocks_are_parked() {
    let expected = |x| exit_taken(x).map_or(999, |exit| exit * exit_number(exit));
    let source = kernel("", &loop_with_exits(Exits::ToOwnBlocks)) + ZERO;
    check_results(&source, expected);
    assert_no_spills(&source);
    check_results(&(in_callee("", &loop_with_exits(Exits::ToOwnBlocks)) + ZERO), in_odd_lanes(expected));
}

const CASES: u32 = 100;

/// Each case of a switch falls through to the next, up to a multiple of eight. A flag and a sum go along.
fn falling_switch() -> String {
    let cases: String = (0..CASES).map(|case| format!("i32 {case}, label %case{case} ")).collect();
    let mut body = format!("switch i32 %x, label %end [ {cases} ]\n");
    let mut results = vec!["[ 0, %entry ]".to_owned()];
    for case in 0..CASES {
        let mut sums = "[ 1, %entry ]".to_owned();
        let mut flags = "[ true, %entry ]".to_owned();
        if case % 8 != 0 {
            let above = case - 1;
            sums += &format!(", [ %new{above}, %case{above} ]");
            flags += &format!(", [ %flipped{above}, %case{above} ]");
        }
        body += &format!(
            "case{case}:
              %sum{case} = phi i32 {sums}
              %flag{case} = phi i1 {flags}
              %called{case} = call i32 @opaque(i32 %sum{case})
              %step{case} = select i1 %flag{case}, i32 {case}, i32 1000
              %new{case} = add i32 %called{case}, %step{case}
              %flipped{case} = xor i1 %flag{case}, true\n"
        );
        if case % 8 == 7 || case == CASES - 1 {
            body += "br label %end\n";
            results.push(format!("[ %new{case}, %case{case} ]"));
        } else {
            body += &format!("br label %case{}\n", case + 1);
        }
    }
    body + &format!("end:\n %result = phi i32 {}", results.join(", "))
}

fn falling_sum(x: u32) -> u32 {
    let mut sum = 1;
    for case in x..=x | 7 {
        sum = (sum ^ 1) + if (case - x).is_multiple_of(2) { case } else { 1000 };
    }
    sum
}

#[test]
fn parked_lanes_keep_their_flags_and_survive_calls() {
    check_results(&(kernel("", &falling_switch()) + "\n" + OPAQUE), falling_sum);
    check_results(&in_callee("", &falling_switch()), in_odd_lanes(falling_sum));
}

#[test]
fn a_switch_that_covers_its_type_reaches_each_case() {
    let body = "%low = trunc i32 %x to i3
          switch i3 %low, label %never [ i3 0, label %a  i3 1, label %a  i3 2, label %b  i3 3, label %c
                                         i3 4, label %a  i3 5, label %b  i3 6, label %b  i3 7, label %c ]
        a:
          %from_a = load volatile i32, ptr addrspace(1) %own
          br label %end
        b:
          fence syncscope(\"wavefront\") seq_cst
          br label %end
        c:
          store volatile i32 0, ptr addrspace(1) %own
          br label %end
        never:
          br label %end
        end:
          %result = phi i32 [ %from_a, %a ], [ 100, %b ], [ 200, %c ], [ 300, %never ]";
    check_results(&kernel("", body), |x| [x, x, 100, 200, x, 100, 100, 200][x as usize % 8]);
}

const SCALARS: u32 = 1500;

/// Keeps many scalars across a divergent branch that takes some of them up, and then uses them all.
fn many_scalars(in_branch: &str) -> String {
    let mut body = "%seed0 = load volatile i32, ptr addrspace(4) @zero
        %scalar0 = call i32 @llvm.amdgcn.readfirstlane(i32 %seed0)\n"
        .to_owned();
    for index in 1..=SCALARS {
        body += &format!(
            "%scalar{index} = call i32 asm sideeffect \"s_add_u32 $0, $1, 3\", \"=s,s,~{{scc}}\"(i32 %scalar{})\n",
            index - 1
        );
    }
    body += &format!(
        "%is_low = icmp ult i32 %x, 20
          br i1 %is_low, label %low, label %all
        low:
          %early = add i32 %x, %scalar700
          {in_branch}
          br label %all
        all:
          %sum0 = phi i32 [ %x, %entry ], [ %late, %low ]\n"
    );
    for index in 1..=SCALARS {
        body += &format!(
            "%sum{index} = call i32 asm sideeffect \"v_xor_b32 $0, $1, $2\", \"=v,s,v\"(i32 %scalar{index}, i32 %sum{})\n",
            index - 1
        );
    }
    body + &format!("%result = add i32 %sum{SCALARS}, 0")
}

fn scalar_sum(x: u32) -> u32 {
    let start = if x < 20 { (x + 3 * 700) ^ 1 } else { x };
    (1..=SCALARS).fold(start, |sum, index| sum ^ (3 * index))
}

#[test]
fn scalars_go_on_to_scratch_when_the_vgprs_are_few() {
    let source = kernel("\"amdgpu-num-vgpr\"=\"12\"", &many_scalars("%late = xor i32 %early, 1")) + ZERO;
    check_results(&source, scalar_sum);
    for cpu in PROCESSORS {
        let resources = resources(&source, cpu);
        assert!(resources.vgprs <= 24 && resources.scratch_bytes > 0, "{cpu}: {resources:?}");
    }
}

#[test]
fn a_callee_that_makes_calls_keeps_its_scalars_within_its_share() {
    let body = many_scalars("%late = call i32 @opaque(i32 %early)");
    check_results(&(in_callee("\"amdgpu-num-vgpr\"=\"48\"", &body) + ZERO), in_odd_lanes(scalar_sum));
}
