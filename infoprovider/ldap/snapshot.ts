import type { Entry } from '../glue/entry.js';
import { type Dn, parseDn } from './dn.js';
import { oids } from './protocol.js';
import type { AttributeType } from './schema-types.js';
import { SUBSCHEMA_DN } from './schema.js';
import { derivedTypes, publishedType, StoredEntry } from './stored-entry.js';
import { subschemaEntry } from './subschema.js';
import { ValueIndex } from './value-index.js';

/** Throws if one of `entries` has an attribute that the schema lacks. */
function typesOf(entries: readonly StoredEntry[], known: Iterable<AttributeType> = derivedTypes) {
  const byName = new Map([...known].map((type) => [type.name, type]));
  for (const { entry, dn } of entries) {
    for (const name in entry.attributes) if (!byName.has(name)) byName.set(name, publishedType(name, entry));
    for (const { type } of dn.components) byName.set(type.name, type);
  }
  return new Set(byName.values());
}

function rootDse(roots: readonly StoredEntry[]): Entry {
  return {
    dn: '',
    attributes: {
      objectClass: ['top'],
      ...(roots.length > 0 && { namingContexts: roots.map(({ entry }) => entry.dn) }),
      supportedControl: [oids.pagedResults, oids.manageDsaIt],
      supportedExtension: [oids.whoAmI],
      supportedFeatures: [oids.allOperationalAttributes, oids.attributesByClass, oids.absoluteFilters],
      supportedLDAPVersion: ['2', '3'],
    },
  };
}

const SUBSCHEMA_KEY = new StoredEntry({ dn: SUBSCHEMA_DN, attributes: {} }).dn.key;
let subschema: StoredEntry | undefined;

/** The directory at one moment. */
export class Snapshot {
  readonly #rootDse: StoredEntry;
  readonly #index: ValueIndex;
  readonly #byKey = new Map<string, StoredEntry>();
  readonly #byWrittenDn = new Map<string, StoredEntry>();
  #maxDepth = 0;

  /** Parents come first. */
  constructor(entries: readonly Entry[], previous?: Snapshot) {
    const changed: StoredEntry[] = [];
    const all = entries.map((entry) => {
      const predecessor = previous && previous.#byWrittenDn.get(entry.dn);
      const stored = new StoredEntry(entry, predecessor, predecessor?.dn ?? this.#belowKnown(entry.dn));
      if (predecessor?.entry !== entry) changed.push(stored);
      stored.parent = this.#byKey.get(stored.dn.parentKey);
      if (stored.parent) stored.parent.hasChildren = true;
      this.#byKey.set(stored.dn.key, stored);
      this.#byWrittenDn.set(entry.dn, stored);
      this.#maxDepth = Math.max(this.#maxDepth, stored.dn.rdns.length);
      return stored;
    });
    const earlier = previous && previous.#index;
    this.#index = new ValueIndex(all, typesOf(changed, earlier?.types), earlier);
    this.#rootDse = new StoredEntry(rootDse(all.filter(({ parent }) => !parent)));
  }

  /** Saves parsing the parent's DN again for each of its children. Nothing where that is not so simple. */
  #belowKnown(written: string): Dn | undefined {
    const comma = written.indexOf(',');
    const parent = comma > 0 ? this.#byWrittenDn.get(written.slice(comma + 1)) : undefined;
    return parent && parseDn(Buffer.from(written.slice(0, comma)), parent.dn);
  }

  find({ key }: Dn): StoredEntry | undefined {
    if (key === SUBSCHEMA_KEY) return (subschema ??= new StoredEntry(subschemaEntry()));
    return key === '' ? this.#rootDse : this.#byKey.get(key);
  }

  /** The entry of that name, or else its nearest ancestor that exists. */
  nearest({ rdns }: Dn): StoredEntry | undefined {
    for (let depth = Math.min(rdns.length, this.#maxDepth); depth > 0; depth--) {
      const found = this.#byKey.get(rdns.slice(-depth).join());
      if (found) return found;
    }
    return undefined;
  }

  isOutsideTrees(entry: StoredEntry): boolean {
    return entry === this.#rootDse || entry === subschema;
  }

  /** The index that has `entry`. */
  indexOf(entry: StoredEntry): ValueIndex {
    return this.isOutsideTrees(entry) ? new ValueIndex([entry], typesOf([entry])) : this.#index;
  }
}
