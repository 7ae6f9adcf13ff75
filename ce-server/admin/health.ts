// What the CE can tell of itself from what it has in memory. No check runs a command or touches a job folder.
import { isoSeconds, isoTime } from '../../base/iso-time.js';
import { VERSION } from '../../base/package.js';
import { DAY_MS, formatBytes } from '../../base/units.js';
import type { Authority } from '../../security/authorities.js';
import type { Validity } from '../../security/certificate.js';
import type { TrustStore } from '../../security/trust-store.js';
import type { Cluster } from '../cluster.js';
import type { DiskSpace } from '../disk-space.js';
import type { Caller } from '../gate.js';
import { requireAdmin } from '../jobs/access.js';
import type { Intake } from '../policy/intake.js';
import type { Health, HealthDetails } from '../rest/admin-schemas.js';
import type { Database } from '../store/database.js';
import { loadOf } from '../store/load.js';
import type { Ticker } from '../ticker.js';
import type { OutboxService } from './outbox.js';
import type { Reloader } from './reloader.js';

export interface HealthParts {
  readonly db: Database;
  readonly intake: Pick<Intake, 'isOpen'>;
  readonly cluster: Pick<Cluster, 'status' | 'missingQueues'>;
  readonly polls: Pick<Ticker, 'problem'>;
  readonly space: Pick<DiskSpace, 'readings' | 'reserveBytes'>;
  readonly hostKey: { readonly validity: Validity; readonly problem?: string };
  readonly trust: Pick<TrustStore, 'all' | 'requireCrl'>;
  readonly takesTokens: boolean;
  readonly outbox: Pick<OutboxService, 'summary'>;
  readonly reloader: Pick<Reloader, 'failure' | 'needRestart' | 'loadedAt'>;
}

type Status = Health['status'];
type Finding = Omit<HealthDetails['checks'][number], 'name'>;

const finding = (status: Status) => (message: string) => ({ status, message });
const [ok, degraded, failing] = [finding('ok'), finding('degraded'), finding('failing')];

const RENEWAL_MS = 30 * DAY_MS;
const LOW_IN_RESERVES = 5;
const SILENT_DISK_MS = 60_000;
const MAX_NAMED = 5;

function batch({ cluster: { status, missingQueues }, polls }: HealthParts): Finding {
  const { inventory, problem = polls.problem } = status;
  if (!inventory) return failing(`no job can be placed, as the queues are unknown: ${problem ?? ''}`);
  if (problem !== undefined) return degraded(`jobs are accepted, and wait for the batch system: ${problem}`);
  if (missingQueues.length > 0) return degraded(`the batch system has no queue ${missingQueues.join(', ')}`);
  const up = inventory.nodes.filter(({ available }) => available).length;
  return ok(`${inventory.product} answers; ${up} of ${inventory.nodes.length} nodes take jobs`);
}

function disk({ space: { readings, reserveBytes } }: HealthParts, now: number): Finding {
  const findings = readings.map(({ folder, freeBytes, problem, askedAt = now }) => {
    if (problem !== undefined) return failing(`${folder} cannot be used: ${problem}`);
    if (now - askedAt > SILENT_DISK_MS)
      return failing(`${folder} has not answered since ${isoSeconds(askedAt)}`);
    if (freeBytes === undefined) return ok(`${folder} is being measured`);
    const free = `${folder} has ${formatBytes(freeBytes)} free`;
    const reserve = `the reserve of ${formatBytes(reserveBytes)}`;
    if (freeBytes < reserveBytes) return failing(`${free}, less than ${reserve}, so jobs are refused`);
    return freeBytes < LOW_IN_RESERVES * reserveBytes ? degraded(`${free}, close to ${reserve}`) : ok(free);
  });
  return { status: worstOf(findings), message: findings.map(({ message }) => message).join('; ') };
}

