import { describe, expect, it } from 'vitest';
import { ARC_ROUTES } from '../../ce-server/arc/face.js';
import { PORTS } from '../../ce-server/cream/face.js';
import { ROUTES } from '../../ce-server/rest/routes.js';
import { LOCAL, useCe } from '../support/ce.js';
import { SERVICES } from '../support/service.js';
import { ARC, REST, SOAP } from './rows.js';
import { callArc, callSoap, callStream, PRIVATE } from './walk.js';

const ce = useCe({
  config: { lrms: { ...LOCAL, slots: 32 }, services: SERVICES, workflows: { compound: true } },
});

const pathOf = (path, { name, query = '' }, { id }) => path.replace(':id', id).replace(':name', name) + query;

function restRoute({ method, path, access }) {
  const verb = method.toUpperCase();
  function call(row, thing, user) {
    const target = pathOf(path.replace('/api/v1', ''), row, thing);
    const body = row.content?.(thing);
    if (row.isStream) return callStream(ce, target, user);
    const secret = access === 'job-secret' && { alice: thing.secret, bob: thing.other.secret }[user];
    return ce.http(
      verb,
      target,
      secret ? { user: null, body, headers: { Authorization: secret } } : { user, body },
    );
  }
  return { name: `${verb} ${path}`, call, unknown: access === 'job-secret' || access === 'link' ? 401 : 403 };
}

const soapRoutes = ({ path, operations, requestSuffix }) =>
  Object.entries(operations).map(([name, { request = name + requestSuffix }]) => ({
    name,
    call: (row, thing, user) => callSoap(ce, path, request, row.content?.(thing), user),
  }));

function arcRoute({ method, path, action }) {
  const verb = method.toUpperCase();
  const plain =
    path.replace('{/new}', '').replace('{/*path}', '/:name') + (action ? `?action=${action}` : '');
  return {
    name: `${verb} ${plain.replace(/^\/arex\/rest(\/:version)?/, '')}`,
    call: (row, thing, user) =>
      callArc(ce, verb, pathOf(plain.replace(':version', '1.0'), row, thing), {
        user,
        body: row.content?.(thing),
      }),
  };
}

describe.each([
  ['REST', ROUTES.map(restRoute), REST],
  ['CREAM SOAP', PORTS.flatMap(soapRoutes), SOAP],
  ['ARC REST', ARC_ROUTES.map(arcRoute), ARC],
])('%s', (_face, routes, rows) => {
  it('has a row for each route, and a route for each row', () => {
    expect(Object.keys(rows).sort()).toEqual(routes.map(({ name }) => name).sort());
  });

  for (const { name, call, unknown = 403 } of routes) {
    it(`answers ${name} to strangers, another user and the owner as its row says`, async () => {
      const row = rows[name];
      const thing = await row.has(ce);
      const isJob = /^CREAM/.test(thing.id ?? '');
      const before = isJob && (await ce.states(thing));

      const others = [];
      for (const user of [null, 'stan', 'bob']) others.push(await call(row, thing, user));
      expect(others.map(({ status }) => status)).toEqual(
        row.isPublic ? [200, 200, 200] : [401, unknown, row.other],
      );
      for (const { text } of others) {
        // A refusal may repeat the id that it was asked for.
        expect(row.lists ? text : text.replaceAll(thing.id, '')).not.toContain(
          row.lists ? thing.id : PRIVATE,
        );
        expect(text).not.toContain('Alice');
      }
      if (isJob) expect(await ce.states(thing)).toEqual(before);

      const { status, text } = await call(row, thing, 'alice');
      expect(status, text).toBe(row.owner);
      if (row.lists) expect(text).toContain(thing.id);
      if (row.administrator) expect((await call(row, thing, 'ada')).status).toBe(row.administrator);
    });
  }
});
