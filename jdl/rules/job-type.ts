import type { Description } from '../description.js';
import { quote } from '../text.js';

const COMPOUND = 'is a compound job';
const RETIRED = 'needs a WMS, and is not supported; use "Normal"';

/** By attribute: the types that run, and why each of the other known ones does not. */
const TYPES = [
  {
    name: 'Type',
    supported: ['Job'],
    refusals: new Map([
      ['dag', COMPOUND],
      ['collection', COMPOUND],
      ['parametric', 'is a JobType; write JobType = "Parametric";'],
    ]),
  },
  {
    name: 'JobType',
    supported: ['Normal', 'MPI', 'Mpich'],
    refusals: new Map([
      ['parametric', COMPOUND],
      ['interactive', 'needs a WMS, and is not supported; write Service = true; and use crema connect'],
      ['checkpointable', RETIRED],
      ['partitionable', RETIRED],
    ]),
  },
] as const;

/** Stops at any job but a plain one: the other rules, such as needing an Executable, would not be true of it. */
export function checkJobType(job: Description): void {
  const elsewhere = job.report.isInNode
    ? 'which cannot be a node of another; submit it by itself'
    : 'which cannot come through this interface; give it to crema submit, or to the REST API';
  for (const { name, supported, refusals } of TYPES) {
    const type = job.located(name);
    if (!type || supported.some((known) => known.toLowerCase() === type.value.toLowerCase())) continue;
    const problem =
      refusals.get(type.value.toLowerCase()) ?? `is not known; write ${name} = "${supported[0]}";`;
    const why = problem === COMPOUND ? `${problem}, ${elsewhere}` : problem;
    job.report.fail(type.offset, `${name} ${quote(type.value)} ${why}`);
  }
  const nodes = job.offsetOf('Executable') === undefined ? job.offsetOf('Nodes') : undefined;
  if (nodes !== undefined)
    job.report.fail(nodes, 'a job with Nodes needs Type = "DAG"; or Type = "Collection";');
  const schedule = job.located('Schedule');
  if (schedule) job.report.fail(schedule.offset, `Schedule makes a repeating job, ${elsewhere}`);
}
