// A real control plane on loopback, with RBAC and Pod Security on, and a stand-in for its kubelets.
import { execFile, fork, spawn } from 'node:child_process';
import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, afterEach, beforeAll, expect, vi } from 'vitest';
import { stringify } from 'yaml';
import { apiAt } from '../labs/stand-in/kubelet/api.js';
import { eventually } from './ce.js';
import { Gateway } from './kubernetes-gateway.js';
import { root } from './needs.js';
import { freePorts } from './ports.js';
import { scratch } from './scratch.js';

const bin = '/opt/crema-lab/kubernetes/bin';
const PROGRAMS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'kubectl'];
export const kubernetesNeeds = {
  root: true,
  commands: [...PROGRAMS.map((name) => join(bin, name)), 'unshare', 'setpriv', 'curl'],
};

export const CORE = '/api/v1/namespaces/crema-jobs';
export const JOBS = '/apis/batch/v1/namespaces/crema-jobs/jobs';
const MIC = 'example.org/mic';
const IMAGE = 'buildpack-deps:bookworm-curl';

/** With the labels of NVIDIA's GPU Feature Discovery. */
export function labNode(name, resources = {}, [product, memory, major, minor] = []) {
  const facts = { product, memory, 'compute.major': major, 'compute.minor': minor };
  const labels =
    product && Object.entries(facts).map(([key, value]) => [`nvidia.com/gpu.${key}`, String(value)]);
  return {
    name,
    labels: Object.fromEntries(labels ?? []),
    taints: product && [{ key: 'nvidia.com/gpu', effect: 'NoSchedule' }],
    allocatable: { cpu: '8', memory: '16000Mi', pods: '110', ...resources },
  };
}

const NODES = [
  labNode('k20', { 'nvidia.com/gpu': '2' }, ['Tesla-K20m', 4743, 3, 5]),
  labNode('a100', { 'nvidia.com/gpu': '4' }, ['NVIDIA-A100-SXM4-40GB', 40960, 8, 0]),
  labNode('mic', { [MIC]: '2' }),
  { ...labNode('control'), taints: [{ key: 'node-role.kubernetes.io/control-plane', effect: 'NoSchedule' }] },
];

// prettier-ignore
const CONTROLLERS = [
  'job', 'ttl-after-finished', 'garbage-collector', 'pod-garbage-collector', 'serviceaccount', 'resourcequota',
  'node-lifecycle', 'taint-eviction', 'persistentvolume-binder',
].map((name) => `${name}-controller`);

/** Left to their defaults they listen on every address, write under /var and /usr, and let anybody in. */
function daemonsOf(dir, { etcd, peer, api }) {
  const [etcdUrl, peerUrl] = [etcd, peer].map((port) => `http://127.0.0.1:${port}`);
  const member = { kubeconfig: join(dir, 'admin.yaml'), 'secure-port': 0, 'leader-elect': false };
  return {
    etcd: {
      'data-dir': join(dir, 'etcd'),
      'listen-client-urls': etcdUrl,
      'advertise-client-urls': etcdUrl,
      'listen-peer-urls': peerUrl,
      'initial-advertise-peer-urls': peerUrl,
      'initial-cluster': `default=${peerUrl}`,
    },
    'kube-apiserver': {
      'etcd-servers': etcdUrl,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'secure-port': api,
      'endpoint-reconciler-type': 'none',
      'cert-dir': dir,
      'anonymous-auth': false,
      'authorization-mode': 'RBAC',
      'token-auth-file': join(dir, 'tokens.csv'),
      'service-account-issuer': 'crema-lab',
      'service-account-key-file': join(dir, 'accounts.key'),
      'service-account-signing-key-file': join(dir, 'accounts.key'),
    },
    'kube-controller-manager': {
      ...member,
      controllers: CONTROLLERS.join(),
      'kube-api-qps': 200,
      'flex-volume-plugin-dir': join(dir, 'flex'),
    },
    'kube-scheduler': member,
  };
}

