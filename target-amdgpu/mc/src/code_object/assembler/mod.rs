//! Assembles whole files, in one pass.
//!
//! Nothing is relaxed, so each label has its offset as soon as it is seen. What depends on a later symbol is kept as
//! an expression, and `finish` completes it or turns it into a relocation.

mod data;
mod directives;
mod finish;
mod kernel;
mod lines;
mod macros;
mod sections;
mod symbols;

use std::fmt::Write;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Abi;
use super::document::Node;
use crate::asm::{self, Cursor, Expr, Names, ParseError, Parsed, Pending};
use crate::encode::{self, encode};
use crate::inst::Inst;
use crate::subtarget::Subtarget;
use lines::{Lines, Position};
use sections::Sections;
use symbols::Symbols;

/// What to make of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    /// Assembly, with macros expanded and instructions spelled as the printer spells them.
    Listing,
    /// A listing with each instruction's bytes in a comment.
    EncodedListing,
    /// An object for a linker.
    Relocatable,
    /// A code object that a ROCm runtime can load.
    Linked,
}

/// How a 16-bit operand in a VGPR may be written, on a processor that has registers of that size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halves {
    /// As `v0.l` with `real-true16`, and as `v0` without.
    OfSubtarget,
    /// Either way, as long as one instruction keeps to one. That is llvm-mc's default.
    Either,
}

/// What is wrong with a file, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {message}")]
pub struct AssemblyError {
    /// Counted from 1. Within a macro's expansion, it is the line that invokes the outermost macro.
    pub line: usize,
    /// Counted in bytes, from 1.
    pub column: usize,
    /// What is wrong.
    pub message: String,
}

/// The result of assembling a file.
#[derive(Clone, Debug)]
pub struct Assembled {
    /// If there are errors, a listing lacks the bad lines and an object is empty.
    pub bytes: Vec<u8>,
    /// What is wrong with the file, in the order in which it was found.
    pub errors: Vec<AssemblyError>,
}

/// Assembles a file, going on after each bad line. The file may choose another code object version.
///
/// ```
/// use comber_amdgpu_mc::code_object::{Abi, Product, assemble};
///
/// let source = ".rept 2\n s_nop 0\n.endr";
/// let assembled = assemble(source, &"gfx942".parse()?, Abi::HsaV6, Product::Listing);
/// assert_eq!(assembled.bytes, b"\ts_nop 0\n\ts_nop 0\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn assemble(source: &str, subtarget: &Subtarget, abi: Abi, product: Product) -> Assembled {
    assemble_with(source, subtarget, abi, product, Halves::OfSubtarget)
}

/// Like [`assemble`], with a choice of how 16-bit operands are written.
pub fn assemble_with(source: &str, subtarget: &Subtarget, abi: Abi, product: Product, halves: Halves) -> Assembled {
    let mut assembler = Assembler {
        subtarget: *subtarget,
        halves,
        abi,
        product,
        sections: Sections::new(),
        symbols: Symbols::new(subtarget),
        macros: FxHashMap::default(),
        budget: macros::Budget::default(),
        fixups: Vec::new(),
        kernels: Vec::new(),
        metadata: None,
        position: Position::line(1),
        listing: String::new(),
        errors: Vec::new(),
    };
    let source = source.trim_start_matches('\u{feff}');
    match lines::lone_return(source) {
        Some(position) => assembler.report(position, "a line ends in CR alone; save the file with LF or CRLF"),
        None => _ = assembler.run(Lines::new(source, Position::line(1))),
    }
    assembler.complete_descriptors();
    let bytes = match product {
        Product::Listing | Product::EncodedListing => std::mem::take(&mut assembler.listing).into_bytes(),
        Product::Relocatable | Product::Linked => assembler.finish().unwrap_or_default(),
    };
    Assembled { bytes, errors: assembler.errors }
}

/// Bytes whose value waits for a symbol.
struct Fixup {
    section: usize,
    offset: usize,
    kind: FixupKind,
    expr: Expr,
    position: Position,
}

