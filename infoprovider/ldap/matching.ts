// Matching rules (RFC 4517), as OpenLDAP applies them.
import { normaliseBytes } from './normal-forms.js';
import type { Substring } from './requests.js';
import type { Matching } from './schema-types.js';
import { decode, fold, isAscii, isText } from './simple-forms.js';
import { equalityRules } from './subschema.js';

/** A test of stored values, which it wants in the normal form of `form`. */
export interface ValueTest {
  readonly form: Matching;
  readonly accepts: (value: string) => boolean;
  /** Set when no other value passes, so that an index need not try them all. */
  readonly only?: string;
}

/** Makes the test for an asserted value; nothing if the rule does not apply or the value is ill-typed. */
export type Rule = (form: Matching, asserted: Buffer) => ValueTest | undefined;

function rule(
  appliesTo: (form: Matching) => boolean,
  holds: (value: string, asserted: string) => boolean,
): Rule {
  return (form, bytes) => {
    const asserted = appliesTo(form) ? normaliseBytes(form, bytes) : undefined;
    return asserted === undefined ? undefined : { form, accepts: (value) => holds(value, asserted) };
  };
}

/** Compares normal forms as text: they may exceed 2^53, and parsing a long BigInt takes quadratic time. */
function isSmallerInteger(a: string, b: string): boolean {
  const isNegative = a.startsWith('-');
  if (isNegative !== b.startsWith('-')) return isNegative;
  const [nearer, further] = isNegative ? [b, a] : [a, b];
  return nearer.length === further.length ? nearer < further : nearer.length < further.length;
}

const isInteger = (form: Matching) => form === 'integer';
const less = rule(isInteger, isSmallerInteger);
const sortsBefore = rule(isText, (value, asserted) => value < asserted);

export const equal: Rule = (form, bytes) => {
  const only = normaliseBytes(form, bytes);
  return only === undefined ? undefined : { form, only, accepts: (value) => value === only };
};
// GLUE's strings have no ordering rule, so `>=` and `<=` are for integers alone.
export const greaterOrEqual = rule(isInteger, (value, asserted) => !isSmallerInteger(value, asserted));
export const lessOrEqual = rule(isInteger, (value, asserted) => !isSmallerInteger(asserted, value));

/** Each server defines this for itself. Here the asserted words must occur in order, in any case. */
export const approximate: Rule = (form, bytes) => {
  if (!isText(form)) return equal(form, bytes);
  const words = normaliseBytes('caseIgnore', bytes)?.split(' ');
  if (!words) return undefined;
  const countFound = (found: number, word: string) => (word === words[found] ? found + 1 : found);
  return { form: 'caseIgnore', accepts: (value) => value.split(' ').reduce(countFound, 0) === words.length };
};

export function substrings(form: Matching, parts: readonly Substring[]): ValueTest | undefined {
  if (!isText(form)) return undefined;
  let [initial, final] = ['', ''];
  const middle: string[] = [];
  for (const { position, value } of parts) {
    const text = decode(value);
    const part = text === undefined ? undefined : fold(form, text);
    if (part === undefined) return undefined;
    if (position === 'initial') initial = part.replace(/^ (?!$)/, '');
    else if (position === 'final') final = part.replace(/ $/, '');
    else middle.push(part);
  }
  const accepts = (value: string) => {
    if (!value.startsWith(initial)) return false;
    let offset = initial.length;
    for (const part of middle) {
      const found = value.indexOf(part, offset);
      if (found < 0) return false;
      offset = found + part.length;
    }
    return value.length - final.length >= offset && value.endsWith(final);
  };
  return { form, accepts };
}

/** A rule that an extensible filter names, which may override how the attribute compares. */
export interface NamedRule {
  readonly form: Matching;
  readonly rule: Rule;
}

const namedRules: (readonly [name: string, oid: string, NamedRule])[] = [
  ...Object.entries(equalityRules).map(
    ([form, [name, oid]]) => [name, oid, { form: form as Matching, rule: equal }] as const,
  ),
  ['caseIgnoreOrderingMatch', '2.5.13.3', { form: 'caseIgnore', rule: sortsBefore }],
  ['caseExactOrderingMatch', '2.5.13.6', { form: 'caseExact', rule: sortsBefore }],
  ['integerOrderingMatch', '2.5.13.15', { form: 'integer', rule: less }],
];

export function namedRule(nameOrOid: string): NamedRule | undefined {
  const wanted = nameOrOid.toLowerCase();
  return namedRules.find(([name, oid]) => name.toLowerCase() === wanted || oid === wanted)?.[2];
}

/** Whether a rule for values of `form` can be used on an attribute that compares as `matching`. */
export function suits(form: Matching, matching: Matching): boolean {
  return form === matching || (isText(form) && isText(matching) && isAscii(form) === isAscii(matching));
}
