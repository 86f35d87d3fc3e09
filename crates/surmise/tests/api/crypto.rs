use std::time::Duration;

use surmise::{ErrorKind, Runtime};

use crate::{check_async, failure};

fn with_subtle() -> Runtime {
    let mut rt = Runtime::builder().web_globals().build().unwrap();
    let helpers = "var { subtle } = crypto, hex = async (bytes) => new Uint8Array(await bytes).toHex();
        var utf8 = (text) => new TextEncoder().encode(text), zeros = (count) => new Uint8Array(count);
        var secret = (bytes, algorithm, ...usages) => subtle.importKey('raw', bytes, algorithm, false, usages)";
    rt.eval::<()>(helpers).unwrap();
    rt
}

/// The expected values are those of node 26.
#[test]
fn secret_keys_give_known_answers() {
    check_async(&mut with_subtle(), &[
        ("return hex(subtle.digest('sha-1', utf8('abc')))", "a9993e364706816aba3e25717850c26c9cd0d89d"),
        ("return hex(subtle.sign('HMAC', await secret(utf8('key'), { name: 'HMAC', hash: 'SHA-1' }, 'sign'), utf8('abc')))", "4fd0b215276ef12f2b3e4c8ecac2811498b656fc"),
        (
            "const key = await secret(utf8('key'), 'PBKDF2', 'deriveBits');
            return hex(subtle.deriveBits({ name: 'PBKDF2', hash: 'SHA-256', salt: zeros(4), iterations: 9 }, key, 64))",
            "f0f4889446da1a9c",
        ),
        (
            "const key = await secret(utf8('key'), 'HKDF', 'deriveBits');
            return hex(subtle.deriveBits({ name: 'HKDF', hash: 'SHA-384', salt: zeros(4), info: zeros(1) }, key, 64))",
            "955fab40d6c8cf59",
        ),
        (
            "const key = await secret(zeros(24), 'AES-CTR', 'encrypt'), counter = zeros(16).fill(255);
            return hex(subtle.encrypt({ name: 'AES-CTR', counter, length: 4 }, key, zeros(20)))",
            "b13db4da1f718bc6904797c82bcf2d322aabb999",
        ),
        (
            "const key = await secret(zeros(32), 'AES-GCM', 'encrypt');
            return hex(subtle.digest('SHA-1', await subtle.encrypt({ name: 'AES-GCM', iv: zeros(16), additionalData: zeros(3) }, key, zeros(5000))))",
            "31619236e7304f68e1bb568f7b1d94edb53b80b0",
        ),
        (
            "const key = await secret(zeros(16), 'AES-GCM', 'encrypt', 'decrypt'), gcm = { name: 'AES-GCM', iv: zeros(12) };
            const sealed = new Uint8Array(await subtle.encrypt(gcm, key, zeros(1)));
            if (await hex(subtle.decrypt(gcm, key, sealed)) !== '00') return 'wrong'; sealed[0] ^= 1; await subtle.decrypt(gcm, key, sealed)",
            "OperationError",
        ),
        ("await subtle.exportKey('raw', await secret(zeros(16), 'AES-KW', 'wrapKey'))", "InvalidAccessError"),
    ]);
}

#[test]
fn key_pairs_sign_and_agree() {
    check_async(&mut with_subtle(), &[
        (
            "const outcomes = [];
            for (const algorithm of [{ name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' }, { name: 'Ed25519' }, { name: 'Ed448' }]) {
                const { privateKey, publicKey } = await subtle.generateKey(algorithm, true, ['sign', 'verify']);
                const copy = await subtle.importKey('jwk', await subtle.exportKey('jwk', privateKey), algorithm, false, ['sign']);
                const signature = await subtle.sign(algorithm, structuredClone(copy), utf8('a'));
                for (const text of 'ab') outcomes.push(await subtle.verify(algorithm, publicKey, signature, utf8(text)));
            }
            return outcomes",
            "true,false,true,false,true,false",
        ),
        (
            "const [a, b] = await Promise.all([1, 2].map(() => subtle.generateKey('X25519', false, ['deriveBits'])));
            const shared = (own, other) => hex(subtle.deriveBits({ name: 'X25519', public: other.publicKey }, own.privateKey));
            return await shared(a, b) === await shared(b, a)",
            "true",
        ),
    ]);
}

#[test]
fn rsa_signing_is_refused_by_name() {
    let body = "const rsa = { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256', modulusLength: 1024, publicExponent: Uint8Array.of(1, 0, 1) };
        const { privateKey } = await subtle.generateKey(rsa, false, ['sign']);
        const error = await subtle.sign(rsa, privateKey, zeros(1)).catch((error) => error);
        return [privateKey.algorithm.modulusLength, error.name, /Signing with RSASSA.*RUSTSEC-2023-0071/.test(error.message)]";
    check_async(&mut with_subtle(), &[(body, "1024,NotSupportedError,true")]);
}

#[test]
fn the_time_limit_stops_a_long_derivation() {
    let mut rt = with_subtle();
    rt.set_timeout(Some(Duration::from_millis(500)));
    let endless = "secret(zeros(1), 'PBKDF2', 'deriveBits').then((key) =>
        subtle.deriveBits({ name: 'PBKDF2', hash: 'SHA-512', salt: zeros(1), iterations: 2 ** 32 - 1 }, key, 8192))";
    assert_eq!(failure(&mut rt, endless).kind(), ErrorKind::Timeout);
    rt.set_timeout(None);
    check_async(&mut rt, &[("return (await subtle.digest('SHA-1', zeros(1))).byteLength", "20")]);
}
