// The tree under o=grid, which lcg-infosites and APEL read. GLUE 1.3 has no accelerators.
import { sum } from '../../base/sum.js';
import type { Inventory } from '../../blah/inventory.js';
import type { Application } from './applications.js';
import { type AnyValue, type Entry, isSameList, toTexts } from './entry.js';
import type { glue1Attributes, glue1Superclasses } from './glue1-schema.js';
import type { JobCounts } from './job-counts.js';
import type { NodeKind } from './node-kinds.js';
import { accessRules, type PublishedQueue } from './queues.js';
import type { Site, SiteStatus } from './site.js';
import * as slots from './slots.js';

type Values = { readonly [A in keyof typeof glue1Attributes]?: AnyValue };

const BASE = 'Mds-Vo-name=resource,o=grid';
const VERSION = { GlueSchemaVersionMajor: ['1'], GlueSchemaVersionMinor: ['3'] };
const NO_LIMIT = 999_999_999;
/** WLCG's conversions: HEPscore23 is scaled to HEP-SPEC06, and one of those is 250 SpecInt2000. */
const SI00_PER_UNIT = { HEPscore23: 250, HEPSPEC: 250, Si2k: 1 };
const STATUS = { production: 'Production', draining: 'Draining', queueing: 'Queueing', closed: 'Closed' };

interface Cluster {
  readonly inventory?: Inventory;
  readonly queues: readonly PublishedQueue[];
  readonly kinds: readonly NodeKind[];
  readonly software: readonly Application[];
}

export function glue1Tree(site: Site, status: SiteStatus, cluster: Cluster): Entry[] {
  const ceIds = cluster.queues.map((queue) => ceIdOf(site, queue));
  const clusterEntry = entry(BASE, ['GlueClusterTop', 'GlueCluster'], {
    GlueClusterUniqueID: site.idPrefix,
    GlueClusterName: site.hostname,
    GlueClusterService: ceIds,
    GlueForeignKey: [`GlueSiteUniqueID=${site.name}`, ...ceIds.map((id) => `GlueCEUniqueID=${id}`)],
  });
  return [
    { dn: 'o=grid', attributes: { objectClass: ['organization'], o: ['grid'] } },
    { dn: BASE, attributes: { objectClass: ['Mds'], 'Mds-Vo-name': ['resource'] } },
    ...cluster.queues.flatMap((queue) => queueEntries(site, status, queue, cluster.inventory)),
    clusterEntry,
    ...cluster.kinds.map((kind) => subCluster(site, clusterEntry, kind, cluster.software)),
  ];
}

const ceIdOf = (site: Site, queue: PublishedQueue) =>
  `${site.address}/cream-${site.batchSystem}-${queue.idPart}`;
const si00Of = ({ benchmark }: Site, score: number | undefined) =>
  benchmark && Math.round((score ?? benchmark.value) * SI00_PER_UNIT[benchmark.type]);

function queueEntries(site: Site, { problem }: SiteStatus, queue: PublishedQueue, inventory?: Inventory) {
  const id = ceIdOf(site, queue);
  const { access } = queue;
  const cpus = sum(queue.nodes, (node) => node.cpus);
  const scoreOf = site.benchmark?.scoreOf;
  const mean = scoreOf && sum(queue.nodes, (node) => node.cpus * scoreOf(node)) / cpus;
  const si00 = si00Of(site, cpus > 0 ? mean : undefined);
  // There is no health here. The CE still takes jobs, and keeps them until the batch system is back.
  const state = problem !== undefined && queue.state === 'production' ? 'queueing' : queue.state;
  const ce = entry(
    BASE,
    [
      'GlueCETop',
      'GlueCE',
      'GlueCEInfo',
      'GlueCEPolicy',
      'GlueCEState',
      ...(access ? (['GlueCEAccessControlBase'] as const) : []),
    ],
    {
      GlueCEUniqueID: id,
      GlueCEName: queue.name,
      GlueCEHostingCluster: site.hostname,
      GlueCEImplementationName: 'Crema',
      GlueCEImplementationVersion: site.version,
      GlueCECapability: si00 === undefined ? [] : [`CPUScalingReferenceSI00=${si00}`],
      GlueCEAccessControlBaseRule: access && accessRules(access),
      GlueCEInfoHostName: site.hostname,
      GlueCEInfoGatekeeperPort: site.port,
      GlueCEInfoContactString: `https://${site.address}/api/v1`,
      GlueCEInfoLRMSType: inventory?.product,
      GlueCEInfoLRMSVersion: inventory?.version,
      GlueCEInfoJobManager: site.batchSystem,
      GlueCEInfoTotalCPUs: cpus,
      GlueCEStateStatus: STATUS[state],
      GlueCEStateFreeCPUs: queue.freeCpus,
      GlueCEStateFreeJobSlots: queue.freeCpus,
      ...jobCounts(queue.jobs),
      GlueCEPolicyMaxWallClockTime:
        queue.maxWallSeconds === undefined ? NO_LIMIT : Math.floor(queue.maxWallSeconds / 60),
      GlueCEPolicyMaxSlotsPerJob: slots.maxCpusPerJob(queue, queue.nodes),
      GlueCEPolicyAssignedJobSlots: cpus,
      GlueForeignKey: `GlueClusterUniqueID=${site.idPrefix}`,
    },
  );
  const views = queue.shares.flatMap(({ vo, rule, jobs }) =>
    vo
      ? entry(ce.dn, ['GlueCETop', 'GlueVOView', 'GlueCEAccessControlBase', 'GlueCEState'], {
          GlueVOViewLocalID: vo.idPart,
          GlueCEAccessControlBaseRule: rule,
          GlueCEStateFreeJobSlots: queue.freeCpus,
          ...(jobs && jobCounts(jobs)),
          GlueChunkKey: `GlueCEUniqueID=${id}`,
        })
      : [],
  );
  return [ce, ...views];
}

