import type { Verdict } from '../jobs/verdict.js';
import type { Job } from '../store/jobs.js';
import type { Store } from '../store/store.js';
import type { Schedule } from '../store/workflows.js';

const MAX_NAMED = 5;

/** How a parent ends, once all its nodes have. */
export function outcomeOf({ nodes }: Store, parent: Job, schedule?: Schedule): Verdict {
  const { succeeded, failed, cancelled, notRun } = nodes.counts(parent);
  const total = succeeded + failed + cancelled + notRun;
  if (total === 0)
    return { state: 'ABORTED', reason: `no run was made before ${schedule?.end ?? 'its end'}` };
  const over = schedule?.end === undefined ? [] : [`the schedule ended when ${schedule.end}`];
  if (succeeded === total) return { state: 'DONE-OK', exitCode: 0, reason: over[0] };

  const names = nodes.inStage(parent, 'failed', MAX_NAMED).map(({ name }) => name);
  if (failed > names.length) names.push('…');
  const parts = [
    failed > 0 && `${failed} failed (${names.join(', ')})`,
    cancelled > 0 && `${cancelled} cancelled`,
    notRun > 0 && `${notRun} not run`,
  ];
  const noun = `${schedule ? 'run' : 'node'}${total === 1 ? '' : 's'}`;
  const summary = `of ${total} ${noun}, ${parts.filter(Boolean).join(', ')}`;
  return { state: 'DONE-FAILED', reason: [summary, ...over].join('; ') };
}
