import type { AcceleratorType } from '../../accelerators/model.js';
import { type Month, wallSecondsByMonth } from '../months.js';
import type { Allocation, UsageRecord } from '../record.js';
import { decimal, entriesOf, type Fields, text, whole } from './fields.js';
import { localJobIdOf } from './job.js';
import type { Envelope, Form } from './message.js';

/** An earlier month gets the message rejected, and an earlier start can only mean "unknown". */
const YEAR_2000 = 946_684_800;

export const ACCELERATOR_TYPES: Record<AcceleratorType, string> = {
  GPU: 'GPU',
  FPGA: 'FPGA',
  MIC: 'Other',
  DSP: 'Other',
};

/** One device of one job in one month. */
interface Holding extends Month {
  readonly job: UsageRecord;
  readonly device: Allocation;
  /** Counts the job's devices from 0. */
  readonly index: number;
  readonly seconds: number;
  readonly busyShare?: number;
}

const FIELDS: Fields<Holding> = {
  MeasurementMonth: whole(({ month }) => month),
  MeasurementYear: whole(({ year }) => year),
  AssociatedRecordType: text(() => 'job'),
  // Part of APEL's key, so each device needs its own.
  AssociatedRecord: text(({ job, index }) => `${localJobIdOf(job)}/${index}`),
  GlobalUserName: text(({ job }) => job.dn),
  // Required, and the `None` of job records is rejected here.
  FQAN: text(({ job }) => job.fqan ?? job.vo ?? 'unknown'),
  SiteName: text(({ job }) => job.site),
  Count: decimal(({ device }) => device.cardFraction ?? 1),
  AvailableDuration: whole(({ seconds }) => seconds),
  ActiveDuration: whole(({ seconds, busyShare }) =>
    busyShare === undefined ? undefined : seconds * busyShare,
  ),
  Type: text(({ device }) => ACCELERATOR_TYPES[device.type]),
  Model: text(({ device }) => device.model),
};

/** EGI's JSON accelerator messages, one on each line. */
export const ACCELERATOR_ENVELOPE: Envelope = {
  head: '{"Type":"APEL-accelerator-message","Version":"0.1","UsageRecords":[',
  separator: ',',
  tail: ']}\n',
  limit: 1000,
};

export const ACCELERATOR: Form<UsageRecord> = {
  ...ACCELERATOR_ENVELOPE,
  *entries(jobs, warnings) {
    for (const job of jobs) {
      const flaws = new Set<string>();
      for (const holding of holdingsOf(job))
        yield JSON.stringify(Object.fromEntries(entriesOf(FIELDS, holding, (flaw) => flaws.add(flaw))));
      for (const flaw of flaws) warnings.add(flaw, job);
    }
  },
};

/** APEL's summariser adds up durations without regard to Count, so it is right only for single devices. */
function* holdingsOf(job: UsageRecord): Iterable<Holding> {
  if (job.accelerators.length === 0) return;
  const startTime = job.startTime < YEAR_2000 ? job.endTime - job.wallSeconds : job.startTime;
  for (const { year, month, seconds } of wallSecondsByMonth({ ...job, startTime })) {
    let index = 0;
    for (const device of job.accelerators) {
      for (let nth = 0; nth < device.count; nth++)
        yield { job, device, index: index++, year, month, seconds, busyShare: busyShareOf(job, device, nth) };
    }
  }
}

/** The mean over the devices that were measured. APEL cannot say "at least", so a lower bound is no figure. */
function busyShareOf({ wallSeconds }: UsageRecord, { use }: Allocation, nth: number): number | undefined {
  if (use?.busySeconds === undefined || use.isPartial || nth >= use.devices) return undefined;
  return Math.min(use.busySeconds / use.devices / Math.max(wallSeconds, 1), 1);
}
