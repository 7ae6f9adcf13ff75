import { z } from 'zod';
import { seconds, text } from '../../base/settings.js';

const port = z.int().min(1024).max(65_535);

export const servicesSchema = z
  .strictObject({
    firstPort: port
      .default(20_000)
      .describe('The lowest port of the nodes that a [service](services.md) is given'),
    lastPort: port
      .default(29_999)
      .describe('The highest. Nothing else on the nodes may listen in this range'),
    idleSeconds: seconds
      .default(3600)
      .describe('A service that moves no byte through the CE for this long is ended'),
    nodeAddress: text
      .regex(
        /^(\{node\}|[\w.:-])+$/,
        'must be a host name, in which {node} stands for the node: "{node}.cluster"',
      )
      .default('{node}')
      .describe("How the CE reaches a node; `{node}` is the batch system's name or address for it"),
  })
  .refine(({ firstPort, lastPort }) => firstPort <= lastPort, {
    path: ['lastPort'],
    error: 'is below firstPort',
  })
  .optional();

export type ServiceOptions = NonNullable<z.output<typeof servicesSchema>>;
