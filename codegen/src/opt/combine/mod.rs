//! Constant folding, combining and value numbering, in one walk down the dominator tree.
//!
//! A rule looks at an instruction whose operands are final, and may return a value to replace it. What a rule makes
//! is itself visited at once, so no work list is needed. Instructions that lose their users are left for DCE.

mod addresses;
mod arithmetic;
mod bitwise;
mod casts;
mod compare;
mod floats;
mod fold;
mod idioms;
mod memory;
mod numbering;
mod phis;
mod registers;
mod vectors;

use comber_mir::analysis::{DomTree, use_counts};
use comber_mir::{
    Block, Builder, Def, Effects, Flow, Function, G, Inst, InstFlags, ModuleInfo, Operand, Table, Type, VReg,
};

pub(super) use self::fold::{compare_ints, integer_binary as fold_binary};
use self::memory::MemoryState;
use self::numbering::ValueTable;
use super::known_bits::{Bits, KnownBits};

/// How deeply rules may trigger rules, and how many may run for one original instruction.
const MAX_DEPTH: u32 = 10;
const MAX_STEPS: u32 = 256;

const NO_FLAGS: InstFlags = InstFlags::empty();
const NO_WRAP: InstFlags = InstFlags::NUW.union(InstFlags::NSW);

/// A copy of what rules match on in an instruction with one result.
#[derive(Clone, Copy)]
struct Node {
    inst: Inst,
    opcode: G,
    flags: InstFlags,
    ty: Type,
    result: VReg,
    /// The first two operands. One that is missing, or is no register, reads as the result.
    left: VReg,
    right: VReg,
}

struct Combiner<'f, 'a> {
    func: &'f mut Function<'a>,
    /// Absent for legalized MIR.
    info: Option<&'f ModuleInfo>,
    dom: &'f DomTree,
    known: KnownBits,
    values: ValueTable,
    memory: MemoryState,
    replacements: Table<VReg, Option<VReg>>,
    /// An estimate that decides only whether a rule pays.
    use_counts: Table<VReg, u32>,
    /// Values in which the search for a constant addend has failed, by the exactness that it needed.
    has_no_addend: Table<VReg, u8>,
    /// How many instructions have moved out of each block, to serve later ones too.
    hoisted: Table<Block, u8>,
    /// The instruction that new ones go before.
    current: Inst,
    /// In the current block. What replaces a phi goes before it.
    first_after_phis: Inst,
    depth: u32,
    steps: u32,
}

/// Without `info`, the function is legalized MIR and stays legal.
pub(super) fn combine(func: &mut Function, info: Option<&ModuleInfo>) {
    let dom = DomTree::new(func, Flow::Wave);
    let mut combiner = Combiner {
        info,
        dom: &dom,
        known: KnownBits::empty(func),
        values: ValueTable::new(func),
        memory: MemoryState::new(func),
        replacements: func.vreg_table(None),
        use_counts: use_counts(func),
        has_no_addend: Table::new(0),
        hoisted: Table::new(0),
        current: func.terminator(func.entry()),
        first_after_phis: func.terminator(func.entry()),
        depth: 0,
        steps: 0,
        func,
    };
    for block in dom.preorder() {
        combiner.memory.enter(combiner.func, block);
        combiner.visit_block(block);
        combiner.memory.leave(block);
    }
    for &block in dom.rpo() {
        let mut cursor = combiner.func.cursor(block);
        while let Some(phi) = cursor.next(combiner.func).filter(|&inst| combiner.func[inst].is_phi()) {
            combiner.update_uses(phi);
        }
    }
}

/// The walk.
impl Combiner<'_, '_> {
    #[inline]
    fn update_uses(&mut self, inst: Inst) {
        self.func[inst].map_uses(|reg| self.replacements[reg].unwrap_or(reg));
    }

