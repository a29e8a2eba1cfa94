//! Lists of records to and from Java, as its `DataInput` and `DataOutput` spell them: big-endian,
//! and bytes after their length.

use jni::JNIEnv;
use jni::objects::JString;
use thalweg_engine::{Error, FileId};

use crate::convert;
use crate::failure::{Failure, Outcome};

#[derive(Default)]
pub struct Writer(pub Vec<u8>);

impl Writer {
    pub fn fixed<const N: usize>(&mut self, big_endian: [u8; N]) {
        self.0.extend(big_endian);
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> Outcome<()> {
        let length = i32::try_from(bytes.len()).map_err(|_| Failure::misuse("2 GiB or more"))?;
        self.fixed(length.to_be_bytes());
        self.0.extend(bytes);
        Ok(())
    }

    /// For `readUTF`.
    pub fn file_id(&mut self, id: FileId) {
        let digits = id.to_string();
        self.fixed((digits.len() as u16).to_be_bytes());
        self.0.extend(digits.as_bytes());
    }
}

pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn fixed<const N: usize>(&mut self) -> Outcome<[u8; N]> {
        let (head, rest) = self.0.split_first_chunk().ok_or_else(cut_short)?;
        self.0 = rest;
        Ok(*head)
    }

    pub fn bytes(&mut self) -> Outcome<&'a [u8]> {
        let length = u32::from_be_bytes(self.fixed()?) as usize;
        self.0.split_off(..length).ok_or_else(cut_short)
    }

    pub fn text(&mut self) -> Outcome<&'a str> {
        str::from_utf8(self.bytes()?).map_err(|_| Failure::misuse("text that is not UTF-8"))
    }
}

fn cut_short() -> Failure {
    Failure::misuse("a record that is cut short")
}

/// File ids come back from Flink's metadata, which has no checksum.
pub fn parse_file_id(name: &str) -> Outcome<FileId> {
    name.parse().map_err(|_| {
        Error::Invalid(format!(
            "the checkpoint's metadata is damaged: {name:?} is not the name of a Thalweg file"
        ))
        .into()
    })
}

pub fn file_id(env: &mut JNIEnv, name: &JString) -> Outcome<FileId> {
    parse_file_id(&convert::string(env, name)?)
}
