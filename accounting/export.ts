import { MONTH_FORMS, RECORD_FORMS } from './apel/forms.js';
import { enveloped, type Form } from './apel/message.js';
import { scored, scoredTotals } from './apel/past-benchmark.js';
import { csvTable } from './csv.js';
import { type ExportFormat, isMonthly } from './formats.js';
import type { Benchmark, UsageRecord } from './record.js';
import { type Totals, totalsOf } from './totals.js';
import { Warnings } from './warnings.js';

/** Each chunk costs the reader a system call. */
const CHUNK_LENGTH = 32_768;

interface ExportOptions {
  readonly warn: (message: string) => void;
  readonly totals?: Iterable<Totals>;
  /** For APEL's formats, as in publishing. CSV and JSON show records as they were sealed. */
  readonly pastBenchmark?: Benchmark;
}

/**
 * The records as chunks of text, to be written one after another. `records` is read once, as the
 * chunks are taken; a monthly format reads their `totals` instead, if given. After the last chunk,
 * `warn` is called once for each kind of flaw that was met.
 */
export function* exportRecords(
  records: Iterable<UsageRecord>,
  format: ExportFormat,
  options: ExportOptions,
): Iterable<string> {
  const warnings = new Warnings();
  let chunk = '';
  for (const piece of piecesOf(format, records, options, warnings)) {
    chunk += piece;
    if (chunk.length < CHUNK_LENGTH) continue;
    yield chunk;
    chunk = '';
  }
  if (chunk !== '') yield chunk;
  for (const message of warnings.messages()) options.warn(message);
}

function piecesOf(
  format: ExportFormat,
  records: Iterable<UsageRecord>,
  { totals = eachTotal(records), pastBenchmark }: ExportOptions,
  warnings: Warnings,
): Iterable<string> {
  if (format === 'csv') return csvTable(records);
  if (format === 'json') return jsonList(records);
  const messages = <Input>(
    form: Form<Input>,
    inputs: Iterable<Input>,
    score: (input: Input, past?: Benchmark) => Input,
  ) =>
    enveloped(
      form,
      form.entries(pastBenchmark ? mapped(inputs, (input) => score(input, pastBenchmark)) : inputs, warnings),
    );
  return isMonthly(format)
    ? messages(MONTH_FORMS[format], totals, scoredTotals)
    : messages(RECORD_FORMS[format], records, scored);
}

function* mapped<T>(items: Iterable<T>, change: (item: T) => T): Iterable<T> {
  for (const item of items) yield change(item);
}

function* eachTotal(records: Iterable<UsageRecord>): Iterable<Totals> {
  for (const record of records) yield* totalsOf(record);
}

function* jsonList(records: Iterable<UsageRecord>): Iterable<string> {
  let isFirst = true;
  for (const record of records) {
    yield `${isFirst ? '[' : ','}\n  ${JSON.stringify(record)}`;
    isFirst = false;
  }
  yield isFirst ? '[]\n' : '\n]\n';
}
