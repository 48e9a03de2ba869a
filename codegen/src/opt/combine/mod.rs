//! Constant folding, combining and value numbering, in one walk down the dominator tree.
//!
//! A rule looks at an instruction whose operands are final, and may return a value to replace it. What a rule makes
//! is itself visited at once, so no work list is needed. Instructions that lose their users are left for DCE.
//!
//! Each instruction is read once, into a table by its result. Rules match on that table, at one look-up for each step.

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

use comber_mir::analysis::DomTree;
use comber_mir::{
    Block, Builder, Def, Flow, Function, G, Inst, InstFlags, ModuleInfo, Operand, Scratch, TableIn, Type, VReg,
};

use self::addends::FailedSearches;
pub(super) use self::fold::{compare_ints, integer_binary as fold_binary};
use self::memory::MemoryState;
use self::value_table::ValueTable;
use super::known_bits::{Bits, KnownBitsIn};
use crate::node::Node;

/// How deeply rules may trigger rules.
const MAX_DEPTH: u32 = 10;
/// How many instructions the rules may be tried on, for each instruction of the original code.
const MAX_STEPS: u32 = 256;
/// The tables have room for the rules to make one value for this many instructions, and a few more.
const INSTS_PER_NEW_VALUE: usize = 3;
const SPARE_VALUES: usize = 16;

const NO_FLAGS: InstFlags = InstFlags::empty();
const NO_WRAP: InstFlags = InstFlags::NUW.union(InstFlags::NSW);

/// What the walk knows of a value, besides its bits.
#[derive(Clone, Copy, Default)]
struct Value {
    /// The instruction that defines it, once that has been visited, and unless it has an observable effect.
    node: Option<Node>,
    replacement: Option<VReg>,
    /// An estimate that decides only whether a rule pays.
    use_count: u32,
    /// The hash of its instruction's operands.
    hash: u32,
    /// The version of memory that it depends on.
    version: u32,
    /// Remembers where no constant addend was found, so that no expression is searched twice.
    failed_searches: FailedSearches,
    /// Whether it is a vector that an element is inserted into at a constant index.
    is_inserted_into: bool,
    /// Whether it is an insertion that was left for the next one of its chain to build.
    is_pending: bool,
}

impl Value {
    #[inline]
    fn drop_use(&mut self) {
        self.use_count = self.use_count.saturating_sub(1);
    }
}

type Values<'s> = TableIn<'s, VReg, Value>;

struct Combiner<'f, 'a> {
    func: &'f mut Function<'a>,
    /// This is `None` if the function is legalized MIR.
    info: Option<&'f ModuleInfo>,
    dom: &'f DomTree,
    scratch: &'f Scratch,
    known: KnownBitsIn<'f>,
    values: Values<'f>,
    numbered: ValueTable<'f>,
    memory: MemoryState<'f>,
    /// How many instructions have moved out of each block, to serve later ones too.
    hoisted: TableIn<'f, Block, u8>,
    /// The instruction that new ones go before.
    current: Inst,
    /// The first instruction of the current block that is no phi. What replaces a phi goes before it.
    first_after_phis: Inst,
    /// How many rules are waiting for what they have made.
    depth: u32,
    /// How many instructions have been made on behalf of the current one of the original code.
    steps: u32,
}

/// Combines a function in SSA form. Without `info`, the function is legalized MIR and stays legal.
pub(super) fn combine(func: &mut Function, info: Option<&ModuleInfo>, scratch: &Scratch) {
    let dom = func.dominators(Flow::Wave);
    let slots = func.vreg_slots() + func.inst_count() / INSTS_PER_NEW_VALUE + SPARE_VALUES;
    let mut combiner = Combiner {
        info,
        dom: &dom,
        scratch,
        known: KnownBitsIn::empty(slots, scratch),
        values: survey(func, slots, scratch),
        numbered: ValueTable::new(func, scratch),
        memory: MemoryState::new(func, scratch),
        hoisted: scratch.block_table(func, 0),
        current: func.terminator(func.entry()),
        first_after_phis: func.terminator(func.entry()),
        depth: 0,
        steps: 0,
        func,
    };
    for &block in dom.preorder().iter() {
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
            let values = &combiner.values;
            combiner.func[phi].map_uses(|reg| values[reg].replacement.unwrap_or(reg));
        }
    }
}

/// Finds how each value is used.
#[inline(never)]
fn survey<'s>(func: &Function, slots: usize, scratch: &'s Scratch) -> Values<'s> {
    let mut values: Values = scratch.table(Value::default(), slots);
    for data in func.unordered_insts() {
        for reg in data.uses() {
            values[reg].use_count += 1;
        }
        if data.opcode == G::InsertElement && func.bits_of(data.arg(2)).is_some() {
            values[data.arg(0)].is_inserted_into = true;
        }
    }
    values
}

