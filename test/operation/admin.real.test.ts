import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import * as schemas from '../../ce-server/rest/admin-schemas.js';
import { fileWith } from '../security/mint.js';
import { ACCOUNT, eventually, gate, LOCAL, shellJob, TestCe, useCe } from '../support/ce.js';
import { describeWith } from '../support/needs.js';
import { jobs, ofKind, PublishingCe } from '../support/publishing.js';

const banFile = fileWith('# Central list\n/cms # by the CSIRT\n');
const YEARLY = '0 0 29 2 *';
const ce = useCe({
  config: { users: { banFile }, accounting: { publish: { spool: 'spool', schedule: YEARLY } } },
});
const asAda = (method, path, json) => ce.http(method, `/admin${path}`, { user: 'ada', json });
const statusOf = async (user) => (await ce.http('GET', '/whoami', { user })).status;
const jsonOf = async (run) => JSON.parse((await run).stdout);
const audit = () =>
  readdirSync(join(ce.stateDir, 'audit'))
    .flatMap((name) =>
      readFileSync(join(ce.stateDir, 'audit', name), 'utf8')
        .trim()
        .split('\n'),
    )
    .map((line) => JSON.parse(line));

async function own(site) {
  onTestFinished(() => site.dispose());
  return site.start();
}

describe('crema admin', () => {
  it('drains on the host with no credential, and undrains from elsewhere as an administrator only', async () => {
    expect(await ce.admin('drain')).toMatchObject({ code: 0, stdout: expect.stringMatching(/no new jobs/) });
    await expect(ce.submit(shellJob('true'))).rejects.toMatchObject({ code: 'not-accepting' });
    expect(audit()[0]).toMatchObject({
      action: 'intake.set',
      face: 'host',
      dn: `host:${userInfo().username}`,
    });
    expect(await ce.cli(['admin', 'undrain'])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/users.admins/),
    });
    expect(await jsonOf(ce.cli(['admin', 'undrain', '--json'], { user: 'ada' }))).toEqual({
      submissionEnabled: true,
      liveJobs: 0,
    });
    expect((await ce.admin('drain', '-r', ce.address)).code).toBe(2);
  });

  it('points one who has no credential to -c', async () => {
    const { code, stderr } = await ce.cli(['admin', 'health'], { env: { X509_USER_PROXY: '/absent' } });
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/absent.*\n.*-c CONFIGURATION needs no credential/),
    ]);
  });

  it('works whatever the length of the path, and says when no server runs', async () => {
    const site = await new TestCe().configure({ config: { stateDir: 'long/'.repeat(40) } });
    const down = { code: 1, stderr: expect.stringMatching(/no server is running on/) };
    expect(await site.admin('health')).toMatchObject(down);
    await own(site);
    expect(await site.admin('health')).toMatchObject({ code: 0, stdout: expect.stringMatching(/ok +batch/) });
    await site.stop('SIGKILL');
    expect(await site.admin('health')).toMatchObject(down);
  });
});

describeWith({ root: true }, "the administrators' socket", () => {
  it('is closed to the accounts that jobs run as', () => {
    const [uid, gid] = ['-u', '-g'].map((option) => Number(spawnSync('id', [option, ACCOUNT]).stdout));
    const socket = join(ce.stateDir, 'admin/socket');
    expect(statSync(socket).isSocket()).toBe(true);
    const connect = `require('net').connect(process.argv[1], () => process.exit()).on('error', (e) => console.log(e.code))`;
    expect(String(spawnSync(process.execPath, ['-e', connect, socket], { uid, gid, cwd: '/' }).stdout)).toBe(
      'EACCES\n',
    );
  });
});

