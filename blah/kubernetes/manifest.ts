// The two objects of an attempt: a Job, and a Secret with the scripts, which alone holds the wrapper's secret.
import type { V1Job, V1Secret } from '@kubernetes/client-node';
import { CremaError } from '../../base/errors.js';
import { formatBytes, MiB } from '../../base/units.js';
import type { Launch } from '../launch.js';
import { wrapperScript } from '../wrapper/script.js';
import { readShell } from '../wrapper/text.js';
import type { Identity } from './identity.js';
import { LABELS, MANAGER, nameOf, NOTES } from './names.js';
import type { KubernetesOptions } from './options.js';
import { podOf } from './pod.js';

const [ENTRY = '', TOOLS = ''] = ['entry.sh', 'tools.sh'].map((name) =>
  readShell(new URL(name, import.meta.url)),
);

/** Kubernetes' own limit. */
const MAX_SECRET_BYTES = MiB;
/** A Job whose end the CE has not seen waits this long for it. */
const UNSEEN_SECONDS = 30 * 86_400;

const metadataOf = ({ tag }: Launch, namespace: string) => ({
  name: nameOf(tag),
  namespace,
  labels: { [LABELS.manager]: MANAGER },
});

export function jobOf(launch: Launch, identity: Identity, options: KubernetesOptions): V1Job {
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: {
      ...metadataOf(launch, options.namespace),
      annotations: { [NOTES.tag]: launch.tag, [NOTES.account]: identity.name },
    },
    spec: {
      // One pod, and never another in its place: a rerun is a new attempt.
      backoffLimit: 0,
      // This leaves the cause in the Job, when the pod is gone.
      podFailurePolicy: {
        rules: [{ action: 'FailJob', onPodConditions: [{ type: 'DisruptionTarget', status: 'True' }] }],
      },
      ttlSecondsAfterFinished: UNSEEN_SECONDS,
      template: podOf(launch, identity, options),
    },
  };
}

export function secretOf(launch: Launch, { namespace }: KubernetesOptions): V1Secret {
  if (!launch.staging)
    throw new CremaError('unsatisfiable', 'pods get their files over HTTPS, which only a CE can do');
  const dialect = { directives: [], batchId: nameOf(launch.tag), signalsAll: false };
  const stringData = {
    'entry.sh': ENTRY,
    ...(launch.container && { 'tools.sh': TOOLS }),
    // The pod is the container.
    'wrapper.sh': wrapperScript({ ...launch, container: undefined }, dialect),
  };
  const bytes = Buffer.byteLength(Object.values(stringData).join(''));
  if (bytes > MAX_SECRET_BYTES) {
    throw new CremaError(
      'unsatisfiable',
      `its script has ${formatBytes(bytes)}, and a Secret holds ${formatBytes(MAX_SECRET_BYTES)}; name fewer files, or move long arguments into one`,
    );
  }
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: metadataOf(launch, namespace),
    immutable: true,
    stringData,
  };
}
