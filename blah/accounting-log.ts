// BLAH's accounting log: a line for each submit, which APEL's parser joins to the batch system's own log.
import { open } from 'node:fs/promises';

interface LoggedSubmit {
  readonly dn: string;
  /** The primary one first. */
  readonly fqans: readonly string[];
  readonly ceId: string;
  readonly gridJobId: string;
  readonly batchId: string;
  readonly uid: number;
  readonly clientJobId?: string;
}

/** Appends to `PREFIX-YYYYMMDD`, by UTC. One short write keeps the lines of several processes apart. */
export async function logSubmit(prefix: string, submit: LoggedSubmit, now = new Date()): Promise<void> {
  const [date = '', time = ''] = now.toISOString().split(/[T.]/);
  const fields = [
    `timestamp=${date} ${time}`,
    `userDN=${submit.dn}`,
    ...(submit.fqans.length > 0 ? submit.fqans : ['']).map((fqan) => `userFQAN=${fqan}`),
    `ceID=${submit.ceId}`,
    `jobID=${submit.gridJobId}`,
    `lrmsID=${submit.batchId}`,
    `localUser=${submit.uid}`,
    ...(submit.clientJobId === undefined ? [] : [`clientID=${submit.clientJobId}`]),
  ];
  // The format has no escapes, and APEL splits a line at every double quote.
  const line = fields.map((field) => `"${field.replace(/["\p{Cc}]/gu, encodeURIComponent)}"`).join(' ');
  const file = await open(`${prefix}-${date.replaceAll('-', '')}`, 'a', 0o660);
  try {
    // The day's first writer opens it to the other accounts of the folder's group, whatever its umask.
    const { size, uid } = await file.stat();
    if (size === 0 && uid === process.getuid?.()) await file.chmod(0o660);
    await file.write(`${line}\n`);
  } finally {
    await file.close();
  }
}
