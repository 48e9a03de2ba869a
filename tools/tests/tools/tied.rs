//! Every tied instruction, with every register as its destination, through bytes, text and MIR.

use std::fmt::Write;

use comber_amdgpu_mc::*;
use comber_target_amdgpu::{Language, Options, compile};

const TARGETS: [(&str, &str); 4] = [
    ("gfx942", ""),
    ("gfx1150", "+real-true16"),
    ("gfx1100", "-real-true16"),
    ("gfx1100", "+real-true16,+wavefrontsize64"),
];

/// The numbered registers that the operand can be.
fn registers(info: &OperandInfo, subtarget: &Subtarget) -> Vec<Reg> {
    let dwords = info.bits_on(subtarget).div_ceil(32);
    let files = [RegFile::Vgpr, RegFile::Agpr, RegFile::Sgpr].into_iter();
    let runs = files.flat_map(|file| (0..256).map(move |index| Reg::new(file, index, dwords)));
    let forms = runs.flat_map(|reg| [reg, reg.with_half(Half::Low), reg.with_half(Half::High)]);
    forms.filter(|reg| check_register(*reg, info, subtarget).is_ok()).collect()
}

/// The opcode with each register in each result that has an operand tied to it.
fn instances(opcode: Opcode, subtarget: &Subtarget) -> Vec<Inst> {
    let operands = opcode.desc().operands();
    // Consecutive registers keep the two halves of a dual-issue instruction in different banks.
    let choices: Vec<Vec<Reg>> = operands.iter().map(|info| registers(info, subtarget)).collect();
    let usual = operands.iter().zip(&choices).map(|(info, choices)| match info.name {
        OperandName::Src0Y | OperandName::Src1Y | OperandName::Src2Y => choices[1].into(),
        _ if info.is_register() => choices[0].into(),
        OperandName::DppCtrl => imm::dpp::ROW_SHARE.into(),
        OperandName::Cpol => i64::from(opcode.desc().is(Flags::ATOMIC_RETURN)).into(),
        _ => Operand::Imm(0),
    });
    let usual = Inst::with_operands(opcode, usual);
    let mut instances = Vec::new();
    for result in operands.iter().filter_map(|info| info.tied_to.map(usize::from)) {
        for reg in &choices[result] {
            let mut inst = usual;
            inst.operands_mut()[result] = (*reg).into();
            complete(&mut inst, result, *reg);
            instances.push(inst);
        }
    }
    instances
}

/// Fills in what follows from the result at `index` being `reg`.
fn complete(inst: &mut Inst, index: usize, reg: Reg) {
    let desc = inst.desc();
    if desc.format == Format::Vopd {
        let neighbour = Reg::vgpr(reg.index() ^ 1, 1);
        inst.operands_mut()[1 - index] = neighbour.into();
        // The addend of `fmamk` shares a port with the accumulator.
        let [x, y] = inst.opcode.dual_halves().unwrap();
        if x == op::V_FMAMK_F32 {
            inst.set(OperandName::Src1, neighbour);
        } else if y == op::V_FMAMK_F32 {
            inst.set(OperandName::Src1Y, neighbour);
        }
    }
    for (position, info) in desc.operands().iter().enumerate() {
        let tied_to = if info.name == OperandName::Old { info.tied_to.or(Some(0)) } else { info.tied_to };
        if let Some(result) = tied_to {
            inst.operands_mut()[position] = inst.operands()[usize::from(result)];
        }
    }
    if reg.half() == Some(Half::High) && desc.index_of(OperandName::OpSel).is_some() {
        inst.set(OperandName::Src0Mods, imm::mods::DST_OP_SEL);
    }
}

fn bytes(inst: &Inst, subtarget: &Subtarget) -> Vec<u8> {
    let mut code = Vec::new();
    encode(inst, subtarget, &mut code).unwrap_or_else(|error| panic!("{inst:?}: {error}"));
    code
}

fn registers_of(inst: &Inst) -> Vec<Reg> {
    inst.operands().iter().filter_map(|operand| operand.reg()).collect()
}

fn mir_operand(operand: &Operand) -> String {
    let Operand::Reg(reg) = operand else { return operand.imm().unwrap().to_string() };
    let file = format!("{:?}", reg.file()).to_lowercase();
    let run: Vec<String> = (0..reg.dwords()).map(|offset| format!("{file}{}", reg.index() + offset)).collect();
    let half = match reg.half() {
        None => "",
        Some(Half::Low) => "_lo16",
        Some(Half::High) => "_hi16",
    };
    format!("${}{half}", run.join("_"))
}

fn mir_line(inst: &Inst, subtarget: &Subtarget) -> String {
    let desc = inst.desc();
    let operands: Vec<String> = inst.operands().iter().map(mir_operand).collect();
    let (results, sources) = operands.split_at(desc.def_count());
    let mut line = format!("{} = {} {}", results.join(", "), inst.opcode, sources.join(", "));
    for (role, registers) in [("implicit-def", desc.implicit_defs()), ("implicit", desc.implicit_uses())] {
        for reg in registers.iter().map(|reg| if *reg == Reg::VCC { subtarget.vcc() } else { *reg }) {
            write!(line, ", {role} ${}", reg.to_string().replace("flat_scratch", "flat_scr")).unwrap();
        }
    }
    line
}

fn check_mir(insts: &[Inst], processor: &str, features: &str, subtarget: &Subtarget) {
    let lines: Vec<String> = insts.iter().map(|inst| mir_line(inst, subtarget)).collect();
    let mut options = Options::for_cpu(processor);
    options.features = features.into();
    options.language = Language::Mir;
    options.run_passes = Some(Vec::new());
    let source = format!("---\nname: tied\nbody: |\n  bb.0:\n    {}\n...\n", lines.join("\n    "));
    let output = compile(&source, &options).unwrap_or_else(|error| panic!("{}: {}", lines[0], error.message));
    let printed = String::from_utf8(output.bytes).unwrap().replace("early-clobber ", "");
    let printed: Vec<&str> = printed.lines().map(str::trim).filter(|line| line.starts_with('$')).collect();
    assert_eq!(printed.len(), lines.len());
    for (printed, line) in printed.iter().zip(&lines) {
        assert_eq!(printed, line);
    }
}

fn check_bytes_and_text(inst: &Inst, subtarget: &Subtarget) {
    let code = bytes(inst, subtarget);
    let text = inst.display(subtarget).to_string();
    let (decoded, _) = decode(&code, subtarget).unwrap_or_else(|error| panic!("{text}: {error}"));
    let parsed = parse(&text, subtarget).unwrap_or_else(|error| panic!("{text}: {error}"));
    for other in [decoded, parsed] {
        assert_eq!(registers_of(&other), registers_of(inst), "{inst:?} became {other:?}");
        assert_eq!(bytes(&other, subtarget), code, "{inst:?} became {other:?}");
    }
}

#[test]
fn tied_operands_follow_every_destination() {
    for (processor, features) in TARGETS {
        let subtarget = processor.parse::<Subtarget>().unwrap().with_features(features).unwrap();
        let is_real = |opcode: &Opcode| opcode.is_available(&subtarget) && opcode.base_size(subtarget.generation()) > 0;
        let has_tie = |opcode: &Opcode| opcode.desc().operands().iter().any(|info| info.tied_to.is_some());
        for opcode in Opcode::all().filter(is_real).filter(has_tie) {
            let insts = instances(opcode, &subtarget);
            assert!(!insts.is_empty(), "{opcode}");
            for inst in &insts {
                check_bytes_and_text(inst, &subtarget);
            }
            check_mir(&insts, processor, features, &subtarget);
        }
    }
}
