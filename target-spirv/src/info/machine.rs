//! What the target-independent crates ask about SPIR-V's register classes and instructions.

use std::fmt;

use comber_mir::target::{BankInfo, ClassInfo, Machine};
use comber_mir::{Effects, Flow, Function, G, Inst, Opcode, PhysReg, RegClass, Type, TypeTable, has_fitting_types};

use super::instructions::{Spv, fits};
use super::triple::Target;
use super::types::Class;

/// SPIR-V as a machine with as many registers as it likes, and none that is physical.
pub(crate) struct Spirv<'t> {
    pub target: Target,
    pub table: &'t TypeTable,
}

static CLASSES: [ClassInfo; Class::ALL.len()] = {
    let mut classes = [ClassInfo { name: "", bank: 0, units: 1, align: 1 }; Class::ALL.len()];
    let mut index = 0;
    while index < classes.len() {
        classes[index].name = Class::ALL[index].name();
        index += 1;
    }
    classes
};

impl Machine for Spirv<'_> {
    fn banks(&self) -> &[BankInfo] {
        &[BankInfo { name: "ID", flow: Flow::Wave, first_unit: 0 }]
    }

    fn classes(&self) -> &[ClassInfo] {
        &CLASSES
    }

    fn class_for(&self, ty: Type) -> Option<RegClass> {
        Class::of(self.table, ty).map(RegClass::from)
    }

    fn unit_count(&self) -> usize {
        0
    }

    fn is_reserved(&self, _: PhysReg) -> bool {
        true
    }

    fn opcode_name(&self, opcode: u16) -> &'static str {
        Spv(opcode).name()
    }

    fn opcode_effects(&self, opcode: u16) -> Effects {
        Spv(opcode).group().effects
    }

    fn write_reg(&self, reg: PhysReg, out: &mut dyn fmt::Write) -> fmt::Result {
        write!(out, "id{}", reg.first)
    }

    fn opcode_named(&self, name: &str) -> Option<u16> {
        Spv::named(name).map(|opcode| opcode.0)
    }

    fn verify_inst(&self, func: &Function, inst: Inst) -> Result<(), String> {
        let data = &func[inst];
        let holds = match data.opcode {
            Opcode::Target(opcode) => fits(self.target, self.table, func, data, Spv(opcode)),
            Opcode::Generic(G::Phi) => has_fitting_types(func, inst),
            Opcode::Generic(_) => return Err("a generic instruction is left after selection".to_owned()),
        };
        if holds { Ok(()) } else { Err("the classes or types of the operands do not fit the opcode".to_owned()) }
    }
}
