// A site's directives: one line of YAML each, which sets one field of the pod.
import { parseDocument } from 'yaml';
import { z } from 'zod';
import { CremaError, type ErrorCode } from '../../base/errors.js';

const name = z.string().describe('a name');
const mapping = z.record(z.string(), z.string()).describe('a mapping of names to text, such as {a: b}');
const list = z.array(z.looseObject({})).describe('a list of mappings, such as [{name: a}]');

/** None of these gives a pod a privilege. What lies inside the lists is for the API server to judge. */
const FIELDS = {
  priorityClassName: name,
  runtimeClassName: name,
  schedulerName: name,
  imagePullPolicy: name,
  labels: mapping,
  annotations: mapping,
  nodeSelector: mapping,
  tolerations: list,
  imagePullSecrets: list,
  hostAliases: list,
  volumes: list,
  volumeMounts: list,
};

type Field = keyof typeof FIELDS;
type PodAdditions = { readonly [Name in Field]?: z.output<(typeof FIELDS)[Name]> };

export const DIRECTIVE = new RegExp(`^(${Object.keys(FIELDS).join('|')}):\\s+(\\S.*)$`);

/** Lists and mappings add up, and of two names the later holds. */
export function additionsOf(lines: readonly string[], code: ErrorCode): PodAdditions {
  const all: Partial<Record<Field, string | object>> = {};
  for (const line of lines) {
    const refusal = (why: string) => new CremaError(code, `the directive ${JSON.stringify(line)} ${why}`);
    const [, key, written = ''] = DIRECTIVE.exec(line) ?? [];
    if (key === undefined) throw refusal(`must set one of ${Object.keys(FIELDS).join(', ')}`);
    const field = key as Field;
    const { data: value } = FIELDS[field].safeParse(valueOf(written));
    if (value === undefined) throw refusal(`must give ${FIELDS[field].description ?? ''}`);
    const earlier = all[field];
    if (Array.isArray(value)) all[field] = [earlier ?? [], value].flat();
    else all[field] = typeof value === 'string' ? value : { ...(earlier as object), ...value };
  }
  return all as PodAdditions;
}

function valueOf(yaml: string): unknown {
  try {
    const document = parseDocument(yaml, { logLevel: 'silent' });
    return document.errors.length === 0 ? document.toJS({ maxAliasCount: 0 }) : undefined;
  } catch {
    return undefined;
  }
}
