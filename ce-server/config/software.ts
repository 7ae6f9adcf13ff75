import { z } from 'zod';

export const softwareSchema = z.strictObject({}).optional();
