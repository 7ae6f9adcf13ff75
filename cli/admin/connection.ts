import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { userInfo } from 'node:os';
import { text } from 'node:stream/consumers';
import { codeOf, CremaError, messageOf } from '../../base/errors.js';
import { OPERATOR_HEADER, socketAddressOf } from '../../ce-server/admin/socket-path.js';
import { stateDirOf } from '../../ce-server/config/load.js';
import { API } from '../../ce-server/rest/route.js';
import { findCredentials } from '../../client/credentials.js';
import { gridEnvironment } from '../../client/environment.js';
import { type Call, refusalOf, Transport } from '../../client/transport.js';
import { readTrustedCas } from '../../security/credential.js';
import { noteRetry } from '../jobs.js';

/** Makes one call of the REST API. */
export type Ask = <Result>(call: Pick<Call, 'method' | 'path' | 'json'>) => Promise<Result>;

const SILENCE_MS = 600_000;

/** With an administrator's proxy or certificate. */
export function overHttps(url: string): Ask {
  try {
    const cas = readTrustedCas(gridEnvironment().certDir);
    const transport = new Transport(url, findCredentials({}), cas, { onRetry: noteRetry });
    return (call) => transport.json(call);
  } catch (error) {
    if (!(error instanceof CremaError)) throw error;
    throw new CremaError(
      error.code,
      `${error.message}\nOn the CE's host, -c CONFIGURATION needs no credential.`,
    );
  }
}

/** Through the server's socket. */
export function onHost(configFile: string): Ask {
  const stateDir = stateDirOf(configFile);
  return async <Result>(call: Call) => {
    const response = await send(stateDir, call).catch((error: unknown) => {
      throw unreachable(stateDir, error);
    });
    if ((response.statusCode ?? 0) >= 300) throw await refusalOf(response, stateDir);
    const body = await text(response);
    return (body === '' ? undefined : JSON.parse(body)) as Result;
  };
}

async function send(stateDir: string, { method, path, json }: Call): Promise<IncomingMessage> {
  const { path: socketPath, release } = socketAddressOf(stateDir);
  const headers = { [OPERATOR_HEADER]: encodeURI(process.env.SUDO_USER ?? userInfo().username) };
  const outgoing = request({
    socketPath,
    method,
    path: API + path,
    headers,
    agent: false,
    timeout: SILENCE_MS,
  });
  outgoing.on('timeout', () => outgoing.destroy(new Error(`no answer for ${SILENCE_MS / 1000} s`)));
  const answered = once(outgoing.end(json === undefined ? '' : JSON.stringify(json)), 'response');
  return ((await answered.finally(release)) as [IncomingMessage])[0];
}

function unreachable(stateDir: string, error: unknown): CremaError {
  const code = codeOf(error) ?? '';
  if (code === 'EACCES')
    return new CremaError(
      'forbidden',
      `this account may not enter ${stateDir}/admin; run this as the server's account or as root`,
    );
  const isDown = ['ENOENT', 'ECONNREFUSED'].includes(code);
  return new CremaError(
    'unavailable',
    isDown
      ? `no server is running on ${stateDir}; start it, or name the configuration that it runs with`
      : `cannot reach the server on ${stateDir}: ${messageOf(error)}`,
  );
}
