//! Constant folding, combining and value numbering, in one walk down the dominator tree.
//!
//! A rule looks at an instruction whose operands are final, and may return a value to replace it. What a rule makes
//! is itself visited at once, so no work list is needed. Instructions that lose their users are left for DCE.

mod addends;
mod addresses;
mod arithmetic;
mod bitwise;
mod casts;
mod compare;
mod demanded;
mod floats;
mod fold;
mod idioms;
mod memory;
mod numbering;
mod phis;
mod registers;
mod selects;
mod value_table;
mod vectors;

use comber_mir::analysis::{DomTree, use_counts};
use comber_mir::{
    Block, Builder, Def, Effects, Flow, Function, G, Inst, InstFlags, ModuleInfo, Operand, Table, Type, VReg,
};

use self::addends::FailedSearches;
pub(super) use self::fold::{compare_ints, integer_binary as fold_binary};
use self::memory::MemoryState;
use self::value_table::ValueTable;
use super::known_bits::{Bits, KnownBits};

/// How deeply rules may trigger rules.
const MAX_DEPTH: u32 = 10;
/// How many instructions the rules may be tried on, for each instruction of the original code.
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
    /// The first operand. If it is missing or is no register, this is the result.
    left: VReg,
    /// The second operand. If it is missing or is no register, this is the result.
    right: VReg,
}

impl Node {
    /// The two operands as they stand, and swapped.
    fn either_order(self) -> [(VReg, VReg); 2] {
        [(self.left, self.right), (self.right, self.left)]
    }

    /// The other operand, if one of the two is `operand`.
    fn operand_besides(self, operand: VReg) -> Option<VReg> {
        if self.left == operand {
            Some(self.right)
        } else if self.right == operand {
            Some(self.left)
        } else {
            None
        }
    }
}

struct Combiner<'f, 'a> {
    func: &'f mut Function<'a>,
    /// This is `None` if the function is legalized MIR.
    info: Option<&'f ModuleInfo>,
    dom: &'f DomTree,
    known: KnownBits,
    values: ValueTable,
    memory: MemoryState,
    replacements: Table<VReg, Option<VReg>>,
    /// An estimate that decides only whether a rule pays.
    use_counts: Table<VReg, u32>,
    /// Remembers where no constant addend was found, so that no expression is searched twice.
    failed_searches: Table<VReg, FailedSearches>,
    /// How many instructions have moved out of each block, to serve later ones too.
    hoisted: Table<Block, u8>,
    /// The instruction that new ones go before.
    current: Inst,
    /// The first instruction of the current block that is no phi. What replaces a phi goes before it.
    first_after_phis: Inst,
    depth: u32,
    steps: u32,
}

/// Combines a function in SSA form. Without `info`, the function is legalized MIR and stays legal.
pub(super) fn combine(func: &mut Function, info: Option<&ModuleInfo>) {
    let dom = func.dominators(Flow::Wave);
    let mut combiner = Combiner {
        info,
        dom: &dom,
        known: KnownBits::empty(func),
        values: ValueTable::new(func),
        memory: MemoryState::new(func),
        replacements: func.vreg_table(None),
        use_counts: use_counts(func),
        failed_searches: Table::default(),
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
    // The walk may replace a value after it has passed a phi that uses it.
    for &block in dom.rpo() {
        let mut cursor = combiner.func.cursor(block);
        while let Some(phi) = cursor.next(combiner.func)
            && combiner.func[phi].is_phi()
        {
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
        let first_after_phis = self.func.insts(block).find(|&inst| !self.func[inst].is_phi());
        self.first_after_phis = first_after_phis.expect("a block has a terminator");
        let mut next = self.func.first(block);
        while let Some(inst) = next {
            // What has replaced a phi was visited when it was made, and is skipped.
            next = if Some(inst) == last_phi { Some(self.first_after_phis) } else { self.func.next(inst) };
            self.update_uses(inst);
            self.steps = 0;
            self.visit(inst);
        }
    }

    fn visit(&mut self, inst: Inst) {
        let outer = std::mem::replace(&mut self.current, inst);
        self.depth += 1;
        self.steps += 1;
        let effects = self.func[inst].generic_effects();
        if effects.is_observable() {
            self.visit_effect(inst, effects);
        } else if let Some(simpler) = self.simplify(inst, effects) {
            self.replace(self.func[inst].result(), simpler);
            self.erase(inst);
        }
        self.current = outer;
        self.depth -= 1;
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
            Copy if self.ty(node.left) == node.ty && node.left != node.result => Some(node.left),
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
            Build | ExtractElement | InsertElement | Shuffle | ExtractValue | InsertValue if !self.is_legal() => {
                self.aggregate(node)
            }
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
        for reg in self.func[inst].uses() {
            self.use_counts[reg] = self.use_counts[reg].saturating_sub(1);
        }
        self.func.erase(inst);
    }

    fn freeze(&mut self, node: Node) -> Option<VReg> {
        if self.func.is_undef(node.left) {
            return Some(self.func.bits(node.ty, 0));
        }
        let is_given = matches!(self.func.def(node.left), Def::Constant(_) | Def::Param(_));
        let is_frozen = self.func.def_if(node.left, G::Freeze).is_some();
        if is_given || is_frozen { Some(node.left) } else { None }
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

    /// The value that stands for `reg` now.
    fn latest(&self, reg: VReg) -> VReg {
        self.replacements[reg].unwrap_or(reg)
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
        if self.func.def_if(reg, opcode).is_some() { self.node(reg) } else { None }
    }

    /// The instruction that defines `reg`, if it has this opcode, and its constant right operand.
    #[inline]
    fn node_with_constant(&self, reg: VReg, opcode: G) -> Option<(Node, u128)> {
        let node = self.node_if(reg, opcode)?;
        Some((node, self.func.bits_of(node.right)?))
    }

    /// The operand of the cast that defines `reg`, if the cast has this opcode and the operand this type.
    fn operand_with_type(&self, reg: VReg, opcode: G, ty: Type) -> Option<VReg> {
        let operand = self.node_if(reg, opcode)?.left;
        if self.ty(operand) == ty { Some(operand) } else { None }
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
        let mut builder = Builder::before(self.func, self.current);
        builder.flags = flags;
        let inst = builder.define(opcode, result, args);
        for reg in self.func[inst].uses() {
            self.use_counts[reg] += 1;
        }
        self.visit(inst);
        self.latest(result)
    }

    fn binary(&mut self, opcode: G, flags: InstFlags, left: VReg, right: VReg) -> VReg {
        self.make(opcode, flags, self.ty(left), &[left.into(), right.into()])
    }

    /// An operation whose right operand is the low bits of `right`.
    fn binary_imm(&mut self, opcode: G, flags: InstFlags, left: VReg, right: u128) -> VReg {
        // The amount of a legal shift is one word, however wide the value is.
        let is_legal_shift = self.is_legal() && matches!(opcode, G::Shl | G::LShr | G::AShr);
        let right_type = if is_legal_shift { Type::I32 } else { self.ty(left) };
        let right = self.func.bits(right_type, right);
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
