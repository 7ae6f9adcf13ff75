import { untilClosed } from './followers.js';
import { API, route } from './route.js';
import * as schemas from './usage-schemas.js';

export const usageRoutes = [
  route({
    method: 'get',
    path: `${API}/usage`,
    summary: 'A usage report, as JSON or CSV',
    access: 'usage',
    query: schemas.reportQuery,
    result: 'text/csv',
    jsonResult: schemas.report,
    async handle(call) {
      const { usage, caller, query, response } = call;
      const text = await usage.report(caller(), query, untilClosed(call));
      response.type(query.format === 'json' ? 'json' : 'csv').send(text);
    },
  }),
  route({
    method: 'get',
    path: `${API}/usage/records`,
    summary: 'For an accounting portal: the usage records after a cursor',
    access: 'usage',
    query: schemas.recordQuery,
    result: 'application/json',
    jsonResult: schemas.recordPage,
    handle({ usage, caller, query, response }) {
      const page = usage.records(caller(), query.cursor, query.limit);
      response.type('json').end(page);
    },
  }),
];
