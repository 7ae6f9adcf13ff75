import { formatBytes, MiB } from '../../base/units.js';
import type { Surroundings } from '../classad/evaluate.js';
import { Description } from '../description.js';
import { type JdlFile, locatorOf, toSpec } from '../parse.js';
import { isSandboxName, MAX_PATH_PARTS, pathParts } from '../rules/paths.js';
import type { JobSpec } from '../spec.js';
import { quote } from '../text.js';
import type { NodeInput, ParsedNode } from './workflow.js';

/** Of all the nodes' evaluated descriptions. The usual node has under 1 KiB. */
const MAX_EXPANDED_BYTES = 64 * MiB;
/** Of the evaluator, for all the nodes: about a second's. */
const MAX_WORK = 1_000_000_000;

/**
 * The name under which a path of the submitter's machine is uploaded to a workflow. It keeps its folders, since two
 * nodes may each have their own `in.txt`.
 */
export function uploadName(path: string): string {
  const parts = pathParts(path);
  const folders = parts.slice(0, -1).map((part) => (part === '..' ? '%2E%2E' : part.replaceAll('%', '%25')));
  return [...(path.startsWith('/') ? ['%2F'] : []), ...folders, ...parts.slice(-1)].join('/');
}

interface Reading extends Surroundings {
  readonly isRepeat?: boolean;
  /** The InputSandbox entries that stand for other nodes' outputs. */
  readonly outputs?: ReadonlyMap<string, NodeInput>;
}

/** Reads the nodes of one expansion, each by the rules of any job, within one allowance for them all. */
export class NodeReader {
  #bytes = 0;
  #work = 0;

  /** @param copies How many nodes each one stands for, so that a sweep that is too large ends at its first. */
  constructor(private readonly copies = 1) {}

  /** The one job of a schedule has no name. */
  read(name: string, { definitions, report }: JdlFile, reading: Reading): Omit<ParsedNode, 'after'> {
    report.enter(name || undefined);
    const job = new Description(definitions, report, reading, reading.isRepeat);
    const spec = toSpec(job);
    report.check();
    const inputs = inputsOf(job, spec, reading.outputs);
    report.check();
    report.enter(undefined);

    const bytes = JSON.stringify(spec).length;
    const ahead = this.#bytes === 0 ? this.copies : 1;
    if (this.#bytes + ahead * bytes > MAX_EXPANDED_BYTES || this.#work + ahead * job.workDone > MAX_WORK) {
      const limit = `over ${formatBytes(MAX_EXPANDED_BYTES)}, or take too much work to evaluate`;
      report.fail(
        0,
        `the nodes' descriptions come to ${limit}; move data to an input file, or split the job`,
      );
    }
    this.#bytes += bytes;
    this.#work += job.workDone;
    return { name, spec, inputs, locate: locatorOf(job) };
  }
}

function inputsOf(job: Description, { inputs }: JobSpec, outputs: Reading['outputs']): NodeInput[] {
  return inputs.flatMap((input) => {
    if (input.source === 'remote') return [];
    const found = outputs?.get(input.entry) ?? { path: uploadName(input.path) };
    if (!isSandboxName(found.path)) {
      const problem = `has over ${MAX_PATH_PARTS} parts, or one that is too long; move the file`;
      job.refuse('InputSandbox', `entry ${quote(input.entry)} ${problem}`);
    }
    return found;
  });
}
