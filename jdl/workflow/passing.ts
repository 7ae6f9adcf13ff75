// One node's output as another's input: root.Nodes.a.Description.OutputSandbox[0] in an InputSandbox.
import type { Expression } from '../classad/syntax.js';
import { uriUnder } from '../remote.js';
import type { Report } from '../report.js';
import { baseName } from '../rules/paths.js';
import type { OutputFile } from '../spec.js';
import type { NodeInput } from './workflow.js';

interface OutputReference {
  readonly node: string;
  /** Without one, all of that node's outputs are meant. */
  readonly index?: Expression;
  readonly offset: number;
}

/** `root`, and `Description`, may be left out. */
function referenceOf(expression: Expression): OutputReference | undefined {
  if (expression.kind !== 'path' || expression.base.kind !== 'reference') return undefined;
  const { base, keys, offset } = expression;
  const words = [
    base.name,
    ...keys.map((key) => (key.kind === 'literal' && typeof key.value === 'string' ? key.value : '')),
  ];
  const [, node, indexed] =
    /^(?:root\/)?nodes\/([^/]+)\/(?:description\/)?outputsandbox(\/)?$/i.exec(words.join('/')) ?? [];
  return node === undefined ? undefined : { node, index: indexed ? keys.at(-1) : undefined, offset };
}

/** As with any list of strings, one within it is spliced in. */
const entriesOf = (sandbox: Expression): readonly Expression[] =>
  sandbox.kind === 'list'
    ? sandbox.items.flatMap((item) => (item.kind === 'list' ? item.items : item))
    : [sandbox];

export const referencesIn = (sandbox: Expression): OutputReference[] =>
  entriesOf(sandbox).flatMap((entry) => referenceOf(entry) ?? []);

interface Producer {
  readonly name: string;
  readonly outputs: readonly OutputFile[];
}

/**
 * The sandbox with an entry in place of each output that it refers to. A remote output becomes its URI. One that
 * the CE keeps gets a made-up path, and is in `outputs` under that.
 */
export function resolveOutputs(
  sandbox: Expression,
  report: Report,
  producerOf: (node: string) => Producer,
): { sandbox: Expression; outputs: Map<string, NodeInput> } {
  const outputs = new Map<string, NodeInput>();
  const entryOf = (from: string, { path, destination }: OutputFile): string => {
    if (destination.kind === 'remote-file') return destination.uri;
    if (destination.kind === 'remote-folder') return uriUnder(destination.uri, baseName(path));
    const name = ('name' in destination ? destination.name : undefined) ?? baseName(path);
    const entry = `/Nodes/${from}/${name}`;
    outputs.set(entry, { from, path: name });
    return entry;
  };
  const items = entriesOf(sandbox).flatMap((item): Expression[] => {
    const reference = referenceOf(item);
    if (!reference) return [item];
    const producer = producerOf(reference.node);
    return chosen(reference, producer, report).map((output) => ({
      kind: 'literal',
      offset: item.offset,
      value: entryOf(producer.name, output),
    }));
  });
  return { sandbox: { kind: 'list', offset: sandbox.offset, items }, outputs };
}

function chosen({ index, offset }: OutputReference, { name, outputs }: Producer, report: Report) {
  if (outputs.length === 0) report.fail(offset, `node ${name} has no OutputSandbox; list the file there`);
  if (!index) return outputs;
  const output = index.kind === 'literal' && typeof index.value === 'bigint' && outputs[Number(index.value)];
  if (output) return [output];
  return report.fail(
    offset,
    `node ${name} has no such output; write an index from 0 to ${outputs.length - 1}`,
  );
}
