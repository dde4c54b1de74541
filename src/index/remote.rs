//! A published wheel as an input.

use std::sync::{Arc, Mutex};

use super::http::Failure;
use super::ranged::Ranged;
use super::{Client, Link, locked, page};
use crate::error::Cause;
use crate::input::{Archive, Blob};

/// Nothing is fetched before it is asked for.
pub struct Remote {
    pub label: String,
    pub link: Link,
    client: Arc<Client>,
    /// While it is open. A failure is kept, so that it is not waited for twice.
    file: Mutex<Option<Result<Arc<Ranged>, Failure>>>,
}

impl Remote {
    pub fn new(client: &Arc<Client>, link: Link, label: String) -> Remote {
        Remote { label, link, client: client.clone(), file: Mutex::default() }
    }

    pub fn at_its_address(client: &Arc<Client>, link: &Link) -> Remote {
        Remote::new(client, link.clone(), link.address.to_string())
    }

    fn file(&self) -> Result<Arc<Ranged>, Failure> {
        let open = || Ranged::open(&self.client, &self.link).map(Arc::new);
        locked(&self.file).get_or_insert_with(open).clone()
    }

    /// 0 until it is open.
    pub fn size(&self) -> u64 {
        let file = locked(&self.file);
        file.iter().flatten().next().map_or(0, |file| file.blob().size())
    }

    /// Fetches no more than the zip directory.
    pub fn archive(&self) -> Result<Archive, Cause> {
        let file = self.file()?;
        let archive = Archive::new(file.blob());
        file.has_not_failed()?;
        archive
    }

    /// Fetches what a check is known to read, so that the threads which compute need not wait.
    /// An error is the server's: a damaged wheel is left for [`Remote::read`] to tell.
    pub fn prepare(&self, whole: bool) -> Result<(), Cause> {
        let file = self.file()?;
        if whole {
            file.fetch_all()?;
        } else if let Ok(archive) = Archive::new(file.blob()) {
            file.fetch(archive.ranges_to_read())?;
        }
        Ok(file.has_not_failed()?)
    }

    /// Reads it and closes it. The outer error is the server's, and the inner one the wheel's.
    ///
    /// A server may have caused what looks like damage, so the whole file's hash is then checked.
    pub fn read<T>(
        &self,
        whole: bool,
        read: impl FnOnce(Archive) -> Result<T, Cause>,
        is_damaged: impl FnOnce(&T) -> bool,
    ) -> Result<Result<T, Cause>, Cause> {
        let file = self.file();
        *locked(&self.file) = None;
        let file = file?;
        let result = Archive::new(file.blob()).and_then(|archive| {
            if whole { file.fetch_all() } else { file.fetch(archive.ranges_to_read()) }?;
            read(archive)
        });
        if result.as_ref().map_or(true, is_damaged) && self.link.stated.has_hash() {
            file.fetch_all()?;
        }
        file.conclude()?;
        Ok(result)
    }

    /// Its `METADATA`: from the index where that offers it (PEP 658), or else from the wheel.
    pub fn metadata(&self) -> Result<Vec<u8>, Cause> {
        if let Some(stated) = &self.link.metadata {
            let address = self.link.address.of_metadata();
            let fetched = self.client.http.get(&address, &[], page::whole_body).and_then(|bytes| {
                stated.check(&Blob::new(bytes.clone(), bytes.len() as u64))?;
                Ok(bytes)
            });
            match fetched {
                // A mirror may announce the metadata file without serving it.
                Err(failure) if failure.status() == Some(404) => {}
                other => return other.map_err(|it| Cause::from(it).within("its metadata")),
            }
        }
        self.archive()?.metadata()
    }
}
