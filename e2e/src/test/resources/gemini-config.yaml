state.backend.type: thalweg
state.backend.gemini.ttl.ms: 129600000
state.backend.gemini.savepoint.external-sort.local-storage.enabled: true
state.backend.gemini.memory.managed: false
state.backend.gemini.total.writebuffer.size: 32 MB
state.backend.gemini.offheap.size: 64mb
state.backend.gemini.file.cache.type: LIMITED
state.backend.gemini.file.cache.preserved-space: 100 MB
state.backend.gemini.file.cache.download.type: LazyDownloadOnRestore
state.backend.gemini.local.dir: LOCAL_FOLDER
state.backend.gemini.kv.separate.mode: GLOBAL_ENABLE
state.backend.gemini.kv.separate.value.size.threshold: 150
state.backend.gemini.auto-tune.mode: ACTIVE
state.backend.gemini.auto-tune.burst.start.1: 2026-11-11 00:00:00
state.backend.gemini.auto-tune.burst.end.1: 2026-11-12 02:00:00
state.backend.gemini.auto-tune.burst.start.2: 2026-12-12 00:00:00
state.backend.gemini.auto-tune.burst.end.2: 2126-12-12 00:00:00
