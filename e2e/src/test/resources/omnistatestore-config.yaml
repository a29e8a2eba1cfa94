state:
  backend:
    type: thalweg
    rocksdb:
      localdir: LOCAL_FOLDER
      options-factory: com.huawei.falcon.state.RocksDBOptOptionsFactory
      falcon:
        use-partition-filter: true
        use-range-filter: true
        prefix-extractor:
          length: 13
        use-hash-memtable: true
        use-opt-join: true
        use-state-cache: true
        state-cache-sizeLimit: 20000
        state-cache-bypass-hitRatio: 0.2
        use-merge: true
