import type { Diagnostic } from '../diagnostic.js';
import type { ParsedJdl } from '../parse.js';

export const WORKFLOW_KINDS = ['parametric', 'collection', 'dag', 'schedule'] as const;
export type WorkflowKind = (typeof WORKFLOW_KINDS)[number];

/** A site may allow fewer. */
export const MAX_NODES = 100_000;

/** A file, or the files of a pattern, that a node finds under its base name. */
export interface NodeInput {
  /** The node whose output sandbox has it. Otherwise it is uploaded once, to the workflow. */
  readonly from?: string;
  readonly path: string;
}

/** One job of a workflow. Its warnings are the workflow's. */
export interface ParsedNode extends Omit<ParsedJdl, 'warnings'> {
  /** Also the name of a folder. */
  readonly name: string;
  /** The nodes that must succeed first, by their places in the expansion. They all come earlier. */
  readonly after: readonly number[];
  /** One for each of the spec's inputs that is not remote. */
  readonly inputs: readonly NodeInput[];
}

/** A JDL that stands for many jobs. Nothing of its nodes is made, or judged, before `expand`. */
export interface ParsedWorkflow {
  readonly kind: WorkflowKind;
  readonly name?: string;
  /** How many nodes it has. A schedule has one, which is repeated. */
  readonly size: number;
  readonly maxRunning?: number;
  readonly cron?: string;
  /** It is known that every node has the inputs of the first. */
  readonly hasSameInputs?: boolean;
  /** The paths that its nodes give as their `File`. */
  readonly nodeFiles: readonly string[];
  readonly locate: ParsedJdl['locate'];
  /**
   * Throws a `JdlError` at the first node that is refused. Where it gives nothing, the caller may only pause.
   *
   * @param files The text of each of `nodeFiles`.
   */
  expand(files?: Readonly<Record<string, string>>): Iterable<ParsedNode | undefined>;
  /** Whole once the nodes have been expanded. */
  warnings(): Diagnostic[];
}

export const isWorkflow = (parsed: ParsedJdl | ParsedWorkflow): parsed is ParsedWorkflow =>
  'expand' in parsed;
