//! Facts that the data must hold, whichever packages it was read from.

use super::python::{KNOWN_CPYTHONS, Presence, presence, stable_abi_since};
use super::*;
use crate::binary::Definition;
use crate::platform::Arch::{self, *};
use crate::platform::Libc::{Glibc, Musl};
use crate::platform::{Cpython, Release, gnu_hash};

const LIBC: &str = "libc.so.6";
const LIBSTDCXX: &str = "libstdc++.so.6";

fn manylinux(arch: Arch, minor: u16) -> System {
    floor(arch, Glibc, Release::new(2, minor)).unwrap()
}

fn distribution(arch: Arch, name: &str) -> System {
    distributions(arch).into_iter().find(|system| system.name() == name).unwrap()
}

fn definitions(system: System, soname: &str, name: &str) -> Vec<Definition<'static>> {
    let name = name.as_bytes();
    system.library(soname).unwrap().definitions(name, gnu_hash(name)).collect()
}

fn exports(system: System, soname: &str, name: &str) -> bool {
    !definitions(system, soname, name).is_empty()
}

fn default_version(system: System, soname: &str, name: &str) -> Option<&'static str> {
    definitions(system, soname, name).iter().find(|found| !found.hidden)?.version
}

fn defines(system: System, soname: &str, version: &str) -> bool {
    system.library(soname).unwrap().defines_version(version)
}

fn every_system(arch: Arch) -> Vec<System> {
    let mut systems = distributions(arch);
    systems.extend((5..=50).filter_map(|minor| floor(arch, Glibc, Release::new(2, minor))));
    systems.extend(policies(arch, Musl));
    systems.extend(newest(arch, Musl));
    systems
}

#[test]
fn policies_start_where_each_architecture_does() {
    let first = |arch| policies(arch, Glibc)[0].name();
    assert_eq!(first(X86_64), "manylinux_2_5");
    assert_eq!(first(Aarch64), "manylinux_2_17");
    assert_eq!(first(Riscv64), "manylinux_2_31");
    assert_eq!(first(Loongarch64), "manylinux_2_36");
    assert_eq!(policies(Ppc64, Glibc).len(), 1);
    assert!(policies(Ppc64, Musl).is_empty());
    assert_eq!(floor(Aarch64, Glibc, Release::new(2, 12)), None);
}

#[test]
fn a_tag_between_policies_has_its_own_glibc_and_the_older_policys_rest() {
    let (policy, tag) = (manylinux(X86_64, 28), manylinux(X86_64, 30));
    assert_eq!(tag.name(), "manylinux_2_30");
    assert!(!policies(X86_64, Glibc).contains(&tag));
    assert!(exports(tag, LIBC, "gettid") && !exports(policy, LIBC, "gettid"));
    assert_eq!(tag.library(LIBSTDCXX), policy.library(LIBSTDCXX));
    assert_eq!(Some(manylinux(X86_64, 99)), newest(X86_64, Glibc));
}

#[test]
fn musl_floors_are_the_first_releases_in_use() {
    let release = |arch, minor| floor(arch, Musl, Release::new(1, minor)).map(System::release);
    assert_eq!(release(X86_64, 0), None);
    assert_eq!(release(X86_64, 1), Some(Release::with_patch(1, 1, 24)));
    assert_eq!(release(X86_64, 2), Some(Release::with_patch(1, 2, 2)));
    assert_eq!(release(X86_64, 3), newest(X86_64, Musl).map(System::release));
    assert_eq!(release(Loongarch64, 2), Some(Release::with_patch(1, 2, 5)));
    assert_eq!(release(Arch::Riscv64, 2), Some(Release::with_patch(1, 2, 5)));
}

#[test]
fn every_system_is_whole() {
    for system in Arch::ALL.into_iter().flat_map(every_system) {
        for library in system.libraries() {
            for needed in library.needed() {
                assert!(system.library(needed).is_some(), "{system:?}: {library:?}: {needed}");
            }
        }
        assert!(exports(system, "libz.so.1", "inflate"), "{system:?}");
        if system.libc() == Musl {
            assert!(exports(system, "libc.so", "malloc"), "{system:?}");
            continue;
        }
        let loader = system.program_interpreter().rsplit('/').next().unwrap();
        assert!(system.library(LIBC).unwrap().needed().contains(&loader), "{system:?}");
        assert!(default_version(system, LIBC, "malloc").is_some(), "{system:?}");
        assert!(exports(system, LIBSTDCXX, "__cxa_throw"), "{system:?}");
        assert!(defines(system, LIBC, "GLIBC_PRIVATE"), "{system:?}");
        for soname in ["libpthread.so.0", "libdl.so.2", "librt.so.1", "libgcc_s.so.1"] {
            assert!(system.library(soname).is_some(), "{system:?} lacks {soname}");
        }
    }
}

