//! A launch file. What follows a zero byte is the `.npy` file that every name in it stands for.
#![no_main]

use std::path::Path;

use comber_tools::launch::LaunchFile;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(2, |&byte| byte == 0);
    let json = parts.next().unwrap_or_default();
    let array = parts.next().unwrap_or_default();
    _ = LaunchFile::from_bytes(Path::new("input"), json, &|_| Ok(array.to_vec()));
});
