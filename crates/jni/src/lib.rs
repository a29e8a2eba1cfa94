//! The native methods of Thalweg's Java classes, one module per class. This is the only crate that
//! knows the JVM. Every entry point runs inside [`failure::guard`].

mod archive;
mod budget;
mod buffer;
mod convert;
mod failure;
mod folder_lock;
mod handle;
mod logging;
mod remote;
mod restore;
mod rows;
mod session;
mod snapshot;
mod store;
mod upload;
mod view;
mod wire;