#[test]
fn every_version_has_a_release() {
    for system in Arch::ALL.into_iter().flat_map(every_system) {
        for library in system.libraries() {
            for version in library.versions() {
                let dateless = version == "GLIBC_PRIVATE" || version == library.soname();
                assert!(dateless || version_release(version).is_some(), "{version}");
            }
        }
    }
}

#[test]
fn threads_join_libc_in_2_34() {
    for arch in [X86_64, I686, Aarch64, Armv7l, Ppc64le, Ppc64, S390x, Riscv64] {
        let (before, after) = (manylinux(arch, 33), manylinux(arch, 34));
        for (soname, name) in [("libpthread.so.0", "pthread_create"), ("librt.so.1", "shm_open")] {
            assert!(exports(before, soname, name) && !exports(before, LIBC, name), "{arch:?}");
            assert!(!exports(after, soname, name), "{arch:?}");
            assert_eq!(default_version(after, LIBC, name), Some("GLIBC_2.34"), "{arch:?}");
        }
        assert!(exports(before, LIBC, "stat") && !exports(manylinux(arch, 32), LIBC, "stat"));
        assert!(!exports(manylinux(arch, 31), LIBC, "pthread_sigmask"), "{arch:?}");
        assert!(exports(manylinux(arch, 32), LIBC, "pthread_sigmask"), "{arch:?}");
    }
}

#[test]
fn clocks_join_libc_in_2_17() {
    for arch in [X86_64, I686] {
        assert!(!exports(manylinux(arch, 16), LIBC, "clock_gettime"), "{arch:?}");
        assert!(default_version(manylinux(arch, 5), "librt.so.1", "clock_gettime").is_some());
        assert_eq!(default_version(manylinux(arch, 17), LIBC, "clock_gettime"), Some("GLIBC_2.17"));
    }
}

#[test]
fn names_hidden_later_are_default_before() {
    for arch in [X86_64, I686, Aarch64, Armv7l, Ppc64le, Ppc64, S390x] {
        for (soname, name) in
            [("libm.so.6", "__exp_finite"), (LIBC, "stime"), (LIBC, "sys_errlist")]
        {
            let default = |minor| default_version(manylinux(arch, minor), soname, name);
            assert!(default(17).is_some() && default(30).is_some(), "{name} on {arch:?}");
            assert_eq!(default(36), None, "{name} on {arch:?}");
        }
    }
    let new = manylinux(X86_64, 36);
    assert!(definitions(new, LIBC, "stime")[0].first_version);
    assert!(!definitions(new, "libm.so.6", "__exp_finite")[0].first_version);
}

#[test]
fn an_older_version_is_the_default_until_a_newer_one_comes() {
    assert_eq!(default_version(manylinux(X86_64, 13), LIBC, "memcpy"), Some("GLIBC_2.2.5"));
    assert_eq!(default_version(manylinux(X86_64, 14), LIBC, "memcpy"), Some("GLIBC_2.14"));
    let wait = "_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE";
    assert_eq!(default_version(manylinux(S390x, 34), LIBSTDCXX, wait), Some("GLIBCXX_3.4.11"));
    assert_eq!(default_version(manylinux(S390x, 35), LIBSTDCXX, wait), Some("GLIBCXX_3.4.30"));
}

