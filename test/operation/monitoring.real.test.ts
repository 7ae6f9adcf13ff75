import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { parse, stringify } from 'yaml';
import { VERSION } from '../../base/package.js';
import { ca, crl, HOUR, NOW, pemOf } from '../security/mint.js';
import { eventually, gate, shellJob, TestCe, useCe } from '../support/ce.js';
import { useFaults } from '../support/faults.js';
import { describeWith, root } from '../support/needs.js';
import { freePorts } from '../support/ports.js';
import { scratch } from '../support/scratch.js';
import { slurmNeeds, useSlurm } from '../support/slurm.js';

const read = (path) => readFileSync(join(root, path), 'utf8');
const RULES = 'conf/prometheus/crema-alerts.yml';
const rules = parse(read(RULES)).groups.flatMap((group) => group.rules);
const queries = JSON.parse(read('conf/grafana/crema.json')).panels.flatMap(({ targets }) =>
  targets.map(({ expr }) => expr),
);

function promtool(args, input) {
  const { status, stdout, stderr } = spawnSync('promtool', args, { input, cwd: root, encoding: 'utf8' });
  return { status, said: stdout + stderr };
}

const health = (ce) => ce.http('GET', '/health', { user: null });

describe('a CE on local', () => {
  const ce = useCe();
  const jobsIn = (state) => `crema_jobs{queue="default",state="${state}"}`;
  const k20 = (state) => `crema_accelerators{type="GPU",model="Tesla K20m",state="${state}"}`;
  const shows = (series) => eventually(async () => expect(await ce.metrics()).toMatchObject(series));

  it('counts jobs by state and GPUs by model, through kill -9 and a purge, and names no user or job', async () => {
    await shows({ [jobsIn('IDLE')]: 0, [k20('free')]: 2 });
    const end = gate();
    const running = await ce.submit(shellJob(end.wait, 'GPUNumber = 1;'));
    await ce.reaches(running, 'REALLY-RUNNING');
    const waiting = await ce.submit(shellJob('true', 'GPUNumber = 2;'));
    await shows({
      [jobsIn('REALLY-RUNNING')]: 1,
      [jobsIn('IDLE')]: 1,
      [jobsIn('PENDING')]: 0,
      [k20('used')]: 1,
      [k20('free')]: 1,
    });
    expect((await ce.http('GET', '/metrics')).text).not.toMatch(/Alice|testvo|CREAM\d|nobody|\/tmp/);

    await ce.client().cancel(waiting.id);
    await ce.stop('SIGKILL');
    await ce.start();
    end.open();
    await ce.finish(running);
    await ce.client().purge(waiting.id);
    await shows({
      [jobsIn('DONE-OK')]: 1,
      [jobsIn('CANCELLED')]: 0,
      [jobsIn('REALLY-RUNNING')]: 0,
      'crema_jobs_accepted_total{queue="default"}': 2,
      'crema_jobs_ended_total{queue="default",state="CANCELLED"}': 1,
      'crema_jobs_ended_total{queue="default",state="DONE-OK"}': 1,
    });
  });

  it('gives the expiry that OpenSSL reads in the host certificate and the CRL', async () => {
    const { hostCert, certificates } = ce.pki;
    const timeOf = (...args) =>
      Date.parse(String(execFileSync('openssl', [...args, '-noout'])).split('=')[1]) / 1000;
    const list = join(
      certificates,
      readdirSync(certificates).find((name) => name.endsWith('.r0')),
    );
    const metrics = await ce.metrics();
    expect(metrics.crema_host_certificate_expiry_timestamp_seconds).toBe(
      timeOf('x509', '-in', hostCert, '-enddate'),
    );
    expect(Object.entries(metrics).filter(([name]) => name.startsWith('crema_crl_'))).toEqual([
      [expect.stringContaining('ca="/O=Crema/'), timeOf('crl', '-in', list, '-nextupdate')],
    ]);
  });

  it('shows its metrics to other addresses only for an administrator', async () => {
    await ce.reload({ metrics: { allow: ['192.0.2.0/24'] } });
    const answers = await Promise.all(
      [null, 'alice', 'ada'].map((user) => ce.http('GET', '/metrics', { user })),
    );
    expect(answers.map(({ status }) => status)).toEqual([403, 403, 200]);
    expect(answers[0].json.error.message).toMatch(/^127.0.0.1 is not in metrics.allow/);
    await ce.reload({});
  });

  it('answers /health with 503 and nothing but verdicts while its disk is full', async () => {
    expect((await health(ce)).status).toBe(200);
    await ce.reload({ sandbox: { reserveMiB: 1e9 } });
    const { status, json } = await health(ce);
    const checks = {
      batch: 'ok',
      disk: 'failing',
      hostCertificate: 'ok',
      trust: 'ok',
      accounting: 'ok',
      configuration: 'ok',
    };
    expect([status, json]).toEqual([503, { status: 'failing', version: VERSION, checks }]);
    expect((await ce.admin('health')).stdout).toMatch(/failing +disk +stateDir has .* so jobs are refused/);
    await ce.reload({});
    expect((await health(ce)).status).toBe(200);
  });

  it('is degraded by a CRL that has run out, and by a wrong host key, which it does not serve', async () => {
    const site = await new TestCe().configure();
    const [certificates, key] = [scratch(), join(site.dir, 'host.key')];
    execFileSync('cp', ['-r', `${site.pki.certificates}/.`, certificates]);
    copyFileSync(site.pki.hostKey, key);
    await (await site.configure({ config: { trust: { certificates }, https: { key } } })).start();
    onTestFinished(() => site.dispose());
    const other = ca(undefined, '/O=Other/CN=Root');
    writeFileSync(join(certificates, '00000000.0'), pemOf(other));
    writeFileSync(
      join(certificates, '00000000.r0'),
      crl(other, [], { thisUpdate: NOW - 2 * HOUR, nextUpdate: NOW - HOUR }),
    );
    copyFileSync(site.pki.users.bob.proxy, key);
    await eventually(async () =>
      expect(await health(site)).toMatchObject({
        status: 200,
        json: { checks: { trust: 'degraded', hostCertificate: 'degraded' } },
      }),
    );
    expect((await site.admin('health')).stdout).toMatch(
      /1 of 2 CAs are refused. "\/O=Other\/CN=Root": its CRL ran out/,
    );
    rmSync(key);
    const complaints = () => site.lines.filter(({ msg }) => msg.includes(`${key} does not exist`));
    await eventually(() => expect(complaints()).toHaveLength(1));
    // The files are looked at every two seconds.
    await sleep(4500);
    expect(complaints()).toHaveLength(1);
    copyFileSync(site.pki.hostKey, key);
    await eventually(async () => expect((await health(site)).json.checks.hostCertificate).toBe('ok'));
  });
});

