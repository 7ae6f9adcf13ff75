import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, it, vi } from 'vitest';
import { sudoRule } from '../../cli/sudo-rule.js';
import { systemdUnit } from '../../cli/systemd-unit.js';
import { CREMA } from '../support/cli.js';
import { describeWith, root } from '../support/needs.js';
import { scratch } from '../support/scratch.js';

const shipped = readFileSync(join(root, 'conf/crema.service'), 'utf8');

function check(name, content, command, env) {
  const file = join(scratch(), name);
  writeFileSync(file, content);
  const options = { encoding: 'utf8', env: { PATH: `${process.env.PATH}:/usr/sbin`, ...env } };
  const { status, stdout, stderr } = spawnSync(command[0], [...command.slice(1), file], options);
  return { status, said: stdout + stderr };
}

const verify = (unit, env) =>
  check('crema.service', unit, ['systemd-analyze', 'verify', '--recursive-errors=no'], env);

afterEach(() => void vi.unstubAllEnvs());

describeWith({ commands: ['systemd-analyze', 'visudo'] }, 'what a site installs', () => {
  it('has a unit in which systemd finds no fault', () => {
    const installed = shipped.replaceAll('/usr/local/bin/crema', CREMA);
    expect(verify(installed)).toEqual({ status: 0, said: '' });
    expect(verify(installed.replace('KillMode', 'KillMood')).said).toMatch(/KillMood/);
  });

  it("has a unit for this installation, whose paths and batch system's variables systemd reads as they are", () => {
    vi.stubEnv('SLURM_CONF', '/opt/my "site"/100%.conf');
    const unit = systemdUnit({ account: 'crema', configFile: '/etc/my ce/50%.yaml' });
    expect(verify(unit)).toEqual({ status: 0, said: '' });
    const { said } = verify(unit, { SYSTEMD_LOG_LEVEL: 'debug' });
    expect(said).toContain('Environment: SLURM_CONF=/opt/my "site"/100%.conf\n');
    expect(said).toContain(`Command Line: ${process.execPath} ${CREMA} serve -c "/etc/my ce/50%.yaml"\n`);
    expect(said).toContain(`${CREMA} admin reload -c "/etc/my ce/50%.yaml"\n`);
    expect(said).toContain('KillMode: process\n');
  });

  it('has no setting in the unit that would keep sudo from working', () => {
    // systemd.exec(5), under NoNewPrivileges=.
    const implying =
      /^(NoNewPrivileges|DynamicUser|LockPersonality|MemoryDenyWriteExecute|Private(Devices|Users)|Protect(Clock|Hostname|Kernel\w+)|Restrict(AddressFamilies|Namespaces|Realtime|SUIDSGID)|SystemCall\w+)=/m;
    expect(shipped).not.toMatch(implying);
  });

  it('has a sudo rule that visudo accepts', () =>
    expect(check('sudoers', `${sudoRule(['%gridusers', 'pilot'])}\n`, ['visudo', '-cf']).status).toBe(0));
});
