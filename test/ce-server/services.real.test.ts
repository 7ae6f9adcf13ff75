import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { buffer, text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, describe, expect, it, onTestFinished } from 'vitest';
import { eventually, gate, shellJob, useCe } from '../support/ce.js';
import { CREMA } from '../support/cli.js';
import { freePorts } from '../support/ports.js';
import { dial, ECHO, exchange, serviceJob, SERVICES, TELLER, untilReady } from '../support/service.js';

async function connected(ce, job, options) {
  const forwarding = await ce.client().connect(job.id, options);
  onTestFinished(forwarding.close);
  return forwarding;
}
const closing = (socket) => new Promise((resolve) => socket.resume().once('close', resolve));

describe('a service', () => {
  const ce = useCe({ config: { services: SERVICES } });
  afterEach(() => ce.cancelAll());

  it('is waited for, and then gets every byte both ways, on many connections at once', async () => {
    const { wait, open } = gate();
    const job = await ce.submit(serviceJob(`${wait}; ${ECHO}`));
    const onWaiting = (reason) => /nothing listens yet on port 1\d{4} of 127.0.0.1/.test(reason) && open();
    const { port } = await connected(ce, job, { onWaiting });
    const parts = [randomBytes(30e6), ...Array.from({ length: 20 }, (_, n) => randomBytes(n * 1000))];
    const echoes = await Promise.all(parts.map((part) => exchange(port, part)));
    expect(echoes.map((echo, n) => echo.equals(parts[n]))).toEqual(parts.map(() => true));
  });

  it('has a secret of its own, which its owner is told and the log is not', async () => {
    const jobs = await Promise.all([1, 2].map(() => ce.submit(serviceJob(TELLER))));
    const [one, two] = await Promise.all(jobs.map((job) => connected(ce, job)));
    expect(one.secret).toMatch(/^[\da-f]{48}$/);
    expect(await text(await dial(one.port))).toBe(one.secret);
    expect(await text(await dial(two.port))).toBe(two.secret);
    expect(two.secret).not.toBe(one.secret);
    expect(ce.log).not.toContain(one.secret);
  });

  it("is not another user's to reach, nor an administrator's", async () => {
    const { id } = await ce.submit(serviceJob(ECHO));
    await expect(ce.client('bob').connect(id)).rejects.toMatchObject({ code: 'not-found' });
    await expect(ce.client('ada').connect(id)).rejects.toThrow(/only the owner/);
  });

  it('keeps its port, whatever the job later asks for with its own secret', async () => {
    const again = `ce=$(sed -n "s/^crema_ce=.\\(.*\\).$/\\1/p" ../local.sh)
      curl -sk --noproxy '*' --config ../callback --data-binary $CREMA_SERVICE_PORT $ce/service; echo $CREMA_SERVICE_PORT`;
    const { files } = await ce.run(serviceJob(again));
    expect(files.out).toMatch(/^(\d+) \w{48}\n\1\n$/);
  });

  it('is reached again through the same local port after the CE was killed', async () => {
    const job = await ce.submit(serviceJob(ECHO));
    const { port, secret } = await connected(ce, job);
    const cut = closing(await dial(port));
    await exchange(port, 'before');
    await ce.stop('SIGKILL');
    await ce.start();
    expect(String(await exchange(port, 'after'))).toBe('after');
    expect((await untilReady(ce, job)).secret).toBe(secret);
    await cut;
  });

  it('does not keep the CE from stopping', async () => {
    const socket = await dial((await connected(ce, await ce.submit(serviceJob(ECHO)))).port);
    socket.write('hello');
    await once(socket, 'data');
    expect(await ce.stop()).toBe(0);
    expect(ce.log).not.toContain('cut short');
    await ce.start();
  });

  it('cannot be had of a plain job, or of one that has ended', async () => {
    const [plain, failed] = await Promise.all([
      ce.submit(shellJob('sleep 60')),
      ce.submit(serviceJob('exit 3')),
    ]);
    await expect(ce.client().connect(plain.id)).rejects.toThrow(
      /is not a service; submit one with Service = true/,
    );
    await expect(ce.client().connect(failed.id)).rejects.toThrow(/is DONE-OK; submit it again/);
  });

  it('is reached with crema connect, which prints a link and ends with the job', async () => {
    const job = await ce.submit(serviceJob(TELLER));
    const port = await freePorts(1);
    const env = { X509_USER_PROXY: ce.pki.users.alice.proxy, X509_CERT_DIR: ce.pki.certificates };
    const command = spawn(process.execPath, [CREMA, 'connect', '--port', String(port), job.url], { env });
    const [said, exited] = [text(command.stderr), once(command, 'exit')];
    const [link] = await once(command.stdout, 'data');
    expect(String(link)).toBe(`http://127.0.0.1:${port}/?token=${await text(await dial(port))}\n`);

    const second = await ce.cli(['connect', '--port', String(port), job.url]);
    expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining('it is in use') });
    await ce.client().cancel(job.id);
    expect(await exited).toEqual([0, null]);
    expect(await said).toContain('The job has ended: CANCELLED');
  });
});

describe('at a site with two ports and little patience', () => {
  let firstPort;
  const ce = useCe(async () => {
    firstPort = await freePorts(2);
    return { config: { services: { firstPort, lastPort: firstPort + 1, idleSeconds: 6 } } };
  });

  it('gives no port that is in use or promised, and gives one again when its job has ended', async () => {
    const other = createServer().listen(firstPort, '127.0.0.1');
    onTestFinished(() => other.close());
    const silent = await ce.submit(serviceJob('echo $CREMA_SERVICE_PORT; sleep 60'));
    await ce.prints(silent, String(firstPort + 1));
    expect(await ce.run(serviceJob('true'))).toMatchObject({
      state: 'DONE-FAILED',
      reason: expect.stringContaining(`ports for services, ${firstPort} to ${firstPort + 1}, are in use`),
    });
    await ce.client().cancel(silent.id);
    await eventually(async () => expect((await ce.run(serviceJob('true'))).state).toBe('DONE-OK'));
  });

  it('ends a service whose connection has fallen silent, and returns its output', async () => {
    const job = await ce.submit(serviceJob(`echo saved; ${ECHO}`));
    const socket = await dial((await connected(ce, job)).port);
    const echoed = buffer(socket).catch(() => {});
    for (let second = 0; second < 10; second++) await sleep(1000, socket.write('.'));
    expect((await ce.client().status(job.id)).state).toBe('REALLY-RUNNING');
    expect(await ce.client().wait(job.id)).toMatchObject({
      state: 'CANCELLED',
      reason: 'cancelled because the service was idle for 6 s',
    });
    await echoed;
    await ce.record(job);
    expect((await ce.finish(job)).files.out).toBe('saved\n');
  });
});

describe('at a site without services', () => {
  const ce = useCe();

  it('is refused by name', async () => {
    await expect(ce.submit(serviceJob('true'))).rejects.toThrow(
      /^job.jdl:2:11: Service is not enabled at this site/,
    );
  });
});
