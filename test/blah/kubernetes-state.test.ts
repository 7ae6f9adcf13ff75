// Statuses that the lab's stand-in kubelet cannot bring about, written here in the form of Kubernetes' API.
import { describe, expect, it } from 'vitest';
import { Catalogue } from '../../accelerators/catalogue.js';
import { nodeOf } from '../../blah/kubernetes/inventory.js';
import { KUBERNETES_OPTIONS } from '../../blah/kubernetes/options.js';
import { parseQuantity } from '../../blah/kubernetes/quantity.js';
import { stateOf } from '../../blah/kubernetes/state.js';
import { upkeepOf } from '../../blah/kubernetes/upkeep.js';

const options = KUBERNETES_OPTIONS.parse({});
const at = (seconds) => new Date(seconds * 1000);
const template = {
  spec: { containers: [{ resources: { limits: { cpu: '2', 'nvidia.com/mig-1g.5gb': '1' } } }] },
};
const jobWith = (annotations = {}, status = {}) => ({
  metadata: { annotations },
  spec: { template },
  status,
});
const podWith = (state, status, metadata = {}) => ({
  metadata,
  spec: { nodeName: 'n1' },
  status: {
    phase: state.terminated ? 'Failed' : 'Running',
    containerStatuses: [{ name: 'job', state }],
    ...status,
  },
});
const ended = (more) => ({
  terminated: { exitCode: 137, startedAt: at(1000), finishedAt: at(1100), ...more },
});
const condition = (type, status, more) => ({ conditions: [{ type, status, ...more }] });
const seen = (pod, now = 2000, job = jobWith()) => ({ job, pods: pod ? [pod] : [], now });

describe('a pod', () => {
  it.each([
    ['out-of-memory', podWith(ended({ reason: 'OOMKilled' }))],
    ['wall-time', podWith(ended(), { reason: 'DeadlineExceeded' })],
    ['signalled', podWith(ended(), { reason: 'Evicted', message: 'Usage of EmptyDir exceeds the limit' })],
    [
      'preempted',
      podWith(ended(), condition('DisruptionTarget', 'True', { reason: 'TerminationByKubelet' })),
    ],
    ['node-failure', podWith(ended(), condition('DisruptionTarget', 'True', { reason: 'DeletionByPodGC' }))],
    ['node-failure', podWith(ended({ reason: 'Unknown', exitCode: 255 }))],
  ])("ends as %s, and is charged for its container's time", (cause, pod) =>
    expect(stateOf(seen(pod), options)).toMatchObject({
      cause,
      usage: { wallSeconds: 100, cpus: 2, nodes: ['n1'], devices: [{ batchName: 'mig-1g.5gb', count: 1 }] },
    }),
  );

  it.each([
    [
      podWith(ended({ reason: 'StartError', message: 'no "/bin/sh"', exitCode: 128, startedAt: at(0) })),
      'no "/bin/sh"',
    ],
    [
      podWith({}, { phase: 'Failed', reason: 'UnexpectedAdmissionError', message: 'no\nhealthy devices' }),
      'no healthy devices',
    ],
  ])('that could not start is not charged', (pod, reason) =>
    expect(stateOf(seen(pod), options)).toEqual({ state: 'ended', cause: 'not-started', reason }),
  );

  it('on a lost node ends a minute after its grace period, and is charged until the node was lost', () => {
    const lost = condition('Ready', 'False', { lastTransitionTime: at(1100) });
    const pod = podWith({ running: { startedAt: at(1000) } }, lost, { deletionTimestamp: at(1460) });
    expect(stateOf(seen(pod, 1520), options)).toEqual({ state: 'unknown' });
    const end = stateOf(seen(pod, 1521), options);
    expect(end).toMatchObject({ cause: 'node-failure', usage: { wallSeconds: 100, isEstimated: true } });

    // What is noted on the Job says the same when the pod is gone.
    const { metadata, spec } = upkeepOf(seen(pod, 1521), end, 600);
    expect(spec).toMatchObject({ activeDeadlineSeconds: 0, ttlSecondsAfterFinished: 600 });
    expect(stateOf(seen(undefined, 9000, jobWith(metadata.annotations)), options)).toEqual(end);
  });
});

describe('a node', () => {
  const node = (allocatable, labels, taints) => ({
    metadata: { name: 'n1', labels: { 'kubernetes.io/os': 'linux', ...labels } },
    spec: { taints },
    status: { allocatable: { cpu: '7910m', memory: '16Gi', ...allocatable }, ...condition('Ready', 'True') },
  });
  const asking = (requests, more) => ({ resources: { requests }, ...more });
  const read = (described, ...pods) => nodeOf(described, pods, options, new Catalogue());

  it('offers what its daemons leave, and counts pods as the scheduler does', () => {
    const daemon = {
      metadata: { ownerReferences: [{ kind: 'DaemonSet' }] },
      spec: { containers: [asking({ cpu: '910m', memory: '1Gi' })] },
    };
    const initContainers = [asking({ cpu: '2' }), asking({ cpu: '1500m' }, { restartPolicy: 'Always' })];
    const other = { spec: { initContainers, containers: [asking({ cpu: '1', 'nvidia.com/gpu': '1' })] } };
    expect(read(node({ 'nvidia.com/gpu': '2' }), daemon, other)).toMatchObject({
      cpus: 7,
      usedCpus: 3,
      memoryMiB: 15 * 1024,
      devices: [{ total: 2, used: 1, model: { type: 'GPU', batchName: undefined } }],
    });
  });

  it('has MIG profiles as models, with either strategy', () => {
    const mixed = node(
      { 'nvidia.com/gpu': '0', 'nvidia.com/mig-1g.5gb': '7' },
      { 'nvidia.com/mig-1g.5gb.memory': '4864' },
    );
    const single = node(
      { 'nvidia.com/gpu': '7' },
      { 'nvidia.com/gpu.product': 'A100-SXM4-40GB-MIG-1g.5gb', 'nvidia.com/gpu.memory': '4864' },
    );
    for (const each of [mixed, single])
      expect(read(each).devices).toMatchObject([{ total: 7, model: { isMig: true, memoryMiB: 4864 } }]);
  });

  it('is down with a taint that passes, and left out with one that stays', () => {
    const tainted = (key, effect = 'NoSchedule') => read(node({}, {}, [{ key, effect }]))?.available;
    expect(tainted('node.kubernetes.io/disk-pressure')).toBe(false);
    expect(tainted('dedicated')).toBeUndefined();
    expect([tainted('nvidia.com/gpu'), tainted('dedicated', 'PreferNoSchedule')]).toEqual([true, true]);
  });
});

it.each(
  Object.entries({ '250m': 0.25, '1k': 1000, '129e6': 129e6, '1.5Gi': 1.5 * 2 ** 30, '1E': 1e18, many: 0 }),
)('reads the quantity %s', (text, amount) => expect(parseQuantity(text)).toBe(amount));
