// The lists that `openstack … list -f json` prints, and that Nova's API answers with.
import { z } from 'zod';
import { CremaError, messageOf } from '../base/errors.js';

type Row = Readonly<Record<string, unknown>>;

export interface ListKind {
  readonly noun: string;
  /** Where Nova puts the list. */
  readonly key: string;
  readonly limit: number;
  /** The client's column names, as Nova's. */
  readonly columns: Readonly<Record<string, string>>;
  readonly whatWorks: string;
}

export const label = z.string().min(1).max(255);

export const refusal = ({ whatWorks }: ListKind, cause: string) =>
  new CremaError('invalid-input', `${cause}; ${whatWorks}`);

/** `hasNextPage`: Nova cuts a list at 1,000 entries, and links to the rest. */
export function readList(json: string, kind: ListKind): { rows: Row[]; hasNextPage: boolean } {
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch (error) {
    throw refusal(kind, `it is not JSON (${messageOf(error).replace(/\s+/g, ' ')})`);
  }
  const object = z.record(z.string(), z.unknown());
  const answer = object.safeParse(value).data;
  const rows = z.array(object).safeParse(answer ? answer[kind.key] : value).data;
  if (!rows) throw refusal(kind, `it is not a list of ${kind.noun}s`);
  if (rows.length > kind.limit) {
    throw new CremaError('too-large', `it has more than the limit of ${kind.limit} ${kind.noun}s`);
  }
  const links = z.array(object).safeParse(answer?.[`${kind.key}_links`]).data;
  return { rows, hasNextPage: links?.some(({ rel }) => rel === 'next') ?? false };
}

/** A row under Nova's names; or else the name, as the row would have it, of a value that is missing or wrong. */
export function parseRow<T extends object>(
  row: Row,
  { columns }: ListKind,
  schema: z.ZodType<T>,
): T | string {
  const renamed = Object.entries(columns)
    .filter(([column]) => column in row)
    .map(([column, name]) => [name, row[column]] as const);
  const { data, error } = schema.safeParse({ ...row, ...Object.fromEntries(renamed) });
  if (data) return data;
  const key = error?.issues[0]?.path[0];
  return Object.entries(columns).find(([, name]) => name === key && renamed.length > 0)?.[0] ?? String(key);
}
