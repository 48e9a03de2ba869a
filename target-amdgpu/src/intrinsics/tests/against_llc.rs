//! Runs each intrinsic that is one vector instruction as comber compiles it and as llc does, and compares the results.
//! That holds every role against LLVM, whatever the simulator takes the instruction to mean.

use std::io::Write;
use std::process::{Command, Stdio};

use comber_amdgpu_mc::Flags;
use comber_amdgpu_sim::{Kernel, Launch};
use comber_mir::Type;

use super::{Call, accepted_calls, is_of_another_release, llvm_type};
use crate::intrinsics::{Builtin, Lowering, Role, Traits};
use crate::{Options, compile};

const LANES: usize = 64;
/// Each lane has this many bytes for each argument, and for the result.
const SLOT_BYTES: usize = 128;
const SLOTS: usize = 10;

/// Where the arguments come from that need not be constant.
#[derive(Clone, Copy, Debug)]
enum Values {
    PerLane,
    Uniform,
    /// Only this one is a constant.
    Constant(usize),
}

fn constant(ty: Type) -> String {
    let element = if ty.is_float() {
        "2.0"
    } else if ty == Type::I1 {
        "true"
    } else {
        "3"
    };
    if ty.is_vector() { format!("splat ({} {element})", llvm_type(ty.element())) } else { element.to_owned() }
}

fn is_immediate(builtin: Builtin, index: usize) -> bool {
    !matches!(builtin.row().roles[index], Role::Operand(_) | Role::Vcc | Role::M0)
}

/// A kernel that calls the intrinsic. `setting` gives its immediates, two bits for each.
fn kernel(name: &str, builtin: Builtin, call: &Call, values: Values, mut setting: usize) -> String {
    let mut text = format!(
        "define amdgpu_kernel void @{name}(ptr addrspace(1) %out, ptr addrspace(1) noalias %in) #0 {{
          %lane = call i32 @llvm.amdgcn.workitem.id.x()
          %own = getelementptr [{SLOT_BYTES} x i8], ptr addrspace(1) %out, i32 %lane\n"
    );
    let mut args = Vec::new();
    for (index, &ty) in call.args.iter().enumerate() {
        let type_name = llvm_type(ty);
        if is_immediate(builtin, index) {
            let value = if ty == Type::I1 { setting % 2 } else { setting % 4 };
            args.push(format!("{type_name} {value}"));
            setting /= 4;
        } else if matches!(values, Values::Constant(chosen) if chosen == index) {
            args.push(format!("{type_name} {}", constant(ty)));
        } else {
            let lane = if let Values::Uniform = values { "0" } else { "%lane" };
            let slots = format!("[{LANES} x [{SLOT_BYTES} x i8]]");
            text += &format!("%at{index} = getelementptr {slots}, ptr addrspace(1) %in, i32 {index}, i32 {lane}\n");
            text += &format!("%arg{index} = load {type_name}, ptr addrspace(1) %at{index}\n");
            args.push(format!("{type_name} %arg{index}"));
        }
    }
    let result = call.result_type();
    text += &format!("%result = call {result} @{}({})\n", call.name, args.join(", "));
    text + &format!("store {result} %result, ptr addrspace(1) %own\nret void\n}}\n")
}

/// The immediates to try: all zero, and each alone with its other values.
fn settings(builtin: Builtin, call: &Call) -> Vec<usize> {
    let desc = builtin.opcode().map(|opcode| opcode.desc());
    // Most values of these choose blocks and lanes that a given shape does not have.
    if desc.is_some_and(|desc| desc.is(Flags::MFMA)) || builtin == Builtin::Fdot2cF32Bf16 {
        return vec![0];
    }
    let mut settings = vec![0];
    let immediates = (0..call.args.len()).filter(|&index| is_immediate(builtin, index));
    for (place, index) in immediates.enumerate() {
        let values = match builtin.row().roles[index] {
            Role::Unused => 0,
            _ if call.args[index] == Type::I1 => 1,
            _ => 3,
        };
        settings.extend((1..=values).map(|value| value << (2 * place)));
    }
    settings
}

fn is_compared(builtin: Builtin) -> bool {
    let row = builtin.row();
    let is_vector = match row.lowering {
        Lowering::Instruction(opcode) => opcode.desc().is(Flags::VALU),
        _ => matches!(builtin, Builtin::ScaledMfma16x16x128 | Builtin::ScaledMfma32x32x64),
    };
    is_vector && !row.is_internal() && !builtin.has(Traits::NEEDS_QUADS | Traits::BY_WORD)
}

