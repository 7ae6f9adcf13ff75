import { rmSync, truncateSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { matchesGlob } from '../../base/glob.js';
import { ownerOf, parseDn } from '../../security/dn.js';
import { GridMapfile } from '../../security/grid-mapfile.js';
import { ALICE, ca, certify, failure, fileWith, pemOf, SAVED_AS, site } from './mint.js';

const root = ca(undefined, '/CN=Root CA');
const { identify } = site({ '00000001.0': pemOf(root) });
const user = (dn, ...fqans) => ({ ...identify(certify(root, dn)), fqans });
const accountOf = (text, identity) => new GridMapfile(fileWith(text)).accountOf(identity);
const alice = user(ALICE);

describe('a grid-mapfile', () => {
  it.each([
    ['/CN=Zoë Müller, Jr.', '/CN=Zo\\xC3\\xAB M\\xc3\\xbcller, Jr.'],
    ['/CN=Zoë', '/CN=Zo\\xEB'],
    ['/CN=pilot/factory.example.org', '/CN=pilot\\/factory.example.org'],
    ['/CN=Mel/emailAddress=m+grid@example.org', '/CN=Mel/Email=m\\+grid@example.org'],
    ['/CN=Mel/emailAddress=m@example.org', '/cn=Mel/E=m@example.org'],
    ['/UID=jd/CN=J', '/USERID=jd/2.5.4.3=J'],
    ['/CN=J+UID=jd', '/UID=jd+CN=J'],
    ['/CN=J "Jay" Doe', '/CN=J \\"Jay\\" Doe'],
  ])('finds %s when it is written %s, as the list of administrators does', (dn, written) => {
    expect(user(dn).dn).toBe(dn);
    expect(accountOf(`"${written}" found`, user(dn))).toBe('found');
    expect(ownerOf(parseDn(written))).toBe(user(dn).owner);
  });

  it.each([`${ALICE}/CN=1`, '/DC=org/DC=example/CN=Alice', '/DC=org/DC=example/CN=alice tester'])(
    'does not take %s for Alice',
    (dn) => {
      expect(accountOf(`"${ALICE}" alice`, user(dn))).toBeUndefined();
    },
  );

  it.each(Object.entries({ ...SAVED_AS, 'Latin-1': (text) => Buffer.from(text, 'latin1') }))(
    'may be saved with %s',
    (_, save) => {
      expect(accountOf(save('"/CN=Zoë" zoe\n"/CN=Bob" bob\n'), user('/CN=Zoë'))).toBe('zoe');
    },
  );

  it('takes the first account of the first line, with or without quotes', () => {
    expect(accountOf('/CN=bot\tfirst, second # a robot\n"/CN=bot" third', user('/CN=bot'))).toBe('first');
  });

  it("prefers the user's own line, then FQANs in the proxy's order, then DNs with wildcards", () => {
    const text = `"/DC=org/*" anyone\n"/atlas" member\n"/atlas/Role=pilot" pilot\n"/atlas/*" late\n"${ALICE}" alice`;
    expect(accountOf(text, user(ALICE, '/atlas/Role=pilot'))).toBe('alice');
    expect(accountOf(text, user('/DC=org/CN=Bob', '/atlas/Role=pilot', '/atlas'))).toBe('pilot');
    expect(accountOf(text, user('/DC=org/CN=Bob', '/cms', '/atlas'))).toBe('member');
    expect(accountOf(text, user('/DC=org/CN=Bob', '/cms'))).toBe('anyone');
  });

  it.each([
    ['/atlas', '/atlas/Role=NULL/Capability=NULL', true],
    ['/atlas/Role=NULL/Capability=NULL', '/atlas', true],
    ['/atlas/role=pilot', '/atlas/Role=pilot/Capability=NULL', true],
    ['/atlas/*', '/atlas/Role=NULL/Capability=NULL', true],
    ['/atlas/*/Role=pilot', '/atlas/de/x/Role=pilot/Capability=NULL', true],
    ['/*', '/cms', true],
    ['/atlas', '/atlas/Role=pilot/Capability=NULL', false],
    ['/atlas', '/atlas/de', false],
    ['/atlas/*', '/atlas2', false],
    ['/atlas/*/Role=NULL/Capability=NULL', '/atlas/de/Role=pilot/Capability=NULL', false],
  ])('matches the pattern %s against the FQAN %s: %s', (pattern, fqan, matches) => {
    expect(accountOf(`"${pattern}" found`, user(ALICE, fqan))).toBe(matches ? 'found' : undefined);
  });

  it('never matches an FQAN pattern against a DN', () => {
    expect(accountOf('"/*" member', alice)).toBeUndefined();
  });

  it('tells only the users of a pool that there is no gridmapdir', () => {
    const text = `"${ALICE}" alice\n"/atlas" .atlas`;
    expect(accountOf(text, user(ALICE, '/atlas'))).toBe('alice');
    expect(failure('forbidden', () => accountOf(text, user('/CN=Bob', '/atlas')))).toMatch(
      /pool \.atlas, and there is no gridmapdir/,
    );
  });

  it.each([
    ['"/CN=Bob" root', /no job may run as root/],
    ['"/CN=Bob" bob,root', /no job may run as root/],
    ['"/CN=Bob" -u', /"-u" is not an account name/],
    ['"/CN=Bob" 0', /"0" is not an account name/],
    ['"/CN=Bob" #0', /no account follows/],
    ['"/CN=Bob" bob;id', /not an account name/],
    ['"/CN=Bob"', /no account follows/],
    ['"/CN=Bob bob', /closing quote is missing/],
    ['/CN=Bob Tester bob', /needs double quotes/],
    ['“/CN=Bob” bob', /plain double quotes/],
    ['"CN=Bob,DC=org" bob', /not a DN in slash form/],
    [`"/CN=${'b'.repeat(8192)}" bob`, /longer than 8192/],
  ])('names the file and line of mistake %#', (line, cause) => {
    const file = fileWith(`# users\n\n${line}\n`);
    const message = failure('invalid-config', () => new GridMapfile(file));
    expect(message).toContain(`${file}:3: `);
    expect(message).toMatch(cause);
  });

  it('must exist, and be at most 16 MiB', () => {
    const file = fileWith('');
    expect(failure('invalid-config', () => new GridMapfile(`${file}.none`))).toMatch(/does not exist/);
    truncateSync(file, 16 * 2 ** 20 + 1);
    expect(failure('invalid-config', () => new GridMapfile(file))).toMatch(/limit of 16 MiB/);
  });

  it('follows changes, and keeps the old mappings through a mistake', () => {
    const file = fileWith(`"${ALICE}" alice`);
    const problems = [];
    const mapfile = new GridMapfile(file, (problem) => problems.push(problem));
    const refreshed = () => [mapfile.refresh(), mapfile.accountOf(alice)];
    expect(refreshed()).toEqual([false, 'alice']);
    writeFileSync(file, `"${ALICE}" tester`);
    expect(refreshed()).toEqual([true, 'tester']);
    writeFileSync(file, `"${ALICE}`);
    expect(refreshed()).toEqual([false, 'tester']);
    rmSync(file);
    expect([...refreshed(), ...refreshed()]).toEqual([false, 'tester', false, 'tester']);
    expect(problems).toEqual([expect.stringMatching(/file:1: /), expect.stringMatching(/does not exist/)]);
    writeFileSync(file, '');
    expect(refreshed()).toEqual([true, undefined]);
  });
});

it('matches a glob as the equivalent regular expression does', () => {
  const words = (letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 7 });
  const property = fc.property(words('ab*?'), words('ab*'), (glob, text) => {
    const expression = new RegExp(`^${glob.replaceAll('?', '.').replaceAll('*', '.*')}$`);
    expect(matchesGlob(glob, text)).toBe(expression.test(text));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
