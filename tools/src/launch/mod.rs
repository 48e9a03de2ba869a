//! Launch files: JSON that says how to run a kernel, with its inputs and expected outputs in `.npy` files beside it.
//! `docs/simulator.md` describes the format.

mod array;

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use comber_amdgpu_sim::{Arg, Launch, Outcome};
use serde::Deserialize;

use crate::input::{BYTE_ORDER_MARK, read_file};
use array::{Array, Element, Tolerance};

/// Gives the bytes of the file with this name.
pub type Fetch<'f> = &'f dyn Fn(&str) -> std::io::Result<Vec<u8>>;

/// A launch file or one of its arrays cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct LaunchFileError {
    path: PathBuf,
    problem: String,
}

impl LaunchFileError {
    fn new(path: &Path, problem: impl ToString) -> Self {
        LaunchFileError { path: path.to_owned(), problem: problem.to_string() }
    }
}

/// A buffer does not hold the expected values.
#[derive(Debug, thiserror::Error)]
#[error("argument {argument} ({file}): {difference}")]
pub struct Mismatch {
    argument: usize,
    file: String,
    difference: String,
}

/// A launch file with its arrays read.
#[derive(Debug)]
pub struct LaunchFile {
    /// The kernel's name.
    pub kernel: String,
    /// The grid, the block and the arguments.
    pub launch: Launch,
    /// The arrays that [`LaunchFile::read`] has read.
    pub array_files: Vec<PathBuf>,
    expectations: Vec<Expectation>,
    /// The position of each buffer among the arguments, and the header of its file.
    headers: Vec<(usize, Vec<u8>)>,
}

#[derive(Debug)]
struct Expectation {
    argument: usize,
    file: String,
    values: Array,
    tolerance: Tolerance,
}

#[derive(Deserialize)]
struct Json {
    kernel: String,
    grid: Vec<u32>,
    block: Vec<u32>,
    #[serde(default)]
    dynamic_lds: u32,
    dynamic_stack: Option<u32>,
    args: Vec<serde_json::Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BufferJson {
    buffer: String,
    expect: Option<String>,
    #[serde(default)]
    rtol: f64,
    #[serde(default)]
    atol: f64,
    #[serde(rename = "as")]
    view: Option<View>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum View {
    Bf16,
}

/// The arguments that are a single key and its value.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum ValueJson {
    I8(i128),
    I16(i128),
    I32(i128),
    I64(i128),
    U8(i128),
    U16(i128),
    U32(i128),
    U64(i128),
    F16(f64),
    F32(f64),
    F64(f64),
    Bytes(String),
    Local(u32),
    Null(serde::de::IgnoredAny),
}

impl LaunchFile {
    /// Reads a launch file and the arrays that it names.
    pub fn read(path: &Path) -> Result<Self, LaunchFileError> {
        let bytes = read_file(path).map_err(|error| LaunchFileError::new(path, error))?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let array_files = RefCell::new(Vec::new());
        let file = Self::from_bytes(path, &bytes, &|name| {
            array_files.borrow_mut().push(folder.join(name));
            read_file(&folder.join(name))
        })?;
        Ok(LaunchFile { array_files: array_files.into_inner(), ..file })
    }

    /// Reads a launch file that messages call `path`. `fetch` gives the bytes of each array that it names.
    pub fn from_bytes(path: &Path, bytes: &[u8], fetch: Fetch) -> Result<Self, LaunchFileError> {
        Self::parse(bytes, fetch).map_err(|error| LaunchFileError::new(path, error))
    }

    fn parse(bytes: &[u8], fetch: Fetch) -> Result<Self, Box<dyn std::error::Error>> {
        let text = str::from_utf8(bytes).map_err(|error| format!("the file is not UTF-8 text: {error}"))?;
        let json: Json = serde_json::from_str(text.trim_start_matches(BYTE_ORDER_MARK))?;
        let mut launch = Launch::new(extent("grid", &json.grid)?, extent("block", &json.block)?);
        launch.dynamic_lds = json.dynamic_lds;
        launch.dynamic_stack = json.dynamic_stack.unwrap_or(launch.dynamic_stack);
        let mut file = LaunchFile {
            kernel: json.kernel,
            launch,
            array_files: Vec::new(),
            expectations: Vec::new(),
            headers: Vec::new(),
        };
        for (index, arg) in json.args.into_iter().enumerate() {
            let arg = file.read_arg(arg, fetch).map_err(|problem| format!("argument {index}: {problem}"))?;
            file.launch.args.push(arg);
        }
        Ok(file)
    }

    fn read_arg(&mut self, json: serde_json::Value, fetch: Fetch) -> Result<Arg, Box<dyn std::error::Error>> {
        if json.get("buffer").is_some() {
            return self.read_buffer(serde_json::from_value(json)?, fetch);
        }
        Ok(match serde_json::from_value(json)? {
            ValueJson::I8(value) | ValueJson::U8(value) => integer(value, 8)?,
            ValueJson::I16(value) | ValueJson::U16(value) => integer(value, 16)?,
            ValueJson::I32(value) | ValueJson::U32(value) => integer(value, 32)?,
            ValueJson::I64(value) | ValueJson::U64(value) => integer(value, 64)?,
            ValueJson::F16(value) => Arg::Value(half::f16::from_f64(value).to_le_bytes().into()),
            ValueJson::F32(value) => Arg::Value((value as f32).to_le_bytes().into()),
            ValueJson::F64(value) => Arg::Value(value.to_le_bytes().into()),
            ValueJson::Bytes(file) => Arg::Value(read_array(&file, fetch)?.bytes),
            ValueJson::Local(size) => Arg::Local(size),
            ValueJson::Null(_) => Arg::Null,
        })
    }