    fn visit_block(&mut self, block: Block) {
        let last_phi = self.func.phis(block).last();
        self.first_after_phis =
            self.func.insts(block).find(|&inst| !self.func[inst].is_phi()).expect("a block has a terminator");
        let mut next = self.func.first(block);
        while let Some(inst) = next {
            next = if Some(inst) == last_phi { Some(self.first_after_phis) } else { self.func.next(inst) };
            self.update_uses(inst);
            self.steps = 0;
            self.visit(inst);
        }
    }

    fn visit(&mut self, inst: Inst) {
        let outer = std::mem::replace(&mut self.current, inst);
        (self.depth, self.steps) = (self.depth + 1, self.steps + 1);
        let effects = self.func[inst].generic_effects();
        if effects.is_observable() {
            self.visit_effect(inst, effects);
        } else if let Some(simpler) = self.simplify(inst, effects) {
            self.replace(self.func[inst].result(), simpler);
            self.erase(inst);
        }
        (self.current, self.depth) = (outer, self.depth - 1);
    }

    /// Applies the rules. If none gives a replacement, enters the instruction in the value table.
    fn simplify(&mut self, inst: Inst, effects: Effects) -> Option<VReg> {
        if self.func[inst].generic().is_some_and(G::commutes) {
            self.order_operands(inst);
        }
        let bits = self.known.derive(self.func, &self.func[inst]);
        if let Some(node) = self.node_of(inst) {
            if let Some(value) = bits.and_then(Bits::value) {
                return Some(self.func.bits(node.ty, value.into()));
            }
            if self.depth <= MAX_DEPTH
                && self.steps <= MAX_STEPS
                && let Some(simpler) = self.apply_rules(node, bits)
            {
                return Some(simpler);
            }
        }
        self.number(inst, effects, bits);
        None
    }

    fn apply_rules(&mut self, node: Node, bits: Option<Bits>) -> Option<VReg> {
        use G::*;
        match node.opcode {
            Copy => (self.ty(node.left) == node.ty && node.left != node.result).then_some(node.left),
            Phi => self.phi(node),
            Freeze => self.freeze(node),
            Add | Sub | Mul | UMulH | SMulH | UDiv | SDiv | URem | SRem | And | Or | Xor | Shl | LShr | AShr | UMin
            | UMax | SMin | SMax => self.integer_binary(node, bits),
            Abs | Ctlz | Cttz | Ctpop | BSwap | BitReverse | SExtInReg | AssertZExt => self.integer_unary(node),
            FAdd | FSub | FMul | FDiv | Fma | FMulAdd | FNeg | FAbs | FCopySign | FCanonicalize | FMinNum | FMaxNum
            | FMinimum | FMaximum | FFloor | FCeil | FTrunc | FRint | FRound | FCmp | FpTrunc | FpExt | FpToUi
            | FpToSi | UiToFp | SiToFp => self.float(node),
            ICmp => self.icmp(node),
            Select => self.select(node),
            Trunc | ZExt | SExt | AnyExt | Bitcast | PtrToInt | IntToPtr | AddrSpaceCast => self.cast(node),
            PtrAdd if !self.is_legal() => self.pointer_add(node),
            Build | ExtractElement | InsertElement | Shuffle | ExtractValue if !self.is_legal() => self.aggregate(node),
            Extract => self.extract(node),
            Merge => self.merge(node),
            Pack => self.pack(node),
            Load => self.load(node),
            _ => None,
        }
    }

    /// Puts a constant on the right.
    fn order_operands(&mut self, inst: Inst) {
        let data = &self.func[inst];
        if self.is_constant(data.arg(0)) && !self.is_constant(data.arg(1)) {
            self.func[inst].args_mut().swap(0, 1);
        }
    }

    fn replace(&mut self, old: VReg, new: VReg) {
        self.replacements[old] = Some(new);
        self.use_counts[new] += self.use_counts[old];
    }

    fn erase(&mut self, inst: Inst) {
        self.func[inst].uses().for_each(|reg| self.use_counts[reg] = self.use_counts[reg].saturating_sub(1));
        self.func.erase(inst);
    }

