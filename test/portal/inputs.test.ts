import fc from 'fast-check';
import { expect, it } from 'vitest';
import { matchesWildcard } from '../../jdl/wildcard.js';
import { inputsOf, obstacleOf } from '../../portal/submit/inputs.js';

const text = (letters) => fc.string({ unit: fc.constantFrom(...letters), minLength: 1, maxLength: 6 });

it('the portal picks the files for a pattern as the CE does', () => {
  const property = fc.property(text('ab.🧬*?'), text('ab.🧬'), (pattern, name) => {
    const [{ uploads }] = inputsOf([pattern], [{ name }]);
    expect(uploads.length === 1).toBe(matchesWildcard(pattern, name));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

it('one file is never taken for those of two folders', () => {
  const files = [{ name: 'in.dat' }];
  expect(obstacleOf(inputsOf(['a/in.dat', 'a/*.dat'], files))).toBeUndefined();
  expect(obstacleOf(inputsOf(['a/in.dat', 'b/in.dat'], files))).toMatch('cannot tell a/in.dat from b/in.dat');
});
