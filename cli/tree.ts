// A workflow's nodes, drawn as a tree.
import type { JobNode, JobStatus } from '../client/index.js';
import { outcomeOf } from './jobs.js';

type Workflow = NonNullable<JobStatus['workflow']>;

/** A long chain would leave the screen. Past this depth, a node names those that it comes after. */
const MAX_DEPTH = 12;
const MAX_NAMED = 5;
const COUNTED = ['succeeded', 'active', 'waiting', 'failed', 'cancelled', 'notRun'] as const;

/** `4: 2 succeeded, 1 failed, 1 not run` */
export function countsOf({ nodes }: Workflow): string {
  const parts = COUNTED.flatMap((key) =>
    nodes[key] > 0 ? `${nodes[key]} ${key === 'notRun' ? 'not run' : key}` : [],
  );
  return parts.length === 0 ? 'none yet' : `${nodes.total}: ${parts.join(', ')}`;
}

/** At most so many, in their order: first those that have gone wrong, then those that run, then the others. */
function mostTelling(nodes: readonly JobNode[], most: number): JobNode[] {
  const rankOf = ({ state, exitCode, attempts, endedAt }: JobNode) => {
    if (endedAt === null) return state === 'REGISTERED' ? 3 : 1;
    if (state === 'DONE-OK' && exitCode === 0) return 3;
    return attempts > 0 && state !== 'CANCELLED' ? 0 : 2;
  };
  const chosen = new Set(nodes.toSorted((a, b) => rankOf(a) - rankOf(b)).slice(0, most));
  return nodes.filter((node) => chosen.has(node));
}

/** Those that fit on a screen. Of a schedule they are the latest runs, or old failures would hide them. */
export const worthDrawing = (nodes: readonly JobNode[], { kind }: Workflow, most: number): JobNode[] =>
  kind === 'schedule' ? nodes.slice(-most) : mostTelling(nodes, most);

/** Rows of a table. Each node hangs under the deepest that it comes after, and names the others. */
export function treeOf(nodes: readonly JobNode[]): string[][] {
  interface Branch {
    readonly name?: string;
    readonly depth: number;
    readonly up?: Branch;
    readonly children: (Branch & { node: JobNode })[];
  }
  const root: Branch = { depth: 0, children: [] };
  const branches = new Map<string, Branch>();
  for (const node of nodes) {
    const deepest = node.after.reduce((best, name) => {
      const other = branches.get(name) ?? root;
      return other.depth >= best.depth ? other : best;
    }, root);
    const up = deepest.depth < MAX_DEPTH ? deepest : (deepest.up ?? root);
    const branch = { node, name: node.name, depth: up.depth + 1, up, children: [] };
    up.children.push(branch);
    branches.set(node.name, branch);
  }

  const rows: string[][] = [];
  const draw = ({ name: above, children }: Branch, indent: string) => {
    for (const child of children) {
      const { name, id, after, attempts } = child.node;
      const isLast = child === children.at(-1);
      const named =
        after.length > MAX_NAMED ? [...after.slice(0, MAX_NAMED), `${after.length - MAX_NAMED} more`] : after;
      const notes = [
        ...(after.some((each) => each !== above) ? [`after ${named.join(', ')}`] : []),
        ...(attempts > 1 ? [`attempt ${attempts}`] : []),
      ];
      const outcome =
        child.node.state === 'REGISTERED' ? 'REGISTERED: waits for its turn' : outcomeOf(child.node);
      rows.push([
        `${indent}${isLast ? '└─' : '├─'} ${name}`,
        id,
        notes.length > 0 ? `${outcome} (${notes.join('; ')})` : outcome,
      ]);
      draw(child, `${indent}${isLast ? '   ' : '│  '}`);
    }
  };
  draw(root, '  ');
  return rows;
}
