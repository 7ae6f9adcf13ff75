import { APPTAINER, imageNeeds, UDOCKER } from '../support/containers.js';
import { describeWith } from '../support/needs.js';
import { containerSuite } from './suite.js';

const needing = (files, commands) => ({
  ...imageNeeds,
  files,
  commands: [...imageNeeds.commands, ...commands],
});
const PODMAN = needing([], ['podman', 'runc', 'newuidmap']);

describeWith(needing([APPTAINER], []), 'containers of Apptainer', () => void containerSuite('apptainer'));
describeWith(needing([UDOCKER], ['proot']), 'containers of udocker', () => void containerSuite('udocker'));
describeWith(PODMAN, 'containers of Podman', () => void containerSuite('podman'));
describeWith(PODMAN, 'containers of a stand-in for Docker', () => void containerSuite('docker'));
