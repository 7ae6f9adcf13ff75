import { once } from 'node:events';
import { connect } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { expect } from 'vitest';
import { eventually, shellJob } from './ce.js';

/** Below the ports that the tests' own servers take. */
export const SERVICES = { firstPort: 12_000, lastPort: 19_999 };

/** Perl comes with every Debian, and unlike this Node.js it is where a job's account can run it. */
const server = (handler) =>
  `exec perl -MIO::Socket::INET -e '$SIG{CHLD} = "IGNORE";
  $l = IO::Socket::INET->new(LocalAddr => "127.0.0.1:$ENV{CREMA_SERVICE_PORT}", Listen => 128, ReuseAddr => 1) or die;
  while (1) { $c = $l->accept or next; fork or do { ${handler}; exit }; close $c }'`;

export const ECHO = server('print $c $_ while sysread $c, $_, 65536');
/** Says its secret, and hangs up. */
export const TELLER = server('print $c $ENV{CREMA_SERVICE_SECRET}');

export const serviceJob = (script, more = '') => shellJob(script, `Service = true; ${more}`);

export const untilReady = (ce, { id }) =>
  eventually(async () => {
    const { json } = await ce.http('GET', `/jobs/${id}/service`);
    expect(json).toMatchObject({ isReady: true });
    return json;
  }, 90_000);

export async function dial(port) {
  const socket = connect({ port, host: '127.0.0.1' }).on('error', () => {});
  await once(socket, 'connect');
  return socket;
}

/** Sends it, and gives all that comes back. */
export const exchange = async (port, data) => buffer((await dial(port)).end(data));
