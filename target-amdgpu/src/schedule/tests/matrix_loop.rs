//! Writes kernels with a loop of MFMAs, and checks what they compute.
//!
//! Both factors hold ones, so an MFMA adds its depth to each element. The accumulators and some further values start
//! from one buffer, and end in it.

use std::fmt::Write;

use comber_amdgpu_sim::{Kernel, Launch};

const LANES: usize = 64;
const WORDS: usize = 16;
const DEPTH: f32 = 8.0;
const TRIPS: u32 = 3;
const TILE: &str = "<16 x float>";
const MFMA: &str = "@llvm.amdgcn.mfma.f32.32x32x8bf16.1k";
const SCALED_MFMA: &str = "@llvm.amdgcn.mfma.scale.f32.32x32x64.f8f6f4.v4i32.v4i32";
/// Ones of four bits.
const FP4_ONES: &str = "<4 x i32> splat (i32 572662306)";
pub const ONES: [u8; 8] = [0x80, 0x3f, 0x80, 0x3f, 0x80, 0x3f, 0x80, 0x3f];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chain {
    /// It starts from zero, and is stored as it is.
    Plain,
    /// It is loaded, and doubled after the loop.
    Finished,
    /// It is doubled in every trip.
    Scaled,
    /// Each element has its own phi, as in Triton.
    Scattered,
    /// It has a second MFMA in a block that only odd trips run.
    Branching,
    /// It passes through inline assembly that wants AGPRs.
    Pinned,
}

/// The call of an MFMA of `%a` and `%b` that adds to this accumulator.
fn plain_product(accumulator: &str) -> String {
    format!("call {TILE} {MFMA}(<4 x i16> %a, <4 x i16> %b, {TILE} {accumulator}, i32 0, i32 0, i32 0)")
}

/// The call of an MFMA that is eight times as deep, and whose first factor is scaled by an eighth.
pub fn scaled_product(accumulator: &str) -> String {
    let formats_and_scales = "i32 4, i32 4, i32 0, i32 124, i32 0, i32 127";
    format!("call {TILE} {SCALED_MFMA}({FP4_ONES}, {FP4_ONES}, {TILE} {accumulator}, {formats_and_scales})")
}

pub struct MatrixLoop {
    pub name: &'static str,
    pub chains: Vec<Chain>,
    /// How many floats are carried round the loop besides.
    pub others: usize,
    /// Parameters after the buffer and the trip count, and code that makes the factors `%a` and `%b` of them.
    pub params: String,
    pub factors: String,
    pub product: fn(&str) -> String,
}

impl MatrixLoop {
    pub fn new(chains: &[Chain], others: usize) -> Self {
        let factors = "%a = bitcast <4 x bfloat> %left to <4 x i16>\n%b = freeze <4 x i16> %right".to_owned();
        MatrixLoop {
            name: "k",
            chains: chains.to_vec(),
            others,
            params: "<4 x bfloat> %left, <4 x i16> %right".to_owned(),
            factors,
            product: plain_product,
        }
    }

    fn words_per_lane(&self) -> usize {
        WORDS * self.chains.len() + self.others.next_multiple_of(4)
    }

    pub fn source(&self) -> String {
        let mut text = Sections::default();
        for (index, &chain) in self.chains.iter().enumerate() {
            text.chain(index, chain, self.product).unwrap();
        }
        for index in 0..self.others {
            text.other(index, WORDS * self.chains.len() + index).unwrap();
        }
        let MatrixLoop { name, params, factors, .. } = self;
        let words = self.words_per_lane();
        let Sections { entry, phis, body, odd, joins, latch, exit } = text;
        format!(
            r#"declare i32 @llvm.amdgcn.workitem.id.x()
            declare {TILE} {MFMA}(<4 x i16>, <4 x i16>, {TILE}, i32, i32, i32)
            define amdgpu_kernel void @"{name}"(ptr addrspace(1) %buffer, i32 %trips, {params}) "amdgpu-flat-work-group-size"="1,64" {{
            entry:
                %id = call i32 @llvm.amdgcn.workitem.id.x()
                %own = getelementptr inbounds [{words} x float], ptr addrspace(1) %buffer, i32 %id
                {factors}
                {entry} br label %loop
            loop:
                %trip = phi i32 [0, %entry], [%next, %latch]
                {phis} {body} %is_odd = trunc i32 %trip to i1
                br i1 %is_odd, label %odd, label %latch
            odd:
                {odd} br label %latch
            latch:
                {joins} {latch} %next = add i32 %trip, 1
                %more = icmp ult i32 %next, %trips
                br i1 %more, label %loop, label %exit
            exit:
                {exit} ret void
            }}"#
        )
    }

