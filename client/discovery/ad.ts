// What `other` is in Requirements and Rank: one kind of node of one queue, under the names that the WMS gave it.
import { withInterfaces } from '../../accelerators/interfaces.js';
import { sum } from '../../base/sum.js';
import { MiB } from '../../base/units.js';
import type { Ad, Value } from '../../jdl/classad/values.js';
import { installedNames } from '../../infoprovider/glue/features.js';
import { glueClasses, type Syntax } from '../../infoprovider/glue/schema.js';
import { Entity } from './directory.js';
import { type Candidate, mebibytes, tagsOf } from './offer.js';
import { jobsOf, stateOf } from './published.js';

type Node = Candidate['nodes'][number];
type Getter = (queue: Candidate, node: Node, glue2: (name: string) => Value | undefined) => Value | undefined;

/** GLUE 1's "no limit". With nothing there, `MaxWallClockTime > 60` would rule out the queues that allow most. */
const UNLIMITED = 999_999_999n;

const SYNTAXES = new Map<string, Syntax>(
  Object.entries(glueClasses).flatMap(([className, attributes]) =>
    Object.entries<Syntax>(attributes).map(
      ([name, syntax]) => [`${className}${name}`.toLowerCase(), syntax] as const,
    ),
  ),
);

const whole = (count: number | undefined) => (count === undefined ? undefined : BigInt(Math.floor(count)));
const minutes =
  (name: string): Getter =>
  ({ share }) => {
    const seconds = share.number(`ComputingShare${name}`);
    return seconds === undefined ? UNLIMITED : whole(seconds / 60);
  };
const memory =
  (name: string): Getter =>
  (_, { entity }) =>
    whole(
      mebibytes(
        entity.number(`ExecutionEnvironment${name}`) ?? entity.number('ExecutionEnvironmentMainMemorySize'),
      ),
    );
const benchmark =
  (type: string): Getter =>
  (_, { benchmarks }) =>
    valueOf(
      benchmarks.find((one) => one.text('BenchmarkType')?.toLowerCase() === type),
      'BenchmarkValue',
    );
/** Crema's tags are its queues', which may share nodes; and a top BDII drops applications. */
const software = ({ offer, stock, isCrema }: Candidate, { applications }: Node) =>
  isCrema
    ? withInterfaces(
        offer.policy.software ?? [],
        stock.map(({ model }) => model),
      )
    : tagsOf(applications);
const applicationNames: Getter = (queue, node) => [
  ...software(queue, node),
  ...installedNames(queue.features),
];
/** Crema makes no estimates, but a queue with free slots and nobody waiting needs none. */
const waitingTime: Getter = (queue) =>
  whole(queue.share.number('ComputingShareEstimatedAverageWaitingTime')) ??
  (queue.share.number('ComputingShareFreeSlots') && jobsOf(queue, 'Waiting') === 0 ? 0n : undefined);
const rules: Getter = ({ access }) => [...new Set(access.flatMap((one) => one.rules))];
const ceId: Getter = ({ id }) => id;

