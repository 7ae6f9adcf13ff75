import { expect, it } from 'vitest';
import { inputsOf, obstacleOf } from '../../portal/submit/inputs.js';

it("a pattern takes files as sh does, and puts them in the pattern's folder", () => {
  const files = ['a.pdb', '🧬.pdb', 'ab.pdb', '.a.pdb'].map((name) => ({ name }));
  const namesOf = (pattern) => inputsOf([pattern], files)[0].uploads.map(({ name }) => name);
  expect(namesOf('in/?.pdb')).toEqual(['in/a.pdb', 'in/🧬.pdb']);
  expect(namesOf('*a*')).toEqual(['a.pdb', 'ab.pdb']);
});

it('one file is never taken for those of two folders', () => {
  const files = [{ name: 'in.dat' }];
  expect(obstacleOf(inputsOf(['a/in.dat', 'a/*.dat'], files))).toBeUndefined();
  expect(obstacleOf(inputsOf(['a/in.dat', 'b/in.dat'], files))).toMatch('cannot tell a/in.dat from b/in.dat');
});
