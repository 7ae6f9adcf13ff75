// Reads PKCS #12 (RFC 7292). forge's own reader rewrites the certificates, and cannot open a file whose passphrase is not
// ASCII. The file's MAC is not checked: the certificate is signed by its CA, and the key must match it.
import { createDecipheriv, createPrivateKey, pbkdf2Sync, type KeyObject } from 'node:crypto';
import forge from 'node-forge';
import asn1 from 'node-forge/lib/asn1.js';
import { context, Der, Tag } from './der.js';

/** Firefox, which asks for most, takes 600,000. */
const MAX_ITERATIONS = 1_000_000;

const DATA = '1.2.840.113549.1.7.1';
const ENCRYPTED_DATA = '1.2.840.113549.1.7.6';
const KEY_BAG = '1.2.840.113549.1.12.10.1.1';
const SHROUDED_KEY_BAG = '1.2.840.113549.1.12.10.1.2';
const CERT_BAG = '1.2.840.113549.1.12.10.1.3';
const PBES2 = '1.2.840.113549.1.5.13';
const PBKDF2 = '1.2.840.113549.1.5.12';
const HMAC_SHA1 = '1.2.840.113549.2.7';
/** Triple DES and 40-bit RC2, which OpenSSL 3 has only in its legacy provider. */
const LEGACY = ['1.2.840.113549.1.12.1.3', '1.2.840.113549.1.12.1.6'];
const DIGESTS: Readonly<Record<string, string>> = {
  [HMAC_SHA1]: 'sha1',
  '1.2.840.113549.2.9': 'sha256',
  '1.2.840.113549.2.10': 'sha384',
  '1.2.840.113549.2.11': 'sha512',
};
const CIPHERS: Readonly<Record<string, readonly [name: string, keyBytes: number]>> = {
  '2.16.840.1.101.3.4.1.2': ['aes-128-cbc', 16],
  '2.16.840.1.101.3.4.1.22': ['aes-192-cbc', 24],
  '2.16.840.1.101.3.4.1.42': ['aes-256-cbc', 32],
  '1.2.840.113549.3.7': ['des-ede3-cbc', 24],
};

/** The published types lack it. */
const { pbe } = forge as unknown as {
  pbe: { getCipher(oid: string, parameters: forge.asn1.Asn1, passphrase: string): forge.cipher.BlockCipher };
};

export class WrongPassphrase extends Error {}

export interface KeysAndCertificates {
  readonly keys: KeyObject[];
  /** DER, in no particular order. */
  readonly certificates: Buffer[];
}

export function readPkcs12(file: Buffer, passphrase: string): KeysAndCertificates {
  const found: KeysAndCertificates = { keys: [], certificates: [] };
  const addKey = ({ raw }: Der) =>
    found.keys.push(createPrivateKey({ key: raw, format: 'der', type: 'pkcs8' }));
  for (const safe of opened(fromBer(file).at(1), passphrase).each()) {
    for (const bag of opened(safe, passphrase).each()) {
      const [type, value] = [bag.at(0).oid(), valueOf(bag)];
      if (type === CERT_BAG) found.certificates.push(bytesOf(valueOf(value)));
      if (type === KEY_BAG) addKey(value);
      if (type === SHROUDED_KEY_BAG) addKey(decrypt(value.at(0), bytesOf(value.at(1)), passphrase));
    }
  }
  return found;
}

/** Browsers write BER, with lengths left open. */
const fromBer = (bytes: Buffer): Der =>
  Der.parse(Buffer.from(asn1.toDer(asn1.fromDer(bytes.toString('latin1'))).getBytes(), 'latin1'));

/** The second half of `SEQUENCE { type, [0] value }`. */
const valueOf = (typed: Der): Der => typed.at(1).at(0, context(0));

/** BER may also cut a string into pieces. */
const bytesOf = (string: Der): Buffer =>
  string.tag & 0x20 ? Buffer.concat(string.items(string.tag).map(bytesOf)) : string.content();

function opened(contentInfo: Der, passphrase: string): Der {
  const type = contentInfo.at(0).oid();
  if (type === DATA) return fromBer(bytesOf(valueOf(contentInfo)));
  if (type !== ENCRYPTED_DATA) unsupported(type);
  const encrypted = valueOf(contentInfo).at(1);
  return decrypt(encrypted.at(1), bytesOf(encrypted.at(2)), passphrase);
}

function decrypt(algorithm: Der, data: Buffer, passphrase: string): Der {
  const [id, parameters] = [algorithm.at(0).oid(), algorithm.at(1)];
  const decipher = id === PBES2 ? pbes2(parameters, passphrase) : legacy(id, parameters, passphrase);
  try {
    return fromBer(decipher(data));
  } catch {
    throw new WrongPassphrase('the passphrase is wrong');
  }
}

function pbes2(parameters: Der, passphrase: string): (data: Buffer) => Buffer {
  const [derivation, scheme] = [parameters.at(0), parameters.at(1)];
  if (derivation.at(0).oid() !== PBKDF2) unsupported(derivation.at(0).oid());
  const settings = derivation.at(1);
  const hmac = settings.items().find(({ tag }) => tag === Tag.sequence);
  const [name, keyBytes] = known(CIPHERS, scheme.at(0).oid());
  const digest = known(DIGESTS, hmac?.at(0).oid() ?? HMAC_SHA1);
  const key = pbkdf2Sync(passphrase, bytesOf(settings.at(0)), iterationsOf(settings), keyBytes, digest);
  const cipher = createDecipheriv(name, key, bytesOf(scheme.at(1)));
  return (data) => Buffer.concat([cipher.update(data), cipher.final()]);
}

function legacy(id: string, parameters: Der, passphrase: string): (data: Buffer) => Buffer {
  if (!LEGACY.includes(id)) unsupported(id);
  iterationsOf(parameters);
  const cipher = pbe.getCipher(id, asn1.fromDer(parameters.raw.toString('latin1')), passphrase);
  return (data) => {
    cipher.update(forge.util.createBuffer(data.toString('latin1')));
    if (!cipher.finish()) throw new Error('the padding is wrong');
    return Buffer.from(cipher.output.getBytes(), 'latin1');
  };
}

/** Of `SEQUENCE { salt, iterations, … }`. */
function iterationsOf(settings: Der): number {
  const count = settings.at(1).count();
  if (count <= MAX_ITERATIONS) return count;
  throw new Error(`its passphrase takes ${count} iterations, and the limit is ${MAX_ITERATIONS}`);
}

const known = <T>(table: Readonly<Record<string, T>>, id: string): T => table[id] ?? unsupported(id);

function unsupported(id: string): never {
  throw new Error(`it uses the algorithm ${id}, which Crema does not have`);
}