    fn freeze(&mut self, node: Node) -> Option<VReg> {
        match self.func.def(node.left) {
            _ if self.func.is_undef(node.left) => Some(self.func.bits(node.ty, 0)),
            Def::Constant(_) | Def::Param(_) => Some(node.left),
            _ => self.node_if(node.left, G::Freeze).map(|_| node.left),
        }
    }
}

/// What rules ask.
impl Combiner<'_, '_> {
    fn is_legal(&self) -> bool {
        self.info.is_none()
    }

    #[inline]
    fn ty(&self, reg: VReg) -> Type {
        self.func.ty(reg)
    }

    #[inline]
    fn is_constant(&self, reg: VReg) -> bool {
        matches!(self.func.def(reg), Def::Constant(_))
    }

    #[inline]
    fn bits(&self, reg: VReg) -> Option<Bits> {
        self.known.of(self.func, reg)
    }

    fn is_non_negative(&self, reg: VReg) -> bool {
        self.bits(reg).is_some_and(Bits::is_non_negative)
    }

    fn has_one_use(&self, reg: VReg) -> bool {
        self.use_counts[reg] <= 1
    }

    #[inline]
    fn node_of(&self, inst: Inst) -> Option<Node> {
        let data = &self.func[inst];
        let [result] = data.defs() else { return None };
        let result = result.vreg()?;
        let arg = |index: usize| data.args().get(index).and_then(|arg| arg.vreg()).unwrap_or(result);
        Some(Node {
            inst,
            opcode: data.generic()?,
            flags: data.flags,
            ty: self.ty(result),
            result,
            left: arg(0),
            right: arg(1),
        })
    }

    /// The instruction that defines `reg`.
    #[inline]
    fn node(&self, reg: VReg) -> Option<Node> {
        self.node_of(self.func.def_inst(reg)?)
    }

    #[inline]
    fn node_if(&self, reg: VReg, opcode: G) -> Option<Node> {
        self.func.def_if(reg, opcode).and_then(|_| self.node(reg))
    }

    /// The instruction that defines `reg`, if it has this opcode, and its constant right operand.
    #[inline]
    fn node_with_constant(&self, reg: VReg, opcode: G) -> Option<(Node, u128)> {
        let node = self.node_if(reg, opcode)?;
        Some((node, self.func.bits_of(node.right)?))
    }

    fn imm(&self, node: Node, index: usize) -> u32 {
        self.func[node.inst].imm_arg(index) as u32
    }
}

/// What rules make.
impl Combiner<'_, '_> {
    /// The simplest form of an operation.
    fn make(&mut self, opcode: G, flags: InstFlags, ty: Type, args: &[Operand]) -> VReg {
        let result = self.func.new_vreg(ty);
        let inst = Builder { flags, ..Builder::before(self.func, self.current) }.define(opcode, result, args);
        self.func[inst].uses().for_each(|reg| self.use_counts[reg] += 1);
        self.visit(inst);
        self.replacements[result].unwrap_or(result)
    }

    fn binary(&mut self, opcode: G, flags: InstFlags, left: VReg, right: VReg) -> VReg {
        self.make(opcode, flags, self.ty(left), &[left.into(), right.into()])
    }

    /// An operation whose right operand is the low bits of `right`.
    fn binary_imm(&mut self, opcode: G, flags: InstFlags, left: VReg, right: u128) -> VReg {
        let is_narrow = self.is_legal() && matches!(opcode, G::Shl | G::LShr | G::AShr);
        let right = self.func.bits(if is_narrow { Type::I32 } else { self.ty(left) }, right);
        self.binary(opcode, flags, left, right)
    }

    /// A cast, unless the value has the type already.
    fn convert(&mut self, opcode: G, ty: Type, value: VReg) -> VReg {
        if self.ty(value) == ty { value } else { self.make(opcode, NO_FLAGS, ty, &[value.into()]) }
    }

    fn not(&mut self, value: VReg) -> VReg {
        self.binary_imm(G::Xor, NO_FLAGS, value, u128::MAX)
    }
}
