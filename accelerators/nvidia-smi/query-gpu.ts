import type { DeviceFacts } from '../model.js';
import { Unreadable } from '../reading.js';
import { cellsOf, headingOf, quoted, textOf, wholeNumberOf } from './csv.js';

export type LocalGpu = { readonly uuid: string; readonly name: string } & DeviceFacts;

/** Reads the CSV of `nvidia-smi --query-gpu`: the whole cards that jobs can use, and why any other is left out. */
export function parseQueryGpu(text: string): { gpus: LocalGpu[]; problems: string[] } {
  const lines = text.split(/\r?\n/).filter((line) => line.trim() !== '');
  const namesOf = (line: string) => cellsOf(line).map((cell) => headingOf(cell).name);
  // Warnings, such as one about a corrupted infoROM, share the standard output with the table.
  const header = lines.find((line) => namesOf(line).includes('uuid'));
  if (header === undefined) {
    return {
      gpus: [],
      problems: [`nvidia-smi printed no table of GPUs, but ${quoted(lines[0] ?? '', 200)}`],
    };
  }

  const names = namesOf(header);
  const gpus: LocalGpu[] = [];
  const problems: string[] = [];
  for (const line of lines.filter((other) => other !== header)) {
    try {
      gpus.push(readGpu(line, names));
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      problems.push(error.message);
    }
  }
  return { gpus, problems };
}

function readGpu(line: string, names: readonly string[]): LocalGpu {
  const cells = cellsOf(line);
  if (cells.length !== names.length) throw new Unreadable(`nvidia-smi says ${quoted(line, 200)}`);
  const text = (name: string) => textOf(cells[names.indexOf(name)]);
  const number = (name: string, unit: string) => wholeNumberOf(cells[names.indexOf(name)], name, unit);

  const [uuid, name] = [text('uuid'), text('name')];
  if (uuid === null || name === null) {
    throw new Unreadable(`a GPU is left out, as nvidia-smi cannot identify it: ${quoted(line, 200)}`);
  }
  if (text('mig.mode.current') === 'Enabled') {
    throw new Unreadable(
      `${name} (${uuid}) is left out: it is in MIG mode, so no job can have the whole card`,
    );
  }
  const memoryMiB = number('memory.total', 'MiB');
  const capability = text('compute_cap');
  const clockMHz = number('clocks.max.sm', 'MHz');
  return {
    uuid,
    name,
    vendor: 'NVIDIA',
    ...(memoryMiB !== null && { memoryMiB }),
    ...(capability !== null && { capability }),
    ...(clockMHz !== null && { clockMHz }),
  };
}
