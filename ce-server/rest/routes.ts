import { z } from 'zod';
import { adminRoutes, monitoringRoutes } from './admin-routes.js';
import { connectRoutes } from './connect-routes.js';
import { detailRoutes } from './detail-routes.js';
import { draftRoutes } from './draft-routes.js';
import { fileRoutes } from './file-routes.js';
import { jobRoutes } from './job-routes.js';
import { openApiDocument } from './openapi.js';
import { policyRoutes } from './policy-routes.js';
import { API, type Route, route } from './route.js';
import * as schemas from './schemas.js';
import { signInRoutes } from './sign-in-routes.js';
import { siteRoutes } from './site-routes.js';
import { usageRoutes } from './usage-routes.js';
import { delegationView } from './views.js';
import { workflowRoutes } from './workflow-routes.js';
import { wrapperRoutes } from './wrapper-routes.js';

const delegationRoutes = [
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

const serviceRoutes = [
  route({
    method: 'get',
    path: `${API}/openapi.json`,
    summary: 'This API, in OpenAPI 3.1',
    access: 'public',
    result: z.looseObject({}),
    handle: ({ addresses }) => openApiDocument(ROUTES, addresses.url),
  }),
];

export const ROUTES: readonly Route[] = [
  ...jobRoutes,
  ...detailRoutes,
  ...workflowRoutes,
  ...fileRoutes,
  ...connectRoutes,
  ...delegationRoutes,
  ...usageRoutes,
  ...policyRoutes,
  ...draftRoutes,
  ...siteRoutes,
  ...signInRoutes,
  ...adminRoutes,
  ...serviceRoutes,
  ...monitoringRoutes,
  ...wrapperRoutes,
];
