//! Passes the engine's log lines on to `EngineLog`, and so to SLF4J.

use jni::objects::{JClass, WeakRef};
use jni::sys::{jboolean, jint};
use jni::{JNIEnv, JavaVM};
use log::{LevelFilter, Log, Metadata, Record};
use parking_lot::RwLock;

use crate::failure::{Outcome, guard};

static LOGGER: JavaLogger = JavaLogger(RwLock::new(None));

/// The class is held weakly, or a job's class loader could never be collected.
struct JavaLogger(RwLock<Option<(JavaVM, WeakRef)>>);

impl Log for JavaLogger {
    fn enabled(&self, metadata: &Metadata) -> bool {
        // The `jni` crate logs as it attaches a thread, which would recurse.
        metadata.target().starts_with("thalweg")
    }

    fn log(&self, record: &Record) {
        if !self.enabled(record.metadata()) {
            return;
        }
        if let Some((vm, class)) = &*self.0.read()
            && let Ok(mut env) = vm.attach_current_thread_as_daemon()
            && env.exception_check().is_ok_and(|pending| !pending)
            && write(&mut env, class, record).is_err()
        {
            // A failing appender must not fail the engine's work.
            let _ = env.exception_clear();
        }
    }

    fn flush(&self) {}
}

fn write(env: &mut JNIEnv, class: &WeakRef, record: &Record) -> Outcome<()> {
    env.with_local_frame(4, |env| {
        if let Some(class) = class.upgrade_local(env)? {
            let message = env.new_string(record.args().to_string())?;
            let arguments = [(record.level() as jint).into(), (&message).into()];
            let class = JClass::from(class);
            env.call_static_method(class, "write", "(ILjava/lang/String;)V", &arguments)?;
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_thalweg_engine_EngineLog_connect(
    env: JNIEnv,
    class: JClass,
    debug: jboolean,
) {
    guard(env, |env| {
        let vm = env.get_java_vm()?;
        *LOGGER.0.write() = env.new_weak_ref(&class)?.map(|class| (vm, class));
        // It fails only if this logger is installed already.
        let _ = log::set_logger(&LOGGER);
        log::set_max_level(match debug {
            0 => LevelFilter::Info,
            _ => LevelFilter::Debug,
        });
        Ok(())
    });
}
