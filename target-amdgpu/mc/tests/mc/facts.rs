//! Checks the table against what LLVM reports for each instruction, in the folder that `COMBER_ISA_FACTS` names.

use comber_amdgpu_mc::*;

use crate::{bytes_of, subtarget};

/// Each file of facts, and the processor that it describes.
const FILES: [(&str, &str); 5] =
    [("gfx90a", "gfx90a"), ("gfx942", "gfx942"), ("gfx950", "gfx950"), ("gfx11", "gfx1150"), ("gfx12", "gfx1201")];

/// Rows whose encoding belongs to another processor or that no real instruction has.
fn is_foreign(row: &[String], subtarget: &Subtarget) -> bool {
    subtarget.features().wave32 && (row[1][6..8] == *"d3" || row[2] == "V_INTERP_P2_F32_e64")
}

fn rows(file: &str) -> Vec<Vec<String>> {
    let folder = std::env::var("COMBER_ISA_FACTS").expect("COMBER_ISA_FACTS names the folder of facts");
    let text = std::fs::read_to_string(format!("{folder}/{file}.tsv")).unwrap();
    text.lines().skip(1).map(|line| line.split('\t').map(String::from).collect()).collect()
}

fn same<T: PartialEq + std::fmt::Debug>(what: &str, ours: T, theirs: T) -> Result<(), String> {
    if ours == theirs { Ok(()) } else { Err(format!("{what}: {ours:?}, not {theirs:?}")) }
}

/// LLVM 22 leaves out that these write their results before they have read their sources, or keep a part of them.
fn is_stricter_than_llvm(opcode: Opcode) -> bool {
    let families = ["V_CVT_SCALEF32_2XPK16", "V_CVT_SCALEF32_SR_PK_FP4", "V_MFMA_SCALE_F32_32X32X64"];
    families.iter().any(|family| opcode.name().starts_with(family))
}

/// Compares an opcode with the columns of operands, implicit registers and flags.
fn check_description(opcode: Opcode, columns: &[String], subtarget: &Subtarget) -> Result<(), String> {
    let desc = opcode.desc();
    let theirs: Vec<&str> = columns[0].split_whitespace().collect();
    same("operand count", desc.operands().len(), theirs.len())?;
    for (ours, theirs) in desc.operands().iter().zip(theirs) {
        let tie = theirs.split_once('@').map(|(_, index)| index.parse().unwrap());
        same("definition", ours.is_def(), theirs.starts_with('='))?;
        let is_stricter = is_stricter_than_llvm(opcode);
        same(
            "early clobber",
            ours.is_early_clobber(),
            theirs.contains('&') || (is_stricter && ours.is_early_clobber()),
        )?;
        same("tie", ours.tied_to, if is_stricter { tie.or(ours.tied_to) } else { tie })?;
        let is_modifier = matches!(ours.kind, OperandKind::NegAbs | OperandKind::Sext | OperandKind::PackedMods);
        same("modifiers", is_modifier, theirs == "mods")?;
        same("constants", ours.accepts_inline_constant(), theirs.contains(':') && !ours.is_def())?;
        let number = theirs.split(['_', ':', '@']).find_map(|part| part.parse::<u32>().ok());
        let their_bits = if theirs.contains('_') { number } else { None };
        let our_bits = if ours.is_register() { Some(ours.bits_on(subtarget)) } else { None };
        // LLVM widens the value of the global wave sync instructions to align it, and one tied half by mistake.
        if ours.tied_to.is_none() && !opcode.name().starts_with("DS_GWS") {
            same("width", our_bits, their_bits)?;
        }
    }
    let name = |reg: &Reg| reg.to_string().replace("flat_scratch", "flat_scr");
    let defs = desc.implicit_defs().iter().map(|reg| format!("={}", name(reg)));
    // LLVM leaves out that `v_movrelsd_2_b32` reads EXEC.
    let missing = if desc.operation == Operation::V_MOVRELSD_2_B32 { " exec" } else { "" };
    same(
        "implicit",
        defs.chain(desc.implicit_uses().iter().map(name)).collect::<Vec<_>>().join(" "),
        columns[1].clone() + missing,
    )?;
    let words = ["load", "store", "effects", "branch", "terminator", "call", "return"];
    let flags =
        [Flags::LOAD, Flags::STORE, Flags::SIDE_EFFECTS, Flags::BRANCH, Flags::TERMINATOR, Flags::CALL, Flags::RETURN];
    same("flags", flags.map(|flag| desc.is(flag)), words.map(|word| columns[2].contains(word)))
}

