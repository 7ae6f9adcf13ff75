// What several commands have in common.
import { Argument, InvalidArgumentError, Option } from 'commander';
import { messageOf } from '../base/errors.js';
import { parseCeAddress, parseJobId } from '../client/address.js';

export interface CommonOptions {
  readonly resource: string;
  readonly json?: boolean;
}

export const examples = (...lines: string[]): string =>
  `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`;

function checked(check: (text: string) => unknown, text: string): string {
  try {
    check(text);
    return text;
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

export const jsonOption = () => new Option('--json', 'print the result as JSON');

export const configOption = () => new Option('-c, --config <file>', "the CE's configuration");

export const resourceOption = () =>
  new Option('-r, --resource <ce>', 'the CE: HOST:PORT or HOST:PORT/cream-LRMS-QUEUE')
    .env('CREMA_CE')
    .default('localhost:8443')
    .argParser((text) => checked(parseCeAddress, text));

export const jobArgument = () =>
  new Argument('<id>', 'a job id, as submit printed it').argParser((text) => checked(parseJobId, text));

export const jobsArgument = () =>
  new Argument('<id...>', 'job ids, as submit printed them').argParser(
    (text, before: string[] | undefined) => [...(before ?? []), checked(parseJobId, text)],
  );

export function positiveNumber(text: string): number {
  if (/^\d{1,9}(\.\d+)?$/.test(text) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('It must be a number over 0.');
}

export const numberUpTo =
  (most: number) =>
  (text: string): number => {
    if (positiveNumber(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be at most ${most}.`);
  };
