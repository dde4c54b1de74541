//! Package indexes, and wheels that are read where they are published.
//!
//! Everything that connects needs a [`Client`], and only `--online` makes one.

mod address;
mod agents;
mod blocks;
mod cache;
mod http;
mod page;
mod proxy;
mod ranged;
mod release;
mod remote;
mod seen;
mod settings;
mod sources;
mod stated;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, mpsc};

pub use address::Address;
use cache::Cache;
use http::Http;
pub use page::{Link, release_of, sdist_stem};
use pep508_rs::pep440_rs::Version;
use rayon::iter::{ParallelBridge, ParallelIterator};
pub use release::Published;
pub use remote::Remote;
use settings::InstallerSettings;
pub use sources::Sources;
pub use stated::{Hash, Stated};

use crate::error::{Cause, Error};
use crate::input::locked;
use crate::text;

/// Threads that wait for a server. They are not rayon's, of which there is one for each core.
const MOST_WAITING: usize = 8;
pub const HOW_TO_NAME: &str = "name one with --index-url, with the key `index-url`, or in pip's or \
                           uv's settings, such as PIP_INDEX_URL";

type Page = Result<Arc<Vec<Link>>, http::Failure>;

pub struct Client {
    http: Http,
    pub cache: Cache,
    /// By `--index-url`. They replace all others.
    flagged: Vec<Address>,
    /// By the configuration, or else by pip's and uv's settings.
    configured: Sources,
    pages: Mutex<BTreeMap<Address, Arc<OnceLock<Page>>>>,
    remarks: Mutex<Remarks>,
    /// The files with a hash that this run has used, by their keys in the cache.
    is_verified: Mutex<BTreeMap<String, bool>>,
}

/// What to tell the user beside the report.
#[derive(Default)]
pub struct Remarks {
    pub notes: BTreeSet<String>,
    /// Of an index, where the report could still be made.
    pub failures: BTreeSet<String>,
}

/// The files of one project, by release. It is never empty.
pub struct Listing {
    pub name: String,
    pub releases: BTreeMap<Version, Vec<Link>>,
}

impl Client {
    /// `project` is where uv's settings for the input are looked for.
    pub fn new(
        flagged: Vec<Address>,
        configured: &[Address],
        project: &Path,
    ) -> Result<Arc<Client>, Error> {
        let http = Http::new(InstallerSettings::read(project)?);
        let settings = &http.settings;
        http.adopt(&Sources { extra: [&flagged, configured].concat(), ..Sources::default() });
        http.adopt(&settings.known);
        let configured =
            if configured.is_empty() { settings.sources.clone() } else { Sources::of(configured) };
        let notes = settings.remarks.iter().cloned().collect();
        let remarks = Mutex::new(Remarks { notes, ..Remarks::default() });
        let (cache, (pages, is_verified)) = (Cache::open(), Default::default());
        Ok(Arc::new(Client { http, cache, flagged, configured, pages, remarks, is_verified }))
    }

    /// Takes the credentials and the trusted hosts of a requirements file.
    pub fn adopt(&self, sources: &Sources) {
        self.http.adopt(sources);
    }

