use super::scanner::Scanner;
use super::*;

/// Scans bytes that are all code, fed in pieces of every size given, which must agree.
fn scan(arch: Arch, bytes: &[u8], initialisers: &[u64]) -> Contents {
    let layout = Layout {
        arch: Some(arch),
        code: vec![(0..bytes.len() as u64, 0x1000)],
        initialisers: Initialisers::Addresses(initialisers.to_vec()),
        ..Layout::default()
    };
    let results = [1, 7, 500, bytes.len()].map(|size| {
        let mut scanner = Scanner::new(&layout);
        for (number, piece) in bytes.chunks(size).enumerate() {
            scanner.feed((number * size) as u64, piece);
        }
        scanner.finish(&layout, &mut &bytes[..]).unwrap()
    });
    assert!(results.iter().all(|result| *result == results[0]), "{results:?}");
    results[0].clone()
}

fn arm(words: &[u32], tail: &[u8]) -> Contents {
    let code: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    scan(Arch::Aarch64, &[&code, tail].concat(), &[0x1000])
}

const NUMPY_1: &[u8] = b"_ARRAY_API\0module compiled against ABI version 0x%x\0";

#[test]
fn zeroing_is_counted_once_wherever_the_pieces_end() {
    // pxor and xorps; vpxor in both lengths; then two that name different registers.
    let code = b"\x66\x0f\xef\xc0\x0f\x57\xc9\xc5\xf1\xef\xc9\xc4\x41\x39\xef\xc0\
                 \x66\x0f\xef\xc1\xc5\xf1\xef\xc0";
    assert_eq!(scan(Arch::X86_64, &code.repeat(50), &[]).zeroing, Zeroing { avx: 100, sse: 100 });
}

#[test]
fn code_that_is_fed_again_counts_once_and_the_strings_stay() {
    let (code, start) = (b"\x66\x0f\xef\xc0", 1000);
    let layout = Layout {
        arch: Some(Arch::X86_64),
        code: vec![(0..code.len() as u64, 0)],
        constants: Vec::from_iter(Some(start..start + NUMPY_1.len() as u64)),
        ..Layout::default()
    };
    let mut scanner = Scanner::new(&layout);
    scanner.feed(0, code);
    scanner.feed(start, NUMPY_1);
    let first = scanner.finish(&layout, &mut &code[..]).unwrap();
    scanner.start_code_again();
    scanner.feed(0, code);
    assert_eq!(scanner.finish(&layout, &mut &code[..]).unwrap(), first);
    assert!(first.numpy.is_some() && first.zeroing.sse == 1);
}

#[test]
fn strings_need_no_known_format() {
    let is_for_numpy_1 =
        |bytes: &[u8]| scan(Arch::S390x, bytes, &[]).numpy.map(|build| build.is_for_numpy_1);
    assert_eq!(is_for_numpy_1(&[&[0; 480], NUMPY_1].concat()), Some(true));
    assert_eq!(is_for_numpy_1(&[NUMPY_1, b"numpy._core._multiarray_umath"].concat()), Some(false));
    assert_eq!(is_for_numpy_1(b"_ARRAY_API\0"), None);
}

#[test]
fn the_numpy_version_follows_the_condition_of_the_jump() {
    let api = |test: &[u8]| {
        let bytes = [b"\xff\x90\x98\x06\0\0", test, NUMPY_1].concat();
        scan(Arch::X86_64, &bytes, &[]).numpy.unwrap().api
    };
    assert_eq!(api(b"\x83\xf8\x0f\x49\x8b\x04\x24\x0f\x86\0\0\0\0"), Some(16));
    assert_eq!(api(b"\x89\x05\0\0\0\0\x83\xf8\x0f\x7c\0"), Some(15));
    assert_eq!(api(b"\x83\xf8\x0f\x74\0"), None);
    let call = [0xf943_4c00, 0xd63f_0000, 0x7100_3c1f, 0x5400_0049];
    assert_eq!(arm(&call, NUMPY_1).numpy.unwrap().api, Some(16));
}

