//! Output files, which are written whole or not at all, and never over an input.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use tempfile::NamedTempFile;

use crate::cli::{Diagnostic, is_standard_stream};

/// Writes one output. `-` is standard output.
pub fn write_output(path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
    stage_output(path, |out| out.write_all(bytes))?.commit()
}

/// An output that is written, but has not yet taken the place of the old file. Dropping it removes it.
#[must_use]
pub struct StagedOutput<'p> {
    path: &'p Path,
    /// A stream is written at once, and so has no replacement.
    replacement: Option<Replacement>,
}

struct Replacement {
    file: NamedTempFile,
    /// The file whose place it takes.
    target: PathBuf,
}

/// Lets `write` fill a new file beside `path`. A stream or a device cannot be replaced, so it gets the bytes at once.
pub fn stage_output(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<StagedOutput<'_>, Diagnostic> {
    let replacement = stage(path, write).map_err(|error| failure(path, error))?;
    Ok(StagedOutput { path, replacement })
}

fn stage(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<Option<Replacement>> {
    if is_standard_stream(path) {
        let mut out = io::stdout().lock();
        write(&mut out)?;
        out.flush()?;
        return Ok(None);
    }
    let Some(target) = replaceable_file(path)? else {
        write(&mut File::create(path)?)?;
        return Ok(None);
    };
    let mut file = create_beside(&target)?;
    write(file.as_file_mut())?;
    Ok(Some(Replacement { file, target }))
}

impl StagedOutput<'_> {
    /// Puts the file in its place, in one step.
    pub fn commit(self) -> Result<(), Diagnostic> {
        if let Some(Replacement { file, target }) = self.replacement {
            file.persist(target).map_err(|refusal| failure(self.path, refusal.error))?;
        }
        Ok(())
    }
}

fn failure(path: &Path, error: io::Error) -> Diagnostic {
    if is_standard_stream(path) { Diagnostic::new("<stdout>", error) } else { Diagnostic::new(path.display(), error) }
}

/// The ordinary file that `path` leads to through any links, which need not exist yet.
///
/// There is none for a device or a pipe. Nor is there for a name such as `/dev/stdout`, which stands for a descriptor:
/// whoever opened that would go on with the old file.
fn replaceable_file(path: &Path) -> io::Result<Option<PathBuf>> {
    match fs::metadata(path) {
        Ok(metadata) if !metadata.is_file() => return Ok(None),
        // A cycle of links is one such error, so the loop below ends.
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    let mut path = path.to_owned();
    loop {
        let mut components = path.components();
        let Some(Component::Normal(name)) = components.next_back() else { return Ok(None) };
        let folder = components.as_path();
        let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
        let folder = folder.canonicalize()?;
        if folder.starts_with("/proc") || folder == Path::new("/dev/fd") {
            return Ok(None);
        }
        if !path.is_symlink() {
            return Ok(Some(folder.join(name)));
        }
        path = folder.join(path.read_link()?);
    }
}

/// A temporary file with the permissions that writing to `target` itself would leave.
fn create_beside(target: &Path) -> io::Result<NamedTempFile> {
    let folder = target.parent().expect("the target is a file in a folder");
    let file = tempfile::Builder::new().prefix(".comber-").make_in(folder, |path| File::create_new(path))?;
    if target.exists() {
        // A file that is protected from writing is not replaced either.
        let old = File::options().write(true).open(target)?;
        file.as_file().set_permissions(old.metadata()?.permissions())?;
    }
    Ok(file)
}

/// What is the same for all names of one file.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Identity {
    #[cfg(unix)]
    Inode { device: u64, number: u64 },
    /// A canonical path, whose bytes compare faster than its components do.
    Path(OsString),
}

/// `stream` is the name of what `-` stands for. Only an ordinary file, or a name that is still free, has an identity.
fn identify(path: &Path, stream: &str) -> Option<Identity> {
    let is_stream = is_standard_stream(path);
    let path = if is_stream { Path::new(stream) } else { path };
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => identify_existing(path, &metadata),
        Err(_) if !is_stream => replaceable_file(path).ok()?.map(|path| Identity::Path(path.into())),
        _ => None,
    }
}

#[cfg(unix)]
fn identify_existing(_: &Path, metadata: &Metadata) -> Option<Identity> {
    use std::os::unix::fs::MetadataExt;
    Some(Identity::Inode { device: metadata.dev(), number: metadata.ino() })
}

#[cfg(not(unix))]
fn identify_existing(path: &Path, _: &Metadata) -> Option<Identity> {
    path.canonicalize().ok().map(|path| Identity::Path(path.into()))
}

/// Checks that no output is an input or another output, by whatever name or link.
pub fn check_outputs<'p>(
    inputs: impl IntoIterator<Item = &'p PathBuf>,
    outputs: impl IntoIterator<Item = &'p PathBuf>,
) -> Result<(), Diagnostic> {
    let mut taken = BTreeMap::new();
    for input in inputs {
        if let Some(identity) = identify(input, "/dev/stdin") {
            taken.insert(identity, ("the input", input));
        }
    }
    for output in outputs {
        if let Some(identity) = identify(output, "/dev/stdout")
            && let Some((role, other)) = taken.insert(identity, ("the other output", output))
        {
            let message = format_args!("this output is the same file as {role} `{}`", other.display());
            return Err(Diagnostic::new(output.display(), message).in_command_line());
        }
    }
    Ok(())
}
