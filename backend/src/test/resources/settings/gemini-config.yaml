state:
  backend:
    type: thalweg
    gemini:
      ttl.ms: 129600000
      savepoint.external-sort.local-storage.enabled: true
      memory.managed: false
      total.writebuffer.size: 64 MB
      offheap.size: 192mb
      local.dir: [/disk1/state, "/disk 2/state"]
      file.cache:
        type: LIMITED
        preserved-space: 4 g
        download.type: LazyDownloadOnRestore
      kv.separate:
        mode: GLOBAL_ENABLE
        value.size.threshold: 500
      auto-tune:
        mode: forceful
        burst:
          start.1: 2027-11-11 00:00:00
          end.1: 2027-11-11 02:00:00
          start.2: "2027-12-12 00:00:00"
