import type { Submitted } from '../../ce-server/rest/schemas.js';
import { Failure, failureOf, jobPath, send } from '../api/request.js';
import { size } from '../format.js';
import { check } from './check.js';
import { type Draft, FILE } from './draft.js';
import { requireReadable } from './files.js';
import { obstacleOf } from './inputs.js';

/** A draft keeps its key while its fate is unknown, so that a second try makes no second job. */
const keys = new WeakMap<Draft, string>();

/** Gives the job's id. A job whose files are refused is cancelled, and never left to wait for them. */
export async function submit(draft: Draft, onProgress: (text: string) => void): Promise<string> {
  onProgress('Submitting…');
  const { verdict, descriptions, nodeFiles, inputs } = await check(draft);
  const obstacle =
    obstacleOf(descriptions) ??
    verdict.diagnostics.find(({ severity }) => severity === 'error')?.message ??
    obstacleOf(inputs);
  if (obstacle) throw new Failure('invalid-input', obstacle);
  const uploads = [
    ...new Map(inputs.flatMap((input) => input.uploads).map(({ name, file }) => [name, file])),
  ];
  for (const [, file] of uploads) await requireReadable(file);

  const key = keys.get(draft) ?? crypto.randomUUID();
  keys.set(draft, key);
  const { id, state } = await send<Submitted>('POST', '/jobs', {
    body: { jdl: draft.jdl, file: FILE, nodeFiles },
    headers: { 'Idempotency-Key': key },
  });
  if (state === 'REGISTERED' && uploads.length > 0) {
    let doing = '';
    try {
      for (const [index, [name, file]] of uploads.entries()) {
        doing = `"${name}" was not uploaded: `;
        onProgress(`Uploading ${name} (${size(file.size)}), ${index + 1} of ${uploads.length}…`);
        await send('PUT', `${jobPath(id)}/input/${encodeURIComponent(name)}`, { body: file });
      }
      doing = '';
      await send('POST', `${jobPath(id)}/start`);
    } catch (error) {
      const { code, message } = failureOf(error);
      const isCancelled = await send('POST', `${jobPath(id)}/cancel`).then(
        () => true,
        () => false,
      );
      if (isCancelled) keys.delete(draft);
      throw new Failure(
        code,
        `${doing}${message}. ${isCancelled ? `${id} is cancelled` : `Submit again to go on with ${id}`}`,
      );
    }
  }
  keys.delete(draft);
  return id;
}
