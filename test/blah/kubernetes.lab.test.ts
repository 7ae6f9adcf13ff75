// What is Kubernetes' own, beside the conformance suite.
import { execFile, execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { searchLdap } from '../../infoprovider/ldap/search-client.js';
import { byCheck, doctor, lines } from '../cli/doctor-site.js';
import { useCeOn } from '../conformance/suite.js';
import { ofClass } from '../infoprovider/links.js';
import { ACCOUNT, eventually, gate, sharedFolder, shellJob, TestCe } from '../support/ce.js';
import { CREMA } from '../support/cli.js';
import { CORE, JOBS, kubernetesNeeds, useKubernetes } from '../support/kubernetes.js';
import { describeWith, root } from '../support/needs.js';
import { standInDriver } from '../support/nvidia.js';
import { scratch } from '../support/scratch.js';

const CUDA = 'nvidia/cuda:12.4.1-base-ubuntu22.04';
const K20 = 'GPUModel = "Tesla K20m";';

describeWith(kubernetesNeeds, "Kubernetes' real control plane, with a stand-in kubelet", () => {
  const driver = standInDriver(1, { isInContainer: true });
  const cluster = useKubernetes({
    images() {
      const [, library] = /libcurl\S* => (\S+)/.exec(
        execFileSync('ldd', ['/usr/bin/curl'], { encoding: 'utf8' }),
      );
      const env = { PATH: `${driver.dir}:/usr/bin:/bin`, NVIDIA_VISIBLE_DEVICES: 'all' };
      return {
        [CUDA]: { lacks: ['/usr/bin/curl', realpathSync(library)], env },
        'lab/slow:1': { pullError: 'i/o timeout' },
      };
    },
  });
  const { ask, kubectl, podOf, gateway } = cluster;
  const data = sharedFolder();
  const ce = useCeOn(cluster, {
    lrms: { startSeconds: 15, volumeClaims: { '/data': 'data' }, hook: join(data, 'hook') },
    containers: {
      mounts: [
        { name: 'pdb', source: '/data/pdb', target: '/pdb' },
        { name: 'home', source: '/home' },
      ],
    },
  });
  /** For the enclosing test. */
  function direct(line = '') {
    writeFileSync(join(data, 'hook'), `#!/bin/sh\ncat >/dev/null; echo '${line}'\n`, { mode: 0o755 });
    if (line) onTestFinished(() => direct());
  }
  direct();
  const running = async (script, more) =>
    ce.reaches(await ce.submit(shellJob(`echo ready; ${script}`, more)), 'REALLY-RUNNING');
  const isNoted = ({ batchId }) =>
    eventually(async () =>
      expect((await ask('GET', `${JOBS}/${batchId}`)).metadata.annotations).toHaveProperty('crema/started'),
    );
  const waitsWith = (job, reason) =>
    eventually(async () =>
      expect(await ce.client().status(job.id)).toMatchObject({
        state: 'IDLE',
        reason: expect.stringMatching(reason),
      }),
    );
  const hasFinished = ({ batchId }) =>
    kubectl('-n', 'crema-jobs', 'wait', '--for=condition=Failed', `job/${batchId}`, '--timeout=60s');

  it("keeps the wrapper's secret in a Secret alone, which goes with its Job; and gives the pod no privilege", async () => {
    const { wait, open } = gate();
    const job = await running(`${wait}; id -u; grep -E 'NoNewPrivs|CapEff' /proc/self/status`);
    const [pod, object, secret] = await Promise.all([
      podOf(job.batchId),
      ask('GET', `${JOBS}/${job.batchId}`),
      ask('GET', `${CORE}/secrets/${job.batchId}`),
    ]);
    const [, token] = /^crema_secret='?([\w-]{40,})/m.exec(atob(secret.data['wrapper.sh']));
    expect(JSON.stringify([pod, object])).not.toContain(token);
    // Admission would have added the token as a projected volume.
    expect(pod.spec.volumes.filter(({ projected }) => projected)).toEqual([]);
    open();
    const uid = execFileSync('id', ['-u', ACCOUNT], { encoding: 'utf8' });
    expect((await ce.finish(job)).files.out).toBe(`ready\n${uid}CapEff:\t0000000000000000\nNoNewPrivs:\t1\n`);

    await ce.record(job);
    expect((await ask('GET', `${JOBS}/${job.batchId}`)).spec.ttlSecondsAfterFinished).toBe(600);
    await ask('PATCH', `${JOBS}/${job.batchId}`, { spec: { ttlSecondsAfterFinished: 0 } });
    await eventually(
      async () => expect(await ask('GET', `${CORE}/secrets/${job.batchId}`)).toBeUndefined(),
      90_000,
    );
  });

  it('lets the CE read no Secret, enter no pod, and make nothing elsewhere', async () => {
    const as = ['--as', 'system:serviceaccount:crema:crema', '-n'];
    const questions = [
      'crema-jobs create jobs',
      'crema-jobs get secrets',
      'crema-jobs create pods',
      'crema-jobs create pods --subresource=exec',
      'crema create jobs',
    ];
    const answers = questions.map((each) =>
      kubectl('auth', 'can-i', ...as, ...each.split(' ')).catch(({ stdout }) => stdout.trim()),
    );
    expect(await Promise.all(answers)).toEqual(['yes', 'no', 'no', 'no', 'no']);
  });

  describe("a job's own image", () => {
    it('runs the example, though the image has no curl', async () => {
      const { stdout } = await ce.cli(['submit', join(root, 'examples/kubernetes.jdl')]);
      const job = await ce.finish({ id: stdout.trim().split('/').at(-1) });
      expect(job).toMatchObject({ state: 'DONE-OK', exitCode: 0 });
      expect(job.files['gpu.out']).toMatch(
        new RegExp(`^uid \\d+ in ${job.batchId}-\\w+\nname, memory.total\nNVIDIA A100`),
      );
    });

    it('has its GPU use measured, and sees no GPU unless it asks for one', async () => {
      const [user, other] = await Promise.all([
        ce.run(shellJob(`burn 0 50 1001 'sleep 10'`, `ContainerImage = "${CUDA}"; ${K20}`)),
        ce.run(shellJob('echo $NVIDIA_VISIBLE_DEVICES; command -v curl', `ContainerImage = "${CUDA}";`)),
      ]);
      expect(other.files.out).toBe('void\n/crema/scratch/tools/curl\n');
      const [{ model, use }] = (await ce.record(user)).accelerators;
      expect(model).toBe('Tesla K20m');
      expect(Math.abs(use.busySeconds - driver.busySecondsOf(1001))).toBeLessThan(2);
      expect(use.peakMemoryMiB).toBe(1001);
    });

    it("gets a mount from the site's claim, read-only", async () => {
      mkdirSync(join(data, 'pdb'));
      writeFileSync(join(data, 'pdb/1abc'), 'atoms\n');
      const spec = { accessModes: ['ReadWriteMany'], storageClassName: '' };
      const size = { storage: '1Gi' };
      await ask('POST', '/api/v1/persistentvolumes', {
        metadata: { name: 'data' },
        spec: { ...spec, capacity: size, hostPath: { path: data } },
      });
      await ask('POST', `${CORE}/persistentvolumeclaims`, {
        metadata: { name: 'data' },
        spec: { ...spec, resources: { requests: size } },
      });
      const mounting = (name) =>
        shellJob(
          'cat /pdb/1abc; touch /pdb/new',
          `ContainerImage = "${CUDA}"; ContainerMounts = {"${name}"};`,
        );
      expect((await ce.run(mounting('pdb'))).files).toEqual({
        out: 'atoms\n',
        err: expect.stringContaining('Read-only'),
      });
      await expect(ce.submit(mounting('home'))).rejects.toThrow('no claim for /home');
    });

    it('is given up at once if it does not exist, and in time if it cannot be pulled; the GPUs are freed', async () => {
      const of = (image) => ce.submit(shellJob('true', `ContainerImage = "${image}"; ${K20}`));
      const [missing, slow] = await Promise.all(['lab/missing:1', 'lab/slow:1'].map(of));
      await waitsWith(slow, /ErrImagePull: i\/o timeout/);
      const ended = await Promise.all([missing, slow].map((job) => ce.finish(job)));
      expect(ended).toMatchObject([
        { state: 'ABORTED', reason: expect.stringMatching(/start the job \(ErrImagePull: .*not found/) },
        { state: 'ABORTED', reason: expect.stringContaining('did not start in 15 s: ErrImagePull') },
      ]);
      expect((await ce.run(shellJob('true', `GPUNumber = 2; ${K20}`))).state).toBe('DONE-OK');
      expect(ended.flatMap((job) => ce.usageOf(job))).toEqual([]);
    });
  });

  it('aborts a job whose pod the level "restricted" refuses, or whose directive is misspelt', async () => {
    direct('volumes: [{name: node, hostPath: {path: /tmp}}]');
    const refused = await ce.run(shellJob('true'));
    expect(refused).toMatchObject({
      state: 'ABORTED',
      reason: expect.stringMatching(/its pod is forbidden: violates PodSecurity "restricted/),
    });
    await hasFinished(refused);
    direct('tolerations: [{kee: a, operator: Exists}]');
    expect(await ce.run(shellJob('true'))).toMatchObject({
      state: 'ABORTED',
      reason: expect.stringMatching(/unknown field .*kee/),
    });
  });

  it("refuses a job over the namespace's quota, and has one within it wait its turn", async () => {
    onTestFinished(await cluster.impose({ 'requests.nvidia.com/gpu': '1' }));
    await eventually(async () => {
      const { stderr } = await ce.cli(['jdl', 'script', '-', '-c', ce.configFile], {
        input: shellJob('true', 'GPUNumber = 2;'),
      });
      expect(stderr).toMatch(/GPUNumber 2 .*at most 1 GPUs/);
    });
    const { wait, open } = gate();
    await running(wait, K20);
    const second = await ce.submit(shellJob('true', K20));
    await waitsWith(second, /exceeded quota/);
    open();
    expect((await ce.finish(second)).state).toBe('DONE-OK');
  });

  it("publishes other namespaces' GPUs as used, a cordoned node's as not free, and no node of the control plane", async () => {
    const published = (check) =>
      eventually(async () => {
        const tree = await searchLdap(ce.ldapUrl, 'o=glue', '(objectClass=*)');
        expect(ofClass(tree, 'ComputingManager')[0]).toMatchObject(check);
      });
    const counts = (total, used) => ({
      GLUE2ComputingManagerTotalAcceleratorSlots: expect.arrayContaining([`GPU:${total}`]),
      GLUE2ComputingManagerUsedAcceleratorSlots: expect.arrayContaining([`GPU:${used}`]),
    });
    await published({
      GLUE2ManagerProductName: ['kubernetes'],
      GLUE2ComputingManagerTotalLogicalCPUs: ['24'],
      ...counts(6, 0),
    });
    const containers = [{ name: 'a', image: 'a', resources: { limits: { 'nvidia.com/gpu': '3' } } }];
    await ask('POST', '/api/v1/namespaces/default/pods', {
      metadata: { name: 'local' },
      spec: { nodeName: 'a100', containers },
    });
    onTestFinished(() => ask('DELETE', '/api/v1/namespaces/default/pods/local', { gracePeriodSeconds: 0 }));
    await published(counts(6, 3));

    await kubectl('cordon', 'k20');
    const job = await ce.submit(shellJob('true', K20));
    await waitsWith(job, /^0\/4 nodes are available: .*unschedulable/);
    expect((await doctor(ce)).queues).toEqual(
      lines(/^ok: default \(2 nodes up\)/, /^warning: no job starts on k20/),
    );
    await kubectl('uncordon', 'k20');
    expect((await ce.finish(job)).state).toBe('DONE-OK');
  });

  it('keeps a whole node for one job, and is preempted by a pod of higher priority', async () => {
    const whole = await running('sleep 1000', `WholeNodes = true; HostNumber = 1; ${K20}`);
    await isNoted(whole);
    await kubectl('create', 'priorityclass', 'urgent', '--value', '1000');
    const spec = {
      priorityClassName: 'urgent',
      nodeSelector: { 'kubernetes.io/hostname': 'k20' },
      tolerations: [{ operator: 'Exists' }],
      containers: [{ name: 'a', image: 'a', resources: { requests: { cpu: '1' } } }],
    };
    await ask('POST', '/api/v1/namespaces/default/pods', { metadata: { name: 'urgent' }, spec });
    onTestFinished(() => ask('DELETE', '/api/v1/namespaces/default/pods/urgent', { gracePeriodSeconds: 0 }));
    expect(await ce.finish(whole)).toMatchObject({ state: 'DONE-FAILED', reason: 'the job was preempted' });
    expect(await ce.record(whole)).toMatchObject({ cpus: 8, accelerators: [{ count: 2 }], estimated: false });
  });

  it("follows what an administrator does to a running job's pod and Job, and starts no second pod", async () => {
    const [deleted, suspended] = await Promise.all([1, 2].map(() => running('sleep 1000')));
    await Promise.all([deleted, suspended].map(isNoted));
    await ask('DELETE', `${CORE}/pods/${(await podOf(deleted.batchId)).metadata.name}`);
    await ask('PATCH', `${JOBS}/${suspended.batchId}`, { spec: { suspend: true } });
    expect(await Promise.all([deleted, suspended].map((job) => ce.finish(job)))).toMatchObject([
      { state: 'CANCELLED', reason: expect.stringContaining('not through the CE') },
      { state: 'DONE-FAILED', reason: 'the job was preempted' },
    ]);
    for (const job of [deleted, suspended]) {
      await Promise.all([ce.record(job), hasFinished(job)]);
      const created = await ask(
        'GET',
        `${CORE}/events?fieldSelector=reason=SuccessfulCreate,involvedObject.name=${job.batchId}`,
      );
      expect(created.items).toHaveLength(1);
    }
  });

  it.each(['jobs', 'secrets'])(
    'completes a submit that broke off after it had made one of its %s',
    async (kind) => {
      const statuses = [];
      gateway.fault = async ({ method, url }, go) => {
        const answer = await go();
        return method === 'POST' && url.includes(`/${kind}`) && statuses.push(answer.status) === 1
          ? undefined
          : answer;
      };
      expect(await ce.run(shellJob('echo ran'))).toMatchObject({ state: 'DONE-OK', files: { out: 'ran\n' } });
      expect(statuses).toEqual([201, 409]);
    },
  );

  describe('crema doctor', () => {
    const siteWith = (lrms) => new TestCe().configure({ config: { lrms: { type: 'kubernetes', ...lrms } } });

    it('says so when there are no credentials', async () =>
      expect((await doctor(await siteWith({}))).controller).toEqual(
        lines(/^failure: the CE has no credentials for Kubernetes/),
      ));

    it('names the rights that an account lacks', async () => {
      await kubectl('-n', 'crema', 'create', 'serviceaccount', 'reader');
      await kubectl(
        'create',
        'clusterrole',
        'reader',
        '--verb=get,list',
        '--resource=nodes,jobs,resourcequotas,events',
      );
      await kubectl(
        'create',
        'clusterrolebinding',
        'reader',
        '--clusterrole=reader',
        '--serviceaccount=crema:reader',
      );
      await kubectl('-n', 'crema-jobs', 'create', 'role', 'reader', '--verb=list', '--resource=pods');
      await kubectl(
        '-n',
        'crema-jobs',
        'create',
        'rolebinding',
        'reader',
        '--role=reader',
        '--serviceaccount=crema:reader',
      );
      expect(
        (await doctor(await siteWith({ kubeconfig: await cluster.kubeconfigOf('reader') }))).controller,
      ).toEqual(
        lines(
          /^warning: the CE may not create jobs, patch jobs, patch pods, create secrets in namespace crema-jobs/,
          /^warning: the CE may not list other namespaces' pods/,
          /^ok: kubernetes 1\.\d+\.\d+ answers/,
        ),
      );
    });

    it("uses a pod's service account", async () => {
      const { clusters, users } = parse(readFileSync(cluster.lrms.kubeconfig, 'utf8'));
      const [folder, { hostname, port }] = [scratch(), new URL(clusters[0].cluster.server)];
      copyFileSync(clusters[0].cluster['certificate-authority'], join(folder, 'ca.crt'));
      writeFileSync(join(folder, 'token'), users[0].user.token);
      const mounted = '/run/secrets/kubernetes.io/serviceaccount';
      const enter = `mount -t tmpfs tmpfs /run && mkdir -p ${mounted} && cp ${folder}/* ${mounted} && exec "$0" "$@"`;
      const argv = [process.execPath, CREMA, 'doctor', '--json', '-c', (await siteWith({})).configFile];
      const env = {
        PATH: process.env.PATH,
        KUBERNETES_SERVICE_HOST: hostname,
        KUBERNETES_SERVICE_PORT: port,
      };
      const { stdout } = await promisify(execFile)('unshare', ['--mount', 'sh', '-c', enter, ...argv], {
        env,
      }).catch((error) => error);
      expect(byCheck(stdout).controller).toEqual(lines(/^ok: kubernetes \S+ answers/));
    });
  });

  it('takes up a new token without a restart, from a kubeconfig made as the manual says', async () => {
    const { kubeconfig } = cluster.lrms;
    const { server, 'certificate-authority': ca } = parse(readFileSync(kubeconfig, 'utf8')).clusters[0]
      .cluster;
    await eventually(async () => expect((await ce.metrics()).crema_batch_up).toBe(1), 60_000);
    await kubectl('-n', 'crema', 'delete', 'serviceaccount', 'crema');
    await kubectl('-n', 'crema', 'create', 'serviceaccount', 'crema');
    // The API server remembers a good token for some seconds.
    await eventually(
      async () => expect((await ce.http('GET', '/health')).text).toContain('degraded'),
      60_000,
    );
    await eventually(async () =>
      expect(
        (await ce.metrics())['crema_batch_operation_failures_total{operation="inventory",cause="error"}'],
      ).toBeGreaterThan(0),
    );
    const job = await ce.submit(shellJob('true'));

    const config = (...args) => kubectl('--kubeconfig', kubeconfig, 'config', ...args);
    await config('set-cluster', 'site', '--server', server, '--certificate-authority', ca, '--embed-certs');
    await config(
      'set-credentials',
      'crema',
      '--token',
      await kubectl('create', 'token', 'crema', '-n', 'crema', '--duration', '8760h'),
    );
    await config('set-context', 'crema', '--cluster', 'site', '--user', 'crema');
    await config('use-context', 'crema');
    expect((await ce.finish(job)).state).toBe('DONE-OK');
  });
});
