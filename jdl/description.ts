import { type Attribute, type AttributeName, ATTRIBUTES, IGNORED } from './attributes.js';
import { Evaluator, type Surroundings } from './classad/evaluate.js';
import { closingQuote, writtenAt } from './classad/strings.js';
import type { Definition } from './classad/syntax.js';
import { isList } from './classad/values.js';
import { type Located, Unsuitable } from './kinds.js';
import type { Report } from './report.js';
import { MAX_SPELLING_CHECKS, nearMisses } from './spelling.js';
import { showName } from './text.js';

type ValueOf<Name extends AttributeName> = (typeof ATTRIBUTES)[Name] extends Attribute<infer T> ? T : never;

const TABLE = Object.entries<Attribute>(ATTRIBUTES).map(([name, row]) => ({
  key: name.toLowerCase(),
  name,
  row,
}));
const KNOWN = new Set(TABLE.map(({ key }) => key));
const REASONS_TO_IGNORE = new Map(
  IGNORED.flatMap(({ names, reason }) => names.map((name) => [name.toLowerCase(), reason] as const)),
);

export const isAttribute = (name: string): boolean => KNOWN.has(name.toLowerCase());

/** The attributes of one JDL, evaluated and checked against the table. Rules between them come later. */
export class Description {
  readonly #definitions = new Map<string, Definition>();
  readonly #values = new Map<string, unknown>();
  readonly #broken = new Set<string>();
  readonly #evaluator: Evaluator;

  /** @param isRepeat An earlier node had these definitions, and has warned of those that are not read. */
  constructor(
    definitions: readonly Definition[],
    readonly report: Report,
    around?: Surroundings,
    isRepeat = false,
  ) {
    this.#evaluator = new Evaluator(definitions, undefined, around);
    for (const definition of definitions) this.#define(definition);
    for (const { key, name, row } of TABLE) if (this.#definitions.has(key)) this.#read(name, row);
    if (!isRepeat) this.#warnOfUnread();
  }

  get workDone(): number {
    return this.#evaluator.workDone;
  }

  /** Nothing if the attribute is absent, empty or already refused. */
  get<Name extends AttributeName>(name: Name): ValueOf<Name> | undefined {
    return this.#values.get(name) as ValueOf<Name> | undefined;
  }

  located<Name extends AttributeName>(name: Name): Located<ValueOf<Name>> | undefined {
    const value = this.get(name);
    return value === undefined ? undefined : { value, offset: this.offsetOf(name) ?? 0 };
  }

  /** Whether the attribute was refused. Rules that depend on it keep quiet, so that one mistake is one error. */
  isBroken(name: AttributeName): boolean {
    return this.#broken.has(name);
  }

  /** Where the value of any attribute starts or, if it is written as one string, its character at `index`. */
  offsetOf(name: string, index?: number): number | undefined {
    const expression = this.#definitions.get(name.toLowerCase())?.expression;
    if (index === undefined || expression?.kind !== 'literal') return expression?.offset;
    const { text } = this.report;
    const body = text.slice(expression.offset + 1, closingQuote(text, expression.offset));
    const at = writtenAt(body, index);
    return expression.offset + (at <= body.length ? 1 + at : 0);
  }

  /** The strings in any attribute, even one that is ignored. */
  stringsOf(name: string): string[] {
    const value = this.#evaluator.attribute(name);
    return (isList(value) ? value : [value]).filter((item) => typeof item === 'string');
  }

  /** `problem` follows the attribute's name. */
  refuse(name: AttributeName, problem: string, offset = this.offsetOf(name) ?? 0): void {
    this.#broken.add(name);
    this.report.error(offset, `${name} ${problem}`);
  }

  warn(name: AttributeName, problem: string, offset = this.offsetOf(name) ?? 0): void {
    this.report.warn(offset, `${name} ${problem}`);
  }

  #define(definition: Definition): void {
    const key = definition.name.toLowerCase();
    if (this.#definitions.has(key)) {
      const message = `${showName(definition.name)} is set again, and the last value counts; remove the other`;
      this.report.warn(definition.offset, message);
    }
    this.#definitions.set(key, definition);
  }

  #read(name: string, { kind, example }: Attribute): void {
    const expression = this.#definitions.get(name.toLowerCase())?.expression;
    const value = this.#evaluator.attribute(name);
    if (!expression || value === undefined || expression.kind === 'undefined') return;
    if (value === '') {
      // In a number or a boolean, this is likely a template that was not filled in.
      if (!/^["{]/.test(example)) this.report.warn(expression.offset, `${name} is empty, and so is ignored`);
      return;
    }
    const read = kind.read(value, expression);
    if (read instanceof Unsuitable) {
      const remedy = read.remedy ?? `for example, ${name} = ${example};`;
      this.#broken.add(name);
      this.report.error(read.offset ?? expression.offset, `${name} ${read.problem}; ${remedy}`);
    } else {
      this.#values.set(name, read);
    }
  }

  #warnOfUnread(): void {
    let checks = 0;
    for (const [key, { name, offset }] of this.#definitions) {
      if (KNOWN.has(key) || this.#evaluator.wasUsed(key)) continue;
      const reason = REASONS_TO_IGNORE.get(key);
      const meant = !reason && ++checks <= MAX_SPELLING_CHECKS ? nearMisses(name) : [];
      const unknown = `${showName(name)} is not an attribute and is ignored`;
      if (reason) this.report.warn(offset, `${name} is ignored: ${reason}`);
      else if (meant.length > 0) this.report.hint(offset, `${unknown}; did you mean ${meant.join(' or ')}?`);
      else this.report.warn(offset, unknown);
    }
  }
}
