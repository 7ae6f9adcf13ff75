import { CremaError } from '../../base/errors.js';
import { type Entry, isSameList } from '../glue/entry.js';
import type { Encoded } from './ber.js';
import { type Dn, parseDn } from './dn.js';
import { encodeAttribute, encodeDn, joinEntry } from './responses.js';
import type { AttributeType } from './schema-types.js';
import { attributeType, objectClass, SUBSCHEMA_DN } from './schema.js';

interface EncodedAttribute {
  readonly type: AttributeType;
  readonly values: readonly string[];
  readonly bytes: Encoded;
}

/** The operational attributes that follow from an entry itself. */
const derivedAttributes = new Map<string, (stored: StoredEntry) => readonly string[] | undefined>([
  ['structuralObjectClass', ({ entry }) => structuralClass(entry)],
  ['entryDN', ({ entry }) => [entry.dn]],
  ['subschemaSubentry', () => [SUBSCHEMA_DN]],
  ['hasSubordinates', ({ hasChildren }) => [hasChildren ? 'TRUE' : 'FALSE']],
]);

export const derivedTypes = [...derivedAttributes.keys()].flatMap((name) => attributeType(name) ?? []);

function structuralClass({ attributes }: Entry): string[] | undefined {
  const [deepest] = (attributes.objectClass ?? [])
    .flatMap((name) => objectClass(name) ?? [])
    .filter(({ kind }) => kind === 'STRUCTURAL')
    .sort((a, b) => b.lineage.length - a.lineage.length);
  return deepest && [deepest.name];
}

export function publishedType(name: string, { dn }: Entry): AttributeType {
  const type = attributeType(name);
  if (type?.name === name) return type;
  throw new CremaError('internal', `cannot publish "${dn}": the schema has no ${name}`);
}

/** By name. Neighbouring entries share much, such as their time of creation. */
const lastEncoded = new Map<string, EncodedAttribute>();

function isEncodingOf(encoded: EncodedAttribute, name: string, values: readonly string[]): boolean {
  return encoded.type.name === name && isSameList(encoded.values, values);
}

let lastVersion = 0;

/**
 * Most snapshots are replaced before anyone searches them, and differ little from the one before. So an entry
 * is encoded on first use, and takes over from its predecessor whatever has not changed.
 */
export class StoredEntry {
  readonly dn: Dn;
  readonly encodedDn: Encoded;
  /** The same in every snapshot that has this very `entry`. */
  readonly version: number;
  parent?: StoredEntry;
  hasChildren = false;
  /** Of a predecessor, until `#isCurrent`. */
  #attributes: readonly EncodedAttribute[];
  #isCurrent = false;
  #whole?: Encoded;

  constructor(
    readonly entry: Entry,
    predecessor?: StoredEntry,
    dn = predecessor?.dn ?? parseDn(Buffer.from(entry.dn)),
  ) {
    if (!dn) throw new CremaError('internal', `cannot publish "${entry.dn}": it is not a valid DN`);
    this.dn = dn;
    this.encodedDn = predecessor?.encodedDn ?? encodeDn(entry.dn);
    this.#attributes = predecessor ? predecessor.#attributes : [];
    const isSame = predecessor?.entry === entry;
    this.version = isSame ? predecessor.version : ++lastVersion;
    if (!isSame) return;
    this.#isCurrent = predecessor.#isCurrent;
    this.#whole = predecessor.#whole;
  }

  values({ name, isOperational }: AttributeType): readonly string[] | undefined {
    return this.entry.attributes[name] ?? (isOperational ? derivedAttributes.get(name)?.(this) : undefined);
  }

  /** All but the derived ones. */
  get attributes(): readonly EncodedAttribute[] {
    if (!this.#isCurrent) {
      const { attributes } = this.entry;
      this.#attributes = Object.keys(attributes).map((name, n) =>
        this.#encode(name, attributes[name] ?? [], n),
      );
      this.#isCurrent = true;
    }
    return this.#attributes;
  }

  #encode(name: string, values: readonly string[], position: number): EncodedAttribute {
    const earlier = this.#attributes[position];
    if (earlier && isEncodingOf(earlier, name, values)) return earlier;
    const neighbour = lastEncoded.get(name);
    if (neighbour && isEncodingOf(neighbour, name, values)) return neighbour;
    const encoded = { type: publishedType(name, this.entry), values, bytes: encodeAttribute(name, values) };
    lastEncoded.set(name, encoded);
    return encoded;
  }

  /** The response with every ordinary attribute. */
  get whole(): Encoded {
    return (this.#whole ??= joinEntry(
      this.encodedDn,
      this.attributes.filter(({ type }) => !type.isOperational).map(({ bytes }) => bytes),
    ));
  }

  isBelow(ancestor: StoredEntry): boolean {
    return this.parent !== undefined && (this.parent === ancestor || this.parent.isBelow(ancestor));
  }
}
