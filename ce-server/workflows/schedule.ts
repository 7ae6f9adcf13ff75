import { CremaError } from '../../base/errors.js';
import { isoSeconds } from '../../base/iso-time.js';
import { nextTime } from '../../jdl/workflow/cron.js';
import type { Job, Packed } from '../store/jobs.js';
import type { Store } from '../store/store.js';
import type { Schedule } from '../store/workflows.js';

/** A restart costs no run, and after a longer stop none is made up for. */
const GRACE_MS = 300_000;

type Run = Packed & { readonly queue: string };

export interface ScheduleRules {
  /** Why a schedule must end, if the site has a cause. */
  readonly objectionTo: (parent: Job) => string | undefined;
  /** Places the next run, or throws as for a submission. */
  readonly admitRun: (parent: Job) => Run;
}

interface Move {
  readonly schedule: Schedule;
  readonly dueAt: number | null;
  readonly run?: Run;
  /** Why a run that was due is not made. */
  readonly missed?: string;
}

/** `undefined` if its delegation has been deleted. */
export const expiryOf = ({ delegations }: Store, owner: string, { delegationId, expiresAt }: Schedule) =>
  delegationId === undefined ? expiresAt : delegations.get(owner, delegationId)?.expiresAt;

/** @param isBusy As many runs are live as may be. */
export function nextMove(
  store: Store,
  parent: Job,
  schedule: Schedule,
  isBusy: boolean,
  rules: ScheduleRules,
): Move {
  const now = Date.now();
  const over = (end: string): Move => ({ schedule: { ...schedule, nextAt: null, end }, dueAt: null });
  const expiresAt = expiryOf(store, parent.owner, schedule);
  const objection = parent.cancelRequested ? 'it was cancelled' : rules.objectionTo(parent);
  if (objection !== undefined) return over(objection);
  if (expiresAt === undefined) return over(`delegation ${schedule.delegationId ?? ''} was deleted`);
  if (expiresAt <= now) return over(`its credential expired, at ${isoSeconds(expiresAt)}`);

  const at = schedule.nextAt ?? now;
  if (at > now) return { schedule, dueAt: Math.min(at, expiresAt) };
  const isLate = now - at > GRACE_MS || at <= (schedule.restoredAt ?? 0);
  const { run, cause } = isLate
    ? { cause: 'the CE was not serving this job then' }
    : isBusy
      ? { cause: 'an earlier run had not ended' }
      : tryRun(parent, rules);
  const nextAt = nextTime(schedule.cron);
  return {
    schedule: { ...schedule, nextAt, missed: schedule.missed + Number(!run) },
    dueAt: Math.min(nextAt, expiresAt),
    run,
    missed: cause && `the run of ${isoSeconds(at)} was missed: ${cause}`,
  };
}

function tryRun(parent: Job, { admitRun }: ScheduleRules): { run?: Run; cause?: string } {
  try {
    return { run: admitRun(parent) };
  } catch (error) {
    if (error instanceof CremaError) return { cause: error.message };
    throw error;
  }
}
