// EMI's Compute Accounting Record 1.2. APEL loads it as a job, so it has a job's values and limits.
import { isoSeconds } from '../../base/iso-time.js';
import { element, XML_DECLARATION } from '../../base/xml.js';
import type { UsageRecord } from '../record.js';
import type { Note } from './fields.js';
import { JOB_FIELDS } from './job.js';
import type { Form } from './message.js';

const NAMESPACE = 'http://eu-emi.eu/namespaces/2012/11/computerecord';

type Value = string | number | undefined;

/** APEL sees an attribute only if it has the prefix too. */
const leaf = (name: string, value: Value, attributes?: Record<string, Value>) =>
  value === undefined ? undefined : element(`urf:${name}`, attributes, value);

const duration = (seconds: Value) => `PT${seconds ?? 0}S`;
const instant = (time: Value) => isoSeconds(Number(time) * 1000);

/** In the order of the CAR that APEL itself writes. */
function carOf(job: UsageRecord, note: Note): string {
  const field = (key: keyof typeof JOB_FIELDS) => JOB_FIELDS[key](job, note, key);
  const [id, end] = [field('LocalJobId'), instant(field('EndTime'))];
  const record = element(
    'urf:UsageRecord',
    {},
    element('urf:RecordIdentity', { 'urf:recordId': id, 'urf:createTime': end }),
    element('urf:JobIdentity', {}, leaf('LocalJobId', id)),
    element(
      'urf:UserIdentity',
      {},
      leaf('GlobalUserName', field('GlobalUserName'), { 'urf:type': 'opensslCompat' }),
      leaf('Group', field('VO')),
      leaf('GroupAttribute', field('FQAN'), { 'urf:type': 'FQAN' }),
      leaf('GroupAttribute', field('VOGroup'), { 'urf:type': 'group' }),
      leaf('GroupAttribute', field('VORole'), { 'urf:type': 'role' }),
      leaf('LocalUserId', field('LocalUserId')),
    ),
    leaf('Status', 'completed'),
    element('urf:Infrastructure', {
      'urf:type': field('InfrastructureType'),
      'urf:description': field('InfrastructureDescription'),
    }),
    leaf('WallDuration', duration(field('WallDuration'))),
    leaf('CpuDuration', duration(field('CpuDuration')), { 'urf:usageType': 'all' }),
    leaf('ServiceLevel', field('ServiceLevel'), { 'urf:type': field('ServiceLevelType') }),
    leaf('Memory', field('MemoryReal'), {
      'urf:type': 'Physical',
      'urf:metric': 'max',
      'urf:storageUnit': 'KB',
    }),
    leaf('NodeCount', field('NodeCount')),
    leaf('Processors', field('Processors')),
    leaf('EndTime', end),
    leaf('StartTime', instant(field('StartTime'))),
    leaf('MachineName', field('MachineName')),
    leaf('SubmitHost', field('SubmitHost')),
    leaf('Queue', field('Queue')),
    leaf('Site', field('Site')),
  );
  return record.toString();
}

export const CAR: Form<UsageRecord> = {
  head: `${XML_DECLARATION}<urf:UsageRecords xmlns:urf="${NAMESPACE}">\n`,
  separator: '\n',
  tail: '\n</urf:UsageRecords>\n',
  *entries(jobs, warnings) {
    for (const job of jobs) yield carOf(job, (flaw) => warnings.add(flaw, job));
  },
};
