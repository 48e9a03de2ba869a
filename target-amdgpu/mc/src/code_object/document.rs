//! The untyped tree that metadata is: MessagePack in an object, YAML in assembly.

use rmp::Marker;
use rmp::encode::ByteBuf;
use saphyr_parser::{Event, Parser, ScalarStyle};

/// Metadata nests five deep; the limit keeps a hostile note from exhausting the stack.
const MAX_DEPTH: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Node {
    Nil,
    Bool(bool),
    Integer(i64),
    Text(String),
    List(Vec<Node>),
    Map(Vec<(Key, Node)>),
}

/// A key of a map. Those that a runtime reads are text, but Tensile keeps settings of its own under numbers.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key {
    Integer(i64),
    Text(String),
}

impl Key {
    fn from_node(node: Node) -> Option<Key> {
        match node {
            Node::Integer(value) => Some(Key::Integer(value)),
            Node::Text(text) => Some(Key::Text(text)),
            _ => None,
        }
    }

    fn is(&self, name: &str) -> bool {
        matches!(self, Key::Text(text) if text == name)
    }

    fn to_yaml(&self) -> String {
        match self {
            Key::Integer(value) => value.to_string(),
            Key::Text(text) if is_plain_word(text.strip_prefix('.').unwrap_or(text)) => text.clone(),
            Key::Text(text) => yaml_text(text),
        }
    }
}

impl Node {
    pub(super) fn get(&self, key: &str) -> Option<&Node> {
        let Node::Map(entries) = self else { return None };
        entries.iter().find(|(other, _)| other.is(key)).map(|(_, node)| node)
    }

    /// The metadata of two objects that were linked together: the lists of kernels and of formats are joined.
    pub(super) fn joined(self, later: Node) -> Node {
        let Node::Map(more) = later else { return self };
        let Node::Map(mut entries) = self else { return self };
        for (key, node) in more {
            match (entries.iter_mut().find(|(other, _)| *other == key), node) {
                (None, node) => entries.push((key, node)),
                (Some((_, Node::List(items))), Node::List(more)) if !key.is("amdhsa.version") => items.extend(more),
                (Some(_), _) => {}
            }
        }
        Node::Map(entries)
    }

    pub(super) fn read_msgpack(mut bytes: &[u8]) -> Option<Node> {
        read(&mut bytes, 0)
    }

    /// Fails with a message and its line, counted from 1.
    pub(super) fn read_yaml(text: &str) -> Result<Node, (usize, String)> {
        // Each open list or map, with the nodes in it so far.
        let mut open: Vec<Vec<Node>> = vec![Vec::new()];
        for event in Parser::new_from_str(text) {
            let (event, span) = event.map_err(|error| (error.marker().line(), error.info().into()))?;
            let error = |message: &str| (span.start.line(), message.to_owned());
            let node = match event {
                Event::SequenceStart(..) | Event::MappingStart(..) if open.len() > MAX_DEPTH => {
                    return Err(error("the metadata nests too deeply"));
                }
                Event::SequenceStart(..) | Event::MappingStart(..) => {
                    open.push(Vec::new());
                    continue;
                }
                Event::SequenceEnd => Node::List(open.pop().unwrap_or_default()),
                Event::MappingEnd => pair_up(open.pop().unwrap_or_default()).map_err(error)?,
                Event::Scalar(text, style, _, tag) => {
                    let is_text = style != ScalarStyle::Plain || tag.is_some_and(|tag| tag.suffix == "str");
                    match typed_scalar(&text) {
                        Some(node) if !is_text => node,
                        _ => Node::Text(text.into()),
                    }
                }
                Event::Alias(_) => return Err(error("the metadata cannot use YAML aliases")),
                _ => continue,
            };
            open.last_mut().ok_or_else(|| error("the brackets do not match"))?.push(node);
        }
        let [document] = open.concat().try_into().map_err(|_| (1, "expected one YAML document".to_owned()))?;
        Ok(document)
    }

    pub(super) fn to_msgpack(&self) -> Vec<u8> {
        let mut out = ByteBuf::new();
        self.write_msgpack(&mut out);
        out.into_vec()
    }

    fn write_msgpack(&self, out: &mut ByteBuf) {
        // Writing to memory cannot fail.
        match self {
            Node::Nil => _ = rmp::encode::write_nil(out),
            Node::Bool(value) => _ = rmp::encode::write_bool(out, *value),
            Node::Integer(value) => _ = rmp::encode::write_sint(out, *value),
            Node::Text(text) => _ = rmp::encode::write_str(out, text),
            Node::List(items) => {
                _ = rmp::encode::write_array_len(out, items.len() as u32);
                for item in items.iter() {
                    item.write_msgpack(out);
                }
            }
            Node::Map(entries) => {
                _ = rmp::encode::write_map_len(out, entries.len() as u32);
                for (key, node) in entries {
                    match key {
                        Key::Integer(value) => _ = rmp::encode::write_sint(out, *value),
                        Key::Text(text) => _ = rmp::encode::write_str(out, text),
                    }
                    node.write_msgpack(out);
                }
            }
        }
    }