/** The names other than GLUE 2's own. Text stands for the GLUE 2 attribute of that name. */
const NAMES: Readonly<Record<string, string | Getter>> = {
  GlueCEUniqueID: ceId,
  CEId: ceId,
  GlueCEName: 'ComputingShareMappingQueue',
  QueueName: 'ComputingShareMappingQueue',
  GlueSiteUniqueID: ({ service }) => service.text('ServiceAdminDomainForeignKey'),
  GlueCEInfoHostName: ({ id }) => /^(\[.*?\]|[^:/]*)/.exec(id)?.[0],
  GlueCEInfoLRMSType: 'ManagerProductName',
  GlueCEInfoLRMSVersion: 'ManagerProductVersion',
  GlueCEImplementationName: 'EndpointImplementationName',
  GlueCEImplementationVersion: 'EndpointImplementationVersion',
  GlueCEAccessControlBaseRule: rules,
  GlueCEInfoTotalCPUs: ({ offer }) => whole(sum(offer.kinds, ({ count, cpus }) => count * cpus)),
  GlueCEStateStatus: (queue) => stateOf(queue).replace(/^./, (initial) => initial.toUpperCase()),
  GlueCEStateFreeCPUs: 'ComputingShareFreeSlots',
  GlueCEStateFreeJobSlots: 'ComputingShareFreeSlots',
  GlueCEStateRunningJobs: (queue) => whole(jobsOf(queue, 'Running')),
  GlueCEStateWaitingJobs: (queue) => whole(jobsOf(queue, 'Waiting')),
  GlueCEStateTotalJobs: (queue) => whole(jobsOf(queue, 'Total')),
  GlueCEStateEstimatedResponseTime: 'ComputingShareEstimatedAverageWaitingTime',
  GlueCEStateWorstResponseTime: 'ComputingShareEstimatedWorstWaitingTime',
  GlueCEPolicyMaxWallClockTime: minutes('MaxWallTime'),
  GlueCEPolicyMaxObtainableWallClockTime: minutes('MaxWallTime'),
  GlueCEPolicyMaxCPUTime: minutes('MaxCPUTime'),
  GlueCEPolicyMaxObtainableCPUTime: minutes('MaxCPUTime'),
  GlueCEPolicyMaxRunningJobs: 'ComputingShareMaxRunningJobs',
  GlueCEPolicyMaxWaitingJobs: 'ComputingShareMaxWaitingJobs',
  GlueCEPolicyMaxTotalJobs: 'ComputingShareMaxTotalJobs',
  GlueCEPolicyMaxSlotsPerJob: 'ComputingShareMaxSlotsPerJob',
  GlueHostApplicationSoftwareRunTimeEnvironment: software,
  GlueHostArchitecturePlatformType: (_, { entity }) =>
    entity.text('ExecutionEnvironmentPlatform')?.replace(/^amd64$/, 'x86_64'),
  GlueHostArchitectureSMPSize: 'ExecutionEnvironmentLogicalCPUs',
  GlueHostBenchmarkSI00: benchmark('specint2000'),
  GlueHostBenchmarkSF00: benchmark('specfp2000'),
  GlueHostMainMemoryRAMSize: memory('MainMemorySize'),
  GlueHostMainMemoryVirtualSize: memory('VirtualMemorySize'),
  GlueHostNetworkAdapterInboundIP: 'ExecutionEnvironmentConnectivityIn',
  GlueHostNetworkAdapterOutboundIP: 'ExecutionEnvironmentConnectivityOut',
  GlueHostOperatingSystemName: (_, __, glue2) =>
    glue2('ExecutionEnvironmentOSName') ?? glue2('ExecutionEnvironmentOSFamily'),
  GlueHostOperatingSystemRelease: 'ExecutionEnvironmentOSVersion',
  GlueHostProcessorVendor: 'ExecutionEnvironmentCPUVendor',
  GlueHostProcessorModel: 'ExecutionEnvironmentCPUModel',
  GlueHostProcessorClockSpeed: 'ExecutionEnvironmentCPUClockSpeed',
};
const LOWER_NAMES = new Map(Object.entries(NAMES).map(([name, meaning]) => [name.toLowerCase(), meaning]));

/** GLUE 2 attributes that are not simply read from an entry. */
const DERIVED = new Map<string, Getter>([
  ['applicationenvironmentappname', applicationNames],
  ['computingshareestimatedaveragewaitingtime', waitingTime],
  ['sharepolicy', rules],
  ['endpointpolicy', rules],
  ['policyrule', rules],
  ...['MaxAcceleratorSlotsPerJob', 'FreeAcceleratorSlots', 'UsedAcceleratorSlots'].map((name) =>
    counters('Share', name),
  ),
  ...['TotalPhysicalAccelerators', 'TotalAcceleratorSlots', 'UsedAcceleratorSlots'].map((name) =>
    counters('Manager', name),
  ),
  ...['MaxWallTime', 'MaxCPUTime', 'MaxRunningJobs', 'MaxWaitingJobs', 'MaxTotalJobs'].map(
    (name): [string, Getter] => [
      `computingshare${name.toLowerCase()}`,
      ({ share }) => whole(share.number(`ComputingShare${name}`)) ?? UNLIMITED,
    ],
  ),
]);

