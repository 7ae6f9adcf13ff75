import type { KeyObject } from 'node:crypto';
import { within } from '../base/errors.js';
import { formatBytes, KiB } from '../base/units.js';
import { context, Der, Tag } from './der.js';
import { readDn, type Dn } from './dn.js';
import { Oid } from './oids.js';
import { readPublicKey, readSigned, type Signed } from './signature.js';

const MAX_CHAIN_LENGTH = 20;
const MAX_CERTIFICATE_BYTES = 64 * KiB;

/** How far the clock of whoever signed may be ahead of ours. */
export const CLOCK_SKEW_MS = 5 * 60_000;

/** Bits of the first byte of keyUsage. */
export const KeyUsage = { digitalSignature: 0x80, keyEncipherment: 0x20, keyCertSign: 0x04, cRLSign: 0x02 };

/** Unix milliseconds. */
export interface Validity {
  readonly notBefore: number;
  readonly notAfter: number;
}

export type Extensions = ReadonlyMap<string, { readonly critical: boolean; readonly value: Buffer }>;

export interface Certificate extends Signed, Validity {
  readonly der: Buffer;
  readonly serial: string;
  readonly issuer: Dn;
  readonly subject: Dn;
  readonly subjectDer: Der;
  readonly publicKey: KeyObject;
  readonly extensions: Extensions;
  /** Bits of {@link KeyUsage}: all of them if the certificate sets no bounds. */
  readonly keyUsage: number;
  /** The extended key usages, if it has any. */
  readonly purposes: readonly string[] | undefined;
  /** Present in a CA. `maxBelow` is how many CAs may follow it. */
  readonly ca: { readonly maxBelow: number } | undefined;
  /** Present in an RFC 3820 proxy. `maxBelow` is how many proxies may follow it. */
  readonly proxy: { readonly maxBelow: number; readonly language: string } | undefined;
}

export function readCertificate(der: Buffer): Certificate {
  if (der.length > MAX_CERTIFICATE_BYTES) {
    throw new Error(`it is larger than the limit of ${formatBytes(MAX_CERTIFICATE_BYTES)}`);
  }
  const envelope = Der.parse(der);
  const signed = readSigned(envelope);
  // A version 1 certificate leaves out the version.
  const first = signed.body.at(0).tag === context(0) ? 1 : 0;
  const field = (index: number) => signed.body.at(first + index);
  if (!field(1).raw.equals(envelope.at(1).raw))
    throw new Error('it names two different signature algorithms');

  const wrapper = signed.body.items().find(({ tag }) => tag === context(3));
  const extensions = readExtensions(wrapper?.at(0, context(3)));
  const extension = <T>(id: string, read: (value: Der) => T) => readExtension(extensions, id, read);
  return {
    ...signed,
    der,
    serial: field(0).serial(),
    issuer: readDn(field(2)),
    ...readValidity(field(3)),
    subject: readDn(field(4)),
    subjectDer: field(4),
    publicKey: readPublicKey(field(5)),
    extensions,
    keyUsage: extension(Oid.keyUsage, (usage) => usage.bits()[0] ?? 0) ?? 0xff,
    purposes: extension(Oid.extendedKeyUsage, (list) => list.items().map((purpose) => purpose.oid())),
    ca: extension(Oid.basicConstraints, readBasicConstraints),
    proxy: extension(Oid.proxyCertInfo, readProxyCertInfo),
  };
}

/** Reads a chain, within the limits on its length and size. */
export function readChain(chain: readonly Buffer[]): [Certificate, ...Certificate[]] {
  if (chain.length > MAX_CHAIN_LENGTH) {
    throw new Error(`it has ${chain.length} certificates, and the limit is ${MAX_CHAIN_LENGTH}`);
  }
  const [leaf, ...rest] = chain.map((der, index) =>
    within('invalid-input', `certificate ${index + 1}`, () => readCertificate(der)),
  );
  if (!leaf) throw new Error('it has no certificate');
  return [leaf, ...rest];
}

export function readValidity(period: Der): Validity {
  return { notBefore: period.at(0).time(), notAfter: period.at(1).time() };
}

export function readExtensions(list: Der | undefined): Extensions {
  const entries = (list?.items() ?? []).map((extension) => {
    const flagged = extension.at(1).tag === Tag.boolean;
    const value = extension.at(flagged ? 2 : 1).content(Tag.octetString);
    return [extension.at(0).oid(), { critical: flagged && extension.at(1).boolean(), value }] as const;
  });
  const extensions = new Map(entries);
  if (extensions.size < entries.length) throw new Error('an extension appears twice');
  return extensions;
}

export function readExtension<T>(extensions: Extensions, id: string, read: (value: Der) => T): T | undefined {
  const extension = extensions.get(id);
  return extension && read(Der.parse(extension.value));
}

/** The OID of a critical extension that is not among those `understood`. */
export function unknownCritical(extensions: Extensions, understood: readonly string[]): string | undefined {
  return [...extensions].find(([id, { critical }]) => critical && !understood.includes(id))?.[0];
}

function readBasicConstraints(constraints: Der): Certificate['ca'] {
  const [flag, pathLength] = constraints.items();
  return flag?.tag === Tag.boolean && flag.boolean()
    ? { maxBelow: pathLength?.count() ?? Infinity }
    : undefined;
}

function readProxyCertInfo(info: Der): Certificate['proxy'] {
  const bounded = info.at(0).tag === Tag.integer;
  const policy = info.at(bounded ? 1 : 0);
  return { maxBelow: bounded ? info.at(0).count() : Infinity, language: policy.at(0).oid() };
}

export function firstExpiry(items: readonly { readonly notAfter: number }[]): number {
  return Math.min(...items.map(({ notAfter }) => notAfter));
}
