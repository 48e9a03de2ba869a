//! Changes to a function that can all be taken back.

use std::ops::{Deref, Range};

use comber_mir::{Function, Inst, List, Opcode, Operand, Position, RegClass, Scratch, VReg};

enum Undo {
    Class(VReg, RegClass),
    /// The old operands are a run of [`Edits::saved`].
    Rewrite(Inst, Opcode, Range<usize>),
    Insert(Inst),
    Move(Inst, Position),
}

/// The only way in which a [`Rewrite`](crate::Rewrite) can change a function, so that it cannot forget to restore
/// anything. Only the virtual registers that it made stay, unused.
pub struct Edits<'f, 'a> {
    func: &'f mut Function<'a>,
    journal: List<'f, Undo>,
    saved: List<'f, Operand>,
    scratch: &'f Scratch,
}

impl<'f, 'a> Edits<'f, 'a> {
    pub(crate) fn new(func: &'f mut Function<'a>, scratch: &'f Scratch) -> Self {
        Edits { func, journal: scratch.list(), saved: scratch.list(), scratch }
    }

    /// Memory for the working data of one proposal.
    pub fn scratch(&self) -> &'f Scratch {
        self.scratch
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.journal.is_empty()
    }

    /// Makes a virtual register.
    pub fn new_vreg(&mut self, class: RegClass) -> VReg {
        self.func.new_vreg_in(class)
    }

    /// Changes the class of a register that has one.
    pub fn set_class(&mut self, reg: VReg, class: RegClass) {
        if let Some(old) = self.func.class(reg) {
            self.journal.push(Undo::Class(reg, old));
            self.func.set_class(reg, class);
        }
    }

    fn save(&mut self, inst: Inst) {
        let data = &self.func[inst];
        let start = self.saved.len();
        self.saved.extend_from_slice(data.operands());
        self.journal.push(Undo::Rewrite(inst, data.opcode, start..self.saved.len()));
    }

    /// Gives an instruction another opcode with the same operands.
    pub fn set_opcode(&mut self, inst: Inst, opcode: Opcode) {
        self.save(inst);
        self.func[inst].opcode = opcode;
    }

    /// Gives an instruction another opcode and operands.
    pub fn rewrite(&mut self, inst: Inst, opcode: Opcode, operands: &[Operand]) {
        self.save(inst);
        self.func.rewrite(inst, opcode, operands);
    }

    /// Replaces one operand. In SSA form, it must not be a definition.
    pub fn set_operand(&mut self, inst: Inst, index: usize, operand: Operand) {
        self.save(inst);
        self.func[inst].operands_mut()[index] = operand;
    }

    /// Adds an instruction that defines new registers, with the source location of `cause`.
    pub fn insert(&mut self, at: Position, opcode: Opcode, operands: &[Operand], cause: Inst) -> Inst {
        let inst = self.func.insert(at, opcode, operands, self.func[cause].loc);
        self.journal.push(Undo::Insert(inst));
        inst
    }

    /// Moves an instruction, within its block or to another.
    pub fn move_to(&mut self, inst: Inst, at: Position) {
        self.journal.push(Undo::Move(inst, self.func.after(inst)));
        self.func.move_to(inst, at);
    }

    pub(crate) fn undo(self) {
        for step in self.journal.into_iter().rev() {
            match step {
                Undo::Class(reg, class) => self.func.set_class(reg, class),
                Undo::Rewrite(inst, opcode, operands) => self.func.rewrite(inst, opcode, &self.saved[operands]),
                Undo::Insert(inst) => self.func.erase(inst),
                Undo::Move(inst, at) => self.func.move_to(inst, at),
            }
        }
    }
}

impl<'a> Deref for Edits<'_, 'a> {
    type Target = Function<'a>;

    fn deref(&self) -> &Function<'a> {
        self.func
    }
}