#[derive(Clone, Copy)]
enum FixupKind {
    Branch,
    /// An instruction's literal.
    Literal,
    /// Data of this many bytes.
    Number(usize),
}

/// Where to go on after a line.
#[derive(Clone, Copy, PartialEq)]
enum Flow {
    Next,
    LeaveMacro,
    Stop,
}

/// The unread end of a line.
#[derive(Clone, Copy)]
struct Tail<'a> {
    text: &'a str,
    /// The length of the whole line.
    length: usize,
}

impl Tail<'_> {
    fn column(self) -> usize {
        self.length - self.text.len() + 1
    }

    fn error<T>(self, message: impl Into<String>) -> Parsed<T> {
        Err(ParseError { column: self.column(), message: message.into() })
    }

    /// Takes the text if it comes next.
    fn eat(&mut self, text: &str) -> bool {
        let Some(rest) = self.text.strip_prefix(text) else { return false };
        self.text = rest.trim_ascii_start();
        true
    }
}

struct Assembler {
    subtarget: Subtarget,
    halves: Halves,
    abi: Abi,
    product: Product,
    sections: Sections,
    symbols: Symbols,
    macros: FxHashMap<String, Rc<macros::Macro>>,
    budget: macros::Budget,
    fixups: Vec<Fixup>,
    kernels: Vec<kernel::Descriptor>,
    metadata: Option<Node>,
    /// Where the line being assembled is.
    position: Position,
    listing: String,
    errors: Vec<AssemblyError>,
}

impl Assembler {
    /// Assembles a file or an expansion.
    fn run(&mut self, mut lines: Lines) -> Flow {
        let mut conditions = macros::Conditions::default();
        while let Some((position, line)) = lines.next_statement() {
            self.position = position;
            let tail = Tail { text: line.trim_ascii_start(), length: line.len() };
            let outcome = match self.conditional(tail, &mut conditions) {
                Ok(true) => self.statement(tail, &mut lines),
                Ok(false) => Ok(Flow::Next),
                Err(error) => Err(error),
            };
            match outcome {
                Ok(Flow::Next) => {}
                Ok(flow) => return flow,
                Err(error) => self.report_in(error, tail.text),
            }
            if self.budget.is_spent() {
                return Flow::Stop;
            }
        }
        if let Some(position) = conditions.unclosed() {
            self.report(position, "this condition has no `.endif`");
        }
        if let Some(position) = lines.open_comment() {
            self.report(position, "this comment has no end");
        }
        Flow::Next
    }

    fn report(&mut self, position: Position, message: impl Into<String>) {
        self.errors.push(AssemblyError { line: position.line, column: position.column, message: message.into() });
    }

    /// Reports an error in the current line, whose text the file does not show if it comes from a macro.
    fn report_in(&mut self, ParseError { column, mut message }: ParseError, line: &str) {
        if self.position.is_expansion {
            _ = write!(message, ", in the expansion `{line}`");
        }
        self.report(self.position.at(column), message);
    }

    /// Reads something from the line, with the file's symbols in scope.
    fn read<T>(&mut self, tail: &mut Tail, reader: impl FnOnce(&mut Cursor) -> Parsed<T>) -> Parsed<T> {
        self.symbols.here = self.sections.here();
        let mut cursor = Cursor::new(tail.text, tail.length, &mut self.symbols, self.subtarget.generation());
        let value = reader(&mut cursor)?;
        tail.text = &tail.text[tail.text.len() - cursor.rest.len()..];
        Ok(value)
    }

    fn name(&mut self, tail: &mut Tail) -> Parsed<String> {
        self.read(tail, |cursor| Ok(cursor.name()?.into_owned()))
    }

    /// The name that a line has at this place, without moving on.
    fn name_at(&mut self, mut place: Tail) -> Parsed<String> {
        self.name(&mut place)
    }

    fn expr(&mut self, tail: &mut Tail) -> Parsed<Expr> {
        self.read(tail, |cursor| cursor.symbolic())
    }

