//! What no linker writes, and so no fixture shows.

use std::cell::Cell;
use std::sync::Arc;

use super::*;
use crate::binary::elf::{Dynamic, Elf, Header};
use crate::loader::process::Failure;
use crate::loader::{Body, PythonExports};
use crate::platform::Arch;

/// Every library exists, and needs one more.
#[derive(Default)]
struct Endless(Cell<usize>);

impl Endless {
    fn next(&self) -> Arc<Object> {
        let id = self.0.replace(self.0.get() + 1);
        let header =
            Header { is_64_bit: true, machine: ::object::elf::EM_X86_64.0, ..Header::default() };
        let dynamic =
            Dynamic { present: true, needed: vec![format!("lib{id}.so")], ..Dynamic::default() };
        let content = Content::Elf(Arc::new(Elf { header, dynamic, ..Elf::default() }));
        Arc::new(Object { id, path: format!("/{id}"), body: Body::File(content) })
    }
}

impl Files for Endless {
    fn open(&self, _: &str) -> Option<Arc<Object>> {
        None
    }

    fn system(&self, _: &str) -> Vec<(Arc<Object>, Arc<str>)> {
        vec![(self.next(), "".into())]
    }

    fn loaded_earlier(&self, _: Need) -> Option<Arc<Object>> {
        None
    }
}

#[test]
fn a_graph_without_end_is_given_up_and_never_passes() {
    let system = crate::system::database::newest(Arch::X86_64, Libc::Glibc).unwrap();
    let (target, files) = (Linux::described(system), Endless::default());
    let body = Body::Python { exports: PythonExports::AnyKnown, needed: &[] };
    let mut loader = target.model(&files);
    let python = loader.start(Arc::new(Object { id: usize::MAX, path: "python".into(), body }));
    let process = loader.dlopen(&python, files.next());
    assert!(matches!(process.failures[..], [Failure { fault: Fault::OverLimit, .. }]));
    assert!(!process.loads());
}
