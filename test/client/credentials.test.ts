import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { findCredentials } from '../../client/credentials.js';
import { ALICE, ca, certify, credentialOf, failure, fileWith, SAVED_AS } from '../security/mint.js';
import { scratch } from '../support/scratch.js';

const { certPem, keyPem } = credentialOf(certify(ca(undefined, '/CN=CA'), ALICE));

// Whoever runs the tests may have a proxy in the usual place.
vi.mock('../../client/environment.js', () => ({
  gridEnvironment: () => ({ proxyFile: process.env.X509_USER_PROXY || process.env.USUAL_PROXY }),
}));
afterEach(() => vi.unstubAllEnvs());

function find(env, options = {}) {
  const runtime = scratch();
  writeFileSync(join(runtime, `bt_u${process.getuid()}`), 'usual\n');
  const unset = { BEARER_TOKEN: '', BEARER_TOKEN_FILE: '', X509_USER_PROXY: '' };
  const all = { ...unset, USUAL_PROXY: join(runtime, 'none'), XDG_RUNTIME_DIR: runtime, ...env };
  for (const [name, value] of Object.entries(all)) vi.stubEnv(name, value);
  return findCredentials(options);
}

describe("a client's credentials", () => {
  const [proxy, file] = [fileWith(certPem + keyPem), fileWith('filed\n')];

  it.each([
    ['BEARER_TOKEN first', { BEARER_TOKEN: ' a.b.c\n', BEARER_TOKEN_FILE: file }, {}, 'a.b.c', false],
    ['then BEARER_TOKEN_FILE', { BEARER_TOKEN: ' ', BEARER_TOKEN_FILE: file }, {}, 'filed', false],
    ['then the usual file', { BEARER_TOKEN_FILE: fileWith('\n') }, {}, 'usual', false],
    ['a missing file is passed over', { BEARER_TOKEN_FILE: `${file}.no` }, {}, 'usual', false],
    ['a usual proxy before a usual token', { USUAL_PROXY: proxy }, {}, undefined, true],
    ['a named token before a usual proxy', { USUAL_PROXY: proxy, BEARER_TOKEN: 't' }, {}, 't', false],
    ['a named proxy goes with a token', { X509_USER_PROXY: proxy, BEARER_TOKEN: 't' }, {}, 't', true],
    ['proxyFile before the environment', { BEARER_TOKEN: 't' }, { proxyFile: proxy }, undefined, true],
    ['token before the environment', { X509_USER_PROXY: proxy }, { token: () => 'o' }, 'o', false],
  ])('%s', (_, env, options, token, hasProxy) => {
    const found = find(env, options);
    expect([found.token?.(), found.proxy !== undefined]).toEqual([token, hasProxy]);
  });

  it.each(Object.entries(SAVED_AS))('a token may be saved as %s', (_, save) => {
    expect(find({ BEARER_TOKEN_FILE: fileWith(save('a.b.c\n')) }).token()).toBe('a.b.c');
  });

  it("a failure of the caller's own function is not laid on the CE", () => {
    const { token } = find({}, { token: () => JSON.parse('') });
    expect(failure('invalid-input', token)).toMatch(/^the option token failed: /);
  });

  it('a renewed file gives the new token', () => {
    const renewed = fileWith('old');
    const { token } = find({ BEARER_TOKEN_FILE: renewed });
    writeFileSync(renewed, 'new');
    expect(token()).toBe('new');
  });

  it.each([
    ['{"access_token": "secret"}', /^BEARER_TOKEN holds no bearer token/],
    ['secret'.repeat(3000), /over the limit of 15360/],
  ])('mistake %# is named, and the token is not shown', (BEARER_TOKEN, cause) => {
    expect(() => find({ BEARER_TOKEN })).toThrow(cause);
    expect(() => find({ BEARER_TOKEN })).not.toThrow(/secret/);
  });
});
