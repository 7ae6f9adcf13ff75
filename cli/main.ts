#!/usr/bin/env node
import { CommanderError } from 'commander';
import { codeOf } from '../base/errors.js';
import { reportFailure } from './failure.js';
import { program } from './program.js';
import { clearProgress } from './terminal.js';

const WRONG_USAGE = 2;

// `crema list | head` has had what it wanted.
process.stdout.on('error', (error) => {
  if (codeOf(error) !== 'EPIPE') reportFailure(error);
  process.exit();
});

try {
  await program.parseAsync();
  clearProgress();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode ??= error.exitCode === 0 ? 0 : WRONG_USAGE;
  else reportFailure(error);
}
