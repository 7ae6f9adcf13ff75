import { randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { CremaError, messageOf } from '../base/errors.js';
import { isSandboxName } from '../jdl/rules/paths.js';
import { KiB } from '../base/units.js';
import type { SandboxFile } from './answers.js';
import type { LocalInput } from './inputs.js';
import type { Transport } from './transport.js';

/** Called as a file moves, with the bytes that have. */
export type OnProgress = (file: SandboxFile, bytes: number) => void;

async function* counted(chunks: AsyncIterable<Buffer>, file: SandboxFile, onProgress?: OnProgress) {
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (bytes > file.size) break;
    onProgress?.(file, bytes);
    yield chunk;
  }
  if (bytes !== file.size)
    throw new CremaError('conflict', `${file.name} changed its size while it was being copied`);
}

export async function upload(
  transport: Transport,
  jobPath: string,
  { name, path }: LocalInput,
  onProgress?: OnProgress,
) {
  const { size } = await stat(path);
  await transport.json({
    method: 'PUT',
    path: `${jobPath}/input/${encodeURIComponent(name)}`,
    headers: { 'Content-Type': 'application/octet-stream', 'Content-Length': String(size) },
    body: () => counted(createReadStream(path, { highWaterMark: 256 * KiB }), { name, size }, onProgress),
  });
}

/** The file appears whole or not at all, and replaces a link of its name rather than writing through it. */
export async function download(
  transport: Transport,
  jobPath: string,
  file: SandboxFile,
  folder: string,
  onProgress?: OnProgress,
) {
  const { name } = file;
  if (!isSandboxName(name)) {
    throw new CremaError('internal', `the CE offers ${JSON.stringify(name)}, which is not a file name`);
  }
  const part = join(folder, `.crema-${randomUUID()}`);
  try {
    const chunks = transport.stream({ path: `${jobPath}/output/${encodeURIComponent(name)}` });
    await pipeline(counted(chunks, file, onProgress), createWriteStream(part, { flags: 'wx' }));
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await rename(part, join(folder, name));
  } catch (error) {
    await rm(part, { force: true });
    throw error instanceof CremaError
      ? error
      : new CremaError('invalid-input', `cannot write ${join(folder, name)}: ${messageOf(error)}`);
  }
}
