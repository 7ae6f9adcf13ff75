// What Crema promises. Each check takes the evidence, and yields the ways in which the promise was broken.

const FINAL = ['DONE-OK', 'DONE-FAILED', 'CANCELLED', 'ABORTED'];

function groups(items, keyOf) {
  const all = new Map();
  for (const item of items) all.set(keyOf(item), [...(all.get(keyOf(item)) ?? []), item]);
  return { all, of: (key) => all.get(key) ?? [] };
}

const overlaps = ({ from, to }, fault) => from <= fault.to && fault.from <= to;
const meets = (span, faults, kind, ...variants) =>
  faults.some((fault) => fault.kind === kind && variants.includes(fault.variant) && overlaps(span, fault));

/** Why the state that a job ended in is not the true one, if it is not. `run` is its payload's last. */
function untruthOf(story, run, { completions, faults, reusedIds }) {
  const { job, status, output } = story;
  const hasEnded = run?.notes.includes('ended') && run.batchId === status.batchId;
  const inSlurm = completions.of(status.batchId).map(({ state }) => state);
  // A controller that crashes forgets its last seconds, kills the jobs of those, and those that get their ids,
  // which may be given out long after.
  const mayBeForgotten = meets(story, faults, 'outage', 'crashed');
  const mayClash = mayBeForgotten || reusedIds.includes(status.batchId);
  const mayBeKilled = mayBeForgotten || inSlurm.includes('PREEMPTED');

  if (status.state === 'DONE-OK') {
    // As in CREAM, this is also the end of a payload that a signal killed, if nobody tells why.
    if (status.exitCode > 128 && mayBeKilled) return undefined;
    if (!hasEnded) return 'its payload did not run to its end';
    if (status.exitCode !== job.exitCode)
      return `its payload exited with ${job.exitCode}, not ${status.exitCode}`;
    return run.notes.includes('wrote') && output !== `${job.key}\n` ? 'its output is wrong' : undefined;
  }
  if (status.state === 'CANCELLED')
    return job.command === 'cancel' || (mayClash && inSlurm.includes('CANCELLED'))
      ? undefined
      : 'nobody cancelled it';
  if (/preempted/.test(status.reason))
    return inSlurm.includes('PREEMPTED') ? undefined : 'Slurm did not preempt it';
  // Slurm may have forgotten why, by the time that the CE can ask.
  if (/lost|signal|killed|node/.test(status.reason) && mayBeKilled) return undefined;
  if (hasEnded) return `its payload ran to its end`;
  // Slurm's times are whole seconds.
  const hadNoRoom = ({ startTime, endTime }) =>
    meets({ from: startTime * 1000, to: (endTime + 1) * 1000 }, faults, 'fullDisk', 'sandboxes', 'both');
  const wasNotLaunched = inSlurm.includes('NODE_FAIL') && meets(story, faults, 'outage', 'stopped');
  const couldNotBegin =
    run?.batchId !== status.batchId && (wasNotLaunched || completions.of(status.batchId).some(hadNoRoom));
  return couldNotBegin || mayBeForgotten ? undefined : 'no fault accounts for that';
}

function* trueEnds({ stories, runs, completions, faults, reusedIds }) {
  const [runsOf, inSlurm] = [
    groups(runs, ({ key }) => key).of,
    groups(completions, ({ batchId }) => batchId),
  ];
  for (const story of stories) {
    const { job, id = 'unacknowledged', status, history, step, error, lastSeen } = story;
    const name = `${job.key} (${id})`;
    if (error) {
      yield `${name} got no further than "${step}"${lastSeen ? `, as ${lastSeen}` : ''}: ${error}`;
      continue;
    }
    const untruth = untruthOf(story, runsOf(job.key).at(-1), { completions: inSlurm, faults, reusedIds });
    if (untruth) yield `${name} is ${status.state} (${status.reason}), but ${untruth}`;
    if (
      history.findIndex((state) => FINAL.includes(state)) !== history.length - 1 ||
      history.at(-1) !== status.state
    )
      yield `${name} ended as ${status.state}, but its history is ${history.join(', ')}`;
    if (runsOf(job.key).some(({ notes }) => notes.includes('wrong-input')))
      yield `${name} ran with a damaged input file`;
  }
}

function* singleRuns({ stories, runs }) {
  for (const [attempt, same] of groups(runs, ({ id, attempt }) => `attempt ${attempt} of ${id}`).all) {
    if (same.length > 1)
      yield `${attempt} ran as batch jobs ${same.map(({ batchId }) => batchId).join(', ')}`;
  }
  const storyOf = new Map(stories.map((story) => [story.job.key, story]));
  for (const { key, id, attempt } of runs) {
    const { job, id: acknowledged = id } = storyOf.get(key);
    if (id !== acknowledged) yield `${key} was acknowledged as ${acknowledged}, and ran as ${id}`;
    if (attempt > job.retries + 1)
      yield `${key} (${id}) had attempt ${attempt}, with RetryCount ${job.retries}`;
  }
}

function* singleRecords({ stories, runs, records, completions, faults }) {
  const byAttempt = groups(records, ({ id, jobId }) => `attempt ${id.split('_').at(-1)} of ${jobId}`);
  for (const [attempt, same] of byAttempt.all)
    if (same.length > 1) yield `${attempt} has ${same.length} records`;
  for (const { id, attempt, batchId } of runs) {
    const [record] = byAttempt.of(`attempt ${attempt} of ${id}`);
    if (record?.batchId === batchId) continue;
    yield `attempt ${attempt} of ${id} ran as batch job ${batchId}, and ${record ? `its record is of ${record.batchId}` : 'has no record'}`;
  }

  const inSlurm = groups(completions, ({ name, batchId }) => `${name} ${batchId}`);
  const storyOf = new Map(stories.map((story) => [story.id, story]));
  for (const { id, jobId, batchId, startTime, endTime, estimated } of records) {
    const isSame = (logged) => estimated || (logged.startTime === startTime && logged.endTime === endTime);
    if (!storyOf.has(jobId)) yield `record ${id} is of ${jobId}, which no user was told of`;
    else if (
      !inSlurm.of(`${id} ${batchId}`).some(isSame) &&
      !meets(storyOf.get(jobId), faults, 'outage', 'crashed')
    )
      yield `record ${id} has batch job ${batchId} from ${startTime} to ${endTime}, and Slurm's log has not`;
  }
}

function* soundServer({ deaths, errors, exitCode, integrity, faults }) {
  for (const { at, hadServed, words } of deaths) {
    // A start takes a while to fail, and the disk may have room again by then.
    const hadNoRoom = !hadServed && meets({ from: at - 10_000, to: at }, faults, 'fullDisk', 'state', 'both');
    if (!hadNoRoom) yield `it ended by itself: ${words}`;
  }
  for (const line of errors) yield `it logged ${line.slice(0, 500)}`;
  if (exitCode !== 0) yield `it exited with ${exitCode} on SIGTERM`;
  if (integrity !== 'ok') yield `its database is damaged: ${integrity}`;
}

const PROMISES = {
  'every acknowledged job ends in a true final state': trueEnds,
  "no attempt's payload runs twice": singleRuns,
  'each attempt that ran has exactly one usage record': singleRecords,
  'no process, batch job or folder is left over': ({ leftovers }) => leftovers,
  'the server neither crashes nor damages its database': soundServer,
};

/** Each promise, with its breaches. */
export const judge = (evidence) =>
  Object.entries(PROMISES).map(([promise, check]) => [promise, [...check(evidence)]]);
