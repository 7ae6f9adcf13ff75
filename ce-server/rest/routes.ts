import { z } from 'zod';
import { adminRoutes } from './admin-routes.js';
import { connectRoutes } from './connect-routes.js';
import { delegationRoutes } from './delegation-routes.js';
import { detailRoutes } from './detail-routes.js';
import { draftRoutes } from './draft-routes.js';
import { fileRoutes } from './file-routes.js';
import { jobRoutes } from './job-routes.js';
import { monitoringRoutes } from './monitoring-routes.js';
import { openApiDocument } from './openapi.js';
import { policyRoutes } from './policy-routes.js';
import { API, type Route, route } from './route.js';
import { signInRoutes } from './sign-in-routes.js';
import { siteRoutes } from './site-routes.js';
import { usageRoutes } from './usage-routes.js';
import { workflowRoutes } from './workflow-routes.js';
import { wrapperRoutes } from './wrapper-routes.js';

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
