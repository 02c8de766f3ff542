//! One entry's file: a line of JSON, then for each saved file a line of JSON, its bytes and a newline.

use crate::tree::ContentId;
use serde::{Deserialize, Serialize};
use smtw_base::clock::Micros;
use smtw_base::files;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

pub const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Header {
    pub version: u32,
    pub at: Micros,
    pub identity: String,
    pub command: String,
    pub too_large: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Item {
    /// From the root.
    pub path: String,
    /// The path's own bytes in hex, where they are not UTF-8.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    path_hex: Option<String>,
    /// The content is a link's target.
    pub link: bool,
    pub mode: Option<u32>,
    pub bytes: u64,
    pub content: ContentId,
    #[serde(skip)]
    offset: u64,
}

#[derive(Debug)]
pub struct Entry {
    pub id: String,
    pub header: Header,
    pub items: Vec<Item>,
    /// Why it cannot be read to its end. The items before the fault can still be restored.
    pub damage: Option<String>,
    file: PathBuf,
}

impl Item {
    pub fn location(&self, root: &Path) -> PathBuf {
        let exact = self.path_hex.as_ref().and_then(|path| hex::decode(path).ok());
        files::normalize(&root.join(path_from(exact.as_deref().unwrap_or(self.path.as_bytes()))))
    }

    pub fn content_in(&self, archive: &mut File) -> io::Result<Vec<u8>> {
        let mut content = Vec::new();
        archive.seek(SeekFrom::Start(self.offset))?;
        archive.take(self.bytes).read_to_end(&mut content)?;
        if ContentId::of_bytes(&content) != self.content {
            return Err(io::Error::other("its saved copy is damaged"));
        }
        Ok(content)
    }
}

#[cfg(unix)]
pub fn path_from(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
pub fn path_from(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

#[cfg(unix)]
pub fn mode_of(metadata: &fs::Metadata) -> Option<u32> {
    metadata.is_file().then(|| std::os::unix::fs::MetadataExt::mode(metadata) & 0o777)
}

#[cfg(not(unix))]
pub fn mode_of(_: &fs::Metadata) -> Option<u32> {
    None
}

/// A file or link as it now stands.
pub fn read_live(root: &Path, path: &Path) -> io::Result<(Item, Vec<u8>)> {
    let metadata = fs::symlink_metadata(path)?;
    let link = metadata.is_symlink();
    let content = if link { fs::read_link(path)?.into_os_string().into_encoded_bytes() } else { fs::read(path)? };
    let real = match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => files::resolve(parent).join(name),
        _ => path.to_owned(),
    };
    let relative = pathdiff::diff_paths(&real, root).unwrap_or(real);
    let item = Item {
        path: relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
        path_hex: relative.to_str().is_none().then(|| hex::encode(relative.as_os_str().as_encoded_bytes())),
        link,
        mode: mode_of(&metadata),
        bytes: content.len() as u64,
        content: ContentId::of_bytes(&content),
        offset: 0,
    };
    Ok((item, content))
}

pub struct Writer(BufWriter<NamedTempFile>);

impl Writer {
    pub fn begin(folder: &Path, header: &Header) -> io::Result<Self> {
        let mut writer = Self(BufWriter::new(tempfile::Builder::new().suffix(".tmp").tempfile_in(folder)?));
        writer.line(header)?;
        Ok(writer)
    }

    pub fn add(&mut self, item: &Item, content: &[u8]) -> io::Result<()> {
        self.line(item)?;
        self.0.write_all(content)?;
        self.0.write_all(b"\n")
    }

    /// The file, still under a temporary name, and its size.
    pub fn finish(self) -> io::Result<(NamedTempFile, u64)> {
        let mut file = self.0.into_inner().map_err(io::IntoInnerError::into_error)?;
        let bytes = file.stream_position()?;
        Ok((file, bytes))
    }

    fn line(&mut self, value: &impl Serialize) -> io::Result<()> {
        serde_json::to_writer(&mut self.0, value)?;
        self.0.write_all(b"\n")
    }
}

impl Entry {
    pub(super) fn read(file: PathBuf, id: &str, at: Micros) -> Self {
        let header = Header { at, ..Header::default() };
        let mut entry = Self { id: id.to_owned(), header, items: Vec::new(), damage: None, file };
        entry.damage = entry.read_index().err().map(|error| error.to_string());
        entry.items.sort_by(|a, b| a.path.cmp(&b.path));
        entry
    }

    pub(super) fn open(&self) -> io::Result<File> {
        File::open(&self.file)
    }

    fn read_index(&mut self) -> io::Result<()> {
        let mut reader = BufReader::new(self.open()?);
        let length = reader.get_ref().metadata()?.len();
        let mut line = String::new();
        let mut offset = reader.read_line(&mut line)? as u64;
        let header: Header = serde_json::from_str(&line)?;
        if header.version != VERSION {
            return Err(io::Error::other(format!("format {} needs a newer smtw", header.version)));
        }
        self.header = header;
        while offset < length {
            line.clear();
            offset += reader.read_line(&mut line)? as u64;
            let item = Item { offset, ..serde_json::from_str(&line)? };
            if item.bytes >= length.saturating_sub(offset) {
                return Err(io::Error::other(format!("it is cut off in {}", item.path)));
            }
            offset += item.bytes + 1;
            reader.seek_relative(item.bytes as i64 + 1)?;
            self.items.push(item);
        }
        Ok(())
    }
}
