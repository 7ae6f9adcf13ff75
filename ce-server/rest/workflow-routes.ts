import { isoOrNull } from '../../base/iso-time.js';
import { IDEMPOTENCY, keyOf } from './job-routes.js';
import { API, route } from './route.js';
import { jobStatus } from './schemas.js';
import { statusView } from './views.js';
import { nodePage, nodeQuery, resubmission } from './workflow-schemas.js';

export const workflowRoutes = [
  route({
    method: 'get',
    path: `${API}/jobs/:id/nodes`,
    summary: "A workflow's nodes, with their states and dependencies",
    query: nodeQuery,
    result: nodePage,
    async handle({ workflows, addresses, caller, id, query }) {
      const page = await workflows.nodes(caller(), id, query.cursor, query.limit);
      const nodes = page.nodes.map(({ name, attempts, after, job }) => {
        const { state, exitCode, reason, queue } = job;
        const endedAt = isoOrNull(job.endedAt);
        return {
          name,
          id: job.id,
          url: addresses.jobUrl(job.id),
          state,
          exitCode,
          reason,
          queue,
          endedAt,
          attempts,
          after,
        };
      });
      return { nodes, next: page.next === undefined ? null : String(page.next) };
    },
  }),
  route({
    method: 'post',
    path: `${API}/jobs/:id/resubmit`,
    summary: 'Run again the nodes of a compound job that have not succeeded',
    headers: IDEMPOTENCY,
    body: resubmission,
    result: jobStatus,
    async handle(call) {
      const request = { key: keyOf(call), delegationId: call.body.delegationId };
      return statusView(call, await call.workflows.resubmit(call.caller(), call.id, request));
    },
  }),
];
