use super::*;

fn words<const N: usize>(values: [usize; N]) -> Vec<u8> {
    values.into_iter().flat_map(|value| (value as u16).to_le_bytes()).collect()
}

fn long(value: usize) -> [u8; 4] {
    (value as u32).to_le_bytes()
}

/// Empty stored members, each with the same extra field in the directory. It has no ZIP64.
fn archive(names: &[String], extra: &[u8], stated: usize) -> Vec<u8> {
    let (mut file, mut directory) = (Vec::new(), Vec::new());
    for name in names {
        let name = name.as_bytes();
        let lengths = words([name.len(), extra.len(), 0]);
        let offset = long(file.len());
        let entry = [&b"PK\x01\x02"[..], &[0; 24], &lengths, &[0; 8], &offset, name, extra];
        directory.extend(entry.concat());
        file.extend([&b"PK\x03\x04"[..], &[0; 22], &words([name.len(), 0]), name].concat());
    }
    let place = [long(directory.len()), long(file.len())].concat();
    [&file[..], &directory, b"PK\x05\x06", &words([0, 0, stated, stated]), &place, &[0; 2]].concat()
}

fn numbered(count: usize, stated: usize) -> Vec<u8> {
    let names: Vec<_> = (0..count).map(|number| number.to_string()).collect();
    archive(&names, &[], stated)
}

fn open(bytes: Vec<u8>) -> Archive {
    Archive::new(bytes.into()).unwrap()
}

fn refusal(bytes: Vec<u8>) -> String {
    Archive::new(bytes.into()).err().expect("it was opened").to_string()
}

#[test]
fn a_count_that_overflowed_hides_no_member() {
    for (count, stated) in [(65_535, 65_535), (65_536, 0), (65_540, 4), (65_540, 65_535)] {
        for prefix in [&b""[..], b"#!/bin/sh\n"] {
            let archive = open([prefix, &numbered(count, stated)].concat());
            assert_eq!(archive.members.len(), count);
            assert!(archive.reader(&archive.members[count - 1]).is_ok());
        }
    }
}

#[test]
fn any_other_false_count_is_refused() {
    for stated in [0, 2, 4, 1000] {
        let expected = format!("its zip directory is damaged: it lists 3 of {stated} members");
        assert_eq!(refusal(numbered(3, stated)), expected);
    }
}

#[test]
fn an_earlier_end_record_does_not_stand_in_for_a_bad_last_one() {
    let mut bytes = [b"#!", &numbered(2, 2)[..], &numbered(2, 2)].concat();
    let disk_number = bytes.len() - 18;
    bytes[disk_number] = 1;
    assert!(refusal(bytes).starts_with("its zip directory is damaged"));
}

#[test]
fn a_unicode_path_field_does_not_hide_the_name() {
    let mut crc = flate2::Crc::new();
    crc.update(b"../x");
    let field = [&words([0x7075, 6])[..], &[1], &crc.sum().to_le_bytes(), b"x"].concat();
    assert!(refusal(archive(&["../x".into()], &field, 1)).contains("has `..` in its path"));
}

#[test]
fn a_local_name_must_be_spelled_as_in_the_directory() {
    for (local, is_read) in [(b"././/x", true), (b".//./x", false), (b"a/../x", false)] {
        let mut bytes = archive(&["././/x".into()], &[], 1);
        bytes[30..36].copy_from_slice(local);
        let archive = open(bytes);
        assert_eq!(archive.reader(&archive.members[0]).is_ok(), is_read);
    }
}

#[test]
fn a_limit_is_not_called_damage() {
    let deep = archive(&["a/".repeat(128) + "b"], &[], 1);
    assert!(matches!(Archive::new(deep.into()), Err(Cause::OverLimit(_))));
}
