use std::io;

use serde_json::json;

use super::testing::{Item, described_layer, gzip, saved, tar, zstd};
use super::{Image, Keep};
use crate::input::{Node, Tree};

fn read(bytes: &[u8], choice: Option<&str>) -> io::Result<String> {
    let image = Image::from_bytes(bytes, choice, &|_| Keep::Bytes);
    image.map(|image| listing(&image))
}

/// Files and links, in the notation of [`described_layer`].
fn listing(image: &Image) -> String {
    let lines = image.tree.below("").filter_map(|(path, node)| match node {
        Node::Directory => None,
        Node::Link(target) => Some(format!("{path}>{target}")),
        Node::File { .. } => {
            Some(format!("{path}:{}", String::from_utf8(image.tree.read(path).unwrap()).unwrap()))
        }
    });
    lines.collect::<Vec<_>>().join(" ")
}

fn stacked(layers: &[&str]) -> String {
    let layers: Vec<_> =
        layers.iter().map(|text| described_layer(&text.replace(' ', "\n"))).collect();
    read(&saved(&layers, &[]), None).unwrap()
}

#[test]
fn a_whiteout_hides_lower_layers_only() {
    assert_eq!(stacked(&["a/x:1 a/y/z:1 a-b:1", "a/.wh.y"]), "/a-b:1 /a/x:1");
    assert_eq!(stacked(&["a:1", "a:2 .wh.a"]), "/a:2");
    assert_eq!(stacked(&["a/x:1", ".wh.a a/y:2"]), "/a/y:2");
    assert_eq!(stacked(&["a/x:1", "a/y:2 .wh.a"]), "/a/y:2");
}

#[test]
fn an_opaque_directory_keeps_its_own_layer_wherever_the_marker_stands() {
    let lower = "a/old:1 a/b/old:1 c:1";
    assert_eq!(stacked(&[lower, "a/.wh..wh..opq a/b/new:2"]), "/a/b/new:2 /c:1");
    assert_eq!(stacked(&[lower, "a/b/new:2 a/.wh..wh..opq"]), "/a/b/new:2 /c:1");
}

#[test]
fn members_land_behind_a_linked_directory_unless_a_directory_replaces_it() {
    let lower = "usr/lib/x:1 lib>usr/lib";
    assert_eq!(stacked(&[lower, "lib/new/y:2 lib/.wh.x"]), "/lib>usr/lib /usr/lib/new/y:2");
    assert_eq!(stacked(&[lower, "lib/ lib/.wh..wh..opq lib/y:2"]), "/lib/y:2 /usr/lib/x:1");
    assert_eq!(stacked(&[lower, "usr:2"]), "/lib>usr/lib /usr:2");
}

#[test]
fn a_hard_link_keeps_its_file_when_the_first_name_goes() {
    assert_eq!(stacked(&["a:1 b=./a", "c=b .wh.a b:2"]), "/b:2 /c:1");
}

#[test]
fn names_and_links_stay_inside_the_image() {
    assert_eq!(stacked(&["../../a:1 up>../.. up/b:2 /c:3"]), "/a:1 /b:2 /c:3 /up>../..");
}

#[test]
fn a_repeated_layer_is_read_once_and_applied_each_time() {
    let first = tar(&[("a", Item::File(b"1")), ("gone", Item::File(&[b'x'; 200_000]))]);
    let second = described_layer("a:2\nb:2\n.wh.gone");
    let order = [["1", "2"]; 20].concat();
    let manifest = json!([{"Config": "c", "Layers": order}]).to_string();
    let members =
        [("2", &second[..]), ("1", &first), ("c", b"{}"), ("manifest.json", manifest.as_bytes())];
    let bytes = gzip(&tar(&members.map(|(name, data)| (name, Item::File(data)))));
    assert_eq!(read(&bytes, None).unwrap(), "/a:2 /b:2");
}

