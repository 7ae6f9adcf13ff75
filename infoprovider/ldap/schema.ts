// Looks up attributes and classes by any of their names, in any case.
import { attributeTypes, classDefinitions } from './definitions.js';
import type { AttributeType, ClassDefinition } from './schema-types.js';

export const SUBSCHEMA_DN = 'cn=Subschema';

interface ObjectClass extends Pick<ClassDefinition, 'name' | 'kind'> {
  /** Its own name, then those of its superclasses. */
  readonly lineage: readonly string[];
  /** With those that it inherits. */
  readonly attributes: readonly AttributeType[];
}

function byEveryName<D extends AttributeType | ClassDefinition, T>(all: readonly D[], make: (one: D) => T) {
  const found = new Map<string, T>();
  for (const one of all) {
    const made = make(one);
    for (const name of [one.name, one.oid ?? [], one.aliases ?? []].flat())
      found.set(name.toLowerCase(), made);
  }
  return found;
}

const types = byEveryName(attributeTypes, (type) => type);

/** Nothing if the schema has no such attribute. */
export function attributeType(description: string): AttributeType | undefined {
  const name = description.toLowerCase();
  const known = types.get(name);
  if (known) return known;
  // `o;lang-en` is a valid attribute of its own, which no entry has.
  const untagged = types.get(/^([^;]+);lang-[a-z0-9-]+$/.exec(name)?.[1] ?? '');
  return untagged && { name, matching: untagged.matching };
}

function lineageOf(name: string | undefined): ClassDefinition[] {
  const definition = classDefinitions.find((one) => one.name === name);
  return definition ? [definition, ...lineageOf(definition.superclass)] : [];
}

const classes = byEveryName(classDefinitions, ({ name, kind }): ObjectClass => {
  const lineage = lineageOf(name);
  const names = lineage.flatMap(({ attributeNames }) => attributeNames);
  return {
    name,
    kind,
    lineage: lineage.map((one) => one.name),
    attributes: names.flatMap((one) => types.get(one.toLowerCase()) ?? []),
  };
});

/** Nothing if the schema has no such class. */
export function objectClass(nameOrOid: string): ObjectClass | undefined {
  return classes.get(nameOrOid.toLowerCase());
}
