import { codeOf, CremaError } from '../../base/errors.js';
import { together } from '../../base/turns.js';
import type { XmlElement } from '../../base/xml-reader.js';
import { element, type Markup } from '../../base/xml.js';
import { uploadsOf } from '../jobs/admission.js';
import type { Job } from '../store/jobs.js';
import { Fault, faultOf } from './faults.js';
import { BOOLEAN, Fields, ID } from './fields.js';
import type { Call } from './operation.js';
import { fullJobIdOf } from './views.js';

const MAX_DESCRIPTIONS = 1000;

function readDescription(source: XmlElement) {
  const fields = new Fields(source, ['JDL', 'delegationId', 'delegationProxy', 'leaseId', 'autoStart']);
  return {
    label: source.attribute('jobDescriptionId'),
    // Untrimmed, so that messages give the lines of the user's file.
    jdl: fields.one('JDL').rawText,
    delegationId: fields.optional('delegationId', ID),
    hasProxy: fields.all('delegationProxy').some(({ text }) => text !== ''),
    leaseId: fields.optional('leaseId', ID),
    autoStart: fields.optional('autoStart', BOOLEAN) ?? true,
  };
}

type Description = ReturnType<typeof readDescription>;

export async function registerAll(call: Call): Promise<Markup[]> {
  const list = new Fields(call.request, ['jobDescriptionList']).all('jobDescriptionList', MAX_DESCRIPTIONS);
  if (list.length === 0)
    throw new CremaError('invalid-input', 'JobRegisterRequest needs a jobDescriptionList');
  call.holdJobs(list.length);
  const descriptions = list.map(readDescription);
  const outcomes = await together(descriptions, (one) => register(call, one).catch(call.failureOf));

  // These are about the caller or the CE, and so the whole call's, unless that would hide a job that was made.
  const isGeneral = (outcome: Job | CremaError): outcome is CremaError =>
    outcome instanceof CremaError && ['not-accepting', 'forbidden'].includes(outcome.code);
  const [first] = outcomes;
  if (first && isGeneral(first) && outcomes.every(isGeneral)) throw first;
  // The original client fails on a result without the attribute.
  return outcomes.map((outcome, index) =>
    element(
      'result',
      { jobDescriptionId: descriptions[index]?.label ?? index },
      outcome instanceof CremaError
        ? faultOf('registration', call.method, outcome)
        : fullJobIdOf(call, outcome),
    ),
  );
}

async function register(call: Call, description: Description): Promise<Job> {
  const { jobs, leases, caller } = call;
  const { hasProxy, leaseId, autoStart } = description;
  if (hasProxy) {
    const remedy = 'delegate with getProxyReq and putProxy, and give the delegationId';
    throw new Fault('DelegationProxyFault', 'invalid-input', `a private key must not travel; ${remedy}`);
  }
  if (leaseId === undefined) return submit(call, description);

  await underLease(() => leases.get(caller, leaseId));
  // It starts only once it has its lease, so that no crash leaves it running without one.
  const job = await submit(call, { ...description, autoStart: false });
  try {
    await underLease(() => leases.bind(caller, job.id, leaseId));
    const hasUploads = uploadsOf(jobs.details(caller, job.id).description.spec).length > 0;
    return autoStart && !hasUploads ? await jobs.start(caller, job.id) : job;
  } catch (error) {
    await jobs.purge(caller, job.id);
    throw error;
  }
}

/** The job service judges the delegation, so that its refusal is in the audit log. CREAM has two faults for it. */
async function submit({ jobs, delegations, caller }: Call, description: Description): Promise<Job> {
  const { jdl, delegationId: id, autoStart } = description;
  try {
    return await jobs.submit(caller, { jdl, delegationId: id, autoStart });
  } catch (error) {
    if (id === undefined || codeOf(error) !== 'not-found') throw error;
    throw delegations.find(caller.identity.owner, id)
      ? new Fault('DelegationProxyFault', 'not-found', `the proxy of delegation ${id} has expired; renew it`)
      : new Fault(
          'DelegationIdMismatchFault',
          'not-found',
          `you have no delegation ${id}; delegate a proxy first`,
        );
  }
}

async function underLease(step: () => unknown): Promise<void> {
  try {
    await step();
  } catch (error) {
    if (!(error instanceof CremaError) || error.code !== 'not-found') throw error;
    throw new Fault('LeaseIdMismatchFault', error.code, error.message);
  }
}
