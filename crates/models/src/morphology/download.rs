//! Fetches a file whose length and hash are known.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use histotope_core::Monitor;
use ring::digest::{Context, SHA256};
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use super::weights::unavailable;
use crate::Result;

/// How long the server may stay silent.
const PATIENCE: Option<Duration> = Some(Duration::from_secs(60));

pub(super) struct Download<'a> {
    pub(super) url: &'a str,
    pub(super) bytes: usize,
    /// In lower-case hexadecimal.
    pub(super) sha256: &'a str,
}

impl Download<'_> {
    /// The file appears at `path` whole and checked, or not at all.
    pub(super) fn to(&self, path: &Path, monitor: &Monitor) -> Result<()> {
        let folder = path.parent().unwrap_or(path);
        let unwritable = |cause| unavailable(format_args!("{}: {cause}", folder.display()));
        std::fs::create_dir_all(folder).map_err(unwritable)?;
        let mut file = tempfile::NamedTempFile::new_in(folder).map_err(unwritable)?;

        let response = agent().get(self.url).call().map_err(unavailable)?;
        let mut body = response.into_body().into_reader().take(self.bytes as u64 + 1);
        let (mut hash, mut buffer, mut done) = (Context::new(&SHA256), vec![0; 1 << 16], 0);
        while let length @ 1.. = body.read(&mut buffer).map_err(unavailable)? {
            hash.update(&buffer[..length]);
            file.write_all(&buffer[..length]).map_err(unwritable)?;
            done += length;
            monitor.report("downloading ResNet-50", done.min(self.bytes), self.bytes)?;
        }
        let found: String =
            hash.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        if found != self.sha256 {
            let expected = self.sha256;
            return Err(unavailable(format_args!(
                "what arrived has the SHA-256 {found}, expected {expected}"
            )));
        }
        file.as_file().sync_all().map_err(unwritable)?;
        file.persist(path).map(drop).map_err(|fault| unwritable(fault.error))
    }
}

/// A client that trusts the system's certificates.
#[allow(
    deprecated,
    reason = "ring builds in seconds, and a public file needs no post-quantum secrecy"
)]
fn agent() -> Agent {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = Agent::config_builder().tls_config(tls.build());
    config
        .timeout_resolve(PATIENCE)
        .timeout_connect(PATIENCE)
        .timeout_per_read(PATIENCE)
        .build()
        .into()
}
