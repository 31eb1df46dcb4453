//! Finding, reading and writing files.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::{Finding, Span};

/// A file among the inputs.
#[derive(Debug)]
pub struct Found {
    pub path: PathBuf,
    /// Whether the user named it, as opposed to its folder.
    pub named: bool,
    /// The other paths that lead to the same file.
    pub(crate) links: Vec<PathBuf>,
}

impl Found {
    fn new(path: PathBuf, named: bool) -> Found {
        Found { path, named, links: Vec::new() }
    }

    /// The folders that it was found in. A pipe lies in none.
    pub fn folders(&self) -> Vec<PathBuf> {
        let paths =
            std::iter::once(&self.path).chain(&self.links).filter(|path| *path != Path::new("-") && path.is_file());
        paths.filter_map(|path| std::path::absolute(path).ok()?.parent()?.canonicalize().ok()).collect()
    }
}

fn is_hidden(entry: &walkdir::DirEntry) -> bool {
    entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
}

/// The hidden entries that [`find`] leaves out of a folder, less those of version control and of a mounted volume.
pub fn hidden(path: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let walk = walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let is_entered = |entry: &walkdir::DirEntry| {
        let is_plumbing = [&b".git"[..], b".."].iter().any(|it| entry.file_name().as_encoded_bytes().starts_with(it));
        found.extend((is_hidden(entry) && !is_plumbing).then(|| entry.path().to_owned()));
        !is_hidden(entry)
    };
    walk.filter_entry(is_entered).for_each(drop);
    found
}

/// The files that `path` stands for, in a fixed order. Hidden entries of a folder are left out.
pub fn find(path: &Path) -> Vec<Result<Found, Finding>> {
    if !path.is_dir() {
        return vec![Ok(Found::new(path.to_owned(), true))];
    }
    walkdir::WalkDir::new(path)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| !is_hidden(entry))
        .filter_map(|entry| match entry {
            Ok(entry) => entry.file_type().is_file().then(|| Ok(Found::new(entry.into_path(), false))),
            // A link to nothing is an error only if it is named as something to read.
            Err(error) if error.io_error().is_some_and(|cause| cause.kind() == io::ErrorKind::NotFound) => {
                error.path().map(|path| Ok(Found::new(path.to_owned(), false)))
            }
            Err(error) => Some(Err(Finding::input(format!("cannot read a folder: {error}"), Span::NOWHERE))),
        })
        .collect()
}

/// The bytes of a file, or of standard input, and the name to call it by.
pub(crate) fn read(path: &Path) -> Result<(String, Vec<u8>), Finding> {
    let name = if path == Path::new("-") { "<stdin>".into() } else { path.display().to_string() };
    match read_bounded(path, crate::limits::FILE_BYTES) {
        Ok(bytes) => Ok((name, bytes)),
        Err(error) => Err(Finding::input(format!("cannot read `{name}`: {error}"), Span::NOWHERE)),
    }
}

/// A log's name and text. Logs hold bytes of any encoding, which must not hide the lines around them.
pub fn read_log(path: &Path) -> Result<(String, String), Finding> {
    let (name, bytes) = read(path)?;
    // Zeros are no part of any message. Log rotation leaves runs of them, and so does UTF-16 without its mark.
    Ok((name, encoding_rs::UTF_8.decode(&bytes).0.replace('\0', "")))
}

fn read_bounded(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other(format!("it is larger than the limit of {} MiB", limit >> 20));
    let mut bytes = Vec::new();
    if path == Path::new("-") {
        io::stdin().take(limit as u64 + 1).read_to_end(&mut bytes)?;
    } else {
        let file = fs::File::open(path)?;
        let size = file.metadata()?.len();
        if size > limit as u64 {
            return Err(too_large());
        }
        bytes.reserve(size as usize + 1);
        file.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    }
    if bytes.len() > limit { Err(too_large()) } else { Ok(bytes) }
}

/// Writes the whole file or nothing. An existing file keeps its owner and, without a `mode`, its permissions.
pub fn write_atomically(path: &Path, bytes: &[u8], mode: Option<u32>) -> io::Result<()> {
    // Replace what a link points at, not the link.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
        let old = fs::metadata(&path).ok();
        if let Some(old) = &old {
            // Only root may give a file away. Anyone else keeps the group if they are in it, as `sed -i` does.
            let own = |user| fchown(file.as_file(), user, Some(old.gid()));
            drop(own(Some(old.uid())).or_else(|_| own(None)));
        }
        let kept = || old.map(|metadata| metadata.permissions().mode());
        file.as_file().set_permissions(fs::Permissions::from_mode(mode.or_else(kept).unwrap_or(0o644)))?;
    }
    file.as_file().sync_all()?;
    file.persist(&path).map(drop).map_err(|error| error.error)
}

/// Finds out whether `path` can be written, by trying the nearest folder that exists. It leaves nothing there.
pub fn try_writing(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = path.ancestors().skip(1).find(|folder| folder.symlink_metadata().is_ok());
    tempfile::NamedTempFile::new_in(folder.unwrap_or(Path::new("."))).map(drop)
}
