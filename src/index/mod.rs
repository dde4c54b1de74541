//! Package indexes, and wheels that are read where they are published.
//!
//! Everything that connects needs a [`Client`], and only `--online` makes one.

mod address;
mod agents;
mod blocks;
mod cache;
mod http;
mod page;
mod ranged;
mod release;
mod remote;
mod settings;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, mpsc};

pub use address::Address;
use cache::Cache;
use http::Http;
pub use page::{Link, release_of, sdist_stem, sha256};
use pep508_rs::pep440_rs::Version;
use rayon::iter::{ParallelBridge, ParallelIterator};
pub use release::Published;
pub use remote::Remote;
pub use settings::Indexes;
use settings::InstallerSettings;

use crate::error::{Cause, Error, invalid};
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
    configured: Indexes,
    pages: Mutex<BTreeMap<Address, Arc<OnceLock<Page>>>>,
    remarks: Mutex<Remarks>,
}

/// What to tell the user beside the report.
#[derive(Default)]
pub struct Remarks {
    pub notes: BTreeSet<String>,
    /// Of an index, where the report could still be made.
    pub failures: BTreeSet<String>,
}

/// Where to look for a project.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    pub indexes: Indexes,
    /// Pages that list the files of any project, as `--find-links` names them.
    pub flat: Vec<Address>,
    /// `--no-index`.
    pub is_only_flat: bool,
}

impl Sources {
    pub fn is_empty(&self) -> bool {
        self.indexes.all().is_empty() && self.flat.is_empty()
    }
}

/// The files of one project, by release. It is never empty.
pub struct Listing {
    pub name: String,
    pub releases: BTreeMap<Version, Vec<Link>>,
}

impl Client {
    pub fn new(flagged: Vec<Address>, configured: &[Address]) -> Result<Arc<Client>, Error> {
        let installers = InstallerSettings::read()?;
        let theirs = [installers.indexes.all(), installers.explicit.all()].concat();
        let named = [&flagged, configured, &theirs].concat();
        let configured =
            if configured.is_empty() { installers.indexes.clone() } else { list(configured) };
        let http = Http::new(installers, named);
        let (pages, remarks) = Default::default();
        Ok(Arc::new(Client { http, cache: Cache::open(), flagged, configured, pages, remarks }))
    }

    /// Whether `--index-url` was given, which also stands in for the addresses in a lock.
    pub fn is_redirected(&self) -> bool {
        !self.flagged.is_empty()
    }

    /// Where to look, given what a lock or a requirements file says.
    pub fn indexes(&self, own: Option<&Sources>) -> Sources {
        let mut sources = own.cloned().unwrap_or_default();
        sources.indexes = match sources.is_only_flat {
            true => Indexes::default(),
            false if self.is_redirected() => list(&self.flagged).or(&sources.indexes),
            false => sources.indexes.or(&self.configured),
        };
        sources
    }

    /// As [`Client::find`], where a project that is not there is an error.
    pub fn listing(&self, name: &str, sources: &Sources) -> Result<Listing, Cause> {
        if sources.is_empty() {
            return Err(invalid!("no index is named; {HOW_TO_NAME}"));
        }
        self.find(name, sources)?.ok_or_else(|| {
            let asked = [sources.indexes.all(), sources.flat.clone()].concat();
            let asked: Vec<String> = asked.iter().map(Address::to_string).collect();
            let hint = match sources.indexes.main.is_none() && !sources.is_only_flat {
                true => format!(", and no main index is named; {HOW_TO_NAME}"),
                false => String::new(),
            };
            invalid!("no file of {name} is listed at {}{hint}", text::list(&asked, 5))
        })
    }

    /// The files on all of the sources together, as pip takes them. `name` is normalised.
    pub fn find(&self, name: &str, sources: &Sources) -> Result<Option<Listing>, Cause> {
        let indexes = sources.indexes.all();
        let pages = indexes.iter().map(|index| index.project(name)).chain(sources.flat.clone());
        let mut releases: BTreeMap<Version, Vec<Link>> = BTreeMap::new();
        let (mut seen, mut refusal) = (BTreeSet::new(), None);
        for page in pages {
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
            for link in links.iter() {
                if let Some((_, version)) = release_of(&link.file).filter(|it| it.0 == name)
                    && seen.insert(link.file.clone())
                {
                    releases.entry(version).or_default().push(link.clone());
                }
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
        std::mem::take(&mut locked(&self.remarks))
    }
}

fn list(addresses: &[Address]) -> Indexes {
    Indexes { main: addresses.first().cloned(), extra: addresses.iter().skip(1).cloned().collect() }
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
