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
        inst.operands_mut()[1 - index] = Reg::vgpr(reg.index() ^ 1, 1).into();
        // The addend of `fmamk` shares a port with the accumulator.
        let [x, y] = inst.opcode.dual_halves().unwrap().map(|half| half == op::V_FMAMK_F32);
        if x || y {
            inst.set(if x { OperandName::Src1 } else { OperandName::Src1Y }, Reg::vgpr(reg.index() ^ 1, 1));
        }
    }
    for (position, info) in desc.operands().iter().enumerate() {
        if let Some(result) = info.tied_to.or((info.name == OperandName::Old).then_some(0)) {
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
    let half = reg.half().map_or("", |half| if half == Half::Low { "_lo16" } else { "_hi16" });
    format!("${}{half}", run.join("_"))
}

fn mir_line(inst: &Inst, subtarget: &Subtarget) -> String {
    let (desc, operands) = (inst.desc(), inst.operands().iter().map(mir_operand).collect::<Vec<_>>());
    let (results, sources) = operands.split_at(desc.def_count());
    let mut line = format!("{} = {} {}", results.join(", "), inst.opcode, sources.join(", "));
    for (role, registers) in [("implicit-def", desc.implicit_defs()), ("implicit", desc.implicit_uses())] {
        for reg in registers.iter().map(|reg| if *reg == Reg::VCC { subtarget.vcc() } else { *reg }) {
            write!(line, ", {role} ${}", reg.to_string().replace("flat_scratch", "flat_scr")).unwrap();
        }
    }
    line
}

fn check_mir(insts: &[Inst], (processor, features): (&str, &str), subtarget: &Subtarget) {
    let lines: Vec<String> = insts.iter().map(|inst| mir_line(inst, subtarget)).collect();
    let mut options = Options::default();
    (options.cpu, options.features) = (Some(processor.into()), features.into());
    (options.language, options.run_passes) = (Language::Mir, Some(Vec::new()));
    let source = format!("---\nname: tied\nbody: |\n  bb.0:\n    {}\n...\n", lines.join("\n    "));
    let output = compile(&source, &options).unwrap_or_else(|error| panic!("{}: {}", lines[0], error.message));
    let printed = String::from_utf8(output.bytes).unwrap().replace("early-clobber ", "");
    let printed: Vec<&str> = printed.lines().map(str::trim).filter(|line| line.starts_with('$')).collect();
    assert_eq!(printed.len(), lines.len());
    printed.iter().zip(&lines).for_each(|(printed, line)| assert_eq!(printed, line));
}

#[test]
fn tied_operands_follow_every_destination() {
    let (mut opcodes, mut count) = (0, 0);
    for target in TARGETS {
        let subtarget = target.0.parse::<Subtarget>().unwrap().with_features(target.1).unwrap();
        let is_real = |opcode: &Opcode| opcode.is_available(&subtarget) && opcode.base_size(subtarget.generation()) > 0;
        let has_tie = |opcode: &Opcode| opcode.desc().operands().iter().any(|info| info.tied_to.is_some());
        for opcode in Opcode::all().filter(is_real).filter(has_tie) {
            let insts = instances(opcode, &subtarget);
            assert!(!insts.is_empty(), "{opcode}");
            for inst in &insts {
                let (code, text) = (bytes(inst, &subtarget), inst.display(&subtarget).to_string());
                let decoded = decode(&code, &subtarget).unwrap_or_else(|error| panic!("{text}: {error}")).0;
                let parsed = parse(&text, &subtarget).unwrap_or_else(|error| panic!("{text}: {error}"));
                for other in [decoded, parsed] {
                    assert!(
                        registers_of(&other) == registers_of(inst) && bytes(&other, &subtarget) == code,
                        "{inst:?} became {other:?}"
                    );
                }
            }
            check_mir(&insts, target, &subtarget);
            (opcodes, count) = (opcodes + 1, count + insts.len());
        }
    }
    println!("{count} instructions of {opcodes} opcodes");
}
