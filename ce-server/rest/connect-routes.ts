import { addAbortSignal } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import { bodyChunks, sendStream } from '../streams.js';
import { untilClosed } from './followers.js';
import { API, route } from './route.js';

const reach = z.discriminatedUnion('isReady', [
  z.object({ isReady: z.literal(false), reason: z.string() }),
  z.object({ isReady: z.literal(true), node: z.string(), port: z.int(), secret: z.string() }),
]);

export const connectRoutes = [
  route({
    method: 'get',
    path: `${API}/jobs/:id/service`,
    summary: 'Whether a service answers, with its secret',
    access: 'client',
    result: reach,
    handle: ({ connections, caller, id }) => connections.reach(caller(), id),
  }),
  route({
    method: 'post',
    path: `${API}/jobs/:id/connection`,
    summary: "One TCP connection to a service: the request's body and the answer's flow at the same time",
    access: 'client',
    body: 'application/octet-stream',
    result: 'application/octet-stream',
    async handle(call) {
      const closed = untilClosed(call);
      const socket = addAbortSignal(closed, await call.connections.open(call.caller(), call.id));
      // The body is unfinished whenever the service hangs up first.
      call.response.shouldKeepAlive = false;
      const sending = pipeline(async function* () {
        for await (const chunk of bodyChunks(call)) {
          call.authorise();
          yield chunk;
        }
      }, socket);
      // It destroys the socket if it fails, which ends the answer too.
      sending.catch(() => undefined);
      await sendStream(call, 'application/octet-stream', socket).catch(() => call.response.destroy());
    },
  }),
  route({
    method: 'post',
    path: `${API}/attempts/:id/service`,
    summary: "For the job wrapper: a service's port and secret, given the ports that its node has in use",
    access: 'job-secret',
    body: 'text/plain',
    result: 'text/plain',
    async handle({ connections, wrapper, body, response }) {
      const busy = typeof body === 'string' ? body.split(' ').map(Number) : [];
      const { port, secret } = await connections.assign(wrapper(), busy);
      response.type('text/plain').end(`${port} ${secret}\n`);
    },
  }),
];