/// Whether LLVM 22 gets the case wrong, as the manual has it.
fn is_miscompiled_by_llc(builtin: Builtin, values: Values) -> bool {
    use Builtin::*;
    match builtin {
        // It drops the old value, of which three bytes stay.
        ScaledSrPkFp4F32 | ScaledSrPkFp4F16 | ScaledSrPkFp4Bf16 => true,
        // When it folds in a constant pair, it clears the bit that chooses the part of the result.
        ScaledPkFp8F16 | ScaledPkFp8Bf16 | ScaledPkBf8F16 | ScaledPkBf8Bf16 | ScaledPkFp4F16 | ScaledPkFp4Bf16 => {
            matches!(values, Values::Constant(1))
        }
        _ => false,
    }
}

/// llc writes the object itself, as some of its assembly for these intrinsics does not assemble.
fn through_llc(module: &str, cpu: &str, features: &str) -> Option<Vec<u8>> {
    let object = tempfile::NamedTempFile::new().unwrap();
    let mut command = Command::new("llc-22");
    command.args(["-mtriple=amdgcn-amd-amdhsa", "-filetype=obj", "-mcpu", cpu, "-mattr", features]);
    command.arg("-o").arg(object.path());
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().expect("llc-22 is installed");
    child.stdin.take().unwrap().write_all(module.as_bytes()).unwrap();
    if !child.wait().unwrap().success() {
        return None;
    }
    let linked = Command::new("ld.lld-22").args(["-shared", "-o", "-"]).arg(object.path()).output().unwrap();
    assert!(linked.status.success(), "{}", String::from_utf8_lossy(&linked.stderr));
    Some(linked.stdout)
}

/// Words that are moderate numbers in every float format, and no NaN in any.
fn inputs() -> Vec<u8> {
    let mut state = 1u32;
    let mut next = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 24) as u8 & 0x8f | 0x30
    };
    (0..SLOTS * LANES * SLOT_BYTES).map(|_| next()).collect()
}

fn results(code: &[u8], name: &str, inputs: &[u8]) -> Result<Vec<u8>, String> {
    let mut launch =
        Launch::new([1, 1, 1], [LANES as u32, 1, 1]).buffer(vec![0; LANES * SLOT_BYTES]).buffer(inputs.to_vec());
    launch.tolerate_errata = true;
    let outcome = Kernel::load(code, name).unwrap().run(&launch).map_err(|error| error.to_string())?;
    Ok(outcome.buffer(0).unwrap().to_vec())
}

fn compare(cpu: &str, features: &str) {
    const ATTRIBUTES: &str = "attributes #0 = { \"amdgpu-flat-work-group-size\"=\"1,64\" }\n";
    let mut options = Options::for_cpu(cpu);
    options.features = features.to_owned();
    options.instrumentation.verify = true;
    let inputs = inputs();
    let mut compared = 0;
    let mut faults = Vec::new();
    for builtin in Builtin::ALL.iter().copied().filter(|&builtin| is_compared(builtin)) {
        let calls = accepted_calls(builtin);
        let Some(call) = calls.iter().rfind(|call| !is_of_another_release(builtin, call)) else { continue };
        let constants = (0..call.args.len()).filter(|&index| !is_immediate(builtin, index)).map(Values::Constant);
        let settings = settings(builtin, call);
        let last_setting = settings[settings.len() - 1];
        let mut cases: Vec<_> = settings.into_iter().map(|setting| (Values::PerLane, setting)).collect();
        cases.extend(constants.chain([Values::Uniform]).map(|values| (values, last_setting)));
        cases.retain(|&(values, _)| !is_miscompiled_by_llc(builtin, values));

        let mut module = ATTRIBUTES.to_owned();
        for (number, &(values, setting)) in cases.iter().enumerate() {
            module += &kernel(&format!("k{number}"), builtin, call, values, setting);
        }
        let ours = match compile(&module, &options) {
            Ok(output) => output.bytes,
            Err(error) if error.kind == crate::ErrorKind::Unsupported => continue,
            Err(error) => panic!("{builtin:?}: {error}"),
        };
        let Some(theirs) = through_llc(&module, cpu, features) else { continue };
        compared += 1;
        for (number, case) in cases.iter().enumerate() {
            let name = format!("k{number}");
            match (results(&ours, &name, &inputs), results(&theirs, &name, &inputs)) {
                (Err(error), _) => faults.push(format!("{builtin:?} {case:?}: {error}")),
                (Ok(ours), Ok(theirs)) if ours != theirs => faults.push(format!("{builtin:?} {case:?} differs")),
                _ => {}
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(compared > 80, "only {compared} intrinsics were compared");
}

#[test]
#[ignore = "needs llc-22 and ld.lld-22"]
fn cdna_computes_what_llcs_code_does() {
    compare("gfx90a", "");
    compare("gfx950", "");
}

#[test]
#[ignore = "needs llc-22 and ld.lld-22"]
fn rdna_computes_what_llcs_code_does() {
    compare("gfx1201", "+real-true16");
    compare("gfx1201", "+wavefrontsize64");
}
