// Schedules are node-cron's expressions, in UTC.
import { createTask, parse, validateDetailed } from 'node-cron';
import { DAY_SECONDS } from '../../base/units.js';
import { quote } from '../text.js';

const EXAMPLE = 'write minute, hour, day, month and weekday, as in "30 2 * * mon-fri"';

/** A problem and its remedy, worded to follow the quoted expression. */
export function cronProblem(expression: string): string | undefined {
  // node-cron writes a range out before it judges it.
  if (/\d{3}|\/0+(?!\d)/.test(expression)) return `has a number that is out of range; ${EXAMPLE}`;
  const [error] = validateDetailed(expression).errors;
  if (error?.field === 'expression') return `is not a cron expression; ${EXAMPLE}`;
  if (error) return `cannot have ${quote(error.value ?? '')} as its ${error.field}; ${EXAMPLE}`;
  const [weekday = '*', , day = '*'] = expression.split(/\s+/).reverse();
  // cron takes either of the two, and node-cron only both.
  if (![day, weekday].some((field) => /^[*?]/.test(field)))
    return 'names both a day and a weekday; submit one job for each';
  try {
    nextTime(expression);
    return undefined;
  } catch {
    return `names a time that never comes; ${EXAMPLE}`;
  }
}

/** The first after now, in Unix milliseconds. */
export function nextTime(expression: string): number {
  const task = createTask(expression, () => undefined, { timezone: 'UTC' });
  try {
    return task.getNextRuns(1)[0]?.getTime() ?? Infinity;
  } finally {
    void task.destroy();
  }
}

/** Between two runs, if every day had them. */
export function shortestGapSeconds(expression: string): number {
  const { hour, minute, second } = parse(expression);
  const sorted = (values: number[]) => [...new Set(values)].sort((a, b) => a - b);
  const [minutes, seconds] = [sorted(minute), sorted(second)];
  const times = sorted(hour).flatMap((h) =>
    minutes.flatMap((m) => seconds.map((s) => 3600 * h + 60 * m + s)),
  );
  const first = (times[0] ?? 0) + DAY_SECONDS;
  return times.reduce(
    (least, time, index) => Math.min(least, (times[index + 1] ?? first) - time),
    DAY_SECONDS,
  );
}
