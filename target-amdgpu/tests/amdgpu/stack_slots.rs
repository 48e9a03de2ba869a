//! Stack objects share scratch memory, but only if they are never live at once.

use comber_target_amdgpu::compile;

use crate::support::{check_results, kernel, verifying};

const ARRAY_BYTES: u32 = 64;

/// Expands the short statements of a test, which are separated by `;`. Any other statement is LLVM IR.
///
/// - `start a` and `end a` are lifetime markers.
/// - `put a VALUE` stores to the lane's element of the array `%a`.
/// - `get a NAME` loads that element. It uses another index, `%same`, so that the load cannot be folded away.
fn expand(statements: &str) -> String {
    let mut text = String::new();
    for (number, statement) in statements.split(';').enumerate() {
        let element = |array: &str, index: &str| {
            format!("%at{number} = getelementptr i32, ptr addrspace(5) %{array}, i32 {index}\n")
        };
        let at = format!("ptr addrspace(5) %at{number}");
        text += &match statement.split_whitespace().collect::<Vec<_>>()[..] {
            ["start", array] => format!("call void @llvm.lifetime.start(ptr addrspace(5) %{array})"),
            ["end", array] => format!("call void @llvm.lifetime.end(ptr addrspace(5) %{array})"),
            ["put", array, value] => element(array, "%slot") + &format!("store i32 {value}, {at}"),
            ["get", array, name] => element(array, "%same") + &format!("{name} = load i32, {at}"),
            _ => statement.to_owned(),
        };
        text.push('\n');
    }
    text
}

/// A function that passes its argument through an unmarked array, and one that changes its own copy of an array.
fn callees() -> String {
    let through = expand("%own = alloca [16 x i32], addrspace(5); put own %v; get own %r");
    let bump = expand("get copy %old; %new = add i32 %old, 1; put copy %new; get copy %r");
    format!(
        "define internal i32 @through(i32 %slot, i32 %same, i32 %v) {{\n{through} ret i32 %r }}
        define internal i32 @bump(i32 %slot, i32 %same, ptr addrspace(5) byval([16 x i32]) %copy) {{\n{bump} ret i32 %r }}"
    )
}

/// Runs statements that have the arrays `%a` and `%b`, and checks how many arrays the scratch memory has room for.
#[track_caller]
fn check(statements: &str, arrays: u32, expected: impl Fn(u32) -> u32) {
    let prologue = "%a = alloca [16 x i32], addrspace(5)
        %b = alloca [16 x i32], addrspace(5)
        %slot = and i32 %x, 15
        %same = and i32 %item, 15
        %is_odd = trunc i32 %x to i1\n";
    let source = kernel("", &(prologue.to_owned() + &expand(statements))) + "\n" + &callees();
    check_results(&source, expected);
    let scratch = compile(&source, &verifying("gfx942")).unwrap().kernels[0].scratch_bytes;
    assert_eq!(scratch / ARRAY_BYTES, arrays, "{source}");
}

#[test]
fn objects_in_turn_share_and_keep_their_order() {
    check(
        "start a; put a %x; get a %first; end a;
        start b; put b 1000; get b %second; end b;
        %result = add i32 %first, %second",
        1,
        |x| x + 1000,
    );
}

/// The first words of `%a` and of `%b` are neighbours, which could be loaded together or stored together.
#[test]
fn accesses_of_objects_in_turn_are_not_merged() {
    check(
        "%a1 = getelementptr i32, ptr addrspace(5) %a, i32 1; %b1 = getelementptr i32, ptr addrspace(5) %b, i32 1;
        start a; store i32 10, ptr addrspace(5) %a; store i32 20, ptr addrspace(5) %a1; put a %x;
        %first = load i32, ptr addrspace(5) %a; end a;
        start b; store i32 300, ptr addrspace(5) %b1; put b 400; %second = load i32, ptr addrspace(5) %b1; end b;
        %result = add i32 %first, %second",
        1,
        |x| match x % 16 {
            0 => x + 300,
            1 => 410,
            _ => 310,
        },
    );
}