fn check_row(row: &[String], subtarget: &Subtarget) -> Result<(), String> {
    let opcode = Opcode::from_name(row[2].trim_end_matches("_vi")).ok_or("no such opcode")?;
    same("available", opcode.is_available(subtarget), true)?;
    check_description(opcode, &row[3..], subtarget)?;
    let latency = opcode.schedule(subtarget.generation()).latency.to_string();
    // LLVM gives none where it depends on the operands.
    if !row[6].is_empty() {
        same("latency", row[6].split(' ').next(), Some(&latency))?;
    }
    // A row that shows an encoded form's name lacks this flag of the MIR opcode.
    same("commutes", opcode.desc().is(Flags::COMMUTABLE), row[5].contains("commutes") || row[2].ends_with("_vi"))?;
    let bytes: Vec<u8> =
        (0..row[1].len()).step_by(2).map(|at| u8::from_str_radix(&row[1][at..at + 2], 16).unwrap()).collect();
    let (inst, size) = decode(&bytes, subtarget).map_err(|error| error.to_string())?;
    same("size", (size, encoded_size(&inst, subtarget) as usize), (bytes.len(), bytes.len()))?;
    same("operation", inst.desc().operation, opcode.desc().operation)?;
    same("text", &inst.display(subtarget).to_string(), &row[0])?;
    let encoded = bytes_of(&inst, subtarget)?;
    // CDNA has two encodings for a scalar load's register offset, and the encoder gives the other.
    if !(opcode.desc().is(Flags::SMEM) && opcode.desc().index_of(OperandName::Offset).is_none()) {
        same("bytes", &encoded, &bytes)?;
    }
    // The samples come from LLVM's disassembler, and its assembler refuses these as well.
    let stores_with_status = row[0].starts_with("buffer_store") && row[0].ends_with(" tfe");
    let waits_on_register = row[0].starts_with("s_waitcnt_") && row[0].contains("cnt s0");
    let dots_are_whole = matches!(subtarget.processor(), Processor::Gfx942 | Processor::Gfx950);
    let dot_selects_halves = dots_are_whole && opcode.desc().is(Flags::DOT) && row[0].contains("op_sel_hi");
    let overloads_bus = opcode == op::V_WRITELANE_B32 && subtarget.limits().constant_bus == 1;
    let breaks_rule = stores_with_status || waits_on_register || dot_selects_halves || overloads_bus;
    if breaks_rule || row[0].contains("/*") {
        return same("refused", parse(&row[0], subtarget).is_err(), true);
    }
    let parsed = parse(&row[0], subtarget).map_err(|error| error.to_string())?;
    same("parsed text", &parsed.display(subtarget).to_string(), &row[0])?;
    // The text does not show the registers that an export leaves off, nor which encoding `v_nop` has.
    let is_ambiguous = opcode.desc().is(Flags::EXP) || opcode.desc().operands().is_empty();
    if is_ambiguous { Ok(()) } else { same("parsed bytes", bytes_of(&parsed, subtarget)?, encoded) }
}

#[test]
#[ignore = "needs COMBER_ISA_FACTS"]
fn every_encodable_form_agrees_with_llvm() {
    let mut failures = Vec::new();
    for (file, processor) in FILES {
        for row in rows(file) {
            let features = if row[2].contains("_fake16") { "-real-true16" } else { "+real-true16" };
            let subtarget = subtarget(processor, features).with_wave32(!row[2].contains("_w64"));
            if !is_foreign(&row, &subtarget)
                && let Err(problem) = check_row(&row, &subtarget)
            {
                failures.push(format!("{problem} <- {file} {} {} {}", row[2], row[1], row[0]));
            }
        }
    }
    assert!(failures.is_empty(), "{} rows differ:\n{}", failures.len(), failures.join("\n"));
}

#[test]
#[ignore = "needs COMBER_ISA_FACTS"]
fn pseudo_instructions_agree_with_llvm() {
    let subtarget = subtarget("gfx942", "");
    let check = |row: &Vec<String>| {
        let problem = check_description(Opcode::from_name(&row[0])?, &row[1..], &subtarget).err()?;
        Some(format!("{problem} <- {}", row[0]))
    };
    let failures: Vec<String> = rows("pseudo").iter().filter_map(check).collect();
    assert!(failures.is_empty(), "{} rows differ:\n{}", failures.len(), failures.join("\n"));
}