describeWith({ commands: ['promtool'] }, 'the alert rules', () => {
  it('pass promtool check rules', () =>
    expect(promtool(['check', 'rules', '--lint-fatal', RULES])).toMatchObject({ status: 0 }));

  it('each fire when they should, and not before', () => {
    const file = 'test/operation/alerts.yml';
    expect(parse(read(file)).tests.map(({ name }) => name)).toEqual(rules.map(({ alert }) => alert));
    expect(promtool(['test', 'rules', file])).toMatchObject({ status: 0 });
  });
});

describeWith(
  { ...slurmNeeds, commands: [...slurmNeeds.commands, 'promtool', 'prometheus'] },
  'a CE on real Slurm',
  () => {
    const slurm = useSlurm();
    const { path, set: fault, mend } = useFaults(['sbatch', 'squeue', 'scontrol']);
    const config = { lrms: { type: 'slurm', settleSeconds: 1 }, accounting: { publish: { spool: 'spool' } } };
    const ce = useCe({ env: { ...slurm.env, PATH: path() }, config });

    it("times commands, an account worker's too, and counts their failures", async () => {
      await ce.run(shellJob('sleep 1', 'GPUNumber = 1;'));
      fault('sbatch', 'kill -9 $$');
      const job = await ce.submit(shellJob('true'));
      await eventually(async () => {
        const metrics = await ce.metrics();
        expect(metrics['crema_batch_command_failures_total{command="sbatch",cause="error"}']).toBeGreaterThan(
          0,
        );
        expect(
          metrics['crema_batch_operation_failures_total{operation="submit",cause="error"}'],
        ).toBeGreaterThan(0);
      });
      mend('sbatch');
      await ce.finish(job);
      const metrics = await ce.metrics();
      const of = (what) => metrics[`crema_batch_command_${what}`];
      expect(
        of('duration_seconds_count{command="sbatch"}') - of('failures_total{command="sbatch",cause="error"}'),
      ).toBe(2);
      expect(of('duration_seconds_sum{command="squeue"}')).toBeGreaterThan(0);
    });

    it('advertises no GPU while Slurm is away, and runs no command for a scrape', async () => {
      await ce.reload({
        ...config,
        lrms: { ...config.lrms, pollSeconds: 3600 },
        ldap: { refreshSeconds: 0.3 },
      });
      for (const command of ['squeue', 'scontrol']) fault(command, 'echo down >&2; exit 1');
      // A poll may fail before the inventory does.
      await eventually(async () => {
        const metrics = await ce.metrics();
        expect(metrics.crema_batch_up).toBe(0);
        expect(Object.keys(metrics).filter((name) => name.startsWith('crema_accelerators'))).toEqual([]);
      });
      expect(await health(ce)).toMatchObject({ status: 200, json: { checks: { batch: 'degraded' } } });

      await ce.reload({
        ...config,
        lrms: { ...config.lrms, pollSeconds: 3600 },
        ldap: { refreshSeconds: 3600 },
      });
      const commands = async () =>
        Object.entries(await ce.metrics()).filter(([name]) => /^crema_batch_.*_count/.test(name));
      // Once the work that the reload set off is over.
      await eventually(async () => {
        const before = await commands();
        for (let scrapes = 0; scrapes < 20; scrapes++) await health(ce).then(commands);
        expect(await commands()).toEqual(before);
      });
      for (const command of ['squeue', 'scontrol']) mend(command);
      await ce.reload(config);
      await eventually(async () => expect((await ce.metrics()).crema_batch_up).toBe(1));
    });

    describe('and real Prometheus, configured as conf/prometheus/ says', () => {
      let prometheus, port;
      const ask = async (what) => (await fetch(`http://127.0.0.1:${port}/api/v1/${what}`)).json();
      const query = (expr) => ask(`query?query=${encodeURIComponent(expr)}`);

      beforeAll(async () => {
        await ce.admin('outbox', '--send');
        const [dir, { certificates }] = [scratch(), ce.pki];
        const settings = parse(read('conf/prometheus/prometheus.yml'));
        Object.assign(settings.scrape_configs[0], {
          scrape_interval: '1s',
          static_configs: [{ targets: [ce.address] }],
          tls_config: {
            ca_file: join(
              certificates,
              readdirSync(certificates).find((name) => name.endsWith('.0')),
            ),
          },
        });
        writeFileSync(join(dir, 'prometheus.yml'), stringify(settings));
        copyFileSync(join(root, RULES), join(dir, 'crema-alerts.yml'));
        port = await freePorts(1);
        const args = [
          '--config.file=prometheus.yml',
          '--storage.tsdb.path=data',
          `--web.listen-address=127.0.0.1:${port}`,
        ];
        prometheus = spawn('prometheus', args, { cwd: dir, stdio: 'ignore' });
        await eventually(
          async () =>
            expect((await query('count_over_time(crema_bans[5m]) > 2')).data.result).toHaveLength(1),
          90_000,
        );
      });
      afterAll(() => prometheus?.kill() && once(prometheus, 'exit'));

      it('has metrics that pass promtool check metrics', async () =>
        expect(promtool(['check', 'metrics'], (await ce.http('GET', '/metrics')).text)).toEqual({
          status: 0,
          said: '',
        }));

      it('finds data for every query of the dashboard', async () => {
        for (const expr of queries) {
          const { status, data } = await query(
            expr.replaceAll('$ce', ce.address).replaceAll('$__rate_interval', '5m'),
          );
          expect([expr, status, data?.result.length > 0]).toEqual([expr, 'success', true]);
        }
      });

      it('finds every series that a rule selects, and has loaded them all', async () => {
        for (const selector of rules.flatMap(({ expr }) => expr.match(/\b(crema_\w+|up)(\{.*?\})?/g)))
          expect([selector, (await query(selector)).data.result.length > 0]).toEqual([selector, true]);
        expect((await ask('rules')).data.groups[0].rules).toHaveLength(rules.length);
      });

      it('has each metric in the manual, and no other', async () => {
        const served = [...(await ce.http('GET', '/metrics')).text.matchAll(/^# TYPE (\w+)/gm)].map(
          ([, name]) => name,
        );
        const listed = [...read('docs/monitoring.md').matchAll(/^\| `((?:crema|process)_\w+)`/gm)].map(
          ([, name]) => name,
        );
        expect(listed.sort()).toEqual(served.sort());
      });
    });
  },
);
