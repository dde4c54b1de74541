//! What must hold for any bytes given as Python source.

use crate::check::{self, Item, Settings, Siblings};
use crate::input::{Archive, Bundle};

const FILES: [&str; 4] = ["p/__init__.py", "p/a.py", "p/b/__init__.py", "p/b/c.py"];

/// Form feeds part the data into the modules of one wheel. Its check summarises them, resolves
/// their imports and follows their loads, and gives the same report each time.
pub fn python(data: &[u8]) {
    let tags: (&str, &[u8]) = ("p-1.dist-info/WHEEL", b"Tag: py3-none-any\n");
    let members = FILES.into_iter().zip(data.splitn(FILES.len(), |&byte| byte == 0x0c));
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in members.chain([tags]) {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut zip, bytes).unwrap();
    }
    let bytes = zip.finish().unwrap().into_inner();
    let report = || {
        let bundle = Bundle::Zipped(Archive::new(bytes.clone().into()).unwrap());
        let item = Item::of_bundle("p-1-py3-none-any.whl", bundle);
        let report = check::run(item, &Settings::default(), &Siblings::default()).report;
        assert!(report.error.is_none());
        serde_json::to_string(&report.findings).unwrap()
    };
    assert_eq!(report(), report());
}
