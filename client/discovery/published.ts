// The entries that describe one queue.
import { CremaError } from '../../base/errors.js';
import { addTo } from '../../base/group.js';
import { sum } from '../../base/sum.js';
import { type Directory, Entity } from './directory.js';
import { type Access, admits, namesVo, readAccess } from './access.js';

const CREMA_INTERFACE = 'crema.rest';
const MAX_SHARES = 10_000;
const MAX_ENVIRONMENTS = 1000;
const NOTHING = new Entity();

/** One kind of node. */
export interface Environment {
  readonly entity: Entity;
  readonly accelerators: readonly Entity[];
  readonly applications: readonly Entity[];
  readonly benchmarks: readonly Entity[];
}

export interface PublishedQueue {
  readonly id: string;
  readonly name: string;
  readonly isCrema: boolean;
  /** A queue has a share for each VO. This is the user's, if there is one. */
  readonly share: Entity;
  readonly shares: readonly Entity[];
  readonly access: readonly Access[];
  readonly service: Entity;
  readonly endpoint: Entity;
  readonly manager: Entity;
  /** Never empty: where none is published, there is one of which nothing is known. */
  readonly environments: readonly Environment[];
}

export function limit<T>(items: readonly T[], most: number, what: string): readonly T[] {
  if (items.length <= most) return items;
  throw new CremaError('too-large', `it has ${items.length} ${what}, and the limit is ${most}`);
}

export const sharesByService = (directory: Directory) =>
  directory.grouped('ComputingShare', 'ShareService', 'ComputingShareComputingService');

/** As a CE of ours is until it has read its batch system. */
export function endpointsWithoutQueues(directory: Directory): Entity[] {
  return [...directory.grouped('ComputingEndpoint', 'EndpointService')].flatMap(([service, endpoints]) =>
    sharesByService(directory).has(service) ? [] : endpoints.filter(isCrema),
  );
}

/** The queues of one computing service. */
export function* queuesOf(
  directory: Directory,
  shares: readonly Entity[],
  vo: string | undefined,
  checkTime: () => void,
): Generator<PublishedQueue> {
  const byName = new Map<string, [Entity, ...Entity[]]>();
  for (const share of limit(shares, MAX_SHARES, 'shares')) {
    const name =
      share.text('ComputingShareMappingQueue') ?? share.text('EntityName') ?? share.text('ShareID') ?? '';
    addTo(byName, name, share);
  }
  for (const [name, ofQueue] of byName) {
    const access = ofQueue.map((share) => {
      checkTime();
      return accessOf(directory, share);
    });
    const shareThat = (test: typeof admits) => ofQueue[access.findIndex((one) => test(one, vo))];
    const share = shareThat(namesVo) ?? shareThat(admits) ?? ofQueue[0];
    const [service = NOTHING] = directory.follow(
      share,
      'ComputingService',
      'ShareService',
      'ComputingShareComputingService',
    );
    const [manager = NOTHING] = directory.naming(
      service.text('ServiceID'),
      'ComputingManager',
      'ManagerService',
      'ComputingManagerComputingService',
    );
    const endpoint = endpointOf(directory, share);
    const url = endpoint.text('EndpointURL') ?? '';
    const host = (URL.canParse(url) && new URL(url).host) || (share.text('ShareServiceForeignKey') ?? '');
    yield {
      id: share.otherInfo.CREAMCEId[0] ?? `${host}/${name}`,
      name,
      isCrema: isCrema(endpoint),
      share,
      shares: ofQueue,
      access,
      service,
      endpoint,
      manager,
      environments: environmentsOf(directory, share, manager),
    };
  }
}

export const stateOf = ({ share }: PublishedQueue) =>
  share.text('ComputingShareServingState')?.toLowerCase() ?? 'unknown';

export const healthOf = ({ endpoint }: PublishedQueue) =>
  endpoint.text('EndpointHealthState')?.toLowerCase() ?? 'unknown';

export const batchSystemOf = ({ id, manager }: PublishedQueue) =>
  /\/cream-([^-/]+)-/.exec(id)?.[1] ?? manager.text('ManagerProductName');

export const vosOf = ({ access }: PublishedQueue) => [...new Set(access.flatMap(({ vos }) => vos))];

/** Of the whole queue: each share counts its own. */
export function jobsOf(
  { shares }: PublishedQueue,
  stage: 'Running' | 'Waiting' | 'Total',
): number | undefined {
  const counts = shares.flatMap((share) => share.number(`ComputingShare${stage}Jobs`) ?? []);
  return counts.length > 0 ? sum(counts) : undefined;
}

const isCrema = (endpoint: Entity) => endpoint.text('EndpointInterfaceName') === CREMA_INTERFACE;

/** The one that we would submit to, or else a healthy one. A share that names none has all of its service's. */
function endpointOf(directory: Directory, share: Entity): Entity {
  const named = directory.follow(
    share,
    'ComputingEndpoint',
    'ShareEndpoint',
    'ComputingShareComputingEndpoint',
  );
  const all =
    named.length > 0
      ? named
      : directory.naming(share.text('ShareServiceForeignKey'), 'ComputingEndpoint', 'EndpointService');
  return (
    all.find(isCrema) ?? all.find((one) => one.text('EndpointHealthState') === 'ok') ?? all[0] ?? NOTHING
  );
}

function accessOf(directory: Directory, share: Entity): Access {
  const own = directory.naming(share.text('ShareID'), 'MappingPolicy', 'MappingPolicyShare');
  const policies =
    own.length > 0
      ? own
      : directory.naming(
          endpointOf(directory, share).text('EndpointID'),
          'AccessPolicy',
          'AccessPolicyEndpoint',
        );
  return readAccess(policies.flatMap((policy) => policy.texts('PolicyRule')));
}

function environmentsOf(directory: Directory, share: Entity, manager: Entity): Environment[] {
  const entities = directory.follow(
    share,
    'ExecutionEnvironment',
    'ShareResource',
    'ComputingShareExecutionEnvironment',
  );
  const everywhere = directory
    .naming(manager.text('ManagerID'), 'ApplicationEnvironment', 'ApplicationEnvironmentComputingManager')
    .filter(
      (application) => application.texts('ApplicationEnvironmentExecutionEnvironmentForeignKey').length === 0,
    );
  return limit(entities.length > 0 ? entities : [NOTHING], MAX_ENVIRONMENTS, 'kinds of node in a queue').map(
    (entity) => {
      const id = entity.text('ResourceID');
      const accelerators = new Set([
        ...directory.follow(entity, 'AcceleratorEnvironment', 'ExecutionEnvironmentAcceleratorEnvironment'),
        ...directory.naming(id, 'AcceleratorEnvironment', 'AcceleratorEnvironmentExecutionEnvironment'),
      ]);
      return {
        entity,
        accelerators: [...accelerators],
        get applications() {
          return [
            ...everywhere,
            ...directory.naming(id, 'ApplicationEnvironment', 'ApplicationEnvironmentExecutionEnvironment'),
          ];
        },
        benchmarks: directory.naming(id, 'Benchmark', 'BenchmarkExecutionEnvironment'),
      };
    },
  );
}
