//! Bytes to text.

use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::limits;

/// Reads UTF-8 text, or UTF-16 with a byte order mark as PowerShell saves it, up to [`limits::FILE_BYTES`].
pub fn read_text(source: impl Read) -> io::Result<String> {
    let (bytes, mut text) = (read_bytes(source)?, String::new());
    match DecodeReaderBytesBuilder::new().strip_bom(true).build(&bytes[..]).read_to_string(&mut text) {
        Ok(_) => Ok(text),
        Err(error) => Err(io::Error::new(error.kind(), "it is not UTF-8 or UTF-16 text; save it as UTF-8")),
    }
}

/// Reads as [`read_text`] does, but puts U+FFFD for bytes of any other encoding. That suits a trace, in which only the
/// numbers and times matter.
pub fn read_text_lossy(source: impl Read) -> io::Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read_bytes(source)?).0.into_owned())
}

fn read_bytes(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if source.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > limits::FILE_BYTES {
        return Err(io::Error::other(format!("it is larger than the limit of {} MiB", limits::FILE_BYTES >> 20)));
    }
    Ok(bytes)
}
