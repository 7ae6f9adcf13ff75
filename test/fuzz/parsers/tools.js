import { Catalogue } from '../../../dist/accelerators/catalogue.js';
import { readFlavours } from '../../../dist/accelerators/flavours.js';
import { parseQueryGpu } from '../../../dist/accelerators/nvidia-smi/query-gpu.js';
import { readServers } from '../../../dist/accelerators/servers.js';
import { readToolOutput } from '../../../dist/accelerators/tool-output.js';
import { attribute } from '../../../dist/accounting/attribution/node.js';
import { parseImage, parseImagePattern } from '../../../dist/blah/containers/image.js';
import { parseModuleList } from '../../../dist/ce-server/software/module-list.js';
import { ofBytes, ofText } from './kinds.js';

const ACCOUNTED = `# note
gpu_uuid, gpu_name, pid, gpu_utilization [%], mem_utilization [%], max_memory_usage [MiB], time [ms]
GPU-a1, Tesla K20m, 7, 50 %, [N/A], 8 MiB, 1000 ms\n`;
const STATES = `uuid, name, memory.total [MiB], compute_cap, utilization.gpu [%], power.draw [W], accounting.mode
GPU-a1, NVIDIA A100-SXM4-40GB, 40960 MiB, 8.0, 5 %, 61.5 W, Enabled\n`;
const XML = `<?xml version="1.0" ?>
<!DOCTYPE nvidia_smi_log SYSTEM "nvsmi_device_v12.dtd">
<nvidia_smi_log><gpu id="00000000:01:00.0"><product_name>Tesla T4</product_name><uuid>N/A</uuid>
<power_readings><power_draw>61.5 W</power_draw></power_readings><accounted_processes><accounted_process_info>
<pid>7</pid><gpu_util>50 %</gpu_util><time>1000 ms</time></accounted_process_info></accounted_processes></gpu></nvidia_smi_log>\n`;
const ROCM = `{"card0": {"PCI Bus": "0000:03:00.0", "Card Series": "Instinct MI210", "GPU use (%)": "7",
 "VRAM Total Memory (B)": "68702699520", "Accumulated Energy (uJ)": 1.5e+12}, "system": {"PID7": "a"}}\n`;
const LOG = `job, 1000, u, host, 0 1
at, 1000\ngpu, 0, GPU-aa, Enabled, 100.00, NVIDIA L40S
at, 1010\ngpu, 0, GPU-aa, Enabled, 100.00, NVIDIA L40S\nlive, GPU-aa, 2, 50, 700, job\ndone, GPU-aa, 3, 50, 500, 8000\nend\n`;

const SPECS = { 'pci_passthrough:alias': 'a100:2', 'resources:VGPU': '1' };
const FLAVOUR = { id: '1', name: 'g', vcpus: 8, ram: 16384, disk: 40, extra_specs: SPECS };
const LISTED = {
  ID: '1',
  Name: 'g',
  VCPUs: 8,
  RAM: 16384,
  Disk: 40,
  Properties: "pci_passthrough:alias='a100:2', a='b'",
};
const SERVER = {
  id: '1',
  name: 'a',
  status: 'ACTIVE',
  tenant_id: 'p',
  created: '2024-05-19T10:00:00Z',
  flavor: FLAVOUR,
};

export const TOOLS = {
  'name of an image': ofText(
    parseImage,
    `docker://a.example.org:5000/b/c:1.0@sha256:${'a'.repeat(64)}`,
    './d/e.sif',
  ),
  'pattern of images': ofText(
    (text) => parseImagePattern(text)(parseImage('a.example.org/b/c:1.0')),
    '*.example.org/b/*:1.*',
    '/cvmfs/*/e.sif',
  ),
  "nvidia-smi's CSV": ofBytes(readToolOutput, ACCOUNTED, STATES),
  "nvidia-smi's XML": ofBytes(readToolOutput, XML),
  "nvidia-smi's list of GPUs": ofText(parseQueryGpu, STATES),
  "rocm-smi's JSON": ofBytes(readToolOutput, ROCM),
  "the GPU sampler's log": ofText((text) => attribute(text, { gpus: 1, knowsProcesses: true }), LOG),
  'the list of modules': ofText(parseModuleList, '/sw:\na/\na/1.0(default:new) <L>\nb(@a/1.0)\n'),
  "OpenStack's flavours": ofText(
    (text) => readFlavours(text, new Catalogue(), () => {}),
    JSON.stringify({ flavors: [FLAVOUR] }),
    JSON.stringify([LISTED]),
  ),
  "OpenStack's servers": ofText(readServers, JSON.stringify({ servers: [SERVER] })),
};