#[test]
fn only_an_initialiser_counts_as_flushing() {
    let function = b"\xf3\x0f\x1e\xfa\x0f\xae\x5c\x24\xfc\x81\x4c\x24\xfc\x40\x80\0\0\
                     \x0f\xae\x54\x24\xfc\xc3";
    let code = [&[0xc3; 16], &function[..]].concat();
    assert!(scan(Arch::X86_64, &code, &[0x1010]).flushes_subnormals);
    assert!(!scan(Arch::X86_64, &code, &[0x1000]).flushes_subnormals);
    assert!(arm(&[0x52a0_2000, 0xd51b_4400], &[]).flushes_subnormals);
}

#[test]
fn an_atomic_counts_only_unguarded_and_among_code() {
    let (add, load_byte, branch) = (0xb8e0_0020, 0x3940_0210, 0x3400_0070);
    let everyday = [0xf940_0000, 0xaa01_03e0, 0x9100_2000, 0x9400_0010].repeat(3);
    let count =
        |middle: &[u32], around: &[u32]| arm(&[around, middle, around].concat(), &[]).unguarded_lse;
    assert_eq!(count(&[add], &everyday), 1);
    assert_eq!(count(&[load_byte, branch, add], &everyday), 0);
    assert!(arm(&[load_byte, branch, add], &[]).has_guarded_lse);
    assert_eq!(count(&[add], &[0xb4e0_1234; 12]), 0);
    let mut state = 1u64;
    let random = std::iter::repeat_with(|| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 32) as u32
    });
    assert_eq!(count(&random.take(20_000).collect::<Vec<_>>(), &[]), 0);
}

#[test]
fn the_first_and_last_use_of_sve_are_noted() {
    let (ptrue_bytes, ptrue_words, nop) = (0x2518_e3e0, 0x2598_e3e1, 0xd503_201f);
    assert_eq!(arm(&[nop, ptrue_bytes, nop, ptrue_words, nop], &[]).sve_span, Span(Some((4, 12))));
}

#[test]
fn only_the_constants_are_searched_for_strings() {
    let bytes = [&[0; 1000], NUMPY_1, &[0; 1000]].concat();
    for (constants, is_found) in [(1000..1100, true), (0..900, false), (1100..2000, false)] {
        let layout = Layout { constants: vec![constants], ..Layout::default() };
        for size in [1, 7, 500, 1005, bytes.len()] {
            let mut scanner = Scanner::new(&layout);
            for (number, piece) in bytes.chunks(size).enumerate() {
                scanner.feed((number * size) as u64, piece);
            }
            assert_eq!(scanner.finish(&layout, &mut &bytes[..]).unwrap().numpy.is_some(), is_found);
        }
    }
}

#[test]
fn a_page_size_test_counts_only_in_jemalloc() {
    let test = [0x5280_03c0, 0x9400_0010, 0xf140_101f, 0x5400_0048];
    let message = b"<jemalloc>: Unsupported system page size\n";
    assert_eq!(arm(&test, message).jemalloc_page, Some(16 << 10));
    assert_eq!(arm(&test, &[]).jemalloc_page, None);
}

#[test]
fn avx_instructions_are_counted_from_each_move_on() {
    // vmovsd from memory, vfmadd231sd, vextractf128 with its constant, vmovups of zmm0, vzeroupper;
    // then ret, a movups, cpuid, and a `mov %eax, %ebp` whose last byte is that of a prefix.
    let code = b"\xc5\xfb\x10\x44\x24\x08\xc4\xe2\xf1\xb9\x05\0\0\0\0\xc4\xe3\x7d\x19\xc1\x01\
                 \x62\xf1\x7c\x48\x11\x07\xc5\xf8\x77\xc3\x0f\x11\x07\x0f\xa2\x89\xc5\xe8\x10\0\0\0";
    let Vectors { avx, sse, other_avx, avx_span, cpuid_span } =
        scan(Arch::X86_64, &code.repeat(50), &[]).vectors;
    assert_eq!((avx, other_avx, sse), (150, 100, 50));
    let last = 49 * code.len() as u64;
    assert_eq!((avx_span.0, cpuid_span.0), (Some((2, last + 29)), Some((35, last + 35))));
}

#[test]
fn moves_are_no_longer_counted_once_sse_has_taken_the_lead() {
    let (pxor, vmovups) = (b"\x66\x0f\xef\xc0", b"\xc5\xfc\x11\x07");
    let moves_after = |zeroings| {
        scan(Arch::X86_64, &[pxor.repeat(zeroings), vmovups.repeat(20)].concat(), &[]).vectors.avx
    };
    assert_eq!((moves_after(3), moves_after(4)), (20, 0));
}
