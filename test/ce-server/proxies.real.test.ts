import { existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { eventually, gate, sharedFolder, shellJob, shims, useCe } from '../support/ce.js';
import { describeWith } from '../support/needs.js';

const BOTH_GPUS = 'GPUNumber = 2;';
const SHOW_END = 'openssl x509 -in $X509_USER_PROXY -noout -enddate';
const endsIn = (text) => [...text.matchAll(/notAfter=(.*)/g)].map(([, date]) => Date.parse(date));

describeWith({ commands: ['curl', 'openssl'] }, "a job's proxy", () => {
  describe.each([true, false])('with sharedFileSystem: %s', (sharedFileSystem) => {
    // A wrapper with no shared folder pauses for up to five minutes before it asks for the proxy again.
    const sleep = 'exec /bin/sleep 0.05';
    // Any wrapper reads the clock between its claim and its look at the proxy, and can be kept there.
    const stall = join(sharedFolder(), 'stall');
    const date = `while [ -e ${stall} ]; do /bin/sleep 0.05; done; exec /bin/date "$@"`;
    const env = { PATH: shims({ sleep, date }) };
    const ce = useCe({ env, config: { logLevel: 'debug', lrms: { sharedFileSystem } } });
    const fileOf = (job, name) => join(ce.folderOf(job), 'attempt-1', name);
    const delegate = async (id, lifetimeSeconds) =>
      Date.parse((await ce.client().delegate({ id, lifetimeSeconds })).expiresAt);
    const receives = (job, expiresAt) =>
      eventually(() =>
        expect(readFileSync(fileOf(job, 'proxy.expiry'), 'utf8')).toContain(`${expiresAt / 1000} `),
      );
    const submit = async (script, delegation, state) =>
      ce.reaches(await ce.submit(shellJob(script, BOTH_GPUS), { delegation }), state);

    it('is renewed for running and queued jobs, across a crash of the CE, and is gone after them', async () => {
      const first = await delegate('long', 3600);
      const ends = gate();
      const follow = `a=$(${SHOW_END}); echo $a; while [ "$(${SHOW_END})" = "$a" ]; do sleep 1; done`;
      const running = await submit(
        `${follow}; ${SHOW_END}; stat -c %a $X509_USER_PROXY; ${ends.wait}`,
        'long',
        'REALLY-RUNNING',
      );
      const queued = await submit(SHOW_END, 'long', 'IDLE');
      await ce.prints(running, 'notAfter');

      // Nothing can be stored for the queued job until the server has died.
      const parts = join(ce.folderOf(queued), 'parts');
      renameSync(parts, `${parts}.away`);
      const second = await delegate('long', 7200);
      await eventually(() => expect(ce.log).toContain('renewed proxy could not be stored'));
      await ce.stop('SIGKILL');
      renameSync(`${parts}.away`, parts);
      await ce.start();
      await receives(queued, second);

      ends.open();
      const { out } = (await ce.finish(running)).files;
      expect([endsIn(out), out.split('\n')[2]]).toEqual([[first, second], '600']);
      expect(endsIn((await ce.finish(queued)).files.out)).toEqual([second]);
      await eventually(() =>
        expect([running, queued].filter((job) => existsSync(fileOf(job, 'proxy.pem')))).toEqual([]),
      );
    });

    it('when it has expired, fails a job before its payload: in the CE, in the queue, or in the wrapper', async () => {
      const { wait, open } = gate();
      await delegate('short', 3600);
      const running = await submit(wait, 'short', 'REALLY-RUNNING');
      const [queued, held] = [
        await submit('echo ran', 'short', 'IDLE'),
        await submit('echo ran', 'short', 'IDLE'),
      ];
      await ce.client().suspend(held.id);
      writeFileSync(stall, '');
      onTestFinished(() => rmSync(stall, { force: true }));
      const started = await ce.submit(shellJob('echo ran'), { delegation: 'short' });
      await eventually(() => expect(readdirSync(fileOf(started, ''))).toContain('claim'));
      const json = { jdl: shellJob('echo ran'), delegationId: 'short', autoStart: false };
      const unstarted = (await ce.http('POST', '/jobs', { json })).json;
      // A busy machine may let so short a proxy expire on its way.
      await receives(started, await eventually(() => delegate('short', 2)));

      const why = /proxy of delegation short expired at .*crema delegate short/;
      expect((await ce.reaches(queued, 'ABORTED')).reason).toMatch(why);
      await ce.http('POST', `/jobs/${unstarted.id}/start`);
      expect((await ce.reaches(unstarted, 'ABORTED')).reason).toMatch(why);
      await expect(ce.submit(shellJob(':'), { delegation: 'short' })).rejects.toThrow(why);
      await eventually(() => expect(existsSync(fileOf(queued, 'proxy.pem'))).toBe(false));
      expect(await ce.states(queued)).toEqual(['REGISTERED', 'PENDING', 'IDLE', 'ABORTED']);

      rmSync(stall);
      expect(await ce.finish(started)).toMatchObject({
        state: 'DONE-FAILED',
        reason: expect.stringMatching(why),
      });
      expect(await ce.states(started)).not.toContain('REALLY-RUNNING');
      open();
      expect((await ce.finish(running)).state).toBe('DONE-OK');
      expect((await ce.client().status(held.id)).state).toBe('HELD');
      await ce.client().cancel(held.id);
    });

    it('earns a warning if it would not outlast the wall time and a wait', async () => {
      await delegate('hour', 3600);
      const warningsWith = async (seconds) => {
        const jdl = shellJob(':', `MaxWallTime = ${seconds};`);
        const json = { jdl, delegationId: 'hour', autoStart: false };
        return (await ce.http('POST', '/jobs', { json })).json.warnings;
      };
      expect(await warningsWith(1800)).toEqual([]);
      expect(await warningsWith(3000)).toEqual([
        expect.stringMatching(/proxy expires at .*crema delegate hour/),
      ]);
    });

    it('has a key that only its owner can read, and that is in no log or answer', async () => {
      const { wait, open } = gate();
      await delegate('secret', 3600);
      const job = await submit(wait, 'secret', 'REALLY-RUNNING');
      const keyLine = () =>
        /PRIVATE KEY-----\n.*\n.*\n(.*)/.exec(readFileSync(fileOf(job, 'proxy.pem'), 'utf8'))[1];
      const keys = [keyLine()];
      await receives(job, await delegate('secret', 7200));
      keys.push(keyLine());
      // A careless client sends its whole proxy file.
      const chain = readFileSync(ce.pki.users.alice.proxy, 'utf8');
      const refused = await ce.http('PUT', '/delegations/secret', { json: { chain } });
      expect(refused.status).toBe(400);

      const hasKey = (text) => text.includes('PRIVATE KEY') || keys.some((key) => text.includes(key));
      const holders = readdirSync(ce.stateDir, { recursive: true }).flatMap((name) => {
        const file = join(ce.stateDir, name);
        try {
          return hasKey(readFileSync(file, 'latin1')) ? [[name, statSync(file).mode & 0o777]] : [];
        } catch (error) {
          if (!['ENOENT', 'EISDIR', 'ENXIO'].includes(error.code)) throw error;
          return [];
        }
      });
      expect(Object.fromEntries(holders)).toMatchObject({
        'crema.db-wal': 0o600,
        [relative(ce.stateDir, fileOf(job, 'proxy.pem'))]: 0o600,
      });
      expect(
        holders.filter(([name, mode]) => mode !== 0o600 || !/(crema\.db(-wal)?|proxy\.pem)$/.test(name)),
      ).toEqual([]);

      open();
      await ce.finish(job);
      const answers = [
        refused,
        await ce.http('GET', '/delegations/secret'),
        await ce.http('GET', `/jobs/${job.id}/logs?stream=batch`),
      ];
      expect(ce.log).toContain('"level":20');
      expect([ce.log, ...answers.map(({ text }) => text)].filter(hasKey)).toEqual([]);
    });
  });
});
