//! Every stored byte is checked, and damage goes no further.

use thalweg_engine::{Archive, Error, Shape, Sharing, Source};

use crate::rig::{ALL, MIB, Opened, Rig, drain};

/// A store whose one file holds rows 0 to 49, none of them in memory.
fn cold(rig: &Rig) -> Opened {
    let store = rig.open();
    store.declare("v", Shape::Value).fill(0..50, 20);
    store.flush();
    store
}

#[test]
fn a_flip_in_any_byte_of_a_checkpoint_fails_the_restore() {
    let rig = Rig::new(MIB).with("separation", "always");
    let store = rig.open();
    store.declare("v", Shape::Value).fill(0..10, 20);
    store.declare("large", Shape::Value).fill(0..2, 300);
    let saved = store.checkpoint(1);
    for place in 0..saved.manifest.len() {
        let mut damaged = saved.clone();
        damaged.manifest[place] ^= 1 << (place % 8);
        let refusal = rig.try_restore(ALL, &[&damaged], true).err();
        assert!(matches!(refusal, Some(Error::Corrupt { .. })), "byte {place}: {refusal:?}");
    }
    for &(file, object) in &saved.files {
        let length = rig.storage.state().get(object).unwrap().len();
        for place in 0..length {
            let flip = || rig.storage.state().get(object).unwrap()[place] ^= 1 << (place % 8);
            flip();
            let refusal = rig.try_restore(ALL, &[&saved], false).err().unwrap().to_string();
            assert!(refusal.contains(&format!("{object:?}")), "{file}: {refusal}");
            flip();
        }
    }
}

#[test]
fn a_flip_in_any_local_byte_is_reported_by_name_or_does_no_harm() {
    let rig = Rig::new(MIB).with("value_cache", "false");
    let mut reported = 0;
    for place in 0.. {
        let store = cold(&rig);
        let [path] = &store.local_files()[..] else { panic!("one flush makes one file") };
        if place == rig.disk.state().length(path) {
            break;
        }
        rig.disk.state().damage(path, |bytes| bytes[place] ^= 1 << (place % 8));
        store.settle();
        let state = store.declare("v", Shape::Value);
        let name = path.file_name().unwrap().to_str().unwrap();
        for row in 0..50 {
            match state.try_get(row) {
                Ok(value) => assert_eq!(value, Some(crate::numbered::noise(row, 20))),
                Err(error) => {
                    assert!(error.to_string().contains(name), "{error}");
                    reported += 1;
                }
            }
        }
        let refusal = store.save(1, Sharing::Incremental).err().unwrap();
        assert!(refusal.to_string().contains(name), "{refusal}");
    }
    assert!(reported > 0);
}

#[test]
fn a_local_file_cut_short_never_enters_a_checkpoint() {
    let rig = Rig::new(MIB);
    let store = cold(&rig);
    let path = &store.local_files()[0];
    rig.disk.state().damage(path, |bytes| _ = bytes.pop());
    let refusal = store.save(1, Sharing::Incremental).err().unwrap();
    assert!(refusal.to_string().contains(path.to_str().unwrap()), "{refusal}");
}

#[test]
fn a_bad_local_copy_falls_back_to_the_remote_one() {
    let rig = Rig::new(MIB);
    let saved = cold(&rig).checkpoint(1);
    for cut in [false, true] {
        let store = rig.restore(ALL, &[&saved]);
        let path = &store.local_files()[0];
        rig.disk.state().damage(path, |bytes| match cut {
            true => bytes.truncate(100),
            false => bytes[100] ^= 1,
        });
        store.declare("v", Shape::Value).assert_filled(0..50, 20);
        let copy = rig.restore(ALL, &[&store.save(2, Sharing::Full).unwrap()]);
        copy.declare("v", Shape::Value).assert_filled(0..50, 20);
    }
}

#[test]
fn local_recovery_links_or_copies_and_refuses_damage() {
    use thalweg_engine::Disk;
    for (refuses_links, damaged) in [(false, false), (true, false), (true, true)] {
        let rig = Rig::new(MIB);
        rig.disk.state().refuses_links = refuses_links;
        let store = cold(&rig);
        let snapshot = store.snapshot(1, Sharing::Incremental).unwrap();
        let (file, folder) = (snapshot.plan().unwrap().files[0].id, std::path::Path::new("/kept"));
        rig.disk.create_folder(folder).unwrap();
        assert!(snapshot.link(file, folder).unwrap());
        let saved = store.upload(&snapshot, true).unwrap();
        drop((snapshot, store));
        let path = folder.join(file.to_string());
        rig.disk.state().damage(&path, |bytes| bytes[100] ^= u8::from(damaged));

        let store = rig.open();
        let mut part = saved.part(&store.remote);
        part.files.push((file, Source::Local(path)));
        let restored = store.restore(vec![part], false);
        if damaged {
            // Flink then tries again, from checkpoint storage alone.
            assert!(matches!(restored, Err(Error::Corrupt { .. })));
            drop(store);
            rig.restore(ALL, &[&saved]).declare("v", Shape::Value).assert_filled(0..50, 20);
            continue;
        }
        restored.unwrap();
        rig.disk.state().remove_tree(folder);
        store.declare("v", Shape::Value).assert_filled(0..50, 20);
        assert_eq!(rig.storage.state().reads, 0);
        assert_eq!(store.checkpoint(2).uploaded_bytes, 0);
    }
}

#[test]
fn the_archive_finds_damage_in_checkpoint_storage() {
    let rig = Rig::new(MIB);
    let saved = cold(&rig).checkpoint(1);
    let (file, object) = saved.files[0];
    let remote = rig.storage.connect(false);
    let archive =
        Archive::open(&saved.manifest, vec![(file, remote.lend(object))], remote).unwrap();
    assert_eq!(drain(archive.upload(file).unwrap()).unwrap().len() as u64, saved.bytes);
    rig.storage.state().get(object).unwrap()[7] ^= 1;
    assert!(matches!(drain(archive.upload(file).unwrap()), Err(Error::Corrupt { .. })));
}

#[test]
fn a_sound_file_of_the_same_layout_does_not_pass_for_another() {
    let rig = Rig::new(MIB);
    let [mut saved, other] = [b"one", b"two"].map(|value| {
        let store = rig.open();
        store.declare("v", Shape::Value).put(1, value);
        store.checkpoint(1)
    });
    saved.files[0].1 = other.files[0].1;
    assert!(matches!(rig.try_restore(ALL, &[&saved], false).err(), Some(Error::Corrupt { .. })));
}
