// Every client command loads this module, so it needs nothing but Node's own.
import { createPrivateKey, X509Certificate, type KeyObject } from 'node:crypto';
import { join } from 'node:path';
import { CremaError, within } from '../base/errors.js';
import { MiB } from '../base/units.js';
import { listFolder, orFault, readText } from './files.js';
import { certificatesToPem, pemBlocks, toPem } from './pem.js';

export const MAX_PEM_BYTES = MiB;

/** OpenSSL's name for a CA in a trust directory: the hash of its subject, and a number. */
export const CA_FILE = /^[0-9a-f]{8}\.\d+$/;

const MAKE_A_PROXY = 'make a proxy with crema proxy init or voms-proxy-init, or point X509_USER_PROXY at one';

/** A certificate chain with the key of its leaf. */
export interface Credential {
  /** DER, leaf first. */
  readonly chain: Buffer[];
  /** The whole chain, as TLS takes it. */
  readonly certPem: string;
  readonly keyPem: string;
}

/** Reads a proxy file: a certificate, its key, and the rest of the chain. It does not validate the chain. */
export function readCredential(file: string): Credential {
  const unusable = (cause: string) => new CremaError('invalid-input', `${cause}; ${MAKE_A_PROXY}`);
  const text = orFault(() => readText(file, MAX_PEM_BYTES));
  if (text instanceof CremaError) throw new CremaError(text.code, `${text.message}; ${MAKE_A_PROXY}`);

  const blocks = within('invalid-input', file, () => pemBlocks(text));
  const chain = parseCertificates(text);
  const [leaf] = chain.map((der, index) =>
    within('invalid-input', `${file}: certificate ${index + 1} is damaged`, () => new X509Certificate(der)),
  );
  const key = blocks.find(({ label }) => label.endsWith('PRIVATE KEY'));
  if (!leaf) throw unusable(`${file} holds no PEM certificate`);
  if (!key) throw unusable(`${file} holds no private key`);
  if (key.encrypted) throw unusable(`the private key in ${file} is encrypted, which a proxy's never is`);

  const keyPem = toPem(key.label, key.der);
  const matches = within('invalid-input', `${file}: the private key is damaged`, () =>
    leaf.checkPrivateKey(createPrivateKey(keyPem)),
  );
  if (!matches) throw unusable(`the private key in ${file} does not match its first certificate`);
  return { chain, certPem: certificatesToPem(chain), keyPem };
}

/** The text of a proxy file. The key is in PKCS #1, which is what the grid's tools write and all can read. */
export function formatProxyFile(chain: readonly Buffer[], rsaKey: KeyObject): string {
  const keyPem = rsaKey.export({ type: 'pkcs1', format: 'pem' }).toString();
  return certificatesToPem(chain.slice(0, 1)) + keyPem + certificatesToPem(chain.slice(1));
}

/** The DER of each certificate in a PEM text, in order. */
export function parseCertificates(pem: string): Buffer[] {
  return pemBlocks(pem)
    .filter(({ label }) => label === 'CERTIFICATE')
    .map(({ der }) => der);
}

export function readCaFile(file: string): Buffer[] {
  const text = readText(file, MAX_PEM_BYTES);
  const certificates = within('invalid-input', file, () => parseCertificates(text));
  if (certificates.length === 0) throw new CremaError('invalid-input', `${file} holds no PEM certificate`);
  return certificates;
}

/**
 * The CAs of a trust directory as PEM, for a TLS client's `ca`.
 * As in OpenSSL, a file that cannot be read costs only the trust in its own CA.
 */
export function readTrustedCas(dir: string): string[] {
  const files = within('invalid-input', 'cannot read the trusted CAs (X509_CERT_DIR)', () => listFolder(dir))
    .filter((name) => CA_FILE.test(name))
    .map((name) => orFault(() => readCaFile(join(dir, name))));
  const certificates = files.flatMap((file) => (file instanceof CremaError ? [] : file));
  if (certificates.length === 0) {
    const fault = files.find((file) => file instanceof CremaError);
    throw new CremaError(
      'invalid-input',
      `${fault?.message ?? `${dir} holds no CA`}; point X509_CERT_DIR at a folder of CAs named like 1a2b3c4d.0`,
    );
  }
  return [...new Set(certificates.map((der) => toPem('CERTIFICATE', der)))];
}
