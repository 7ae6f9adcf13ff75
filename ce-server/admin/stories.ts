import { obstacleOf } from '../../accounting/publish/publish.js';
import type { UsageRecord } from '../../accounting/record.js';
import { CremaError, messageOf } from '../../base/errors.js';
import { isoOrNull, isoTime } from '../../base/iso-time.js';
import type { Adapter } from '../../blah/adapter.js';
import type { PublishSettings } from '../apel/settings.js';
import type { Caller } from '../gate.js';
import { requireAdmin } from '../jobs/access.js';
import type { Launches } from '../jobs/launches.js';
import { auditOfJob } from '../policy/audit-search.js';
import type { JobStory } from '../rest/admin-schemas.js';
import type { Attempt } from '../store/attempts.js';
import type { Job } from '../store/jobs.js';
import type { StoredOutbox } from '../store/outbox.js';
import type { Store } from '../store/store.js';

interface Parts {
  readonly store: Store;
  readonly stored: StoredOutbox;
  readonly launches: Launches;
  readonly adapter: Adapter;
  readonly auditFolder: string;
  readonly publishing?: PublishSettings;
}

type Told = JobStory['attempts'][number];

/** All that the CE knows of one job, from the store, the usage records and the audit log. */
export class Stories {
  constructor(private readonly parts: Parts) {}

  /** `isKept` says that the job can still be asked for its details. */
  async tell(caller: Caller, id: string): Promise<Omit<JobStory, 'job'> & { isKept: boolean }> {
    requireAdmin(caller, 'read', "see a job's whole story");
    const { store, auditFolder } = this.parts;
    const job = store.jobs.byId(id);
    const { entries: audit, notes } = await auditOfJob(auditFolder, id, job?.createdAt);
    const sealed = store.usage.sealedOf(id);
    if (!job && sealed.length === 0 && !audit.some(({ outcome }) => outcome === 'ok'))
      throw new CremaError('not-found', `this CE has no trace of a job ${id.slice(0, 100)}`);

    const attempts = job ? store.attempts.allOf(job) : [];
    const usage = new Map(sealed.map(({ seq, record }) => [record.id, this.#usageOf(record, seq)]));
    const told = attempts.map((attempt) => {
      const draft = store.usage.pending(attempt.tag);
      return attemptView(attempt, usage.get(attempt.tag) ?? (draft ? this.#usageOf(draft) : null));
    });
    const last = attempts.at(-1);
    const script =
      job &&
      last &&
      (await this.#scriptOf(job, last).catch(
        (error: unknown) => void notes.push(`the script cannot be made again: ${messageOf(error)}`),
      ));
    const isKept = store.jobs.byId(id)?.purged === false;
    if (!isKept) notes.push('the job has been purged, with its description, events and files');
    return {
      id,
      isKept,
      fqan: (job && isKept ? store.jobs.description(job).fqan : sealed[0]?.record.fqan) ?? null,
      attempts: job ? told : sealed.map(({ record }) => recordView(record, usage.get(record.id) ?? null)),
      script: script ?? null,
      audit,
      notes,
    };
  }

  async #scriptOf(job: Job, attempt: Attempt): Promise<string> {
    const { store, launches, adapter } = this.parts;
    const launch = await launches.of(job, store.jobs.description(job), attempt);
    return adapter.script({ ...launch, staging: launch.staging && { secret: 'WITHHELD' } });
  }

  #usageOf(record: UsageRecord, seq?: number): Told['usage'] {
    const { stored, publishing } = this.parts;
    const as = (delivery: NonNullable<Told['usage']>['delivery'], reason: string | null = null) => ({
      record: { ...record },
      delivery,
      reason,
    });
    if (seq === undefined) return as('unsealed');
    if (!stored.isDue(seq)) return as('sent');
    if (!publishing) return as('unpublished');
    const obstacle = obstacleOf(record, publishing);
    return obstacle === undefined ? as('waiting') : as('held', obstacle);
  }
}

function attemptView(attempt: Attempt, usage: Told['usage']): Told {
  const { number, tag, batchId = null, intendedAt, startedAt, endedAt, end } = attempt;
  return {
    number,
    tag,
    batchId,
    submittedAt: isoTime(intendedAt),
    startedAt: isoOrNull(startedAt),
    endedAt: isoOrNull(endedAt),
    nodes: end?.usage?.nodes ?? [],
    end: end ? [end.cause, end.reason].filter(Boolean).join(': ') : null,
    usage,
  };
}

/** An attempt of which only the usage record is left. Its tag ends in its number. */
function recordView({ id, batchId, startTime, endTime }: UsageRecord, usage: Told['usage']): Told {
  return {
    number: Number(id.split('_').at(-1)),
    tag: id,
    batchId,
    submittedAt: null,
    startedAt: isoTime(startTime * 1000),
    endedAt: isoTime(endTime * 1000),
    nodes: [],
    end: null,
    usage,
  };
}