/// The walk.
impl Combiner<'_, '_> {
    fn visit_block(&mut self, block: Block) {
        let first_after_phis = self.func.entries(block).find(|(_, data)| !data.is_phi());
        (self.first_after_phis, _) = first_after_phis.expect("a block has a terminator");
        let last_phi = self.func.prev(self.first_after_phis);
        let mut next = self.func.first(block);
        while let Some(inst) = next {
            // What has replaced a phi was visited when it was made, and is skipped.
            next = if Some(inst) == last_phi { Some(self.first_after_phis) } else { self.func.next(inst) };
            self.steps = 0;
            self.visit(inst);
        }
    }

    fn visit(&mut self, inst: Inst) {
        self.current = inst;
        let hash = self.update_operands(inst);
        let data = &self.func[inst];
        let effects = data.generic_effects();
        if effects.is_observable() {
            self.visit_effect(inst, effects);
        } else if let Some(node) = Node::of(self.func, inst, data) {
            let version = self.memory.version_for(data, effects);
            self.visit_node(node, hash, version);
        } else {
            self.number_several_results(inst, hash, effects);
        }
    }

    /// Applies the rules. If none gives a replacement, enters the instruction in the value table.
    #[inline(always)]
    fn visit_node(&mut self, mut node: Node, hash: u32, version: u32) {
        if node.opcode.commutes() && self.is_constant(node.left) && !self.is_constant(node.right) {
            self.func[node.inst].args_mut().swap(0, 1);
            std::mem::swap(&mut node.left, &mut node.right);
        }
        let value = &mut self.values[node.result];
        value.node = Some(node);
        value.hash = hash;
        value.version = version;
        let simpler = match self.known.learn(self.func, &node) {
            Some(constant) => Some(self.func.bits(node.ty, constant.into())),
            None if self.depth < MAX_DEPTH && self.steps < MAX_STEPS => self.apply_rules(node),
            None => None,
        };
        if let Some(simpler) = simpler {
            self.replace(node.result, simpler);
            self.erase(node.inst);
        } else {
            self.number(&node);
        }
    }

    #[inline(always)]
    fn apply_rules(&mut self, node: Node) -> Option<VReg> {
        use G::*;
        match node.opcode {
            Copy if self.ty(node.left) == node.ty && node.left != node.result => Some(node.left),
            Phi => self.phi(node),
            Freeze => self.freeze(node),
            Add | Sub | Mul | UMulH | SMulH | UDiv | SDiv | URem | SRem | And | Or | Xor | Shl | LShr | AShr | UMin
            | UMax | SMin | SMax => self.integer_binary(node),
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

    /// Lets an instruction that has been visited promise more or less.
    fn set_flags(&mut self, inst: Inst, flags: InstFlags) {
        self.func[inst].flags = flags;
        if let Some(node) = &mut self.values[self.func[inst].result()].node {
            node.flags = flags;
        }
    }

    #[inline]
    fn replace(&mut self, old: VReg, new: VReg) {
        let old = &mut self.values[old];
        old.replacement = Some(new);
        old.node = None;
        let use_count = old.use_count;
        self.values[new].use_count += use_count;
    }

    fn erase(&mut self, inst: Inst) {
        for reg in self.func[inst].uses() {
            self.values[reg].drop_use();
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

    #[inline(always)]
    fn bits(&self, reg: VReg) -> Option<Bits> {
        self.known.of(self.func, reg)
    }

    /// What is known of the two operands of an integer operation that has been visited.
    #[inline(always)]
    fn operand_bits(&self, node: Node) -> Option<(Bits, Bits)> {
        Some((*self.known.recorded(node.left)?, *self.known.recorded(node.right)?))
    }

    /// The value that stands for `reg` now.
    fn latest(&self, reg: VReg) -> VReg {
        self.values[reg].replacement.unwrap_or(reg)
    }

    fn is_non_negative(&self, reg: VReg) -> bool {
        self.bits(reg).is_some_and(Bits::is_non_negative)
    }

    fn has_one_use(&self, reg: VReg) -> bool {
        self.values[reg].use_count <= 1
    }

    /// The instruction that defines `reg`, if the walk has passed it.
    #[inline(always)]
    fn node(&self, reg: VReg) -> Option<Node> {
        self.values[reg].node
    }

    #[inline(always)]
    fn node_if(&self, reg: VReg, opcode: G) -> Option<Node> {
        self.node(reg).filter(|node| node.opcode == opcode)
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
        for reg in args.iter().filter_map(|arg| arg.vreg()) {
            self.values[reg].use_count += 1;
        }
        let outer = self.current;
        self.depth += 1;
        self.steps += 1;
        self.visit(inst);
        self.depth -= 1;
        self.current = outer;
        self.latest(result)
    }

    /// Gives the instruction that is being visited two other operands, which is cheaper than making a new one. No bits
    /// of its result may have been learnt from the old ones.
    fn change_operands(&mut self, node: Node, flags: InstFlags, left: VReg, right: VReg) -> Node {
        let data = &mut self.func[node.inst];
        data.flags = flags;
        data.args_mut().copy_from_slice(&[left.into(), right.into()]);
        for (old, new) in [(node.left, left), (node.right, right)] {
            self.values[new].use_count += 1;
            self.values[old].drop_use();
        }
        let node = Node { flags, left, right, ..node };
        self.values[node.result].node = Some(node);
        self.hash_again(node);
        node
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
