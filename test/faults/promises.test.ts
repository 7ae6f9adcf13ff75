// The campaign is worth only what its checks notice. Each row spoils sound evidence in one way.
import { expect, it } from 'vitest';
import { plan } from '../../faults/plan.js';
import { judge } from '../../faults/promises.js';

function sound() {
  const story = {
    job: { key: 'k', exitCode: 3, retries: 0 },
    id: 'J',
    from: 10,
    to: 20,
    status: { state: 'DONE-OK', exitCode: 3, batchId: '7' },
    output: 'k\n',
    history: ['PENDING', 'DONE-OK'],
  };
  const times = { batchId: '7', startTime: 1, endTime: 2 };
  return {
    stories: [story],
    runs: [{ key: 'k', id: 'J', attempt: 1, batchId: '7', notes: ['wrote', 'ended'] }],
    records: [{ id: 'crema_x_1_1', jobId: 'J', ...times }],
    completions: [{ name: 'crema_x_1_1', state: 'FAILED', ...times }],
    faults: [{ kind: 'fullDisk', variant: 'both', from: 0, to: 30 }],
    reusedIds: [],
    leftovers: [],
    deaths: [],
    errors: [],
    exitCode: 0,
    integrity: 'ok',
  };
}

const breachesOf = (evidence) => judge(evidence).flatMap(([, breaches]) => breaches);
const ending =
  (state, reason) =>
  ({ stories: [story] }) =>
    Object.assign(story, { status: { ...story.status, state, reason }, history: [state] });

it('finds nothing wrong with sound evidence', () => {
  expect(breachesOf(sound())).toEqual([]);
});

it.each([
  ['no further than "wait"', ({ stories }) => Object.assign(stories[0], { step: 'wait', error: 'stuck' })],
  ['did not run to its end', ({ runs }) => runs[0].notes.pop()],
  ['exited with 3, not 0', ({ stories }) => (stories[0].status.exitCode = 0)],
  ['its output is wrong', ({ stories }) => (stories[0].output = '')],
  ['a damaged input file', ({ runs }) => runs[0].notes.push('wrong-input')],
  ['its history is', ({ stories }) => stories[0].history.push('DONE-OK')],
  ['nobody cancelled it', ending('CANCELLED', 'cancelled on request')],
  ['Slurm did not preempt it', ending('DONE-FAILED', 'the job was preempted')],
  ['its payload ran to its end', ending('DONE-FAILED', 'the job is lost')],
  ['no fault accounts', (evidence) => (ending('ABORTED', '')(evidence), evidence.runs.pop())],
  ['ran as batch jobs 7, 7', ({ runs }) => runs.push(runs[0])],
  ['acknowledged as J, and ran as K', ({ runs }) => runs.unshift({ ...runs[0], id: 'K' })],
  ['has no record', ({ records }) => records.pop()],
  ['has 2 records', ({ records }) => records.push(records[0])],
  ["Slurm's log has not", ({ records }) => records[0].endTime++],
  ['folder f', ({ leftovers }) => leftovers.push('folder f')],
  ['ended by itself', ({ deaths }) => deaths.push({ at: 15, hadServed: true })],
])('notices "%s"', (breach, spoil) => {
  const evidence = sound();
  spoil(evidence);
  expect(breachesOf(evidence)).toContainEqual(expect.stringContaining(breach));
});

it('takes a node failure for a lost launch only while the controller was stopped', () => {
  const evidence = { ...sound(), runs: [], records: [], faults: [] };
  ending('DONE-FAILED', 'the node that ran the job failed')(evidence);
  evidence.completions[0].state = 'NODE_FAIL';
  expect(breachesOf(evidence)).toEqual([expect.stringContaining('no fault accounts')]);
  evidence.faults.push({ kind: 'outage', variant: 'stopped', from: 0, to: 30 });
  expect(breachesOf(evidence)).toEqual([]);
});

it("takes a cancellation for Slurm's own only if the job's id was reused, and Slurm logged it", () => {
  const evidence = { ...sound(), reusedIds: ['7'] };
  const breach = [expect.stringContaining('nobody cancelled it')];
  ending('CANCELLED', 'cancelled in the batch system')(evidence);
  expect(breachesOf(evidence)).toEqual(breach);
  evidence.completions[0].state = 'CANCELLED';
  expect(breachesOf(evidence)).toEqual([]);
  expect(breachesOf({ ...evidence, reusedIds: ['8'] })).toEqual(breach);
});

it('makes the same plan of the same seed, with as many kills as asked', () => {
  const size = { jobs: 50, kills: 9 };
  expect(plan(4, size)).toEqual(plan(4, size));
  expect(plan(4, size).faults).not.toEqual(plan(5, size).faults);
  expect(plan(4, size).faults.filter(({ kind }) => kind === 'kill')).toHaveLength(9);
});
