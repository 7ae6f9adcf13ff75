import type { JobState, JobStatus } from '../../ce-server/rest/schemas.js';
import { Badge } from '../ui/figures.js';
import type { Tone } from '../ui/tone.js';

/** The states as people filter by them. */
export const GROUPS = {
  waiting: 'Waiting',
  running: 'Running',
  done: 'Done',
  failed: 'Failed',
  cancelled: 'Cancelled',
};

/** `step` is a line of a job's timeline. */
export const STATES: Record<
  JobState,
  { label: string; step: string; tone: Tone; group: keyof typeof GROUPS }
> = {
  REGISTERED: { label: 'Registered', step: 'Accepted', tone: 'wait', group: 'waiting' },
  PENDING: { label: 'Pending', step: 'Handed on', tone: 'wait', group: 'waiting' },
  IDLE: { label: 'Queued', step: 'Queued', tone: 'wait', group: 'waiting' },
  HELD: { label: 'Held', step: 'Held', tone: 'quiet', group: 'waiting' },
  RUNNING: { label: 'Running', step: 'Started', tone: 'busy', group: 'running' },
  'REALLY-RUNNING': { label: 'Running', step: 'Payload began', tone: 'busy', group: 'running' },
  'DONE-OK': { label: 'Done', step: 'Ended', tone: 'good', group: 'done' },
  'DONE-FAILED': { label: 'Failed', step: 'Failed', tone: 'bad', group: 'failed' },
  ABORTED: { label: 'Aborted', step: 'Aborted', tone: 'bad', group: 'failed' },
  CANCELLED: { label: 'Cancelled', step: 'Cancelled', tone: 'quiet', group: 'cancelled' },
};

export const statesOf = (group: string) =>
  (Object.keys(STATES) as JobState[]).filter((state) => STATES[state].group === group);

type Outcome = Pick<JobStatus, 'state' | 'exitCode'>;

export const isLive = ({ state }: Outcome) => ['waiting', 'running'].includes(STATES[state].group);

/** DONE-OK holds for any exit code, but only 0 looks like success. */
export const lookOf = ({ state, exitCode }: Outcome): { label: string; tone: Tone } =>
  state === 'DONE-OK' && exitCode ? { label: `Done, exit ${exitCode}`, tone: 'bad' } : STATES[state];

export function StateBadge({ of }: { of: Outcome }) {
  const { label, tone } = lookOf(of);
  return <Badge tone={tone}>{label}</Badge>;
}
