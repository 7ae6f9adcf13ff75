// The small types of CREAM's schema.
import { isoTime } from '../../base/iso-time.js';
import { element, type Markup } from '../../base/xml.js';
import type { Addresses } from '../addresses.js';
import type { JobState } from '../jobs/states.js';
import type { Lease } from '../store/leases.js';
import type { Kind } from './fields.js';
import { SERVICES_PATH } from './operation.js';

export const JOBS_PATH = `${SERVICES_PATH}/CREAM2`;
export const TYPES = 'http://glite.org/2007/11/ce/cream/types';
/** CREAM's word for a value that is not known. */
export const UNKNOWN = 'N/A';

export const STATE_NUMBERS: Readonly<Record<JobState, number>> = {
  REGISTERED: 0,
  PENDING: 1,
  IDLE: 2,
  RUNNING: 3,
  'REALLY-RUNNING': 4,
  CANCELLED: 5,
  HELD: 6,
  'DONE-OK': 7,
  'DONE-FAILED': 8,
  ABORTED: 10,
};

/** CREAM has two more names, which no job is ever shown with. */
export const STATE: Kind<JobState[]> = {
  expected: `one of ${Object.keys(STATE_NUMBERS).join(', ')}`,
  read(text) {
    const name = text.toUpperCase();
    if (Object.hasOwn(STATE_NUMBERS, name)) return [name as JobState];
    return name === 'PURGED' || name === 'UNKNOWN' ? [] : undefined;
  },
};

type Values = Readonly<Record<string, string | number | null | undefined>>;

const entriesOf = (values: Values) =>
  Object.entries(values).flatMap(([name, value]) => (value == null ? [] : [{ name, value }]));

/** An element for each value that there is, in this order. */
export const leaves = (values: Values): Markup[] =>
  entriesOf(values).map(({ name, value }) => element(name, {}, value));

export const properties = (values: Values): Markup[] =>
  entriesOf(values).map((entry) => element('property', {}, leaves(entry)));

export const jobIdOf = ({ url }: Addresses, id: string): Markup[] =>
  leaves({ id, creamURL: url + JOBS_PATH });

export const leaseOf = ({ id, expiresAt }: Lease): Markup[] =>
  leaves({ leaseId: id, leaseTime: isoTime(expiresAt) });
