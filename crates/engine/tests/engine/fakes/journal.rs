//! What the engine logs on a test's own thread.

use std::cell::RefCell;

use log::{LevelFilter, Log, Metadata, Record};

thread_local! {
    static LINES: RefCell<Option<Vec<String>>> = const { RefCell::new(None) };
}

struct Journal;

impl Log for Journal {
    fn enabled(&self, _: &Metadata) -> bool {
        true
    }

    fn log(&self, record: &Record) {
        LINES.with_borrow_mut(|lines| lines.as_mut().map(|it| it.push(record.args().to_string())));
    }

    fn flush(&self) {}
}

pub fn logged(work: impl FnOnce()) -> Vec<String> {
    // Another test may have set it already.
    let _ = log::set_logger(&Journal);
    log::set_max_level(LevelFilter::Info);
    LINES.set(Some(Vec::new()));
    work();
    LINES.take().unwrap()
}
