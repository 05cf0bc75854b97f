//! Lists the files on disk that form a bundle.

use std::fs::{self, DirEntry};
use std::io;
use std::path::{Component, Path, PathBuf};

use super::{Limits, Refusal};
use crate::model::Artifact;

#[derive(Default)]
pub struct Listing {
    pub files: Vec<StoredFile>,
    /// Links, devices, pipes, and what cannot be listed.
    pub skipped: Vec<Artifact>,
}

pub struct StoredFile {
    /// As the report gives it.
    pub name: String,
    /// `None` is standard input.
    pub path: Option<PathBuf>,
    /// 0 for a pipe.
    pub size: u64,
}

/// A path that was given is followed wherever it leads. Within a folder, only folders and regular files are.
pub fn list(paths: &[&Path], limits: &Limits) -> Result<Listing, Refusal> {
    let mut listing = Listing::default();
    let mut folders = Vec::new();
    let shared = shared_folders(paths);
    for &path in paths {
        if path == Path::new("-") {
            listing.files.push(StoredFile { name: "stdin".into(), path: None, size: 0 });
            continue;
        }
        let name = parts(path).skip(shared).collect::<Vec<_>>().join("/");
        let metadata = fs::metadata(path).map_err(|cause| Refusal::Open(path.into(), cause))?;
        if metadata.is_dir() {
            folders.push((name, path.to_path_buf()));
        } else {
            listing.files.push(StoredFile { name, path: Some(path.into()), size: metadata.len() });
        }
    }
    let mut entries = 0;
    while let Some((folder_name, folder)) = folders.pop() {
        let children = match fs::read_dir(folder) {
            Ok(children) => children,
            Err(error) => {
                listing.skipped.push(unlisted(&folder_name, &error));
                continue;
            }
        };
        for child in children {
            entries += 1;
            if entries > limits.max_entries {
                return Err(Refusal::Limit(limits.too_many_entries()));
            }
            if let Err(error) = child.and_then(|child| listing.add(&folder_name, &child, &mut folders)) {
                listing.skipped.push(unlisted(&folder_name, &error));
            }
        }
    }
    // A file may be given both by name and through its folder.
    listing.files.sort_by(|a, b| (&a.name, &a.path).cmp(&(&b.name, &b.path)));
    listing.files.dedup_by(|a, b| a.name == b.name && a.path == b.path);
    Ok(listing)
}

impl Listing {
    fn add(&mut self, folder_name: &str, child: &DirEntry, folders: &mut Vec<(String, PathBuf)>) -> io::Result<()> {
        let separator = if folder_name.is_empty() { "" } else { "/" };
        let name = format!("{folder_name}{separator}{}", child.file_name().to_string_lossy());
        let metadata = child.metadata()?;
        if metadata.is_dir() {
            folders.push((name, child.path()));
        } else if metadata.is_file() {
            self.files.push(StoredFile { name, path: Some(child.path()), size: metadata.len() });
        } else {
            self.skipped.push(not_a_file(&name, metadata.is_symlink()));
        }
        Ok(())
    }
}

pub fn not_a_file(name: &str, is_link: bool) -> Artifact {
    let reason = if is_link { "a link, which is not followed" } else { "a device, a pipe or a socket" };
    Artifact::ignored(name, "special", reason)
}

fn unlisted(name: &str, error: &io::Error) -> Artifact {
    Artifact::unreadable(name, "folder", format!("cannot be listed: {error}"))
}

fn parts(path: &Path) -> impl Iterator<Item = std::borrow::Cow<'_, str>> {
    let named = path.components().filter(|part| matches!(part, Component::Normal(_) | Component::ParentDir));
    named.map(|part| part.as_os_str().to_string_lossy())
}

/// The number of leading folders that all paths share. Names leave them out, so that a report does not depend on
/// where the bundle lies.
fn shared_folders(paths: &[&Path]) -> usize {
    let mut paths = paths.iter().filter(|path| **path != Path::new("-"));
    let Some(first) = paths.next() else { return 0 };
    let shared_with = |other: &Path| {
        let same = parts(first).zip(parts(other)).take_while(|(a, b)| a == b).count();
        same.min(parts(other).count().saturating_sub(1))
    };
    paths.chain([first]).map(|path| shared_with(path)).min().unwrap_or(0)
}
