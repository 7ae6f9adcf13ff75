import { expect, it } from 'vitest';
import { dateTime, sentence } from '../../portal/format.js';

it('each cause of a refusal is a sentence on a line of its own', () => {
  const causes = [
    'GPUModel "K80" is not offered by queue gpu; it has A100, Tesla T4.',
    'Queue long is draining, and takes no jobs now.',
    'MaxWallTime 7200 is not offered by queue short; it allows at most 60 s',
  ];
  expect(sentence(causes.join(' '))).toBe(causes.join('\n'));
});

it('a time is shown as the reader writes it, and names and quoted values stay as they are', () => {
  const time = '2027-01-02T08:04:43Z';
  expect(sentence(`it ends at ${time}`)).toBe(`It ends at ${dateTime(time)}`);
  for (const text of [
    'sinfo failed: no answer',
    'run.sh is missing, e.g. in data',
    `JobName "${time}" is taken`,
  ])
    expect(sentence(text)).toBe(text);
});
