import { showName } from '../text.js';
import { callFunction, weight, wrongCount } from './functions.js';
import { applyBinary, applyUnary } from './operators.js';
import type { Definition, Expression } from './syntax.js';
import {
  type Ad,
  asTruth,
  type Charge,
  describe,
  failure,
  isAd,
  isList,
  Unknown,
  type Value,
} from './values.js';

/** A few times what the largest file needs, but soon spent by strings that double with each reference. */
const MAX_WORK = 8_000_000;
const STEP_WORK = 32;
/** Of expressions and references together. It keeps well within the JavaScript stack. */
const MAX_DEPTH = 500;

export const PLACEHOLDER = '_PARAM_';

/** What a node of a workflow can refer to, besides its own attributes. */
export interface Surroundings {
  /** The workflow's record. Except in a sweep, whose nodes are copies of it, `root` means that. */
  readonly outer?: Evaluator;
  /** What `_PARAM_` stands for, as a name and within strings. */
  readonly parameter?: Parameter;
}

/** One value of a sweep. */
export interface Parameter {
  readonly value: bigint | number | string;
  readonly text: string;
}

/** Thrown, not returned, so that `isError` cannot catch it and carry on. */
class Exhausted extends Error {}

/** A record whose attributes are evaluated when first asked for. Of two with one name, the later counts. */
class Scope implements Ad {
  readonly definitions: ReadonlyMap<string, Definition>;
  readonly values = new Map<string, Value>();
  readonly #underWay = new Set<string>();

  constructor(
    definitions: readonly Definition[],
    private readonly evaluate: (expression: Expression, scope: Scope) => Value,
    readonly parent?: Scope,
  ) {
    this.definitions = new Map(definitions.map((definition) => [definition.name.toLowerCase(), definition]));
  }

  get(key: string): Value | undefined {
    const definition = this.definitions.get(key);
    if (!definition || this.values.has(key)) return this.values.get(key);
    if (this.#underWay.has(key)) return failure(`${showName(definition.name)} is defined in terms of itself`);
    this.#underWay.add(key);
    try {
      this.values.set(key, this.evaluate(definition.expression, this));
    } finally {
      this.#underWay.delete(key);
    }
    return this.values.get(key);
  }
}

/** Evaluates the attributes of one ClassAd, within one allowance of work for them all. */
export class Evaluator {
  readonly #root: Scope;
  #work = 0;
  #depth = 0;

  /** `other` is the ad that this one is matched against. Without it, `other.X` is undefined. */
  constructor(
    definitions: readonly Definition[],
    private readonly other?: Ad,
    private readonly around: Surroundings = {},
  ) {
    this.#root = this.#scope(definitions);
  }

  get workDone(): number {
    return this.#work;
  }

  /** The value of an attribute, named in any case, or nothing if the ad lacks it. */
  attribute(name: string): Value | undefined {
    return this.#within(() => this.#root.get(name.toLowerCase()));
  }

  /** The value that an expression would have in this ad. */
  value(expression: Expression): Value {
    return this.#within(() => this.#evaluate(expression, this.#root));
  }

  /** Whether an attribute was asked for so far, directly or by another's expression. */
  wasUsed(name: string): boolean {
    return this.#root.values.has(name.toLowerCase());
  }

  #within<T>(evaluate: () => T): T | Unknown {
    try {
      return evaluate();
    } catch (error) {
      if (!(error instanceof Exhausted)) throw error;
      this.#depth = 0;
      return failure(error.message);
    }
  }

  readonly #charge: Charge = (units) => {
    this.#work += units;
    if (this.#work > MAX_WORK) throw new Exhausted('the expressions in this file take too much work');
  };

  #scope(definitions: readonly Definition[], parent?: Scope): Scope {
    for (const { name } of definitions) this.#charge(STEP_WORK + name.length);
    return new Scope(definitions, (expression, scope) => this.#evaluate(expression, scope), parent);
  }

  #evaluate(expression: Expression, scope: Scope): Value {
    this.#charge(STEP_WORK);
    if (++this.#depth > MAX_DEPTH) throw new Exhausted(`its references go more than ${MAX_DEPTH} deep`);
    const value = this.#compute(expression, scope);
    this.#depth--;
    return value;
  }

