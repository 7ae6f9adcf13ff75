import { z } from 'zod';
import { VERSION } from '../../base/package.js';
import { KEY_HEADER } from '../web/browsers.js';
import type { Raw, Route } from './route.js';
import { failure } from './schemas.js';

const CLIENT = [{ proxy: [] }, { token: [] }];
const USER = [...CLIENT, { signIn: [] }];
const SECURITY = {
  public: [],
  'job-secret': [{ jobSecret: [] }],
  link: [],
  client: CLIENT,
  user: USER,
  usage: USER,
};
const TEXT = { type: 'string' };

function jsonSchema(schema: z.ZodType, io: 'input' | 'output') {
  return { ...z.toJSONSchema(schema, { io }), $schema: undefined };
}

function content(body: z.ZodType | Raw, io: 'input' | 'output') {
  return typeof body === 'string'
    ? { [body]: { schema: TEXT } }
    : { 'application/json': { schema: jsonSchema(body, io) } };
}

function operationOf({
  path,
  summary,
  access,
  headers = {},
  query,
  body,
  status,
  result,
  jsonResult,
}: Route) {
  const answers = result && {
    ...content(result, 'output'),
    ...(jsonResult && content(jsonResult, 'output')),
  };
  const parameters = [
    ...[...path.matchAll(/:(\w+)/g)].map(([, name]) => ({ name, in: 'path', required: true, schema: TEXT })),
    ...Object.entries(headers).map(([name, description]) => ({
      name,
      in: 'header',
      description,
      schema: TEXT,
    })),
    ...Object.entries((query && jsonSchema(query, 'input').properties) ?? {}).map(([name, schema]) => ({
      name,
      in: 'query',
      schema,
    })),
  ];
  return {
    summary,
    security: SECURITY[access ?? 'user'],
    parameters,
    requestBody: body && { required: true, content: content(body, 'input') },
    responses: {
      [status ?? 200]: { description: 'Done', content: answers },
      default: { $ref: '#/components/responses/Failure' },
    },
  };
}

export function openApiDocument(routes: readonly Route[], url: string): Record<string, unknown> {
  const paths: Record<string, object> = {};
  for (const route of routes) {
    const path = route.path.replace(/:(\w+)/g, '{$1}');
    paths[path] = { ...paths[path], [route.method]: operationOf(route) };
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Crema', version: VERSION },
    servers: [{ url }],
    paths,
    components: {
      responses: { Failure: { description: 'Refused or failed', content: content(failure, 'output') } },
      securitySchemes: {
        proxy: { type: 'mutualTLS', description: 'An RFC 3820 proxy with its chain, or a user certificate' },
        token: { type: 'http', scheme: 'bearer', bearerFormat: 'JWT', description: 'A WLCG access token' },
        signIn: { type: 'apiKey', in: 'header', name: KEY_HEADER, description: "With the portal's cookie" },
        jobSecret: { type: 'http', scheme: 'bearer' },
      },
    },
  };
}
