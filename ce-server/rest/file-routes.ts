import { bodyChunks, sendFile, sendStream } from '../streams.js';
import { untilClosed } from './followers.js';
import { API, route } from './route.js';
import * as schemas from './schemas.js';

export const fileRoutes = [
  route({
    method: 'put',
    path: `${API}/jobs/:id/input/:name`,
    summary: 'Upload a file of the input sandbox',
    body: 'application/octet-stream',
    result: schemas.file,
    async handle(call) {
      const { sandboxes, request, caller, id, name } = call;
      const announced = Number(request.get('Content-Length') ?? 0);
      return { name, size: await sandboxes.upload(caller(), id, name, bodyChunks(call), announced) };
    },
  }),
  route({
    method: 'get',
    path: `${API}/jobs/:id/output`,
    summary: 'List the output sandbox of a job that has ended',
    result: schemas.fileList,
    handle: async ({ sandboxes, caller, id }) => ({ files: await sandboxes.listOutput(caller(), id) }),
  }),
  route({
    method: 'get',
    path: `${API}/jobs/:id/output/:name`,
    summary: 'Download an output file',
    headers: { Range: 'One range of bytes, answered with 206' },
    result: 'application/octet-stream',
    async handle(call) {
      const file = await call.sandboxes.openOutput(call.caller(), call.id, call.name);
      call.response.attachment(call.name);
      await sendFile(call, file);
    },
  }),
  route({
    method: 'get',
    path: `${API}/jobs/:id/logs`,
    summary: "A job's standard output or error, while it runs or after",
    query: schemas.logQuery,
    result: 'application/octet-stream',
    async handle(call) {
      const { stream, tail, follow } = call.query;
      const skipped =
        tail === undefined ? 0 : (await call.sandboxes.logSize(call.caller(), call.id, stream)) - tail;
      const offset = Math.max(call.query.offset, skipped);
      call.response.setHeader('Crema-Offset', offset);
      const chunks = call.sandboxes.logs(
        call.caller(),
        call.id,
        stream,
        offset,
        follow ? untilClosed(call) : undefined,
      );
      return sendStream(call, 'application/octet-stream', chunks);
    },
  }),
];
