import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { stateDirOf } from '../../ce-server/config/load.js';
import { fileWith } from '../security/mint.js';

it.each([
  ['a wrong key', 'stateDir: /srv/ce\nlimitz: {}', '/srv/ce'],
  ['an open bracket above it', 'queues: [gpu\nstateDir: "/srv/ce" # on a local disk', '/srv/ce'],
  ['a key that is there twice, and CRLF', 'site: {}\r\nsite: {}\r\nstateDir: /srv/ce\r\n', '/srv/ce'],
  ['an open bracket, and no stateDir', '# stateDir: /srv/ce\nqueues: [gpu', '/var/lib/crema'],
])('crema admin finds the state folder in a configuration with %s', (_, text, stateDir) =>
  expect(stateDirOf(fileWith(text))).toBe(stateDir),
);

it('takes a relative stateDir from the folder of a broken configuration', () => {
  const file = fileWith('stateDir: state\nqueues: [gpu');
  expect(stateDirOf(file)).toBe(join(dirname(file), 'state'));
});

it.each([
  'stateDir: /srv/a\nstateDir: /srv/b',
  'stateDir: "/srv/ce\nsite: {}',
  'stateDir:\n  /srv/ce\nqueues: [gpu',
  'stateDir /srv/ce\nsite: {}',
])('does not guess the state folder of %j', (text) =>
  expect(() => stateDirOf(fileWith(text))).toThrow(/:\d+: /),
);
