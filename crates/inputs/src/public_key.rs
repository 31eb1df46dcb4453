//! The public half of the key that signs a cluster's service account tokens.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};
use tightship_source::{Finding, Span};
use x509_parser::prelude::{FromDer, Pem, SubjectPublicKeyInfo};
use x509_parser::public_key::PublicKey as Parsed;

#[derive(Clone, Debug)]
pub struct PublicKey {
    pub span: Span,
    /// As a JSON Web Key.
    pub jwk: Json,
}

impl PublicKey {
    /// Reads each RSA key of a PEM file.
    pub fn read(text: &str, span: Span) -> Result<Vec<PublicKey>, Finding> {
        let lines: Vec<_> = text.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty()).collect();
        let jwk = |pem: Option<Pem>| {
            let pem = pem.filter(|pem| pem.label == "PUBLIC KEY")?;
            let (_, info) = SubjectPublicKeyInfo::from_der(&pem.contents).ok()?;
            let Parsed::RSA(key) = info.parsed().ok()? else { return None };
            let number = |bytes: &[u8]| {
                URL_SAFE_NO_PAD.encode(bytes.iter().copied().skip_while(|byte| *byte == 0).collect::<Vec<_>>())
            };
            // The API server derives the id that it puts in tokens in the same way.
            let id = URL_SAFE_NO_PAD.encode(Sha256::digest(&pem.contents));
            Some(
                json!({"use": "sig", "kty": "RSA", "kid": id, "alg": "RS256", "n": number(key.modulus), "e": number(key.exponent)}),
            )
        };
        let refusal = || {
            Finding::input("this is not an RSA public key in PEM", span)
                .help("`openssl rsa -in KEY -pubout` prints one")
        };
        let keys: Option<Vec<_>> = Pem::iter_from_buffer(lines.join("\n").as_bytes())
            .map(|pem| Some(PublicKey { span, jwk: jwk(pem.ok())? }))
            .collect();
        keys.filter(|keys| !keys.is_empty()).ok_or_else(refusal)
    }
}
