//! Dispatches directives, and follows those about sections, symbols and the target.

use object::elf;

use super::lines::Lines;
use super::sections::SectionFlags;
use super::symbols::Symbol;
use super::{Assembler, Flow, Tail};
use crate::asm::Parsed;
use crate::code_object::{Abi, Binding, Visibility};
use crate::subtarget::{Setting, Subtarget};

impl Assembler {
    /// Follows the directive `word`. `start` is before that word, and `tail` after it.
    pub(super) fn directive(&mut self, word: &str, start: Tail, mut tail: Tail, lines: &mut Lines) -> Parsed<Flow> {
        let word = word.to_ascii_lowercase();
        match word.as_str() {
            ".macro" => self.define_macro(start, tail, lines)?,
            ".purgem" => {
                let name = self.name(&mut tail)?;
                if self.macros.remove(&name).is_none() {
                    return start.error(format!("there is no macro `{name}`"));
                }
            }
            ".rept" | ".rep" | ".irp" | ".irpc" => return self.repeat(&word, start, tail, lines),
            ".exitm" => return self.leave_macro(start),
            ".end" => return Ok(Flow::Stop),
            ".endm" | ".endmacro" | ".endr" | ".end_amdhsa_kernel" | ".end_amdgpu_metadata" => {
                return start.error(format!("`{word}` ends no block"));
            }
            ".err" | ".error" => return start.error(format!("{word} {}", tail.text)),
            ".amdhsa_kernel" => self.descriptor(start, tail, lines)?,
            ".amdgpu_metadata" => self.read_metadata(start, lines)?,
            _ => {
                self.simple_directive(&word, start, &mut tail)?;
                self.read(&mut tail, |cursor| cursor.end())?;
                self.list(&["\t", start.text]);
            }
        }
        Ok(Flow::Next)
    }

    /// A directive of one line.
    fn simple_directive(&mut self, word: &str, start: Tail, tail: &mut Tail) -> Parsed {
        match word {
            ".text" | ".rodata" | ".data" | ".bss" => self.sections.choose(word, None),
            ".section" => self.section(tail)?,
            ".pushsection" => {
                self.sections.push();
                self.section(tail)?;
            }
            ".popsection" => {
                if !self.sections.pop() {
                    return start.error("no section has been pushed");
                }
            }
            ".previous" => self.sections.choose_previous(),
            ".globl" | ".global" => self.mark(tail, |symbol| symbol.binding = Binding::Global)?,
            ".weak" => self.mark(tail, |symbol| symbol.binding = Binding::Weak)?,
            ".local" => self.mark(tail, |symbol| symbol.binding = Binding::Local)?,
            ".hidden" => self.mark(tail, |symbol| symbol.visibility = Visibility::Hidden)?,
            ".protected" => self.mark(tail, |symbol| symbol.visibility = Visibility::Protected)?,
            ".type" => self.symbol_type(tail)?,
            ".size" => {
                let name = self.name_and_comma(tail)?;
                let position = self.position.at(tail.column());
                self.symbols.get(&name).size = Some((self.expr(tail)?, position));
            }
            ".set" | ".equ" | ".equiv" => {
                let at_name = *tail;
                let name = self.name_and_comma(tail)?;
                if word == ".equiv" && self.symbols.is_defined(&name) {
                    return at_name.error(format!("`{name}` is already defined"));
                }
                self.assign(&name, at_name, tail)?;
            }
            ".amdgcn_target" | ".amd_amdgpu_isa" => self.target(tail)?,
            ".amdhsa_code_object_version" => {
                let version = self.read(tail, |cursor| cursor.number_in(4, 6))?;
                if self.abi != Abi::Bare {
                    self.abi = Abi::hsa(version as u8).expect("each of these versions has an ABI");
                }
            }
            // These describe the source or guide a linker's optimisations, and change nothing that is loaded.
            ".file" | ".loc" | ".ident" | ".addrsig" | ".addrsig_sym" => tail.text = "",
            _ if word.starts_with(".cfi_") => tail.text = "",
            _ => self.data_directive(word, start, tail)?,
        }
        Ok(())
    }