    /// Reads an expression that must be known by now.
    fn number(&mut self, tail: &mut Tail) -> Parsed<i64> {
        let start = *tail;
        let expr = self.expr(tail)?;
        self.symbols.number(&expr).or_else(|message| start.error(message))
    }

    fn list(&mut self, parts: &[&str]) {
        if matches!(self.product, Product::Listing | Product::EncodedListing) {
            self.listing.extend(parts.iter().copied());
            self.listing.push('\n');
        }
    }

    fn statement(&mut self, mut tail: Tail, lines: &mut Lines) -> Parsed<Flow> {
        while !tail.text.is_empty() {
            let start = tail;
            let word = lines::first_name(tail.text);
            tail.eat(word);
            if !word.is_empty() && tail.eat(":") {
                let name = self.name_at(start)?;
                if word.bytes().all(|letter| letter.is_ascii_digit()) {
                    self.symbols.define_numbered_label(word, self.sections.here());
                } else {
                    self.symbols.define_label(&name, self.sections.here()).or_else(|message| start.error(message))?;
                }
                self.list(&[word, ":"]);
                continue;
            }
            if tail.eat("=") {
                let name = self.name_at(start)?;
                self.assign(&name, start, &mut tail)?;
                self.read(&mut tail, |cursor| cursor.end())?;
                self.list(&[start.text]);
            } else if let Some(definition) = self.macros.get(word).cloned() {
                return self.invoke(&definition, start, tail);
            } else if word.starts_with('.') {
                return self.directive(word, start, tail, lines);
            } else {
                self.instruction(start)?;
            }
            break;
        }
        Ok(Flow::Next)
    }

    fn instruction(&mut self, tail: Tail) -> Parsed {
        self.sections.make_room(0).or_else(|message| tail.error(message))?;
        self.symbols.here = self.sections.here();
        let mut cursor = Cursor::new(tail.text, tail.length, &mut self.symbols, self.subtarget.generation());
        let mut subtarget = self.subtarget;
        let (inst, pending) = match asm::statement(&mut cursor, &subtarget) {
            Err(error) if self.halves == Halves::Either && subtarget.features().true16 => {
                subtarget = subtarget.with_real_true16(!subtarget.real_true16());
                cursor.rest = tail.text;
                asm::statement(&mut cursor, &subtarget).or(Err(error))?
            }
            parsed => parsed?,
        };
        let section = self.sections.here().section;
        let code = self.sections.bytes();
        let start = code.len();
        let hole = encode(&inst, &subtarget, code).or_else(|error| tail.error(error.to_string()))?;
        if matches!(self.product, Product::Listing | Product::EncodedListing) {
            let bytes = if self.product == Product::EncodedListing { Some(&code[start..]) } else { None };
            let names = Spelled(pending.as_ref().map_or("", |pending| pending.text));
            inst.display_with(&subtarget, &names).write_line(bytes, &mut self.listing);
        }
        asm::check_reserved_bits(&inst, &subtarget).or_else(|message| tail.error(message))?;
        if let Some(hole) = hole
            && let Some(Pending { expr, column, .. }) = pending
        {
            let (offset, kind) = match hole {
                encode::Fixup::Branch { offset, .. } => (offset, FixupKind::Branch),
                encode::Fixup::Symbol { offset, .. } => (offset, FixupKind::Literal),
            };
            self.fixups.push(Fixup { section, offset, kind, expr, position: self.position.at(column) });
        }
        self.count_registers(&inst);
        Ok(())
    }

    fn count_registers(&mut self, inst: &Inst) {
        for reg in inst.operands().iter().filter_map(|operand| operand.reg()) {
            self.symbols.note_use(reg);
        }
    }
}

/// Gives a label or a symbol the text that the file has for it.
struct Spelled<'a>(&'a str);

impl Names for Spelled<'_> {
    fn label(&self, _: u32) -> String {
        self.0.into()
    }

    fn symbol(&self, _: u32) -> String {
        self.0.into()
    }
}
