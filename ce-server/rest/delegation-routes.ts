import { API, route } from './route.js';
import * as schemas from './schemas.js';
import { delegationView } from './views.js';

export const delegationRoutes = [
  route({
    method: 'post',
    path: `${API}/delegations`,
    summary: 'Begin or renew a delegation: get a certificate request to sign',
    access: 'client',
    body: schemas.delegationStart,
    status: 201,
    result: schemas.delegationRequest,
    handle: ({ delegations, caller, body }) => delegations.request(caller(), body.id),
  }),
  route({
    method: 'put',
    path: `${API}/delegations/:id`,
    summary: 'Complete a delegation with the signed proxy',
    access: 'client',
    body: schemas.delegationEnd,
    result: schemas.delegation,
    handle: async ({ delegations, caller, id, body }) =>
      delegationView(await delegations.complete(caller(), id, body.chain)),
  }),
  route({
    method: 'get',
    path: `${API}/delegations/:id`,
    summary: "A delegation's attributes and expiry",
    result: schemas.delegation,
    handle: ({ delegations, caller, id }) => delegationView(delegations.get(caller().identity.owner, id)),
  }),
  route({
    method: 'delete',
    path: `${API}/delegations/:id`,
    summary: 'Delete a delegation',
    status: 204,
    handle: ({ delegations, caller, id }) => delegations.remove(caller(), id),
  }),
];
