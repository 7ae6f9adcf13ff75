// What the outputs of nvidia-smi and rocm-smi are read into. What is unknown is null, never zero.

/** A GPU at the moment of a query. */
export interface GpuState {
  /** The UUID, else the bus id, else the serial number, else the tool's own number for it. */
  readonly gpu: string | null;
  readonly model: string | null;
  /** Percent of the last moment with a kernel running. */
  readonly utilization: number | null;
  readonly memoryMiB: number | null;
  readonly usedMemoryMiB: number | null;
  readonly powerWatts: number | null;
  /** Since the driver was loaded. */
  readonly energyJoules: number | null;
  readonly isAccounting: boolean | null;
  readonly isMig: boolean | null;
}

/** A part of the input that was left out. */
export interface Problem {
  readonly line: number;
  readonly message: string;
}

/** One line or cell is unreadable; the rest of the input may still be good. */
export class Unreadable extends Error {}

/** Past this many, the input is something else, and reading stops. */
export const MAX_PROBLEMS = 10_000;

/** What `read` gives, as a list of one; or none, with a problem, if it finds something unreadable. */
export function attempt<T>(line: number, problems: Problem[], read: () => T): T[] {
  if (problems.length > MAX_PROBLEMS) return [];
  try {
    return [read()];
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    problems.push({ line, message: error.message });
    return [];
  }
}

/** The end of a message that tells of many problems. */
export const firstOf = (problem: Problem | undefined) =>
  problem ? ` (line ${problem.line}: ${problem.message})` : '';