    fn expected(&self, word: usize, initial: f32) -> f32 {
        let sum = initial + TRIPS as f32 * DEPTH;
        match self.chains.get(word / WORDS) {
            Some(Chain::Plain) => sum - initial,
            Some(Chain::Finished) => 2.0 * sum,
            Some(Chain::Scaled) => (0..TRIPS).fold(initial, |value, _| 2.0 * (value + DEPTH)),
            Some(Chain::Scattered | Chain::Pinned) => sum,
            Some(Chain::Branching) => sum + (TRIPS / 2) as f32 * DEPTH,
            None if word < WORDS * self.chains.len() + self.others => initial + TRIPS as f32,
            None => initial,
        }
    }

    /// Runs a code object. `arguments` adds those for `params`.
    pub fn check(&self, object: &[u8], arguments: impl FnOnce(Launch) -> Launch) {
        let count = self.words_per_lane();
        let bytes = |values: Vec<f32>| values.into_iter().flat_map(f32::to_le_bytes).collect::<Vec<u8>>();
        let initial = bytes((0..LANES * count).map(|index| index as f32).collect());
        let expected = bytes((0..LANES * count).map(|index| self.expected(index % count, index as f32)).collect());
        let launch = arguments(Launch::new([1, 1, 1], [LANES as u32, 1, 1]).buffer(initial).value(TRIPS.to_le_bytes()));
        let outcome = Kernel::load(object, self.name).unwrap().run(&launch).unwrap_or_else(|error| panic!("{error}"));
        assert!(outcome.buffer(0) == Some(&expected[..]), "wrong results for {:?}", self.chains);
    }
}

#[derive(Default)]
struct Sections {
    entry: String,
    phis: String,
    body: String,
    odd: String,
    joins: String,
    latch: String,
    exit: String,
}

impl Sections {
    fn chain(&mut self, n: usize, chain: Chain, product: fn(&str) -> String) -> std::fmt::Result {
        let mfma = |accumulator: &str| product(&format!("{accumulator}{n}"));
        writeln!(self.entry, "%p{n} = getelementptr inbounds float, ptr addrspace(1) %own, i32 {}", WORDS * n)?;
        writeln!(self.entry, "%in{n} = load {TILE}, ptr addrspace(1) %p{n}, align 16")?;
        let initial = if chain == Chain::Plain { "zeroinitializer".to_owned() } else { format!("%in{n}") };
        if chain == Chain::Scattered {
            let mut tile = "poison".to_owned();
            for i in 0..WORDS {
                writeln!(self.entry, "%in{n}.{i} = extractelement {TILE} %in{n}, i32 {i}")?;
                writeln!(self.phis, "%e{n}.{i} = phi float [%in{n}.{i}, %entry], [%out{n}.{i}, %latch]")?;
                writeln!(self.body, "%t{n}.{i} = insertelement {TILE} {tile}, float %e{n}.{i}, i32 {i}")?;
                writeln!(self.latch, "%out{n}.{i} = extractelement {TILE} %out{n}, i32 {i}")?;
                tile = format!("%t{n}.{i}");
            }
            writeln!(self.body, "%acc{n} = freeze {TILE} {tile}")?;
        } else {
            writeln!(self.phis, "%acc{n} = phi {TILE} [{initial}, %entry], [%out{n}, %latch]")?;
        }
        writeln!(self.body, "%sum{n} = {}", mfma("%acc"))?;
        match chain {
            Chain::Scaled => writeln!(self.body, "%out{n} = fadd {TILE} %sum{n}, %sum{n}")?,
            Chain::Pinned => writeln!(self.body, r#"%out{n} = call {TILE} asm "", "=a,0"({TILE} %sum{n})"#)?,
            Chain::Branching => {
                writeln!(self.odd, "%twice{n} = {}", mfma("%sum"))?;
                writeln!(self.joins, "%out{n} = phi {TILE} [%sum{n}, %loop], [%twice{n}, %odd]")?;
            }
            Chain::Plain | Chain::Finished | Chain::Scattered => {
                writeln!(self.body, "%out{n} = freeze {TILE} %sum{n}")?
            }
        }
        writeln!(self.exit, "%doubled{n} = fadd {TILE} %out{n}, %out{n}")?;
        let result = if chain == Chain::Finished { "%doubled" } else { "%out" };
        writeln!(self.exit, "store {TILE} {result}{n}, ptr addrspace(1) %p{n}, align 16")
    }

    fn other(&mut self, n: usize, word: usize) -> std::fmt::Result {
        writeln!(self.entry, "%q{n} = getelementptr inbounds float, ptr addrspace(1) %own, i32 {word}")?;
        writeln!(self.entry, "%first{n} = load float, ptr addrspace(1) %q{n}")?;
        writeln!(self.phis, "%old{n} = phi float [%first{n}, %entry], [%new{n}, %latch]")?;
        writeln!(self.body, "%new{n} = fadd float %old{n}, 1.0")?;
        writeln!(self.exit, "store float %new{n}, ptr addrspace(1) %q{n}")
    }
}