describe('a ban by an administrator', () => {
  it('holds at once, cancels waiting jobs, outlasts kill -9, and can be lifted', async () => {
    const { dn } = ce.pki.users.bob;
    const waiting = await ce.http('POST', '/jobs', {
      user: 'bob',
      json: { jdl: shellJob('true'), autoStart: false },
    });
    expect((await ce.admin('ban', dn, '--reason', 'stolen key')).code).toBe(0);
    expect([await statusOf('bob'), await statusOf('alice')]).toEqual([403, 200]);
    expect((await ce.reaches(waiting.json, 'CANCELLED')).reason).toMatch(/banned its owner/);

    expect((await asAda('POST', '/bans', { name: '/testvo' })).status).toBe(201);
    await ce.stop('SIGKILL');
    await ce.start();
    expect([await statusOf('bob'), await statusOf('alice')]).toEqual([403, 403]);
    const { bans } = schemas.banList.parse((await asAda('GET', '/bans')).json);
    expect(bans).toMatchObject([
      { name: '/testvo', by: ce.pki.users.ada.dn, reason: null },
      { name: dn, reason: 'stolen key' },
      { id: null, name: '/cms', reason: 'by the CSIRT', by: `${banFile}:2` },
    ]);
    expect((await ce.admin('bans')).stdout).toMatch(/^file +\/cms .*by the CSIRT$/m);

    expect((await ce.admin('unban', `"${dn.toUpperCase()}"`)).code).toBe(0);
    expect((await ce.cli(['admin', 'unban', String(bans[0].id)], { user: 'ada' })).code).toBe(0);
    expect([await statusOf('bob'), await statusOf('alice')]).toEqual([200, 200]);
    expect(audit().filter(({ action }) => action.startsWith('bans.'))).toMatchObject([
      { action: 'bans.add', name: dn, note: 'stolen key' },
      { action: 'bans.add', name: '/testvo' },
      { action: 'bans.remove', name: dn },
      { action: 'bans.remove', name: '/testvo' },
    ]);
  });

  it('is one ban however often it is given, and never lifts a line of the file', async () => {
    const { id } = (await asAda('POST', '/bans', { name: '/cms', reason: 'ours' })).json;
    expect((await asAda('POST', '/bans', { name: ' "/cms"\r\n' })).json).toMatchObject({
      id,
      reason: 'ours',
    });
    expect(await ce.admin('unban', '/cms')).toEqual({
      code: 1,
      stdout: 'Lifted the ban on /cms.\n',
      stderr: `crema: /cms is still banned by ${banFile}:2; remove that line\n`,
    });
    expect((await asAda('DELETE', `/bans/${id}`)).status).toBe(404);
    expect((await ce.admin('unban', '/nobody')).stderr).toMatch(/there is no ban \/nobody/);
  });

  it.each([
    ['Bob', 400, /is not a DN/],
    ['/a\n/b', 400, /on one line/],
    ['/*=*', 400, /./],
    ['""', 400, /is not a DN/],
  ])('of %j is refused', async (name, status, message) => {
    const answer = await asAda('POST', '/bans', { name });
    expect([answer.status, answer.json.error?.message]).toEqual([status, expect.stringMatching(message)]);
  });

  it('cannot lock its author out', async () => {
    const answer = await asAda('POST', '/bans', { name: ce.pki.users.ada.dn.replace('Ada', 'A*') });
    expect([answer.status, answer.json.error.message]).toEqual([409, expect.stringMatching(/covers you/)]);
  });
});

