//! Finds the one image to read: its layers in order, and its configuration.

use std::collections::BTreeMap;
use std::io;

use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::store::Store;
use crate::text;

const MOST_DOCUMENTS: usize = 1000;
/// Runtimes stop at 128 or 500.
const MOST_LAYERS: usize = 1000;
const EMPTY_CONFIG: &str = "application/vnd.oci.empty.v1+json";
const IMAGE_CONFIGS: [&str; 2] =
    ["application/vnd.oci.image.config.v1+json", "application/vnd.docker.container.image.v1+json"];

pub(super) struct Manifest {
    /// Blob names, lowest first.
    pub layers: Vec<String>,
    pub config: Config,
    tags: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Config {
    os: String,
    architecture: String,
    variant: String,
    pub config: Option<Process>,
}

#[derive(Deserialize)]
pub(super) struct Process {
    #[serde(rename = "Env")]
    pub variables: Option<Vec<String>>,
}

/// An entry of the `manifest.json` that `docker save` writes.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Saved {
    config: String,
    repo_tags: Option<Vec<String>>,
    layers: Option<Vec<String>>,
}

/// An OCI index or manifest.
#[derive(Deserialize)]
struct Document {
    #[serde(rename = "artifactType")]
    artifact_type: Option<String>,
    manifests: Option<Vec<Descriptor>>,
    config: Option<Descriptor>,
    layers: Option<Vec<Descriptor>>,
}

#[derive(Deserialize)]
struct Descriptor {
    #[serde(rename = "mediaType")]
    media_type: Option<String>,
    digest: String,
    annotations: Option<BTreeMap<String, String>>,
}

impl Document {
    /// An attestation, a signature or the like, whose layers are no file system.
    fn is_artifact(&self) -> bool {
        let config_type = self.config.as_ref().and_then(|config| config.media_type.as_deref());
        let kind = self.artifact_type.as_deref().filter(|kind| !kind.is_empty());
        config_type == Some(EMPTY_CONFIG) || kind.is_some_and(|kind| !IMAGE_CONFIGS.contains(&kind))
    }
}

impl Descriptor {
    fn blob_name(&self) -> String {
        format!("blobs/{}", self.digest.replace(':', "/"))
    }

    fn tags(&self) -> impl Iterator<Item = String> {
        let keys = ["io.containerd.image.name", "org.opencontainers.image.ref.name"];
        keys.into_iter().filter_map(|key| self.annotations.as_ref()?.get(key).cloned())
    }
}

impl Manifest {
    fn platform(&self) -> String {
        let Config { os, architecture, variant, .. } = &self.config;
        format!("{os}/{architecture}/{variant}").trim_end_matches('/').to_owned()
    }

    fn is_called(&self, choice: &str) -> bool {
        let is_tag = |tag: &String| tag == choice || text::file_name(tag) == choice;
        text::is_within(&self.platform(), choice) || self.tags.iter().any(is_tag)
    }

    fn label(&self) -> String {
        let tag = self.tags.first().map(|tag| format!(" ({tag})")).unwrap_or_default();
        format!("{}{tag}", self.platform())
    }
}

/// A choice is a tag, a platform, or both with a comma between.
pub(super) fn choose(store: &Store, choice: Option<&str>) -> io::Result<Manifest> {
    // Where both exist, only the index lists every platform.
    let mut all = from_index(store)?;
    if all.is_empty() {
        all = from_saved(store)?;
    }
    // Older attestations are stored as images of the system `unknown`.
    all.retain(|image| matches!(image.config.os.as_str(), "linux" | ""));
    let held = text::list(&all.iter().map(Manifest::label).collect::<Vec<_>>(), 12);
    let wishes = || choice.into_iter().flat_map(|choice| choice.split(','));
    all.retain(|image| wishes().all(|wish| image.is_called(wish)));
    all.dedup_by(|a, b| a.layers == b.layers && a.platform() == b.platform());
    let cause = match (all.pop(), choice) {
        (Some(image), _) if all.is_empty() && image.layers.len() <= MOST_LAYERS => {
            return Ok(image);
        }
        (Some(_), _) if all.is_empty() => format!("it has over {MOST_LAYERS} layers"),
        (Some(_), _) => {
            format!("it holds several images: {held}; append #PLATFORM or #TAG to the path")
        }
        (None, Some(choice)) if !held.is_empty() => format!("it holds no {choice}, only {held}"),
        (None, _) => "it holds neither a Linux image's manifest nor a root file system".to_owned(),
    };
    Err(io::Error::other(cause))
}

fn read_config(store: &Store, name: &str) -> io::Result<Config> {
    let absent = || io::Error::other(format!("its configuration {name} is missing"));
    store.document(name)?.ok_or_else(absent)
}

fn from_saved(store: &Store) -> io::Result<Vec<Manifest>> {
    let saved: Vec<Saved> = store.document("manifest.json")?.unwrap_or_default();
    if saved.len() > MOST_DOCUMENTS {
        return Err(io::Error::other(format!("it lists over {MOST_DOCUMENTS} manifests")));
    }
    let manifest = |saved: Saved| {
        Ok(Manifest {
            layers: saved.layers.unwrap_or_default(),
            config: read_config(store, &saved.config)?,
            tags: saved.repo_tags.unwrap_or_default(),
        })
    };
    saved.into_iter().map(manifest).collect()
}

/// An index may list platforms that were never pulled; those are left out.
fn from_index(store: &Store) -> io::Result<Vec<Manifest>> {
    let (mut images, mut seen) = (Vec::new(), FxHashSet::default());
    let mut ahead = vec![("index.json".to_owned(), Vec::<String>::new())];
    while let Some((name, tags)) = ahead.pop() {
        if !seen.insert((name.clone(), tags.clone())) {
            continue;
        }
        let Some(document) = store.document::<Document>(&name)? else { continue };
        for child in document.manifests.iter().flatten().rev() {
            if seen.len() + ahead.len() > MOST_DOCUMENTS {
                return Err(io::Error::other(format!("it lists over {MOST_DOCUMENTS} manifests")));
            }
            let tags = if tags.is_empty() { child.tags().collect() } else { tags.clone() };
            ahead.push((child.blob_name(), tags));
        }
        if document.is_artifact() {
            continue;
        }
        if let (Some(config), Some(layers)) = (document.config, document.layers) {
            let layers = layers.iter().map(Descriptor::blob_name).collect();
            images.push(Manifest {
                layers,
                config: read_config(store, &config.blob_name())?,
                tags,
            });
        }
    }
    Ok(images)
}
