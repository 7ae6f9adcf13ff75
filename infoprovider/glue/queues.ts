// What GLUE 2 and GLUE 1.3 both say of a queue.
import { sum } from '../../base/sum.js';
import type { Queue, WorkerNode } from '../../blah/inventory.js';
import type { QueuePolicy } from '../../blah/placement/offer.js';
import { idPartsAmong } from './ids.js';
import { addUp, type BatchJobs, countsOf, type JobCounts, localJobs } from './job-counts.js';
import { kindsByQueue, type NodeKind } from './node-kinds.js';
import type { Access, Site, SiteStatus } from './site.js';
import * as slots from './slots.js';

export interface PublishedQueue extends Omit<Queue, 'jobs'> {
  readonly idPart: string;
  readonly policy: QueuePolicy;
  readonly access?: Access;
  /** Narrowed to the nodes that serve the queue. */
  readonly kinds: readonly NodeKind[];
  readonly nodes: readonly WorkerNode[];
  readonly freeCpus: number;
  /** The sum over its shares. */
  readonly jobs: JobCounts;
  readonly shares: readonly Share[];
}

/** One VO's part of a queue. The share with no VO has all jobs that no other has, local ones included. */
interface Share {
  readonly vo?: { readonly name: string; readonly idPart: string };
  /** What is unknown is absent. */
  readonly rule?: string;
  readonly jobs?: JobCounts;
  readonly localJobs?: BatchJobs;
}

export function publishedQueues(
  site: Site,
  queues: readonly Queue[],
  allKinds: readonly NodeKind[],
  status: SiteStatus,
): PublishedQueue[] {
  const kindsOf = kindsByQueue(allKinds);
  const idPartOf = idPartsAmong(queues.map(({ name }) => name));
  return queues.map((queue) => {
    const kinds = kindsOf.get(queue.name) ?? [];
    const nodes = kinds.flatMap((kind) => kind.nodes);
    const policy = site.policies?.get(queue.name) ?? {};
    const access = status.access && narrowed(status.access, policy);
    const shares = sharesOf(queue, access, status.gridJobs);
    const state = status.isDraining && queue.state !== 'closed' ? 'draining' : queue.state;
    return {
      ...queue,
      idPart: idPartOf(queue.name),
      state,
      policy,
      access,
      kinds,
      nodes,
      freeCpus: state === 'production' ? sum(nodes, slots.freeCpus) : 0,
      jobs: addUp(shares.flatMap(({ jobs }) => jobs ?? [])),
      shares,
    };
  });
}

/** The CE decides by this too. It pays no regard to case, as LDAP compares the published rules. */
export const servesVo = ({ vos }: QueuePolicy, vo: string | undefined): boolean =>
  vos?.some((name) => name.toLowerCase() === vo?.toLowerCase()) ?? true;

/** Who may use one queue. People who are mapped by name may come with any of the VOs that it lists. */
function narrowed(access: Access, policy: QueuePolicy): Access {
  if (!policy.vos) return access;
  const vos = access.vos.filter((vo) => servesVo(policy, vo));
  if (access.byName) for (const vo of policy.vos) if (!servesVo({ vos }, vo)) vos.push(vo);
  return { vos, byName: false };
}

function sharesOf(queue: Queue, access: Access | undefined, gridJobs: SiteStatus['gridJobs']): Share[] {
  const vos = access?.vos ?? [];
  const idPartOf = idPartsAmong(vos);
  const grid = gridJobs?.filter((jobs) => jobs.queue === queue.name);
  const local = grid && localJobs(queue.jobs, countsOf(grid));
  const others = grid?.filter(({ vo }) => vo === undefined || !vos.includes(vo));
  return [
    {
      rule: access && (access.byName ? 'ALL' : 'NONE'),
      jobs: local && others ? addUp([local, countsOf(others)]) : queue.jobs,
      localJobs: local,
    },
    ...vos.map((name) => ({
      vo: { name, idPart: idPartOf(name) },
      rule: `VO:${name}`,
      jobs: grid && countsOf(grid.filter(({ vo }) => vo === name)),
    })),
  ];
}

/** The rules of the whole CE, or of a queue. Nobody's DN is published, so `ALL` stands for those who are mapped by name. */
export function accessRules({ vos, byName }: Access): string[] {
  const rules = [...vos.map((name) => `VO:${name}`), ...(byName ? ['ALL'] : [])];
  return rules.length > 0 ? rules : ['NONE'];
}