    /// Writes the node where `out` ends, which is `indent` columns into a line.
    pub(super) fn write_yaml(&self, indent: usize, out: &mut String) {
        let margin = " ".repeat(indent);
        match self {
            Node::Nil => out.push_str("~\n"),
            Node::Bool(value) => out.push_str(&format!("{value}\n")),
            Node::Integer(value) => out.push_str(&format!("{value}\n")),
            Node::Text(text) => out.push_str(&format!("{}\n", yaml_text(text))),
            Node::List(items) if items.is_empty() => out.push_str("[]\n"),
            Node::List(items) => {
                for (position, item) in items.iter().enumerate() {
                    if position > 0 {
                        out.push_str(&margin);
                    }
                    out.push_str("- ");
                    item.write_yaml(indent + 2, out);
                }
            }
            Node::Map(entries) if entries.is_empty() => out.push_str("{}\n"),
            Node::Map(entries) => {
                for (position, (key, node)) in entries.iter().enumerate() {
                    if position > 0 {
                        out.push_str(&margin);
                    }
                    out.push_str(&key.to_yaml());
                    let is_block =
                        matches!(node, Node::List(items) if !items.is_empty()) || matches!(node, Node::Map(_));
                    if is_block {
                        out.extend([":\n", &margin, "  "]);
                    } else {
                        out.push_str(": ");
                    }
                    node.write_yaml(indent + 2, out);
                }
            }
        }
    }
}

/// The map whose keys and values alternate in `nodes`, sorted by key.
fn pair_up(nodes: Vec<Node>) -> Result<Node, &'static str> {
    let mut nodes = nodes.into_iter();
    let mut entries = Vec::new();
    while let Some(key) = nodes.next()
        && let Some(value) = nodes.next()
    {
        let key = Key::from_node(key).ok_or("a key of the metadata must be text or an integer")?;
        entries.push((key, value));
    }
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    if entries.windows(2).any(|pair| pair[0].0 == pair[1].0) {
        Err("the map repeats a key")
    } else {
        Ok(Node::Map(entries))
    }
}

fn typed_scalar(text: &str) -> Option<Node> {
    match text {
        "~" => Some(Node::Nil),
        "true" | "false" => Some(Node::Bool(text == "true")),
        _ => {
            let number = match text.strip_prefix("0x") {
                Some(digits) => i64::from_str_radix(digits, 16),
                None => text.parse(),
            };
            number.ok().map(Node::Integer)
        }
    }
}

/// Whether YAML takes it for text without quotes.
fn is_plain_word(text: &str) -> bool {
    const OTHER_SCALARS: [&str; 12] =
        ["y", "n", "yes", "no", "on", "off", "true", "false", "null", "nan", "inf", "infinity"];
    let is_word = text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.-".contains(letter));
    is_word && !OTHER_SCALARS.iter().any(|other| other.eq_ignore_ascii_case(text))
}

/// LLVM reads even a quoted scalar as a number or a boolean if it can, unless a tag says otherwise.
fn yaml_text(text: &str) -> String {
    if is_plain_word(text) {
        return text.into();
    }
    // The assembler would take a semicolon, a hash or two slashes for the start of a comment.
    let escape = |letter: char| match letter {
        '"' | '\\' | ';' | '#' | '/' | '\0'..' ' | '\x7f' => format!("\\x{:02x}", letter as u32),
        _ if !letter.is_ascii() => format!("\\U{:08x}", letter as u32),
        _ => letter.into(),
    };
    format!("!str \"{}\"", text.chars().map(escape).collect::<String>())
}

fn read(bytes: &mut &[u8], depth: usize) -> Option<Node> {
    if depth > MAX_DEPTH {
        return None;
    }
    Some(match Marker::from_u8(*bytes.first()?) {
        Marker::Null => {
            rmp::decode::read_nil(bytes).ok()?;
            Node::Nil
        }
        Marker::True | Marker::False => Node::Bool(rmp::decode::read_bool(bytes).ok()?),
        Marker::FixStr(_) | Marker::Str8 | Marker::Str16 | Marker::Str32 => Node::Text(read_text(bytes)?),
        Marker::FixArray(_) | Marker::Array16 | Marker::Array32 => {
            let length = rmp::decode::read_array_len(bytes).ok()?;
            Node::List((0..length).map(|_| read(bytes, depth + 1)).collect::<Option<_>>()?)
        }
        Marker::FixMap(_) | Marker::Map16 | Marker::Map32 => {
            let length = rmp::decode::read_map_len(bytes).ok()?;
            let mut entries = Vec::new();
            for _ in 0..length {
                let key = Key::from_node(read(bytes, depth + 1)?)?;
                let value = read(bytes, depth + 1)?;
                entries.push((key, value));
            }
            Node::Map(entries)
        }
        _ => Node::Integer(rmp::decode::read_int(bytes).ok()?),
    })
}

fn read_text(bytes: &mut &[u8]) -> Option<String> {
    let length = rmp::decode::read_str_len(bytes).ok()?;
    let text = bytes.split_off(..length as usize)?;
    Some(String::from_utf8_lossy(text).into_owned())
}