/** A private cluster for the enclosing suite, set up with conf/kubernetes/rbac.yaml. `images` may be a function. */
export function useKubernetes({ nodes = NODES, images = {} } = {}) {
  const dir = join(scratch(), 'cluster');
  const [gateway, children, ports] = [new Gateway(), {}, {}];
  const certFile = join(dir, 'apiserver.crt');
  const token = randomBytes(16).toString('hex');
  let api;

  function writeKubeconfig(name, port, userToken) {
    const cluster = { server: `https://127.0.0.1:${port}`, 'certificate-authority': certFile };
    const config = {
      ...{ apiVersion: 'v1', kind: 'Config', 'current-context': 'lab' },
      clusters: [{ name: 'lab', cluster }],
      users: [{ name: 'lab', user: { token: userToken } }],
      contexts: [{ name: 'lab', context: { cluster: 'lab', user: 'lab' } }],
    };
    writeFileSync(join(dir, name), stringify(config));
    return join(dir, name);
  }

  async function kubectl(...args) {
    const all = ['--kubeconfig', join(dir, 'admin.yaml'), ...args];
    return (await promisify(execFile)(join(bin, 'kubectl'), all, { env: { HOME: dir } })).stdout.trim();
  }

  function start(name) {
    const flags = Object.entries(daemonsOf(dir, ports)[name]).map(([flag, value]) => `--${flag}=${value}`);
    const log = openSync(join(dir, `${name}.log`), 'a');
    children[name] = spawn(join(bin, name), flags, { env: {}, cwd: dir, stdio: ['ignore', log, log] });
  }

  const patiently = (check) => vi.waitFor(check, { timeout: 180_000, interval: 250 });

  beforeAll(async () => {
    mkdirSync(join(dir, 'pods'), { recursive: true, mode: 0o700 });
    const first = await freePorts(4);
    Object.assign(ports, { etcd: first, peer: first + 1, api: first + 2, gateway: first + 3 });
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    writeFileSync(join(dir, 'accounts.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
    writeFileSync(join(dir, 'tokens.csv'), `${token},admin,admin,system:masters\n`);
    writeKubeconfig('admin.yaml', ports.api, token);

    ['etcd', 'kube-apiserver'].forEach(start);
    const access = await patiently(async () => {
      const found = { port: ports.api, ca: readFileSync(certFile, 'utf8'), token };
      api = apiAt(found);
      expect(
        await api.ask('GET', '/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/system:basic-user'),
      ).toBeDefined();
      return found;
    });
    ['kube-controller-manager', 'kube-scheduler'].forEach(start);
    await kubectl('apply', '-f', join(root, 'conf/kubernetes/rbac.yaml'));

    children.kubelet = fork(join(root, 'test/labs/stand-in/kubelet/kubelet.js'), [join(dir, 'pods')], {
      execArgv: [],
    });
    children.kubelet.send({
      api: access,
      nodes,
      images: { [IMAGE]: {}, ...(typeof images === 'function' ? images() : images) },
    });
    await once(children.kubelet, 'message');
    await gateway.listen(ports.gateway, ports.api, {
      cert: access.ca,
      key: readFileSync(join(dir, 'apiserver.key')),
    });
    await kubeconfigOf('crema');
    await patiently(async () => {
      expect(await api.ask('GET', `${CORE}/serviceaccounts/default`)).toBeDefined();
      expect(JSON.stringify(await api.ask('GET', '/api/v1/nodes'))).not.toContain(
        '"node.kubernetes.io/not-ready"',
      );
    });
  });
  afterEach(() => void (gateway.fault = undefined));
  afterAll(async () => {
    gateway.close();
    const living = Object.values(children).filter(
      (child) => child.exitCode === null && child.signalCode === null,
    );
    for (const child of living) {
      if (child.connected) child.disconnect();
      else child.kill('SIGKILL');
    }
    await Promise.all(living.map((child) => once(child, 'exit')));
  });

  /** For a service account of the namespace `crema`, by way of the gateway. */
  const kubeconfigOf = async (account) =>
    writeKubeconfig(
      `${account}.yaml`,
      ports.gateway,
      await kubectl('create', 'token', account, '-n', 'crema'),
    );

  const ask = (...request) => api.ask(...request);
  const podOf = (batchId) =>
    eventually(async () => {
      const { items } = await ask(
        'GET',
        `${CORE}/pods?labelSelector=batch.kubernetes.io/job-name=${batchId}`,
      );
      expect(items).toHaveLength(1);
      return items[0];
    });

  return {
    lrms: {
      type: 'kubernetes',
      kubeconfig: join(dir, 'crema.yaml'),
      micResource: MIC,
      sharedFileSystem: false,
    },
    gateway,
    kubectl,
    kubeconfigOf,
    /** A request as the cluster's administrator. */
    ask,
    podOf,
    signal: (daemon, signal) => children[daemon].kill(signal),
    /** Gives the function that lifts it. */
    async impose(hard) {
      await ask('POST', `${CORE}/resourcequotas`, { metadata: { name: 'quota' }, spec: { hard } });
      await eventually(async () =>
        expect((await ask('GET', `${CORE}/resourcequotas/quota`)).status.used).toBeDefined(),
      );
      return () => ask('DELETE', `${CORE}/resourcequotas/quota`);
    },
  };
}

/** The cluster as the conformance suite takes it. */
export function kubernetesLab({ lrms, gateway, ask, podOf, signal, impose }) {
  const startSeconds = 600;
  return {
    lrms: { ...lrms, startSeconds },
    refuses: {
      GPUMode: 'GPUMode',
      'CPUNumber over several hosts': 'CPUNumber',
      SMPGranularity: 'CPUNumber',
      HostNumber: 'HostNumber',
      'GPUNumber on each host': 'HostNumber',
    },
    // From the pod that the scheduler has bound.
    async granted(batchId) {
      const { nodeName, containers, activeDeadlineSeconds } = (await podOf(batchId)).spec;
      const { limits } = containers[0].resources;
      const [, amount, unit] = /^(\d+)([MG])i$/.exec(limits.memory) ?? [];
      return {
        nodes: 1,
        cpus: Number(limits.cpu),
        gpus: Number(limits['nvidia.com/gpu'] ?? 0),
        model: { k20: 'k20m', a100: 'a100' }[nodeName],
        mics: Number(limits[MIC] ?? 0),
        memoryMiB: amount * (unit === 'G' ? 1024 : 1),
        wallSeconds: activeDeadlineSeconds - startSeconds,
        isExclusive: limits.cpu === '8',
      };
    },
    k20Devices: /^0,1$/,
    faults: gateway,
    outage() {
      signal('kube-apiserver', 'SIGSTOP');
      return () => signal('kube-apiserver', 'SIGCONT');
    },
    fillQueue: () => impose({ 'count/jobs.batch': '0' }),
    // As kubectl drain does.
    async evict(batchId) {
      const { name } = (await podOf(batchId)).metadata;
      await ask('POST', `${CORE}/pods/${name}/eviction`, {
        apiVersion: 'policy/v1',
        kind: 'Eviction',
        metadata: { name },
      });
    },
    site: { directive: 'nodeSelector: {kubernetes.io/hostname: a100}', project: 'physics' },
    hookLine: 'labels: {example.org/budget: large}',
    async siteOf(batchId) {
      const { metadata, spec } = await podOf(batchId);
      return {
        directive: spec.nodeSelector['kubernetes.io/hostname'] === 'a100' && spec.nodeName === 'a100',
        hookLine: metadata.labels['example.org/budget'] === 'large',
        project: metadata.labels['crema/project'],
      };
    },
  };
}
