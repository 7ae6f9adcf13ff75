// The job that is being written. It outlasts a visit to another page, and its text a reload or a new sign-in.
import { Failure } from '../api/request.js';
import { remembered } from '../remembered.js';
import { Store } from '../store.js';

/** The name that messages give the editor's text. */
export const FILE = 'job.jdl';
const MAX_JDL_BYTES = 2 ** 20;

const STARTER = `[
  JobName = "hello";
  Executable = "/bin/echo";
  Arguments = "GPU $CUDA_VISIBLE_DEVICES on $(uname -n)";
  StdOutput = "out.txt";
  StdError = "err.txt";
  OutputSandbox = {"out.txt", "err.txt"};
  GPUNumber = 1;
]
`;

export interface Draft {
  readonly jdl: string;
  readonly files: readonly File[];
}

const saved = remembered('sessionStorage', 'crema.draft');
export const draft = new Store<Draft>({ jdl: saved.get() || STARTER, files: [] });
draft.subscribe(({ jdl }) => saved.set(jdl));

/** A text area knows only one line ending. */
export const setJdl = (jdl: string, files = draft.value.files) =>
  draft.set({ jdl: jdl.replace(/\r\n?/g, '\n'), files });

export const setFiles = (files: readonly File[]) => draft.set({ ...draft.value, files });

/** A file takes the place of one with its name. */
export const addFiles = (added: readonly File[]) =>
  setFiles([...new Map([...draft.value.files, ...added].map((file) => [file.name, file])).values()]);

const BYTE_ORDERS: Readonly<Record<string, string>> = { '255,254': 'utf-16le', '254,255': 'utf-16be' };

export async function readJdl(file: File): Promise<string> {
  if (file.size > MAX_JDL_BYTES)
    throw new Failure('too-large', `${file.name} is larger than 1 MiB, the limit for a JDL`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  try {
    return new TextDecoder(BYTE_ORDERS[bytes.subarray(0, 2).join()] ?? 'utf-8', { fatal: true }).decode(
      bytes,
    );
  } catch {
    throw new Failure(
      'invalid-input',
      `${file.name} is neither UTF-8 nor UTF-16; save it as plain text in UTF-8`,
    );
  }
}
