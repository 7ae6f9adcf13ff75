// The job that is being written. It outlasts a visit to another page, and its text a reload or a new sign-in.
import { remembered } from '../remembered.js';
import { Store } from '../store.js';

/** The name that messages give the editor's text. */
export const FILE = 'job.jdl';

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
