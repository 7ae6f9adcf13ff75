import { z } from 'zod';
import { path, text, word } from '../../base/settings.js';

const MAX_QUEUES = 32;
const MAX_CLAIMS = 100;

const absolute = path.regex(/^\//, 'must be an absolute path');
const objectName = text.regex(
  /^[a-z\d]([a-z\d.-]*[a-z\d])?$/,
  'may hold only small letters, digits, "." and "-"',
);
const key = text.regex(/^([a-z\d.-]+\/)?[A-Za-z\d][\w.-]*$/, 'must be a name such as nvidia.com/gpu');
const labelValue = z.string().regex(/^[\w.-]{0,63}$/, 'must be the value of a label');

export const KUBERNETES_OPTIONS = z.object({
  kubeconfig: absolute
    .optional()
    .describe(
      "The CE's credentials. Without it: the file in `KUBECONFIG`, or else its pod's service account",
    ),
  namespace: objectName.default('crema-jobs').describe('Where jobs run'),
  image: text
    .regex(/^\S+$/, 'must be the name of an image')
    .default('buildpack-deps:bookworm-curl')
    .describe('For jobs with no `ContainerImage`. It needs `sh`, `curl`, `ldd` and the usual tools'),
  queueLabels: z
    .record(word, z.record(key, labelValue))
    .refine(
      (queues) => Object.keys(queues).length >= 1 && Object.keys(queues).length <= MAX_QUEUES,
      `must name from 1 to ${MAX_QUEUES} queues`,
    )
    .default({ default: {} })
    .describe('The queues, the default first, each with the labels that its nodes have'),
  tolerate: z
    .array(key)
    .max(100)
    .default(['nvidia.com/gpu'])
    .describe('Keys of the taints that jobs tolerate. A node with another taint is left out'),
  gpuResource: key.default('nvidia.com/gpu').describe('The extended resource that counts GPUs'),
  modelLabel: key.default('nvidia.com/gpu.product').describe("The label that names a node's GPU model"),
  micResource: key.optional().describe('The extended resource that counts MICs'),
  volumeClaims: z
    .record(absolute, objectName)
    .refine((claims) => Object.keys(claims).length <= MAX_CLAIMS, `may name ${MAX_CLAIMS} claims`)
    .default({})
    .describe("For containers' mounts: the PersistentVolumeClaim that holds each source path"),
  startSeconds: z
    .int()
    .min(1)
    .max(86_400)
    .default(900)
    .describe('How long a pod that has a node may take to pull its image and start'),
  keepSeconds: z
    .int()
    .min(60)
    .max(86_400)
    .default(600)
    .describe('How long a Job stays once the CE has seen its end'),
  sharedFileSystem: z.literal(false).default(false).describe('Always false: files travel over HTTPS'),
});

export type KubernetesOptions = z.output<typeof KUBERNETES_OPTIONS>;