/** The draft's counters, wherever the tree has them. */
function counters(owner: 'Share' | 'Manager', name: string): [string, Getter] {
  return [
    `Computing${owner}${name}`.toLowerCase(),
    ({ share, manager }) => {
      const entity = owner === 'Share' ? share : manager;
      const inOtherInfo = entity.texts('EntityOtherInfo').filter((text) => text.startsWith(`${name}=`));
      return [
        ...entity.texts(`Computing${owner}${name}`),
        ...inOtherInfo.map((text) => text.slice(name.length + 1)),
      ];
    },
  ];
}

function valueOf(entity: Entity | undefined, name: string): Value | undefined {
  const [syntax, texts] = [SYNTAXES.get(name.toLowerCase()), entity?.texts(name) ?? []];
  const [text] = texts;
  if (text === undefined || text === 'undefined') return undefined;
  if (syntax === 'texts') return texts;
  if (syntax === 'integer') return /^-?\d{1,18}$/.test(text) ? BigInt(text) : undefined;
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  return /(factor|value)$/i.test(name) && Number.isFinite(Number(text)) ? Number(text) : text;
}

/** A GLUE 2.0 tree has no AcceleratorEnvironment, so it is made from the device in both. */
function acceleratorEntity({ model, total }: Node['kind']['devices'][number]): Entity {
  const { type, vendor, name, clockMHz, memoryMiB, capability } = model;
  const values = {
    Type: type,
    Vendor: vendor,
    Model: name,
    ClockSpeed: clockMHz,
    Memory: memoryMiB && Math.round((memoryMiB * MiB) / 1e6),
    ComputeCapability: capability,
    PhysicalAccelerators: total,
    LogicalAccelerators: total,
  };
  const attributes = Object.entries(values).map(
    ([key, value]) => [`AcceleratorEnvironment${key}`, value === undefined ? [] : [String(value)]] as const,
  );
  return new Entity({ attributes: Object.fromEntries(attributes) });
}

/** `other.GLUE2ComputingShareMaxWallTime` is also `other.GLUE2.Computing.Share.MaxWallTime`, and so on. */
export function adOf(queue: Candidate, node: Node, device?: Node['kind']['devices'][number]): Ad {
  const { share, endpoint, service, manager } = queue;
  const entities = [
    share,
    endpoint,
    service,
    manager,
    node.entity,
    device && acceleratorEntity(device),
    node.benchmarks[0],
  ];
  const glue2 = (name: string): Value | undefined =>
    DERIVED.get(name.toLowerCase())?.(queue, node, glue2) ??
    valueOf(
      entities.find((entity) => entity?.text(name) !== undefined),
      name,
    );

  /** As in the WMS, a record has the attributes of its whole class chain, without their prefixes. */
  const record = (entity: Entity | undefined, ...classes: string[]): Ad => ({
    get: (name) =>
      classes.map((className) => glue2(className + name)).find((value) => value !== undefined) ??
      valueOf(entity, `Entity${name}`),
  });
  const computing = new Map(
    Object.entries({ share, endpoint, service, manager }).map(([name, entity]) => [
      name,
      record(entity, `computing${name}`, name),
    ]),
  );
  const records = new Map<string, Value>([
    ['computing', computing],
    ...[...computing].map(([name, ad]) => [`computing${name}`, ad] as const),
    ['executionenvironment', record(node.entity, 'ExecutionEnvironment', 'Resource')],
    ['acceleratorenvironment', record(undefined, 'AcceleratorEnvironment')],
    ['applicationenvironment', record(undefined, 'ApplicationEnvironment')],
    [
      'benchmark',
      node.benchmarks.map((entity): Ad => ({ get: (name) => valueOf(entity, `Benchmark${name}`) })),
    ],
  ]);
  return {
    get(name) {
      if (name.startsWith('glue2')) return name === 'glue2' ? records : glue2(name.slice('glue2'.length));
      const meaning = LOWER_NAMES.get(name);
      return typeof meaning === 'string' ? glue2(meaning) : meaning?.(queue, node, glue2);
    },
  };
}
