// The test job's payload, which prints `key=value` lines about its node.
import { parseJdl } from '../../jdl/index.js';
import type { JobSpec } from '../../jdl/spec.js';

/** It only lists GPUs, and so cannot disturb a job that uses them. */
export const NODE_SCRIPT = `
echo "node=$(uname -n)"
echo "devices=\${CUDA_VISIBLE_DEVICES:-$ROCR_VISIBLE_DEVICES}"
if command -v nvidia-smi >/dev/null; then
  cards=$(nvidia-smi -L 2>&1) && echo "cards=$(echo "$cards" | grep -c '^GPU ')" || echo "driver=$cards"
fi
`;

/** It calls the CE as the wrapper does. */
const SCRIPT = `${NODE_SCRIPT}command -v curl >/dev/null || { echo 'ce=it has no curl' && exit; }
said=$(curl -q --silent --show-error --globoff --noproxy '*' --max-time 10 --insecure \\
  --pinnedpubkey "sha256//$2" --output /dev/null "$1" 2>&1) && echo ce=reached || echo "ce=$said"
`;

export function probeJob(ceUrl: string, publicKeyHash: string): JobSpec {
  const { spec } = parseJdl('Executable = "/bin/sh"; StdOutput = "stdout"; OutputSandbox = "stdout";');
  const values = ['-c', SCRIPT, 'sh', `${ceUrl}/health`, publicKeyHash];
  return { ...spec, command: { ...spec.command, arguments: { kind: 'literal', values } } };
}

export type Probed = Partial<Record<'node' | 'devices' | 'cards' | 'driver' | 'ce', string>>;

export function readProbe(output: string): Probed {
  return Object.fromEntries(
    [...output.matchAll(/^(\w+)=(.+)$/gm)].map(([, key = '', value = '']) => [key, value.slice(0, 300)]),
  );
}
