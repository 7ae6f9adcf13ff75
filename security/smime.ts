// S/MIME as `openssl smime -sign -text` writes it: RFC 8551's multipart/signed around RFC 5652's SignedData.
import { createHash, createPublicKey, type KeyObject, randomBytes, sign } from 'node:crypto';
import { CremaError } from '../base/errors.js';
import { isoSeconds } from '../base/iso-time.js';
import { readCertificate } from './certificate.js';
import { context } from './der.js';
import { element, integer, NULL, octets, oid, sequence, set, time } from './encode.js';
import { isSameKey } from './signature.js';

const PKCS = '1.2.840.113549.1';
const DATA = oid(`${PKCS}.7.1`);
const SIGNED_DATA = oid(`${PKCS}.7.2`);
const SHA_256 = sequence(oid('2.16.840.1.101.3.4.2.1'), NULL);
const VERSION = integer(1);

const SIGNATURE_ALGORITHMS: Readonly<Record<string, Buffer>> = {
  rsa: sequence(oid(`${PKCS}.1.1`), NULL),
  ec: sequence(oid('1.2.840.10045.4.3.2')),
};

/** Gives the function that signs ASCII text. Throws if a receiver would refuse what it signs. */
export function smimeSigner(certificate: Buffer, key: KeyObject): (text: string) => string {
  const { body, publicKey, notAfter } = readCertificate(certificate);
  const algorithm = SIGNATURE_ALGORITHMS[key.asymmetricKeyType ?? ''];
  const unusable = (cause: string) => new CremaError('invalid-input', cause);
  if (!algorithm) throw unusable('S/MIME needs an RSA or EC key');
  if (!isSameKey(publicKey, createPublicKey(key))) throw unusable("the key is not the certificate's");
  if (notAfter < Date.now()) throw unusable(`the certificate expired at ${isoSeconds(notAfter)}`);
  // A version 1 certificate leaves out the version.
  const serialAt = body.at(0).tag === context(0) ? 1 : 0;
  const signerId = sequence(body.at(serialAt + 2).raw, body.at(serialAt).raw);

  return (text) => {
    const content = `Content-Type: text/plain\n\n${text}`.replace(/\r?\n/g, '\r\n');
    // In the order of their lengths, which is the order that DER gives this set.
    const attributes = [
      sequence(oid(`${PKCS}.9.3`), set(DATA)),
      sequence(oid(`${PKCS}.9.5`), set(time(Date.now()))),
      sequence(oid(`${PKCS}.9.4`), set(octets(createHash('sha256').update(content).digest()))),
    ];
    const signature = octets(sign('sha256', set(...attributes), key));
    const signer = sequence(
      VERSION,
      signerId,
      SHA_256,
      element(context(0), ...attributes),
      algorithm,
      signature,
    );
    const signedData = sequence(
      VERSION,
      set(SHA_256),
      sequence(DATA),
      element(context(0), certificate),
      set(signer),
    );
    return multipart(content, sequence(SIGNED_DATA, element(context(0), signedData)));
  };
}

function multipart(content: string, signature: Buffer): string {
  const boundary = `----${randomBytes(16).toString('hex')}`;
  return [
    'MIME-Version: 1.0',
    `Content-Type: multipart/signed; protocol="application/x-pkcs7-signature"; micalg="sha-256"; boundary="${boundary}"`,
    '',
    `--${boundary}`,
    content,
    `--${boundary}`,
    'Content-Type: application/x-pkcs7-signature; name="smime.p7s"',
    'Content-Transfer-Encoding: base64',
    '',
    signature.toString('base64').replace(/.{1,64}/g, '$&\r\n'),
    `--${boundary}--`,
    '',
  ].join('\r\n');
}
