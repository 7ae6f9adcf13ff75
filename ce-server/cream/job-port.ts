// The job service, CREAM2: document/literal, with every element qualified.
import { isoTime } from '../../base/iso-time.js';
import { VERSION } from '../../base/package.js';
import { element } from '../../base/xml.js';
import { isFinal, JOB_STATES, type JobState } from '../jobs/states.js';
import { queryEvents } from './event-query.js';
import { faultOf } from './faults.js';
import { BOOLEAN, Fields, ID, TIME, valueOf } from './fields.js';
import { readFilter } from './filter.js';
import type { Operation, Operations, Port } from './operation.js';
import { registerAll } from './register.js';
import { command, query, render } from './results.js';
import { jobIdOf, JOBS_PATH, leaseOf, leaves, TYPES } from './types.js';
import { jobInfoOf, jobStatusOf } from './views.js';

const LIVE = JOB_STATES.filter((state) => !isFinal(state));

/** `states` are those of the jobs that it takes when none is named. */
const jobCommand = (
  action: 'cancel' | 'purge' | 'suspend' | 'resume',
  states: readonly JobState[],
): Operation => ({
  handle: (call) =>
    command(call, readFilter(call.request), states, (id) => call.jobs[action](call.caller, id)),
});

const OPERATIONS: Operations = {
  JobRegister: { handle: registerAll },
  JobStart: {
    handle(call) {
      const filter = readFilter(call.request);
      // The original client sends this after a failed upload. Read as "all", it would start that very job.
      if (filter.ids.length === 0) return [];
      return command(call, filter, [], (id) => call.jobs.start(call.caller, id));
    },
  },
  JobCancel: jobCommand('cancel', LIVE),
  JobPurge: jobCommand('purge', ['REGISTERED', ...JOB_STATES.filter(isFinal)]),
  JobSuspend: jobCommand('suspend', ['IDLE', 'RUNNING', 'REALLY-RUNNING']),
  JobResume: jobCommand('resume', ['HELD']),
  JobStatus: { handle: (call) => query(call, readFilter(call.request), jobStatusOf) },
  JobInfo: { handle: (call) => query(call, readFilter(call.request), jobInfoOf) },
  JobList: {
    handle: (call) =>
      render(call, { ids: [] }, ({ id }) => element('result', {}, jobIdOf(call.addresses, id))),
  },
  QueryEvent: { response: 'QueryEventResult', handle: queryEvents },

  setLease: {
    async handle({ leases, caller, request }) {
      const fields = new Fields(request, ['leaseId', 'leaseTime']);
      return leaseOf(
        await leases.set(caller, fields.required('leaseId', ID), fields.required('leaseTime', TIME)),
      );
    },
  },
  getLease: { handle: ({ leases, caller, request }) => leaseOf(leases.get(caller, valueOf(request, ID))) },
  getLeaseList: {
    handle: ({ leases, caller }) => leases.list(caller).map((lease) => element('result', {}, leaseOf(lease))),
  },
  deleteLease: {
    response: null,
    handle: ({ leases, caller, request }) => leases.remove(caller, valueOf(request, ID)).then(() => []),
  },
  JobSetLeaseId: {
    handle(call) {
      const { leases, caller } = call;
      const fields = new Fields(call.request, ['newLeaseId', 'jobFilter']);
      const [leaseId, filter] = [fields.optional('newLeaseId', ID), readFilter(fields.one('jobFilter'))];
      if (leaseId !== undefined) leases.get(caller, leaseId);
      return command(call, filter, LIVE, (id) => leases.bind(caller, id, leaseId));
    },
  },

  getServiceInfo: {
    request: 'ServiceInfoRequest',
    response: 'ServiceInfoResponse',
    handle: ({ intake, addresses }) =>
      leaves({
        interfaceVersion: '2.1',
        serviceVersion: VERSION,
        description: `Crema on ${addresses.batchSystem}`,
        startupTime: isoTime(performance.timeOrigin),
        doesAcceptNewJobSubmissions: String(intake.isOpen),
        status: 'RUNNING',
      }),
  },
  acceptNewJobSubmissions: {
    request: 'acceptNewJobSubmissions',
    response: null,
    handle: ({ intake, caller, request }) => intake.set(caller, valueOf(request, BOOLEAN)).then(() => []),
  },
};

export const JOB_PORT: Port = {
  path: JOBS_PATH,
  namespace: TYPES,
  operations: OPERATIONS,
  requestSuffix: 'Request',
  bodiless: ['JobList', 'getLeaseList'],
  wrap: (name, content) => element(name, { xmlns: TYPES }, content),
  detailOf: (method, failure) => faultOf('call', method, failure),
};
