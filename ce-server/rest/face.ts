import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Request, Response } from 'express';
import { CremaError } from '../../base/errors.js';
import { readClientJson } from '../../base/json.js';
import { inOwnTurn } from '../../base/turns.js';
import { KiB, MiB } from '../../base/units.js';
import { MAX_REPORT_BYTES } from '../../blah/wrapper/report.js';
import { readText } from '../body.js';
import { callOn, type FaceParts, FIXED_HEADERS, refusals, setFixedHeaders, unexpected } from '../face.js';
import type { Visit } from '../policy/traffic.js';
import { KEY_PARAMETER } from '../web/browsers.js';
import { bodyOf, parseInput } from './faults.js';
import { statusRoute } from './job-routes.js';
import { matcher, patternOf } from './match.js';
import { API, type Route } from './route.js';
import { ROUTES } from './routes.js';

const MAX_JSON_BYTES = 16 * MiB;
const MAX_STRANGER_BYTES = KiB;
/** The largest bulk submission has 7,000. */
const MAX_JSON_VALUES = 10_000;
/** A hundred bodies that are longer, arriving together, would stall the server. */
const LONG_JSON = 16 * 1024;
const JSON_HEADERS = [
  ...Object.entries(FIXED_HEADERS).flat(),
  'Content-Type',
  'application/json; charset=utf-8',
];

const routeFor = matcher([
  ...ROUTES.map((route) => [patternOf(route.path), route] as const),
  // A job's id is a URL, so it should lead somewhere.
  [/^\/(?<id>CREAM\d+)$/, statusRoute],
]);

/** The REST face of the CE. It answers any request, and never rejects. */
export function restFace({ services, gate, log }: FaceParts) {
  const onUnexpected = (error: unknown) => unexpected(log, error);
  const refuse = refusals(log, (failure, response) => setFixedHeaders(response).json(bodyOf(failure)));

  return async (request: Request, response: Response): Promise<void> => {
    let visit: Visit | undefined;
    try {
      const { route, id, name } = routeFor(request.method, request.path) ?? noRoute(request);
      const { access } = route;
      const isForUsers = access !== 'job-secret' && access !== 'public' && access !== 'link';
      const admit = () => gate.admit(request, access === 'usage' || access === 'client' ? access : undefined);
      const wrapper = () =>
        services.wrappers.admit(id, request.get('Authorization')?.replace(/^Bearer /, '') ?? '');

      // Before the body is read, so that a stranger costs nothing.
      if (isForUsers) await gate.authenticate(request, 'portal');
      else if (access === 'link') await gate.authenticate(request, access);
      else if (access === 'job-secret') wrapper();
      const caller = isForUsers ? admit() : undefined;
      visit = caller && gate.enter(request, caller);

      const isRaw = typeof route.result === 'string';
      if (isRaw) setFixedHeaders(response);
      const body = route.body && (await readBody(route, request, visit));
      const result = await route.handle(
        callOn(services, {
          request,
          response,
          id,
          name,
          query: route.query && parseInput(route.query, queryOf(request), 'query'),
          body,
          // The credential may have lapsed while a body came in.
          caller: caller && !route.body ? () => caller : admit,
          wrapper,
          redeem: (link: string) => gate.redeem(request, link),
          authorise: isForUsers ? admit : wrapper,
          holdJobs: (count: number) => visit?.holdJobs(count),
          stepAside: () => visit?.leave(),
          unexpected: onUnexpected,
        }),
      );
      if (isRaw) return;
      // Reads that came in together are answered together, which takes a fifth less CPU than taking turns.
      if (request.method === 'GET') await nextTurn();
      sendJson(response, route.status ?? 200, result);
    } catch (error) {
      refuse(error, request, response, () => undefined);
    } finally {
      visit?.leave();
    }
  };
}

function noRoute({ method, path }: Request): never {
  throw new CremaError(
    'not-found',
    `there is no route ${method} ${path.slice(0, 200)}; see ${API}/openapi.json`,
  );
}

/** Without a sign-in's key, which was for the gate. */
const queryOf = ({ query }: Request) =>
  KEY_PARAMETER in query
    ? Object.fromEntries(Object.entries(query).filter(([name]) => name !== KEY_PARAMETER))
    : query;

/** Nothing for a file, which its route reads itself. */
async function readBody({ body, access }: Route, request: Request, visit?: Visit): Promise<unknown> {
  if (body === 'text/plain') return readText(request, MAX_REPORT_BYTES, visit);
  if (typeof body !== 'object') return undefined;
  const text = await readText(request, access === 'link' ? MAX_STRANGER_BYTES : MAX_JSON_BYTES, visit);
  const parse = () => parseInput(body, readClientJson(text || '{}', MAX_JSON_VALUES), 'body');
  return text.length > LONG_JSON ? inOwnTurn(parse) : parse();
}

/** In one write. Express's own takes a fifth of a small request's time, to work out these headers. */
function sendJson(response: Response, status: number, result: unknown): void {
  if (status === 204) return void response.writeHead(status, FIXED_HEADERS).end();
  const json = JSON.stringify(result);
  const headers = [...JSON_HEADERS, 'Content-Length', String(Buffer.byteLength(json))];
  response.writeHead(status, headers).end(json);
}
