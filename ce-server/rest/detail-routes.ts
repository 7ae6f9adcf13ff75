import { isoTime } from '../../base/iso-time.js';
import { VERSION } from '../../base/package.js';
import { commandsOf } from '../jobs/commands.js';
import { type JobDetails, jobDetails, serviceInfo } from './detail-schemas.js';
import { API, type Call, route } from './route.js';
import { eventView, statusView } from './views.js';

export function detailsView(call: Call): JobDetails {
  const { jobs, sandboxes, events, delegations, leases, caller, id } = call;
  const { job, description, node = null, folder = null } = jobs.details(caller(), id);
  const { jdl, spec, resources, delegationId = null } = description;
  const delegation = delegationId === null ? undefined : delegations.find(job.owner, delegationId);
  const [history, lease] = [events.history(caller(), id), leases.of(job)];
  return {
    ...statusView(call, job),
    jdl,
    asked: {
      nodes: resources.nodes,
      cpus: resources.cpus,
      gpus: resources.gpu?.count ?? 0,
      gpuModel: resources.gpu?.model?.name ?? null,
      wallSeconds: resources.wallSeconds ?? null,
    },
    gridJobId: spec.gridJobId ?? null,
    delegationId,
    proxyExpiresAt: delegation ? isoTime(delegation.expiresAt) : null,
    account: job.account,
    node,
    folder,
    lease: lease ? { id: lease.id, expiresAt: isoTime(lease.expiresAt) } : null,
    sandboxes: sandboxes.urisOf(job),
    events: history.map(eventView),
    commands: commandsOf(job, history).map(({ name, at }) => ({ name, at: isoTime(at) })),
  };
}

export const detailRoutes = [
  route({
    method: 'get',
    path: `${API}/jobs/:id/details`,
    summary: "A job's status, with its description, delegation, sandbox URIs and events",
    result: jobDetails,
    handle: detailsView,
  }),
  route({
    method: 'get',
    path: `${API}/service`,
    summary: "The CE's version, start time and ids",
    result: serviceInfo,
    handle: ({ addresses, cluster: { status } }) => ({
      version: VERSION,
      startedAt: isoTime(performance.timeOrigin),
      batchSystem: addresses.batchSystem,
      ceIds: status.inventory?.queues.map(({ name }) => addresses.ceId(name)) ?? [],
      problem: status.problem ?? null,
    }),
  }),
];
