// The pod of one attempt. It passes the Pod Security level `restricted`.
import type { V1Affinity, V1Container, V1PodTemplateSpec, V1Volume } from '@kubernetes/client-node';
import type { Launch, Resources } from '../launch.js';
import { mountsOf } from './mounts.js';
import { requestFor } from './devices.js';
import { additionsOf } from './directives.js';
import type { Identity } from './identity.js';
import { CONTAINER, LABELS, MANAGER, nameOf, NOTES } from './names.js';
import type { KubernetesOptions } from './options.js';

/** Even a job that gets no time for a checkpoint needs some to return its output. */
const LEAST_GRACE_SECONDS = 10;

/** entry.sh and tools.sh know these paths. */
const MOUNTS = [
  { name: 'crema-job', mountPath: '/crema/job', readOnly: true },
  { name: 'crema-pod', mountPath: '/crema/pod', readOnly: true },
  { name: 'crema-scratch', mountPath: '/crema/scratch' },
  { name: 'crema-shm', mountPath: '/dev/shm' },
];

function volumesOf(tag: string): V1Volume[] {
  const fieldPath = `metadata.annotations['${NOTES.suspended}']`;
  return [
    // The files are root's, and only this pod has them. An fsGroup would change the owner of the site's volumes too.
    { name: 'crema-job', secret: { secretName: nameOf(tag), defaultMode: 0o444 } },
    { name: 'crema-pod', downwardAPI: { items: [{ path: 'suspended', fieldRef: { fieldPath } }] } },
    { name: 'crema-scratch', emptyDir: {} },
    // A runtime gives 64 MiB, which is too little for NCCL and PyTorch. This counts as the job's memory.
    { name: 'crema-shm', emptyDir: { medium: 'Memory' } },
  ];
}

/** It works both ways: the scheduler also keeps other pods of Crema's from joining this one. */
const ALONE: V1Affinity = {
  podAntiAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: [
      {
        topologyKey: 'kubernetes.io/hostname',
        labelSelector: { matchLabels: { [LABELS.manager]: MANAGER } },
        namespaceSelector: {},
      },
    ],
  },
};

function amountsOf({ cpus, memoryMiB, gpu, mics = 0, nodeSize }: Resources) {
  // A preview with no site has nodes of no real size.
  const isKnown = nodeSize !== undefined && nodeSize.cpus < Number.MAX_SAFE_INTEGER;
  if (!isKnown) return { cpus, memoryMiB, gpus: gpu?.count ?? 0, mics };
  return { ...nodeSize, cpus: Math.max(cpus, nodeSize.cpus), gpus: gpu ? nodeSize.gpus : 0 };
}

function variablesOf(gpus: number, { name }: Identity) {
  const variables = {
    // In a command or a variable, the kubelet would expand $(NAME).
    USER: name.replaceAll('$', () => '$$'),
    LOGNAME: '$(USER)',
    // A container has only its own cards, numbered from 0.
    CUDA_VISIBLE_DEVICES: Array.from({ length: gpus }, (_, index) => index).join(),
    // CUDA's images set this to "all", for which NVIDIA's runtime gives every card of the node.
    ...(gpus === 0 && { NVIDIA_VISIBLE_DEVICES: 'void' }),
  };
  return Object.entries(variables).map(([key, value]) => ({ name: key, value }));
}

export function podOf(launch: Launch, identity: Identity, options: KubernetesOptions): V1PodTemplateSpec {
  const { resources, container, site, queue } = launch;
  const {
    labels,
    annotations,
    imagePullPolicy,
    volumeMounts = [],
    ...added
  } = additionsOf(site?.directives ?? [], 'unsatisfiable');
  const { cpus, memoryMiB, gpus, mics } = amountsOf(resources);
  const gpu = requestFor(resources.gpu?.model, options);
  const mounts = mountsOf(container?.mounts ?? [], options);

  const basics = { cpu: String(cpus), ...(memoryMiB !== undefined && { memory: `${memoryMiB}Mi` }) };
  const devices = {
    ...(gpus > 0 && { [gpu.resource]: String(gpus) }),
    ...(mics > 0 && options.micResource !== undefined && { [options.micResource]: String(mics) }),
  };
  const running = (script: string, limits: Record<string, string>, gpuCount: number) => ({
    imagePullPolicy,
    command: ['/bin/sh', `/crema/job/${script}`],
    env: variablesOf(gpuCount, identity),
    resources: { requests: { ...limits }, limits },
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
    // The wrapper prints only what keeps it from reaching the CE.
    terminationMessagePolicy: 'FallbackToLogsOnError',
    volumeMounts: MOUNTS,
  });
  const job: V1Container = {
    name: CONTAINER,
    image: container?.image ?? options.image,
    ...running('entry.sh', { ...basics, ...devices }, gpus),
    volumeMounts: [...MOUNTS, ...mounts.volumeMounts, ...(volumeMounts as unknown as typeof MOUNTS)],
  };

  return {
    metadata: {
      labels: {
        ...labels,
        [LABELS.manager]: MANAGER,
        ...(queue !== undefined && { [LABELS.queue]: queue }),
        ...(site?.project !== undefined && { [LABELS.project]: site.project }),
      },
      annotations,
    },
    spec: {
      ...(added as object),
      restartPolicy: 'Never',
      // The kubelet counts from before the image is pulled.
      activeDeadlineSeconds: resources.wallSeconds && resources.wallSeconds + options.startSeconds,
      terminationGracePeriodSeconds: Math.max(launch.checkpointSeconds ?? 0, LEAST_GRACE_SECONDS),
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      securityContext: {
        runAsNonRoot: true,
        runAsUser: identity.uid,
        runAsGroup: identity.gid,
        supplementalGroups: identity.groups.length > 0 ? [...identity.groups] : undefined,
        seccompProfile: { type: 'RuntimeDefault' },
      },
      nodeSelector: {
        ...added.nodeSelector,
        'kubernetes.io/os': 'linux',
        ...options.queueLabels[queue ?? ''],
        ...gpu.labels,
      },
      tolerations: [
        ...options.tolerate.map((key) => ({ key, operator: 'Exists' })),
        ...(added.tolerations ?? []),
      ],
      affinity: resources.wholeNodes ? ALONE : undefined,
      initContainers: container && [
        { name: 'tools', image: options.image, ...running('tools.sh', basics, 0) },
      ],
      containers: [job],
      volumes: [
        ...volumesOf(launch.tag),
        ...mounts.volumes,
        ...((added.volumes ?? []) as unknown as V1Volume[]),
      ],
    },
  };
}
