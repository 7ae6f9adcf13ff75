import type { DeviceFacts } from './model.js';

interface Card extends DeviceFacts {
  readonly name: string;
}

const nvidia = (name: string, memoryGiB: number, clockMHz: number, capability: string): Card => ({
  name,
  vendor: 'NVIDIA',
  memoryMiB: memoryGiB * 1024,
  clockMHz,
  capability,
});
const amd = (name: string, memoryGiB: number, clockMHz: number): Card => ({
  name,
  vendor: 'AMD',
  memoryMiB: memoryGiB * 1024,
  clockMHz,
});

/**
 * Common cards, by the word that identifies them in any of their names. Memory is the maker's round figure, and
 * the clock is the highest boost. A card that is sold in several forms has its smallest and slowest here.
 */
export const CARDS: ReadonlyMap<string, Card> = new Map([
  ['k20m', nvidia('Tesla K20m', 5, 758, '3.5')],
  ['k40m', nvidia('Tesla K40m', 12, 875, '3.5')],
  ['k80', nvidia('Tesla K80', 12, 875, '3.7')],
  ['p100', nvidia('Tesla P100', 12, 1303, '6.0')],
  ['v100', nvidia('Tesla V100', 16, 1380, '7.0')],
  ['v100s', nvidia('Tesla V100S', 32, 1597, '7.0')],
  ['t4', nvidia('Tesla T4', 16, 1590, '7.5')],
  ['a30', nvidia('A30', 24, 1440, '8.0')],
  ['a100', nvidia('A100', 40, 1410, '8.0')],
  ['a10', nvidia('A10', 24, 1695, '8.6')],
  ['a40', nvidia('A40', 48, 1740, '8.6')],
  ['l4', nvidia('L4', 24, 2040, '8.9')],
  ['l40', nvidia('L40', 48, 2490, '8.9')],
  ['l40s', nvidia('L40S', 48, 2520, '8.9')],
  ['h100', nvidia('H100', 80, 1755, '9.0')],
  ['h200', nvidia('H200', 140, 1785, '9.0')],
  ['mi100', amd('Instinct MI100', 32, 1502)],
  ['mi210', amd('Instinct MI210', 64, 1700)],
  ['mi300x', amd('Instinct MI300X', 192, 2100)],
]);
