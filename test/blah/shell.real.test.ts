import { spawnSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { describeWith, root } from '../support/needs.js';

describeWith({ commands: ['shellcheck'] }, 'the shell scripts', () => {
  it('pass shellcheck', () => {
    const scripts =
      'blah/*/*.sh conf/gpu-prolog examples/*.sh test/run test/newest-node test/package/copy-source $(grep -ls ^#!/bin/ test/labs/* test/labs/*/* | grep -v -e pki -e slapd) bench/run .ci/run';
    expect(spawnSync('sh', ['-c', `shellcheck ${scripts}`], { cwd: root, encoding: 'utf8' })).toMatchObject({
      status: 0,
      stdout: '',
    });
  });
});
