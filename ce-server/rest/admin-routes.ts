import * as schemas from './admin-schemas.js';
import { detailsView } from './detail-routes.js';
import { API, route } from './route.js';

export const adminRoutes = [
  route({
    method: 'get',
    path: `${API}/admin/health`,
    summary: 'What each check of /health found; for administrators',
    result: schemas.healthDetails,
    handle: ({ health, caller }) => health.details(caller()),
  }),
  route({
    method: 'get',
    path: `${API}/admin/bans`,
    summary: 'The bans in force; for administrators',
    result: schemas.banList,
    handle: ({ bans, caller }) => ({ bans: bans.list(caller()) }),
  }),
  route({
    method: 'post',
    path: `${API}/admin/bans`,
    summary: 'Ban a user or a group, and cancel their waiting jobs; for administrators',
    body: schemas.newBan,
    status: 201,
    result: schemas.ban,
    handle: ({ bans, caller, body }) => bans.add(caller(), body.name, body.reason),
  }),
  route({
    method: 'delete',
    path: `${API}/admin/bans/:id`,
    summary: 'Lift a ban; for administrators',
    status: 204,
    async handle({ bans, caller, id }) {
      await bans.remove(caller(), id);
    },
  }),
  route({
    method: 'get',
    path: `${API}/admin/outbox`,
    summary: 'The usage that APEL has not had yet; for administrators',
    result: schemas.outbox,
    handle: ({ outbox, caller }) => outbox.status(caller()),
  }),
  route({
    method: 'post',
    path: `${API}/admin/outbox/send`,
    summary: 'Publish it now, and say how that went; for administrators',
    result: schemas.publishRun,
    handle: ({ outbox, caller }) => outbox.send(caller()),
  }),
  route({
    method: 'get',
    path: `${API}/admin/jobs/:id`,
    summary: "A job's attempts, script, usage and audit trail, even after its purge; for administrators",
    result: schemas.jobStory,
    async handle(call) {
      const { isKept, ...story } = await call.stories.tell(call.caller(), call.id);
      return { ...story, job: isKept ? detailsView(call) : null };
    },
  }),
  route({
    method: 'post',
    path: `${API}/admin/reload`,
    summary: 'Read the configuration again, as on SIGHUP; for administrators',
    result: schemas.reload,
    handle: ({ reloader, caller }) => reloader.reload(caller()),
  }),
];
