//! Bad files get a message that names the cause: never a panic, a hang or a pass.

use crate::harness::elf::{self, Elf};
use crate::harness::zip::{ENCRYPTED, Member, STORED, Zip};
use crate::harness::{
    DEMO, EXTENSION, HEALTHY, LIBRARY, NOT_FOUND, Scratch, check, demo, healthy, member, verify,
};

#[track_caller]
fn assert_refused(wheel: Zip, cause: &str) {
    check(HEALTHY, wheel.bytes()).assert_refused(cause);
}

#[track_caller]
fn assert_damaged(member: &str, edit: impl FnOnce(&mut Elf), cause: &str) {
    let wheel = healthy().edit_elf(member, edit);
    for wheel in [wheel.clone(), wheel.stored()] {
        check(HEALTHY, wheel.bytes()).assert_fails(&["damaged-file", member, cause]);
    }
}

#[test]
fn the_wheel_that_these_tests_spoil_is_healthy() {
    verify(HEALTHY, healthy().bytes()).assert_clean();
    let renamed = healthy().edit_elf(EXTENSION, |elf| elf.rename_import("foo"));
    check(HEALTHY, renamed.bytes()).assert_clean();
}

#[test]
fn something_else_saved_as_a_wheel() {
    let impostors: [(&[u8], &str); 7] = [
        (b"", "empty"),
        (b"\n<!DOCTYPE html><title>404 Not Found</title>", "HTML"),
        (b"{\"message\": \"Bad credentials\"}", "JSON"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n", "Git LFS"),
        (b"\x1f\x8b\x08\0", "gzip"),
        (&healthy().data(EXTENSION), "it is an ELF file"),
        (b"Not Found", "not a wheel"),
    ];
    for (bytes, cause) in impostors {
        check(HEALTHY, bytes).assert_refused(cause);
        let artifact = Zip::default().with(HEALTHY, bytes);
        check("artifact.zip", artifact.bytes()).assert_refused(cause);
    }
}

#[test]
fn a_file_that_is_not_there() {
    Scratch::new().check(&[HEALTHY]).assert_refused(NOT_FOUND);
}

#[test]
fn a_zip_that_is_no_wheel() {
    check("latest.zip", healthy().without("/WHEEL").bytes()).assert_refused("no .dist-info/WHEEL");
    assert_refused(Zip::default(), "no .dist-info/WHEEL");
    let untagged = healthy().edit_text("/WHEEL", |_| "Wheel-Version: 1.0\n".into());
    check("latest.whl", untagged.bytes()).assert_refused("valid tags");
}

#[test]
fn cut_short_anywhere() {
    let bytes = healthy().bytes();
    for length in [2, 30, bytes.len() / 2, bytes.len() - 30, bytes.len() - 1] {
        check(HEALTHY, &bytes[..length]).assert_refused("cut short");
    }
}

#[test]
fn an_artifact_cut_short_does_not_pass_for_the_wheel_inside_it() {
    let artifact = Zip::default().with(HEALTHY, healthy().bytes()).with(DEMO, demo().bytes());
    let bytes = artifact.stored().bytes();
    check("artifact.zip", &bytes[..healthy().bytes().len() + 500]).assert_refused("cut short");
}

#[test]
fn encryption_and_unsupported_compression() {
    assert_refused(healthy().edit(LIBRARY, |member| member.flags = ENCRYPTED), "is encrypted");
    for method in [9, 12, 14, 93] {
        let wheel = healthy().edit(LIBRARY, |member| member.method = method);
        assert_refused(wheel, "libfoo.so.1 has unsupported compression");
    }
}

#[test]
fn duplicate_members() {
    for name in ["pkg/ext.so", "pkg//ext.so", "./pkg\\ext.so"] {
        assert_refused(healthy().with(name, "other"), "duplicate members named pkg/ext.so");
    }
}

#[test]
fn a_member_that_is_also_a_directory() {
    assert_refused(healthy().with("pkg", "text"), "pkg is both a file and a directory");
}

#[test]
fn overlapping_members() {
    for offset in [0, 100] {
        assert_refused(healthy().edit(LIBRARY, |member| member.offset = Some(offset)), "overlap");
    }
}

#[test]
fn member_names_that_lead_out() {
    for name in ["../evil.so", "pkg/../../evil.so", "pkg\\..\\..\\evil.so"] {
        assert_refused(healthy().with(name, ""), "has `..` in its path");
    }
    for name in ["/etc/evil", "C:/evil", "C:\\evil", "\\\\server\\evil"] {
        assert_refused(healthy().with(name, ""), "has an absolute path");
    }
}

#[test]
fn zip_tables_that_point_outside_the_file() {
    assert_refused(healthy().edit(LIBRARY, |member| member.offset = Some(1 << 30)), LIBRARY);
    let oversized = healthy().stored().edit(LIBRARY, |member| member.size = Some(1 << 30));
    assert_refused(oversized, "claims 1073741824");
    let mut bytes = healthy().bytes();
    let last = bytes.windows(4).rposition(|mark| mark == b"PK\x01\x02").unwrap();
    bytes[last] = 0;
    check(HEALTHY, bytes).assert_refused("zip directory is damaged");
}

#[test]
fn elf_tables_that_point_outside_the_file() {
    for tag in [elf::STRTAB, elf::SYMTAB, elf::GNU_HASH, elf::VERSYM, elf::VERNEED, elf::JMPREL] {
        assert_damaged(EXTENSION, |elf| elf.set(tag, u64::MAX), "outside every segment");
    }
    assert_damaged(EXTENSION, |elf| elf.set(elf::STRSZ, u64::MAX), "overruns its segment");
    assert_damaged(EXTENSION, |elf| elf.set(elf::NEEDED, 1 << 20), "string table");
    assert_damaged(EXTENSION, |elf| elf.put(32, &[0xff; 8]), "program header table");
    assert_damaged(EXTENSION, |elf| elf.0.truncate(700), "cut short");
}

#[test]
fn loops_in_version_and_hash_chains() {
    // Each last link leads back to the first entry, were the sum to wrap around.
    let needs = |elf: &mut Elf| elf.put(elf.get(elf::VERNEED) + 28, &(-16i32).to_le_bytes());
    assert_damaged(EXTENSION, needs, "version chain loops");
    let defines = |elf: &mut Elf| elf.put(elf.get(elf::VERDEF) + 44, &(-28i32).to_le_bytes());
    assert_damaged(LIBRARY, defines, "version chain loops");
    let hashes = |elf: &mut Elf| {
        elf.retag(elf::GNU_HASH, elf::SYMENT);
        elf.put(elf.get(elf::HASH), [1, 2, 1, 0, 1].map(u32::to_le_bytes).as_flattened());
    };
    assert_damaged(LIBRARY, hashes, "hash chain loops");
}

#[test]
fn a_loop_in_dependencies_is_followed_once() {
    let needing = |soname: &'static str, needed: &'static str| {
        move |elf: &mut Elf| {
            elf.retag(elf::SYMENT, elf::NEEDED);
            elf.retag(elf::HASH, elf::RUNPATH);
            elf.set_text(elf::SONAME, soname);
            elf.set_text(elf::NEEDED, needed);
            elf.set_text(elf::RUNPATH, "$ORIGIN");
        }
    };
    let wheel = healthy()
        .with("pkg.libs/libbar.so.1", healthy().data(LIBRARY))
        .edit_elf("libfoo.so.1", needing("libfoo.so.1", "libbar.so.1"))
        .edit_elf("libbar.so.1", needing("libbar.so.1", "libfoo.so.1"));
    check(HEALTHY, wheel.bytes()).assert_clean();
    check(HEALTHY, wheel.without("libbar.so.1").bytes()).assert_fails(&["libbar.so.1"]);
}

#[test]
fn names_that_explode_when_demangled_stay_raw() {
    let digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ".chars();
    let doublings = String::from_iter(digits.map(|n| format!("S_IS{n}_S{n}_E")));
    for name in [format!("_Z1f1AIiiE{doublings}"), format!("_Z1f{}i", "P".repeat(4000))] {
        let wheel = healthy().edit_elf(EXTENSION, |elf| elf.rename_import(&name));
        let run = check(HEALTHY, wheel.bytes());
        run.assert_fails(&["undefined-symbol", &name]);
        assert!(run.stdout.len() < 20_000);
    }
}

#[test]
fn a_damaged_member_makes_its_wheel_fail() {
    let damages: [fn(&mut Member); 3] = [
        |member| member.packed = Some(vec![0xff; 50]),
        |member| member.packed = Some(member.pack()[..10].to_vec()),
        |member| (member.size, member.data) = (Some(5000), member.data[..20].to_vec()),
    ];
    let wheel = healthy().with("pkg/table.bin", Vec::from_iter(0..=255));
    for damage in damages {
        for name in [EXTENSION, "pkg/table.bin"] {
            let bytes = wheel.clone().edit(name, damage).bytes();
            check(HEALTHY, bytes).assert_fails(&["damaged-file", name]);
        }
    }
}

#[test]
fn damaged_metadata_is_not_believed() {
    let wheel = healthy().edit("/WHEEL", |member| member.crc = Some(1));
    assert_refused(wheel, "WHEEL cannot be read: its CRC-32");
}

#[test]
fn a_plain_check_finds_a_wrong_crc_in_any_binary() {
    let foreign = member("mended/windows_architecture", ".pyd");
    let wheel = healthy().with("pkg/other.dll", foreign);
    for name in [EXTENSION, LIBRARY, "pkg/other.dll"] {
        let wheel = wheel.clone().edit(name, |member| {
            member.data.extend([0; 300_000]);
            member.crc = Some(member.true_crc());
            *member.data.last_mut().unwrap() = 1;
        });
        for wheel in [wheel.clone(), wheel.stored()] {
            check(HEALTHY, wheel.bytes()).assert_fails(&["damaged-file", name, "CRC-32"]);
        }
    }
}

#[test]
fn a_plain_check_finds_headers_that_disagree() {
    for data in ["", "abc"] {
        for local in ["pkg/else.txt", "./pkg/data.txt", "pkg/data.txt2"] {
            let wheel = healthy().with("pkg/data.txt", data);
            let wheel = wheel.edit("data.txt", |member| member.local_name = Some(local.into()));
            check(HEALTHY, wheel.bytes()).assert_fails(&["pkg/data.txt", "another name"]);
        }
    }
}

#[cfg(unix)]
#[test]
fn a_socket_in_an_unpacked_wheel_is_not_passed_over() {
    let scratch = Scratch::new();
    scratch.unpack("w", &healthy());
    let _socket = std::os::unix::net::UnixListener::bind(scratch.join("w/x.so")).unwrap();
    scratch.check(&["w"]).assert_refused("x.so was not read");
}

#[test]
fn record_may_use_any_strong_hash() {
    // Of "abc", by Python's hashlib.
    let hashes = [
        "sha384=ywB1P0WjXou1oD1pmsZQBycsMqsO3tFjGotgWkP_W-2AhgcroefMI1i67KE0yCWn",
        "sha512=3a81oZNherrMQXNJriBBMRLm-k6JqX6iCp7u5ktV05ohkpkqJ0_BqDa6PCOj_uu9RU1EI2Q86A4qmslPpUyknw",
        "sha3_256=Ophdp0_iJbIEXBcta9OQvYVfCG4-nVJbRr_iRRFDFTI",
        "sha3_384=7AFJgohRb8kmRZ9Y4satjfm0c8sPwIwlltp88OSb5LKY2IzqknrH9Tnx7fIoN20l",
        "sha3_512=t1GFCxpXFopWk82SS2sJbgj2IYJ0RPcNiE9dAkDScS4Q4RbpGSrzyRp-xXZH45NAVzQLTPQI1aVlkvgnTuxT8A",
        "blake2b=uoClP5gcTQ1qJ5e2nxL26UwhLxRoWsS3SxK7b9v_otF9h8U5Kqt5LcJS1d5FM8yVGNOKqNvxklq5I4bt1ACZIw",
        "blake2s=UIxejDJ8FOLhpyujTutFLzdFiyCe1jopTZmbTIZnWYI",
    ];
    for hash in hashes {
        let listed = |data| {
            let line = format!("pkg/data.txt,{hash},3\n");
            let wheel = healthy().edit_text("/RECORD", |text| line + text);
            verify(HEALTHY, wheel.with("pkg/data.txt", data).bytes())
        };
        listed("abc").assert_clean();
        listed("abd").assert_fails(&["hash is not the one in RECORD"]);
    }
}

#[test]
fn each_way_of_reading_finds_what_the_one_before_does_not_read() {
    let wheel = || healthy().with("pkg/data.txt", "abc").recorded();
    let data = |edit: fn(&mut Member)| wheel().edit("data.txt", edit);
    let record = |old, new| wheel().edit_text("/RECORD", |text| text.replace(old, new));
    let beside_record = "version_of_bundled_library-1.0.dist-info/RECORD.pth";
    let for_plain = [
        (data(|member| member.crc = Some(1)), "CRC-32 does not match its data, so pip and uv"),
        (data(|member| (member.crc, member.method) = (Some(1), STORED)), "CRC-32"),
        (data(|member| member.size = Some(2)), "stated 2 bytes"),
        (data(|member| member.packed = Some([member.pack(), vec![0]].concat())), "so uv refuses"),
        (record("data.txt", "other.txt"), "not in the wheel"),
    ];
    for (wheel, fault) in for_plain {
        let scratch = Scratch::new();
        assert_eq!(scratch.write(HEALTHY, wheel.bytes()).check(&["--quick", HEALTHY]).code, 0);
        scratch.check(&[HEALTHY]).assert_fails(&["damaged-file", fault]);
        scratch.check(&["--verify", HEALTHY]).assert_fails(&["damaged-file", fault]);
    }
    let for_verify = [
        (data(|member| member.data = b"abd".into()), "hash is not the one in RECORD"),
        (record(",3\n", ",4\n"), "size is not the one in RECORD"),
        (record("data.txt\",sha256", "data.txt\",md5"), "no SHA-256"),
        (wheel().with("pkg/extra.py", ""), "RECORD does not list it"),
        (wheel().with(beside_record, ""), "RECORD does not list it"),
    ];
    for (wheel, fault) in for_verify {
        check(HEALTHY, wheel.bytes()).assert_clean();
        verify(HEALTHY, wheel.bytes()).assert_fails(&[fault]);
    }
    let signed = wheel().with(beside_record.replace(".pth", ".jws"), "{}");
    verify(HEALTHY, signed.bytes()).assert_clean();
}

#[test]
fn limits_on_sizes() {
    let claiming = |size: u64| {
        let wheel = healthy().edit_all(|member| member.size = Some(size));
        Zip { zip64: true, ..wheel }
    };
    assert_refused(claiming(17 << 30), "over the limit of 16 GiB");
    assert_refused(claiming(15 << 30), "over the limit of 64 GiB");
    let long = healthy().edit("/METADATA", |member| member.size = Some(129 << 20));
    assert_refused(long, "over the limit of 128 MiB");

    let artifact = Zip::default().with(HEALTHY, healthy().bytes());
    let artifact = artifact.edit(HEALTHY, |member| member.size = Some(3 << 30));
    check("artifact.zip", artifact.bytes()).assert_refused("over the limit of 2 GiB");

    let large_tables = healthy().edit_elf(EXTENSION, |elf| {
        elf.rename_import("foo");
        elf.claim_strings(400 << 20);
    });
    let large_tables = large_tables.edit(EXTENSION, |member| member.size = Some(1 << 30));
    assert_refused(large_tables, "the limit is 384 MiB");
}

#[test]
fn limits_on_counts_and_nesting() {
    let mut crowded = Zip { zip64: true, ..healthy() };
    let directory = Member { name: b"a/".into(), ..Member::default() };
    crowded.members.resize(500_001, directory);
    assert_refused(crowded, "over the limit of 500000 members");
    assert_refused(healthy().with("a/".repeat(128) + "b", ""), "limit of 128 directories");

    let fields = healthy().edit_text("/METADATA", |text| text.to_owned() + &"a:\n".repeat(100_000));
    assert_refused(fields, "over the limit of 100000 fields");
    let records = [
        ("a\n".repeat(500_001), "over the limit of 500000 lines"),
        (",".repeat(8_000_001), "over the limit of 8000000 columns"),
        ("a".repeat(70_000), "longer than any member's name"),
        ("a\n".repeat(1001), "1001 files that are not in the wheel"),
    ];
    for (record, fault) in records {
        let wheel = healthy().edit_text("/RECORD", |_| record);
        verify(HEALTHY, wheel.bytes()).assert_fails(&[fault]);
    }

    let inner = Zip::default().with(HEALTHY, healthy().bytes());
    let outer = Zip::default().with(HEALTHY, inner.bytes());
    check("artifact.zip", outer.bytes()).assert_refused("not a wheel");

    let scratch = Scratch::new();
    scratch
        .write("a/".repeat(66) + "x.whl", "")
        .check(&["."])
        .assert_refused("64 directories deep");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    const EVIL: &str = "X\x1b[2J\x07\u{9b}\u{202e}\x7fX";
    let extension = |edit: fn(&mut Elf)| healthy().edit_elf(EXTENSION, edit).bytes();
    let lonely = || healthy().without(LIBRARY);
    let metadata =
        |old, new: String| lonely().edit_text("/METADATA", |text| text.replace(old, &new));
    let moved = |name, to: String| healthy().edit(name, |member| member.name = to.into());
    let linked = healthy().edit_elf(EXTENSION, |elf| elf.set_text(elf::RUNPATH, EVIL));
    let mut cases = vec![
        (HEALTHY, extension(|elf| elf.rename_import(EVIL))),
        (HEALTHY, extension(|elf| elf.rename_import(&format!("_Z{}{EVIL}v", EVIL.len())))),
        (HEALTHY, extension(|elf| elf.set_text(elf::NEEDED, &format!("lib\r\n{EVIL}.so")))),
        (HEALTHY, extension(|elf| elf.put_text(elf.get(elf::VERNEED) + 4, EVIL))),
        (HEALTHY, extension(|elf| elf.put_text(elf.get(elf::VERNEED) + 24, EVIL))),
        (HEALTHY, linked.bytes()),
        (HEALTHY, moved(EXTENSION, format!("{EVIL}/\0\r/ext.so")).bytes()),
        (HEALTHY, moved(EXTENSION, format!("pkg/ext.cpython-{EVIL}.so")).bytes()),
        (HEALTHY, moved(LIBRARY, format!("{EVIL}/libfoo.so.1")).bytes()),
        (HEALTHY, healthy().with(format!("../{EVIL}"), "").bytes()),
        (HEALTHY, healthy().with(EVIL, "").with(EVIL, "other").bytes()),
        (HEALTHY, healthy().edit_text("/RECORD", |text| format!("{text}{EVIL},,\n")).bytes()),
        ("renamed.whl", metadata("Name: ", format!("Name: {EVIL}")).bytes()),
        ("renamed.whl", metadata("\nVersion: ", format!("\nVersion: {EVIL}")).bytes()),
        ("artifact.zip", Zip::default().with(format!("{EVIL}.whl"), healthy().bytes()).bytes()),
    ];
    let file_name = format!("{EVIL}.whl");
    if cfg!(unix) {
        cases.extend([(&*file_name, healthy().bytes()), (&*file_name, Vec::new())]);
    }
    for (index, (name, bytes)) in cases.into_iter().enumerate() {
        let scratch = Scratch::new();
        scratch.write(name, bytes);
        // Without colours the console strips escape sequences, which would hide a leak.
        for format in ["human", "json", "jsonl"] {
            let run = scratch.run(&[
                "check",
                name,
                "--verify",
                "-v",
                "--color=always",
                "--format",
                format,
            ]);
            let output = run.stdout + &run.stderr;
            assert!(output.contains(r"u{1b}[2J"), "case {index} is not shown: {output}");
            let is_raw = |c: char| c == '\u{202e}' || (c.is_control() && !"\n\x1b".contains(c));
            let leaks = output.contains("\x1b[2J") || output.contains(is_raw);
            assert!(!leaks, "case {index}: {output:?}");
        }
    }
}