    /// The installers' settings that act as options of every requirements file.
    pub fn options(&self) -> &[(&'static str, String)] {
        &self.http.settings.options
    }

    /// A file that a requirements file includes.
    pub fn text(&self, address: &Address) -> Result<String, Cause> {
        Ok(text::of_file(&self.http.get(address, &[], page::whole_body)?))
    }

    /// Whether `--index-url` was given, which also stands in for the addresses in a lock.
    pub fn is_redirected(&self) -> bool {
        !self.flagged.is_empty()
    }

    /// Where to look, given what a requirements file says.
    pub fn indexes(&self, file: Option<&Sources>) -> Sources {
        let mut file = file.cloned().unwrap_or_default();
        if !self.is_redirected() {
            return self.configured.clone().with(&file);
        }
        // The flag's indexes go after the file's extra ones, as the last is preferred.
        let Sources { main, extra, .. } = Sources::of(&self.flagged);
        file.extra.extend(extra);
        Sources { main, ..Sources::default() }.with(&Sources { main: None, ..file })
    }

    /// As [`Client::find`], where a project that is not there is an error.
    pub fn listing(&self, name: &str, sources: &Sources) -> Result<Listing, Cause> {
        self.find(name, sources)?.ok_or_else(|| sources.lacks(name))
    }

    /// The files that the installer would see, those that it prefers first. `name` is normalised.
    pub fn find(&self, name: &str, sources: &Sources) -> Result<Option<Listing>, Cause> {
        let mut releases: BTreeMap<Version, Vec<Link>> = BTreeMap::new();
        let (mut seen, mut refusal) = (BTreeMap::new(), None);
        for page in sources.pages(name) {
            let links = match self.page(&page) {
                Ok(links) => links,
                Err(failure) if failure.status() == Some(404) => continue,
                // An index in a storage bucket says this of every project that it lacks.
                Err(failure) if failure.status() == Some(403) => {
                    refusal = Some(Cause::from(failure).within(&page));
                    continue;
                }
                Err(failure) => return Err(Cause::from(failure).within(&page)),
            };
            let mut has_project = false;
            for link in links.iter() {
                let Some((_, version)) = release_of(&link.file).filter(|it| it.0 == name) else {
                    continue;
                };
                has_project = true;
                let earlier: Option<Stated> = seen.insert(link.file.clone(), link.stated.clone());
                // Of two different files with one name, a requirement's hashes may ask for either.
                if earlier.is_none_or(|earlier| earlier.and(&link.stated).agree().is_err()) {
                    releases.entry(version).or_default().push(link.clone());
                }
            }
            if has_project && sources.stops_at_first && !sources.flat.contains(&page) {
                break;
            }
        }
        if releases.is_empty() {
            return refusal.map_or(Ok(None), Err);
        }
        Ok(Some(Listing { name: name.to_owned(), releases }))
    }

    /// Each is fetched once in a run, and never kept for the next: files get added and yanked.
    fn page(&self, address: &Address) -> Page {
        let place = locked(&self.pages).entry(address.clone()).or_default().clone();
        place.get_or_init(|| page::fetch(&self.http, address).map(Arc::new)).clone()
    }

    /// How many bytes have arrived so far.
    pub fn fetched(&self) -> Arc<AtomicU64> {
        self.http.fetched.clone()
    }

    pub fn remark(&self, note: String) {
        locked(&self.remarks).notes.insert(note);
    }

    pub fn note_failure(&self, failure: String) {
        locked(&self.remarks).failures.insert(failure);
    }

    /// Tidies the cache, and hands over the remarks.
    pub fn finish(&self) -> Remarks {
        self.cache.trim();
        if let count @ 1.. = self.take_unverified() {
            self.remark(format!(
                "the hashes of {} were not checked; `check --verify` fetches every byte",
                text::count(count, "wheel")
            ));
        }
        std::mem::take(&mut locked(&self.remarks))
    }
}

/// Does work that waits for a server, several items at a time. It stops at the first failure.
///
/// `work` must not use rayon: the caller is one of its threads, and may be the only one.
pub fn each<'i, I: Sync, T: Send, E: Send>(
    items: &'i [I],
    work: impl Fn(&'i I) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    let (next, results) = (AtomicUsize::new(0), Mutex::new(BTreeMap::new()));
    let take_items = || {
        loop {
            let place = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(place) else { return };
            let result = work(item);
            if result.is_err() {
                next.store(items.len(), Ordering::Relaxed);
            }
            locked(&results).insert(place, result);
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..items.len().min(MOST_WAITING) {
            // Without a thread, the others do its share.
            let _ = std::thread::Builder::new().spawn_scoped(scope, take_items);
        }
        take_items();
    });
    results.into_inner().unwrap_or_else(PoisonError::into_inner).into_values().collect()
}

/// Gives each item to `work` on rayon's threads once `fetch` is done with it, in any order.
pub fn fetch_ahead<I: Sync, T: Send, E: Send>(
    items: &[I],
    fetch: impl Fn(&I) -> Result<(), E> + Sync,
    work: impl Fn(&I) -> Result<T, E> + Sync + Send,
) -> Result<Vec<T>, E> {
    // Each item that waits holds a file open.
    let (sender, fetched) = mpsc::sync_channel(MOST_WAITING);
    let fetch = &fetch;
    std::thread::scope(|scope| {
        scope.spawn(move || {
            each(items, |item| {
                let result = fetch(item).map(|()| item);
                let has_failed = result.is_err();
                if sender.send(result).is_err() || has_failed { Err(()) } else { Ok(()) }
            })
        });
        fetched.into_iter().par_bridge().map(|item| work(item?)).collect()
    })
}
