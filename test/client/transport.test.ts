import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { expect, it, onTestFinished } from 'vitest';
import { Client } from '../../client/index.js';
import { createThrowawayPki } from '../../security/throwaway.js';
import { scratch } from '../support/scratch.js';

it('says so when a web server answers in place of a CE', async () => {
  const { hostCert, hostKey, certificates } = await createThrowawayPki(scratch(), { users: [] });
  const tls = { cert: readFileSync(hostCert), key: readFileSync(hostKey) };
  const server = createServer(tls, (_, response) => response.end('<h1>Welcome</h1>'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());

  const ce = new Client(`localhost:${server.address().port}`, { token: 't', certDir: certificates });
  await expect(ce.serviceInfo()).rejects.toMatchObject({
    code: 'internal',
    message: `${ce.url} did not answer in JSON; is it a Crema CE?`,
  });
});
