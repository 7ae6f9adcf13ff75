import { once } from 'node:events';
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { discover } from '../../client/index.js';
import { fileWith } from '../security/mint.js';
import { ACCOUNT, eventually, gate, LOCAL, shellJob } from '../support/ce.js';
import { TestIssuer } from '../support/issuer.js';
import { jobs, ofKind, PublishingCe } from '../support/publishing.js';

let ce;
beforeEach(async () => void (ce = await (await new PublishingCe().configure()).start()));
afterEach(async () => {
  // A refused reload is an error in the log.
  ce.log = ce.log.replace(/^.*reload refused.*\n/gm, '');
  await ce.dispose();
});

/** `accepted`, or the refusal. */
async function outcomeOf(more = '', user = 'alice') {
  const { json } = await ce.http('POST', '/jobs', {
    user,
    json: { jdl: shellJob('true', more), autoStart: false },
  });
  return json.error?.message ?? 'accepted';
}
const health = async () => (await ce.http('GET', '/health', { user: null })).json;

describe('SIGHUP', () => {
  it('changes limits and queues, there and back, under a running job and its stream', async () => {
    const end = gate();
    const running = await ce.submit(shellJob(`echo up; ${end.wait}`));
    const finished = ce.finish(running);
    const { dn } = ce.pki.users.bob;
    const { keys } = await ce.reload({
      limits: { perUser: { jobs: 1 }, exceptions: [{ dn, jobs: 0 }] },
      queues: [{ name: 'default', limits: { gpus: 1 }, vos: ['testvo'] }],
    });
    expect(keys).toEqual(['limits.perUser', 'limits.exceptions', 'queues']);
    expect(await outcomeOf()).toMatch(/allows you 1;/);
    expect(await outcomeOf('GPUNumber = 2;')).toMatch(/GPUNumber/);
    expect(await outcomeOf('', 'bob')).toMatch(/only for the VO testvo/);
    await eventually(async () =>
      expect(
        (await discover({ ldap: [ce.ldapUrl], jdl: shellJob('true'), proxyFile: ce.pki.users.bob.proxy }))
          .queues,
      ).toEqual([]),
    );
    await ce.reload({ limits: { exceptions: [{ dn, jobs: 0 }] } });
    expect(await outcomeOf('', 'bob')).toMatch(/allows you no jobs/);
    expect(await outcomeOf('GPUNumber = 2;')).toBe('accepted');
    end.open();
    expect((await finished).state).toBe('DONE-OK');
  });

  it('changes who is let in, and as what', async () => {
    const { alice, bob, stan, ada } = ce.pki.users;
    const whoami = async (user) => (await ce.http('GET', '/whoami', { user })).json;
    const waiting = await ce.http('POST', '/jobs', { json: { jdl: shellJob('true'), autoStart: false } });
    const gridMapfile = fileWith(`"${stan.dn}" ${ACCOUNT}\n`);
    await ce.reload({ users: { admins: [ada.dn, bob.dn], gridMapfile, banFile: fileWith(`"${alice.dn}"`) } });
    expect(await whoami('bob')).toMatchObject({ isAdmin: true, account: null });
    expect(await whoami('stan')).toMatchObject({ account: ACCOUNT });
    expect((await whoami('alice')).error.message).toMatch(/banned/);
    await ce.reaches(waiting.json, 'CANCELLED');
    writeFileSync(gridMapfile, '');
    await eventually(async () => expect((await whoami('stan')).error?.code).toBe('forbidden'));
  });

  it("ends the stream of everybody's events that one who is no longer an administrator has open", async () => {
    const { bob, ada } = ce.pki.users;
    await ce.reload({ users: { admins: [ada.dn, bob.dn] } });
    const [stream] = await once(ce.open('GET', '/events', { user: 'bob' }).end(), 'response');
    let seen = '';
    stream.on('data', (chunk) => (seen += chunk)).on('error', () => {});
    const register = async () =>
      (await ce.http('POST', '/jobs', { json: { jdl: shellJob('true'), autoStart: false } })).json.id;
    const before = await register();
    await eventually(() => expect(seen).toContain(before));

    await ce.reload({ users: { admins: [ada.dn] } });
    const after = await register();
    await eventually(() => expect(stream.destroyed || seen.includes(after)).toBe(true));
    expect(seen).not.toContain(after);
    expect((await ce.http('GET', '/jobs', { user: 'bob' })).json.jobs).toEqual([]);
  });

  it('begins and ceases to trust an issuer of tokens', async () => {
    const issuer = new TestIssuer();
    await issuer.listen(ce.pki);
    onTestFinished(() => issuer.close());
    const headers = { Authorization: `Bearer ${issuer.token()}` };
    const status = async () => (await ce.http('GET', '/whoami', { user: null, headers })).status;
    expect(await status()).toBe(401);
    await ce.reload({ tokens: { issuers: [issuer.config()] } });
    expect(await status()).toBe(200);
    await ce.reload({});
    expect(await status()).toBe(401);
  });

  it('turns features on and off, and publishes them', async () => {
    const asks = [
      'Modules = {"gromacs/2024"};',
      'ContainerImage = "docker://debian:12";',
      'Service = true;',
      'JobType = "Parametric"; Parameters = 2;',
    ];
    const accepted = async () =>
      (await Promise.all(asks.map((ask) => outcomeOf(ask)))).map((said) => said === 'accepted');
    expect(await accepted()).toEqual([false, false, false, false]);
    await ce.reload({
      site: { name: 'RENAMED' },
      software: { modules: { offered: ['gromacs/2024'] } },
      containers: { runtime: 'apptainer' },
      services: {},
      workflows: { compound: true },
    });
    expect(await Promise.all(asks.map((ask) => outcomeOf(ask)))).toEqual(asks.map(() => 'accepted'));
    const jdl = shellJob('true', asks[0]);
    const proxyFile = ce.pki.users.alice.proxy;
    await eventually(async () =>
      expect((await discover({ ldap: [ce.ldapUrl], jdl, proxyFile })).queues).toMatchObject([
        { site: 'RENAMED' },
      ]),
    );
    await ce.reload({});
    expect(await accepted()).toEqual([false, false, false, false]);
  });

  it('gives later jobs the new hook, quota and benchmark', async () => {
    const hook = join(ce.dir, 'hook');
    writeFileSync(hook, '#!/bin/sh\necho "export FROM_HOOK=yes"\n', { mode: 0o755 });
    const benchmark = { type: 'HEPscore23', value: 99 };
    await ce.reload({ lrms: { hook }, sandbox: { quotaMiB: 1 }, accounting: { benchmark } });
    const job = await ce.run(shellJob('echo $FROM_HOOK'));
    expect(job.files.out).toBe('yes\n');
    expect((await ce.record(job)).benchmark).toEqual(benchmark);
    const files = { big: Buffer.alloc(2 ** 21) };
    await expect(ce.submit(shellJob('true', 'InputSandbox = {"big"};'), { files })).rejects.toThrow(
      /quota of 1 MiB/,
    );
  });

  it('starts publishing and purging on new schedules, and changes the log level', async () => {
    await ce.seal(jobs(1));
    const job = await ce.run(shellJob('true'));
    const schedule = '* * * * * *';
    await ce.publishing({ schedule }, { retention: { schedule, jobDays: 1e-9 }, logLevel: 'debug' });
    await ce.reload();
    await eventually(() => expect(ofKind('individual-job', ce.spooled())).toHaveLength(2));
    await eventually(async () => expect((await ce.http('GET', `/jobs/${job.id}`)).status).toBe(404));
    await eventually(() =>
      expect(ce.lines).toContainEqual(expect.objectContaining({ level: 20, job: job.id })),
    );
  });

  it('takes up nothing of a wrong file, and says why until it is mended', async () => {
    const limits = { perUser: { jobs: 0 } };
    for (const [mistake, why] of [
      [{ limits: { ...limits, job: 1 } }, /crema.yaml:\d+: limits.job is not a key/],
      [{ users: { gridMapfile: 'absent' } }, /users.gridMapfile cannot be used/],
      [{ https: { key: ce.pki.users.bob.proxy } }, /https cannot be used: \S+ is not the key of/],
      [{ lrms: { directives: ['--qos=low'] } }, /local has no directives/],
      [{ mpi: { launcher: 'srun' } }, /srun is Slurm's/],
      [{ software: { conda: { folders: ['/absent'] } } }, /software cannot be used: .*absent/],
      [{ cloud: { flavours: 'absent' } }, /cloud.flavours cannot be used/],
      [{ metrics: { allow: ['prometheus.example.org'] } }, /not a host name/],
    ]) {
      expect(await ce.reload({ limits, ...mistake })).toMatchObject({
        level: 50,
        reason: expect.stringMatching(why),
      });
      expect(await outcomeOf()).toBe('accepted');
    }
    expect(await health()).toMatchObject({ status: 'degraded', checks: { configuration: 'degraded' } });
    expect((await ce.metrics()).crema_config_last_reload_successful).toBe(0);
    expect(await ce.admin('health')).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/refused: .*metrics.allow/),
    });
    expect(await ce.admin('reload')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/metrics.allow.*\n.*stays as it is/),
    });
    appendFileSync(ce.configFile, '{ unclosed');
    const syntax = await ce.reload();
    expect(syntax.level).toBe(50);
    expect((await ce.admin('health')).stdout).toContain(`refused: ${syntax.reason}`);

    await ce.reload({ limits });
    expect(await outcomeOf()).toMatch(/allows you no jobs/);
    expect((await health()).status).toBe('ok');
  });

  it('names the keys that need a restart for as long as they differ, and takes up the others', async () => {
    const config = { site: { hostname: 'other' }, lrms: { ...LOCAL, slots: 1, settleSeconds: 1 } };
    await ce.configure({ config });
    const keys = ['site.hostname', 'lrms.slots'];
    expect(await ce.admin('reload')).toEqual({
      code: 0,
      stdout: 'Reloaded: lrms.settleSeconds.\n',
      stderr: `warning: changed, and not in force until a restart: ${keys.join(', ')}\n`,
    });
    await ce.reload();
    expect(ce.lines.filter(({ msg }) => /need a restart/.test(msg))).toMatchObject([{ keys }, { keys }]);
    expect((await ce.metrics()).crema_config_keys_needing_restart).toBe(2);
    expect((await ce.submit(shellJob('true'))).url).toContain('//localhost:');
    await ce.reload({});
    expect((await health()).status).toBe('ok');
  });
});
