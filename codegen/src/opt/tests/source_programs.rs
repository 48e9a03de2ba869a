//! Random functions in LLVM IR, with integer arithmetic, addresses, stack objects, conditionals and loops.

use std::cmp::Ordering;

use comber_mir::IntPredicate;

use super::random::Random;

const PROLOGUE: &str = "define i64 @f(i1 %c, i8 %b, i32 %x, i32 %y, i64 %z, ptr %p) {
    entry:
    %s = alloca [6 x i32]
    %t = alloca { i8, i64, <2 x i16>, i1 }
    %bound = and i32 %y, 7
    call void @llvm.memset(ptr %s, i8 %b, i32 24, i1 false)
    call void @llvm.memset(ptr %t, i8 5, i32 24, i1 false)\n";
/// The width and the name of each integer parameter.
const PARAMETERS: [(u32, &str); 5] = [(1, "%c"), (8, "%b"), (32, "%x"), (32, "%y"), (64, "%z")];
/// The bytes in each of the two stack objects.
const OBJECT_SIZE: usize = 24;
/// The most bytes that one access touches.
const ACCESS_SIZE: usize = 8;
/// How deeply conditionals and loops nest.
const MAX_DEPTH: u32 = 2;

pub fn program(seed: u64) -> String {
    let mut writer = Writer {
        random: Random::new(seed),
        text: PROLOGUE.to_owned(),
        integers: PARAMETERS.map(|(width, name)| Integer { width, name: name.to_owned() }).into(),
        name_count: 0,
        block: "entry".into(),
    };
    for _ in 0..4 + seed % 24 {
        writer.statement(0);
    }
    let wide = writer.value(64);
    let address = writer.address(32);
    writer.line(format!("%result = xor i64 {wide}, {address}\nret i64 %result\n}}"));
    writer.text
}

struct Integer {
    width: u32,
    name: String,
}

struct Writer {
    random: Random,
    text: String,
    /// The integers that are available.
    integers: Vec<Integer>,
    name_count: u32,
    block: String,
}

impl Writer {
    fn name(&mut self) -> String {
        self.name_count += 1;
        format!("v{}", self.name_count)
    }

    fn line(&mut self, line: String) {
        self.text += &line;
        self.text.push('\n');
    }

    fn start(&mut self, block: &str) {
        self.line(format!("{block}:"));
        self.block = block.to_owned();
    }

    /// Defines a value that only the caller uses.
    fn temporary(&mut self, operation: String) -> String {
        let name = format!("%{}", self.name());
        self.line(format!("{name} = {operation}"));
        name
    }

    /// Defines an integer that any later statement may use.
    fn define(&mut self, width: u32, operation: String) -> String {
        let name = self.temporary(operation);
        self.integers.push(Integer { width, name: name.clone() });
        name
    }

    fn value(&mut self, width: u32) -> String {
        let fitting: Vec<&Integer> = self.integers.iter().filter(|integer| integer.width == width).collect();
        self.random.recent(&fitting).name.clone()
    }

    fn operand(&mut self, width: u32) -> String {
        if self.random.one_in(2) { self.value(width) } else { self.random.number().to_string() }
    }

    fn statement(&mut self, depth: u32) {
        let width = self.random.pick(&[8, 32, 32, 32, 64]);
        match self.random.below(22) {
            0..=3 => self.cast(width),
            4 | 5 => self.comparison(width),
            6 => self.select(width),
            7 | 8 => self.memory(width),
            9 => {
                self.address(width);
            }
            10 if depth < MAX_DEPTH => self.conditional(width, depth),
            11 if depth < MAX_DEPTH => self.counted_loop(width, depth),
            _ => self.arithmetic(width),
        }
    }

    fn cast(&mut self, width: u32) {
        let to = self.random.pick(&[1, 8, 32, 64]);
        let from = self.random.pick(&[1, width, width]);
        let opcode = match from.cmp(&to) {
            Ordering::Less => self.random.pick(&["zext", "sext", "sext", "zext nneg"]),
            Ordering::Equal => "bitcast",
            Ordering::Greater => "trunc",
        };
        let value = self.value(from);
        self.define(to, format!("{opcode} i{from} {value} to i{to}"));
    }

    fn comparison(&mut self, width: u32) {
        let predicate = self.random.pick(IntPredicate::ALL).name();
        let left = self.value(width);
        let right = self.operand(width);
        self.define(1, format!("icmp {predicate} i{width} {left}, {right}"));
    }

    fn select(&mut self, width: u32) {
        let width = self.random.pick(&[1, width]);
        let condition = self.value(1);
        let if_true = self.operand(width);
        let if_false = self.operand(width);
        self.define(width, format!("select i1 {condition}, i{width} {if_true}, i{width} {if_false}"));
    }

