// A workflow's output is that of its nodes, each in a folder of its name.
import { CremaError } from '../../base/errors.js';
import { inOwnTurn } from '../../base/turns.js';
import { isFinal } from '../jobs/states.js';
import type { Job } from '../store/jobs.js';
import type { Node } from '../store/nodes.js';
import type { Store } from '../store/store.js';

const MAX_WORKFLOW_OUTPUTS = 200_000;
const AT_ONCE = 32;

interface File {
  readonly name: string;
  readonly size: number;
}

function endedJobOf(store: Store, node: Node | undefined): Job | undefined {
  const job = node && store.jobs.bySeq(node.job);
  return job && isFinal(job.state) && !job.purged ? job : undefined;
}

export async function listOutputs(
  store: Store,
  parent: Job,
  list: (job: Job) => Promise<File[]>,
): Promise<File[]> {
  const filesOf = async (node: Node) => {
    const job = endedJobOf(store, node);
    return (job ? await list(job) : []).map(({ name, size }) => ({ name: `${node.name}/${name}`, size }));
  };
  const all: File[] = [];
  for (let from = 0; ;) {
    const page = await inOwnTurn(() => store.nodes.page(parent, from, AT_ONCE));
    const last = page.at(-1);
    if (!last) return all;
    for (const files of await Promise.all(page.map(filesOf))) all.push(...files);
    if (all.length > MAX_WORKFLOW_OUTPUTS) {
      const remedy = 'fetch them node by node, with the ids that crema status --json gives';
      throw new CremaError(
        'too-large',
        `job ${parent.id} has over ${MAX_WORKFLOW_OUTPUTS} output files; ${remedy}`,
      );
    }
    from = last.place + 1;
  }
}

/** The job that has a file of that list, and the file's name there. */
export function nodeWithOutput(store: Store, parent: Job, name: string): { job?: Job; path: string } {
  const slash = name.indexOf('/');
  const node = slash < 0 ? undefined : store.nodes.byName(parent, name.slice(0, slash));
  return { job: endedJobOf(store, node), path: name.slice(slash + 1) };
}
