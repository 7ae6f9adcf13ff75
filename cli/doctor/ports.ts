import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { get } from 'node:https';
import { createServer } from 'node:net';
import { TLSSocket } from 'node:tls';
import { z } from 'zod';
import { codeOf, messageOf } from '../../base/errors.js';
import { health } from '../../ce-server/rest/admin-schemas.js';
import { failure, type Finding, ok, warning } from './finding.js';
import type { Site } from './site.js';

interface Address {
  readonly host: string;
  readonly port: number;
}

const ANSWER_MS = 10_000;
const MAX_HEALTH_BYTES = 4096;
const LOOPBACK = /^(localhost|127\.[\d.]+|::1)$/i;
const WILDCARDS: Readonly<Record<string, string>> = { '0.0.0.0': '127.0.0.1', '::': '::1' };

const REMEDIES: Readonly<Record<string, string>> = {
  EADDRINUSE: 'stop the program that has it (ss -ltnp names it), or choose another port',
  EACCES: 'choose a port over 1023',
};

/** The server may be of another release, with other checks. */
const anyRelease = health.extend({ checks: z.record(z.string(), health.shape.status).default({}) });

const written = ({ host, port }: Address) => `${host.includes(':') ? `[${host}]` : host}:${port}`;

/** Why the server could not listen there. */
async function obstacleAt({ host, port }: Address): Promise<unknown> {
  const server = createServer((socket) => socket.destroy());
  try {
    await once(server.listen(port, host), 'listening');
    await once(server.close(), 'close');
    return undefined;
  } catch (error) {
    return error;
  }
}

/** The CE that listens there, if one does. Nothing secret is sent, and the caller judges its certificate. */
async function ceAt({ host, port }: Address) {
  const target = { host: WILDCARDS[host] ?? host, port, path: '/health' };
  const request = get({
    ...target,
    agent: false,
    rejectUnauthorized: false,
    signal: AbortSignal.timeout(ANSWER_MS),
  });
  request.on('error', () => undefined);
  try {
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    if (!(response.socket instanceof TLSSocket)) return undefined;
    const { fingerprint256 } = response.socket.getPeerCertificate();
    let text = '';
    for await (const chunk of response) if ((text += String(chunk)).length > MAX_HEALTH_BYTES) break;
    return { ...anyRelease.parse(JSON.parse(text)), fingerprint256 };
  } catch {
    return undefined;
  } finally {
    request.destroy();
  }
}

export async function* checkPorts(site: Site): AsyncGenerator<Finding> {
  const { https, ldap, site: own } = site.config;
  const hosts = [https.listen.host, ldap.listen.host];
  if (
    https.listen.port === ldap.listen.port &&
    (hosts[0] === hosts[1] || hosts.some((host) => host in WILDCARDS))
  ) {
    yield failure(`https.listen and ldap.listen both name port ${https.listen.port}`, 'give each its own');
    return;
  }

  let ce;
  for (const [key, address] of Object.entries({ 'https.listen': https.listen, 'ldap.listen': ldap.listen })) {
    const obstacle = await obstacleAt(address);
    const isTaken = codeOf(obstacle) === 'EADDRINUSE';
    if (isTaken && address === https.listen) ce = await ceAt(address);
    if (obstacle === undefined) yield ok(`${written(address)} is free for ${key}`);
    // A server that could not have both ports would have ended.
    else if (isTaken && ce) yield ok(`Crema ${ce.version} is serving on ${written(address)}`);
    else {
      const remedy = REMEDIES[codeOf(obstacle) ?? ''] ?? 'name an address of this machine, or 0.0.0.0';
      yield failure(`${key} cannot be used: ${messageOf(obstacle)}`, remedy);
    }
  }

  if (LOOPBACK.test(https.listen.host) && !LOOPBACK.test(own.hostname)) {
    yield warning(
      `https.listen is on loopback, where no other machine reaches ${own.hostname}`,
      `set it to "0.0.0.0:${https.listen.port}"`,
    );
  }
  if (ce && ce.status !== 'ok') {
    const unwell = Object.entries(ce.checks).flatMap(([name, status]) => (status === 'ok' ? [] : name));
    yield (ce.status === 'failing' ? failure : warning)(
      `the running server is ${ce.status}, by its check of ${unwell.join(', ')}`,
      'crema admin health -c, with this configuration, says why',
    );
  }
  if (ce && ce.fingerprint256 !== (await site.host()).certificate.fingerprint256) {
    yield failure(
      `the running server has another certificate than ${https.cert}`,
      'see its log: it cannot use the new files, or it runs with another configuration',
    );
  }
}