/** A job runs or waits here, and the total is the sum of the two. */
function jobCounts({ running, waiting, suspended, preLrms = 0 }: JobCounts): Values {
  return {
    GlueCEStateRunningJobs: running,
    GlueCEStateWaitingJobs: waiting + suspended + preLrms,
    GlueCEStateTotalJobs: running + waiting + suspended + preLrms,
  };
}

function subCluster(
  site: Site,
  parent: Entry,
  { id, sample, nodes, score }: NodeKind,
  software: readonly Application[],
) {
  return entry(
    parent.dn,
    [
      'GlueClusterTop',
      'GlueSubCluster',
      'GlueHostApplicationSoftware',
      'GlueHostArchitecture',
      'GlueHostBenchmark',
      'GlueHostMainMemory',
    ],
    {
      GlueSubClusterUniqueID: id,
      GlueSubClusterName: id,
      GlueSubClusterPhysicalCPUs: sample.sockets && sample.sockets * nodes.length,
      GlueSubClusterLogicalCPUs: sample.cpus * nodes.length,
      GlueHostApplicationSoftwareRunTimeEnvironment: software
        .filter(({ kindIds }) => kindIds.has(id))
        .map(({ tag = '' }) => tag),
      GlueHostArchitecturePlatformType: site.platform === 'amd64' ? 'x86_64' : site.platform,
      GlueHostArchitectureSMPSize: sample.cpus,
      GlueHostBenchmarkSI00: si00Of(site, score),
      // In MiB, as CERequirements reads this attribute.
      GlueHostMainMemoryRAMSize: sample.memoryMiB,
      GlueChunkKey: `GlueClusterUniqueID=${site.idPrefix}`,
    },
  );
}

/** The first of `values` names the entry. */
function entry(
  parentDn: string,
  classes: readonly (keyof typeof glue1Superclasses)[],
  values: Values,
): Entry {
  const attributes: Record<string, readonly string[]> = {
    objectClass: [...classes, 'GlueKey', 'GlueSchemaVersion'],
  };
  for (const [name, value] of Object.entries(values)) {
    const texts = toTexts(value);
    if (texts.length > 0) attributes[name] = texts.length > 1 ? cleanList(texts) : texts.map(toAscii);
  }
  Object.assign(attributes, VERSION);
  const [name = ''] = Object.keys(values);
  return { dn: `${name}=${attributes[name]?.join() ?? ''},${parentDn}`, attributes };
}

const toAscii = (text: string) => (/[^ -~]/.test(text) ? text.replace(/[^ -~]/gu, '?') : text);

let lastList: Record<'given' | 'clean', readonly string[]> = { given: [], clean: [] };

/** Thousands of subclusters in a row may have the same software. */
function cleanList(given: readonly string[]): readonly string[] {
  if (!isSameList(given, lastList.given)) lastList = { given, clean: distinct(given.map(toAscii)) };
  return lastList.clean;
}

/** LDAP refuses values that differ only in case or in spaces. */
function distinct(texts: readonly string[]): string[] {
  const byKey = new Map<string, string>();
  for (const text of texts)
    byKey.set((text.includes(' ') ? text.replace(/ +/g, ' ').trim() : text).toLowerCase(), text);
  return [...byKey.values()];
}
