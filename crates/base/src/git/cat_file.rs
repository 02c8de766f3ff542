//! Reading git's objects through one child process.

use crate::paths;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

/// So many ids, and their answers, fit in any system's pipe.
const AT_ONCE: usize = 48;

pub struct CatFile {
    child: Child,
    replies: BufReader<ChildStdout>,
}

pub struct Header {
    pub id: String,
    pub size: u64,
}

impl CatFile {
    /// For [`Self::bytes`].
    pub fn contents(dir: &Path) -> io::Result<Self> {
        Self::start(dir, "--batch")
    }

    /// For [`Self::header`] and [`Self::many_headers`].
    pub fn headers(dir: &Path) -> io::Result<Self> {
        Self::start(dir, "--batch-check")
    }

    fn start(dir: &Path, mode: &str) -> io::Result<Self> {
        let mut command = super::command(dir);
        // Left alone, git maps every page of a pack that it touches, which in a large repository is hundreds of MB.
        command.args(["-c", "core.packedGitLimit=48m", "-c", "core.packedGitWindowSize=1m", "cat-file", mode]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let replies = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Self { child, replies })
    }

    /// `name` is an id, or `REV:./path`. `None` if git lacks it, and an error if git did not answer.
    pub fn header(&mut self, name: &str) -> io::Result<Option<Header>> {
        // git ends the whole batch over a path outside the repository.
        if name.contains('\n') || name.contains(":./../") {
            return Ok(None);
        }
        self.send(&format!("{name}\n"))?;
        self.reply()
    }

    /// The same for many ids, without waiting for each.
    pub fn many_headers(&mut self, ids: &[impl ToString]) -> io::Result<Vec<Header>> {
        let mut found = Vec::with_capacity(ids.len());
        for ids in ids.chunks(AT_ONCE) {
            self.send(&ids.iter().map(|id| id.to_string() + "\n").collect::<String>())?;
            for _ in ids {
                found.extend(self.reply()?);
            }
        }
        Ok(found)
    }

    /// `None` for an object that git lacks, or that is over `largest` bytes.
    pub fn bytes(&mut self, name: &str, largest: u64) -> io::Result<Option<Vec<u8>>> {
        let Some(Header { size, .. }) = self.header(name)? else { return Ok(None) };
        if size > largest {
            return io::copy(&mut self.replies.by_ref().take(size + 1), &mut io::sink()).map(|_| None);
        }
        let mut bytes = vec![0; usize::try_from(size).map_err(io::Error::other)? + 1];
        self.replies.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(Some(bytes))
    }

    fn send(&mut self, lines: &str) -> io::Result<()> {
        self.child.stdin.as_ref().ok_or(io::ErrorKind::BrokenPipe)?.write_all(paths::to_os(lines).as_encoded_bytes())
    }

    /// `<id> <type> <size>`, or the name and why there is no such object.
    fn reply(&mut self) -> io::Result<Option<Header>> {
        let mut line = Vec::new();
        if self.replies.read_until(b'\n', &mut line)? == 0 {
            return Err(io::Error::other("git cat-file did not answer"));
        }
        let line = String::from_utf8_lossy(&line);
        let size = line.trim_end().rsplit(' ').next().and_then(|size| size.parse().ok());
        Ok(size.zip(line.split(' ').next()).map(|(size, id)| Header { id: id.to_owned(), size }))
    }
}

impl Drop for CatFile {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.child.wait();
    }
}