    fn read_buffer(&mut self, json: BufferJson, fetch: Fetch) -> Result<Arg, Box<dyn std::error::Error>> {
        let initial = read_array(&json.buffer, fetch)?;
        if let Some(file) = json.expect {
            let mut values = read_array(&file, fetch)?;
            if values.bytes.len() != initial.bytes.len() {
                return Err(format!("{file} and {} differ in size", json.buffer).into());
            }
            if let Some(View::Bf16) = json.view {
                if values.element.size() != Element::Bf16.size() {
                    return Err(format!("{file} must hold 16-bit elements to be read as bf16").into());
                }
                values.element = Element::Bf16;
            }
            let tolerance = Tolerance { relative: json.rtol, absolute: json.atol };
            self.expectations.push(Expectation { argument: self.launch.args.len(), file, values, tolerance });
        }
        self.headers.push((self.launch.args.len(), initial.header));
        Ok(Arg::Buffer(initial.bytes))
    }

    /// The positions of the arguments that are buffers.
    pub fn buffer_arguments(&self) -> impl Iterator<Item = usize> {
        self.headers.iter().map(|&(argument, _)| argument)
    }

    /// Each of those buffers as a run left it, as a NumPy file with the type and the shape that it came with.
    pub fn arrays_left_by(&self, outcome: &Outcome) -> impl Iterator<Item = Vec<u8>> {
        self.headers.iter().map(|(argument, header)| [header, outcome.buffer(*argument).unwrap_or_default()].concat())
    }

    /// Compares the buffers that a run left with the expected arrays, and returns how many values it compared.
    pub fn check(&self, outcome: &Outcome) -> Result<usize, Mismatch> {
        let mut count = 0;
        for &Expectation { argument, ref file, ref values, tolerance } in &self.expectations {
            let found = outcome.buffer(argument).unwrap_or_default();
            match values.compare(found, tolerance) {
                Ok(compared) => count += compared,
                Err(difference) => return Err(Mismatch { argument, file: file.clone(), difference }),
            }
        }
        Ok(count)
    }
}

fn read_array(name: &str, fetch: Fetch) -> Result<Array, String> {
    let bytes = fetch(name).map_err(|error| format!("{name}: {error}"))?;
    Array::parse(&bytes).map_err(|error| format!("{name}: {error}"))
}

/// The sizes along the three axes, of which the last two may be left out.
fn extent(key: &str, values: &[u32]) -> Result<[u32; 3], String> {
    if !(1..=3).contains(&values.len()) {
        return Err(format!("`{key}` must have one to three numbers"));
    }
    Ok([0, 1, 2].map(|axis| values.get(axis).copied().unwrap_or(1)))
}

/// Takes a number that fits as signed or as unsigned.
fn integer(value: i128, bits: usize) -> Result<Arg, String> {
    let least_signed = -(1 << (bits - 1));
    let greatest_unsigned = (1 << bits) - 1;
    if value < least_signed || value > greatest_unsigned {
        return Err(format!("{value} does not fit in {bits} bits"));
    }
    Ok(Arg::Value(value.to_le_bytes()[..bits / 8].into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(args: &str) -> Result<Launch, String> {
        let text = format!("\u{feff}{{\"kernel\": \"k\",\r\n\"grid\": [4], \"block\": [8, 2], \"args\": [{args}]}}");
        LaunchFile::parse(text.as_bytes(), &|_| Err(std::io::ErrorKind::NotFound.into()))
            .map(|file| file.launch)
            .map_err(|error| error.to_string())
    }

    #[test]
    fn scalars_become_little_endian_bytes() {
        let launch = parse(r#"{"i16": -2}, {"u64": 18446744073709551615}, {"f16": 1}, {"local": 16}, {"null": true}"#);
        let values = Launch::new([4, 1, 1], [8, 2, 1]).value([0xfe, 0xff]).value([0xff; 8]).value([0, 0x3c]);
        assert_eq!(launch, Ok(values.arg(Arg::Local(16)).arg(Arg::Null)));
    }

    #[test]
    fn a_bad_argument_is_named() {
        let cases = [
            (r#"{"i8": 256}"#, "does not fit in 8 bits"),
            (r#"{"f128": 1}"#, "f128"),
            (r#"{"buffer": "x.npy", "tolerance": 1}"#, "tolerance"),
            (r#"{"buffer": "x.npy"}"#, "x.npy"),
        ];
        for (arg, reason) in cases {
            let message = parse(arg).unwrap_err();
            assert!(message.starts_with("argument 0: ") && message.contains(reason), "{message}");
        }
    }
}
