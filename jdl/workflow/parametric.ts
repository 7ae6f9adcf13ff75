import { type Parameter, PLACEHOLDER } from '../classad/evaluate.js';
import type { Definition, Expression } from '../classad/syntax.js';
import { describe, isList, Unknown, type Value } from '../classad/values.js';
import { count } from '../kinds.js';
import { findDefinition, type Header, literal, without } from './header.js';
import { NodeReader } from './node-reader.js';
import type { ParsedWorkflow } from './workflow.js';

const LARGEST = 1e15;
const MAX_NAME_CHARACTERS = 100;
const WRITTEN_NUMBER = /-?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?(?![\w.])/iy;
const EXAMPLE = 'write Parameters = 10; for 0 to 9, or Parameters = {"a", "b"};';

/** One node for each value. `nodeType` is the JobType that they have. */
export function readSweep(
  header: Header,
  type: Definition,
  nodeType: string,
): Pick<ParsedWorkflow, 'size' | 'expand' | 'hasSameInputs'> {
  const parameters =
    header.take('Parameters') ??
    header.fail(type.expression, `a parametric job needs Parameters; ${EXAMPLE}`);
  const list = listOf(header, parameters);
  const bound = list?.length ?? header.read(parameters, count(LARGEST, undefined, -LARGEST), '10') ?? 0;
  const start =
    header.read(header.take('ParameterStart'), count(LARGEST, undefined, list ? 0 : -LARGEST), '1') ?? 0;
  const step = header.read(header.take('ParameterStep'), count(LARGEST), '2') ?? 1;
  const size = Math.ceil((bound - start) / step);
  if (size < 1) {
    const has = list ? `lists ${bound} values` : `is ${bound}, a bound and not a count`;
    header.fail(parameters.expression, `Parameters ${has}, so there are none from ${start} on; ${EXAMPLE}`);
  }

  function* expand() {
    const own = header.definitions.filter((definition) => !header.isOwn(definition));
    const definitions = [...without(own, 'JobType'), literal('JobType', nodeType, type.expression.offset)];
    const [file, reader, taken] = [
      { definitions, report: header.report },
      new NodeReader(size),
      new Set<string>(),
    ];
    for (let index = 0; index < size; index++) {
      const parameter = list?.[start + index * step] ?? parameterOf(BigInt(start + index * step));
      const value = parameter.text;
      const around = { outer: header.evaluator, parameter, isRepeat: index > 0 };
      const { name, spec, inputs, locate } = reader.read(nameOf(value, index, taken), file, around);
      const environment = [{ name: 'ParameterValue', kind: 'literal', value } as const, ...spec.environment];
      yield { name, spec: { ...spec, environment }, inputs, locate, after: [] };
    }
  }
  const sandbox = ['InputSandbox', 'InputSandboxBaseURI'].flatMap(
    (name) => findDefinition(header.definitions, name) ?? [],
  );
  return { size, expand, hasSameInputs: sandbox.every(({ expression }) => isConstant(expression)) };
}

function isConstant(expression: Expression): boolean {
  if (expression.kind === 'list') return expression.items.every(isConstant);
  return expression.kind === 'literal' && !String(expression.value).includes(PLACEHOLDER);
}

const parameterOf = (value: Parameter['value'], text = String(value)): Parameter => ({ value, text });

/** A number keeps its spelling, since `1.0` and `001` are parts of the names of files. */
function spellingOf({ report }: Header, item: Expression | undefined): string | undefined {
  if (!item) return undefined;
  WRITTEN_NUMBER.lastIndex = item.offset;
  const isPlain = (item.kind === 'unary' ? item.operand : item).kind === 'literal';
  return isPlain ? WRITTEN_NUMBER.exec(report.text)?.[0] : undefined;
}

/** In a list, a bare word stands for itself. */
function listOf(header: Header, { expression }: Definition): Parameter[] | undefined {
  const values: Value =
    expression.kind === 'list'
      ? expression.items.map((item) => (item.kind === 'reference' ? item.name : header.evaluator.value(item)))
      : header.evaluator.value(expression);
  if (!isList(values)) return undefined;
  return values.map((value, index) => {
    const item = expression.kind === 'list' ? expression.items[index] : undefined;
    if (typeof value !== 'object')
      return parameterOf(typeof value === 'boolean' ? String(value) : value, spellingOf(header, item));
    const problem = value instanceof Unknown ? `has no value: ${value.reason}` : `is ${describe(value)}`;
    return header.fail(item ?? expression, `Parameters entry ${problem}; write a string, a number or a word`);
  });
}

/** A name is also a folder's, on a disk that may ignore case. Values that would share one get their place in it. */
function nameOf(value: string, index: number, taken: Set<string>): string {
  let name = `Node_${value.slice(0, MAX_NAME_CHARACTERS).replace(/[^\w.+-]/g, '_')}`;
  while (taken.has(name.toLowerCase())) name += `_${index}`;
  taken.add(name.toLowerCase());
  return name;
}