#[test]
fn overlapping_objects_do_not_share() {
    let overlapping = "start a; put a %x; start b; put b 7; get a %first; end a; get b %second; end b;
        %result = mul i32 %first, %second";
    check(overlapping, 2, |x| x * 7);
}

#[test]
fn an_object_without_a_start_is_live_from_the_beginning() {
    let body = "put a %x; start b; put b 7; get b %second; end b; get a %first;
        %result = mul i32 %first, %second";
    check(body, 2, |x| x * 7);
    check(&format!("{body}; end a"), 2, |x| x * 7);
}

#[test]
fn an_object_that_ends_on_one_path_stays_live_on_the_other() {
    check(
        "start a; put a %x; br i1 %is_odd, label %odd, label %join;
        odd:; end a; br label %join;
        join:; start b; put b 7; get b %second; end b; br i1 %is_odd, label %done, label %even;
        even:; get a %first; br label %done;
        done:; %result = phi i32 [%second, %join], [%first, %even]",
        2,
        |x| if x % 2 == 1 { 7 } else { x },
    );
}

#[test]
fn the_sides_of_a_branch_share() {
    check(
        "br i1 %is_odd, label %odd, label %even;
        odd:; start a; put a %x; get a %first; end a; br label %done;
        even:; start b; put b 7; get b %second; end b; br label %done;
        done:; %result = phi i32 [%first, %odd], [%second, %even]",
        1,
        |x| if x % 2 == 1 { x } else { 7 },
    );
}

/// `%a` comes after `%b` in the loop, and carries its value round the back edge.
#[test]
fn a_life_goes_round_a_loop() {
    check(
        "br label %head;
        head:; %again = phi i1 [false, %entry], [true, %fill];
        start b; put b 7; get b %second; end b; br i1 %again, label %done, label %fill;
        fill:; start a; put a %x; br label %head;
        done:; get a %first; end a; %result = mul i32 %first, %second",
        2,
        |x| x * 7,
    );
}

#[test]
fn objects_take_turns_in_a_loop_whether_or_not_it_is_unrolled() {
    for bound in ["3", "%bound"] {
        let body = format!(
            "%bound = add i32 %slot, 1; br label %head;
            head:; %trip = phi i32 [0, %entry], [%next, %head]; %sum = phi i32 [%x, %entry], [%result, %head];
            start a; put a %sum; get a %first; end a;
            start b; put b 7; get b %second; end b;
            %result = add i32 %first, %second; %next = add i32 %trip, 1; %more = icmp ult i32 %next, {bound};
            br i1 %more, label %head, label %done; done:"
        );
        check(&body, 1, |x| if bound == "3" { x + 21 } else { x + 7 * (x % 16 + 1) });
    }
}

#[test]
fn a_start_on_a_choice_of_objects_may_revive_either() {
    check(
        "start a; end a; %either = select i1 true, ptr addrspace(5) %a, ptr addrspace(5) %b;
        start either; put a %x; start b; put b 7; get a %first; get b %second; end b;
        %result = mul i32 %first, %second",
        2,
        |x| x * 7,
    );
}

#[test]
fn a_marker_may_have_a_size_and_a_cast() {
    check(
        "%flat = addrspacecast ptr addrspace(5) %a to ptr;
        call void @llvm.lifetime.start.p0(i64 64, ptr %flat); put a %x; get a %first;
        call void @llvm.lifetime.end.p0(i64 64, ptr %flat);
        start b; put b 7; get b %second; %result = mul i32 %first, %second",
        1,
        |x| x * 7,
    );
}

#[test]
fn inlined_calls_share_with_each_other_but_not_with_their_caller() {
    check(
        "put a %x; %first = call i32 @through(i32 %slot, i32 %same, i32 3);
        %second = call i32 @through(i32 %slot, i32 %same, i32 %first);
        %third = call i32 @bump(i32 %slot, i32 %same, ptr addrspace(5) byval([16 x i32]) %a); get a %kept;
        %product = mul i32 %second, %third; %result = add i32 %product, %kept",
        2,
        |x| 3 * (x + 1) + x,
    );
}
