// Tells what a saved output of nvidia-smi or rocm-smi is, and hands it to its reader.
import { CremaError } from '../base/errors.js';
import { sum } from '../base/sum.js';
import { parseAccountedApps } from './nvidia-smi/accounted-apps.js';
import type { AccountedProcess } from './nvidia-smi/accounted-columns.js';
import { quoted } from './nvidia-smi/csv.js';
import { firstHeaderOf, isQueryGpu, readGpuStates } from './nvidia-smi/gpu-states.js';
import { decode, linesOf } from './nvidia-smi/lines.js';
import { firstOf, type GpuState, MAX_PROBLEMS, type Problem } from './reading.js';
import { readRocmSmi } from './rocm-smi.js';

interface Content {
  readonly processes: AccountedProcess[];
  readonly gpus: GpuState[];
  readonly problems: Problem[];
}

interface ToolOutput extends Content {
  /** Whether the form lists finished processes, rather than only the moment of the query. */
  readonly hasAccounting: boolean;
}

/** Warnings, or the command itself, may come first. */
const MAX_PREAMBLE_LINES = 20;

/** The forms that are documents. A file that was appended to has several, each beginning at `next`. */
const DOCUMENTS = [
  {
    first: /^\s*<[?!a-z]/i,
    next: /\uFEFF?(?=<\?xml )/,
    hasAccounting: true,
    reader: async () => (await import('./nvidia-smi/query-xml.js')).readQueryXml,
  },
  {
    first: /^\s*(\{|\[\s*(\{|$))/,
    next: /^(?=\{)/m,
    hasAccounting: false,
    reader: () => Promise.resolve(readRocmSmi),
  },
];

/** `fields` names the columns of CSV that has no header. What cannot be read is a problem; if that is all, it throws. */
export async function readToolOutput(
  source: string | Uint8Array,
  { fields, file = 'input' }: { fields?: string[]; file?: string } = {},
): Promise<ToolOutput> {
  const text = decode(source, file).replace(/\r\n?/g, '\n');
  const start = text.split('\n', MAX_PREAMBLE_LINES);

  for (const { first, next, hasAccounting, reader } of DOCUMENTS) {
    const at = start.findIndex((line) => first.test(line));
    const preamble = start.slice(0, at);
    // A row of CSV may be damaged into anything.
    if (at < 0 || firstHeaderOf(preamble) || (fields && at > 0)) continue;
    const documents = text.slice(sum(preamble, (line) => line.length + 1)).split(next);
    return checked({ ...readDocuments(preamble, documents, await reader()), hasAccounting }, file);
  }

  const lines = linesOf(text, file);
  if (isQueryGpu(lines.slice(0, MAX_PREAMBLE_LINES), fields)) {
    const { rows, problems } = readGpuStates(lines, fields);
    return checked({ gpus: rows, processes: [], problems, hasAccounting: false }, file);
  }
  const { rows, problems } = parseAccountedApps(text, { fields, file });
  return { gpus: [], processes: rows, problems, hasAccounting: true };
}

function readDocuments(preamble: string[], documents: string[], read: (text: string) => Content): Content {
  const problems = preamble.flatMap((text, index) =>
    /^\s*(#|$)/.test(text) ? [] : { line: index + 1, message: `ignored ${quoted(text.trim(), 200)}` },
  );
  const contents: Content[] = [];
  let linesBefore = preamble.length;
  for (const document of documents) {
    if (problems.length > MAX_PROBLEMS) break;
    const content = /\S/.test(document) ? read(document) : { processes: [], gpus: [], problems: [] };
    contents.push(content);
    for (const { line, message } of content.problems) problems.push({ line: linesBefore + line, message });
    for (let at = document.indexOf('\n'); at >= 0; at = document.indexOf('\n', at + 1)) linesBefore++;
  }
  return {
    processes: contents.flatMap(({ processes }) => processes),
    gpus: contents.flatMap(({ gpus }) => gpus),
    problems,
  };
}

function checked(output: ToolOutput, file: string): ToolOutput {
  const { processes, gpus, problems } = output;
  const refusal = (cause: string) =>
    new CremaError(
      'invalid-input',
      `${file}: ${cause}. Save the output of nvidia-smi -q -x, of its --query-accounted-apps or --query-gpu ` +
        'with --format=csv, or of rocm-smi --json',
    );
  if (problems.length > MAX_PROBLEMS) {
    throw refusal(`more than ${MAX_PROBLEMS} parts cannot be read${firstOf(problems[0])}`);
  }
  if (processes.length + gpus.length > 0) return output;
  throw refusal(
    problems.length > 0 ? `nothing can be read${problems.slice(0, 3).map(firstOf).join('')}` : 'lists no GPU',
  );
}