    fn arithmetic(&mut self, width: u32) {
        let opcode = self.random.pick(&[
            "add", "add", "add", "sub", "mul", "shl", "shl", "lshr", "ashr", "and", "and", "or", "xor", "udiv", "urem",
            "sdiv", "srem",
        ]);
        let flags = match opcode {
            "add" | "sub" | "mul" | "shl" => self.random.pick(&["", "nsw", "nsw", "nuw", "nuw nsw"]),
            "lshr" | "ashr" | "udiv" | "sdiv" => self.random.pick(&["", "", "", "exact"]),
            "or" => self.random.pick(&["", "disjoint"]),
            _ => "",
        };
        let left = self.value(width);
        let is_shift = matches!(opcode, "shl" | "lshr" | "ashr");
        let right = if is_shift && !self.random.one_in(6) {
            let amount = self.random.pick(&[1, 2, 2, 3, 4, 16, 30, 31, 32]) % width;
            amount.to_string()
        } else {
            self.operand(width)
        };
        self.define(width, format!("{opcode} {flags} i{width} {left}, {right}"));
    }

    /// A place in one of the stack objects with room for an access.
    fn stack_address(&mut self) -> String {
        let object = self.random.pick(&["%s", "%t"]);
        let any_offset = self.random.below(OBJECT_SIZE - ACCESS_SIZE + 1);
        let align = self.random.pick(&[1, 4, 8]);
        let offset = any_offset - any_offset % align;
        self.temporary(format!("getelementptr inbounds i8, ptr {object}, i32 {offset}"))
    }

    fn memory(&mut self, width: u32) {
        let address = self.stack_address();
        let element = self.random.pick(&[8, 16, width]);
        let ty = if element < width { format!("<{} x i{element}>", width / element) } else { format!("i{width}") };
        match self.random.below(5) {
            0 => {
                let source = self.stack_address();
                let size = 1 + self.random.below(ACCESS_SIZE);
                self.line(format!("call void @llvm.memmove(ptr {address}, ptr {source}, i32 {size}, i1 false)"));
            }
            1 | 2 => {
                let value = self.value(width);
                let stored = self.temporary(format!("bitcast i{width} {value} to {ty}"));
                self.line(format!("store {ty} {stored}, ptr {address}"));
            }
            _ => {
                let loaded = self.temporary(format!("load {ty}, ptr {address}"));
                self.define(width, format!("bitcast {ty} {loaded} to i{width}"));
            }
        }
    }

    /// Computes an address from `%p` with an index of this width, as an integer.
    fn address(&mut self, width: u32) -> String {
        let index = self.value(width);
        let flags = self.random.pick(&["", "nuw"]);
        let element = self.random.pick(&["i8", "i32", "[3 x i32]"]);
        let first = self.random.pick(&[0, 0, 1, -1]);
        let base = self.temporary(format!("getelementptr {flags} {element}, ptr %p, i32 {first}"));
        let address = self.temporary(format!("getelementptr {flags} {element}, ptr {base}, i{width} {index}"));
        self.define(64, format!("ptrtoint ptr {address} to i64"))
    }

    /// Writes some statements whose values are not available afterwards. Returns one that is available at their end.
    fn scope(&mut self, width: u32, depth: u32) -> String {
        let outer = self.integers.len();
        for _ in 0..self.random.below(4) {
            self.statement(depth + 1);
        }
        let value = self.value(width);
        self.integers.truncate(outer);
        value
    }

    fn conditional(&mut self, width: u32, depth: u32) {
        let [then, otherwise, join] = std::array::from_fn(|_| self.name());
        let condition = self.value(1);
        self.line(format!("br i1 {condition}, label %{then}, label %{otherwise}"));
        let mut incoming = Vec::new();
        for side in [then, otherwise] {
            self.start(&side);
            let value = self.scope(width, depth);
            self.line(format!("br label %{join}"));
            incoming.push(format!("[{value}, %{}]", self.block));
        }
        self.start(&join);
        self.define(width, format!("phi i{width} {}", incoming.join(", ")));
    }

    fn counted_loop(&mut self, width: u32, depth: u32) {
        let [header, latch, exit, next, carried] = std::array::from_fn(|_| self.name());
        let before = self.block.clone();
        let start = self.value(width);
        let step = self.random.pick(&[1, 2, 4]);
        let is_top_tested = self.random.one_in(2);
        let bound = self.random.pick(&["0", "3", "8", "%bound"]);

        self.line(format!("br label %{header}"));
        self.start(&header);
        let counter = self.define(32, format!("phi i32 [0, %{before}], [%{next}, %{latch}]"));
        self.define(width, format!("phi i{width} [{start}, %{before}], [%{carried}, %{latch}]"));
        self.line(format!("%{next} = add nsw i32 {counter}, {step}"));
        let tested = self.random.pick(&[counter, format!("%{next}")]);
        let test = self.define(1, format!("icmp slt i32 {tested}, {bound}"));
        if is_top_tested {
            self.line(format!("br i1 {test}, label %{header}.body, label %{exit}"));
            self.start(&format!("{header}.body"));
        }
        let value = self.scope(width, depth);
        self.line(format!("br label %{latch}"));
        self.start(&latch);
        self.line(format!("%{carried} = bitcast i{width} {value} to i{width}"));
        if is_top_tested {
            self.line(format!("br label %{header}"));
        } else {
            self.line(format!("br i1 {test}, label %{header}, label %{exit}"));
        }
        self.start(&exit);
    }
}
