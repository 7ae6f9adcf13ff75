// Writes what CAs and VOMS servers say about certificates. Only a throwaway PKI plays those parts.
import { createHash, createPublicKey, type KeyObject } from 'node:crypto';
import type { Certificate, Validity } from './certificate.js';
import { context, Der, Tag } from './der.js';
import { element, generalizedTime, integer, NULL, octets, oid, sequence, set, text, time } from './encode.js';
import { extension, randomSerial, type Issuer } from './issue.js';
import { Oid } from './oids.js';
import { signed } from './signature.js';

const VERSION_2 = integer(1);
const KEY_IDENTIFIER_TAG = 0x80;

function keyId(privateKey: KeyObject): Buffer {
  const info = Der.parse(createPublicKey(privateKey).export({ type: 'spki', format: 'der' }));
  return createHash('sha1').update(info.at(1).bits()).digest();
}

export function subjectKeyId(key: KeyObject): Buffer {
  return extension(Oid.subjectKeyIdentifier, octets(keyId(key)));
}

/** VOMS's own tools refuse an attribute certificate without it, as strict TLS clients do a certificate. */
export function authorityKeyId({ key }: Issuer): Buffer {
  return extension(Oid.authorityKeyIdentifier, sequence(element(KEY_IDENTIFIER_TAG, keyId(key))));
}

/** A CRL that revokes nothing. */
export function issueEmptyCrl(ca: Issuer, { notBefore, notAfter }: Validity): Buffer {
  return signed(ca.key, (algorithm) =>
    sequence(VERSION_2, algorithm, ca.name, time(notBefore), time(notAfter)),
  );
}

interface AcFields extends Validity {
  readonly holder: Certificate;
  /** `vo://host:port` */
  readonly authority: string;
  readonly fqans: readonly string[];
  readonly extensions?: readonly Buffer[];
}

/** A VOMS attribute certificate. */
export function issueAc(server: Issuer & { readonly certificate: Buffer }, fields: AcFields): Buffer {
  const { holder, authority, fqans, extensions = [] } = fields;
  const generalNames = (name: Buffer) => sequence(element(Tag.directoryName, name));
  const membership = sequence(
    element(context(0), text(Tag.uri, authority)),
    sequence(...fqans.map((fqan) => text(Tag.octetString, fqan))),
  );
  return signed(server.key, (algorithm) =>
    sequence(
      VERSION_2,
      sequence(
        element(context(0), generalNames(holder.subjectDer.raw), integer(BigInt(`0x${holder.serial}`))),
      ),
      element(context(0), generalNames(server.name)),
      algorithm,
      integer(randomSerial()),
      sequence(generalizedTime(fields.notBefore), generalizedTime(fields.notAfter)),
      sequence(sequence(oid(Oid.vomsFqans), set(membership))),
      sequence(
        extension(Oid.vomsSigners, sequence(sequence(server.certificate))),
        extension(Oid.noRevocation, NULL),
        authorityKeyId(server),
        ...extensions,
      ),
    ),
  );
}

/** The extension in which a proxy carries attribute certificates. */
export function vomsExtension(acs: readonly Buffer[]): Buffer {
  return extension(Oid.vomsAcs, sequence(sequence(...acs)));
}