#[test]
fn policies_cap_versions_per_architecture() {
    assert!(defines(manylinux(Aarch64, 17), LIBC, "GLIBC_2.18"));
    assert!(!defines(manylinux(X86_64, 17), LIBC, "GLIBC_2.18"));
    assert!(defines(manylinux(Aarch64, 26), LIBSTDCXX, "GLIBCXX_3.4.24"));
    assert!(!defines(manylinux(X86_64, 26), LIBSTDCXX, "GLIBCXX_3.4.24"));
    assert!(defines(manylinux(Ppc64le, 17), LIBSTDCXX, "GLIBCXX_LDBL_3.4.10"));
    assert!(!defines(manylinux(Ppc64le, 31), LIBSTDCXX, "CXXABI_IEEE128_1.3.13"));
    assert!(!defines(manylinux(X86_64, 35), LIBC, "GLIBC_ABI_DT_RELR"));
    assert!(defines(manylinux(X86_64, 36), LIBC, "GLIBC_ABI_DT_RELR"));
    let vtable = "_ZTVNSt7__cxx1119basic_ostringstreamIcSt11char_traitsIcESaIcEEE";
    assert!(!exports(manylinux(Aarch64, 17), LIBSTDCXX, vtable));
    assert!(exports(manylinux(Aarch64, 24), LIBSTDCXX, vtable));
}

#[test]
fn a_library_allowed_with_no_version_stays_versioned() {
    let zlib = manylinux(X86_64, 5).library("libz.so.1").unwrap();
    assert_eq!(zlib.versions(), ["libz.so.1"]);
    assert_eq!(definitions(manylinux(X86_64, 5), "libz.so.1", "compressBound")[0].version, None);
}

#[test]
fn distributions_keep_what_they_backported() {
    let loader = "ld-linux-x86-64.so.2";
    assert!(defines(distribution(X86_64, "almalinux:9"), loader, "GLIBC_2.35"));
    assert!(!defines(manylinux(X86_64, 34), loader, "GLIBC_2.35"));
    for arch in [X86_64, Aarch64] {
        let rhel = distribution(arch, "rhel:9");
        assert!(defines(rhel, LIBC, "GLIBC_2.35") && !defines(rhel, "libm.so.6", "GLIBC_2.35"));
        assert_eq!(default_version(rhel, LIBC, "_dl_find_object"), Some("GLIBC_2.35"));
        assert!(!exports(rhel, LIBC, "epoll_pwait2"));
        assert!(!defines(manylinux(arch, 34), LIBC, "GLIBC_2.35"));
    }
    assert!(defines(distribution(X86_64, "fedora:43"), LIBC, "GLIBC_ABI_GNU2_TLS"));
    assert!(defines(distribution(Aarch64, "amazonlinux:2023"), LIBSTDCXX, "GLIBCXX_3.4.33"));
    assert_eq!(distribution(X86_64, "centos:7").title(), "CentOS 7");
    assert!(distribution_names().contains(&"alpine:3.20"));
}

#[test]
fn only_promised_libraries_exist() {
    let has = |arch, minor, soname| manylinux(arch, minor).library(soname).is_some();
    assert!(!has(X86_64, 17, "libmvec.so.1") && has(X86_64, 24, "libmvec.so.1"));
    assert!(!has(Aarch64, 37, "libmvec.so.1") && has(Aarch64, 38, "libmvec.so.1"));
    assert!(!has(S390x, 41, "libmvec.so.1"));
    assert!(!has(X86_64, 5, "libexpat.so.1") && has(X86_64, 12, "libexpat.so.1"));
    assert!(has(X86_64, 17, "libnsl.so.1") && !has(X86_64, 17, "libcrypt.so.1"));
}

#[test]
fn provenance_tells_real_builds_from_the_rest() {
    let of = |arch, minor, soname| manylinux(arch, minor).library(soname).unwrap().provenance();
    assert_eq!(of(X86_64, 17, LIBC), Provenance::Measured);
    assert_eq!(of(X86_64, 24, LIBC), Provenance::Derived);
    assert_eq!(of(S390x, 17, LIBC), Provenance::Derived);
    assert_eq!(of(X86_64, 17, "libX11.so.6"), Provenance::Approximate);
}

#[test]
fn only_policies_forbid_symbols() {
    assert!(manylinux(X86_64, 28).forbidden("libz.so.1").contains(&("libz.so.1", "uncompress2")));
    assert!(!manylinux(X86_64, 34).forbidden("libz.so.1").contains(&("libz.so.1", "uncompress2")));
    assert!(
        !distribution(X86_64, "rhel:8")
            .forbidden("libz.so.1")
            .contains(&("libz.so.1", "uncompress2"))
    );
}

