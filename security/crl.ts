import { createHash, type KeyObject } from 'node:crypto';
import { within } from '../base/errors.js';
import { decodeText } from '../base/text.js';
import { MiB } from '../base/units.js';
import { readExtension, readExtensions, unknownCritical, type Certificate } from './certificate.js';
import { context, Der, Tag } from './der.js';
import { readDn, type Dn } from './dn.js';
import { readBytes } from './files.js';
import { Oid } from './oids.js';
import { pemBlocks } from './pem.js';
import { isSameKey, isSignedBy, readSigned } from './signature.js';

const MAX_CRL_BYTES = 64 * MiB;

/** The fields of issuingDistributionPoint that leave a CRL complete for users: its URL, and onlyContainsUserCerts. */
const HARMLESS_SCOPES = [context(0), 0x81];

/** A revocation list whose signature has been verified. */
export interface Crl {
  readonly issuer: Dn;
  readonly signer: KeyObject;
  readonly thisUpdate: number;
  readonly nextUpdate: number;
  /** The entries as they came: a set of their serials would take several times the memory. */
  readonly revoked: Der | undefined;
}

export function revokes({ revoked }: Crl, { serial }: Certificate): boolean {
  // A search of the bytes clears nearly every certificate without a walk through the entries.
  if (!revoked?.raw.includes(serial, 0, 'hex')) return false;
  for (const entry of revoked.each()) if (entry.at(0).serial() === serial) return true;
  return false;
}

export function isCrlOf(crl: Crl, ca: Certificate): boolean {
  return crl.issuer.key === ca.subject.key && isSameKey(crl.signer, ca.publicKey);
}

/**
 * Reads CRL files, parsing each content once: a CA is installed under two hashes, and fetch-crl replaces a few
 * lists at a time while the others stay.
 */
export class CrlReader {
  readonly #byDigest = new Map<string, Crl>();
  readonly #earlier: ReadonlyMap<string, Crl> | undefined;

  constructor(previous?: CrlReader) {
    this.#earlier = previous && previous.#byDigest;
  }

  /** The CRL in a PEM or DER file, which one of `cas` must have signed. */
  read(file: string, cas: readonly Certificate[]): Crl {
    const bytes = readBytes(file, MAX_CRL_BYTES);
    const digest = createHash('sha256').update(bytes).digest('hex');
    const known = this.#byDigest.get(digest) ?? this.#earlier?.get(digest);
    const crl =
      known && cas.some((ca) => isCrlOf(known, ca))
        ? known
        : within('invalid-input', `${file} is not a usable CRL`, () => readCrl(unwrap(bytes), cas));
    this.#byDigest.set(digest, crl);
    return crl;
  }
}

function unwrap(bytes: Buffer): Buffer {
  if (bytes[0] === Tag.sequence) return bytes;
  const [block, ...others] = pemBlocks(decodeText(bytes)).filter(({ label }) => label === 'X509 CRL');
  if (!block || others.length > 0) throw new Error('it must hold exactly one X509 CRL block');
  return block.der;
}

function readCrl(der: Buffer, cas: readonly Certificate[]): Crl {
  const signed = readSigned(Der.parse(der));
  // A version 1 list leaves out the version.
  const first = signed.body.at(0).tag === Tag.integer ? 1 : 0;
  const issuer = readDn(signed.body.at(first + 1));
  const ca = cas.find(
    ({ subject, publicKey }) => subject.key === issuer.key && isSignedBy(signed, publicKey),
  );
  if (!ca) throw new Error('its CA did not sign it');

  const optional = signed.body.items().slice(first + 3);
  checkScope(optional.find(({ tag }) => tag === context(0))?.at(0, context(0)));
  const revoked = optional.find(({ tag }) => tag === Tag.sequence);
  // A damaged entry must fail now, and not in the middle of a look-up.
  for (const entry of revoked?.each() ?? []) entry.at(0).content(Tag.integer);
  return {
    issuer,
    signer: ca.publicKey,
    thisUpdate: signed.body.at(first + 2).time(),
    nextUpdate: optional.find((field) => field.isTime())?.time() ?? Infinity,
    revoked,
  };
}

/** Taking a delta or partial list for the whole would let revoked certificates in. */
function checkScope(list: Der | undefined): void {
  const extensions = readExtensions(list);
  const unknown = unknownCritical(extensions, [Oid.issuingDistributionPoint]);
  if (unknown) throw new Error(`it has the unsupported critical extension ${unknown}`);
  const scopes = readExtension(extensions, Oid.issuingDistributionPoint, (point) => point.items()) ?? [];
  if (scopes.some(({ tag }) => !HARMLESS_SCOPES.includes(tag))) {
    throw new Error('it covers only a part of what its CA revokes');
  }
}