/// The members of an OCI layout with an image for each platform, and one that was never pulled.
fn layout(platforms: &[(&str, &str)]) -> Vec<(String, Vec<u8>)> {
    let blob = |name: &str, bytes: Vec<u8>| (format!("blobs/sha256/{name}"), bytes);
    let digest = |name: &str| json!({"digest": format!("sha256:{name}")});
    let (mut files, mut manifests) = (Vec::new(), vec![digest("absent")]);
    for (os, arch) in platforms {
        let (config, layer) = (format!("c{arch}"), format!("l{arch}"));
        let manifest = json!({"config": digest(&config), "layers": [digest(&layer)]});
        files.push(blob(arch, manifest.to_string().into()));
        files.push(blob(&config, json!({"os": os, "architecture": arch}).to_string().into()));
        files.push(blob(&layer, zstd(&described_layer(&format!("arch:{arch}")))));
        manifests.push(digest(arch));
    }
    files.push(blob("all", json!({"manifests": manifests}).to_string().into()));
    let tag = json!({"org.opencontainers.image.ref.name": "demo:1"});
    let index = json!({"manifests": [{"digest": "sha256:all", "annotations": tag}]});
    files.push(("index.json".into(), index.to_string().into()));
    files
}

fn archive(files: &[(String, Vec<u8>)]) -> Vec<u8> {
    tar(&files.iter().map(|(name, bytes)| (name, Item::File(bytes))).collect::<Vec<_>>())
}

#[test]
fn attestations_and_absent_platforms_leave_no_choice_to_make() {
    let files = layout(&[("unknown", "unknown"), ("linux", "arm64")]);
    assert_eq!(read(&gzip(&archive(&files)), None).unwrap(), "/arch:arm64");
    let directory = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(directory.path().join("blobs/sha256")).unwrap();
    files
        .iter()
        .for_each(|(name, bytes)| std::fs::write(directory.path().join(name), bytes).unwrap());
    assert_eq!(
        listing(&Image::open(directory.path(), None, &|_| Keep::Bytes).unwrap()),
        "/arch:arm64"
    );
}

#[test]
fn several_platforms_need_a_choice() {
    let bytes = archive(&layout(&[("linux", "amd64"), ("linux", "arm64")]));
    let both = "linux/amd64 (demo:1) and linux/arm64 (demo:1)";
    assert!(
        read(&bytes, None).unwrap_err().to_string().contains(&format!("several images: {both}"))
    );
    assert_eq!(read(&bytes, Some("demo:1,linux/arm64")).unwrap(), "/arch:arm64");
    assert_eq!(
        read(&bytes, Some("linux/arm")).unwrap_err().to_string(),
        format!("it holds no linux/arm, only {both}")
    );
}

#[test]
fn a_damaged_layer_is_an_error_that_names_it() {
    let layer = tar(&[("file", Item::File(&[1; 3000]))]);
    let mut wrong_checksum = gzip(&layer);
    *wrong_checksum.iter_mut().nth_back(5).unwrap() ^= 1;
    let long_name = "a/".repeat(1 << 20);
    let cases = [
        (layer[..2000].to_vec(), "cut short within /file"),
        (zstd(&layer)[..20].to_vec(), "cannot be decompressed"),
        (wrong_checksum, "cannot be decompressed"),
        (b"\xfd7zXZ\0".to_vec(), "xz or bzip2"),
        (tar(&[(&long_name[..5000], Item::Directory)]), "longer than 4096 bytes"),
        (tar(&[(&long_name, Item::Directory)]), "header is over 1 MiB"),
    ];
    for (layer, cause) in cases {
        let message = read(&saved(&[layer], &[]), None).unwrap_err().to_string();
        assert!(message.starts_with("layer 0/layer.tar: ") && message.contains(cause), "{message}");
    }
    let mut files = layout(&[("linux", "amd64")]);
    files.retain(|(name, _)| !name.ends_with("lamd64"));
    assert_eq!(
        read(&archive(&files), None).unwrap_err().to_string(),
        "its layer blobs/sha256/lamd64 is missing"
    );
}

#[test]
fn an_artifact_is_no_second_image() {
    let (config, layers) = (json!({"digest": "sha256:empty"}), json!([{"digest": "sha256:empty"}]));
    let empty =
        json!({"digest": "sha256:absent", "mediaType": "application/vnd.oci.empty.v1+json"});
    let kind = "application/vnd.docker.attestation.manifest.v1+json";
    for manifest in [
        json!({"artifactType": kind, "config": config, "layers": layers}),
        json!({"config": empty, "layers": layers}),
    ] {
        let mut files = layout(&[("linux", "arm64"), ("linux", "other")]);
        files.retain(|(name, _)| name != "blobs/sha256/other");
        files.push(("blobs/sha256/other".into(), manifest.to_string().into()));
        files.push(("blobs/sha256/empty".into(), b"{}".into()));
        assert_eq!(read(&archive(&files), None).unwrap(), "/arch:arm64");
    }
}