  #compute(expression: Expression, scope: Scope): Value {
    const evaluate = (part: Expression) => this.#evaluate(part, scope);
    const read = (part: Expression) => {
      const value = evaluate(part);
      if (typeof value === 'string') this.#charge(weight(value));
      return value;
    };
    switch (expression.kind) {
      case 'literal':
        return typeof expression.value === 'string' ? this.#filledIn(expression.value) : expression.value;
      case 'undefined':
      case 'error':
        return new Unknown(expression.kind, `it is ${expression.kind}`);
      case 'reference':
        return this.#resolve(expression.name, scope) ?? missing(expression.name, expression.quoted);
      case 'list':
        return expression.items.map(evaluate);
      case 'record':
        return this.#scope(expression.definitions, scope);
      case 'call':
        return this.#call(expression.name, expression.parameters, scope);
      case 'unary':
        return applyUnary(expression.operator, evaluate(expression.operand));
      case 'chain':
        return expression.steps.reduce(
          (left, { operator, operand }) => applyBinary(operator, left, () => read(operand)),
          read(expression.first),
        );
      case 'path':
        return expression.keys.reduce((value, key) => select(value, read(key)), evaluate(expression.base));
      case 'conditional': {
        const truth = asTruth(evaluate(expression.condition));
        return truth instanceof Unknown
          ? truth
          : evaluate(truth ? expression.whenTrue : expression.whenFalse);
      }
    }
  }

  #filledIn(text: string): string {
    if (this.around.parameter === undefined || !text.includes(PLACEHOLDER)) return text;
    const [parts, value] = [text.split(PLACEHOLDER), this.around.parameter.text];
    this.#charge(text.length + (parts.length - 1) * value.length);
    return parts.join(value);
  }

  #resolve(name: string, scope: Scope): Value | undefined {
    this.#charge(name.length);
    const key = name.toLowerCase();
    for (let outer: Scope | undefined = scope; outer; outer = outer.parent) {
      this.#charge(1);
      const value = outer.get(key);
      if (value !== undefined) return value;
    }
    const { outer, parameter } = this.around;
    const given = name === PLACEHOLDER ? parameter?.value : outer && outer.#root.get(key);
    if (given !== undefined) return given;
    if (key === 'root') return outer && parameter === undefined ? outer.#root : this.#root;
    if (key === 'self') return scope;
    if (key === 'parent') return scope.parent;
    if (key !== 'other') return undefined;
    return this.other ?? new Unknown('undefined', 'it refers to other, which exists only in matchmaking');
  }

  /** Two functions choose what to evaluate; the others are given values. */
  #call(name: string, parameters: readonly Expression[], scope: Scope): Value {
    const [first, second, third, extra] = parameters;
    this.#charge(name.length);
    switch (name.toLowerCase()) {
      case 'ifthenelse': {
        if (!first || !second || !third || extra) return wrongCount(name, parameters.length);
        const branches = { condition: first, whenTrue: second, whenFalse: third };
        return this.#evaluate({ kind: 'conditional', offset: first.offset, ...branches }, scope);
      }
      case 'anymatch':
        return first && second && !third
          ? this.#anyMatch(first, second, scope)
          : wrongCount(name, parameters.length);
      default:
        return callFunction(
          name,
          parameters.map((parameter) => this.#evaluate(parameter, scope)),
          this.#charge,
        );
    }
  }

  /** The WMS's gangmatching: whether the condition holds with `target` as some item of the list. */
  #anyMatch(items: Expression, condition: Expression, scope: Scope): Value {
    const list = this.#evaluate(items, scope);
    if (!isList(list))
      return list instanceof Unknown ? list : failure(`anyMatch cannot take ${describe(list)}`);
    const inner = this.#scope([], scope);
    return list.some((target) => {
      inner.values.set('target', target);
      return this.#evaluate(condition, inner) === true;
    });
  }
}

function missing(name: string, quoted: boolean): Unknown {
  const reason = quoted
    ? 'single quotes name an attribute, and text goes in double quotes'
    : `there is no attribute ${showName(name)}, and text goes in double quotes`;
  return new Unknown('undefined', reason);
}

function select(container: Value, key: Value): Value {
  if (container instanceof Unknown) return container;
  if (key instanceof Unknown) return key;
  if (isAd(container) && typeof key === 'string') {
    return container.get(key.toLowerCase()) ?? new Unknown('undefined', `the record has no ${showName(key)}`);
  }
  const item = isList(container) && typeof key === 'bigint' ? container[Number(key)] : undefined;
  return (
    item ??
    failure(`${describe(container)} has no item ${typeof key === 'string' ? showName(key) : describe(key)}`)
  );
}
