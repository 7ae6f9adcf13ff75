import { messageOf } from '../base/errors.js';
import { isRecord } from '../base/json.js';
import { MiB } from '../base/units.js';
import type { AccountedProcess } from './nvidia-smi/accounted-columns.js';
import { percentOf, quoted, textOf } from './nvidia-smi/csv.js';
import { attempt, type GpuState, type Problem, Unreadable } from './reading.js';

/** `--showpids` says neither which GPUs a process has, nor since when, nor how busy it keeps them. */
const UNKNOWN_USE = {
  gpu: null,
  model: null,
  utilization: null,
  timeMs: null,
  memoryUtilization: null,
  maxMemoryMiB: null,
};

/** Reads one answer of `rocm-smi --json`. AMD's driver keeps nothing of a process that has ended. */
export function readRocmSmi(text: string) {
  const problems: Problem[] = [];
  const [answer = {}] = attempt(1, problems, () => answerOf(text));
  let [at, line] = [0, 1];
  const lineOf = (key: string) => {
    for (const end = text.indexOf(`"${key}"`, at); at < end; at++) if (text[at] === '\n') line++;
    return line;
  };

  const gpus = Object.entries(answer)
    .filter(([key]) => isCard(key))
    .flatMap(([key, card]) => attempt(lineOf(key), problems, () => stateOf(key, card)));
  const processes = Object.keys(isRecord(answer.system) ? answer.system : {})
    .filter((key) => /^PID\d{1,10}$/.test(key))
    .map((key): AccountedProcess => ({ pid: Number(key.slice(3)), ...UNKNOWN_USE }));
  return { gpus, processes, problems };
}

const isCard = (key: string) => /^card\d+$/.test(key);

function answerOf(text: string): Record<string, unknown> {
  let answer: unknown;
  try {
    answer = JSON.parse(text);
  } catch (error) {
    throw new Unreadable(`the JSON that starts here cannot be read: ${quoted(messageOf(error), 200)}`);
  }
  if (isRecord(answer) && Object.keys(answer).some((key) => isCard(key) || key === 'system')) return answer;
  throw new Unreadable("this JSON has no card0, so it is not rocm-smi's");
}

function stateOf(name: string, card: unknown): GpuState {
  if (!isRecord(card)) throw new Unreadable(`${name} has no values`);
  // The case of the keys changes with the release.
  const values = new Map(Object.entries(card).map(([key, value]) => [key.toLowerCase(), value]));
  const text = (key: string) => {
    const value = values.get(key.toLowerCase()) ?? '';
    return textOf(typeof value === 'string' ? value.trim() : JSON.stringify(value));
  };
  const number = (key: string) => {
    const value = text(key);
    if (value === null) return null;
    if (/^\d{1,20}(\.\d+)?(e\+\d\d)?$/.test(value)) return Number(value);
    throw new Unreadable(`${name}: ${key} is ${quoted(value)}, not a number`);
  };
  const inUnitsOf = (unit: number, value: number | null) => value && Math.round(value / unit);

  return {
    // Many cards have neither a unique id nor a serial number.
    gpu: text('PCI Bus') ?? text('Unique ID') ?? name,
    // Without a table of PCI names, the name is a number, and may be the vendor's.
    model:
      [text('Card Series'), text('Device Name')].find((model) => model && !model.startsWith('0x')) ?? null,
    utilization: percentOf(text('GPU use (%)') ?? undefined, `${name}: GPU use`),
    memoryMiB: inUnitsOf(MiB, number('VRAM Total Memory (B)')),
    usedMemoryMiB: inUnitsOf(MiB, number('VRAM Total Used Memory (B)')),
    powerWatts:
      number('Average Graphics Package Power (W)') ?? number('Current Socket Graphics Package Power (W)'),
    energyJoules: inUnitsOf(1e6, number('Accumulated Energy (uJ)')),
    isAccounting: null,
    isMig: null,
  };
}
