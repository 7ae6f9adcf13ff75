import { Evaluator } from '../classad/evaluate.js';
import type { Definition, Expression } from '../classad/syntax.js';
import { isAttribute } from '../description.js';
import { type Kind, Unsuitable } from '../kinds.js';
import type { JdlFile } from '../parse.js';
import type { Report } from '../report.js';

/** Of several with one name, the last counts. */
export function findDefinition(
  definitions: readonly Definition[],
  ...names: string[]
): Definition | undefined {
  const keys = names.map((name) => name.toLowerCase());
  return definitions.findLast(({ name }) => keys.includes(name.toLowerCase()));
}

export const without = (definitions: readonly Definition[], ...names: string[]): Definition[] =>
  definitions.filter((definition) => !findDefinition([definition], ...names));

export const literal = (name: string, value: string | bigint, offset: number): Definition => ({
  name,
  offset,
  expression: { kind: 'literal', offset, value },
});

/** The outer record of a workflow: what it says of the whole, and what its nodes may refer to. */
export class Header {
  readonly definitions: readonly Definition[];
  readonly report: Report;
  readonly evaluator: Evaluator;
  readonly #taken = new Set<string>();

  constructor({ definitions, report }: JdlFile) {
    this.definitions = definitions;
    this.report = report;
    this.evaluator = new Evaluator(definitions);
  }

  /** An attribute by any of its names, which from now on counts as read. */
  take(...names: string[]): Definition | undefined {
    for (const name of names) this.#taken.add(name.toLowerCase());
    const found = findDefinition(this.definitions, ...names);
    return found?.expression.kind === 'undefined' ? undefined : found;
  }

  /** Refuses the workflow unless the value suits. */
  read<T>(definition: Definition | undefined, kind: Kind<T>, example: string): T | undefined {
    if (!definition) return undefined;
    const { name, expression } = definition;
    const value = this.evaluator.value(expression);
    const read = value === '' ? undefined : kind.read(value, expression);
    if (!(read instanceof Unsuitable)) return read;
    return this.fail(
      expression,
      `${name} ${read.problem}; ${read.remedy ?? `for example, ${name} = ${example};`}`,
    );
  }

  /** Whether a definition is no attribute of a job, and has served the workflow. */
  isOwn({ name }: Definition): boolean {
    return !isAttribute(name) && (this.#taken.has(name.toLowerCase()) || this.evaluator.wasUsed(name));
  }

  fail({ offset }: Pick<Expression, 'offset'>, message: string): never {
    return this.report.fail(offset, message);
  }
}