function hostCertificate({ hostKey: { validity, problem } }: HealthParts, now: number): Finding {
  const { notBefore, notAfter } = validity;
  if (now > notAfter) return failing(`it expired at ${isoSeconds(notAfter)}; install a new one`);
  if (now < notBefore) return failing(`it is not valid until ${isoSeconds(notBefore)}; check the clock`);
  if (problem !== undefined)
    return degraded(`its files cannot be used, so the old one is served: ${problem}`);
  // One that is made to be short-lived is not late for all of its life.
  return notAfter - now < Math.min(RENEWAL_MS, (notAfter - notBefore) / 5)
    ? degraded(`it expires at ${isoSeconds(notAfter)}; install a new one`)
    : ok(`valid until ${isoSeconds(notAfter)}`);
}

function trust({ trust: { all, requireCrl }, takesTokens }: HealthParts, now: number): Finding {
  const obstacleOf = ({ crl, fault }: Authority) => {
    if (fault !== undefined) return fault;
    if (!crl) return requireCrl ? 'it has no CRL; run fetch-crl' : undefined;
    return now > crl.nextUpdate
      ? `its CRL ran out at ${isoSeconds(crl.nextUpdate)}; run fetch-crl`
      : undefined;
  };
  // A CA that has expired has no users left.
  const current = all.filter(({ certificate }) => now <= certificate.notAfter);
  const refused = current.flatMap((ca) => {
    const obstacle = obstacleOf(ca);
    return obstacle === undefined ? [] : `"${ca.certificate.subject.text}": ${obstacle}`;
  });
  if (current.length > 0 && refused.length === 0)
    return ok(`${current.length} of ${all.length} CAs are in use`);
  const message =
    current.length === 0
      ? 'no trusted CA is valid, so every certificate is refused'
      : `the users of ${refused.length} of ${current.length} CAs are refused. ${refused.slice(0, MAX_NAMED).join('. ')}`;
  return refused.length === current.length && !takesTokens ? failing(message) : degraded(message);
}

function accounting({ outbox }: HealthParts): Finding {
  const summary = outbox.summary();
  if (!summary) return ok('this site publishes no usage');
  const { failures = [], held = [] } = summary.last ?? {};
  if (failures.length > 0) return degraded(`publishing failed: ${failures.join('; ')}`);
  if (held.length > 0) return degraded(`usage is held back: ${held.join('; ')}`);
  return ok(`records that wait for the next run: ${summary.records}`);
}

function configuration({ reloader: { failure, needRestart, loadedAt } }: HealthParts): Finding {
  if (failure !== undefined) return degraded(`the last reload was refused: ${failure}`);
  if (needRestart.length > 0)
    return degraded(`changed, and not in force until a restart: ${needRestart.join(', ')}`);
  return ok(`read at ${isoSeconds(loadedAt)}`);
}

const CHECKS = { batch, disk, hostCertificate, trust, accounting, configuration };

const worstOf = (findings: readonly Finding[]): Status =>
  (['failing', 'degraded'] as const).find((bad) => findings.some(({ status }) => status === bad)) ?? 'ok';

export class HealthService {
  constructor(private readonly parts: HealthParts) {}

  /** For anybody: verdicts, and no names, paths or figures. */
  summary(): Health {
    const checks = this.#checks();
    const verdicts = Object.fromEntries(checks.map(({ name, status }) => [name, status]));
    return { status: worstOf(checks), version: VERSION, checks: verdicts as Health['checks'] };
  }

  details(caller: Caller): HealthDetails {
    requireAdmin(caller, 'read', 'see the details of its health');
    const checks = this.#checks();
    return {
      status: worstOf(checks),
      version: VERSION,
      startedAt: isoTime(performance.timeOrigin),
      submissionEnabled: this.parts.intake.isOpen,
      liveJobs: loadOf(this.parts.db).jobs,
      checks,
    };
  }

  #checks(): HealthDetails['checks'] {
    const now = Date.now();
    const names = Object.keys(CHECKS) as (keyof typeof CHECKS)[];
    return names.map((name) => ({ name, ...CHECKS[name](this.parts, now) }));
  }
}
