import type { JobStatus } from '../../ce-server/rest/schemas.js';
import type { Part } from '../ui/meter.js';

export type Workflow = NonNullable<JobStatus['workflow']>;

export const KINDS: Record<Workflow['kind'], string> = {
  parametric: 'Sweep',
  collection: 'Collection',
  dag: 'DAG',
  schedule: 'Schedule',
};

export const progressOf = ({ nodes }: Workflow): Part[] =>
  (
    [
      { tone: 'good', label: 'succeeded', value: nodes.succeeded },
      { tone: 'bad', label: 'failed', value: nodes.failed },
      { tone: 'busy', label: 'started', value: nodes.active },
      { tone: 'wait', label: 'waiting', value: nodes.waiting },
      { tone: 'quiet', label: 'cancelled', value: nodes.cancelled },
      { tone: 'bad', label: 'not run', value: nodes.notRun },
    ] as const
  ).filter(({ value }) => value > 0);
