//! The modules that come with Node.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

const NODE: &str = "\
    assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain \
    events fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl \
    stream string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads zlib";

pub fn is_node_module(name: &str) -> bool {
    static NAMES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| NODE.split(' ').collect());
    NAMES.contains(name)
}
