import { CremaError } from '../../base/errors.js';
import { throughTurns } from '../../base/turns.js';
import { formatDiagnostic } from '../../jdl/index.js';
import { inNode, MAX_LISTED } from '../../jdl/report.js';
import type { ParsedNode, ParsedWorkflow } from '../../jdl/workflow/workflow.js';
import type { Identity } from '../../security/identity.js';
import { place, type PlacementParts } from '../jobs/placement.js';
import type { Submission } from '../jobs/submission.js';
import type { Limits } from '../policy/limits.js';
import { type Description, pack } from '../store/jobs.js';
import { MAX_SHARED_FILES } from './inputs.js';
import type { NewNode } from './lifecycle.js';

export interface ExpansionParts extends PlacementParts {
  readonly limits: Limits;
}

export interface Expansion {
  readonly nodes: NewNode[];
  /** Names and patterns. */
  readonly uploads: Set<string>;
  readonly warnings: Set<string>;
  /** What the nodes take if each uses all its time, by the longest chain and by Max_Running_Nodes. */
  wallSeconds: number;
}

type Request = Pick<Submission, 'queue' | 'batchSystem' | 'delegationId' | 'nodeFiles'>;

/** Places every node that is `wanted` as it would any job, and refuses them all if it refuses one. */
export async function expand(
  parts: ExpansionParts,
  identity: Identity,
  workflow: ParsedWorkflow,
  request: Request,
  wanted: (node: ParsedNode) => Request | undefined = () => request,
): Promise<Expansion> {
  const all: Expansion = { nodes: [], uploads: new Set(), warnings: new Set(), wallSeconds: 0 };
  const { maxRunning = Infinity } = workflow;
  const chains: number[] = [];
  let inAll = 0;
  const add = (node: ParsedNode, target: Request) => {
    const { delegationId } = request;
    const { spec, queue, resources, warnings } = place(parts, identity, node, target, delegationId);
    const description: Description = {
      jdl: '',
      // A job that may run again works on copies of its inputs, and a node's are not its own.
      spec: { ...spec, retries: spec.retries ?? 0 },
      resources,
      fqan: identity.fqans[0],
      delegationId,
      borrowed: node.inputs,
    };
    const { json, fqan, gpus } = pack(description);
    parts.limits.requirePossible(identity.dn, gpus);
    all.nodes.push({
      json,
      fqan,
      gpus,
      queue,
      name: node.name,
      jobName: spec.name ?? node.name,
      after: node.after,
    });
    for (const { from, path } of node.inputs) if (from === undefined) all.uploads.add(path);
    for (const warning of warnings) if (all.warnings.size < MAX_LISTED) all.warnings.add(warning);
    const { wallSeconds = 0 } = resources;
    const chain = wallSeconds + node.after.reduce((most, earlier) => Math.max(most, chains[earlier] ?? 0), 0);
    chains.push(chain);
    inAll += wallSeconds;
    all.wallSeconds = Math.max(all.wallSeconds, chain, inAll / maxRunning);
  };

  await throughTurns(workflow.expand(request.nodeFiles), (node) => {
    const target = node && wanted(node);
    if (!target) return;
    try {
      add(node, target);
    } catch (error) {
      throw error instanceof CremaError && node.name
        ? new CremaError(error.code, inNode(error.message, node.name))
        : error;
    }
    if (all.uploads.size > MAX_SHARED_FILES)
      throw new CremaError(
        'too-large',
        `the nodes may have ${MAX_SHARED_FILES} different input files; pack them with tar`,
      );
  });
  return { ...all, warnings: new Set([...workflow.warnings().map(formatDiagnostic), ...all.warnings]) };
}
