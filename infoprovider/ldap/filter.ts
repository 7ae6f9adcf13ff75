// A filter is true, false or, where the schema makes it meaningless, undefined (RFC 4511, 4.5.1.7). Each term is
// answered for all entries at once, from the index.
import * as rules from './matching.js';
import type { Output } from './output.js';
import { PositionSet } from './position-set.js';
import type { Filter } from './requests.js';
import type { AttributeType } from './schema-types.js';
import { attributeType } from './schema.js';
import type { StoredEntry } from './stored-entry.js';
import type { Place, ValueIndex } from './value-index.js';

type Term = Exclude<Filter, { kind: 'and' | 'or' | 'not' }>;

/** A term is true where a value of one of `types` passes `test`, and else false. */
interface Lookup {
  readonly types: readonly AttributeType[];
  readonly places: readonly Place[];
  readonly test: rules.ValueTest;
}

export async function matchingEntries(
  filter: Filter,
  index: ValueIndex,
  turns: Pick<Output, 'shouldPause' | 'pause'>,
): Promise<StoredEntry[]> {
  /** The entries for which `filter` is `truth`. An undefined term is neither true nor false for any. */
  async function where(filter: Filter, truth: boolean): Promise<PositionSet> {
    if (filter.kind === 'not') return where(filter.filter, !truth);
    if (turns.shouldPause) await turns.pause();
    const found = new PositionSet(index.entries.length);
    if ('filters' in filter) {
      // An AND is true, and an OR false, only where all of its parts are.
      const needsAll = (filter.kind === 'and') === truth;
      if (needsAll) found.invert();
      for (const part of filter.filters) found[needsAll ? 'intersect' : 'unite'](await where(part, truth));
      return found;
    }
    const lookup = lookupFor(filter, index);
    if (!lookup) return found;
    for (const type of lookup.types) {
      for (const place of lookup.places) index.find(found, type, place, lookup.test);
      if (lookup.types.length > 1 && turns.shouldPause) await turns.pause();
    }
    return truth ? found : found.invert();
  }
  return (await where(filter, true)).pick(index.entries);
}

/** Nothing if the term is undefined. */
function lookupFor(term: Term, index: ValueIndex): Lookup | undefined {
  if (term.kind === 'unknown') return undefined;
  if (term.kind === 'extensible') return extensible(term, index);
  const type = attributeType(term.attribute);
  if (!type) return undefined;
  const form = type.matching;
  const test =
    term.kind === 'present'
      ? { form, accepts: () => true }
      : term.kind === 'substrings'
        ? rules.substrings(form, term.parts)
        : rules[term.kind](form, term.value);
  return test && { types: [type], places: ['attributes'], test };
}

/** `(attribute:dn:rule:=value)`. With no rule it is equality; with no attribute, any that suits the rule. */
function extensible(term: Term & { kind: 'extensible' }, index: ValueIndex): Lookup | undefined {
  const { attribute, rule, value, includeDn } = term;
  const type = attribute === undefined ? undefined : attributeType(attribute);
  const named =
    rule === undefined ? type && { form: type.matching, rule: rules.equal } : rules.namedRule(rule);
  const test = named?.rule(named.form, value);
  if (!test) return undefined;
  const suits = ({ matching }: AttributeType) => rules.suits(test.form, matching);
  const places: Place[] = includeDn ? ['attributes', 'dn'] : ['attributes'];
  if (attribute !== undefined) return type && suits(type) ? { types: [type], places, test } : undefined;
  return { types: [...index.types].filter((one) => !one.isOperational && suits(one)), places, test };
}
