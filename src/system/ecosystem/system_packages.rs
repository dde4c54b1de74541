//! The system package to install for a common library.

use crate::text;

const TABLE: &str = include_str!("system_packages.tsv");
const INSTALLERS: [&str; 3] = ["apt install", "dnf install", "apk add"];

fn packages(soname: &str) -> Option<Vec<&'static str>> {
    text::rows(TABLE).find(|row| soname.starts_with(row[0])).map(|row| row[1..].to_vec())
}

pub fn is_known(soname: &str) -> bool {
    packages(soname).is_some()
}

/// `` `apt install libgl1`, `dnf install mesa-libGL` or `apk add mesa-gl` ``
pub fn install_commands<'a>(sonames: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let rows: Vec<_> = sonames.into_iter().filter_map(packages).collect();
    let command = |column: usize| {
        let names: std::collections::BTreeSet<&str> = rows.iter().map(|row| row[column]).collect();
        format!("`{} {}`", INSTALLERS[column], Vec::from_iter(names).join(" "))
    };
    (!rows.is_empty()).then(|| format!("{}, {} or {}", command(0), command(1), command(2)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_names_a_package_for_each_installer() {
        assert!(text::rows(TABLE).all(|row| row.len() == 1 + INSTALLERS.len()));
        let commands = install_commands(["libGL.so.1", "libunknown.so"]).unwrap();
        assert_eq!(commands, "`apt install libgl1`, `dnf install mesa-libGL` or `apk add mesa-gl`");
    }
}
