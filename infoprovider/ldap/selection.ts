import type { Encoded } from './ber.js';
import type { Search } from './requests.js';
import { encodeAttribute, joinEntry } from './responses.js';
import type { AttributeType } from './schema-types.js';
import { attributeType, objectClass } from './schema.js';
import { derivedTypes, type StoredEntry } from './stored-entry.js';

/** `@class` stands for the class's attributes (RFC 4529); OpenLDAP also takes the bare name. */
function typesNamed(name: string): readonly AttributeType[] {
  const type = attributeType(name);
  return type ? [type] : (objectClass(name.replace(/^@/, ''))?.attributes ?? []);
}

/**
 * Returns a function that encodes an entry with the attributes that a search asks for. `*` is every ordinary
 * attribute and `+` every operational one. Unknown names, like `1.1`, select nothing.
 */
export function selection({ attributes, typesOnly }: Search): (entry: StoredEntry) => Encoded {
  const allOrdinary = attributes.length === 0 || attributes.includes('*');
  const allOperational = attributes.includes('+');
  const named = new Set<AttributeType>();
  for (const name of new Set(attributes)) for (const type of typesNamed(name)) named.add(type);

  const hasOperational = allOperational || [...named].some((type) => type.isOperational);
  if (allOrdinary && !hasOperational && !typesOnly) return (entry) => entry.whole;

  const isWanted = (type: AttributeType) =>
    (type.isOperational ? allOperational : allOrdinary) || named.has(type);
  const derived = derivedTypes.filter(isWanted);
  return (entry) => {
    const parts: Encoded[] = [];
    for (const { type, bytes } of entry.attributes) {
      if (isWanted(type)) parts.push(typesOnly ? withoutValues(type) : bytes);
    }
    for (const type of derived) {
      const values = entry.values(type);
      if (values) parts.push(typesOnly ? withoutValues(type) : encodeAttribute(type.name, values));
    }
    return joinEntry(entry.encodedDn, parts);
  };
}

const bareTypes = new Map<AttributeType, Encoded>();

function withoutValues(type: AttributeType): Encoded {
  const encoded = bareTypes.get(type) ?? encodeAttribute(type.name, []);
  bareTypes.set(type, encoded);
  return encoded;
}
