// What GLUE has no attribute for goes into GLUE2EntityOtherInfo, as `Key=value` or `Key=field:value;field:value`.
// The server writes and clients read through this one table.
import type { AcceleratorType } from '../../accelerators/model.js';
import { hexEscaped } from '../../base/text.js';

type Scalar = 'text' | 'number' | 'flag';
/** A field of `texts` is repeated for each of its values. */
type Form = Scalar | Readonly<Record<string, Scalar | 'texts'>>;

/** The fields of an `AcceleratorModel`. */
const MODEL = {
  type: 'text',
  name: 'text',
  batchName: 'text',
  aliases: 'texts',
  vendor: 'text',
  memoryMiB: 'number',
  clockMHz: 'number',
  capability: 'text',
  isMig: 'flag',
} as const;
const PER_GPU = { cpusPerGpu: 'number', memoryMiBPerGpu: 'number' } as const;

const KEYS = {
  // On a share. All shares of a queue have the same, and their job counts add up to the queue's.
  CREAMCEId: 'text',
  /** One for each model. `perNode` is the most that a node has. */
  AcceleratorSlots: { ...MODEL, total: 'number', free: 'number', used: 'number', perNode: 'number' },
  /** How many nodes of an ExecutionEnvironment serve this queue. */
  Nodes: { environment: 'text', count: 'number' },
  /** For one job; memory is per node. */
  Limits: { nodes: 'number', cpus: 'number', gpus: 'number', memoryMiB: 'number', ...PER_GPU },
  Defaults: PER_GPU,
  /** `Type:n`, like the counters. */
  MaxAcceleratorSlotsOverAllNodes: 'text',
  /** A tag for CERequirements: on a share for its queue, and on the manager for all queues. */
  Software: 'text',

  // On the manager.
  GPUMode: 'text',
  /** A JDL attribute that this batch system cannot be asked for. */
  RefusedAttribute: 'text',
  /** The site's own program takes the terms of CERequirements that the CE does not know. */
  SiteHook: 'flag',
  /** One for each that the site has enabled and its back end can give: see features.ts. */
  Feature: 'text',
  /** A name for Modules. A top BDII drops the ApplicationEnvironments, which have them too. */
  Module: 'text',
  CondaEnvironment: 'text',
  ContainerRules: { isRequired: 'flag', hasDefaultImage: 'flag', isDetached: 'flag' },
  MPILimits: { isOneNodeOnly: 'flag', claimsDevices: 'flag' },

  /** On an ExecutionEnvironment or a cloud flavour, one for each model. */
  Accelerator: { ...MODEL, perNode: 'number', virtualization: 'text' },

  // On an AcceleratorEnvironment.
  ComputeCapability: 'text',
  Alias: 'text',
  MIG: 'flag',

  // Only under GLUE 2.0, in place of the draft's counters on the manager and the shares, and of a cloud class.
  TotalPhysicalAccelerators: 'text',
  TotalAcceleratorSlots: 'text',
  UsedAcceleratorSlots: 'text',
  MaxAcceleratorSlotsPerJob: 'text',
  FreeAcceleratorSlots: 'text',
  InstanceType: { id: 'text', cpus: 'number', memoryMiB: 'number', diskGiB: 'number' },
} as const satisfies Record<string, Form>;

interface Types {
  text: string;
  texts: readonly string[];
  number: number;
  flag: boolean;
}
type Value<F> = F extends keyof Types
  ? Types[F]
  : { readonly [N in keyof F]?: N extends 'type' ? AcceleratorType : Value<F[N]> };
type Key = keyof typeof KEYS;

/** Any key may occur any number of times. */
export type OtherInfo = { readonly [K in Key]: readonly Value<(typeof KEYS)[K]>[] };

/** What is undefined, false or empty is left out. */
export function writeOtherInfo(info: {
  readonly [K in Key]?: readonly (OtherInfo[K][number] | undefined)[];
}) {
  return Object.entries<readonly unknown[]>(info).flatMap(([key, values]) =>
    values
      .map((value) => write(KEYS[key as Key], value))
      .filter((text) => text !== '')
      .map((text) => `${key}=${text}`),
  );
}

/** Other products write here too, so unknown keys and fields, and values of another form, are passed over. */
export function readOtherInfo(values: readonly string[] = []): OtherInfo {
  const info = new Map<string, unknown[]>(Object.keys(KEYS).map((key) => [key, []]));
  for (const [key, text] of values.map((value) => splitAt('=', value))) {
    const value = info.has(key) ? read(KEYS[key as Key], text) : undefined;
    if (value !== undefined) info.get(key)?.push(value);
  }
  return Object.fromEntries(info) as unknown as OtherInfo;
}

function write(form: Form | 'texts', value: unknown): string {
  if (typeof value === 'string') return escape(value);
  if (typeof value === 'number') return Number.isFinite(value) ? String(value) : '';
  if (typeof form === 'string' || !value) return value === true ? 'true' : '';
  const fields: string[] = [];
  for (const [name, field] of Object.entries(form)) {
    const given = (value as Record<string, unknown>)[name];
    for (const one of Array.isArray(given) ? given : [given]) {
      const text = write(field, one);
      if (text !== '') fields.push(`${name}:${text}`);
    }
  }
  return fields.join(';');
}

function read(form: Form, text: string): unknown {
  if (form === 'text') return unescape(text);
  if (form === 'number') return /^\d{1,15}(\.\d+)?$/.test(text) ? Number(text) : undefined;
  if (form === 'flag') return text === 'true' || undefined;
  const written = text.split(';').map((field) => splitAt(':', field));
  const fields = Object.entries(form).flatMap(([name, field]) => {
    const texts = written.filter(([other]) => other === name).map(([, value]) => value);
    if (texts[0] === undefined) return [];
    const value = field === 'texts' ? texts.map(unescape) : read(field, texts[0]);
    return value === undefined ? [] : [[name, value] as const];
  });
  return fields.length > 0 ? Object.fromEntries(fields) : undefined;
}

function splitAt(separator: string, text: string): [string, string] {
  const at = text.indexOf(separator);
  return at < 0 ? ['', text] : [text.slice(0, at), text.slice(at + 1)];
}

/**
 * LDAP takes runs of spaces for one and normalises Unicode, and would then refuse two values as the same.
 * A BDII takes `dn:` anywhere for the start of an entry.
 */
function escape(text: string): string {
  return text.replace(/[^ -~]+|[%;]|^ | $|(?<= ) |(?<=dn):/g, (unsafe) => hexEscaped(unsafe, '%'));
}

function unescape(text: string): string {
  return text.replace(/(?:%[\dA-F]{2})+/g, (bytes) =>
    Buffer.from(bytes.replaceAll('%', ''), 'hex').toString(),
  );
}
