// Makes one report, in a thread that ends with it.
import { parentPort, workerData } from 'node:worker_threads';
import type { ReportFormat, ReportQuery } from '../../accounting/report-terms.js';
import { REPORT_WRITERS } from '../../accounting/report-text.js';
import { CremaError, type ErrorCode } from '../../base/errors.js';
import { reportStoredUsage } from './report.js';

export interface Task {
  readonly stateDir: string;
  readonly query: ReportQuery & { readonly format: ReportFormat };
  readonly owner?: string;
}

/** An error loses its class on the way between threads. */
export type Reply = Uint8Array | { readonly code: ErrorCode; readonly message: string };

const { stateDir, query, owner } = workerData as Task;
try {
  const text = REPORT_WRITERS[query.format](reportStoredUsage(stateDir, query, owner));
  const bytes = new TextEncoder().encode(text);
  parentPort?.postMessage(bytes satisfies Reply, [bytes.buffer]);
} catch (error) {
  if (!(error instanceof CremaError)) throw error;
  parentPort?.postMessage({ code: error.code, message: error.message } satisfies Reply);
}
