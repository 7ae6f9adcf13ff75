// One source's entries, joined on foreign keys: a BDII moves entries, so their DNs say nothing.
import { addTo } from '../../base/group.js';
import type { Entry } from '../../infoprovider/glue/entry.js';
import { type OtherInfo, readOtherInfo } from '../../infoprovider/glue/other-info.js';

/** Far above any name, and short enough to compare and show. Longer values are passed over. */
const MAX_VALUE_LENGTH = 4096;
/** GLUE's "unknown", and gLite's signs that a provider failed. All above the last are "no limit". */
const PLACEHOLDERS = [444_444, 999_999_999, 2_146_660_842];

/** The classes that discovery reads, and the attribute that identifies an entry of each. */
const IDS = {
  ComputingService: 'ServiceID',
  ComputingEndpoint: 'EndpointID',
  ComputingManager: 'ManagerID',
  ComputingShare: 'ShareID',
  ExecutionEnvironment: 'ResourceID',
  AcceleratorEnvironment: 'AcceleratorEnvironmentID',
  ApplicationEnvironment: 'ApplicationEnvironmentID',
  Benchmark: 'BenchmarkID',
  AccessPolicy: 'PolicyID',
  MappingPolicy: 'PolicyID',
} as const;
type Class = keyof typeof IDS;

export const FILTER = `(|${Object.keys(IDS)
  .map((name) => `(objectClass=GLUE2${name})`)
  .join('')})`;

/** An entry whose attributes are named without `GLUE2`, in any case. */
export class Entity {
  readonly #attributes = new Map<string, readonly string[]>();
  #otherInfo?: OtherInfo;

  constructor({ attributes }: Pick<Entry, 'attributes'> = { attributes: {} }) {
    for (const [name, values] of Object.entries(attributes)) {
      const kept = values.filter((value) => value.length <= MAX_VALUE_LENGTH);
      this.#attributes.set(name.toLowerCase().replace(/^glue2/, ''), kept);
    }
  }

  texts(name: string): readonly string[] {
    return this.#attributes.get(name.toLowerCase()) ?? [];
  }

  text(name: string): string | undefined {
    return this.texts(name)[0];
  }

  /** A count or a limit, unless a placeholder stands for it. */
  number(name: string): number | undefined {
    const text = this.text(name) ?? '';
    const isReal = /^\d{1,10}$/.test(text) && !PLACEHOLDERS.includes(Number(text));
    return isReal && Number(text) < Math.max(...PLACEHOLDERS) ? Number(text) : undefined;
  }

  get otherInfo(): OtherInfo {
    return (this.#otherInfo ??= readOtherInfo(this.texts('EntityOtherInfo')));
  }

  /** In milliseconds since the epoch; 0 if it does not say. */
  get createdAt(): number {
    return Date.parse(this.text('EntityCreationTime') ?? '') || 0;
  }
}

export class Directory {
  readonly #byId = new Map<string, Map<string, Entity>>(Object.keys(IDS).map((name) => [name, new Map()]));
  readonly #byForeignKey = new Map<string, Map<string, Entity[]>>();

  /** A top BDII can hold an entry under two DNs. The newer counts. */
  constructor(entries: readonly Entry[]) {
    for (const entry of entries) {
      const entity = new Entity(entry);
      const classes = entity.texts('objectClass').map((name) => name.toLowerCase());
      for (const [name, idName] of Object.entries(IDS)) {
        const [id, ofClass] = [entity.text(idName), this.#byId.get(name)];
        if (id === undefined || !classes.includes(`glue2${name.toLowerCase()}`)) continue;
        if (entity.createdAt >= (ofClass?.get(id)?.createdAt ?? 0)) ofClass?.set(id, entity);
      }
    }
  }

  /** What these foreign keys of `from` name. Products publish the base key, the Computing key or both. */
  follow(from: Entity, target: Class, ...keys: string[]): Entity[] {
    const ids = new Set(keys.flatMap((key) => from.texts(`${key}ForeignKey`)));
    return [...ids].flatMap((id) => this.#byId.get(target)?.get(id) ?? []);
  }

  /** The entries of a class, by the ids that these foreign keys of theirs name. */
  grouped(source: Class, ...keys: string[]): ReadonlyMap<string, readonly Entity[]> {
    const name = [source, ...keys].join();
    let index = this.#byForeignKey.get(name);
    if (index) return index;
    this.#byForeignKey.set(name, (index = new Map<string, Entity[]>()));
    for (const entity of this.#byId.get(source)?.values() ?? []) {
      for (const id of new Set(keys.flatMap((key) => entity.texts(`${key}ForeignKey`)))) {
        addTo(index, id, entity);
      }
    }
    return index;
  }

  naming(id: string | undefined, source: Class, ...keys: string[]): readonly Entity[] {
    return this.grouped(source, ...keys).get(id ?? '') ?? [];
  }
}