    pub(super) fn name_and_comma(&mut self, tail: &mut Tail) -> Parsed<String> {
        let name = self.name(tail)?;
        if tail.eat(",") { Ok(name) } else { tail.error("expected `,`") }
    }

    pub(super) fn assign(&mut self, name: &str, at_name: Tail, tail: &mut Tail) -> Parsed {
        if name == "." {
            return at_name.error("use `.org` to move the position");
        }
        let expr = self.expr(tail)?;
        self.symbols.set(name, expr).or_else(|message| at_name.error(message))
    }

    fn mark(&mut self, tail: &mut Tail, change: impl Fn(&mut Symbol)) -> Parsed {
        loop {
            let name = self.name(tail)?;
            change(self.symbols.get(&name));
            if !tail.eat(",") {
                return Ok(());
            }
        }
    }

    fn symbol_type(&mut self, tail: &mut Tail) -> Parsed {
        let name = self.name(tail)?;
        tail.eat(",");
        if !tail.eat("@") {
            tail.eat("%");
        }
        let start = *tail;
        self.symbols.get(&name).elf_type = match self.name(tail)?.as_str() {
            "function" | "STT_FUNC" => elf::STT_FUNC,
            "object" | "STT_OBJECT" => elf::STT_OBJECT,
            "notype" | "STT_NOTYPE" => elf::STT_NOTYPE,
            _ => return start.error("expected @function, @object or @notype"),
        };
        Ok(())
    }

    /// A name, then perhaps flags, a type, and details for the linker that merging the sections makes moot.
    fn section(&mut self, tail: &mut Tail) -> Parsed {
        // Without quotes, a section's name may have letters that a symbol's may not.
        let plain = tail.text.split(',').next().unwrap_or_default().trim_end();
        let name = if plain.is_empty() || plain.starts_with('"') {
            self.name(tail)?
        } else {
            tail.eat(plain);
            plain.to_owned()
        };
        let mut flags = None;
        if tail.eat(",") {
            let letters = self.section_flags(tail)?;
            flags = Some(SectionFlags { letters, is_zeroed: tail.text.contains("nobits") });
        }
        tail.text = "";
        self.sections.choose(&name, flags);
        Ok(())
    }

    /// Letters in quotes such as `"aw"`, or the words that stand for them, such as `#alloc,#write`.
    fn section_flags(&mut self, tail: &mut Tail) -> Parsed<String> {
        const WORDS: [&str; 3] = ["alloc", "write", "execinstr"];
        const LETTERS: [char; 3] = ['a', 'w', 'x'];
        if !tail.text.starts_with('#') {
            let letters = self.read(tail, |cursor| cursor.string())?;
            return Ok(String::from_utf8_lossy(&letters).into_owned());
        }
        let mut letters = String::new();
        while tail.eat("#") {
            let word = self.read(tail, |cursor| cursor.choice(&WORDS))?;
            letters.push(LETTERS[word as usize]);
            tail.eat(",");
        }
        Ok(letters)
    }

    /// The file's target must be the chosen one, but may fix the settings that are still open.
    fn target(&mut self, tail: &mut Tail) -> Parsed {
        let start = *tail;
        let text = self.name(tail)?;
        let (triple, id) = crate::split_target(&text);
        if let Err(error) = crate::Triple::parse(triple) {
            return start.error(error.to_string());
        }
        let named: Subtarget = id.parse().or_else(|error| start.error(format!("{error}")))?;
        let own = self.subtarget;
        let can_be = |own: Setting, named: Setting| own == named || own == Setting::Any || named == Setting::Any;
        let agrees = named.processor() == own.processor()
            && can_be(own.xnack(), named.xnack())
            && can_be(own.sramecc(), named.sramecc());
        if !agrees {
            return start.error(format!("the file is for {named}, not for {}", self.subtarget));
        }
        self.subtarget = own.with_settings_of(&named);
        Ok(())
    }
}
