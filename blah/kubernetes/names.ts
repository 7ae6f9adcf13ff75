// What Crema writes on Jobs and pods. All that it knows of a job is there, so a restart loses nothing.

export const LABELS = {
  manager: 'app.kubernetes.io/managed-by',
  queue: 'crema/queue',
  project: 'crema/project',
} as const;

export const MANAGER = 'crema';
export const OURS = `${LABELS.manager}=${MANAGER}`;

/** Annotations. All are a Job's, but for the last. */
export const NOTES = {
  tag: 'crema/tag',
  account: 'crema/account',
  /** Its submit has not been completed, and it may have no Secret. */
  incomplete: 'crema/incomplete',
  /** Where and when its container started. A pod that is evicted or cancelled is deleted, and this with it. */
  node: 'crema/node',
  started: 'crema/started',
  /** The CE has asked for its end. */
  cancelled: 'crema/cancelled',
  /** How it ended, as a poll first saw it: an `Ending` in JSON. */
  ending: 'crema/ending',
  suspended: 'crema/suspended',
} as const;

export const CONTAINER = 'job';

/** An attempt's Job and Secret are named after its tag, so that no submit can make a second one. */
export const nameOf = (tag: string): string => tag.replaceAll('_', '-');
