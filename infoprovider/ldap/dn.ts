// Distinguished names (RFC 4514), with the older spellings that OpenLDAP accepts: spaces, quotes and `;`.
import type { AttributeType } from './schema-types.js';
import { attributeType } from './schema.js';
import { assertedText, simpleForm } from './simple-forms.js';

/** OpenLDAP's limit. */
const MAX_DN_BYTES = 8192;

// One `type=value` and the separator after it. The DN is read as Latin-1, so a character is a byte.
const COMPONENT =
  / *([\w.-]+) *= *(?:"((?:[^"\\]|\\.)*)" *|(?![ #])((?:[^,;+"<>\\\0]|\\.)*))(?:([,;+])(?!$)|$)/sy;
const ESCAPE = /\\([0-9a-f]{2}|[ "#+,;<=>\\])?/gi;

export interface Dn {
  /** The normal form of each RDN, the entry's own first. */
  readonly rdns: readonly string[];
  /** Its own normal form, and its parent's. */
  readonly key: string;
  readonly parentKey: string;
  /** Every `type=value` in it. */
  readonly components: readonly { type: AttributeType; value: string }[];
}

/** Nothing if the DN is invalid, as it is when the schema lacks one of its attributes. It may be relative to `base`. */
export function parseDn(bytes: Buffer, base?: Dn): Dn | undefined {
  if (bytes.length > MAX_DN_BYTES) return undefined;
  const text = bytes.toString('latin1');
  const rdns: string[] = [];
  const components: Dn['components'][number][] = [];
  const rdn = new Map<string, string>();
  COMPONENT.lastIndex = 0;
  while (COMPONENT.lastIndex < text.length) {
    const [, name = '', quoted, plain = '', separator] = COMPONENT.exec(text) ?? [];
    const type = attributeType(name);
    const value = unescape(quoted ?? plain);
    const written = type && value && assertedText(type.matching, value);
    const normal = written && type.matching !== 'dn' && simpleForm(type.matching, written);
    if (!normal || rdn.has(type.name)) return undefined;
    components.push({ type, value: value.toString() });
    rdn.set(type.name, `${type.name}=${JSON.stringify(normal)}`);
    if (separator === '+') continue;
    rdns.push([...rdn.values()].sort().join('+'));
    rdn.clear();
  }
  const all = rdns.concat(base?.rdns ?? []);
  const parentKey = base && rdns.length === 1 ? base.key : all.slice(1).join();
  return { rdns: all, key: all.join(), parentKey, components: components.concat(base?.components ?? []) };
}

function unescape(text: string): Buffer | undefined {
  if (text.includes('\\') && [...text.matchAll(ESCAPE)].some(([escape]) => escape === '\\')) return undefined;
  const bytes = text.replace(ESCAPE, (_, escaped: string) =>
    escaped.length === 2 ? String.fromCharCode(parseInt(escaped, 16)) : escaped,
  );
  return Buffer.from(bytes, 'latin1');
}
