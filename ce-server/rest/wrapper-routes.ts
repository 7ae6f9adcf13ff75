import { z } from 'zod';
import { bodyChunks, sendFile } from '../streams.js';
import { API, route } from './route.js';

const ATTEMPT = `${API}/attempts/:id`;
const named = z.object({ name: z.string().max(255) });
const logPart = z.object({
  stream: z.enum(['stdout', 'stderr', 'batch', 'gpu']),
  offset: z.coerce.number().int().min(0),
});

const textOf = (body: unknown): string => (typeof body === 'string' ? body : '');

const download = (kind: 'input' | 'earlier', summary: string) =>
  route({
    method: 'get',
    path: `${ATTEMPT}/${kind}`,
    summary,
    access: 'job-secret',
    query: named,
    result: 'application/octet-stream',
    handle: async (call) => sendFile(call, await call.wrappers.open(call.wrapper(), kind, call.query.name)),
  });

export const wrapperRoutes = [
  route({
    method: 'post',
    path: `${ATTEMPT}/report`,
    summary: "For the job wrapper: report an attempt's start or end",
    access: 'job-secret',
    body: 'text/plain',
    status: 204,
    handle: ({ wrappers, wrapper, body }) => wrappers.report(wrapper(), textOf(body)),
  }),
  route({
    method: 'post',
    path: `${ATTEMPT}/claim`,
    summary: 'For the job wrapper: claim an attempt for a batch id',
    access: 'job-secret',
    body: 'text/plain',
    status: 204,
    handle: ({ wrappers, wrapper, body }) => wrappers.claim(wrapper(), textOf(body)),
  }),
  route({
    method: 'get',
    path: `${ATTEMPT}/proxy`,
    summary: "For the job wrapper: the job's proxy, or nothing",
    access: 'job-secret',
    result: 'application/octet-stream',
    async handle({ wrappers, wrapper, response }) {
      const proxy = await wrappers.proxy(wrapper());
      if (proxy) response.type('application/octet-stream').set('Retry-After', String(proxy.againSeconds));
      response.end(proxy?.text);
    },
  }),
  download('input', 'For the job wrapper: a file of the input sandbox'),
  download('earlier', "For the job wrapper: a file of an earlier attempt's output"),
  route({
    method: 'put',
    path: `${ATTEMPT}/output`,
    summary: 'For the job wrapper: return an output file',
    access: 'job-secret',
    query: named,
    body: 'application/octet-stream',
    status: 204,
    handle: (call) => call.wrappers.storeOutput(call.wrapper(), call.query.name, bodyChunks(call)),
  }),
  route({
    method: 'put',
    path: `${ATTEMPT}/log`,
    summary: "For the job wrapper: send a part of one of the job's streams",
    access: 'job-secret',
    query: logPart,
    body: 'application/octet-stream',
    status: 204,
    handle: (call) =>
      call.wrappers.storeLog(call.wrapper(), call.query.stream, call.query.offset, bodyChunks(call)),
  }),
];
