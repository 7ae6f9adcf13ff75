import { createHash, createPrivateKey, X509Certificate } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import { within } from '../base/errors.js';
import { MAX_PEM_BYTES } from '../security/credential.js';
import { readBytes } from '../security/files.js';

export interface HostFiles {
  readonly cert: string;
  readonly key: string;
}

const read = (file: string) => readBytes(file, MAX_PEM_BYTES).toString();

/** The texts, in place of the paths. */
export const readHostFiles = (files: HostFiles): HostFiles => ({
  cert: read(files.cert),
  key: read(files.key),
});

/** Throws unless TLS can serve with these files. */
export function readHostCredential(files: HostFiles, { cert, key } = readHostFiles(files)) {
  const certificate = within(
    'invalid-config',
    `${files.cert} is no PEM certificate`,
    () => new X509Certificate(cert),
  );
  if (key.includes('ENCRYPTED'))
    throw new Error(`${files.key} has a passphrase, which openssl pkey can remove`);
  const privateKey = within('invalid-config', `${files.key} is no PEM key`, () => createPrivateKey(key));
  // OpenSSL takes a key of another kind without a word, and then fails every handshake.
  if (!certificate.checkPrivateKey(privateKey))
    throw new Error(`${files.key} is not the key of ${files.cert}`);
  within('invalid-config', `TLS refuses ${files.cert}`, () => createSecureContext({ cert, key }));

  const publicKey = certificate.publicKey.export({ type: 'spki', format: 'der' });
  return { cert, key, certificate, publicKeyHash: createHash('sha256').update(publicKey).digest('base64') };
}

export type HostCredential = ReturnType<typeof readHostCredential>;
