//! Paths as `/`-separated text, whatever the host.

/// The last part of a `/`-separated path.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// All but the last part of a `/`-separated path; empty at the top.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// Whether a `/`-separated path is the directory or lies below it.
pub fn is_within(path: &str, directory: &str) -> bool {
    let rest = path.strip_prefix(directory.trim_end_matches('/'));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Joins as text and takes out `.` and `..`, as installers do. Only `input::resolve` knows
/// where the kernel would arrive.
pub fn join(directory: &str, relative: &str) -> String {
    let mut path = String::with_capacity(directory.len() + relative.len() + 1);
    path.push_str(if relative.starts_with('/') { "" } else { directory });
    for part in relative.split('/') {
        match part {
            "" | "." => {}
            ".." => path.truncate(parent(&path).len()),
            _ => path.extend(["/", part]),
        }
    }
    path
}

/// Compares without regard to case; `ending` is in lower case.
pub fn has_ending(path: &std::path::Path, ending: &str) -> bool {
    path.as_os_str().as_encoded_bytes().to_ascii_lowercase().ends_with(ending.as_bytes())
}