describe("a job's story", () => {
  it('tells who, where, how and what APEL has had; and after the purge, what is left of that', async () => {
    const job = await ce.run(shellJob('exit 3', 'GPUNumber = 1; JobName = "docking";'));
    const record = await ce.record(job);
    const tell = async () => schemas.jobStory.parse(await jsonOf(ce.admin('job', job.url, '--json')));
    const story = await tell();
    expect(story).toMatchObject({
      job: { dn: ce.pki.users.alice.dn, account: ACCOUNT, exitCode: 3 },
      fqan: '/testvo/Role=NULL/Capability=NULL',
      attempts: [{ number: 1, batchId: job.batchId, end: 'exited', usage: { record, delivery: 'waiting' } }],
      script: expect.stringContaining(job.url),
      notes: [],
    });
    expect(story.audit[0]).toMatchObject({ action: 'jobs.submit', from: '127.0.0.1' });
    const { stdout } = await ce.cli(['admin', 'job', job.id, '--script'], { user: 'ada' });
    for (const line of [
      /Owner +\/.*Alice/,
      /REALLY-RUNNING/,
      /Usage .*1 Tesla K20m/,
      /in the outbox/,
      /jobs.submit +ok/,
      /GPUNumber = 1/,
      /#!\/bin\/sh/,
    ])
      expect(stdout).toMatch(line);

    expect((await ce.admin('outbox', '--send')).code).toBe(0);
    await ce.client().purge(job.id);
    const after = await tell();
    expect(after).toMatchObject({
      job: null,
      attempts: [{ number: 1, batchId: job.batchId, usage: { delivery: 'sent' } }],
    });
    expect(after.audit.at(-1).action).toBe('jobs.purge');
    expect((await ce.admin('job', job.id)).stdout).toMatch(/State +purged\n +Owner +\/.*Alice/);
    expect((await ce.admin('job', 'CREAM1')).stderr).toMatch(/no trace of a job CREAM1/);
  });

  it('can be followed in the log, by its id', async () => {
    const job = await ce.run(shellJob('true'));
    await ce.http('GET', `/admin/jobs/${job.id}`, { user: 'bob' });
    await ce.client().purge(job.id);
    const lines = () => ce.lines.filter((line) => line.job === job.id);
    await eventually(() => expect(lines().at(-1).msg).toBe('job purged'));
    expect(lines()).toMatchObject([
      { msg: 'job accepted', dn: ce.pki.users.alice.dn, account: ACCOUNT, queue: 'default' },
      { msg: 'job submitted', batchId: job.batchId },
      { state: 'IDLE', batchId: job.batchId },
      { state: 'RUNNING' },
      { state: 'REALLY-RUNNING' },
      { state: 'DONE-OK', exitCode: 0 },
      { msg: 'request refused' },
      { msg: 'job purged' },
    ]);
  });

  it("withholds the wrapper's secret from a script that has one", async () => {
    const site = await own(
      await new TestCe().configure({ config: { lrms: { ...LOCAL, sharedFileSystem: false } } }),
    );
    const end = gate();
    const job = await site.submit(shellJob(`echo up; ${end.wait}`));
    await site.reaches(job, 'REALLY-RUNNING');
    const { script, attempts } = await jsonOf(site.admin('job', job.id, '--json'));
    expect(script).toContain('WITHHELD');
    // Only the wrapper's secret, which is 43 characters of base64url, opens this.
    for (const word of new Set(script.match(/[\w-]{43}/g))) {
      const headers = { Authorization: `Bearer ${word}` };
      expect(
        (await site.http('GET', `/attempts/${attempts[0].tag}/proxy`, { user: null, headers })).status,
      ).toBe(401);
    }
    expect((await site.http('GET', `/attempts/${attempts[0].tag}/proxy`, { user: null })).status).toBe(401);
    await eventually(() => expect(site.lines.at(-1)).toMatchObject({ msg: 'request refused', job: job.id }));
    end.open();
  });
});

describe('the outbox', () => {
  it('shows what waits and why, in health and metrics too, and is sent on request', async () => {
    const site = await new PublishingCe().publishing({ schedule: YEARLY });
    const endTime = Math.floor(Date.now() / 1000) - 5000;
    const [unscored] = jobs(1, { benchmark: undefined, endTime: endTime + 10 });
    await site.seal([...jobs(2, { endTime }), unscored]);
    await own(site);
    const status = async () =>
      schemas.outbox.parse((await site.http('GET', '/admin/outbox', { user: 'ada' })).json);
    const send = async () => (await site.http('POST', '/admin/outbox/send', { user: 'ada' })).json;
    expect(await status()).toMatchObject({
      destination: site.spool,
      records: 3,
      oldestAt: new Date(endTime * 1000).toISOString(),
      lastRun: null,
      nextRunAt: expect.stringMatching(/-02-2[89]T/),
    });
    expect((await site.metrics()).crema_outbox_age_seconds).toBeGreaterThanOrEqual(5000);

    writeFileSync(site.spool, 'not a folder');
    const { failures } = await send();
    await site.stop('SIGKILL');
    await site.start();
    expect(await status()).toMatchObject({ records: 3, lastError: failures[0], lastSuccessAt: null });
    expect(await site.metrics()).toMatchObject({
      crema_outbox_last_run_successful: 0,
      'crema_health{check="accounting"}': 1,
    });

    rmSync(site.spool);
    mkdirSync(site.spool);
    const runs = await Promise.all([send(), send()]);
    expect(runs.map(({ records }) => records).sort()).toEqual([0, 2]);
    expect(ofKind('individual-job', site.spooled())).toHaveLength(2);
    expect(await status()).toMatchObject({
      records: 1,
      lastError: null,
      held: [{ record: unscored.id, reason: expect.stringMatching(/pastBenchmark/) }],
    });

    await site.publishing({ schedule: YEARLY, pastBenchmark: { type: 'HEPscore23', value: 10 } });
    await site.reload();
    expect(await site.admin('outbox', '--send')).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/Waiting +0 records/),
    });
    expect(await site.metrics()).toMatchObject({
      crema_outbox_age_seconds: 0,
      'crema_health{check="accounting"}': 0,
    });
  });
});
