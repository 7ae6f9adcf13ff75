// Writes certificates: proxies for delegation, and everything that a throwaway PKI needs.
import { randomBytes, type KeyObject } from 'node:crypto';
import { KeyUsage, type Validity } from './certificate.js';
import { context, Der, Tag } from './der.js';
import type { Dn } from './dn.js';
import { bits, element, integer, octets, oid, sequence, set, text, time, TRUE } from './encode.js';
import { Oid } from './oids.js';
import { signed } from './signature.js';

const VERSION_3 = element(context(0), integer(2));

/** Whoever signs: a name in DER, exactly as its own certificate has it, and the private key. */
export interface Issuer {
  readonly name: Buffer;
  readonly key: KeyObject;
}

interface CertificateFields extends Validity {
  readonly serial?: bigint;
  readonly subject: Buffer;
  readonly publicKey: KeyObject;
  readonly extensions: readonly Buffer[];
}

export const randomSerial = (): bigint => (randomBytes(8).readBigUInt64BE() >> 1n) | 1n;

const attribute = (id: string, value: string) => sequence(oid(id), text(Tag.utf8String, value));

export function encodeDn({ rdns }: Dn): Buffer {
  return sequence(...rdns.map((rdn) => set(...rdn.map(([id, value]) => attribute(id, value)))));
}

export function extension(id: string, value: Buffer, { critical = false } = {}): Buffer {
  return sequence(oid(id), ...(critical ? [TRUE] : []), octets(value));
}

export function keyUsage(usage: number): Buffer {
  // DER counts the zero bits at the end as unused.
  const unused = Math.log2(usage & -usage);
  return extension(Oid.keyUsage, bits(Buffer.of(usage), unused), { critical: true });
}

export function issueCertificate(issuer: Issuer, fields: CertificateFields): Buffer {
  return signed(issuer.key, (algorithm) =>
    sequence(
      VERSION_3,
      integer(fields.serial ?? randomSerial()),
      algorithm,
      issuer.name,
      sequence(time(fields.notBefore), time(fields.notAfter)),
      fields.subject,
      fields.publicKey.export({ type: 'spki', format: 'der' }),
      element(context(3), sequence(...fields.extensions)),
    ),
  );
}

/** An RFC 3820 proxy. As is the custom, the CN that it adds to its issuer's name is its serial. */
export function issueProxy(
  issuer: Issuer,
  fields: Omit<CertificateFields, 'serial' | 'subject'> & { readonly limited: boolean },
): Buffer {
  const serial = randomSerial();
  const policy = sequence(oid(fields.limited ? Oid.limited : Oid.inheritAll));
  return issueCertificate(issuer, {
    ...fields,
    serial,
    subject: sequence(Der.parse(issuer.name).content(), set(attribute(Oid.commonName, String(serial)))),
    extensions: [
      keyUsage(KeyUsage.digitalSignature | KeyUsage.keyEncipherment),
      extension(Oid.proxyCertInfo, sequence(policy), { critical: true }),
      ...fields.extensions,
    ],
  });
}
