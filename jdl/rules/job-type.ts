import type { Description } from '../description.js';
import { quote } from '../text.js';

const ELSEWHERE =
  'cannot be a node of another, nor come through this interface; give it to crema submit, or to the REST API';
const COMPOUND = `is a compound job, which ${ELSEWHERE}`;
const RETIRED = 'needs a WMS, and is not supported; use "Normal"';

/** By attribute: the types that run, and why each of the other known ones does not. */
const TYPES = [
  {
    name: 'Type',
    supported: ['Job'],
    refusals: new Map([
      ['dag', COMPOUND],
      ['collection', COMPOUND],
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
  for (const { name, supported, refusals } of TYPES) {
    const type = job.located(name);
    if (!type || supported.some((known) => known.toLowerCase() === type.value.toLowerCase())) continue;
    const problem =
      refusals.get(type.value.toLowerCase()) ?? `is not known; write ${name} = "${supported[0]}";`;
    job.report.fail(type.offset, `${name} ${quote(type.value)} ${problem}`);
  }
  const schedule = job.located('Schedule');
  if (schedule) job.report.fail(schedule.offset, `Schedule makes a repeating job, which ${ELSEWHERE}`);
}
