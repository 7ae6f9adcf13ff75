import { CremaError } from '../../base/errors.js';
import * as schemas from './admin-schemas.js';
import { route } from './route.js';

export const monitoringRoutes = [
  route({
    method: 'get',
    path: '/health',
    summary: 'Whether the CE is well: 200, or 503 while it is failing',
    access: 'public',
    result: 'application/json',
    jsonResult: schemas.health,
    handle({ health, response }) {
      const summary = health.summary();
      response.status(summary.status === 'failing' ? 503 : 200).json(summary);
    },
  }),
  route({
    method: 'get',
    path: '/metrics',
    summary: 'Prometheus metrics, for administrators and the addresses in `metrics.allow`',
    access: 'public',
    result: 'text/plain',
    async handle({ metrics, caller, request, response }) {
      const isAdmin = () => {
        try {
          return caller().isAdmin;
        } catch (error) {
          if (error instanceof CremaError) return false;
          throw error;
        }
      };
      const { type, text } = await metrics.scrape(request.socket.remoteAddress ?? '', isAdmin);
      response.setHeader('Content-Type', type).end(text);
    },
  }),
];
