import { createHash } from 'node:crypto';
import { CremaError } from '../base/errors.js';
import { decodeUtf8OrLatin1 } from '../base/text.js';
import { Tag, type Der } from './der.js';
import { Oid } from './oids.js';

const MAX_NAME_BYTES = 4096;

/** Each attribute's spellings in slash form. The first is OpenSSL's, and the one that we write. */
const SPELLINGS: Record<string, readonly [string, ...string[]]> = {
  '2.5.4.3': ['CN'],
  '2.5.4.4': ['SN', 'surname'],
  '2.5.4.5': ['serialNumber'],
  '2.5.4.6': ['C'],
  '2.5.4.7': ['L'],
  '2.5.4.8': ['ST'],
  '2.5.4.9': ['street'],
  '2.5.4.10': ['O'],
  '2.5.4.11': ['OU'],
  '2.5.4.12': ['title'],
  '2.5.4.13': ['description'],
  '2.5.4.15': ['businessCategory'],
  '2.5.4.17': ['postalCode'],
  '2.5.4.41': ['name'],
  '2.5.4.42': ['GN', 'givenName'],
  '2.5.4.43': ['initials'],
  '2.5.4.44': ['generationQualifier'],
  '2.5.4.46': ['dnQualifier'],
  '2.5.4.65': ['pseudonym'],
  '2.5.4.97': ['organizationIdentifier'],
  '0.9.2342.19200300.100.1.1': ['UID', 'USERID'],
  '0.9.2342.19200300.100.1.25': ['DC'],
  '1.2.840.113549.1.9.1': ['emailAddress', 'Email', 'E'],
  '1.2.840.113549.1.9.2': ['unstructuredName'],
};

const OID_BY_SPELLING = new Map(
  Object.entries(SPELLINGS).flatMap(([oid, all]) => all.map((spelling) => [spelling.toLowerCase(), oid])),
);

const strictly = (encoding: string) => {
  const decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: true });
  return (bytes: Buffer) => decoder.decode(bytes);
};

/** Decoders by ASN.1 tag. CAs have put both Latin-1 and UTF-8 into the 8-bit types. */
const STRING_TYPES: Record<number, (bytes: Buffer) => string> = {
  0x0c: strictly('utf-8'), // UTF8String
  0x12: decodeUtf8OrLatin1, // NumericString
  0x13: decodeUtf8OrLatin1, // PrintableString
  0x14: decodeUtf8OrLatin1, // TeletexString
  0x16: decodeUtf8OrLatin1, // IA5String
  0x1e: strictly('utf-16be'), // BMPString
};

type Attribute = readonly [oid: string, value: string];
type Rdn = readonly Attribute[];

/** A distinguished name. */
export interface Dn {
  readonly rdns: readonly Rdn[];
  /** Slash form with nothing escaped. It is for people, since a value may itself hold `/CN=`. */
  readonly text: string;
  /** Equal exactly for the same attributes and values, whatever their string types. */
  readonly key: string;
}

function dnOf(rdns: readonly Rdn[]): Dn {
  const format = ([oid, value]: Attribute) => `${SPELLINGS[oid]?.[0] ?? oid}=${value}`;
  return {
    rdns,
    text: rdns.map((rdn) => `/${rdn.map(format).join('+')}`).join(''),
    // An RDN is a set, and DER orders it by an encoding that depends on the string types.
    key: JSON.stringify(rdns.map((rdn) => rdn.map((attribute) => attribute.join('=')).sort())),
  };
}

export function readDn(name: Der): Dn {
  if (name.raw.length > MAX_NAME_BYTES) throw new Error(`a name is longer than ${MAX_NAME_BYTES} bytes`);
  const rdns = name.items().map((rdn) => rdn.items(Tag.set).map(readAttribute));
  if (rdns.length === 0 || rdns.some((rdn) => rdn.length === 0)) throw new Error('a name is empty');
  return dnOf(rdns);
}

function readAttribute(attribute: Der): Attribute {
  const string = attribute.at(1);
  const value = STRING_TYPES[string.tag]?.(string.content());
  if (value === undefined) throw new Error(`a name has a value of the unsupported ASN.1 type ${string.tag}`);
  // A DN goes into logs and line-based records.
  if (/\p{Cc}/u.test(value)) throw new Error('a name holds a control character');
  return [attribute.at(0).oid(), value];
}

function oidOf(spelling: string): string | undefined {
  return /^\d+(\.\d+)+$/.test(spelling) ? spelling : OID_BY_SPELLING.get(spelling.toLowerCase());
}

const decodeHex = (escapes: string) => decodeUtf8OrLatin1(Buffer.from(escapes.replace(/\\x/g, ''), 'hex'));

/**
 * Reads slash form as any tool writes it. A `/` or `+` starts an attribute only where a known name and `=` follow,
 * so `CN=host/ce.example.org` needs no escape, and a value that really holds `/CN=` is written `\/CN=`.
 */
export function parseDn(written: string): Dn {
  const rdns: [oid: string, value: string][][] = [];
  const tokens = /(?<hex>(?:\\x[\da-fA-F]{2})+)|\\(?<escaped>[/+"\\])|[/+](?<name>[\w.]+)=|./gs;
  for (const { 0: token, groups = {} } of written.trim().matchAll(tokens)) {
    const oid = oidOf(groups.name ?? '');
    const rdn = rdns.at(-1);
    const attribute = rdn?.at(-1);
    if (oid && token.startsWith('/')) rdns.push([[oid, '']]);
    else if (!rdn || !attribute) break;
    else if (oid) rdn.push([oid, '']);
    else attribute[1] += groups.hex ? decodeHex(token) : (groups.escaped ?? token);
  }
  if (rdns.length === 0) {
    throw new CremaError(
      'invalid-input',
      `"${written.slice(0, 200)}" is not a DN in slash form, such as /DC=org/DC=example/CN=Alice Tester`,
    );
  }
  return dnOf(rdns);
}

/** Spells the attribute names and `\xHH` escapes of a pattern as {@link Dn.text} does. */
export function respell(pattern: string): string {
  return pattern
    .replace(/(?:\\x[89a-fA-F][\da-fA-F])+/g, decodeHex)
    .replace(/(?<=\/)\w+(?==)/g, (spelling) => SPELLINGS[oidOf(spelling) ?? '']?.[0] ?? spelling);
}

/** The CN that `subject` adds to `issuer`, if that is all it adds. This is how a proxy is named. */
export function addedCommonName(subject: Dn, issuer: Dn): string | undefined {
  const [added, ...others] = subject.rdns.at(-1) ?? [];
  const extendsIssuer = dnOf(subject.rdns.slice(0, -1)).key === issuer.key;
  return extendsIssuer && others.length === 0 && added?.[0] === Oid.commonName ? added[1] : undefined;
}

/** The {@link Identity.owner} of a subject. Stored jobs carry it, so it must never change. */
export function ownerOf(dn: Dn): string {
  return `x509-${createHash('sha256').update(dn.key).digest('hex')}`;
}
