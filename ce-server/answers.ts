// Answers of the services that the client library's types name too. They stand apart because a program that imports
// the library would otherwise need the types of the whole server, SQLite's included.
import type { UsageRecord } from '../accounting/record.js';

export type Reach =
  | { readonly isReady: false; readonly reason: string }
  | { readonly isReady: true; readonly node: string; readonly port: number; readonly secret: string };

export interface RecordPage {
  readonly records: readonly UsageRecord[];
  readonly next: string;
  readonly hasMore: boolean;
  readonly missed: number;
}
