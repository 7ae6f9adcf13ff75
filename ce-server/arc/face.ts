import express, { type RequestHandler, type Response } from 'express';
import { CremaError } from '../../base/errors.js';
import { readText } from '../body.js';
import { callOn, type FaceParts, refusals, unexpected } from '../face.js';
import { expected } from '../http-status.js';
import { delegationRoutes } from './delegation-routes.js';
import { infoRoutes } from './info.js';
import { jobRoutes } from './job-routes.js';
import { AREX, MAX_BODY_BYTES, parameter, type Route, VERSIONS } from './route.js';
import { sessionRoutes } from './session-routes.js';

export const ARC_ROUTES: readonly Route[] = [
  ...infoRoutes,
  ...delegationRoutes,
  ...jobRoutes,
  ...sessionRoutes,
];

const MAX_PHRASE_LENGTH = 1000;

/** The REST interface of NorduGrid's ARC CE. */
export function arcFace({ services, gate, glue, log }: FaceParts): express.Router {
  const answer =
    ({ action, handle }: Route): RequestHandler =>
    async (request, response, next) => {
      const { version = '1.0', id } = request.params;
      if (!VERSIONS.includes(String(version)))
        throw new CremaError(
          'not-found',
          `this CE has versions ${VERSIONS.join(' and ')} of ARC's interface`,
        );
      if (action !== undefined && action !== parameter({ request }, 'action')) {
        next();
        return;
      }
      const caller = gate.admit(request);
      const visit = gate.enter(request, caller);
      try {
        await handle(
          callOn(services, {
            glue,
            request,
            response,
            id: String(id),
            caller,
            authorise: () => gate.admit(request),
            text: () => readText(request, MAX_BODY_BYTES, visit),
            holdJobs: visit.holdJobs,
            failureOf: (error: unknown) => expected(error) ?? unexpected(log, error),
          }),
        );
      } finally {
        visit.leave();
      }
    };

  const router = express.Router();
  // Before any body is read, so that a stranger costs nothing.
  router.use(AREX, async (request, _response, next) => {
    await gate.authenticate(request);
    gate.admit(request);
    next();
  });
  for (const route of ARC_ROUTES) router[route.method](route.path, answer(route));
  for (const path of new Set(ARC_ROUTES.map((route) => route.path))) router.all(path, notImplemented(path));
  router.use(AREX, () => {
    throw new CremaError('not-found', `there is nothing at this path; ARC's interface is ${AREX}/rest/1.0`);
  });
  return router.use(
    AREX,
    refusals(log, ({ message }, response, { method }) => {
      // ARC's client takes a conflict of an upload for a missing folder, and would report that instead.
      if (method === 'PUT' && response.statusCode === 409) response.status(403);
      refuse(response, message);
    }),
  );
}

function notImplemented(path: string): RequestHandler {
  const operations = ARC_ROUTES.filter((route) => route.path === path).map(
    ({ method, action }) => `${method.toUpperCase()}${action === undefined ? '' : ` ?action=${action}`}`,
  );
  return (_request, response) =>
    refuse(response.status(501), `this path takes only ${operations.join(', ')}`);
}

/** Clients show the status line and drop the body, so the cause goes in both. */
function refuse(response: Response, message: string): void {
  response.statusMessage = message
    .slice(0, MAX_PHRASE_LENGTH)
    .replace(/\s+/g, ' ')
    .replace(/[^ -~]/g, '?');
  response.type('text/plain').send(`${message}\n`);
}
