import { CremaError } from '../../base/errors.js';
import { pathParts } from '../../jdl/rules/paths.js';
import { bodyChunks, sendFile } from '../streams.js';
import { DIAGNOSES } from './diagnose.js';
import { type Fields, timeOf, toXml } from './document.js';
import { type Call, REST, type Route, send } from './route.js';
import { type Entries, fileOf, listFolder, openFile } from './session-folder.js';

const JOB = `${REST}/jobs/:id`;
const SESSION = `${JOB}/session{/*path}`;

/** Clients send `d/` and `d//f`, and some encode the slashes. */
function pathOf({ request }: Call): string {
  return [request.params.path ?? []].flat().flatMap(pathParts).join('/');
}

async function folderAt(call: Call, path: string): Promise<Entries> {
  const entries = await listFolder(call, path);
  if (entries) return entries;
  throw new CremaError('not-found', `job ${call.id} has no file ${JSON.stringify(path.slice(0, 300))}`);
}

async function download(call: Call): Promise<void> {
  const path = pathOf(call);
  const file = await openFile(call, path);
  if (file) return sendFile(call, file);
  const entries = [...(await folderAt(call, path))];
  const named = (isFolder: boolean) =>
    entries.filter(([, size]) => (size === undefined) === isFolder).map(([name]) => name);
  send(call, 'list', { file: named(false), dir: named(true) });
}

async function upload(call: Call): Promise<void> {
  const { sessions, caller, id, request, response } = call;
  const range = request.get('Content-Range');
  const [, last, size] = /^bytes 0-(\d+)\/(\d+)$/.exec(range ?? '') ?? [];
  if (range !== undefined && Number(last) + 1 !== Number(size)) {
    // On this status ARC's client sends the file again, whole.
    response.status(501).type('text/plain').send('a file is uploaded whole, with no Content-Range\n');
    return;
  }
  await sessions.upload(
    caller,
    id,
    pathOf(call),
    bodyChunks(call),
    Number(request.get('Content-Length') ?? 0),
  );
  response.end();
}

/** WebDAV's listing, at most one level deep. Files have the time of the job's last change. */
async function propfind(call: Call): Promise<void> {
  const { request, response, jobs, caller, id, addresses } = call;
  const path = pathOf(call);
  const file = await openFile(call, path);
  const entries = file ? [] : [...(await folderAt(call, path))];
  const { createdAt, updatedAt } = jobs.get(caller, id);
  // ARC's client cuts the URL that it asked for, with a final slash, from each of these, and decodes none.
  const asked = `https://${request.get('Host') ?? new URL(addresses.url).host}${decodeURIComponent(request.path)}`;
  const url = file || asked.endsWith('/') ? asked : `${asked}/`;
  const described = (href: string, displayname: string, size: number | undefined): Fields => ({
    href,
    propstat: {
      prop: {
        displayname,
        resourcetype: size === undefined ? { collection: {} } : {},
        getcontentlength: size,
        getlastmodified: new Date(updatedAt).toUTCString(),
        creationdate: timeOf(createdAt),
      },
      status: 'HTTP/1.1 200 OK',
    },
  });
  const children = (request.get('Depth') === '0' ? [] : entries).map(([name, size]) =>
    described(url + name, name, size),
  );
  const own = described(url, path.slice(path.lastIndexOf('/') + 1), file?.size);
  response.status(207).type('text/xml');
  response.send(toXml('multistatus', { response: [own, ...children] }, 'DAV:'));
}

export const sessionRoutes: readonly Route[] = [
  { method: 'get', path: SESSION, handle: download },
  { method: 'put', path: SESSION, handle: upload },
  { method: 'propfind', path: SESSION, handle: propfind },
  {
    method: 'get',
    path: `${JOB}/diagnose/:name`,
    async handle(call) {
      const details = call.sessions.details(call.caller, call.id);
      const diagnose = DIAGNOSES.get(String(call.request.params.name));
      if (!diagnose) throw new CremaError('not-found', `diagnose has ${[...DIAGNOSES.keys()].join(', ')}`);
      await sendFile(call, fileOf(await diagnose(call, details)));
    },
  },
];
