// Which of the chosen files is which input. A browser tells only a file's base name.
import { listed } from '../../base/listed.js';
import { hasWildcard, matchesWildcard } from '../../jdl/wildcard.js';

export interface Input {
  /** A name or a pattern; in a workflow, with its folder. */
  readonly wanted: string;
  readonly uploads: readonly { readonly name: string; readonly file: File }[];
}

export function inputsOf(wanted: readonly string[], files: readonly File[]): Input[] {
  const byName = new Map(files.map((file) => [file.name, file]));
  return wanted.map((path) => {
    const folder = path.slice(0, path.lastIndexOf('/') + 1);
    const base = path.slice(folder.length);
    const exact = byName.get(base);
    const found = exact
      ? [exact]
      : hasWildcard(base)
        ? files.filter(({ name }) => matchesWildcard(base, name))
        : [];
    return { wanted: path, uploads: found.map((file) => ({ name: folder + file.name, file })) };
  });
}

/** Why these cannot be uploaded, if so. */
export function obstacleOf(inputs: readonly Input[]): string | undefined {
  const missing = inputs.filter(({ uploads }) => uploads.length === 0).map(({ wanted }) => wanted);
  if (missing.length > 0) return `add the files that it needs: ${listed(missing, 5)}`;
  const names = new Map<File, string>();
  for (const { name, file } of inputs.flatMap(({ uploads }) => uploads)) {
    const other = names.get(file) ?? name;
    if (other !== name)
      return `a browser cannot tell ${other} from ${name}, as it knows no folders; rename one, or use crema submit`;
    names.set(file, name);
  }
  return undefined;
}
