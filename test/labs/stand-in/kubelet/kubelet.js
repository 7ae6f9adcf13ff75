// kubelet.js DIR: stands in for the kubelets of several nodes, since a real one needs cgroups and a container runtime.
// It registers the nodes, keeps their leases, and runs the pods that the real scheduler binds to them.
// Its parent sends { api: { port, ca, token }, nodes, images }, and it ends with its parent.
import { once } from 'node:events';
import { apiAt } from './api.js';
import { Pod } from './pod.js';

const LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases';
const [dir] = process.argv.slice(2);
const [settings] = await once(process, 'message');
const api = apiAt(settings.api);
const pods = new Map();

process.on('disconnect', () => process.exit());
process.on('exit', () => pods.forEach((pod) => pod.kill()));

const lease = (name) => ({
  metadata: { name },
  spec: {
    holderIdentity: name,
    leaseDurationSeconds: 40,
    renewTime: new Date().toISOString().replace('Z', '000Z'),
  },
});

for (const { name, labels, taints, allocatable } of settings.nodes) {
  const time = new Date().toISOString();
  await api.ask('POST', '/api/v1/nodes', {
    metadata: { name, labels: { 'kubernetes.io/hostname': name, 'kubernetes.io/os': 'linux', ...labels } },
    spec: { taints },
    status: {
      capacity: allocatable,
      allocatable,
      conditions: [{ type: 'Ready', status: 'True', lastHeartbeatTime: time, lastTransitionTime: time }],
    },
  });
  await api.ask('POST', LEASES, lease(name));
  setInterval(() => api.ask('PATCH', `${LEASES}/${name}`, lease(name)).catch(console.error), 10_000);
}
process.send('ready');

// Pods of other namespaces only take up room.
await api.watch('/api/v1/namespaces/crema-jobs/pods?fieldSelector=spec.nodeName!=', ({ type, object }) => {
  const { uid } = object.metadata;
  if (type === 'DELETED') {
    pods.get(uid)?.stop(0);
    pods.delete(uid);
    return;
  }
  if (!pods.has(uid)) {
    pods.set(uid, new Pod(api, object, dir, settings.images));
    pods.get(uid).run().catch(console.error);
  }
  pods.get(uid).update(object);
});