#[test]
fn musl_is_upstreams() {
    let has = |arch, name, symbol| exports(distribution(arch, name), "libc.so", symbol);
    for (symbol, before, since) in [
        ("gettid", "alpine:3.12", "alpine:3.13"),
        ("qsort_r", "alpine:3.14", "alpine:3.15"),
        ("statx", "alpine:3.18", "alpine:3.20"),
        ("renameat2", "alpine:3.20", "alpine:3.24"),
    ] {
        for arch in [X86_64, Armv7l, S390x] {
            assert!(!has(arch, before, symbol) && has(arch, since, symbol), "{symbol} {arch:?}");
        }
    }
    assert!(!has(I686, "alpine:3.12", "__time64") && has(I686, "alpine:3.13", "__time64"));
    assert!(has(X86_64, "alpine:3.16", "crypt") && has(X86_64, "alpine:3.20", "open64"));
    assert!(!has(X86_64, "alpine:3.20", "fts_open"));
}

#[test]
fn origins_follow_a_symbol_from_library_to_library() {
    let summary = |symbol| {
        let line = |origin: Origin| {
            let (version, since) = (origin.version.unwrap_or("-"), origin.since);
            format!("{} {version} {}", origin.library, since.as_deref().unwrap_or("-"))
        };
        origins(X86_64, symbol).into_iter().map(line).collect::<Vec<_>>()
    };
    assert_eq!(
        summary("shm_open"),
        ["librt.so.1 GLIBC_2.2.5 glibc 2.2.5", "libc.so.6 GLIBC_2.34 glibc 2.34", "libc.so - -"]
    );
    assert_eq!(summary("qsort_r"), ["libc.so.6 GLIBC_2.8 glibc 2.8", "libc.so - musl 1.2.3"]);
    assert_eq!(summary("_ZdlPvm"), ["libstdc++.so.6 CXXABI_1.3.9 GCC 5"]);
    assert_eq!(summary("crc32_z")[0], "libz.so.1 ZLIB_1.2.9 zlib 1.2.9");
    assert!(summary("PyLong_FromLong").is_empty());
}

#[test]
fn versions_name_their_release() {
    for (version, release) in [
        ("GLIBCXX_3.4", "GCC 3.4"),
        ("GLIBCXX_3.4.21", "GCC 5"),
        ("GLIBCXX_LDBL_3.4.29", "GCC 11"),
        ("CXXABI_1.3.9", "GCC 5"),
        ("GCC_4.0.0", "GCC 4.0"),
        ("GCC_4.8.0", "GCC 4.8"),
        ("GCC_12.0.0", "GCC 12"),
        ("GLIBC_2.34", "glibc 2.34"),
        ("GLIBC_ABI_DT_RELR", "glibc 2.36"),
    ] {
        assert_eq!(version_release(version).as_deref(), Some(release));
    }
    for version in ["GLIBC_PRIVATE", "GLIBCXX_3.4.999", "GLIBCXX_3.40", "OPENSSL_3.0.0", "ZLIB_"] {
        assert_eq!(version_release(version), None, "{version}");
    }
}

#[test]
fn python_names_come_and_go() {
    let on = |python, name: &str| {
        presence(Cpython::from_dotted(python).unwrap(), name.as_bytes(), gnu_hash(name.as_bytes()))
    };
    assert!(KNOWN_CPYTHONS.is_sorted() && KNOWN_CPYTHONS.len() >= 11);
    assert_eq!(on("3.11", "PyUnicode_AsUnicode"), Presence::Always);
    assert_eq!(on("3.12", "PyUnicode_AsUnicode"), Presence::Never);
    assert_eq!(on("3.10", "_PyUnicode_DecodeUnicodeEscape"), Presence::SomeReleases);
    assert_eq!(on("3.13", "_Py_DecRefShared"), Presence::Never);
    assert_eq!(on("3.13t", "_Py_DecRefShared"), Presence::Always);
    assert_eq!(on("3.15t", "_Py_DecRefShared"), Presence::Always);
    assert_eq!(on("3.7", "PyLong_FromLong"), Presence::SomeReleases);
    assert_eq!(on("3.11", "_start"), Presence::Never);
}

#[test]
fn the_stable_abi_has_functions_data_and_abi_only_names() {
    assert_eq!(stable_abi_since("PyUnicode_AsUTF8AndSize"), Some(Release::new(3, 10)));
    assert_eq!(stable_abi_since("PyExc_ValueError"), Some(Release::new(3, 2)));
    assert_eq!(stable_abi_since("_Py_Dealloc"), Some(Release::new(3, 2)));
    assert_eq!(stable_abi_since("PyUnicode_New"), None);
}
