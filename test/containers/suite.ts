// What every container runtime must do, through a running CE.
import { execFileSync } from 'node:child_process';
import {
  appendFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { eventually, sharedFolder, shellJob, useCe } from '../support/ce.js';
import { buildImage, processesWith, runtimeSettings, useRegistry } from '../support/containers.js';
import { standInDriver } from '../support/nvidia.js';
import { scratch } from '../support/scratch.js';
import { dial, SERVICES } from '../support/service.js';

/** It has subordinate ids, and Bob's account has none. */
export const ACCOUNT = 'crema-lab1';
export const uidOf = (account) => Number(execFileSync('id', ['-u', account], { encoding: 'utf8' }));

/** A CE with two GPUs, whose containers see `shared` at /shared, and may ask for a database. */
export function useContainerSite(runtime, changesOf = () => ({})) {
  const registry = useRegistry();
  const driver = standInDriver(2);
  const [shared, cache, temporary, databases] = [sharedFolder(), sharedFolder(), sharedFolder(), scratch()];
  const state = scratch();
  const site = { registry, driver, shared, cache, temporary, state };
  site.ce = useCe(() => {
    writeFileSync(join(databases, 'uniref'), 'MKV\n');
    execFileSync('chown', [ACCOUNT, state]);
    site.image = buildImage('first');
    site.digest = registry.publish('1', site.image);
    const { containers, config, env, lrms } = changesOf(site);
    const { environment = [], ...settings } = runtimeSettings(runtime, registry, state);
    return {
      env: { PATH: `${driver.dir}:${process.env.PATH}`, ...env },
      mapfile: ({ bob }) => `"/testvo" ${ACCOUNT}\n"${bob.dn}" nobody\n`,
      config: {
        lrms: { type: 'local', slots: 8, scratchDir: temporary, ...lrms },
        services: SERVICES,
        workflows: { compound: true },
        ...config,
        containers: {
          runtime,
          ...settings,
          environment,
          cacheDir: runtime === 'docker' ? undefined : cache,
          mounts: [
            { name: 'shared', source: shared, target: '/shared', writable: true, always: true },
            { name: 'databases', source: databases, target: '/db', vos: ['testvo'] },
            { name: 'open', source: shared, target: '/open' },
            { name: 'absent', source: '/no/such/folder' },
            { name: 'usr', source: '/usr' },
            { name: 'alternatives', source: '/etc/alternatives' },
          ],
          ...containers,
        },
      },
    };
  });
  site.job = (script, more = '', tag = '1') =>
    shellJob(script, `ContainerImage = "${registry.nameOf(tag)}"; ${more}`);
  /** Every process of a job's runtime has the job's folder or the node's scratch folder in its words. */
  site.leavesNothing = ({ id }) =>
    eventually(() => {
      expect([...processesWith(id), ...processesWith(`${temporary}/crema.`)]).toEqual([]);
      expect(readdirSync(temporary)).toEqual([]);
    });
  return site;
}

/** The script dies of TERM at once. The program that it started takes a while to say that it has saved its work. */
const CHECKPOINTS = `sh -c 'trap "echo told; sleep 1.5; echo saved; exit" TERM; echo ready; while :; do echo tick >>/shared/$0; sleep 0.1; done' "\${CREAM_JOBID##*/}"; echo never`;

export function containerSuite(runtime) {
  const site = useContainerSite(runtime);
  const { ce, job, registry, driver, shared } = site;
  const isDetached = runtime === 'podman' || runtime === 'docker';

  // What NVIDIA's toolkit would write. A variable stands for each card's device file.
  const devices = `/run/cdi/crema-${driver.cards[0].uuid}.json`;
  if (runtime === 'podman') {
    beforeAll(() => {
      const edits = ({ uuid }, index) => ({
        name: uuid,
        containerEdits: { env: [`HAS_CARD_${index}=${uuid}`] },
      });
      execFileSync('mkdir', ['-p', '/run/cdi']);
      writeFileSync(
        devices,
        JSON.stringify({ cdiVersion: '0.5.0', kind: 'nvidia.com/gpu', devices: driver.cards.map(edits) }),
      );
    });
    afterAll(() => rmSync(devices));
  }

  it('gives the programs their arguments, variables, streams, files and proxy, and no GPU', async () => {
    const script = [
      '#!/bin/sh',
      'words "$@"; echo',
      'echo "$(id -u) $(cat /etc/edition /db/uniref - | tr "\\n" " ")$FROM_IMAGE $ODD"',
      'echo "${PATH%%:*} ${PATH##*:} [$CUDA_VISIBLE_DEVICES] $NVIDIA_VISIBLE_DEVICES $APPTAINER_NV"',
      'head -n 1 "$X509_USER_PROXY"',
      `[ "$ONCE" = "$(cat before)" ] && [ "$HOME" = "$PWD" ] && [ ! -e ${ce.configFile} ] && echo apart`,
      'touch /db/new 2>/dev/null || echo refused >&2',
      'echo made >/shared/made; echo kept >result; exit 3',
    ].join('\n');
    const done = await ce.run(
      `ContainerImage = "${registry.nameOf('1')}"; ContainerMounts = {"databases"};
      Executable = "run.sh"; Arguments = "'a  b' '' \\"it's\\" $(cat /etc/edition) --help";
      Environment = {"PATH=$PATH:/mine", "ODD=a 'b', c=\\"d\\"", "ONCE=$(cat /proc/sys/kernel/random/uuid)",
        "CUDA_VISIBLE_DEVICES=0,1", "NVIDIA_VISIBLE_DEVICES=all", "APPTAINER_NV=1", "APPTAINER_BIND=${ce.dir}"};
      Prologue = "/bin/sh"; PrologueArguments = "-c 'echo $ONCE >before; echo prologue in $(cat /etc/edition)'";
      Epilogue = "/bin/cp"; EpilogueArguments = "/etc/edition after";
      InputSandbox = {"run.sh", "in"}; StdInput = "in"; StdOutput = "out"; StdError = "err";
      OutputSandbox = {"out", "err", "result", "after"};`,
      { files: { 'run.sh': script, in: 'typed\n' } },
    );
    expect(done).toMatchObject({ state: 'DONE-OK', exitCode: 3 });
    expect(done.files).toEqual({
      out: [
        "[a  b][][it's][first][--help]",
        `${uidOf(ACCOUNT)} first MKV typed yes a 'b', c="d"`,
        '/opt/bin /mine [] void 1',
        '-----BEGIN CERTIFICATE-----',
        'apart\n',
      ].join('\n'),
      err: 'refused\n',
      result: 'kept\n',
      after: 'first\n',
    });
    expect(done.warnings.join()).toContain('so CUDA_VISIBLE_DEVICES, NVIDIA_VISIBLE_DEVICES was not set');
    expect(statSync(join(shared, 'made')).uid).toBe(uidOf(ACCOUNT));
    expect(readFileSync(join(ce.folderOf(done), 'attempt-1/batch.log'), 'utf8')).toContain(
      'prologue in first',
    );
    await site.leavesNothing(done);
  });

  it("shows only the job's GPU, and accounts for its use and for CPU time", async () => {
    const neighbour = await ce.submit(shellJob('echo $CUDA_VISIBLE_DEVICES; sleep 600', 'GPUNumber = 1;'));
    await ce.prints(neighbour, driver.cards[0].uuid);
    // With its environment cleared, the process is the job's only by its parents.
    const waits = `env -i /bin/sh -c 'until [ -e /shared/seen ]; do sleep 0.1; done; :' on-card-${runtime}-$((6 * 7))`;
    const spins = `sh -c 'ulimit -t 2; while :; do :; done' 2>/dev/null`;
    const running = await ce.submit(
      job(
        `echo "$CUDA_VISIBLE_DEVICES $NVIDIA_VISIBLE_DEVICES $HAS_CARD_0,$HAS_CARD_1"; ${spins}; ${waits}; kill -s SEGV $$`,
        'GPUNumber = 1;',
      ),
    );
    // The driver knows a process by its number on the node.
    const pid = await eventually(() => {
      const [first] = processesWith(`on-card-${runtime}-42`);
      return (expect(first).toBeDefined(), first);
    }, 60_000);
    appendFileSync(driver.journal, `open 1 ${pid} ${Date.now()} 50 777\n`);
    const log = join(ce.folderOf(running), 'attempt-1/gpu.log');
    await eventually(() => expect(readFileSync(log, 'utf8')).toMatch(/777, job\n/));
    writeFileSync(join(shared, 'seen'), '');

    const { uuid } = driver.cards[1];
    expect(await ce.finish(running)).toMatchObject({
      exitCode: 139,
      files: { out: `${uuid} ${uuid} ,${runtime === 'podman' ? uuid : ''}\n` },
    });
    const { cpuSeconds, wallSeconds, accelerators } = await ce.record(running);
    expect(cpuSeconds).toBeGreaterThan(1.9);
    expect(accelerators).toMatchObject([
      { count: 1, allocatedSeconds: wallSeconds, use: { peakMemoryMiB: 777 } },
    ]);
    expect(accelerators[0].use.busySeconds).toBeCloseTo(driver.busySecondsOf(777), 2);
    await ce.client().cancel(neighbour.id);
    if (runtime === 'docker') {
      const runs = readFileSync(join(site.state, 'calls'), 'utf8').match(/^run .*/gm);
      expect(runs.at(-1)).toContain(`--gpus="device=${uuid}"`);
      expect(runs[0]).toMatch(/NVIDIA_VISIBLE_DEVICES=void --cpuset-cpus=\d(?!.*--gpus)/);
    }
  });

  it('is suspended, resumed and cancelled, with one TERM and time to checkpoint', async () => {
    const running = await ce.submit(job(CHECKPOINTS));
    const ticks = () => statSync(join(shared, running.id)).size;
    const pause = () => new Promise((resolve) => setTimeout(resolve, 700));
    await eventually(ticks, 60_000);
    await ce.client().suspend(running.id);
    await ce.reaches(running, 'HELD');
    const stopped = await eventually(async () => {
      const before = ticks();
      await pause();
      return (expect(ticks()).toBe(before), before);
    });
    await ce.client().resume(running.id);
    await eventually(() => expect(ticks()).toBeGreaterThan(stopped));
    await ce.client().cancel(running.id);
    await ce.reaches(running, 'CANCELLED');
    await site.leavesNothing(running);
    expect(await ce.stdout(running)).toBe('ready\ntold\nsaved\n');
  });

  it('is warned of the end of its wall time', async () => {
    const running = await ce.submit(job(CHECKPOINTS, 'MaxWallTime = 3600;'));
    await ce.prints(running, 'ready');
    // What the wrapper's timer sends.
    const [, wrapper] = /CREMA_MARK=\w+:(\d+):in/.exec(
      processesWith(`/${running.id}`)
        .map((pid) => existsSync(`/proc/${pid}`) && readFileSync(`/proc/${pid}/environ`, 'latin1'))
        .join(),
    );
    process.kill(Number(wrapper), 'SIGALRM');
    expect(await ce.finish(running)).toMatchObject({
      state: 'DONE-FAILED',
      reason: expect.stringMatching(/wall/i),
      files: { out: 'ready\ntold\nsaved\n' },
    });
    await site.leavesNothing(running);
  });

  it('fails with the cause when the image or the program is missing', async () => {
    const [image, program] = await Promise.all([
      ce.run(job('true', '', 'none')),
      ce.run(`ContainerImage = "${registry.nameOf('1')}"; Executable = "/usr/bin/perl";`),
    ]);
    expect(image).toMatchObject({
      state: 'DONE-FAILED',
      reason: expect.stringMatching(/ContainerImage \S+tools:none could not be fetched on node .*manifest/i),
    });
    expect(program).toMatchObject({
      state: 'DONE-FAILED',
      reason: 'Executable /usr/bin/perl is missing or not executable in the container',
    });
    await site.leavesNothing(image);
  });

  it('names an interpreter that the image lacks', async () => {
    const jdl = `ContainerImage = "${registry.nameOf('1')}"; Executable = "run"; InputSandbox = "run";`;
    const scripts = ['#! /bin/bash -e\n', '#!/bin/sh\r\n', '#!/bin/sh -e\n'];
    const ended = await Promise.all(scripts.map((run) => ce.run(jdl, { files: { run } })));
    expect(ended.map(({ reason }) => reason)).toEqual([
      'Executable run needs /bin/bash, which is not in the container',
      // PRoot reads that line itself, and takes a CR for its end.
      runtime === 'udocker' ? null : expect.stringContaining('Windows line ends'),
      null,
    ]);
  });

  it('gives a second attempt what the first left, and ends what a program leaves running', async () => {
    // PRoot 5.1 has no --kill-on-exit.
    const background = runtime === 'udocker' ? '' : 'sleep 600 &';
    const script = `${background} echo $CREMA_ATTEMPT; cat "\${CREMA_EARLIER_OUTPUT:-/none}/out"`;
    const ended = await ce.run(job(script, 'JobType = "Parametric"; Parameters = 1; RetryCount = 1;'));
    expect(ended).toMatchObject({ state: 'DONE-OK', files: { 'Node_0/out': '2\n1\n' } });
    await site.leavesNothing(ended);
  });

  it.runIf(isDetached)('ends with a wrapper that is killed', async () => {
    const running = await ce.submit(job('trap "" TERM; echo $CREMA_MARK; sleep 600'));
    await ce.prints(running, ':in:');
    const [, wrapper] = (await ce.stdout(running)).split(':');
    process.kill(Number(wrapper), 'SIGKILL');
    await eventually(() =>
      expect([...processesWith(running.id), ...processesWith(site.temporary + '/')]).toEqual([]),
    );
    // The working folder stays, as that of any such job does.
    const left = readdirSync(site.temporary).map((name) => join(site.temporary, name));
    expect(left.map((folder) => readdirSync(folder).sort())).toEqual([['err', 'out']]);
    rmSync(left[0], { recursive: true });
  });

  it.runIf(runtime !== 'docker')(
    'pulls an image once for an account, and runs one from the input sandbox',
    async () => {
      const pulls = () =>
        registry.asked.filter((url) => url.includes(site.digest) && url.includes('manifests')).length;
      const byDigest = job('cat /etc/edition', '', site.digest);
      expect((await ce.run(byDigest)).files.out).toBe('first\n');
      const before = pulls();
      const [again, uploaded] = await Promise.all([
        ce.run(byDigest),
        ce.run(shellJob('cat /etc/edition', 'ContainerImage = "mine.tar"; InputSandbox = {"mine.tar"};'), {
          files: { 'mine.tar': readFileSync(buildImage('mine').archive) },
        }),
      ]);
      expect([again.files.out, uploaded.files.out, pulls()]).toEqual(['first\n', 'mine\n', before]);

      const bobs = await ce.run(job('cat /etc/edition >/shared/bob', '', site.digest), { user: 'bob' });
      expect([bobs.exitCode, statSync(join(shared, 'bob')).uid]).toEqual([0, uidOf('nobody')]);
      expect(pulls()).toBeGreaterThan(before);
      await site.leavesNothing(bobs);
    },
  );

  it('runs a service that its owner can reach', async () => {
    const serves = 'nc -ll -p $CREMA_SERVICE_PORT -e sh -c "cat /etc/edition; echo $CREMA_SERVICE_SECRET"';
    const running = await ce.submit(job(serves, 'Service = true;'));
    const { port, secret, close } = await ce.client().connect(running.id);
    onTestFinished(close);
    expect(await text(await dial(port))).toBe(`first\n${secret}\n`);
    await ce.client().cancel(running.id);
    await site.leavesNothing(running);
  });

  it('never lets a job write in a read-only mount', async () => {
    const done = await ce.run(job('echo x >/open/forbidden', 'ContainerMounts = {"open"};'));
    expect(runtime === 'udocker' ? done.reason : done.files.err).toMatch(/read-only/i);
    expect(existsSync(join(shared, 'forbidden'))).toBe(false);
  });

  if (runtime === 'docker') {
    // The stand-in's Podman leaves this behind.
    afterAll(
      () =>
        void process.kill(Number(readFileSync(join(site.state, 'libpod/tmp/pause.pid'), 'utf8')), 'SIGKILL'),
    );
  }
  return site;
}
