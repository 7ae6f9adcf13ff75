import { readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from 'yaml';
import { z } from 'zod';
import { CremaError, messageOf } from '../../base/errors.js';
import { formatBytes, MiB } from '../../base/units.js';
import { BATCH_TYPES } from '../../blah/types.js';
import { withAbsolutePublishPaths } from './publish.js';
import { type Config, configSchema } from './schema.js';

const MAX_CONFIG_BYTES = MiB;
const MAX_FAULTS = 20;

type KeyPath = readonly PropertyKey[];

/** A configuration, and a way to blame one of its keys for what goes wrong when it is used. */
export interface LoadedConfig<Settings = Config> {
  readonly file: string;
  readonly config: Settings;
  /** Runs `action`, and turns its failure into one that names the key and its line. */
  readonly using: <T>(key: string, action: () => T | Promise<T>) => Promise<T>;
}

export function loadConfig(file: string): LoadedConfig {
  const { config, using } = loadSettings(file, configSchema);
  return { file, config: withAbsolutePaths(config, dirname(resolve(file))), using };
}

/** Any YAML file of settings. Its paths stay as they are written. */
export function loadSettings<Settings>(file: string, schema: z.ZodType<Settings>): LoadedConfig<Settings> {
  const lines = new LineCounter();
  const text = readText(file);
  const document = parseDocument(text, { lineCounter: lines, prettyErrors: false });
  const at = (offset: number) => `${file}:${lines.linePos(offset).line}`;
  const fault = (path: KeyPath, message: string) =>
    `${at(offsetOf(document, path))}: ${nameOf(path)} ${message}`;

  // Text that is pasted from a web page has these, and YAML takes them for letters.
  const pasted = text.search(/^[^#\n\u00a0]*\u00a0/m);
  if (pasted >= 0)
    throw new CremaError('invalid-config', `${at(pasted)}: there is a no-break space; type a plain one`);
  const [syntax] = document.errors;
  if (syntax) throw new CremaError('invalid-config', `${at(syntax.pos[0])}: ${syntax.message}`);
  const parsed = schema.safeParse(valueOf(document, file), { error: wording });
  if (!parsed.success) {
    const faults = parsed.error.issues.flatMap((issue) =>
      issue.code === 'unrecognized_keys'
        ? issue.keys.map((key) => fault([...issue.path, key], issue.message))
        : fault(issue.path, issue.message),
    );
    throw new CremaError('invalid-config', faults.slice(0, MAX_FAULTS).join('\n'));
  }

  return {
    file,
    config: parsed.data,
    async using(key, action) {
      try {
        return await action();
      } catch (error) {
        throw new CremaError('invalid-config', fault(key.split('.'), `cannot be used: ${messageOf(error)}`), {
          cause: error,
        });
      }
    },
  };
}

/**
 * `stateDir` alone, so that a mistake elsewhere in the file does not keep administrators from the server that runs. In a
 * file that is no longer YAML it is read from its own line.
 */
export function stateDirOf(file: string): string {
  const schema = z.looseObject({ stateDir: configSchema.shape.stateDir });
  const text = readText(file);
  try {
    return resolve(dirname(file), loadSettings(file, schema).config.stateDir);
  } catch (error) {
    // A guess might lead to another CE of this host.
    const [line = '{}', ...others] = text.match(/^[^#\n]*stateDir.*/gm) ?? [];
    const own = parseDocument(line);
    const parsed = own.errors.length + others.length === 0 && schema.strict().safeParse(own.toJS());
    if (!parsed || !parsed.success) throw error;
    return resolve(dirname(file), parsed.data.stateDir);
  }
}

function readText(file: string): string {
  try {
    const stats = statSync(file);
    if (!stats.isFile()) throw new Error('it is not a file');
    if (stats.size > MAX_CONFIG_BYTES)
      throw new Error(`it is over the limit of ${formatBytes(MAX_CONFIG_BYTES)}`);
    const bytes = readFileSync(file);
    const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
    return new TextDecoder(encoding, { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n');
  } catch (error) {
    throw new CremaError('invalid-config', `cannot read the configuration ${file}: ${messageOf(error)}`);
  }
}

function valueOf(document: Document, file: string): unknown {
  try {
    return withoutNulls(document.toJS()) ?? {};
  } catch (error) {
    throw new CremaError('invalid-config', `${file}: ${messageOf(error)}`);
  }
}

/** A section whose keys are all commented out is null to YAML, and means "nothing set". Its own key is still checked. */
function withoutNulls(value: unknown): unknown {
  if (value === null || typeof value !== 'object') return value ?? undefined;
  if (Array.isArray(value)) return value.map(withoutNulls);
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, withoutNulls(each)]));
}

const EXPECTED: Readonly<Record<string, string>> = {
  object: 'a section of keys',
  array: 'a list',
  string: 'text',
  int: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
};

function wording(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'unrecognized_keys':
      return `is not a key; those here are ${issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape).join(', ') : 'others'}`;
    case 'invalid_type':
      return issue.input === undefined
        ? 'is missing'
        : `must be ${EXPECTED[issue.expected] ?? issue.expected}`;
    case 'invalid_union':
      return `must be one of ${BATCH_TYPES.join(', ')}`;
    case 'invalid_value': {
      const values = issue.values.map(String);
      return `must be one of ${values.join(', ')}${values.includes(String(issue.input)) ? ', with no quotes' : ''}`;
    }
    case 'too_small':
      return issue.origin === 'number'
        ? `must be ${issue.inclusive ? 'at least' : 'over'} ${String(issue.minimum)}`
        : 'must not be empty';
    case 'too_big':
      return `is over the limit of ${String(issue.maximum)}`;
    default:
      return undefined;
  }
}

function nameOf(path: KeyPath): string {
  const parts = path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`));
  return parts.join('').slice(1) || 'the configuration';
}

/** Where a key is written, or else the nearest section that is. */
function offsetOf(document: Document, path: KeyPath): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const key of path) {
    const pair = isMap(node)
      ? node.items.find((item) => isScalar(item.key) && String(item.key.value) === key)
      : undefined;
    node = isSeq(node) && typeof key === 'number' ? node.items[key] : pair?.value;
    const written = pair?.key ?? node;
    offset = (isNode(written) ? written.range?.[0] : undefined) ?? offset;
  }
  return offset;
}

function withAbsolutePaths(config: z.output<typeof configSchema>, base: string): Config {
  const { https, trust, users, lrms, accounting } = config;
  const absolute = (path: string) => resolve(base, path);
  return {
    ...config,
    site: {
      ...config.site,
      runtimeEnvironments: config.site.runtimeEnvironments.map(({ name, script }) => ({
        name,
        script: absolute(script),
      })),
    },
    stateDir: absolute(config.stateDir),
    sandboxDir: absolute(config.sandboxDir ?? join(config.stateDir, 'sandboxes')),
    https: { ...https, cert: absolute(https.cert), key: absolute(https.key) },
    trust: { ...trust, certificates: absolute(trust.certificates), vomsdir: absolute(trust.vomsdir) },
    lrms: { ...lrms, hook: lrms.hook && absolute(lrms.hook) },
    accounting: {
      ...accounting,
      blahLog: accounting.blahLog && absolute(accounting.blahLog),
      publish: accounting.publish && withAbsolutePublishPaths(accounting.publish, absolute),
      epilogDir: accounting.epilogDir && absolute(accounting.epilogDir),
    },
    cloud: config.cloud && {
      ...config.cloud,
      flavours: config.cloud.flavours && absolute(config.cloud.flavours),
    },
    users: {
      ...users,
      gridMapfile: absolute(users.gridMapfile),
      gridmapdir: absolute(users.gridmapdir),
      banFile: users.banFile && absolute(users.banFile),
    },
  };
}
