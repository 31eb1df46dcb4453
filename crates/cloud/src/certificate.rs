//! Reads a server's certificate under TLS 1.3, where it is sent encrypted. It is looked at, and never trusted.

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, Error, SignatureScheme};
use tightship_tls::handshake::signature_schemes;
use tokio::net::TcpStream;
use tokio_rustls::{TlsConnector, rustls};

/// Keeps the certificate, and refuses it so that the handshake ends there.
#[derive(Debug, Default)]
struct Keeper(OnceLock<Vec<u8>>);

impl ServerCertVerifier for Keeper {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.0.get_or_init(|| own.to_vec());
        Err(Error::HandshakeNotComplete)
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Err(Error::HandshakeNotComplete)
    }

    fn verify_tls13_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Err(Error::HandshakeNotComplete)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        signature_schemes().map(SignatureScheme::from).collect()
    }
}

/// Nothing if the server shares no suite or curve with rustls.
pub(crate) async fn under_tls13(address: SocketAddr, name: Option<&str>) -> Option<Vec<u8>> {
    let keeper = Arc::new(Keeper::default());
    let config = ClientConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
        .with_protocol_versions(&[&rustls::version::TLS13])
        .ok()?
        .dangerous()
        .with_custom_certificate_verifier(keeper.clone())
        .with_no_client_auth();
    let name = name.and_then(|name| ServerName::try_from(name.to_owned()).ok()).unwrap_or(address.ip().into());
    let stream = TcpStream::connect(address).await.ok()?;
    drop(TlsConnector::from(Arc::new(config)).connect(name, stream).await);
    keeper.0.get().cloned()
}
