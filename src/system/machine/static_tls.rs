//! The room that glibc keeps in every thread for the initial-exec TLS of libraries opened later.

/// glibc reserves 1664 bytes, and alignment can leave up to two more blocks of 64.
pub const RESERVE: u64 = 1792;
/// The alignment of the block, which neither a library nor a tunable can raise.
pub const ALIGNMENT: u64 = 64;
/// The part of the reserve that `glibc.rtld.optional_static_tls` sets, unless it is told otherwise.
pub const OPTIONAL: u64 = 512;
