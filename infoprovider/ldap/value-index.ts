import { isSameList } from '../glue/entry.js';
import type { ValueTest } from './matching.js';
import { normalValues } from './normal-forms.js';
import type { PositionSet } from './position-set.js';
import type { AttributeType, Matching } from './schema-types.js';
import type { StoredEntry } from './stored-entry.js';

/** Where to look for an attribute's values. */
export type Place = 'attributes' | 'dn';

const NONE: readonly never[] = [];

const readers: Record<Place, (entry: StoredEntry, type: AttributeType) => readonly string[] | undefined> = {
  attributes: (entry, type) => entry.values(type),
  dn: ({ dn }, type) => dn.components.filter((part) => part.type === type).map(({ value }) => value),
};

/**
 * Finds entries by their values. An attribute is indexed when a filter first names it. Snapshots share these
 * columns, and each brings a column into line with its own entries before it reads it.
 */
export class ValueIndex {
  readonly #columns: Map<AttributeType, Record<Place, Partial<Record<Matching, Column>>>>;
  readonly #read = new Set<Column>();
  readonly versions: readonly number[];

  /** `types` has every attribute that occurs in `entries` or their DNs. */
  constructor(
    readonly entries: readonly StoredEntry[],
    readonly types: ReadonlySet<AttributeType>,
    previous?: ValueIndex,
  ) {
    this.#columns = previous ? previous.#columns : new Map<never, never>();
    this.versions = entries.map(({ version }) => version);
    // What was asked for since the last refresh will be again, and its client need not wait for this.
    if (previous) for (const column of previous.#read) column.of(this);
  }

  /** Adds to `found` the entries in which a value of `type` passes. */
  find(found: PositionSet, type: AttributeType, place: Place, { form, accepts, only }: ValueTest): void {
    if (!this.types.has(type)) return;
    const known = this.#columns.get(type) ?? { attributes: {}, dn: {} };
    this.#columns.set(type, known);
    const column = (known[place][form] ??= new Column(type, place, form));
    this.#read.add(column);
    const byValue = column.of(this);
    if (only !== undefined) found.add(byValue.get(only) ?? NONE);
    else for (const [value, positions] of byValue) if (accepts(value)) found.add(positions);
  }
}

/** One attribute in one normal form. It holds no entry, or it would keep old snapshots in memory. */
class Column {
  readonly #positions = new Map<string, Set<number>>();
  /** What `#positions` was made of. */
  readonly #written = new Map<number, readonly string[]>();
  #versions: readonly number[] = NONE;

  constructor(
    private readonly type: AttributeType,
    private readonly place: Place,
    private readonly form: Matching,
  ) {}

  /** The positions of the entries that have each value. */
  of({ entries, versions }: ValueIndex): ReadonlyMap<string, ReadonlySet<number>> {
    const earlier = this.#versions;
    if (earlier === versions) return this.#positions;
    // `hasSubordinates` can change while its entry does not.
    const { isOperational } = this.type;
    for (let position = Math.max(versions.length, earlier.length) - 1; position >= 0; position--) {
      if (versions[position] === earlier[position] && !isOperational) continue;
      const entry = entries[position];
      this.#set(position, (entry && readers[this.place](entry, this.type)) ?? NONE);
    }
    this.#versions = versions;
    return this.#positions;
  }

  #set(position: number, values: readonly string[]): void {
    const before = this.#written.get(position) ?? NONE;
    if (isSameList(before, values)) return;
    for (const normal of before.flatMap((value) => normalValues(this.form, value))) {
      const positions = this.#positions.get(normal);
      if (positions?.delete(position) && positions.size === 0) this.#positions.delete(normal);
    }
    for (const normal of values.flatMap((value) => normalValues(this.form, value)))
      this.#positions.set(normal, (this.#positions.get(normal) ?? new Set<number>()).add(position));
    if (values.length > 0) this.#written.set(position, values);
    else this.#written.delete(position);
  }
}
