//! The entries of `GLIBC_TUNABLES` that decide whether a library loads.

use super::static_tls;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tunables {
    /// `glibc.rtld.execstack=2`: every process starts with an executable stack.
    pub executable_stack: bool,
    /// How much `glibc.rtld.optional_static_tls` widens the reserve, from glibc 2.32 on.
    pub extra_static_tls: u64,
}

impl Tunables {
    pub fn parse(value: &str) -> Tunables {
        let mut tunables = Tunables::default();
        for (name, value) in value.split(':').filter_map(|entry| entry.split_once('=')) {
            let number = match value.strip_prefix("0x") {
                Some(digits) => u64::from_str_radix(digits, 16),
                None if value.starts_with('0') => u64::from_str_radix(value, 8),
                None => value.parse(),
            };
            match (name, number) {
                ("glibc.rtld.execstack", Ok(mode)) => tunables.executable_stack = mode == 2,
                ("glibc.rtld.optional_static_tls", Ok(size)) => {
                    tunables.extra_static_tls = size.saturating_sub(static_tls::OPTIONAL);
                }
                _ => {}
            }
        }
        tunables
    }

    /// A value that [`Tunables::parse`] reads back.
    pub fn spelled(self) -> String {
        let mut entries = Vec::new();
        if self.executable_stack {
            entries.push("glibc.rtld.execstack=2".to_owned());
        }
        if self.extra_static_tls > 0 {
            let size = self.extra_static_tls.saturating_add(static_tls::OPTIONAL);
            entries.push(format!("glibc.rtld.optional_static_tls={size}"));
        }
        entries.join(":")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_value_of_each_tunable_counts() {
        let value = "glibc.rtld.execstack=1:glibc.malloc.check=3:glibc.rtld.execstack=2:glibc.\
                     rtld.optional_static_tls=0x1000";
        let expected = Tunables { executable_stack: true, extra_static_tls: 4096 - 512 };
        assert_eq!(Tunables::parse(value), expected);
        assert_eq!(Tunables::parse(&expected.spelled()), expected);
        assert_eq!(Tunables::parse("glibc.rtld.execstack=1:junk"), Tunables::default());
    }
}
